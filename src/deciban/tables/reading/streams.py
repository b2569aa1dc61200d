"""Rows that arrive on a pipe, handed on as soon as they are whole."""

import io
import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from itertools import chain
from typing import BinaryIO, cast

from deciban.core.errors import DecibanError
from deciban.core.options import option
from deciban.tables.decoding import interruptible
from deciban.tables.options import Reading, checked
from deciban.tables.reading.delimited import delimited_tables, whole_rows
from deciban.tables.reading.sheet import Wanted
from deciban.tables.reading.summaries import TOTAL
from deciban.tables.table import Table

_READ_BYTES = 1 << 20
# Groups numbered 0, 1 or 2 with an outcome of 0 or 1 are too usual to doubt.
_DECIMAL_COMMA = re.compile(rb"(?![012],[01]\s*$)-?\d+,\d+\s*$")
_SPACES_BETWEEN_CELLS = re.compile(rb"(?<=\S) +(?=\S)")


def _arrivals(stream: BinaryIO) -> Iterator[tuple[bytes, float]]:
    """Whatever has arrived. Ctrl-C ends the stream."""
    with suppress(KeyboardInterrupt):
        while arrived := cast(io.BufferedIOBase, interruptible(stream)).read1(_READ_BYTES):
            yield arrived, 0
        yield b"", 1


def _refuse_totals(table: Table) -> None:
    is_total = table.frame.to_series().str.contains(f"(?i)^\\s*{TOTAL}:?\\s*$")
    if is_total.any():
        raise DecibanError(
            f"{table.place(table.columns[0], is_total.arg_max())}: a stream's total cannot "
            f"be checked. Remove it, or if it is data, give {option('skip_footer', 0)}."
        )


def stream_tables(
    stream: BinaryIO, bare_names: list[str], reading: Reading
) -> tuple[list[str], Iterator[Table]]:
    """A table whose first line is its header; or bare lines, named from the end of `bare_names`.

    Gives those names, and the batches.
    """
    chunks: Iterator[bytes] = (chunk for chunk, _ in whole_rows(_arrivals(stream)))
    settings = checked(reading)
    first, skipped = b"", settings.get("skip_rows") or 0
    while not (lines := b"".join(first.splitlines(True)[skipped:]).strip()):
        if (chunk := next(chunks, None)) is None:
            raise DecibanError("There is nothing to weigh: no rows arrived.")
        first += chunk
    chunks, names, line = chain([first], chunks), list[str](), lines.splitlines()[0]
    file = Table("standard input", {**settings, "skip_rows": skipped})
    if reading.get("skip_footer"):
        raise DecibanError(f"A stream has no last rows. Leave out {option('skip_footer')}.")
    if bare_names[:1] == ["group"] and not reading.get("decimal") and _DECIMAL_COMMA.match(line):
        raise DecibanError(
            f"{line.decode()!r} could be a number, or a group and its value. Say which with "
            f"{option('decimal', ',')} or {option('decimal', '.')}."
        )
    if bare_names:
        separator = re.search(b"[;\t]" if reading.get("decimal") == "," else b"[,;\t]", line)
        mark = separator[0] if separator else b"\t"
        if not separator and _SPACES_BETWEEN_CELLS.search(line):
            line = _SPACES_BETWEEN_CELLS.sub(mark, line)
            chunks = (_SPACES_BETWEEN_CELLS.sub(mark, chunk) for chunk in chunks)
        if (width := line.count(mark) + 1) > len(bare_names):
            raise DecibanError(
                f"A line has {width} cells. Start the stream with a header, and name the "
                f"column with {option('column')}."
            )
        names = bare_names[-width:]
        file = replace(file, reading={**file.reading, "no_header": True}, separator=mark.decode())

    def tables() -> Iterator[Table]:
        blocks = ((chunk.removesuffix(b"\n") + b"\n", 0.0) for chunk in chunks if chunk)
        for batch, table in enumerate(delimited_tables(file, blocks, Wanted())):
            frame = table.frame.rename(dict(zip(table.columns, names, strict=False)))
            table.log.count("data", table.height)
            if table.frame.width > 1 and reading.get("skip_footer") is None:
                _refuse_totals(table)
            if table.height:
                yield replace(table, frame=frame, doubts={}, batch=batch)

    return names, tables()
