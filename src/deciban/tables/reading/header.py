"""Finding the header among the first rows of a sheet, under any titles and notes."""

import re
from collections.abc import Collection, Sequence
from typing import NamedTuple

from deciban.core.errors import DecibanError, check_limit, listed
from deciban.core.labels import MISSING_WORDS, folded
from deciban.core.options import option
from deciban.tables.exports.surveys import ONLY_RESPONSE, qualtrics_height, survey_signs
from deciban.tables.options import Reading
from deciban.tables.reading.patterns import Pattern, is_figure

MAX_COLUMNS = 20_000
ROWS_EXAMINED = 60

_MOST_TITLE_ROWS = 29
_COMMENT = ("# ", "sep=", "```")
_UNIT_OR_RULE = re.compile(r"[(\[].*[)\]]|:?---+:?|")
_Rows = Sequence[Sequence[str]]


class Header(NamedTuple):
    """Which rows are the header, and whether it is like the rows below it."""

    rows: range
    looks_like_data: bool


def _filled(row: Sequence[str]) -> int:
    return sum(map(bool, row))


def _span(row: Sequence[str]) -> int:
    """The cells that a row names or, as the corner above the row labels, leaves empty."""
    return _filled(row) + next((index for index, cell in enumerate(row) if cell), 0)


def _is_comment(row: Sequence[str]) -> bool:
    """An empty row counts as one."""
    return next(filter(None, row), _COMMENT[0]).startswith(_COMMENT)


def _patterns(rows: _Rows) -> list[Pattern]:
    """Of each column below the first row, leaving out copies of that row."""
    body = [row for row in rows[1:] if any(row) and (row != rows[0] or _filled(row) == 1)]
    return [Pattern([row[index] for row in body]) for index in range(len(rows[0]))]


def _are_titles(above: _Rows, rows: _Rows, is_named: bool) -> bool:
    """Whether the next row is the better header: unlike its columns, and wider or set off."""
    widest, is_apart = max(map(_span, above)), not any(above[-1])
    are_comments, is_phrase = all(map(_is_comment, above)), widest == 1 and " " in max(above[0])
    extra, is_set_off = _span(rows[0]) - widest, is_apart or is_named or is_phrase
    if _is_comment(rows[0]) or not (are_comments or extra > 0 or is_set_off):
        return False
    patterns = _patterns(rows)
    named = [(cell, p) for cell, p in zip(rows[0], patterns, strict=True) if cell]
    like = sum(p.fits(c) or is_figure(c) or folded(c) in MISSING_WORDS for c, p in named)
    if are_comments:  # "# of visits" is a header, if the row below it is data
        return not like or (len(above) > 1 and like < len(named))
    if extra > 0 and any(p.is_usually_filled for _, p in named[-extra:]):
        # Under a lone title, a header may name its columns by figures, such as years.
        return not like or (widest == 1 and (is_apart or is_phrase or 2 * like < len(named)))
    reach = max((i for i, p in enumerate(patterns) if p.is_usually_filled), default=len(patterns))
    pairs = (zip(row, patterns, strict=True) for row in above[1:] if any(row))
    if (
        like
        or _span(rows[0]) <= reach
        or any(all(p.fits(c) for c, p in pair if c) for pair in pairs)
    ):
        return False
    if is_named:
        return True
    if len(named) == widest == 1:  # a word under a header may well be a value
        (cell, pattern), is_short = named[0], sum(map(any, above)) < 4
        is_name = cell[0].isalpha() and " " not in cell and folded(cell) not in pattern.keys
        return (is_apart or is_name) if pattern.is_numeric else is_apart and is_phrase and is_short
    has_numbers = any(p.is_numeric for _, p in named) or any(map(is_figure, above[0]))
    return (is_set_off or widest == 1) and (
        has_numbers or extra > 0 or all(p.is_clear for _, p in named)
    )


