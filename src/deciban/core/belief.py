"""Belief as log probabilities.

The last axis runs over hypotheses; any axes before it run over cases. With many cases and few
hypotheses, arrays in Fortran order are several times faster.
"""

import math
from collections.abc import Sequence

import numpy as np

from deciban.core.arrays import Floats, Ints
from deciban.core.units import DB_PER_NAT

# Stands in for the largest of terms that are all -inf, so that subtracting it gives no NaN.
_LOWEST = -np.finfo(np.float64).max
_SMALLEST = 1e-290
# Below this size one pairwise reduction beats the several passes of the shifted form.
_PAIRWISE_SIZE = 256


def log_sum_exp(log_terms: Floats) -> Floats:
    """log(sum(exp(terms))) over the last axis, which is kept with length 1."""
    if log_terms.size <= _PAIRWISE_SIZE:
        return np.asarray(np.logaddexp.reduce(log_terms, axis=-1, keepdims=True))
    largest = log_terms.max(axis=-1, keepdims=True, initial=_LOWEST)
    with np.errstate(divide="ignore"):
        return np.asarray(np.log(np.exp(log_terms - largest).sum(axis=-1, keepdims=True)) + largest)


def log_mean_exp(log_terms: Floats | Sequence[float]) -> float:
    """The log likelihood of a mixture of equally likely kinds."""
    terms = np.ravel(log_terms)
    return float(log_sum_exp(terms)[0]) - math.log(terms.size)


def normalised(log_terms: Floats) -> Floats:
    """Log probabilities that sum to 1. A case in which every term is -inf stays so."""
    log_probabilities: Floats = log_terms - np.maximum(log_sum_exp(log_terms), _LOWEST)
    return log_probabilities


def evidence_db_of(log_posterior: Floats) -> Floats:
    """The odds of each hypothesis against all the others, in dB, from normalised log probabilities.

    1 - p is lost to rounding when p is near 1, so a likely hypothesis is set against the sum of
    its rivals' logs.
    """
    likely = log_posterior > -0.25
    rivals = np.where(likely, -np.inf, log_posterior)
    log_rest = np.where(likely, log_sum_exp(rivals), np.log1p(-np.exp(rivals)))
    return DB_PER_NAT * (log_posterior - log_rest)


def log_probability_of(evidence_db: Floats) -> Floats:
    """The log probability for evidence in dB."""
    return np.asarray(-np.logaddexp(0, -evidence_db / DB_PER_NAT))


def leaders(log_joint: Floats, posterior: Floats) -> tuple[Ints, Floats]:
    """Each case's most probable hypothesis and its evidence, for far less than all the evidence.

    `log_joint` need not be normalised. The probabilities are written into `posterior`.
    """
    top, count = log_joint.max(axis=1, keepdims=True), log_joint.shape[1]
    # argmax is slow across rows that are not contiguous.
    ranked = (log_joint == top) * np.arange(count, 0, -1, dtype=np.int16)
    best = ranked.max(axis=1, keepdims=True)
    odds = log_joint - np.maximum(top, _LOWEST)
    rest = np.einsum("ij,ij->i", np.exp(odds, out=odds), ranked != best)
    np.multiply(odds, 1 / (1 + rest[:, None]), out=posterior)
    leader_db = -DB_PER_NAT * np.log(np.maximum(rest, _SMALLEST))
    if len(extreme := np.flatnonzero(rest < _SMALLEST)):
        leader_db[extreme] = evidence_db_of(normalised(log_joint[extreme])).max(axis=1)
    return count - best[:, 0], leader_db


def held_under(log_posterior: Floats, log_ceiling: Floats) -> Floats:
    """Hold each probability at or below its ceiling; the others share the excess in proportion."""
    held = np.zeros_like(log_posterior, dtype=np.bool_)
    while (over := ~held & (log_posterior > log_ceiling)).any():
        held |= over
        free = np.where(held, -np.inf, log_posterior)
        log_held = np.minimum(log_sum_exp(np.where(held, log_ceiling, -np.inf)), 0)
        with np.errstate(divide="ignore"):
            shared = normalised(free) + np.log(-np.expm1(log_held))
        # A veto is exact: with no rival left to take the excess, the ceiling gives way.
        movable = over.any(axis=-1, keepdims=True) & (free > -np.inf).any(axis=-1, keepdims=True)
        log_posterior = np.where(movable, np.where(held, log_ceiling, shared), log_posterior)
    return log_posterior
