"""The Laplace mechanism for whole arrays."""

import importlib.util
import math
import sys
from functools import cache
from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray


@cache
def diffprivlib_laplace() -> Any:
    """Its mechanism, without the package's own start-up: that imports models which scikit-learn 1.9 broke."""
    found = importlib.util.find_spec("diffprivlib")
    if found is None:
        raise ModuleNotFoundError("diffprivlib is not installed")
    before = set(sys.modules)
    sys.modules.setdefault("diffprivlib", importlib.util.module_from_spec(found))
    try:
        from diffprivlib.mechanisms import Laplace
    finally:
        for name in sys.modules.keys() - before:
            if name.partition(".")[0] == "diffprivlib":
                del sys.modules[name]
    return Laplace


def laplace_scale(sensitivity: float, epsilon: float, delta: float = 0.0) -> float:
    """The noise's b, as diffprivlib calibrates it. Such noise also gives an ε of sensitivity / b with no δ."""
    return math.sqrt(diffprivlib_laplace()(epsilon=epsilon, delta=delta, sensitivity=sensitivity).variance(0) / 2)


def laplace_noise(rng: np.random.Generator, shape: tuple[int, ...], dtype: DTypeLike = np.float32) -> NDArray[Any]:
    """With b = 1. The difference of two exponentials is Laplace, and NumPy draws those several times faster."""
    precision: Any = dtype
    first, second = rng.standard_exponential((2, *shape), precision)
    return np.asarray(first - second)
