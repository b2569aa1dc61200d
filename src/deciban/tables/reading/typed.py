"""Tables whose columns have types: Parquet and JSON."""

import json
import re
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

import polars as pl

from deciban.core.errors import DecibanError
from deciban.tables.cells import typed_column
from deciban.tables.decoding import text_of
from deciban.tables.exports.surveys import other_names
from deciban.tables.table import Table

# A batch holds about this many cells, whatever the width of the table.
_BATCH_CELLS = 4_000_000
_STREAMED_BYTES = 5_000_000


def _records(path: Path, encoding: str | None) -> pl.DataFrame:
    """The standard library's reading, which takes mixed types and can name the line at fault."""
    text, records = text_of(path.read_bytes(), encoding), list[Any]()
    is_list = text.lstrip().startswith("[")
    for number, line in enumerate([text] if is_list else re.split(r"\r\n?|\n", text), 1):
        try:
            found = json.loads(line) if is_list else [json.loads(line)] if line.strip() else []
            if not all(isinstance(record, dict) for record in found):
                raise ValueError("it is not an object")
        except (ValueError, RecursionError) as error:
            place = f"line {getattr(error, 'lineno', 1) if is_list else number:,}"
            raise DecibanError(f"{path}, {place}: {getattr(error, 'msg', error)}.") from None
        records += found
    if not (names := {name: None for record in records for name in record}):
        raise DecibanError(f"{path}: it is empty. A table needs columns, and rows.")
    return pl.DataFrame(typed_column(name, [r.get(name) for r in records]) for name in names)


def typed_tables(file: Table, path: Path) -> Iterator[Table]:
    """The batches of a Parquet or JSON Lines file, or of a JSON list of records."""
    with path.open("rb") as stream:
        if stream.peek(4).startswith(b"PAR1"):
            rows = pl.scan_parquet(path.absolute(), glob=False, hive_partitioning=False)
        elif path.suffix.lower() != ".json" and path.stat().st_size > _STREAMED_BYTES:
            rows = pl.scan_ndjson(stream, infer_schema_length=None)
        else:
            rows = _records(path, file.reading.get("encoding")).lazy()
    columns, height = rows.collect_schema().names(), rows.select(pl.len()).collect().item() or 1
    file, size = replace(file, aliases=other_names(columns)), max(1, _BATCH_CELLS // len(columns))
    for first in range(0, height, size):
        table = file.with_rows(rows.slice(first, size).collect(), first + 1)
        yield replace(table, share_read=min(1, (first + size) / height))
