"""Strata: those that were stated, and the days that a moving split or a moving rate calls for."""

import re
from dataclasses import replace

import numpy as np
import polars as pl
from scipy.special import chdtrc

from deciban.core.arrays import Floats, Ints, totals_by
from deciban.core.errors import DecibanError, quoted
from deciban.core.options import option
from deciban.factors.base.estimates import Design
from deciban.factors.experiment.observations import Observations
from deciban.factors.rows.request import EACH_ROW, Request
from deciban.factors.rows.source import MOST_NUMBERED_PERIODS, Source, periods_of
from deciban.factors.rows.units import first_rows, names_a_person, words_of
from deciban.tables.table import Table

# Not every date will do: one such as the day of a purchase can itself be moved by the treatment.
# Dates that are named as neither kind are asked about, on stronger signs of a ramp.
_ENTRY_TIME = re.compile(
    r"^((assign|expos|enrol|sign|start|first|join|visit|event|cohort|experiment|test|creat|regist|"
    r"receiv|log|session|seen|up)\w* )*"
    r"(date|day|week|time|timestamp|datetime|ts|ds|dt|at|on)( utc)?$"
)
_LATER_TIME = re.compile(r"\b(last|end|updat|purchas|conver|paid|cancel|churn|renew|complet|clos)")
_LIKE_A_DATE = r"^\s*(\d{1,4}[-/. ]\w{1,9}|[A-Za-z]{3,9} \d\d?,?)[-/. ]\d{2}"
_LIKE_UNIX_TIME = r"^\d{9,19}(\.\d*)?$"
_DAY_WORDS = ("date", "day", "week", "timestamp", "ds", "dt")
_MOVING_P, _SURELY_MOVING_P = 0.01, 0.0001
_ROW_ORDER = "the order of the rows"
# A few rows can hide much scatter, and less of it is needed where each is plainly one person.
_SCATTER_P, _SCATTER_P_OF_PEOPLE = 0.05, 0.3
# An order that marks out no periods is cut into this many.
_BLOCKS_OF_ORDER = 30
# Comparing within days that share less of the data than this would throw most of it away.
_LEAST_OVERLAP = 0.25


def stratified(
    source: Source, request: Request, rows: Observations, kept: np.ndarray, design: Design
) -> tuple[Observations, Design]:
    """The `kept` rows with their strata, and as units if they are counts that scatter."""
    is_tallied = request.tallied and rows.unit is None and not request.independent
    level = _SCATTER_P_OF_PEOPLE if any(map(names_a_person, source.spare)) else _SCATTER_P
    days = _day_column(source, request) if request.by is not None else None
    strata = np.zeros(len(kept), dtype=np.int64)
    if request.strata is not None:
        design = replace(design, strata=source.first.find(request.strata))
        is_by_day = days is not None and days[0] == design.strata and source.periods is not None
        strata = (
            days[1] if days and is_by_day else source.first.labels(request.strata, ask=False)[1]
        )[kept].astype(np.int64)
        # Rows with no stratum make one of their own.
        strata[strata < 0] = strata.max(initial=0) + 1
    usable = rows.present & (rows.count > 0)
    if not usable.any():
        return rows, design
    seen = rows if usable.all() else rows.take(usable)
    if design.strata:
        if not _shared_sizes(seen, strata[usable]).all():
            raise DecibanError(
                f"No stratum of {quoted(design.strata)} holds both the control and another group, "
                "so they cannot be compared within it."
            )
        design = replace(design, split_moves=_split_moves(seen, strata[usable]))
    if request.by is not None and not (days or design.strata or request.independent):
        _ask_about_other_dates(source, seen, kept[usable])
    if days and days[0] != design.strata:
        column, period = days[0], _entry_periods(rows, days[1][kept])
        moves = _split_moves(seen, period[usable])
        if moves or (is_tallied and _rates_scatter(seen, strata[usable], level)):
            finer = np.unique(strata * (period.max() + 1) + period, return_inverse=True)[1]
            if (_shared_sizes(seen, finer[usable]) >= _LEAST_OVERLAP).all():
                strata = finer
                names = " and ".join(filter(None, (design.strata, column)))
                design = replace(design, strata=names, split_moves=moves or design.split_moves)
            elif moves:
                source.notes.append(
                    f"The groups hardly overlap in {column}, so whatever else changed with it is "
                    "taken for a difference between them."
                )
    if is_tallied and _rates_scatter(seen, strata[usable], level):
        rows = replace(rows, unit=np.arange(len(kept), dtype=np.float64))
        design = replace(design, unit=EACH_ROW)
        source.notes.append(
            "The rows' rates vary more than independent trials would, so each row counts once, "
            "whatever its trials."
        )
    if design.strata:
        rows = replace(rows, stratum=strata.astype(np.float64))
        design = replace(design, strata_count=int(strata.max()) + 1)
    return rows, design


