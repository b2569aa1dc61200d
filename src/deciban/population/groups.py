"""Sorting cases into groups by some columns, or by the period of a date."""

import datetime
from collections.abc import Sequence
from typing import Literal, get_args

import numpy as np
import polars as pl
from numpy.typing import NDArray

from deciban.core.arrays import Ints
from deciban.core.errors import DecibanError, check_limit, listed, quoted
from deciban.core.labels import natural_key
from deciban.tables.table import Table

Period = Literal["day", "week", "month", "quarter", "year"]
PERIODS: tuple[Period, ...] = get_args(Period)
MAX_GROUPS = 2_000
BLANK = "(blank)"


def _period_name(day: datetime.date, period: Period) -> str:
    """A name that sorts in order of time."""
    return {
        "day": day.isoformat(),
        "week": "{}-W{:02}".format(*day.isocalendar()),
        "month": day.isoformat()[:7],
        "quarter": f"{day.year}-Q{(day.month + 2) // 3}",
        "year": str(day.year),
    }[period]


def _days(table: Table, column: str) -> NDArray[np.datetime64]:
    """Each row's calendar day, or NaT for a missing one."""
    cells = table.text(column)
    is_known = cells.is_in([cell for cell in cells.unique() if not table.is_missing(cell)])
    days, rows = np.full(table.height, "NaT", "datetime64[D]"), is_known.arg_true().to_numpy()
    keys = table.take(rows).sort_keys(column, exactly=True)
    if keys.dtype not in (pl.Date, pl.Datetime) and len(rows):
        raise DecibanError(f"{table.place(cells.name)}: it holds no dates, such as 2024-01-31.")
    days[rows] = keys.cast(pl.Date).to_numpy()
    return days


def _periods(table: Table, column: str, period: Period) -> tuple[list[str], Ints]:
    distinct, positions = np.unique(_days(table, column), return_inverse=True)
    names = [BLANK if day is None else _period_name(day, period) for day in distinct.tolist()]
    merged = {name: place for place, name in enumerate(dict.fromkeys(names))}
    return list(merged), np.array([merged[name] for name in names])[positions]


def _labels(table: Table, column: str) -> tuple[list[str], Ints]:
    names, positions = table.labels(column)
    order = list(range(len(names)))
    # Words such as Jan and Feb are best left as they come.
    if all(name[:1].isdigit() for name in names):
        order.sort(key=lambda position: natural_key(names[position]))
    ranks = np.append(np.argsort(order), len(names)).astype(np.int32)
    return [*(names[position] for position in order), BLANK], ranks.take(positions)


def grouped(table: Table, by: Sequence[str], period: Period | None) -> dict[str, Ints]:
    """The rows of each group. The last column of `by` has dates, if there is a `period`."""
    if period is not None and period not in PERIODS:
        raise DecibanError(f"A period is one of {listed(PERIODS)}, not {quoted(period)}.")
    names, positions = [""], np.zeros(table.height, dtype=np.int32)
    for column in by:
        is_date = period is not None and column == by[-1]
        labels, of_row = (
            _periods(table, column, period) if period and is_date else _labels(table, column)
        )
        check_limit(len(labels) - (BLANK in labels), MAX_GROUPS, f"groups in {quoted(column)}")
        positions = positions * len(labels) + of_row
        used = np.flatnonzero(np.bincount(positions))
        check_limit(len(used), MAX_GROUPS, "groups")
        pairs = (divmod(position, len(labels)) for position in used.tolist())
        names = [
            f"{names[old]}, {labels[new]}" if names[old] else labels[new] for old, new in pairs
        ]
        positions = np.searchsorted(used, np.arange(used[-1] + 1)).astype(np.int32).take(positions)
    order = np.argsort(positions.astype(np.int16), kind="stable")
    return dict(zip(names, np.split(order, np.cumsum(np.bincount(positions))[:-1]), strict=True))
