"""A column read as numbers: their unit, their bounds, and the cells that are missing or words."""

import math
from collections import Counter
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np
import polars as pl

from deciban.core.arrays import Bools, Floats, Ints
from deciban.core.errors import DecibanError, quoted
from deciban.core.labels import as_written, is_number
from deciban.core.numbers import readings, unit_key
from deciban.core.options import option
from deciban.tables.cells import MIXED, as_printed, as_text
from deciban.tables.numbers import plain_numbers, spelt_numbers

if TYPE_CHECKING:
    from deciban.tables.table import Table


@dataclass
class Quantities:
    """`values` are NaN for missing cells and for `words`, which are neither missing nor numbers.

    `sides` is -1 for a bound such as <5 and 1 for >90; its value is the nearest inside it.
    `spelt` has the `row` and the plain `digits` of each number that was written in another way.
    """

    values: Floats
    words: Bools
    sides: Ints
    unit: str | None
    spelt: pl.DataFrame | None = None

    def fill_in(self, spelt: pl.DataFrame) -> None:
        """Take those of these numbers that are in the column's unit and its currency."""
        value, units = pl.col("digits").cast(pl.Float64), spelt["unit"].unique(maintain_order=True)
        # A unit that only some cells have may be a multiplier, or the others may lack it: 12%, 13.
        if self.unit is None and len({unit_key(name) for name in units if name}) == 1:
            is_bare = (np.abs(self.values) > 0).any() or spelt.filter(value != 0, unit="").height
            self.unit = None if is_bare else next(filter(None, units))
        accepted = [name for name in units if unit_key(name) in ("", unit_key(self.unit or ""))]
        if self.unit == "" and "%" in units:
            hundredths = (pl.col("digits") + "e-2").cast(pl.Float64, strict=False)
            value, accepted = pl.when(unit="%").then(hundredths).otherwise(value), [*accepted, "%"]
        currencies = ["", *spelt["currency"].filter(spelt["currency"] != "").head(1)]
        is_read = pl.col("unit").is_in(accepted) & pl.col("currency").is_in(currencies)
        self.spelt = read = spelt.with_columns(value=value).filter(
            is_read, pl.col("value").is_finite()
        )
        rows, values, bounds = read["row"].to_numpy(), read["value"].to_numpy(), read["bound"]
        sides = (bounds.str.starts_with(">").cast(pl.Int8) - bounds.str.starts_with("<")).to_numpy()
        inward = np.where(bounds.str.len_bytes() == 1, np.copysign(np.inf, sides), values)
        self.values[rows], self.words[rows], self.sides[rows] = (
            np.nextafter(values, inward),
            0,
            sides,
        )


def quantities_in(table: "Table", name: str, unit: str | None = None) -> Quantities:
    """A column's numbers, bounds and words, in `unit` or else in the one that all cells share.

    85% is 85 in the unit "%", and 0.85 if `unit` is "", which allows no other unit.
    """
    cells, missing = table.cells(name), Counter[str]()
    words, sides = np.zeros(len(cells), np.bool_), np.zeros(len(cells), np.int8)
    if is_typed := cells.dtype.is_numeric() or cells.dtype == pl.Boolean:
        found = Quantities(as_printed(cells).to_numpy(), words, sides, unit)
    else:
        text, missing[""] = as_text(cells), cells.null_count()
        # A stated unit may be one that the parser cannot know, such as "mm Hg".
        if unit and not any(number.unit == unit for number in readings(f"1 {unit}").values()):
            text = text.str.strip_chars().str.strip_suffix(unit)
        if cells.dtype == MIXED:
            text = text.set((typed := cells.struct.field("number")).is_not_null(), None)
        found = Quantities(plain_numbers(table, text), words, sides, unit)
        if cells.dtype == MIXED:
            found.values = np.fmax(found.values, typed.to_numpy())
        if len(rows := (pl.Series(np.isnan(found.values)) & text.is_not_null()).arg_true()):
            words[rows.to_numpy()] = True
            found.fill_in(spelt_numbers(table, text, rows))
            rest = text.gather(unread := np.flatnonzero(words))
            is_gap = rest.is_in([cell for cell in rest.unique() if table.is_missing(cell)])
            words[unread[is_gap]] = False
            missing.update(map(as_written, rest.filter(is_gap).to_list()))
    if (is_typed or cells.dtype == MIXED) and not math.isfinite(pl.Series(found.values).sum()):
        missing[""] += int(np.isnan(found.values).sum()) * is_typed
        words |= (is_infinite := np.isinf(found.values))
        found.values = np.where(is_infinite, np.nan, found.values)
    for code in filter(is_number, table.stated_missing):
        missing[code] += int((is_code := found.values == float(code)).sum())
        found.values = np.where(is_code, np.nan, found.values)
    table.log.note_missing(table, cells.name, missing)
    return found


def numbers_in(table: "Table", name: str) -> Floats:
    """A column of finite numbers, with NaN for missing ones. Any other cell is an error."""
    column, found = table.find(name), table.quantities(name)
    if (unread := found.words | (found.sides != 0)).any():
        cell = as_text(table.frame[column])[int(unread.argmax())]
        problem = "not a finite number. Correct it"
        if number := next(iter(readings(cell).values()), None):
            kind = "a bound, not a number" if number.bound else "not in the unit of the others"
            problem = f"{kind}. Write them all alike"
        raise DecibanError(
            f"{table.place(column, unread.argmax())}: {quoted(cell)} is {problem}, or leave it "
            f"out with {option('missing', [cell.strip()])}."
        )
    if found.unit:
        table.log.note(column, unit=found.unit)
    return table.quantities(name, "").values if found.unit == "%" else found.values


def written_numbers_in(table: "Table", name: str) -> pl.Series:
    """A column as text, with each number spelt as -1234.50 or 12%, and null for missing cells."""
    found, text = table.quantities(name, ""), as_text(table.cells(name))
    if found.words.any() and not (shared := table.quantities(name)).words.any():
        found = shared
    if found.spelt is not None:
        spelt = found.spelt.filter(bound="")
        digits = spelt["digits"] + spelt["unit"].replace_strict({"%": "%"}, default="")
        text = text.str.strip_chars().scatter(spelt["row"], digits)
    return text.set(pl.Series(np.isnan(found.values) & ~found.words), None)
