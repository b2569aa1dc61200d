"""Sorted distinct values with their counts: the form in which every digit test holds its data."""

from functools import cached_property
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from deciban.core.arrays import Floats, Ints

# Numbers in a form that sorts, and is equal only for equal numbers. Each test chooses its own.
Keys = NDArray[Any]


class Distinct:
    """Distinct keys in order. `before` counts those below each, then the `total`."""

    def __init__(self, keys: Keys, before: Ints) -> None:
        self.keys, self.before, self.total = keys, before, int(before[-1])

    @cached_property
    def times(self) -> Ints:
        """How often each key occurs."""
        return self.before[1:] - self.before[:-1]

    @classmethod
    def of_sorted(cls, keys: Keys) -> Self:
        """From keys whose repeats stand together."""
        fresh = np.ones(keys.size + 1, dtype=np.bool_)
        np.not_equal(keys[1:], keys[:-1], out=fresh[1:-1])
        before = np.flatnonzero(fresh)
        return cls(keys.take(before[:-1]), before)

    @property
    def extent(self) -> tuple[float, float]:
        """The smallest and the largest magnitude."""
        zero = int(np.searchsorted(self.keys, 0))
        ends = np.abs(self.keys.take([0, zero - 1, zero, self.keys.size], mode="clip"))
        return float(ends.min()), float(ends.max())

    def below(self, limits: Keys) -> Ints:
        """How many values are below each limit."""
        return self.before[np.searchsorted(self.keys, limits)]

    def nearer_zero(self, limits: Floats) -> Ints:
        """How many values are nearer to zero than each limit."""
        high, low = self.span_within(limits)
        return self.before[high] - self.before[low]

    def sum_between(self, low: float, high: float) -> float:
        """The sum of the magnitudes from `low` up to, but not at, `high`."""
        (start, end), (last, first) = self.span_within(np.array([low, high]))
        parts = (slice(start, end), slice(first, last))
        return float(sum(np.abs(self.keys[part]) @ self.times[part] for part in parts))

    def span_within(self, limits: Floats) -> tuple[Ints, Ints]:
        """Where the keys that are nearer to zero than each limit end, and where they start."""
        return np.searchsorted(self.keys, limits), np.searchsorted(self.keys, -limits, "right")

    def with_times(self, at: Ints, times: Ints) -> Self:
        """The same keys, with new counts for those at these positions."""
        if not at.size:
            return self
        counts = np.diff(self.before, prepend=0)
        counts[at + 1] = times
        return type(self)(self.keys, np.cumsum(counts, out=counts))
