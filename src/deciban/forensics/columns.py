"""What the caller gives: options, and data as columns of a table."""

import os
from collections.abc import Collection, Iterable, Mapping
from typing import Any

import numpy as np
import polars as pl

from deciban.core.arrays import Ints
from deciban.core.errors import DecibanError, check_limit, quoted
from deciban.core.stopping import DecisionRule, Priors, Thresholds
from deciban.forensics.finding import rule_for
from deciban.tables.options import Reading
from deciban.tables.reading import read_table
from deciban.tables.table import Table

MAX_GROUPS = 100_000


class Options(Reading, total=False):
    """The keywords of every audit."""

    prior: Priors
    threshold_db: Thresholds


def opened(priors: Mapping[str, float], options: Any) -> tuple[DecisionRule, Any]:
    """The decision rule in some `Options`, and the rest of them."""
    rule = rule_for(priors, options.pop("prior", None), options.pop("threshold_db", None))
    return rule, options


def is_table(data: Any) -> bool:
    """Whether this is a table, a frame, a mapping of columns or a path, and not one column."""
    return isinstance(data, Table | Mapping | os.PathLike | str) or hasattr(data, "columns")


def as_table(data: Any, name: str, named: Collection[str | None], reading: Any) -> Table:
    """A table as it is, or a list, array or Series as the one column of a table."""
    if is_table(data):
        return read_table(data, named=named, **reading)
    if not isinstance(data, Iterable) or isinstance(data, bytes | set | frozenset):
        raise DecibanError(f"Give the {name} as a list, array or Series, not {quoted(data)}.")
    if type(data) is np.ndarray and data.dtype == np.float64:
        # Shared, not copied: whatever reads this column takes NaN as missing.
        return read_table(pl.Series(name, data.ravel()).to_frame(), **reading)
    if isinstance(data, np.ndarray):
        is_plain = type(data) is np.ndarray and data.dtype.kind not in "OcS"
        data = data.ravel() if is_plain else data.ravel().tolist()
    return read_table({name: data if hasattr(data, "dtype") else list(data)}, **reading)


def rows_by_group(table: Table, by: str) -> dict[str, Ints]:
    """The positions of each group's rows, in order. Missing labels are a group of their own."""
    check_limit(table.cells(by).n_unique(), MAX_GROUPS, "groups")
    names, codes = table.labels(by)
    sizes = np.bincount(codes + 1, minlength=len(names) + 1)
    blank, *named = np.split(np.argsort(codes, kind="stable"), np.cumsum(sizes)[:-1])
    return dict(zip(names, named, strict=True)) | ({"(blank)": blank} if blank.size else {})
