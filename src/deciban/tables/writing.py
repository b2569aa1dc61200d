"""Writing a table of any length, as the kind of file that its name says."""

import codecs
import json
import math
import shutil
import sys
import tempfile
from collections.abc import Collection, Iterable, Iterator
from contextlib import suppress
from datetime import date, datetime, time
from decimal import Decimal
from itertools import chain
from pathlib import Path
from typing import IO, Any

import polars as pl

from deciban.core.errors import DecibanError, check_limit
from deciban.tables.atomic import PathLike, whole_file
from deciban.tables.cells import MIXED, as_text
from deciban.tables.frames import unmixed

_SEPARATORS = {".csv": ",", ".tsv": "\t", ".txt": "\t"}
_JSON_LINES = (".jsonl", ".ndjson")
_SUFFIXES = (*_SEPARATORS, *_JSON_LINES, ".parquet", ".xlsx")
_SPOOLED_BYTES = 20_000_000
_HELD_BYTES = 250_000_000
_TIME_FORMATS = {datetime: "yyyy-mm-dd hh:mm:ss", date: "yyyy-mm-dd", time: "hh:mm:ss"}
_MAX_SHEET_ROWS, _MAX_SHEET_COLUMNS = 1_048_576, 16_384
_MAX_CELL_CHARACTERS = 32_767


def guarded(text: pl.Series) -> pl.Series:
    """Text with an apostrophe before whatever a spreadsheet would run as a formula."""
    risky = text.str.contains(r"^'*\s*[=+\-@]")
    if not risky.any():
        return text
    # A signed number, or a dash for "nothing", is no formula.
    risky &= ~text.str.contains(r"^\s*[+-][\d.,_\s+-]*([eE][+-]?\d+)?%?$")
    return ("'" + text).zip_with(risky.fill_null(False), text).rename(text.name)


def _for_spreadsheets(frame: pl.DataFrame, verbatim: Collection[str]) -> pl.DataFrame:
    names = guarded(pl.Series(frame.columns, dtype=pl.String))
    return pl.DataFrame(
        column
        if column.name in verbatim
        else (column if column.dtype.is_numeric() else guarded(as_text(column))).rename(name)
        for column, name in zip(frame, names, strict=True)
    )


def _json_value(column: pl.Series) -> pl.Series:
    name = pl.lit(json.dumps(column.name, ensure_ascii=False) + ":")
    cell = pl.first()
    text = pl.struct(cell.alias("")).struct.json_encode().str.slice(4).str.strip_suffix("}")
    if column.dtype.is_float():
        text = pl.when(cell.is_infinite()).then('"' + cell.cast(pl.String) + '"').otherwise(text)
    return column.to_frame().select(name + text).to_series()


def _json_lines(frame: pl.DataFrame) -> str:
    frame = frame.with_columns(as_text(column) for column in frame if "Binary" in str(column.dtype))
    if not any(column.dtype.is_float() and column.is_infinite().any() for column in frame):
        return frame.write_ndjson()
    # Polars writes null for infinity, where deciban's JSON has "inf".
    members = pl.concat_str([pl.lit(_json_value(column)) for column in frame], separator=",")
    return str(pl.select(("{" + members + "}\n").str.join()).item())


def _write_text(
    frames: Iterable[pl.DataFrame], stream: IO[bytes], suffix: str, verbatim: Collection[str]
) -> None:
    for index, frame in enumerate(frames):
        if suffix in _JSON_LINES:
            text = _json_lines(unmixed(frame))
        else:
            text = _for_spreadsheets(frame, verbatim).write_csv(
                separator=_SEPARATORS[suffix], include_header=index == 0
            )
        stream.write(text.encode())


def _write_parquet(frames: Iterator[pl.DataFrame], path: Path) -> None:
    """A Parquet file cannot be added to, so a long table waits on the disk beside it."""
    with tempfile.TemporaryDirectory(dir=path.parent) as folder, path.open("wb") as stream:
        held: list[pl.LazyFrame] = []
        stored: list[pl.LazyFrame] = []
        total_bytes = 0.0
        for frame in map(unmixed, frames):
            held.append(frame.lazy())
            total_bytes += frame.estimated_size()
            while held and total_bytes > _HELD_BYTES:
                part = Path(folder, str(len(stored)))
                held.pop(0).sink_parquet(part, compression="snappy")
                stored.append(pl.scan_parquet(part, glob=False))
        try:
            # In parallel, parts are read back faster than they are written, and pile up in memory.
            pl.concat(stored or held, parallel=False).sink_parquet(stream, compression="snappy")
        except pl.exceptions.PolarsError as error:
            raise OSError(str(error).rpartition("error: ")[2]) from error


