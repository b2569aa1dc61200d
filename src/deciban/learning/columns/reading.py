"""Reading each column as the kind of question that its cells make it."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import polars as pl

from deciban.core.arrays import Ints
from deciban.core.errors import DecibanError, listed
from deciban.core.numbers import readings
from deciban.core.threads import in_threads
from deciban.learning.columns.blanks import with_blanks_settled, with_two_answers
from deciban.learning.columns.categories import LONGEST_SCALE, categorical, scale_of
from deciban.learning.columns.column import Column, LeftOut
from deciban.learning.columns.measurements import NAMED_RANGE, measurement
from deciban.learning.ids import holds_dates
from deciban.learning.labelled import Labelled
from deciban.tables.cells import MIXED
from deciban.tables.exports.ticks import ticks_in, with_ticks
from deciban.tables.quantities import Quantities
from deciban.tables.table import Table

_ROWS_SAMPLED = 1_000
_KEYS_OF_A_MEASUREMENT = frozenset({"cuts", "unit", "range"})


def with_every_tick(table: Table, names: Sequence[str]) -> tuple[Table, list[str]]:
    """The table with a column for each option of any column of several ticks, and the new names."""
    expanded = []
    for name in names:
        cells = table.frame[name]
        may_be = cells.dtype == pl.String and cells.head(_ROWS_SAMPLED).str.contains("[;|, ]").any()
        if may_be and not holds_dates(cells) and (options := ticks_in(table, name)):
            table = with_ticks(table, name, options)
            expanded += [f"{name}: {tick}" for tick in options]
        else:
            expanded.append(name)
    return table, expanded


def _small_whole_numbers(table: Table, cells: pl.Series) -> tuple[list[str], Ints] | None:
    """Typed codes have no spellings to merge and no words for missing, so they need no reading."""
    if not cells.dtype.is_integer() or cells.has_nulls() or table.stated_missing:
        return None
    numbers = cells.to_numpy()
    low, high = int(numbers.min()), int(numbers.max())
    if high - low >= LONGEST_SCALE:
        return None
    # Bytes wrap around alike on both sides of the subtraction.
    positions = numbers.astype(np.uint8, copy=False) - np.uint8(low % 256)
    return list(map(str, range(low, high + 1))), positions


def _labels(cases: Labelled, name: str) -> tuple[list[str], Ints]:
    labels, positions = cases.table.labels(name)
    sure = [not cases.is_unsure(label) for label in labels]
    kept = [label for label, is_sure in zip(labels, sure, strict=True) if is_sure]
    renumbered = np.where([*sure, False], np.cumsum([*sure, False]) - 1, len(kept))
    return kept, renumbered.astype(np.min_scalar_type(len(kept)))[positions]


def _is_quantity(label: str) -> bool:
    return bool(readings(label) or NAMED_RANGE.fullmatch(label))


def _is_measured(cases: Labelled, name: str, found: Quantities) -> bool:
    """Three numbers or more, which a few words among them do not make a column of words."""
    numbers = pl.Series(found.values[~np.isnan(found.values)][: 100 * _ROWS_SAMPLED]).n_unique()
    cells = cases.table.text(name).filter(found.words).unique() if found.words.any() else ()
    words = sum(not (cases.is_unsure(cell) or NAMED_RANGE.fullmatch(cell)) for cell in cells)
    return numbers > 2 and (not words or (numbers > LONGEST_SCALE and words <= numbers / 4))


def _read(cases: Labelled, name: str, given: Mapping[str, Any]) -> Column:
    table, cells = cases.table, cases.table.frame[name]
    if cells.dtype.is_temporal() or (not given and holds_dates(cells)):
        raise LeftOut("it is a date or a time")
    if cells.dtype.is_nested() and cells.dtype != MIXED:
        raise LeftOut("its cells hold several values")
    if _KEYS_OF_A_MEASUREMENT & given.keys():
        return measurement(cases, name, table.quantities(name, given.get("unit")), given)
    if codes := _small_whole_numbers(table, cells):
        return categorical(cases, name, *codes, bool(given))
    # Listing a measurement's values is slow, and the first rows nearly always show one.
    if cells.head(_ROWS_SAMPLED).n_unique() <= LONGEST_SCALE + 1:
        labels, positions = _labels(cases, name)
        few = len(labels) <= LONGEST_SCALE
        if len(labels) < 3 or scale_of(labels) or (few and not all(map(_is_quantity, labels))):
            return categorical(cases, name, labels, positions, bool(given))
    if _is_measured(cases, name, found := table.quantities(name)):
        return measurement(cases, name, found, given)
    return categorical(cases, name, *_labels(cases, name), bool(given))


def read_columns(
    cases: Labelled, names: Sequence[str], wording: Mapping[str, Mapping[str, Any]]
) -> tuple[list[Column], dict[str, str]]:
    """The columns that are questions, and why each of the others is not."""
    gated = {name for name, given in wording.items() if "requires" in given}

    def read(name: str) -> Column | str:
        try:
            column = _read(cases, name, wording.get(name, {}))
            return with_two_answers(column, cases.from_interviews or name in gated)
        except LeftOut as reason:
            return str(reason)

    found = dict(zip(names, in_threads(read, names, len(cases) * len(names)), strict=True))
    left_out = {name: reason for name, reason in found.items() if isinstance(reason, str)}
    if len(left_out) == len(names):
        why = listed(f"{name} ({reason})" for name, reason in left_out.items())
        raise DecibanError(
            f"{cases.table.name}: no column can serve as a question: {why or 'there is no other'}."
        )
    columns = [column for column in found.values() if isinstance(column, Column)]
    return with_blanks_settled(columns, cases, gated), left_out
