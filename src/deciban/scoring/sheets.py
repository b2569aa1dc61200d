"""The answers in any table of cases, a batch at a time, just as `score` reads them."""

import os
from collections.abc import Iterator
from typing import Any, Unpack

from deciban.core.progress import Progress, no_progress
from deciban.core.threads import one_ahead
from deciban.model.model import Model
from deciban.scoring.columns import question_columns
from deciban.scoring.encode import AnswerSheet, Unknown, read_answers
from deciban.tables.atomic import PathLike
from deciban.tables.options import Reading
from deciban.tables.reading import read_batches, read_table
from deciban.tables.reading.sheet import Wanted
from deciban.tables.table import Table


def tables_in(
    path: PathLike, wanted: Wanted, progress: Progress, reading: Reading
) -> Iterator[Table]:
    """Each batch of a file, read while the one before is in use."""
    for table in one_ahead(read_batches(path, wanted, **reading)):
        yield table
        progress(table.share_read)


def columns_in(model: Model, table: Table) -> dict[str, str]:
    """The column of each question that has one."""
    return question_columns(model, table.columns, table.written_columns, table.name, table.aliases)


def answer_sheets(
    model: Model,
    cases: Any,
    *,
    unknown: Unknown = "error",
    progress: Progress = no_progress,
    **reading: Unpack[Reading],
) -> Iterator[tuple[Table, AnswerSheet]]:
    """Each batch of a file, or the whole of a frame, with all its columns, and its answers."""
    if not isinstance(cases, str | os.PathLike):
        table = read_table(cases, **reading)
        yield table, read_answers(model, table, columns_in(model, table), unknown)
        return
    columns: dict[str, str] = {}
    for table in tables_in(cases, Wanted(list(model.questions)), progress, reading):
        columns = columns or columns_in(model, table)
        yield table, read_answers(model, table, columns, unknown)
