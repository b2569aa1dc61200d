"""Last digits, which chance spreads evenly so long as the numbers themselves are spread out."""

import math
from decimal import Decimal
from typing import Any

import numpy as np
import polars as pl

from deciban.core.arrays import Floats, Ints
from deciban.forensics.digits.distinct import Distinct, Keys
from deciban.forensics.digits.leads import in_order
from deciban.forensics.digits.places import FATES, DigitPlace, KeyedColumn, Survey, fates_of
from deciban.forensics.digits.precision import COMPUTED_DIGITS, MAX_DECIMALS, NumberColumn, is_whole
from deciban.forensics.digits.price_points import PricePoints
from deciban.forensics.finding import InapplicableError

# A key is the signed digits as an integer: 560 for 5.60, at a step of 0.01. Where values differ in
# their decimals, the step is 1 and each key has its own decimals * 2**58 added.
_DIGIT_BITS = 58
_MOST_IN_TWO_BLOCKS = 0.8


def _plain_digits(values: Floats, scale: Any, least: int) -> tuple[Ints, Ints]:
    """Each value in units of its last place, and the positions of any that are not plainly that.

    Plain values are whole, and fit 32 bits, which sort twice as fast. The work is done in pieces
    that stay in the processor's cache.
    """
    digits, scales = np.empty(values.size, dtype=np.int32), np.broadcast_to(scale, values.shape)

    plain = np.empty(values.size, dtype=np.bool_)
    with np.errstate(all="ignore"):
        for part in (slice(start, start + 2**14) for start in range(0, values.size, 2**14)):
            np.rint(scaled := values[part] * scales[part], out=digits[part], casting="unsafe")
            scaled -= digits[part]
            plain[part] = (np.abs(scaled, out=scaled) <= 1e-4) & (np.abs(digits[part]) >= least)
    return digits, np.flatnonzero(~plain)


def _signed_digits(keys: Keys) -> Ints:
    """Shifting the decimals out and back leaves these."""
    return keys if keys.dtype == np.int32 else keys << 64 - _DIGIT_BITS >> 64 - _DIGIT_BITS


def _decimals(keys: Keys, step: float) -> Ints:
    return ((keys.astype(np.int64) - _signed_digits(keys)) >> _DIGIT_BITS) - round(math.log10(step))


