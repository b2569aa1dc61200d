"""Telling a path from symbols, and a file of bare symbols from a table."""

import os
import re
import shutil
import sys
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from deciban.core.errors import DecibanError, at
from deciban.core.labels import folded
from deciban.forensics.sequences.spellings import MAX_SYMBOLS
from deciban.tables.atomic import PathLike
from deciban.tables.decoding import text_of
from deciban.tables.reading import read_table

# A misspelt file name must not be weighed as a string of letters.
_LIKE_A_PATH = re.compile(r"^-$|\.[A-Za-z]{2,7}$|^[.~]*/[\w.]{2}|^\w{3,}[/\\]\w{3}")
_LONGER_THAN_A_NAME = 10
_MOST_DISTINCT = 0.6


def _starts_with_data(lines: Sequence[str], alphabet: Sequence[str]) -> bool:
    first, *rest = lines
    if first in map(folded, alphabet):
        return True
    if not rest:
        # Symbols recur along a line; the letters of a header with no rows mostly do not.
        return bool(alphabet) or len(set(first)) <= _MOST_DISTINCT * len(first)
    if first in rest:
        # A header may recur too, on each page, but is seldom as short as the symbols.
        return len(first) <= max((len(line) for line in rest if line != first), default=len(first))
    same_shape = len(first) == len(rest[0]) or len(first) >= _LONGER_THAN_A_NAME
    has_columns = any(mark in first for mark in ",;") and any(map(str.isalpha, first))
    return same_shape and not has_columns and set(first) <= set("".join(rest))


def _bare_lines(file: Path, alphabet: Sequence[str] | None, encoding: str | None) -> list[str]:
    """The lines of a text file whose first line is data; none if it is a table with a header.

    Read as a table, such a file would lose its first line.
    """
    is_text = file.suffix.lower() in ("", ".txt", ".csv", ".tsv", ".dat") and file.is_file()
    if not is_text or file.stat().st_size > 4 * MAX_SYMBOLS:
        return []
    with at(file):
        text = text_of(file.read_bytes(), encoding).strip()
    lines = [line for line in map(folded, text[:100_000].splitlines()) if line]
    return text.splitlines() if lines and _starts_with_data(lines, alphabet or ()) else []


def names_a_file(data: object) -> bool:
    """Whether this is a path, or "-" for standard input, rather than the symbols themselves."""
    if isinstance(data, str):
        # Unlike Path.is_file, os.path.isfile does not fail on a string too long to be a name.
        return os.path.isfile(data) or bool(_LIKE_A_PATH.search(data))  # noqa: PTH113
    return isinstance(data, os.PathLike)


def lines_or_table(path: PathLike, alphabet: Sequence[str] | None, reading: Any) -> Any:
    """The lines of a file of bare symbols, or else the table in it."""
    if reading.keys() - {"encoding"}:
        return read_table(path, **reading)
    if path != "-":
        lines = _bare_lines(Path(path), alphabet, reading.get("encoding"))
        return lines or read_table(path, **reading)
    with TemporaryDirectory() as folder:
        with (spool := Path(folder, "standard input")).open("wb") as stream:
            shutil.copyfileobj(sys.stdin.buffer, stream)
        try:
            found = lines_or_table(spool, alphabet, reading)
        except DecibanError as error:
            raise DecibanError(str(error).replace(str(spool), spool.name)) from None
    return found if isinstance(found, list) else replace(found, name=spool.name)
