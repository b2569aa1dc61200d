"""Where a column's numbers end: the decimal place of their last digit.

A float, or a file that a program saved, has lost its trailing zeros: 5.60 has become 5.6. Reading
each number to its own end would find too few zeros, which is just what invented numbers show.
"""

from dataclasses import replace
from functools import cached_property
from typing import NamedTuple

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
MAX_DECIMALS = 30
_SAMPLE_SIZE = 2_000


class Precision(NamedTuple):
    """The decimals to read to, for all values or for each, and how they were settled. `zeros_lost`
    if the values were taken as written though no trailing zero was kept."""

    decimals: int | Ints
    note: str
    zeros_lost: bool = False


def is_whole(scaled: Floats, slack: float) -> Bools:
    """Whether these non-negative numbers are whole, but for the error of float arithmetic."""
    return np.asarray(np.abs(scaled - np.rint(scaled)) <= np.maximum(slack, 2e-15 * scaled))


def _exponents(values: Floats) -> Ints:
    return np.floor(np.log10(np.fmax(np.abs(values), 1e-300))).astype(np.int64)


def _sample_of(values: Floats) -> Ints:
    """The positions of some non-zero values, at steps that fall in with no period of the rows."""
    shares = np.arange(_SAMPLE_SIZE) * (5**0.5 - 1) / 2 % 1
    spots = (shares * values.size).astype(np.intp)[: _SAMPLE_SIZE * (values.size > _SAMPLE_SIZE)]
    if 2 * (spots := spots[np.abs(values[spots]) > 0]).size > _SAMPLE_SIZE:
        return np.asarray(spots)
    filled = np.flatnonzero(np.abs(values) > 0)
    return filled if filled.size <= _SAMPLE_SIZE else filled[(shares * filled.size).astype(np.intp)]