def _height(rows: _Rows) -> int | None:
    """The rows of a header: none over bare numbers, more in a survey's export, or None in doubt."""
    top, second, *_ = [*rows[:2], [""]]
    if height := qualtrics_height(rows):
        return height
    if max(map(_filled, rows)) == 1:
        pattern = Pattern(list(map(max, rows[1:])))
        if is_figure(max(top)) or (pattern.is_yes_no and pattern.fits(max(top))):
            return 0
    is_title = _filled(top) < 2 and max(second) not in ONLY_RESPONSE
    if is_title or not any(second) or second == top or any(map(is_figure, second)):
        return 1
    cells = list(zip(top, second, _patterns(rows[1:]), strict=True))
    # The cells under an option of a question with several repeat that option's name.
    alone = [c for c, following in zip(cells, [*top[1:], "end"], strict=True) if c[0] and following]
    if any(cell and pattern.fits(cell) for _, cell, pattern in alone):
        return 1
    words = [(name, cell, p) for name, cell, p in cells if folded(cell) not in MISSING_WORDS]
    has_parts = any(cell in ONLY_RESPONSE or not name for name, cell, _ in words)
    are_units = words and all(pattern.is_numeric for _, _, pattern in words)
    signs = sum(survey_signs(name, cell, pattern.is_clear) for name, cell, pattern in words)
    is_marked = signs > 1 or all(map(_UNIT_OR_RULE.fullmatch, second))
    if is_marked or (top[0] and not second[0] and (has_parts or are_units)):
        return 2
    return None if signs or sum(pattern.is_clear for _, _, pattern in words) > 1 else 1


def _first_row(rows: _Rows, start: int, wanted: set[str]) -> int:
    """The row after any titles. A row that holds the names which the user gave is no title."""
    is_one_column = max(map(_filled, rows)) == 1
    for later in range(len(rows))[start + 1 :][:_MOST_TITLE_ROWS]:
        is_named = wanted and wanted <= set(map(folded, rows[start]))
        is_next = later == start + 1 and not _is_comment(rows[start])
        if (is_named and (is_one_column or _filled(rows[start]) > 1)) or (
            is_next and _height(rows[start:]) not in (1, None)
        ):
            return start
        names = [len(wanted.intersection(map(folded, rows[row]))) for row in (start, later)]
        start = (
            later if _are_titles(rows[start:later], rows[later:], names[1] > names[0]) else start
        )
    # If just the first value of a column does not recur, it could be the header under a title.
    cells = [max(row) for row in rows[start:] if any(row)]
    counts = list(map(cells.count, cells[1:]))
    if is_one_column and len(counts) > 10 and counts[0] == 1 < min(counts[1:]):
        raise DecibanError(
            f"{cells[0]!r} could be the header, or a title above the header {cells[1]!r}. Say "
            f"which with {option('skip_rows', start)} or {option('skip_rows', start + 1)}."
        )
    return start


def find_header(rows: _Rows, reading: Reading, named: Collection[str] = ()) -> Header:
    """The header among a sheet's first rows, which are equally wide and have no outer spaces."""
    skipped, height = reading.get("skip_rows"), reading.get("header_rows")
    start = next((i for i, row in enumerate(rows) if any(row) and i >= (skipped or 0)), None)
    if start is None:
        raise DecibanError("it is empty. A table needs a header, and rows below it.")
    check_limit(len(rows[0]), MAX_COLUMNS, "columns")
    if height is not None or reading.get("no_header"):
        return Header(range(start, start + (height or 0) * (not reading.get("no_header"))), False)
    margin = min(_span(row) - _filled(row) for row in rows[start:] if any(row))
    gaps = set(map(folded, reading.get("missing", ()))) - {""}
    rows = [["NA" if gaps and folded(c) in gaps else c for c in row[margin:]] for row in rows]
    start = _first_row(rows, start, set(map(folded, named))) if skipped is None else start
    if (height := _height(rows := rows[start:])) is None:
        raise DecibanError(
            f"row {start + 2} ({listed(filter(None, rows[1]))}) is unlike those below. If it is "
            f"part of the header, use {option('header_rows', 2)}; if it is data, "
            f"{option('header_rows', 1)}."
        )
    fits = (p.fits(cell) for cell, p in zip(rows[0], _patterns(rows), strict=True) if cell)
    return Header(range(start, start + height), height == 1 and all(fits))
