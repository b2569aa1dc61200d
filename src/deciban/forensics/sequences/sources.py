"""Finding one sequence, or many, in what the caller gives."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import polars as pl

from deciban.core.arrays import Ints
from deciban.core.errors import DecibanError, at, check_limit, listed, quoted
from deciban.core.options import option
from deciban.core.phrases import counted
from deciban.forensics.columns import as_table, is_table, rows_by_group
from deciban.forensics.sequences.files import lines_or_table, names_a_file
from deciban.forensics.sequences.symbols import (
    MAX_SYMBOLS,
    Alphabet,
    Spellings,
    Symbols,
    spellings_in,
    split_texts,
    stated_alphabet,
    symbols_of,
)
from deciban.tables.account import Account
from deciban.tables.cells import as_text
from deciban.tables.options import Reading
from deciban.tables.ordering import in_order
from deciban.tables.table import Table

MAX_SEQUENCES = 2_000_000

_LONGEST_WORD = 24


@dataclass(frozen=True)
class Sequences:
    """Named sequences in one alphabet, end to end. None is empty."""

    names: list[str]
    symbols: Symbols
    lengths: Ints
    notes: tuple[str, ...]
    reading: Account


def _column(table: Table, column: str | None, *taken: str | None) -> str:
    if column is not None:
        return table.find(column)
    others = [table.find(name) for name in taken if name is not None]
    names = [name for name in table.frame.columns if name not in others]
    if len(names) != 1:
        raise DecibanError(
            f"{table.name}: name the column of symbols with {option('column')}. "
            f"Choose from: {listed(names)}."
        )
    return names[0]


def _from_text(text: str, alphabet: tuple[str, ...] | None) -> Symbols:
    check_limit(len(text), 4 * MAX_SYMBOLS, "characters")
    readable = text.encode(errors="replace").decode()
    return symbols_of(split_texts(pl.Series([readable]), alphabet)[0], alphabet)


def one_sequence(
    data: Any, alphabet: Alphabet, column: str | None, order: str | None, reading: Reading
) -> tuple[Symbols, Account | None]:
    """The symbols of a string, a list, a file or a table's column, and how that was read."""
    stated = stated_alphabet(alphabet)
    if column is None and order is None:
        if names_a_file(data):
            data = lines_or_table(data, stated, reading)
            data = "\n".join(data) if isinstance(data, list) else data
        if isinstance(data, str):
            return _from_text(data, stated), None
    table = as_table(data, "symbols", [column, order], **reading)
    name = _column(table, column, order)
    table = table if order is None else table.take(in_order(table.sort_keys(order)))
    if not (is_table(data) or isinstance(data, str)):
        return symbols_of(spellings_in(table, name, stated), stated), table.account
    texts = as_text(table.frame[name].drop_nulls().head(1_000))
    with at(table.place(name)):
        if len(texts) == 1:
            return _from_text(texts[0], stated), table.account
        if stated is None and (texts.str.len_chars() > _LONGEST_WORD).any():
            raise DecibanError("its cells look like whole sequences. Rank them, one to each row.")
        return symbols_of(spellings_in(table, name, stated), stated), table.account


def _from_groups(
    table: Table, column: str, by: str, order: str | None, alphabet: Sequence[str] | None
) -> tuple[list[str], Spellings, Ints]:
    groups = rows_by_group(table, by)
    rank = (
        np.arange(table.height) if order is None else np.argsort(in_order(table.sort_keys(order)))
    )
    with at(table.place(column)):
        spellings = spellings_in(table, column, alphabet)
    parts = [spellings.positions[rows[np.argsort(rank[rows])]] for rows in groups.values()]
    lengths = np.array([np.count_nonzero(part >= 0) for part in parts], dtype=int)
    positions = np.concatenate([np.empty(0, int), *parts])
    return list(groups), replace(spellings, positions=positions), lengths


def _row_names(table: Table, label: str | None) -> list[str]:
    """Each row's label, or its number, or both where labels are not distinct."""
    texts = [None] if label is None else table.text(label).to_list()
    if label is not None and len(set(texts) - {None}) == len(texts):
        return list(map(str, texts))
    rows = [f"row {number}" for number in table.row_numbers]
    return rows if label is None else [f"{t or ''} ({r})" for t, r in zip(texts, rows, strict=True)]


def _from_rows(table: Table, column: str, alphabet: Sequence[str] | None) -> tuple[Spellings, Ints]:
    cells = table.frame[column]
    if cells.dtype.is_numeric():
        raise DecibanError("read as numbers, these sequences have lost any leading 0. Use text.")
    if cells.dtype.base_type() in (pl.List, pl.Array):
        return split_texts(cells.cast(pl.List(pl.String)).list.join(",") + ",", alphabet)
    cells = table.text(column)
    short = cells.filter(cells.str.len_bytes() <= _LONGEST_WORD).unique().head(10_000)
    gaps = [cell for cell in short if table.is_missing(cell) and cell not in (alphabet or ())]
    return split_texts(cells.set(cells.is_in(gaps).fill_null(False), None), alphabet)


def _listed_table(sequences: Any) -> Table:
    """A list of sequences, or a mapping from names to them, as a table with one in each row."""
    if not isinstance(sequences, Iterable):
        raise DecibanError(f"Give the sequences as a list or a table, not {quoted(sequences)}.")
    named = sequences if isinstance(sequences, Mapping) else dict(enumerate(sequences))
    texts = [
        ",".join(map(str, symbols)) + ","
        if isinstance(symbols, Iterable) and not isinstance(symbols, str)
        else symbols
        for symbols in named.values()
    ]
    names = list(map(str, named))
    return as_table({"name": names, "sequence": texts}, "sequences")


def many_sequences(
    data: Any,
    alphabet: Alphabet,
    column: str | None,
    by: str | None,
    order: str | None,
    label: str | None,
    reading: Reading,
) -> Sequences:
    """The sequences in a list or mapping, in a table's rows, or in its groups of rows."""
    stated = stated_alphabet(alphabet)
    if by is None and order is not None:
        raise DecibanError(f"An order is for the rows of groups. Give {option('by')} too.")
    if by is not None and label is not None:
        raise DecibanError(f"Groups are named by their own column. Leave out {option('label')}.")
    if by is None and label is None and column is None and names_a_file(data):
        data = lines_or_table(data, stated, reading)
        if isinstance(data, list):
            data = {f"line {number}": line for number, line in enumerate(data, 1)}
    is_list = isinstance(data, Mapping) or not (is_table(data) or isinstance(data, str))
    if is_list and column is None and by is None:
        table, column, label = _listed_table(data), "sequence", "name"
    else:
        table = as_table(data, "sequences", [column, by, order, label], **reading)
    name = _column(table, column, by, order, label)
    if by is None:
        check_limit(table.height, MAX_SEQUENCES, "sequences")
        names = _row_names(table, label)
        with at(table.place(name)):
            spellings, lengths = _from_rows(table, name, stated)
    else:
        names, spellings, lengths = _from_groups(table, name, by, order, stated)
    with at(table.place(name)):
        symbols = symbols_of(spellings, stated)
    empty = int(np.count_nonzero(lengths == 0))
    notes = (f"Passed over: {counted(empty, 'empty sequence')}.",) * bool(empty)
    kept = [name for name, length in zip(names, lengths, strict=True) if length]
    return Sequences(kept, symbols, lengths[lengths > 0], (*symbols.notes, *notes), table.account)
