"""Columns of typed cells, which stay typed even where numbers, dates and text are mixed."""

import os
from collections.abc import Sequence
from datetime import date, datetime, time, timedelta
from decimal import Decimal
from numbers import Real
from typing import Any

import polars as pl

from deciban.core.errors import DecibanError

# Every cell has its `text`, and a typed one has its value beside it.
MIXED = pl.Struct({"text": pl.String, "number": pl.Float64, "moment": pl.Datetime("us")})

_users: dict[str, int] = {}


def refuse_forked_child() -> None:
    """Polars' threads do not survive a fork, and a child would wait on them for ever."""
    if _users.setdefault("first", process := os.getpid()) != process:
        raise DecibanError(
            "Tables cannot be read or scored in a process that was forked from one that already "
            'had. Start workers with multiprocessing.get_context("spawn").'
        )


def as_text(cells: pl.Series) -> pl.Series:
    """A column of any type as text, with NaN as null and 2.0 as 2."""
    if (kind := cells.dtype) == pl.String:
        return cells
    if kind == MIXED:
        return cells.struct.field("text").rename(cells.name)
    if kind.is_nested() or kind in (pl.Object, pl.Binary, pl.Duration):
        return pl.Series(
            cells.name, [v if v is None else str(v) for v in cells.to_list()], pl.String
        )
    if kind.is_float():
        return cells.fill_nan(None).cast(pl.String).str.strip_suffix(".0")
    return cells.cast(pl.String)


def as_printed(cells: pl.Series) -> pl.Series:
    """Typed numbers as 64-bit floats. Shorter floats are as they print: 0.7, not 0.699999988."""
    is_short = cells.dtype in (pl.Float16, pl.Float32)
    return (cells.cast(pl.String) if is_short else cells).cast(pl.Float64)


def _mixed(cell: Any) -> tuple[str | None, float | None, datetime | None]:
    if isinstance(cell, Real | Decimal) and not isinstance(cell, bool):
        return (str(cell).removesuffix(".0"), float(str(cell)), None)
    if isinstance(cell, date) and not getattr(cell, "tzinfo", None):
        return str(cell), None, datetime.fromisoformat(cell.isoformat())
    return cell if cell is None else str(cell), None, None


def typed_column(name: str, cells: Sequence[Any]) -> pl.Series:
    """Python's values as a column of their own type, or else as a `MIXED` one."""
    kinds = set(map(type, cells)) - {type(None)}
    if kinds <= {str}:
        return pl.Series(name, cells, pl.String)
    if len(kinds) == 1 and kinds < {bool, int, float, date, datetime, time, timedelta}:
        column = pl.Series(name, cells, strict=False, nan_to_null=True)
        if column.null_count() == list(cells).count(None) or kinds == {float}:
            return column
    parts = [_mixed(None if isinstance(c, float) and c != c else c) for c in cells]
    frame = pl.DataFrame(parts, MIXED.to_schema(), orient="row")
    typed = [part for part in frame[:, 1:] if part.count() == frame["text"].count()]
    if not (frame["number"].count() or frame["moment"].count()):
        return frame["text"].rename(name)
    is_exact = typed and not (frame["number"].abs() > 2**53).any()
    return typed[0].rename(name) if is_exact else frame.to_struct(name)
