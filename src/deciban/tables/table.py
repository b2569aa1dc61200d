"""A table in memory, whose columns are found by name and read as labels, numbers or an order."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import polars as pl

from deciban.core.errors import DecibanError, at, quoted
from deciban.core.labels import MISSING_WORDS, find_name, folded, label_key
from deciban.tables.account import Account, Log
from deciban.tables.cells import as_text
from deciban.tables.labels import labels_in
from deciban.tables.missing_codes import measurements_in
from deciban.tables.options import Reading
from deciban.tables.ordering import sort_keys
from deciban.tables.quantities import numbers_in, quantities_in, written_numbers_in

_STATA_MISSING = re.compile(r"\.[a-z_]?")


def find_column(name: str, columns: Sequence[str], written: Sequence[str]) -> str:
    """The column that a name stands for, whatever its case and spacing."""
    column = find_name(name, columns, "column")
    if written.count(column) > 1:
        raise DecibanError(f"Several columns are named {quoted(column)}. Rename all but one.")
    return column


@dataclass(frozen=True)
class Table:
    """Rows with the name of their file, so that an error can say where a cell is.

    `written_columns` is the header as written, in which a name may repeat. `aliases` are the
    columns' other names, folded. A column in `doubts` is refused, for the reason given, if it is
    read. The batches of one file share a `log`.
    """

    name: str
    reading: Reading
    frame: pl.DataFrame = field(default_factory=pl.DataFrame)
    row_numbers: pl.Series = field(default_factory=pl.Series)
    written_columns: Sequence[str] = ()
    separator: str | None = None
    log: Log = field(default_factory=Log)
    aliases: Mapping[str, str] = field(default_factory=dict)
    doubts: dict[str, str] = field(default_factory=dict)
    batch: object = 0
    share_read: float = 1.0

    # The ways to read a column, each in a module of its own.
    labels = labels_in
    quantities = quantities_in
    numbers = numbers_in
    written_numbers = written_numbers_in
    measurements = measurements_in
    sort_keys = sort_keys

    @property
    def columns(self) -> list[str]:
        """The names of the columns."""
        return self.frame.columns

    @property
    def height(self) -> int:
        """The number of rows."""
        return self.frame.height

    @property
    def account(self) -> Account:
        """How the rows, and the columns that have been read so far, were read."""
        return self.log.so_far()

    @cached_property
    def stated_missing(self) -> list[str]:
        """The user's own words and codes for missing, as `label_key` spells them."""
        return sorted(set(map(label_key, self.reading.get("missing", ()))))

    def is_stated_real(self, cell: object) -> bool:
        """Whether the user has said that this is no word or code for missing."""
        return label_key(cell) in map(label_key, self.reading.get("not_missing", ()))

    def is_missing(self, cell: object, among_numbers: bool = True) -> bool:
        """Whether a cell is blank, or a word for missing. Stata's .a is one only among numbers."""
        if (key := label_key(cell)) in self.stated_missing or not key:
            return True
        is_usual = key in MISSING_WORDS or (among_numbers and _STATA_MISSING.fullmatch(key))
        return bool(is_usual) and not self.is_stated_real(key)

    @cached_property
    def _folded_columns(self) -> frozenset[str]:
        return frozenset(map(folded, self.columns))

    def has(self, name: str) -> bool:
        """Whether there is a column of this name, whatever its case and spacing."""
        return folded(name) in self._folded_columns

    def find(self, name: str) -> str:
        """The column that a name stands for, whatever its case and spacing."""
        name = name if self.has(name) else self.aliases.get(folded(name), name)
        with at(self.name):
            return find_column(name, self.columns, self.written_columns)

    def refuse_doubts(self, *columns: str) -> None:
        """Refuse to read a column whose cells may not be what they seem."""
        if doubt := next(filter(None, map(self.doubts.get, columns)), None):
            raise DecibanError(f"{self.name}: {doubt}")

    def cells(self, name: str) -> pl.Series:
        """A column as the file or frame holds it."""
        self.refuse_doubts(column := self.find(name))
        return self.frame[column]

    def text(self, name: str) -> pl.Series:
        """A column as text without its outer spaces or a guarding apostrophe; blanks are null."""
        text = as_text(self.cells(name)).str.strip_chars().replace("", None)
        is_guarded = text.str.starts_with("'").any()
        return text.str.replace(r"^'('*\s*[=+\-@])", "$1") if is_guarded else text

    def place(self, column: str, position: Any = None) -> str:
        """Where a column or a cell is, with its row numbered as a spreadsheet shows it."""
        row = "" if position is None else f", row {self.row_numbers[int(position)]:,}"
        return f"{self.name}{row}, column {quoted(column)}"

    def row_text(self, row: int) -> list[str]:
        """The cells of a row as text."""
        return [(as_text(column)[0] or "").strip() for column in self.frame[row]]

    def follows_a_gap(self, row: int) -> bool:
        """Whether the file has an empty row above this one."""
        return bool(self.row_numbers[row] > self.row_numbers[row - 1] + 1)

    def take(self, positions: Any) -> "Table":
        """These rows, in this order."""
        return replace(self, frame=self.frame[positions], row_numbers=self.row_numbers[positions])

    def with_rows(self, frame: pl.DataFrame, first_number: int = 1) -> "Table":
        """A table of the same file, with these consecutive rows."""
        numbers = pl.int_range(
            first_number, first_number + frame.height, dtype=pl.UInt32, eager=True
        )
        written = self.written_columns or frame.columns
        return replace(self, frame=frame, row_numbers=numbers, written_columns=written)

    @staticmethod
    def joined(batches: Sequence["Table"]) -> "Table":
        """The batches of one file as one table."""
        frames, numbers = [t.frame for t in batches], [t.row_numbers for t in batches]
        return replace(batches[-1], frame=pl.concat(frames), row_numbers=pl.concat(numbers))
