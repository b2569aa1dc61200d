"""A column read as an order: numbers, or dates and times as people write them."""

from typing import TYPE_CHECKING

import numpy as np
import polars as pl

from deciban.core.arrays import Ints
from deciban.core.errors import DecibanError, quoted
from deciban.core.numbers import readings
from deciban.core.options import option

if TYPE_CHECKING:
    from deciban.tables.table import Table

_ROWS_SAMPLED = 50
# As Google Forms writes it. One that every cell shares makes no difference.
_NAMED_ZONE = r"\s((?:GMT|UTC)[+-][\d:]+|[A-Z]{2,3}T)$"
_DAYS = {
    "%Y-%m-%d": None, "%d-%B-%Y": None, "%B-%d-%Y": None, "%d-%B-%y": None, "%y-%m-%d": "ymd",
    "%d-%m-%Y": "dmy", "%d-%m-%y": "dmy", "%m-%d-%Y": "mdy", "%m-%d-%y": "mdy",
}  # fmt: skip
_TIMES = (
    "", "-%H:%M:%S%.f", "-%H:%M", "-%H:%M:%S%.f%#z", "-%H:%M%#z", "-%I:%M:%S%.f-%p", "-%I:%M-%p",
)  # fmt: skip


def _moments(text: pl.Series, day: str) -> pl.Series | None:
    moments = pl.repeat(None, len(text), dtype=pl.Int64, eager=True)
    for time in _TIMES:
        parsed = text.str.to_datetime(day + time, time_unit="us", strict=False, cache=False)
        # chrono takes "24" for the year 24, which would make 01-02-24 fit every format.
        moments = moments.fill_null(parsed.dt.epoch().set(parsed.dt.year() < 1000, None))
        if not moments.has_nulls():
            return moments.cast(pl.Datetime("us"))
    return None


def _each_reading(cells: pl.Series, date_order: str | None) -> list[pl.Series]:
    """Each way in which every one of these cells can be read as a moment."""
    text = distinct = cells.unique()
    if not text.str.contains(r"^\d{4}-\d\d-\d\d[T ]?[\d:.]*Z?$").all():
        if text.str.extract(_NAMED_ZONE).n_unique() == 1:
            text = text.str.replace(_NAMED_ZONE, "")
        text = (
            text.str.replace(r"^(\w+)[-/., ]+(\w+)[-/., ]+(\d+)", "$1-$2-$3")
            .str.replace(r"\s*(?i)([ap]m)$", "-$1")
            .str.replace(r"^(\d{4})[-/](\d\d)$", "$1-$2-01")
            .str.replace(r"\s*(UTC|GMT)$", "Z")
            .str.replace(r"\s+([+-]\d)", "$1")
        )
    text = text.str.replace(r"(\d)[T, ]+(\d+:)", "$1-$2")
    days = [day for day, order in _DAYS.items() if order in (None, date_order or order)]
    found = [_moments(text, d) for d in days if _moments(text.head(_ROWS_SAMPLED), d) is not None]
    return [cells.replace_strict(distinct, moments) for moments in found if moments is not None]


def sort_keys(table: "Table", name: str, exactly: bool = False) -> pl.Series:
    """A column's numbers or moments. Unless wanted `exactly`, any with the right order will do."""
    column, cells = table.find(name), table.cells(name)
    is_typed = cells.dtype.is_temporal() or cells.dtype.is_integer()
    if (cells := cells if is_typed else table.text(column)).has_nulls():
        place = table.place(column, cells.is_null().arg_true()[0])
        raise DecibanError(f"{place}: the cell is blank, so the row has no place in the order.")
    if is_typed or not (whole := cells.cast(pl.Int64, strict=False)).has_nulls():
        return cells if is_typed else whole
    if readings(cells[0]) and not np.isnan(numbers := table.quantities(column).values).any():
        return pl.Series(numbers)
    keys = _each_reading(cells, table.reading.get("date_order"))
    problem = f"{table.place(column)}: cells such as {quoted(cells[0])} give no certain order"
    if not keys:
        raise DecibanError(f"{problem}. Write numbers, or dates of one kind such as 2024-01-31.")
    orders = keys if exactly or len(keys) < 2 else [key.rank("ordinal") for key in keys]
    if any((order != orders[0]).any() for order in orders):
        ways = ", ".join(option("date_order", way) for way in ("dmy", "mdy", "ymd"))
        raise DecibanError(f"{problem}: day, month or year could be either way round. Use {ways}.")
    return keys[0]


def in_order(keys: pl.Series) -> Ints:
    """The positions of the rows in the order of their `sort_keys`; ties stay put."""
    return np.argsort(keys.to_physical().to_numpy(), kind="stable")
