import mpmath
import numpy as np
import pytest
from scipy import special

from deciban.core.special import log_beta_below, log_gamma, normal_below


@pytest.mark.parametrize("count", [50, 500])
def test_log_gamma(count):
    x = np.geomspace(1e-9, 1e9, count)
    exact = [float(mpmath.loggamma(each)) for each in x]
    np.testing.assert_allclose(log_gamma(x), exact, rtol=1e-14, atol=1e-9)


@pytest.mark.parametrize("size", [1, 30, 10_000, 10_000_000])
@pytest.mark.parametrize("x", [0.004, 0.1, 0.9, 0.99])
@pytest.mark.parametrize("lean", [0.9, 0.999, 1, 1.001, 1.1])
def test_log_beta_below(size, x, lean):
    a, b = size * x * lean + 0.5, size * (1 - x) + 0.5
    if (exact := special.betainc(a, b, x)) > 1e-300:
        assert log_beta_below(a, b, x) == pytest.approx(np.log(exact), abs=1e-6)
    else:
        assert log_beta_below(a, b, x) < -690


def test_normal_below():
    z = np.linspace(-8, 8, 161)
    np.testing.assert_allclose(normal_below(z), [float(mpmath.ncdf(x)) for x in z], atol=2e-4)
