"""Steps in the density of amounts, weighed against the roughness that the column shows elsewhere.

The step at an edge is the log ratio of the rates in the strips above and below it. Under chance it
is counting noise plus an honest step, whose size is log-normal about a scale that is learned from
all the edges. A planted step may have any height.
"""

import numpy as np

from deciban.core.arrays import Floats
from deciban.core.belief import normalised
from deciban.core.special import normal_below
from deciban.forensics.digits.magnitudes import Magnitudes

# The widths of the strips, in bins.
STRIPS = np.c_[[1, 2, 5, 10, 20]]
# The least step that counts as planted: a rate that is higher by about a sixth.
LEAST_STEP = 0.15
# The sizes of honest steps, as standard deviations.
_SIZES = 0.025 * 2.0 ** np.arange(8)
# The variance, relative to its square, of how often one amount is paid.
_AMOUNT_VARIANCE = 0.3


def _size_shares(scale: Floats) -> Floats:
    """The share of honest steps that have each size. One of twice the scale is 30 times rarer."""
    return np.exp(normalised(-np.log(30) * np.log2(_SIZES / scale) ** 2))


class Steps:
    """By strip and edge: the `heights` of the steps up, and their `variances` from counting.

    Up and down, `odds` has the Bayes factor of a planted step over an honest one, and `sharpness`
    the log Bayes factor of a break over the flank of a hump. `scale` is the usual honest size.
    """

    def __init__(self, magnitudes: Magnitudes) -> None:
        signs, last = np.array([1, -1])[:, None, None], magnitudes.edges.size - 1
        far_ends = (np.arange(last + 1) + signs * STRIPS).clip(0, last)
        totals = (magnitudes.spread, magnitudes.room, magnitudes.squares)
        rows, room, squares = (np.abs(each[far_ends] - each) + 1e-9 for each in totals)
        # Many rows of a few amounts say less about the density than as many different amounts.
        rows /= 1 + _AMOUNT_VARIANCE * (squares.sum(axis=0) / rows.sum(axis=0) - 1)
        shares = room / room.sum(axis=0)
        heights = np.subtract(*np.log((rows + shares) / room))
        # This variance makes a normal curve give the binomial's own likelihood ratio.
        deviance = 2 * (rows * np.log(rows / (rows.sum(axis=0) * shares))).sum(axis=0)
        plain = (1 / (rows + shares)).sum(axis=0)
        self.variances = np.where(deviance > 1, heights**2 / np.maximum(deviance, 1), plain)
        self.heights = heights - magnitudes.slopes * room.mean(axis=0)

        decay = -0.5 / (self.variances + _SIZES[:, None, None] ** 2)
        densities = np.sqrt(decay / -np.pi) * np.exp(np.maximum(decay * self.heights**2, -100))
        # Strips of five bins set the scale. They overlap, and a tenth may be large plants.
        fits = _size_shares(_SIZES[:, None]) @ densities[:, 2] + densities[3:, 2].mean(axis=0) / 10
        self.scale = np.exp(np.exp(normalised(np.log(fits).sum(axis=1) / 5)) @ np.log(_SIZES))
        # A planted height is flat in its logarithm, from the least step to the largest size.
        noise, rises = np.sqrt(self.variances), signs * self.heights
        planted = normal_below((rises - LEAST_STEP) / noise) + 1e-30
        planted /= np.log(_SIZES[-1] / LEAST_STEP) * np.hypot(rises, LEAST_STEP + noise)
        self.odds = planted / np.tensordot(_size_shares(self.scale), densities, 1)

        # On a hump's flank, the next strips on either side step the same way, and as far in all.
        beside = signs[:, None] * np.take_along_axis(self.heights[None], far_ends, 2)
        breaks = np.maximum(rises - np.maximum(beside - noise, 0).sum(axis=1), 0)
        self.sharpness = breaks**2 / (4 * (self.variances + self.scale**2))
