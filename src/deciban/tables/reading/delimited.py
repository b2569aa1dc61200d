"""CSV, TSV and their cousins, read in blocks so that memory stays flat."""

import codecs
import csv
import io
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import chain, islice, takewhile
from typing import BinaryIO

import polars as pl

from deciban.core.errors import DecibanError, at, check_limit
from deciban.core.options import option
from deciban.tables.decoding import decoded, interruptible, undecodable
from deciban.tables.reading.header import ROWS_EXAMINED
from deciban.tables.reading.patterns import is_figure
from deciban.tables.reading.sheet import Sheet, Wanted
from deciban.tables.table import Table

MAX_ROW_BYTES = 64_000_000

_BLOCK_BYTES = 8_000_000
_WIDE, _MOST_PADDED_CELLS = 100, 100_000_000
_SAMPLE_BYTES = 1_000_000
_LONE_RETURN = re.compile(rb"\r[^\n]")
_QUOTED_CODE = re.compile(rb'"[A-Z]+"')
# Stands in for the separator of a file that has one column.
_NO_SEPARATOR = "\x1f"
# Some bytes, and the share of the file that has been read, which is 1 only with the last.
_Blocks = Iterator[tuple[bytes, float]]


def blocks_of(stream: BinaryIO, size: int = 0) -> _Blocks:
    """A stream in blocks that end with a line. The last is never short, as it has the footer."""

    def read() -> bytes:
        if not stream.seekable():
            return interruptible(stream).read(_BLOCK_BYTES) + stream.readline(_SAMPLE_BYTES)
        # Finding the end of the line first saves copying the block.
        start = stream.seek(_BLOCK_BYTES, 1) - _BLOCK_BYTES
        length = _BLOCK_BYTES + len(stream.readline(_SAMPLE_BYTES))
        stream.seek(start)
        return stream.read(length)

    block = read()
    while len(following := read()) >= min(_BLOCK_BYTES, _SAMPLE_BYTES):
        yield block, size and min((stream.tell() - len(following)) / size, 0.999)
        block = following
    yield block + following, 1


def whole_rows(blocks: _Blocks) -> _Blocks:
    """Blocks cut at the end of a row, and not at a break inside quotes."""
    rest = b""
    for block, share in blocks:
        block = rest + block
        line_end = b"\n" if b"\n" in block or b"\r" not in block else b"\r"
        earlier = cut = len(block) if share == 1 else block.rfind(line_end) + 1
        quotes = block.count(b'"', 0, cut) if share < 1 and b'"' in block else 0
        while quotes % 2 and earlier > max(0, cut - _SAMPLE_BYTES):
            later, earlier = earlier, block.rfind(line_end, 0, earlier - 1) + 1
            quotes -= block.count(b'"', earlier, later)
        # If no break nearby is outside quotes, the odd quote is a stray one, such as an inch mark.
        if (cut := cut if quotes % 2 else earlier) or share == 1:
            yield block[:cut], share
        check_limit(len(rest := block[cut:]), MAX_ROW_BYTES, "bytes in one row")


def _as_utf8(blocks: _Blocks, file: Table) -> _Blocks:
    """Unless it is stated, the encoding shows in the first block that is not plain ASCII."""
    encoding, decoder = file.reading.get("encoding"), None
    for block, share in blocks:
        with at(file.name):
            if not (encoding or block.isascii()):
                # A block of UTF-16 may end halfway through its line break.
                encoding = decoded(block + b"\n" * (len(block) % 2))[1].removesuffix("-variants")
                if not encoding.startswith("utf"):
                    file.log.account.file["encoding"] = encoding.removeprefix("sloppy-")
            try:
                if encoding:
                    decoder = decoder or codecs.getincrementaldecoder(encoding)()
                    block = decoder.decode(block, share == 1).encode()
            except (ValueError, LookupError, TypeError) as error:
                raise undecodable(error) from None
        yield block.removeprefix(codecs.BOM_UTF8), share


def _split(lines: Iterable[str], mark: str, most: int | None = None) -> list[tuple[list[str], int]]:
    """Each row, and the line on which it ends. Except in a sample, bad quotes are errors."""
    reader = csv.reader(lines, delimiter=mark, skipinitialspace=True, strict=most is None)
    rows, usual_limit = list[tuple[list[str], int]](), csv.field_size_limit(MAX_ROW_BYTES)
    try:
        rows.extend((row, reader.line_num) for row in islice(reader, most))
    except csv.Error as error:
        raise csv.Error(len(rows), error) from None
    finally:
        csv.field_size_limit(usual_limit)
    return rows


def _separator(lines: list[str], decimal: str | None) -> str:
    """The separator that gives the most rows one width, from the first row that it splits."""
    votes = {_NO_SEPARATOR: 0}
    # R parts quoted cells by spaces.
    for mark in filter("".join(lines).__contains__, "\t;|," + " " * ('" "' in "".join(lines[:1]))):
        rows = [row for row, _ in _split(lines, mark, ROWS_EXAMINED)]
        split = [row for row in rows if len(row) > 1]
        start = rows.index(split[0]) if split else 0
        run = list(takewhile(any, rows[start:]))
        # Under a header with no separator, 36,08 is one number, and Fever;Cough may be one answer.
        is_one_column = (mark == decimal or any(map(any, rows[:start]))) and (
            all(is_figure(mark.join(row)) for row in split)
            or 4 * sum(len(row) < 2 for row in run) > len(run)
        )
        if split and not is_one_column and (len(split) > 1 or sum(map(any, rows[start:])) < 3):
            votes[mark] = max(Counter(map(len, split)).values())
    return max(votes, key=votes.__getitem__)


