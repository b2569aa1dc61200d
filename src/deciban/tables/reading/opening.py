"""The one reader of tables, for every kind of file and frame."""

import os
import sys
from collections.abc import Collection, Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any, Unpack

import polars as pl

from deciban.core.errors import DecibanError
from deciban.tables.atomic import PathLike
from deciban.tables.cells import refuse_forked_child
from deciban.tables.exports.statistical import statistical_table
from deciban.tables.exports.surveys import other_names
from deciban.tables.frames import polars_frame, with_index_columns
from deciban.tables.options import Reading, checked
from deciban.tables.reading.delimited import blocks_of, delimited_tables
from deciban.tables.reading.sheet import Wanted
from deciban.tables.reading.typed import typed_tables
from deciban.tables.table import Table


def _batches(path: PathLike, reading: Reading, wanted: Wanted) -> Iterator[Table]:
    file, table = Path(path), Table(str(path), reading)
    if path == "-":
        table = replace(table, name="standard input")
        yield from delimited_tables(table, blocks_of(sys.stdin.buffer), wanted)
    elif not file.exists() or file.is_dir():
        raise DecibanError(f"{path}: there is no such file.")
    elif (suffix := file.suffix.lower()) in (".xlsx", ".xlsm", ".xls", ".ods"):
        from deciban.tables.reading.workbook import workbook_table

        yield workbook_table(table, file, wanted)
    elif suffix in (".sav", ".zsav", ".dta"):
        yield statistical_table(table, file)
    elif suffix in (".parquet", ".pq", ".json", ".jsonl", ".ndjson"):
        yield from typed_tables(table, file)
    else:
        with file.open("rb") as text:
            yield from delimited_tables(table, blocks_of(text, file.stat().st_size), wanted)


def read_batches(path: PathLike, wanted: Wanted, **reading: Unpack[Reading]) -> Iterator[Table]:
    """A file of the kind that its name says, in one batch or more; "-" is standard input."""
    refuse_forked_child()
    try:
        for batch, table in enumerate(_batches(path, checked(reading), wanted)):
            table.log.count("data", table.height)
            yield replace(table, batch=batch)
    except pl.exceptions.PolarsError as error:
        cause = str(error).splitlines()[0]
        raise DecibanError(f"{path}: it cannot be read as a table ({cause}).") from None


def read_table(
    source: Any,
    *,
    named: Collection[str | None] = (),
    columns: Collection[str] | None = None,
    name: str = "The table",
    summaries: bool = True,
    **reading: Unpack[Reading],
) -> Table:
    """A whole table, from a path, any data frame, or a mapping of columns.

    Of a frame, only `columns` are read, if any are given, and errors call it by `name`. `named`
    and `summaries` are as in `Wanted`.
    """
    if isinstance(source, Table):
        return replace(source, reading=source.reading | checked(reading)) if reading else source
    if isinstance(source, str | os.PathLike):
        wanted = Wanted([n for n in named if isinstance(n, str)], summaries, whole=True)
        return Table.joined(list(read_batches(source, wanted, **reading)))
    refuse_forked_child()
    frame = polars_frame(source if columns else with_index_columns(source, named), columns)
    table = Table(name, checked(reading), separator=",", aliases=other_names(frame.columns))
    table.log.count("data", frame.height)
    return table.with_rows(frame)