def _in_blocks(ranks: Ints) -> Ints:
    return np.asarray(ranks * _BLOCKS_OF_ORDER // (ranks.max(initial=0) + 1))


def _periods_of(table: Table, column: str) -> Ints | None:
    """Each row's day, number that repeats, or block of other numbers; if the column is an order."""
    cells = table.frame[column]
    if cells.dtype == pl.String:
        # Days repeat, so they are far quicker to read than moments.
        cells = cells.str.replace(r"[T, ]+\d+:\d\d.*", "")
    known = cells.is_not_null().to_numpy()
    try:
        dated = replace(table, frame=cells.to_frame()).take(known.nonzero()[0])
        ranks, are_days = periods_of(dated.sort_keys(column))
    except DecibanError:
        return None
    # Rows with no time make a last period of their own.
    periods = np.full(table.height, ranks.max(initial=0) + 1)
    periods[known] = ranks
    is_coarse = periods.max(initial=0) < min(MOST_NUMBERED_PERIODS, table.height / 2)
    return periods if are_days or is_coarse else _in_blocks(periods)


def _day_column(source: Source, request: Request) -> tuple[str, Ints] | None:
    """The column that puts the rows in days or like periods, and the period of each row."""
    table = source.first
    if source.order is not None:
        periods = _in_blocks(np.arange(table.height)) if source.periods is None else source.periods
        return table.find(source.order), periods
    if request.independent:
        return None
    for column in source.spare:
        if _marks_entry(table.frame[column]) and (found := _periods_of(table, column)) is not None:
            return column, found
    if source.in_order and not request.tallied:
        return _ROW_ORDER, _in_blocks(np.arange(table.height))
    return None


def _holds_dates(cells: pl.Series, pattern: str = _LIKE_A_DATE) -> bool:
    if cells.dtype == pl.String or cells.dtype.is_numeric():
        head = cells.head(20).drop_nulls().cast(pl.String)
        return bool(len(head) and head.str.contains(pattern).all())
    return cells.dtype in (pl.Date, pl.Datetime)


def _marks_entry(cells: pl.Series) -> bool:
    """Days may be numbered, but small numbers under a name such as session_time are durations."""
    words = words_of(cells.name)
    return _ENTRY_TIME.search(words) is not None and (
        words.endswith(_DAY_WORDS) or _holds_dates(cells, f"{_LIKE_A_DATE}|{_LIKE_UNIX_TIME}")
    )


def _ask_about_other_dates(source: Source, rows: Observations, kept: np.ndarray) -> None:
    table = source.first
    for column in source.spare:
        if _LATER_TIME.search(words_of(column)) or not _holds_dates(table.frame[column]):
            continue
        if (periods := _periods_of(table, column)) is None:
            continue
        period = _entry_periods(rows, periods[kept])
        if (
            _split_moves(rows, period, _SURELY_MOVING_P)
            and (_shared_sizes(rows, period) >= _LEAST_OVERLAP).all()
        ):
            raise DecibanError(
                f"{table.name}: the split between the groups moves with {quoted(column)}, as in a "
                f"ramp. If that is when each entered the test, give {option('order', column)}; if "
                f"the treatment can move it, weigh the rows with {option('independent', True)}."
            )


def _entry_periods(rows: Observations, period: Ints) -> Ints:
    """For each row, the earliest period of its unit, in whatever order the rows come."""
    if rows.unit is None:
        return period
    unit = np.nan_to_num(rows.unit + 1).astype(np.intp)
    earliest = np.full(unit.max() + 1, period.max())
    np.minimum.at(earliest, unit, period)
    return earliest[unit]


def _table_of_sums(rows: Observations, period: Ints, values: Floats) -> Floats:
    arms = int(rows.arm.max()) + 1
    cells = period * arms + rows.arm.astype(np.intp)
    return totals_by(cells, values, int(period.max() + 1) * arms).reshape(-1, arms)


def _split_moves(rows: Observations, period: Ints, level: float = _MOVING_P) -> bool:
    """Whether the arms' shares of new units differ between periods by more than chance."""
    if rows.unit is None:
        sizes = _table_of_sums(rows, period, rows.count)
    else:
        firsts = first_rows(rows.unit)
        sizes = _table_of_sums(rows.take(firsts), period[firsts], np.ones(len(firsts)))
    sizes = sizes[sizes.any(axis=1)][:, sizes.any(axis=0)]
    expected = np.outer(sizes.sum(axis=1), sizes.sum(axis=0)) / sizes.sum()
    df = (sizes.shape[0] - 1) * (sizes.shape[1] - 1)
    return bool(df > 0 and chdtrc(df, ((sizes - expected) ** 2 / expected).sum()) < level)


def _shared_sizes(rows: Observations, period: Ints) -> Floats:
    """For each arm, how much of it or of the control was seen in the same periods as the other."""
    sizes = _table_of_sums(rows, period, rows.count)
    shared = np.minimum(sizes[:, :1], sizes[:, 1:]).sum(axis=0)
    return np.asarray(
        shared / np.maximum(np.minimum(sizes[:, 0].sum(), sizes[:, 1:].sum(axis=0)), 1)
    )


def _rates_scatter(rows: Observations, stratum: Ints, level: float) -> bool:
    """Whether rows of counts vary more than a rate for each arm, scaled in each stratum, allows."""
    arm = rows.arm.astype(np.intp)
    expected = rows.count / 2
    for code in (arm, stratum) * 10:
        expected *= (
            np.bincount(code, rows.total) / np.maximum(np.bincount(code, expected), 1e-300)
        )[code]
    variance = np.maximum(expected * (1 - expected / rows.count), 1e-9)
    df = len(arm) + 1 - len(np.unique(arm)) - len(np.unique(stratum))
    return bool(df > 0 and chdtrc(df, ((rows.total - expected) ** 2 / variance).sum()) < level)