def _bad_quote(file: Table, row_number: int, cause: object) -> DecibanError:
    return DecibanError(
        f"{file.name}: row {row_number:,} has a misplaced or unclosed quote ({cause}). "
        'Put such a cell in quotes, and write the quote inside it as "".'
    )


def _refuse_swallowed_rows(table: Table, mark: str) -> None:
    """Two stray quotes, such as ditto marks, make one cell of all the rows between them."""
    row = pl.concat_str(pl.all().fill_null(""), separator=mark).str.split("\n")
    marks = row.list.eval(pl.element().str.count_matches(mark, literal=True))
    are_rows = (marks.list.min() == marks.list.max()) & (marks.list.min() == table.frame.width - 1)
    is_ditto = pl.any_horizontal(pl.all().str.contains(f"^[{mark}\r\n]")).fill_null(False)
    suspects = table.frame.select(are_rows & (row.list.len() + is_ditto > 2)).to_series().arg_true()
    if table.frame.width > 1 and len(suspects):
        raise _bad_quote(table, table.row_numbers[suspects[0]], "it runs on over whole rows")


def _parsed_fast(sheet: Sheet, block: bytes, mark: str) -> pl.DataFrame | None:
    """Polars' reading, or None where it is strict or cannot tell blank lines from rows."""
    if not block or block.isspace() or (b"\r" in block and _LONE_RETURN.search(block)):
        return None
    try:
        schema = dict.fromkeys(sheet.names, pl.String)
        frame = pl.read_csv(block, has_header=False, separator=mark, schema=schema)
    except pl.exceptions.PolarsError:
        return None
    rest_empty = pl.all_horizontal(pl.nth(range(frame.width)[1:] or [0]).is_null())
    may_be_blank = sheet.keeps_empty and frame.to_series(-1).has_nulls()
    return None if may_be_blank and frame.select(rest_empty.any()).item() else frame


def _parsed_leniently(sheet: Sheet, block: bytes, mark: str, first: int) -> tuple[Table, int]:
    """The standard library's reading, which can name the row at fault; and its count of rows."""
    try:
        rows = _split(io.StringIO(block.decode(), newline=""), mark)
    except csv.Error as error:
        raise _bad_quote(sheet.head, first + error.args[0], error.args[1]) from None
    cells, width = {}, len(sheet.names)
    for number, (row, _) in enumerate(rows, first):
        if "".join(row[width:]).strip():
            raise sheet.too_long(number)
        # A writer marks the empty cell of a one-column table as "", which a blank line is not.
        if len(row) > 1 or (row and not row[0].isspace()):
            cells[number] = [cell or None for cell in row[:width]] + [None] * (width - len(row))
    sheet.head.log.count("blank", len(rows) - len(cells))
    frame = pl.DataFrame([*cells.values()], dict.fromkeys(sheet.names, pl.String), orient="row")
    numbers = pl.Series([*cells], dtype=pl.UInt32)
    return replace(sheet.head, frame=frame, row_numbers=numbers), len(rows)


def delimited_tables(file: Table, blocks: _Blocks, wanted: Wanted) -> Iterator[Table]:
    """The batches of a text table. The file's separator is found, unless it has one."""
    blocks = whole_rows(_as_utf8(blocks, file))
    (block, share), skipped = next(blocks), file.reading.get("skip_rows") or 0
    if b"\0" in block[:64].partition(b"\n")[0]:
        raise DecibanError(
            f"{file.name} is not a text table. Save it as CSV, xlsx or Parquet, or name its "
            f"{option('encoding')}."
        )
    text = io.TextIOWrapper(io.BytesIO(block), "utf-8", "replace", "")
    lines = list(islice(text, skipped + 10 * ROWS_EXAMINED))
    mark = file.separator or _separator(lines[skipped:], file.reading.get("decimal"))
    rows = _split(lines, mark, skipped + ROWS_EXAMINED)
    file = replace(file, separator=mark.strip(_NO_SEPARATOR) or None)
    sheet = Sheet(file, [row for row, _ in rows], wanted)
    above = "".join(lines[: max((end for _, end in rows[: sheet.rows_above]), default=0)]).encode()
    if above.startswith(b'"') and b'"NA"' not in block:
        file.log.quotes_its_text = bool(_QUOTED_CODE.search(block, len(above), _SAMPLE_BYTES))
    is_spaced, first = any(f'{mark} "' in line for line in lines), sheet.rows_above + 1
    for block, share in chain([(block[len(above) :], share)], blocks):  # noqa: B020
        if (width := len(sheet.names)) > _WIDE:
            # Every line is padded to the header's width, however short it is.
            check_limit(block.count(b"\n") * width, _MOST_PADDED_CELLS, "cells in short rows")
        if is_spaced or (frame := _parsed_fast(sheet, block, mark)) is None:
            table, row_count = _parsed_leniently(sheet, block, mark, first)
        else:
            table, row_count = sheet.head.with_rows(frame, first), frame.height
        if b'"' in block and block.count(b"\n", 0, -1) >= row_count:
            _refuse_swallowed_rows(table, mark)
        first += row_count
        yield from sheet.finished(replace(table, share_read=share))
