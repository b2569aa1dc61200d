"""Special functions for `digits`, which takes less time than SciPy's take to import."""

import math

import numpy as np

from deciban.core.arrays import Floats

# Up to this many values, the standard library's function is the quicker.
_FEW = 200


def log_gamma(x: Floats) -> Floats:
    """The log of the gamma function of positive numbers, to within 1e-9."""
    if x.size <= _FEW:
        return np.array(list(map(math.lgamma, x.ravel().tolist()))).reshape(x.shape)
    # Stirling's series at x + 8, brought back by the product x (x + 1) ... (x + 7).
    far, ends = x + 8, x * (x + 7)
    product, inverse_square = ends * (ends + 6) * (ends + 10) * (ends + 12), 1 / (far * far)
    rest = (1 / 12 - inverse_square * (1 / 360 - inverse_square / 1260)) / far
    return np.asarray((far - 0.5) * np.log(far) - far + rest - np.log(product / math.tau**0.5))


def log_beta_below(a: float, b: float, x: float) -> float:
    """The log probability that a Beta(a, b) is below x, by the series of DLMF 8.17.8."""
    if x > (a + 1) / (a + b + 2):
        return math.log1p(-math.exp(log_beta_below(b, a, 1 - x)))
    # The terms fall off like a normal curve near the mean, and at least geometrically past it.
    steps = np.arange(10 * math.sqrt(a / (1 - x)) + 40 / (1 - x))
    series = 1 + np.cumprod(x * (a + b + steps) / (a + 1 + steps)).sum()
    log_beta = math.lgamma(a) + math.lgamma(b) - math.lgamma(a + b)
    return a * math.log(x) + b * math.log1p(-x) - log_beta + math.log(series / a)


def normal_below(z: Floats) -> Floats:
    """The probability that a standard normal is below z, to within 0.0002 (Page, 1977)."""
    return np.asarray((1 + np.tanh(math.sqrt(2 / math.pi) * z * (1 + 0.044715 * z * z))) / 2)
