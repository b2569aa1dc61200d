"""`score`: any frame or file of cases in, the same kind out."""

import logging
import os
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import chain
from typing import Any, Unpack

import numpy as np
import polars as pl

from deciban.core.progress import Progress, no_progress
from deciban.model.model import Model
from deciban.scoring.encode import Unknown, read_positions
from deciban.scoring.result_frames import Scorer, Scoring
from deciban.scoring.sheets import tables_in
from deciban.tables.atomic import PathLike, refuse_to_overwrite
from deciban.tables.cells import refuse_forked_child
from deciban.tables.frames import column_names, in_kind_of, unmixed
from deciban.tables.options import Reading, checked
from deciban.tables.reading.opening import read_table
from deciban.tables.reading.sheet import Wanted
from deciban.tables.table import Table
from deciban.tables.writing import write_table


def _file_frames(
    scorer: Scorer, path: PathLike, long: bool, progress: Progress, reading: Reading
) -> tuple[Iterator[pl.DataFrame], Sequence[str]]:
    """The scores of a file, a batch at a time, and the columns of CSV text that pass through."""

    def others(table: Table) -> list[str]:
        about = (table.columns, table.written_columns, table.name, table.aliases)
        return [] if long else scorer.match(*about)

    # Without ids, a case is known only by its place, so one with no answers keeps its row.
    named = [] if long else list(scorer.model.questions)
    wanted = Wanted(named, keeps_empty=lambda head: not (long or others(head)))
    tables = tables_in(path, wanted, progress, reading)
    first = next(tables)
    kept, scorer.log, tables = others(first), first.log, chain([first], tables)
    scorer.refuse_clashes(kept, first.name)
    first.refuse_doubts(*first.columns)
    frames = scorer.long_frames(tables) if long else (scorer.frame(t, kept) for t in tables)
    return frames, kept if first.separator else ()


def score(
    model: Model,
    table: Any,
    *,
    unknown: Unknown = "error",
    weights: bool = False,
    long: bool = False,
    prefix: str = "",
    **reading: Unpack[Reading],
) -> Any:
    """Score a table with a row for each case and a column for each question.

    `table` is a pandas, Polars, PyArrow, DuckDB or PySpark frame, and the same kind comes back, in
    the same row order, with the columns `verdict`, `status`, `leader`, `leader_db` and
    `p_<hypothesis>`. A path, a mapping of columns, or a 2-D NumPy array of answer positions gives a
    Polars frame. A file, a Spark frame or a DuckDB relation also keeps its other columns. A model
    with actions adds `action`.

    `unknown="skip"` treats an answer that the model does not know as missing. `weights` adds each
    question's weight for the leader. `long` reads (case, question, answer) rows. Absent columns and
    skipped answers are logged as warnings.

    >>> import deciban as db
    >>> scores = db.score(db.load("flaky"), {"run": ["no", "Yes", None]})
    >>> scores["p_broken"].round(4).to_list()
    [0.6667, 0.0, 0.3333]
    """
    scorer, reading = Scorer(model, unknown, weights, prefix), checked(reading)
    refuse_forked_child()
    if isinstance(table, np.ndarray):
        scores = scorer.sheet_frame(read_positions(model, table, unknown))
    elif type(table).__module__.startswith("pyspark."):
        from deciban.scoring.spark import score_on_spark

        scores = score_on_spark(scorer, table, long, reading)
    elif isinstance(table, str | os.PathLike):
        scores = unmixed(pl.concat(_file_frames(scorer, table, long, no_progress, reading)[0]))
    elif long:
        frames = scorer.long_frames([read_table(table, **reading)])
        scores = in_kind_of(table, unmixed(pl.concat(frames)), same_rows=False)
    else:
        names = column_names(table)
        others = scorer.match(names, names, "The table")
        # A relation's rows have no order, so only its other columns can say whose a score is.
        kept = others if type(table).__name__ == "DuckDBPyRelation" else []
        scorer.refuse_clashes(kept, "The table", in_sql=True)
        cases = read_table(table, columns={*scorer.needed_columns(names), *kept}, **reading)
        scores = in_kind_of(table, scorer.frame(cases, kept), same_rows=True)
    for warning in scorer.warnings():
        logging.getLogger("deciban").warning(warning)
    return scores


def score_file(
    model: Model,
    cases: PathLike,
    output: PathLike | None = None,
    *,
    unknown: Unknown = "error",
    weights: bool = False,
    long: bool = False,
    prefix: str = "",
    progress: Progress = no_progress,
    **reading: Unpack[Reading],
) -> Scoring:
    """Score a file of any size into another, whole or not at all, keeping its other columns.

    The options are those of `score`. An `output` of "-" is standard output; with none, the rows
    are in the result.
    """
    scorer = Scorer(model, unknown, weights, prefix, count_verdicts=True)
    if output is not None:
        refuse_to_overwrite(cases, output)
    frames, verbatim = _file_frames(scorer, cases, long, progress, reading)
    if output is None:
        rows = [row for frame in frames for row in unmixed(frame).iter_rows(named=True)]
        return replace(scorer.report(), scores=rows)
    write_table(frames, output, verbatim)
    return replace(scorer.report(), output=str(output))
