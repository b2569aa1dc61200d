"""Amounts that are paid far more often than their neighbours: prices, rents, fees, or a plant."""

import math

import numpy as np

from deciban.core.arrays import Floats, Ints
from deciban.core.special import log_gamma
from deciban.core.units import DB_PER_NAT
from deciban.forensics.digits.distinct import Distinct
from deciban.forensics.digits.leads import LEAST_SHARE, MOST_LEADS, Lead
from deciban.forensics.digits.magnitudes import Magnitudes

# A repeated amount is just under a limit if it is more than this share of it.
_JUST_UNDER = 0.989
# The Pareto index of the counts of honest repeats. Any amount may be a rent or a fee, and paid any
# number of times; one just under a limit is seldom far ahead of the column's small prices.
_ANY_TAIL, _LIMIT_TAIL = 0.5, 3.75


class PricePoints:
    """The values that occur more than so many times as often as the median of the nine around.

    `at` has their positions, `usual` that median, and `copies` their counts beyond it.
    """

    def __init__(self, values: Distinct, times_usual: int) -> None:
        times, near = values.times, np.arange(-4, 5)
        at = np.flatnonzero(times > times_usual)
        # Most are ruled out by two of their neighbours, which is quicker than a median.
        ends = (times.take(at + offset, mode="wrap") for offset in near[[0, -1]])
        at = at[(times.take(at) > times_usual * np.minimum(*ends)) | (times.size < near.size)]
        # Past either end of the values, nothing is repeated.
        around = at[:, None] + near
        counts = np.where((around < 0) | (around >= times.size), 1, times.take(around, mode="clip"))
        usual = np.sort(counts, axis=1)[:, near.size // 2]
        high = times[at] > times_usual * usual
        self.values, self.at, self.usual, self._times_usual = (
            values,
            at[high],
            usual[high],
            times_usual,
        )
        self.copies = times[self.at] - self.usual

    def without_giants(self, rank: int = 20) -> Ints:
        """The counts of these, cut to that of the one at this rank, or to a usual one.

        One standing order is no liking for a digit, however often it is paid; but where many
        values are as common, they are what there is to test.
        """
        times = self.values.times[self.at]
        level = np.sort(times)[-rank] if times.size >= rank else 1
        among_repeats = np.where(self.usual > 1, self._times_usual * self.usual, 1)
        return np.asarray(np.minimum(times, np.maximum(level, among_repeats)))

    def leads(self, amounts: Floats, odds: Floats, limits: Floats) -> list[Lead]:
        """Those that weigh against chance or hold 1% of the rows, and at least ten."""
        marked = np.flatnonzero((odds > 1) | (self.copies >= max(self.values.total / 100, 10)))
        top = marked[np.lexsort((-self.copies[marked], -odds[marked]))][:MOST_LEADS]
        weights_db = [DB_PER_NAT * math.log(each) if each else None for each in odds[top]]
        found = zip(
            np.c_[amounts, limits, self.usual, self.copies][top].tolist(), weights_db, strict=True
        )
        return [
            Lead("repeat", x, x, limit or None, int(usual + more), usual, more, more * abs(x), db)
            for (x, limit, usual, more), db in found
        ]


def without_copies(values: Distinct) -> Distinct:
    """The values, with those that repeat beyond coincidence counted as their neighbours are."""
    points = PricePoints(values, times_usual=3)
    times, usual = values.times[points.at], points.usual
    # Luck would bring no value of them all to such a count, 99 times in 100.
    log_poisson = times * np.log(usual) - usual - log_gamma(times + 1.0)
    copied = log_poisson < math.log(0.01 / values.keys.size)
    return values.with_times(points.at[copied], usual[copied])


def _limit_above(sizes: Floats, limits: Floats) -> Floats:
    """The limit that each size is just under, or 0."""
    above = limits.take(np.searchsorted(limits, sizes, "right"), mode="clip")
    return np.where((sizes < above) & (sizes > _JUST_UNDER * above), above, 0)


def _pareto_odds(ratios: Floats, index: float) -> Floats:
    """The density of a plant's count, flat in its logarithm, over that of an honest one."""
    return np.asarray(ratios**index / (index * -math.log(LEAST_SHARE)))


def weigh_repeats(
    points: PricePoints, magnitudes: Magnitudes, limit: float | None, usual_rows: float
) -> tuple[float, list[Lead]]:
    """The Bayes factor of an amount paid over and over, and the amounts to look at.

    Copies are measured against the `usual_rows`, those in no plant, so that none dilutes another.
    """
    if not points.at.size:
        return 0.0, []
    amounts, copies = points.values.keys[points.at], points.copies
    sizes, edges, rows = np.abs(amounts), magnitudes.edges, magnitudes.rows
    floor = max(LEAST_SHARE * usual_rows, 3)
    anywhere = _pareto_odds(copies / floor, _ANY_TAIL) * (copies >= floor)
    limits = _limit_above(sizes, edges[magnitudes.round_limits > 0])
    # Under the middle amount, 9.99 is a price and dodges no limit. A code for a missing
    # value lies at the top, as 999 does, or has the wrong sign.
    small = sizes < edges[np.searchsorted(magnitudes.spread, magnitudes.spread[-1] / 2)]
    usual_sign = (amounts < 0) == (2 * points.values.below(np.zeros(1)) > rows[-1])
    prices = small & (limits > 0)
    limits *= ~small & usual_sign & (limits < points.values.extent[1])
    if limit is not None:
        limits[_limit_above(sizes, np.array([limit])) > 0] = limit
    distinct_limits, which = np.unique(limits, return_inverse=True)
    # A known limit spares the search, so fewer rows will do.
    floors = np.where(distinct_limits == limit, max(floor / 10, 3), floor)
    usual = np.maximum(copies[prices & (limits == 0)].max(initial=0), floors)
    totals = np.bincount(which, copies)
    by_limit = _pareto_odds(totals / usual, _LIMIT_TAIL) * (distinct_limits > 0)
    parts = copies / totals[which]
    own = anywhere + by_limit[which] * parts * (parts >= 1 / MOST_LEADS)
    return float(anywhere.max() + by_limit.sum()) / 2, points.leads(amounts, own / 2, limits)
