"""What text files and workbooks share: a header to find, and rows that are not data."""

from collections.abc import Callable, Collection, Iterator
from dataclasses import replace
from typing import NamedTuple

import polars as pl

from deciban.core.errors import DecibanError, at, listed
from deciban.core.options import option
from deciban.tables.cells import as_text
from deciban.tables.exports.surveys import joined_names, other_names
from deciban.tables.reading.footers import without_footer
from deciban.tables.reading.header import ROWS_EXAMINED, find_header
from deciban.tables.reading.patterns import Pattern
from deciban.tables.table import Table

# The end of a table that was pasted from Markdown.
_FENCE = "```"
# Fewer rows do not show that a column has only the labels seen in them.
_ROWS_OF_A_SET = 20


class Wanted(NamedTuple):
    """What the caller knows and needs of a sheet."""

    # The columns that the user named, which settles a doubtful header.
    named: Collection[str] = ()
    # Whether the sheet may have rows of totals or means, which are then left out.
    summaries: bool = True
    # Whether it is wanted in one batch, against all of which those rows are checked.
    whole: bool = False
    # Whether, given the header, rows of empty cells are kept.
    keeps_empty: Callable[[Table], bool] = lambda _: False


def _told_apart(written: list[str]) -> list[str]:
    """A name for each column, with its position after one that is blank or taken."""
    names, reserved = dict[str, None](), set(written)
    for position, own in enumerate(written, 1):
        name = own
        while not name or name in names or (name != own and name in reserved):
            name = f"{name or 'column'}_{position}"
        names[name] = None
    return list(names)


class Sheet:
    """A grid as people save it. `names` has one for every column, and `head` those in use."""

    def __init__(self, file: Table, rows: list[list[str]], wanted: Wanted) -> None:
        width = max(map(len, rows), default=0)
        cells = [[" ".join(c.split()) for c in row] + [""] * (width - len(row)) for row in rows]
        with at(file.name):
            header = find_header(cells, file.reading, wanted.named)
        self.rows_above = header.rows.stop
        for index, row in enumerate(rows[: self.rows_above]):
            file.log.leave_out("header" if index in header.rows else "title", index + 1, row)
        top, body = cells[header.rows.start : self.rows_above], cells[self.rows_above :]
        first, second, *_ = [*top, [""] * width, [""] * width]
        self.names = _told_apart(written := joined_names(first, second))
        # Cells past the end of the header come from a stray separator, unless it left room.
        room = max(map(len, rows[header.rows.start : self.rows_above]), default=width)
        is_filled = [i < room and any(row[i] for row in body) for i in range(width)]
        used = {i: name for i, name in enumerate(self.names) if written[i] or is_filled[i]}
        self.head = replace(
            file,
            frame=pl.DataFrame(schema=list(used.values())),
            written_columns=[written[index] or name for index, name in used.items()],
            aliases=other_names(list(used.values()), [second[index] for index in used]),
        )
        self.keeps_empty, stated = wanted.keeps_empty(self.head), file.reading.get("header_rows")
        self._copies = [[row[i] for i in used] for row in top if any(row) and stated != 1]
        self._is_confirmed = stated is not None or any(map(self.head.has, wanted.named))
        self._has_comments = any(row[0].startswith("# ") for row in cells[: header.rows.start])
        self._wanted, self._held = wanted, list[Table]()
        if header.looks_like_data:
            self._doubt_the_header()

    def _doubt_the_header(self) -> None:
        for column in () if self._is_confirmed else self.head.columns:
            self.head.doubts[column] = (
                f"its header ({listed(self.head.columns)}) is like the rows below. If it is data, "
                f"use {option('no_header', True)}; if it is the header, {option('header_rows', 1)}."
            )

    def _are_headers(self, table: Table, copies: list[int]) -> bool:
        """Whether these copies of the header are headers, and not data that happens to match it."""
        others = sorted(set(range(table.height)[: ROWS_EXAMINED + len(copies)]) - set(copies))
        patterns = [Pattern(as_text(cells).to_list()) for cells in table.frame[others]]
        unlike = [p for p, c in zip(patterns, table.written_columns, strict=True) if not p.fits(c)]
        is_known_set = len(others) >= _ROWS_OF_A_SET and len(unlike) == len(patterns) > 1
        if any(p.is_numeric or p.is_yes_no or (is_known_set and p.is_clear) for p in unlike):
            return True
        if len(patterns) == 1:
            self._doubt_the_header()
        elif unlike:
            raise DecibanError(
                f"{table.name}: row {table.row_numbers[copies[0]]:,} is the same as the header. "
                f"If it is data, use {option('header_rows', 1)}; if not, delete it."
            )
        return False

    def _tidied(self, table: Table) -> Table:
        """A batch without its spare columns, empty rows and copies of the header."""
        for spare in set(self.names) - set(self.head.columns):
            if (filled := as_text(table.frame[spare]).str.strip_chars() != "").any():
                raise self.too_long(table.row_numbers[filled.arg_true()[0]])
        table = replace(table, frame=table.frame[self.head.columns])
        # Only rows that start like an empty row or a header need a look at all their cells.
        first, blank = as_text(table.frame.to_series(0)), [""] * table.frame.width
        is_suspect = (first < "#!") | first.is_null() | (first == _FENCE)
        for row in self._copies:
            if (is_after := first >= row[0]).any():  # far quicker than starts_with
                is_suspect |= is_after & (first < row[0] + "!")
        if (suspects := is_suspect.arg_true()).is_empty():
            return table
        cells = [as_text(c).fill_null("").str.strip_chars() for c in table.frame[suspects]]

        def equal_to(row: list[str]) -> pl.Series:
            is_equal = pl.all_horizontal(pl.nth(index) == cell for index, cell in enumerate(row))
            return suspects.filter(pl.DataFrame(cells).select(is_equal).to_series())

        # Under comments, a line that starts as they do is one more.
        comments = suspects.filter(cells[0].str.starts_with("# ") & self._has_comments)
        others = [("note", comments), ("note", equal_to([_FENCE, *blank[1:]]))]
        for rows in map(equal_to, self._copies):
            if len(rows) and self._are_headers(table, rows.to_list()):
                others.append(("header", rows))
        kept, blanks = pl.repeat(True, table.height, eager=True), equal_to(blank)
        for kind, rows in others:
            kept = kept.scatter(rows, False)
            texts = pl.DataFrame(cells)[suspects.search_sorted(rows)].rows()
            for number, text in zip(table.row_numbers[rows], texts, strict=True):
                table.log.leave_out(kind, number, text)
        if not self.keeps_empty:
            table.log.count("blank", len(blanks))
            kept = kept.scatter(blanks, False)
        return table.take(kept.arg_true())

    def finished(self, batch: Table) -> Iterator[Table]:
        """The data in a batch, unless that is held until the sheet is whole."""
        self._held.append(self._tidied(batch))
        if batch.share_read == 1:
            yield without_footer(Table.joined(self._held), self._wanted.summaries)
        elif not self._wanted.whole:
            yield self._held.pop()

    def too_long(self, row_number: int) -> DecibanError:
        """The error for a row with more cells than the header."""
        separator = self.head.separator
        remedy = f", or quote the cell that holds a {separator!r}" if separator else ""
        return DecibanError(
            f"{self.head.name}: row {row_number:,} has a cell that the header does not name. Name "
            f"its column{remedy}. If the header is on a later row, use {option('skip_rows')}."
        )