def _covering(needs: Ints) -> int:
    """The least precision that spells 95% of the values, so that a few strays do not set it."""
    return int(np.sort(needs)[-1 - (needs.size - 1) // 20]) if needs.size else 0


def _written_places(text: pl.Series) -> tuple[Ints, Bools]:
    """The decimal place of each number's last written digit, and whether that digit is 0."""
    power = pl.Series([0])
    if text.str.contains("[eE]").any():
        power = text.str.extract(r"[eE]\+?(.+)").cast(pl.Int32, strict=False).fill_null(0)
        text = text.str.replace(r"[eE].*", "")
    places = text.str.len_bytes().cast(pl.Int32) - text.str.find(".", literal=True) - 1
    return (places.fill_null(0) - power).to_numpy(), text.str.ends_with("0").fill_null(
        False
    ).to_numpy()


def _to(decimals: int, how: str) -> Precision:
    place = (
        f"to the nearest {10**-decimals:,}"
        if decimals < 0
        else f"to {counted(decimals, 'decimal')}"
    )
    return Precision(decimals, how.format(place if decimals else "as whole numbers"))


class NumberColumn:
    """A column's `values` (NaN where missing), and what is known of how they were written.

    `decimals` are those stated, or that nearly all values fit in; None for computed floats.
    """

    def __init__(self, table: Table, name: str, stated: int | None, as_written: bool) -> None:
        cells = table.frame[table.find(name)]
        self.name, self.stated_decimals, self.as_written = cells.name, stated, as_written
        self._table, self._is_typed = (
            replace(table, frame=cells.to_frame()),
            cells.dtype.is_integer() or cells.dtype.is_float(),
        )
        self._refuse_codes(written_as(cells[:_SAMPLE_SIZE]))
        found = table.quantities(cells.name)  # 12.5% is read as 12.5, as it is written
        if found.words.any() or found.sides.any() or cells.dtype == pl.Boolean:
            table.numbers(name)  # raises an error that names the cell
            raise InapplicableError(f"The column {self.name!r} does not hold numbers.")
        self.values, self._sampled = found.values, _sample_of(found.values)
        # The fewest significant digits, and decimals, that spell each sampled value.
        sample = self.values[self._sampled]
        mantissas = np.abs(sample) / 10.0 ** _exponents(sample)
        is_spelt = is_whole(mantissas[:, None] * 10.0 ** np.arange(COMPUTED_DIGITS - 1), 1e-8)
        self._digits = np.where(is_spelt.any(axis=1), is_spelt.argmax(axis=1) + 1, COMPUTED_DIGITS)
        self._needs = needs = np.maximum(self._digits - 1 - _exponents(sample), 0)
        typed = needs[(self._digits < COMPUTED_DIGITS) | (needs == 0)]
        self.decimals = (
            _covering(typed) if stated is None and 2 * typed.size >= needs.size else stated
        )
        if sample.size and not needs.any():
            # Serial numbers show only among neighbouring rows, and a calendar only across them all.
            some = np.append(first := self.values[:10_000], sample[self._sampled >= first.size])
            self._refuse_codes(
                numbered_as(some[np.abs(some) < 1e18].astype(np.int64)) or named_as(self.name)
            )
        elif sample.size and needs.max() <= 2:
            self._refuse_codes(pointed_as(sample))

    def _refuse_codes(self, kind: str | None) -> None:
        if kind and self.stated_decimals is None:
            raise InapplicableError(
                f"The column {self.name!r} holds {kind}, whose digits are set by a rule and not by "
                f"chance. If they are amounts or counts after all, give {option('decimals', 0)}."
            )

    def text(self, positions: Ints | slice) -> pl.Series:
        """The plain digits of these values. A float has its shortest spelling."""
        return self._table.take(positions).written_numbers(self.name).str.strip_suffix("%")

    @cached_property
    def are_integers(self) -> bool:
        """Whether they are written as integers, which may have more digits than a float."""
        if self._is_typed or self._needs.any():
            return self._table.frame.dtypes[0].is_integer()
        return not self.text(self._sampled).str.contains(r"[.eE]").any()

    def _each_to_its_end(self) -> Precision:
        places, ends_in_zero = _written_places(self.text(slice(None)))
        lost = bool((places > 0).any() and not ends_in_zero[places > 0].any())
        note = "; none ends in 0, so that digit is not weighed" * lost
        return Precision(places, f"read as written, each to its own last digit{note}", lost)

    def _with_zeros_kept(self, padded_to: int) -> Precision | None:
        """The decimals as written, if the text has kept its trailing zeros."""
        places, ends_in_zero = _written_places(self.text(self._sampled))
        # 59.0 is how programs print a whole float, so that zero says nothing.
        zero_kept = (ends_in_zero & (places != 0) & (places != 1)).any()
        if places.min() == places.max() and (zero_kept or padded_to >= places[0]):
            return _to(int(places[0]), "read as written, {}")
        # Too few zeros may mean that only some were kept, so take the reading nearer to chance.
        is_nearer = 0.1 - ends_in_zero.mean() <= abs((self._needs < padded_to).mean() - 0.1)
        return self._each_to_its_end() if zero_kept and is_nearer else None

    def precision(self) -> Precision:
        """Where the last digits are. Floats that have no meaningful last digit are refused."""
        if self.stated_decimals is not None:
            return _to(self.stated_decimals, "read {}, as stated")
        if self.are_integers or not self._sampled.size:
            return _to(0, "read {}")
        if self.as_written:
            return self._each_to_its_end()
        digits, needs, restored = self._digits, self._needs, ", with lost trailing zeros put back"
        # The longer values may all be just what 32-bit floats print as.
        long = pl.Series(self.values[self._sampled][(digits >= 8) & (needs > 0)])
        is_single = len(long) >= max(5, digits.size / 20) and as_printed(
            long.cast(pl.Float32)
        ).equals(long)
        if (decimals := self.decimals) is None or is_single:
            raise InapplicableError(
                f"The values in {self.name!r} are floats of full precision, whose last digits come "
                "from binary arithmetic. State how many decimals were recorded, as with "
                f"{option('decimals', 2)}, or test the first digits."
            )
        if not self._is_typed and (as_kept := self._with_zeros_kept(decimals)):
            return as_kept
        # Numbers such as 0.388, 1.16 and 38.7 share a length, and not a decimal place.
        share = (digits == (length := _covering(digits))).mean()
        if decimals and digits.size >= 20 and share >= max(0.75, (needs == decimals).mean() + 0.05):
            note = f"read to {counted(length, 'significant digit')}{restored}"
            return Precision(length - 1 - _exponents(self.values), note)
        return _to(decimals, "read {}" + restored * bool(decimals))
