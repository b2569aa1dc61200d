"""The end of a sheet, where footnotes and summaries are not data."""

import re

import numpy as np

from deciban.tables.cells import as_text
from deciban.tables.reading.patterns import is_figure
from deciban.tables.reading.summaries import MOST_FOOTER_ROWS, Summaries
from deciban.tables.table import Table

# A mark, a lead-in, or a sentence. A long name ends with a capitalised word.
_NOTE = re.compile(r"[*†‡#]|\(?\w\) |[\w ]+: |(\S+ ){3,}[^A-Z ]+$|.* [a-z]+\.$")
_PLAIN_NOTE = re.compile(r"(?i)(sources?|notes?): |n ?= ?\d+$")


def _above_notes(table: Table) -> int:
    """Notes are sentences, each alone in its row, from an empty row to the end."""
    start = table.height
    for row in range(table.height - 1, max(0, table.height - MOST_FOOTER_ROWS), -1):
        first, *rest = table.row_text(row)
        if any(rest) or is_figure(first):
            break
        form = _NOTE if table.follows_a_gap(row) and not _PLAIN_NOTE.match(first) else _PLAIN_NOTE
        # In a column of sentences, one more is no note.
        first_cells = as_text(table.frame.to_series(0)[: min(row, 2)]).drop_nulls()
        start = row if form.match(first) and not any(map(form.match, first_cells)) else start
    return start


def without_footer(table: Table, summaries: bool) -> Table:
    """A sheet without its footnotes and, if it may have them, its rows of summaries."""
    stated = table.reading.get("skip_footer")
    end = _above_notes(table) if stated is None else max(0, table.height - stated)
    with np.errstate(over="ignore", invalid="ignore"):
        totals = Summaries(table.take(slice(end))).rows() if summaries and stated is None else []
    for kind, rows in (("total", totals), ("note", range(end, table.height))):
        for row in rows:
            table.log.leave_out(kind, table.row_numbers[row], table.row_text(row))
    return table.take(np.delete(np.arange(end), totals) if totals else slice(end))
