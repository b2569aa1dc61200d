"""Where a column's numbers end: the decimal place of their last digit.

A float, or a file that a program saved, has lost its trailing zeros: 5.60 has become 5.6. Reading
each number to its own end would find too few zeros, which is just what invented numbers show.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import polars as pl

from deciban.core.arrays import Bools, Floats, Ints
from deciban.core.options import option
from deciban.core.phrases import counted
from deciban.forensics.digits.codes import named_as, numbered_as, pointed_as, written_as
from deciban.forensics.finding import InapplicableError
from deciban.tables.cells import as_printed
from deciban.tables.table import Table

# From here on, a float's digits come from arithmetic and not from a person or an instrument.
COMPUTED_DIGITS = 14

_SAMPLE_SIZE = 2_000
_SHARE_COVERED = 0.95
_SINGLE_PRECISION_DIGITS = 8
_FEWEST_FOR_A_RULE = 20
_FEWEST_LONG_FLOATS = 5


@dataclass(frozen=True)
class Precision:
    """The decimals to read to (for all values, or for each), and how they were settled."""

    decimals: int | Ints
    note: str
    # Whether the values were taken as written though no trailing zero was kept.
    zeros_lost: bool = False


def is_whole(scaled: Floats, slack: float) -> Bools:
    """Whether these non-negative numbers are whole, but for the error of float arithmetic."""
    return np.asarray(np.abs(scaled - np.rint(scaled)) <= np.maximum(slack, 2e-15 * scaled))


def _exponents(magnitudes: Floats) -> Ints:
    return np.floor(np.log10(np.fmax(magnitudes, 1e-300))).astype(np.int64)


def _significant_digits(magnitudes: Floats) -> Ints:
    """The fewest digits that spell each number, up to `COMPUTED_DIGITS`."""
    mantissas = magnitudes / 10.0 ** _exponents(magnitudes)
    spelt = is_whole(mantissas[:, None] * 10.0 ** np.arange(COMPUTED_DIGITS), 1e-8)
    spelt[:, -1] = True
    return np.asarray(spelt.argmax(axis=1) + 1)


def _spread_over(size: int) -> Ints:
    """Positions at steps of the golden ratio, which fall in with no period that rows may have."""
    return np.asarray(np.arange(_SAMPLE_SIZE) * (5**0.5 - 1) / 2 % 1 * size, dtype=np.intp)


def _covering(needs: Ints) -> int:
    """The least precision that spells nearly all values, so that a few strays do not set it."""
    return int(np.quantile(needs, _SHARE_COVERED, method="higher"))


def _written_places(text: pl.Series) -> tuple[Ints, Bools]:
    """The decimal place of each number's last written digit, and whether that digit is 0."""
    power = pl.Series([0])
    if text.str.contains("[eE]").any():
        power = text.str.extract(r"[eE]\+?(.+)").cast(pl.Int32, strict=False).fill_null(0)
        text = text.str.replace(r"[eE].*", "")
    places = text.str.len_bytes().cast(pl.Int32) - text.str.find(".", literal=True) - 1
    ends_in_zero = text.str.ends_with("0").fill_null(False)
    return (places.fill_null(0) - power).to_numpy().astype(np.int64), ends_in_zero.to_numpy()


def _decimals_text(decimals: int) -> str:
    """A precision in words."""
    if decimals > 0:
        return f"to {counted(decimals, 'decimal')}"
    return f"to the nearest {10**-decimals:,}" if decimals else "as whole numbers"