def _sheet_cells(column: pl.Series) -> list[Any]:
    """Python's values for the cells that a sheet has a type for, and text for the rest."""
    if column.dtype == MIXED:
        typed = column.struct.unnest().iter_rows()
        return [(moment or text) if number is None else number for text, number, moment in typed]
    is_typed = column.dtype.is_numeric() or column.dtype in (pl.Boolean, pl.Date, pl.Time)
    is_local_time = isinstance(column.dtype, pl.Datetime) and not column.dtype.time_zone
    return (column if is_typed or is_local_time else as_text(column)).to_list()


def _is_sheet_number(number: float | Decimal) -> bool:
    """A sheet holds 15 digits, which would change a long id, and no infinity."""
    return abs(number) < 10**15 if isinstance(number, int) else math.isfinite(number)


def _fill_sheet(workbook: Any, sheet: Any, frames: Iterable[pl.DataFrame]) -> None:
    """Each cell is written as its own type, so that no text becomes a formula or a link."""
    formats = {kind: workbook.add_format({"num_format": f}) for kind, f in _TIME_FORMATS.items()}
    at_row = 0
    for frame in frames:
        check_limit(
            max(at_row, 1) + frame.height, _MAX_SHEET_ROWS, "rows, with the header, in xlsx"
        )
        check_limit(frame.width, _MAX_SHEET_COLUMNS, "columns in an xlsx sheet")
        rows = zip(*map(_sheet_cells, frame), strict=True)
        for row in chain([] if at_row else [frame.columns], rows):
            for column, cell in enumerate(row):
                if isinstance(cell, bool):
                    sheet.write_boolean(at_row, column, cell)
                elif type(cell) in formats and getattr(cell, "year", 1900) >= 1900:
                    sheet.write_datetime(at_row, column, cell, formats[type(cell)])
                elif isinstance(cell, int | float | Decimal) and _is_sheet_number(cell):
                    sheet.write_number(at_row, column, cell)
                elif cell is not None:
                    check_limit(len(str(cell)), _MAX_CELL_CHARACTERS, "characters in a cell")
                    sheet.write_string(at_row, column, str(cell))
            at_row += 1


def _write_workbook(frames: Iterable[pl.DataFrame], path: Path) -> None:
    import xlsxwriter

    with tempfile.TemporaryDirectory() as folder:
        workbook = xlsxwriter.Workbook(path, {"constant_memory": True, "tmpdir": folder})
        sheet = workbook.add_worksheet()
        try:
            _fill_sheet(workbook, sheet, frames)
            workbook.close()
        except xlsxwriter.exceptions.FileCreateError as error:
            raise error.args[0] from None
        finally:
            with suppress(OSError):
                sheet.row_data_fh.close()


def write_table(
    frames: pl.DataFrame | Iterable[pl.DataFrame],
    path: PathLike | None,
    verbatim: Collection[str] = (),
    byte_order_mark: bool = False,
) -> None:
    """Write a frame, or one after another, whole or not at all; without a path, print CSV.

    In CSV and TSV, text that a spreadsheet would run as a formula gets an apostrophe before it,
    which deciban's reader ignores. Columns in `verbatim` came from such a file and are left alone.
    A `byte_order_mark` tells Excel that such a file is UTF-8.
    """
    batches = iter([frames] if isinstance(frames, pl.DataFrame) else frames)
    if path is None or path == "-":
        with tempfile.SpooledTemporaryFile(_SPOOLED_BYTES) as whole:
            _write_text(batches, whole, ".csv", verbatim)
            whole.seek(0)
            with suppress(BrokenPipeError):  # a reader that has seen enough is no failure
                shutil.copyfileobj(whole, sys.stdout.buffer)
        return
    suffix = Path(path).suffix.lower()
    if suffix not in _SUFFIXES:
        raise DecibanError(f"{path}: end the name with one of {', '.join(_SUFFIXES)}.")
    with whole_file(path) as scratch:
        if suffix == ".parquet":
            _write_parquet(batches, scratch)
        elif suffix == ".xlsx":
            _write_workbook(batches, scratch)
        else:
            with scratch.open("wb") as stream:
                stream.write(codecs.BOM_UTF8 * (byte_order_mark and suffix in _SEPARATORS))
                _write_text(batches, stream, suffix, verbatim)
