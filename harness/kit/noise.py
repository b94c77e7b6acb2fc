"""The Laplace mechanism for whole arrays."""

import math
from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray


def laplace_scale(sensitivity: float, epsilon: float, delta: float = 0.0) -> float:
    """The noise's b, as diffprivlib calibrates it. Such noise also gives an ε of sensitivity / b with no δ."""
    from diffprivlib.mechanisms import Laplace

    return math.sqrt(Laplace(epsilon=epsilon, delta=delta, sensitivity=sensitivity).variance(0) / 2)


def laplace_noise(rng: np.random.Generator, shape: tuple[int, ...], dtype: DTypeLike = np.float32) -> NDArray[Any]:
    """With b = 1. The difference of two exponentials is Laplace, and NumPy draws those several times faster."""
    precision: Any = dtype
    first, second = rng.standard_exponential((2, *shape), precision)
    return np.asarray(first - second)
