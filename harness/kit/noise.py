"""The Laplace mechanism for whole arrays."""

import importlib.util
import math
import secrets
import sys
from functools import cache
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, DTypeLike, NDArray

from harness.errors import InputError

_AT_ONCE = 1 << 20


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


class SecureGenerator(np.random.Generator):
    """What a defense gets in a real release: seeded by the operating system, and never again in the same way."""

    safe_draws = 0
    unsafe_promises = 0  # steps that stated an ε and made no safe draw

    def __init__(self) -> None:
        super().__init__(np.random.PCG64DXSM(secrets.randbits(256)))


def with_laplace(values: NDArray[Any], scale: ArrayLike, rng: np.random.Generator) -> NDArray[Any]:
    """The values with noise of b = `scale`, which may vary along any axis. A defense that states an ε must use this.

    In a real release OpenDP adds it. Noise that is added in floating point leaves traces of the value in the last bits.
    """
    sizes: Any = scale
    if not isinstance(rng, SecureGenerator):
        return np.asarray(values + sizes * laplace_noise(rng, values.shape, values.dtype))
    try:
        import opendp.prelude as dp
    except ModuleNotFoundError:
        raise InputError("a release with an ε needs OpenDP. In the clone, run: pip install '.[release]'") from None

    dp.enable_features("contrib")
    mechanism = dp.m.make_laplace(dp.vector_domain(dp.atom_domain(T=float, nan=False)), dp.l1_distance(T=float), 1.0)
    scaled = (values.astype(np.float64) / sizes).ravel()
    parts = np.array_split(scaled, 1 + len(scaled) // _AT_ONCE)
    noised = np.concatenate([mechanism(part.tolist()) for part in parts])
    rng.safe_draws += 1
    return np.asarray(noised.reshape(values.shape) * sizes)


def laplace_noise(rng: np.random.Generator, shape: tuple[int, ...], dtype: DTypeLike = np.float32) -> NDArray[Any]:
    """With b = 1. The difference of two exponentials is Laplace, and NumPy draws those several times faster."""
    precision: Any = dtype
    first, second = rng.standard_exponential((2, *shape), precision)
    return np.asarray(first - second)