class NumberColumn:
    """A column's values (NaN where missing), and what is known of how they were written."""

    def __init__(self, table: Table, name: str, decimals: int | None, as_written: bool) -> None:
        self.name, self.stated_decimals, self.as_written = table.find(name), decimals, as_written
        self._table, self._cells = table, table.frame[self.name]
        self._refuse_codes(written_as(self._cells.slice(0, _SAMPLE_SIZE)))
        # 12.5% is read as 12.5, as it is written.
        found = table.quantities(name)
        if found.words.any() or found.sides.any() or self._cells.dtype == pl.Boolean:
            table.numbers(name)  # raises an error that names the cell
            raise InapplicableError(f"The column {self.name!r} does not hold numbers.")
        self.values: Floats = found.values
        if self._sampled.size and not self._needs[1].any():
            # Serial numbers show only among neighbouring rows, and a calendar only across them all.
            first = self.values[: 5 * _SAMPLE_SIZE]
            some = np.append(first, self.values[self._sampled[self._sampled >= first.size]])
            whole = some[np.abs(some) < 1e18].astype(np.int64)
            self._refuse_codes(numbered_as(whole) or named_as(self.name))
        elif self._sampled.size and self._needs[1].max() <= 2:
            self._refuse_codes(pointed_as(self.values[self._sampled]))

    def _refuse_codes(self, kind: str | None) -> None:
        if kind and self.stated_decimals is None:
            raise InapplicableError(
                f"The column {self.name!r} holds {kind}, whose digits are set by a rule and not by "
                f"chance. If they are amounts or counts after all, give {option('decimals', 0)}."
            )

    def _text(self, positions: Ints | None = None) -> pl.Series:
        """The plain digits of these values, or of all. A float has its shortest spelling."""
        table = self._table if positions is None else self._table.take(positions)
        return table.written_numbers(self.name).str.strip_suffix("%")

    @cached_property
    def _is_typed(self) -> bool:
        return self._cells.dtype.is_integer() or self._cells.dtype.is_float()

    @cached_property
    def _are_integers(self) -> bool:
        if self._is_typed or self._needs[1].any():
            return self._cells.dtype.is_integer()
        return not self._text(self._sampled).str.contains(r"[.eE]").any()

    def long_integers(self, positions: Ints) -> Ints:
        """The exact values here, which a float may not hold; 0 for any that is not an integer."""
        cells = self._text(positions) if self._are_integers else pl.Series([0] * positions.size)
        exact: Ints = cells.cast(pl.Int64, strict=False).fill_null(0).to_numpy()
        return exact

    @cached_property
    def _sampled(self) -> Ints:
        """The positions of some non-zero values, spread over the column."""
        if self.values.size > _SAMPLE_SIZE:
            spots = _spread_over(self.values.size)
            if 2 * (filled := spots[np.abs(self.values[spots]) > 0]).size > _SAMPLE_SIZE:
                return filled
        present = np.flatnonzero(np.abs(self.values) > 0)
        return present if present.size <= _SAMPLE_SIZE else present[_spread_over(present.size)]

    @cached_property
    def _needs(self) -> tuple[Ints, Ints]:
        """The significant digits and the decimals that each sampled value needs."""
        magnitudes = np.abs(self.values[self._sampled])
        digits = _significant_digits(magnitudes)
        return digits, np.maximum(digits - 1 - _exponents(magnitudes), 0)

    @cached_property
    def decimals(self) -> int | None:
        """The decimals as stated, or that nearly all values fit in; None for computed floats."""
        if self.stated_decimals is not None:
            return self.stated_decimals
        digits, decimals = self._needs
        typed = (digits < COMPUTED_DIGITS) | (decimals == 0)
        if 2 * typed.sum() < typed.size:
            return None
        return _covering(decimals[typed]) if typed.size else 0

    def _is_single_precision(self) -> bool:
        """Whether the longer values are all just what 32-bit floats print as."""
        digits, decimals = self._needs
        long = self.values[self._sampled][(digits >= _SINGLE_PRECISION_DIGITS) & (decimals > 0)]
        if long.size < max(_FEWEST_LONG_FLOATS, (1 - _SHARE_COVERED) * digits.size):
            return False
        return bool((as_printed(pl.Series(long, dtype=pl.Float32)).to_numpy() == long).all())

    def _each_to_its_end(self) -> Precision:
        """Every value to its own last digit."""
        places, ends_in_zero = _written_places(self._text())
        lost = bool((places > 0).any() and not ends_in_zero[places > 0].any())
        note = "; none ends in 0, so that digit is not weighed" * lost
        return Precision(places, f"read as written, each to its own last digit{note}", lost)

    def _with_zeros_kept(self, padded_to: int) -> Precision | None:
        """The decimals as written, if the text has kept its trailing zeros."""
        if self._is_typed or not self._sampled.size:
            return None
        places, ends_in_zero = _written_places(self._text(self._sampled))
        # 59.0 is how programs print a whole float, so that zero says nothing.
        zero_kept = (ends_in_zero & (places != 0) & (places != 1)).any()
        if places.min() == places.max() and (zero_kept or padded_to >= places[0]):
            return Precision(int(places[0]), f"read as written, {_decimals_text(int(places[0]))}")
        # Too few zeros may mean that only some were kept, so take the reading nearer to chance.
        zeros_padded = (self._needs[1] < padded_to).mean()
        if zero_kept and 0.1 - ends_in_zero.mean() <= abs(zeros_padded - 0.1):
            return self._each_to_its_end()
        return None

    def _to_significant_digits(self, padded_to: int) -> Precision | None:
        """The decimals for numbers such as 0.388, 1.16 and 38.7, which share a length."""
        digits, decimals = self._needs
        if digits.size < _FEWEST_FOR_A_RULE or padded_to == 0:
            return None
        length = _covering(digits)
        if (digits == length).mean() < max(0.75, (decimals == padded_to).mean() + 0.05):
            return None
        return Precision(
            length - 1 - _exponents(np.abs(self.values)),
            f"read to {counted(length, 'significant digit')}, with lost trailing zeros put back",
        )

    def precision(self) -> Precision:
        """Where the last digits are. Floats that have no meaningful last digit are refused."""
        if (stated := self.stated_decimals) is not None:
            return Precision(stated, f"read {_decimals_text(stated)}, as stated")
        if self._are_integers:
            return Precision(0, "read as whole numbers")
        if self.as_written:
            return self._each_to_its_end()
        if (decimals := self.decimals) is None or self._is_single_precision():
            raise InapplicableError(
                f"The values in {self.name!r} are floats of full precision, whose last digits come "
                "from binary arithmetic. State how many decimals were recorded, as with "
                f"{option('decimals', 2)}, or test the first digits."
            )
        restored = ", with lost trailing zeros put back" if decimals else ""
        return (
            self._with_zeros_kept(decimals)
            or self._to_significant_digits(decimals)
            or Precision(decimals, f"read {_decimals_text(decimals)}{restored}")
        )
