"""The probability of a run of outcomes when their shares are drawn from a Dirichlet."""

import math
from collections.abc import Callable

import numpy as np
import scipy

from deciban.core.arrays import Floats
from deciban.core.units import log_of
from deciban.factors.base.quadrature import laguerre_rule

# Stands in for a share of 0 where its log would cancel.
TINY_SHARE = 1e-200

_HALF_LOG_TWO_PI = 0.5 * math.log(2 * math.pi)
# From here on, three terms of Stirling's series are good to 1e-13.
_SERIES_FROM = 30
_FAR_TAIL = 1e-100
# Up to this total, plain log gammas cancel to within 1e-7, and are quicker.
_PLAIN_TOTAL = 2e7


def log_dirichlet_likelihood(
    counts: Floats, concentrations: Floats, log_gamma: Callable[[Floats], Floats] | None = None
) -> Floats:
    """The log probability, in nats, of one ordering of outcomes with these counts.

    The last axis runs over outcomes, and the others broadcast.
    """
    total, gammaln = concentrations.sum(axis=-1), log_gamma or scipy.special.gammaln
    each = gammaln(counts + concentrations) - gammaln(concentrations)
    return np.asarray(each.sum(axis=-1) + gammaln(total) - gammaln(total + counts.sum(axis=-1)))


def _stirling_error(x: Floats) -> Floats:
    """What Stirling's formula leaves out of log Gamma(x)."""
    inverse_square = 1 / (x * x)
    error = np.asarray((1 / 12 - inverse_square * (1 / 360 - inverse_square / 1260)) / x)
    small = x < _SERIES_FROM
    few = x[small]
    error[small] = scipy.special.gammaln(few) - (few - 0.5) * np.log(few) + few - _HALF_LOG_TWO_PI
    return error


def log_scaled_beta(concentrations: Floats, shares: Floats) -> Floats:
    """log of B(concentrations) / prod(shares ** concentrations). The first axis is the outcome.

    A Dirichlet's Bayes factor against `shares` is this after the data, less this before. It is
    written as a divergence because log gammas of a billion cancel to only five decimals.
    """
    total = concentrations.sum(axis=0, keepdims=True)
    expected = total * shares
    excess = concentrations - expected
    log_ratio = np.log(concentrations / expected)
    np.log1p(excess / expected, out=log_ratio, where=log_ratio > -1)
    each = concentrations * log_ratio - excess + _log_gamma_rest(concentrations)
    return np.asarray(each.sum(axis=0) - _log_gamma_rest(total)[0])


def _log_gamma_rest(x: Floats) -> Floats:
    """log Gamma(x), less x log x - x."""
    return np.asarray(_HALF_LOG_TWO_PI - 0.5 * np.log(x) + _stirling_error(x))


def log_scaled_far_tail(a: Floats, b: Floats | float, odds: Floats | float) -> Floats:
    """`log_scaled_tail` for an x, given as odds, so far below the mean that the tail underflows.

    There the density falls off all but exponentially, which suits Gauss-Laguerre quadrature.
    """
    nodes, weights = laguerre_rule()
    rate = a - (b - 1) * odds
    bend = (b - 1) * (np.log1p(-odds * np.expm1(-nodes / rate)) - odds * nodes / rate)
    return np.asarray(np.log(weights @ np.exp(bend - nodes) / rate) + np.log1p(odds))


def log_scaled_tail(a: Floats, b: Floats, x: Floats | float) -> Floats:
    """log of the integral of s^(a-1) (1-s)^(b-1) from 0 to x, over x^a (1-x)^b. For 0 < x < 1."""
    a, b, x = np.broadcast_arrays(a, b, x)
    tail = scipy.special.betainc(a, b, x)
    scaled = log_of(tail) + log_scaled_beta(np.stack([a, b]), np.stack([x, 1 - x]))
    if (far := tail < _FAR_TAIL).any():
        scaled[far] = log_scaled_far_tail(a[far], b[far], x[far] / (1 - x[far]))
    return scaled


def log_dirichlet_factor(counts: Floats, concentrations: Floats, shares: Floats) -> Floats:
    """The log Bayes factor of a Dirichlet over stated shares. `counts` has a column for each case.

    An outcome whose share is 0 rules the shares out.
    """
    if counts.max() * len(counts) + concentrations.sum() <= _PLAIN_TOTAL and shares.all():
        return log_dirichlet_likelihood(counts.T, concentrations) - np.log(shares) @ counts
    prior, positive = concentrations[:, None], np.maximum(shares, TINY_SHARE)[:, None]
    log_factor = log_scaled_beta(prior + counts, positive) - log_scaled_beta(prior, positive)
    return np.where(counts[shares == 0].any(axis=0), np.inf, log_factor)


def with_width(concentrations: Floats, shares: Floats, width: float) -> Floats:
    """A Dirichlet about `width` times as wide. A narrower one closes in on the stated shares."""
    if width >= 1:
        return concentrations / width**2
    return np.asarray(concentrations + shares * (concentrations.sum() + 1) * (width**-2 - 1))
