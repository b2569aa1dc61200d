"""Leading digits, which follow Benford's law where values spread smoothly over powers of ten."""

import math
from collections.abc import Iterable
from typing import Any

import numpy as np

from deciban.core.arrays import Bools, Floats, Ints
from deciban.core.options import option
from deciban.forensics.digits.distinct import Distinct, Keys
from deciban.forensics.digits.leads import LEAST_SHARE, in_order
from deciban.forensics.digits.lumps import in_decades, lumpiness, smooth_curve
from deciban.forensics.digits.magnitudes import BIN_STARTS, Magnitudes, edges_around
from deciban.forensics.digits.piles import Pile, PileSearch
from deciban.forensics.digits.places import DigitPlace, KeyedColumn, Survey, fates_of
from deciban.forensics.digits.precision import NumberColumn, is_whole
from deciban.forensics.digits.price_points import PricePoints, weigh_repeats
from deciban.forensics.finding import InapplicableError

_MOST_IN_ONE_DECADE = 0.85
# Sums and ratios of larger magnitudes, or of ones as much smaller, could overflow.
_LARGEST = 1e100


def _search(values: Distinct, step: float, limit: float | None) -> tuple[PricePoints, PileSearch]:
    """The price points, and the piles that show with those cut down to size, or else uncut."""
    points = PricePoints(values, times_usual=3)
    whole = Magnitudes.of(values, step, limit)
    searches = [PileSearch(whole.cut(points.at, 3 * points.usual), limit, prior=0.9)]
    # A pile may itself be made of up to a hundred price points: 4,800, 4,850, 4,900 and so on.
    if np.sort(points.copies)[-100:].sum() > LEAST_SHARE * values.total:
        searches.append(PileSearch(whole, limit, prior=0.1))
    return points, max(searches, key=lambda search: max(sum(search.shape_odds.values()), 1))


def _outside(piles: Iterable[Pile], magnitudes: Magnitudes) -> Bools:
    bins = np.ones(magnitudes.edges.size - 1, dtype=np.bool_)
    for pile in piles:
        bins[pile.start : pile.end] = False
    return bins


class FirstDigits(DigitPlace):
    """The first digit, the second, or both: each is a way to group the bins of a decade."""

    def __init__(self, name: str, label_of_bin: Ints) -> None:
        labels, self._cell_of_bin = np.unique(label_of_bin, return_inverse=True)
        self._bins_to_cells = np.eye(labels.size)[self._cell_of_bin]
        shares = np.diff(np.log10([*BIN_STARTS, 1000])) @ self._bins_to_cells
        super().__init__(name, tuple(map(str, labels)), shares)

    def read(self, column: NumberColumn, pooled: bool) -> KeyedColumn:
        step = 0.0 if column.decimals is None else 10.0**-column.decimals
        values, least = column.values, 0 if self.name == "first" else 9.5 * step
        low = max(least, 1 / _LARGEST)
        odd = np.flatnonzero(~((values > low) & (values < _LARGEST)))
        odd = odd[~((values[odd] < -low) & (values[odd] > -_LARGEST))]
        fates, sizes = np.zeros(values.size, dtype=np.int8), np.abs(values[odd])
        long = (sizes >= _LARGEST) | (sizes <= 1 / _LARGEST)
        short = is_whole(np.fmin(sizes, least) / (step or 1), 1e-4) & ~long
        fates[odd] = fates_of(values[odd], too_short=short, too_long=long)
        return KeyedColumn(column.name, values, fates, step)

    def cells(self, keys: Keys) -> Ints:
        sizes = np.abs(keys)
        bins = np.searchsorted(edges_around(sizes.min(), sizes.max()), sizes, side="right") - 1
        return self._cell_of_bin.take(bins, mode="wrap")

    def amounts(self, keys: Keys, step: float) -> Floats:
        return keys

    def spell(self, key: Any, step: float) -> str:
        fixed = f"{key:,.{max(0, round(-math.log10(step)))}f}" if step else ""
        exact = 0 < len(fixed) < 25 and float(fixed.replace(",", "")) == key
        return fixed if exact else f"{key:,}"

    def _by_decade(self, bins: Floats | Ints) -> Floats:
        return np.asarray(bins.reshape(-1, BIN_STARTS.size) @ self._bins_to_cells)

    def counts(self, values: Distinct) -> Floats:
        running = values.nearer_zero(edges_around(*values.extent))
        return np.asarray(self._by_decade(np.diff(running)).sum(axis=0))

    def check_spread(self, values: Distinct, step: float) -> None:
        counts = np.diff(values.nearer_zero(edges := edges_around(*values.extent)))
        held = in_decades(counts) / values.total
        if held.max() <= _MOST_IN_ONE_DECADE or values.total < 3:
            return
        # A plant must not turn a test into a refusal, so the rest of the values decide.
        search = _search(values, step, None)[1]
        rest = np.diff(search.magnitudes.spread) * _outside(
            (p for p in search.piles if p.odds > 1), search.magnitudes
        )
        if rest.sum() >= 20 and in_decades(rest).max() <= _MOST_IN_ONE_DECADE * rest.sum():
            return
        near = np.arange(counts.size) - held.argmax() + BIN_STARTS.size // 2 - 1
        filled = np.flatnonzero(counts * (near >= 0) * (near < BIN_STARTS.size))
        raise InapplicableError(
            f"The {self.title} cannot be tested: the range is too narrow for Benford's law, which "
            f"needs several powers of ten. {held.max():.0%} of the values lie from "
            f"{edges[filled[0]]:,.10g} to {edges[filled[-1] + 1]:,.10g}.",
            f"Test the last digits, or look under a known limit with {option('limit')}.",
        )

    def survey(self, values: Distinct, step: float, limit: float | None) -> Survey:
        points, search = _search(values, step, limit)
        magnitudes, clear = search.magnitudes, [pile for pile in search.piles if pile.odds > 100]
        # Piles on the same digits in three decades are a liking, and so are left in.
        piled = ~_outside(clear, magnitudes)
        decades = np.resize(piled.reshape(-1, BIN_STARTS.size).sum(axis=0), piled.size)
        outside = _outside((p for p in clear if decades[p.start : p.end].max() < 3), magnitudes)
        counts = np.diff(magnitudes.cut(points.at, points.without_giants()).spread) * outside
        repeated, repeats = weigh_repeats(points, magnitudes, limit, counts.sum())
        curve = smooth_curve(counts, np.diff(magnitudes.room) * outside)
        observed, expected = self._by_decade(counts * (curve > 0)), self._by_decade(curve)
        # A hundredth of chance keeps to the law itself, so that no digit is impossible.
        shares = expected.sum(axis=0) + (1 + observed.sum() / 100) * self.shares
        shares /= shares.sum()
        return Survey(
            observed.sum(axis=0),
            shares,
            *lumpiness(observed, expected, shares),
            in_order([pile.lead for pile in search.piles if pile.lead] + repeats),
            search.theory_odds | {"repeated": repeated},
            search.largest_hidden,
        )


LEADING = [
    FirstDigits("first", BIN_STARTS // 100),
    FirstDigits("second", BIN_STARTS // 10 % 10),
    FirstDigits("first-two", BIN_STARTS // 10),
]
