"""Chance's account of leading digits: a smooth density, give or take the lumps that it shows.

The digits of all decades are one Dirichlet about a smooth curve. How a digit's rows split among
the decades does not depend on any liking for it, so that alone sets the concentration.
"""

import numpy as np

from deciban.core.arrays import Floats, Ints
from deciban.core.belief import log_sum_exp, normalised
from deciban.forensics.digits.kinds import log_dirichlet
from deciban.forensics.digits.leads import LEAST_SHARE
from deciban.forensics.digits.magnitudes import BIN_STARTS

# For nine digits: from nearly smooth to a few clusters, equally likely.
_CONCENTRATIONS = 2_000 / 2.0 ** np.arange(12)
# How often a decade's honest lumps fall on the same digits as the others', and so do not show.
_LUMPS_ALIGN = 0.1


def in_decades(bins: Floats | Ints) -> Floats:
    """For each bin, the sum over the power of ten around it, which no liking for digits changes."""
    return np.convolve(bins, np.ones(BIN_STARTS.size))[BIN_STARTS.size // 2 :][: bins.size]


def smooth_curve(counts: Floats, widths: Floats) -> Floats:
    """The counts that the mean density of a decade gives each bin, cut off where the values end."""
    running = np.cumsum(counts) / max(counts.sum(), 1)
    widths = widths * (running > LEAST_SHARE) * (np.append(0, running[:-1]) < 1 - LEAST_SHARE)
    return np.asarray(widths * in_decades(counts) / (in_decades(widths) + 1e-30))


def lumpiness(observed: Floats, expected: Floats, shares: Floats) -> tuple[float, float]:
    """From tables by decade and digit, the likeliest concentration and `Survey.log_slack`."""
    concentrations = _CONCENTRATIONS * round(shares.size / 9)
    digits = np.eye(9).repeat(10, axis=0) if shares.size == 90 else np.eye(shares.size)
    # A broad lump is spread too thin to show in each cell, so first digits are also taken in runs.
    runs = [digits @ np.eye(4).repeat([1, 2, 3, 3], axis=0)] if digits.shape[1] == 9 else []
    priors = np.multiply.outer(concentrations, expected.T / max(expected.sum(), 1) + 1e-9)
    groupings = [np.eye(shares.size), digits, *runs]
    splits = (log_dirichlet((observed @ g).T, g.T @ priors).sum(axis=1) for g in groupings)
    belief = min((np.exp(normalised(s)) for s in splits), key=np.log(concentrations).dot)
    fits = log_dirichlet(observed.sum(axis=0) @ digits, np.outer(concentrations, shares @ digits))
    decades = max(observed.sum() ** 2 / max((observed.sum(axis=1) ** 2).sum(), 1), 2)
    mixed = log_sum_exp(np.log(belief + _LUMPS_ALIGN**decades / belief.size + 1e-300) + fits)[0]
    return float(concentrations[belief.argmax()]), float(mixed - fits[belief.argmax()])
