"""How amounts spread over powers of ten, in narrow bins."""

import math
from dataclasses import dataclass, replace
from functools import cache, cached_property
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from deciban.core.arrays import Floats, Ints, totals_by
from deciban.forensics.digits.distinct import Distinct

# The first three digits at which the bins of a decade start. Each bin is 1% to 2.5% wide, and
# every pair of leading digits starts one.
BIN_STARTS = np.r_[100:200:2, 200:500:5, 500:1000:10]
# The first three digits of the limits that people set, and how likely each is. Invented rates.
_LIMITS = {100: 12, 150: 2, 200: 4, 250: 4, 300: 4, 400: 2, 500: 12, 600: 1, 700: 1, 750: 2, 800: 1}


@cache
def _decade_edges(power: int) -> Floats:
    # Parsing gives the very float that a file's 0.3 became, which 3 * 0.1 does not.
    return np.array([float(f"{start}e{power - 2}") for start in BIN_STARTS])


def edges_around(smallest: float, largest: float) -> Floats:
    """The edges of the bins, in whole decades, with room to spare around these magnitudes."""
    powers = range(math.floor(math.log10(smallest) - 0.3), math.floor(math.log10(largest) + 1.3))
    return np.concatenate([*map(_decade_edges, powers), _decade_edges(powers.stop)[:1]])


@dataclass(frozen=True)
class Magnitudes:
    """Running totals at each edge, over the amounts nearer to zero, whatever their sign.

    `rows` counts them all, `spread` may count a price point as one of its neighbours, and `squares`
    sums the square of each amount's count in that. `room` sums the bins' widths in nats, allowing
    for a step such as whole cents, so that a bin which can hold no amount has none.
    """

    values: Distinct
    edges: Floats
    room: Floats
    rows: Ints
    spread: NDArray[Any]
    squares: NDArray[Any]

    @classmethod
    def of(cls, values: Distinct, step: float, limit: float | None) -> Self:
        """From non-zero values, uncut. A stated limit takes the place of the nearest edge."""
        smallest, largest = values.extent
        edges = edges_around(min(smallest, limit or smallest), max(largest, limit or largest))
        if limit is not None:
            edges[np.abs(edges - limit).argmin()] = limit
        (high, low), rows = values.span_within(edges), values.nearer_zero(edges)
        moved = np.maximum(np.ceil(edges / step - 1e-6), 1) - 0.5 if step else edges
        widths = np.diff(np.log(moved))
        # A stray amount that is finer than the step has a step's room.
        widths = np.where((widths == 0) & (np.diff(rows) > 0), np.log1p(step / edges[1:]), widths)
        squares = np.zeros_like(values.before)
        np.cumsum(np.square(values.times, out=squares[1:]), out=squares[1:])
        room = np.append(0, np.cumsum(widths))
        return cls(values, edges, room, rows, rows, squares[high] - squares[low])

    def cut(self, at: Ints, kept: Ints) -> Self:
        """With the values at these positions counted only so often in `spread` and `squares`."""
        beyond = np.searchsorted(self.edges, np.abs(self.values.keys[at]), "right")
        times, size = self.values.times[at], self.edges.size
        rows, squares = (totals_by(beyond, times**p - kept**p, size).cumsum() for p in (1.0, 2.0))
        return replace(self, spread=self.rows - rows, squares=self.squares - squares)

    @cached_property
    def round_limits(self) -> Floats:
        """For each edge, the probability that a limit in its decade is there."""
        shares = np.array([_LIMITS.get(start, 0) for start in BIN_STARTS.tolist()])
        return np.resize(shares / shares.sum(), self.edges.size)

    @cached_property
    def slopes(self) -> Floats:
        """At each edge, the slope of the log density over the decade around it.

        It is the gentlest in the middle half of up to eight slopes, so no pile or step tilts it.
        """
        at, part = np.arange(self.room.size), BIN_STARTS.size // 10
        rows, room = (each.take(at + part, mode="clip") - each for each in (self.spread, self.room))
        rates = np.log(np.where(rows > 0, rows, np.nan) / (room + 0.01))
        rates = rates.take(at + part * np.c_[-5:5], mode="clip")
        slopes = np.sort(rates[2:] - rates[:-2], axis=0) / (0.2 * np.log(10))
        middle = slopes[[(known := np.isfinite(slopes).sum(0)) // 4, known - 1 - known // 4], at]
        return np.asarray(np.nan_to_num(np.clip(0, *middle)))