class LastDigits(DigitPlace):
    """The last digit, or the last two. A block is the numbers that differ in these alone."""

    def __init__(self, name: str, width: int) -> None:
        labels = tuple(f"{cell:0{width}}" for cell in range(10**width))
        super().__init__(name, labels, np.full(len(labels), 1 / len(labels)))

    def read(self, column: NumberColumn, pooled: bool) -> KeyedColumn:
        precision, stated = column.precision(), column.stated_decimals is not None
        places = np.clip(precision.decimals, -MAX_DECIMALS, MAX_DECIMALS).astype(np.int64)
        block = len(self.labels)
        digits, odd = _plain_digits(column.values, 10.0**places, 10 * block)
        values, own_places = column.values[odd], np.broadcast_to(places, digits.shape)[odd]
        with np.errstate(over="ignore"):
            scaled = np.fmin(np.abs(values) * 10.0**own_places, 10.0**COMPUTED_DIGITS)
        # Halves go up: rounding them to even would favour even digits.
        exact = np.copysign(scaled + 0.500001, values).astype(np.int64)
        too_long = (scaled == 10.0**COMPUTED_DIGITS) & ~np.isnan(values)
        if too_long.any() and not own_places.any() and column.are_integers:
            text = column.text(odd[too_long])
            exact[too_long] = whole = text.cast(pl.Int64, strict=False).fill_null(0).to_numpy()
            too_long[too_long] = (whole == 0) | (np.abs(whole) >= 10**17)
        too_precise = ~(is_whole(scaled, 1e-4) | stated)
        own_fates = fates_of(values, too_precise=too_precise, too_long=too_long)
        # Ask for two digits before the tested ones, or for one where most values have no more.
        short = (own_fates == 0) & (np.abs(exact) < 10 * block)
        if column.as_written or 2 * short.sum() > digits.size - np.count_nonzero(own_fates):
            short &= np.abs(exact) < block
        own_fates[short] = FATES.index("too_short")
        exact[own_fates > 0] = 0
        if np.abs(exact).max(initial=0) >= 2**31:
            digits = digits.astype(np.int64)
        fates = np.zeros(digits.size, dtype=np.int8)
        digits[odd], fates[odd] = exact, own_fates
        if places.ndim or pooled:
            return KeyedColumn(column.name, digits + (places << _DIGIT_BITS), fates, 1, precision)
        return KeyedColumn(column.name, digits, fates, 10.0 ** -int(places), precision)

    def _split(self, keys: Keys) -> tuple[Ints, Ints]:
        """The digits before the tested ones, and the tested ones."""
        digits = np.abs(_signed_digits(keys))
        # Division by a constant is several times faster than the remainder.
        leading = digits // len(self.labels)
        digits -= leading * len(self.labels)
        return leading, digits

    def cells(self, keys: Keys) -> Ints:
        return self._split(keys)[1]

    def amounts(self, keys: Keys, step: float) -> Floats:
        return np.asarray(_signed_digits(keys) / 10.0 ** _decimals(keys, step))

    def spell(self, key: Any, step: float) -> str:
        return f"{Decimal(int(_signed_digits(key))).scaleb(-int(_decimals(key, step))):,f}"

    def check_spread(self, values: Distinct, step: float) -> None:
        # A stretch that holds most of the values holds their median.
        median = values.keys[np.searchsorted(values.before, values.total // 2, "right") - 1]
        width = 2 * len(self.labels)
        starts = np.arange(1 - width, 1) + median
        # Limits of a wider type would have all the keys converted.
        near = np.iinfo(values.keys.dtype)
        starts = starts.clip(near.min, near.max - width).astype(near.dtype)
        shares = (values.below(starts + width) - values.below(starts)) / values.total
        if shares.max() > _MOST_IN_TWO_BLOCKS and values.total >= 5:
            first, end = values.keys.searchsorted(starts[shares.argmax()] + np.array([0, width]))
            low, high = (self.spell(key, step) for key in values.keys[[first, end - 1]])
            raise InapplicableError(
                f"The {self.title} cannot be tested: the values have too little spread. "
                f"{shares.max():.0%} of them lie from {low} to {high}, "
                "so even honest digits would be uneven."
            )

    def survey(self, values: Distinct, step: float, limit: float | None) -> Survey:
        # A liking for one digit in ten cannot make a value ten times as common as its neighbours.
        points = PricePoints(values, times_usual=10)
        amounts = self.amounts(values.keys[points.at], step)
        leads = in_order(points.leads(amounts, 0 * amounts, 0 * amounts))
        times = values.times.astype(np.float64)
        times[points.at] = points.without_giants(max(len(self.labels), 20))
        return Survey(self._as_independent(values.keys, times), self.shares, math.inf, leads=leads)

    def _as_independent(self, keys: Keys, times: Floats) -> Floats:
        """The counts, divided by the design effect of a sample that comes in blocks.

        A liking shows in every block alike; lumps and copies differ. `times` is overwritten.
        """
        leading, cells = self._split(keys)
        blocks, cell_count = Distinct.of_sorted(leading), len(self.labels)
        del leading  # fresh memory costs more here than the arithmetic
        counts = np.bincount(cells, times, cell_count)
        sizes, total = np.add.reduceat(times, blocks.before[:-1]), float(counts.sum())
        pooled = counts / total
        size_squares, pooled_squares = float(sizes @ sizes), pooled @ pooled
        # The sum, over blocks and digits, of (count - block size * pooled share) squared.
        squares = np.einsum("i,i", times, times)
        matches = np.add.reduceat(np.multiply(times, pooled[cells], out=times), blocks.before[:-1])
        scatter = squares - 2 * sizes @ matches + size_squares * pooled_squares
        by_luck = (1 - pooled_squares) * (total - size_squares / total)
        pairs_apart = max(total**2 - size_squares, 1) * (1 - 1 / cell_count)
        # A density that falls from an edge tilts every block alike: by 0.29 of its fall per block
        # if that is exponential, and more if it starts steeper. Short numbers share their blocks.
        short = np.bincount(np.minimum(blocks.keys, 1_000), sizes)[:1_000]
        tilt = -0.4 * math.log1p(-min(np.append(sizes, short).max() / total, _MOST_IN_TWO_BLOCKS))
        variance = max(float(scatter - by_luck), 0) / pairs_apart + tilt**2 / (cell_count - 1)
        return np.asarray(counts / (1 + (total - 1) * min(variance, 1)))
