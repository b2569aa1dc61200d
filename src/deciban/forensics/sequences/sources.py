"""Finding one sequence, or many, in what the caller gives."""

from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np
import polars as pl

from deciban.core.arrays import Ints
from deciban.core.errors import DecibanError, at, check_limit, listed, quoted
from deciban.core.options import option
from deciban.core.phrases import counted
from deciban.forensics.columns import as_table, is_table, rows_by_group
from deciban.forensics.sequences.files import lines_or_table, names_a_file
from deciban.forensics.sequences.spellings import MAX_SYMBOLS, Spellings, spellings_in, split_texts
from deciban.forensics.sequences.symbols import Alphabet, Symbols, stated_alphabet, symbols_of
from deciban.tables.cells import as_text
from deciban.tables.ordering import in_order
from deciban.tables.table import Table

MAX_SEQUENCES = 2_000_000
_LONGEST_WORD = 24


def _opened(
    data: Any, column: str | None, order: str | None, *others: str | None, reading: Any
) -> tuple[Table, str]:
    """The table in its order, and its column of symbols."""
    table = as_table(data, "symbols", [column, order, *others], reading)
    taken = [table.find(name) for name in (order, *others) if name is not None]
    names = [name for name in table.columns if name not in taken] if column is None else [column]
    if len(names) != 1:
        choices = f"Choose from: {listed(names)}."
        raise DecibanError(
            f"{table.name}: name the column of symbols with {option('column')}. {choices}"
        )
    ordered = table if order is None else table.take(in_order(table.sort_keys(order)))
    return ordered, table.find(names[0])


def _from_text(text: str, alphabet: tuple[str, ...] | None) -> Symbols:
    check_limit(len(text), 4 * MAX_SYMBOLS, "characters")
    readable = text.encode(errors="replace").decode()
    return symbols_of(split_texts(pl.Series([readable]), alphabet)[0], alphabet)


def one_sequence(
    data: Any,
    alphabet: Alphabet,
    column: str | None = None,
    order: str | None = None,
    **reading: Any,
) -> Symbols:
    """The symbols of a string, a list, a file or a table's column."""
    stated = stated_alphabet(alphabet)
    if column is None and order is None:
        if names_a_file(data) and isinstance(data := lines_or_table(data, stated, reading), list):
            data = "\n".join(data)
        if isinstance(data, str):
            return _from_text(data, stated)
    table, name = _opened(data, column, order, reading=reading)
    texts = as_text(table.frame[name].drop_nulls().head(1_000 * is_table(data)))
    with at(table.place(name)):
        if stated is None and len(texts) > 1 and (texts.str.len_chars() > _LONGEST_WORD).any():
            raise DecibanError("its cells look like whole sequences. Rank them, one to each row.")
        if len(texts) == 1:
            return _from_text(texts[0], stated)._replace(reading=table.account)
        return symbols_of(spellings_in(table, name, stated), stated)._replace(reading=table.account)


def _from_rows(
    table: Table, column: str, alphabet: tuple[str, ...] | None
) -> tuple[Spellings, Ints]:
    if (cells := table.frame[column]).dtype.is_numeric():
        raise DecibanError("read as numbers, these sequences have lost any leading 0. Use text.")
    if cells.dtype.base_type() in (pl.List, pl.Array):
        return split_texts(cells.cast(pl.List(pl.String)).list.join(",") + ",", alphabet)
    cells = table.text(column)
    short = cells.filter(cells.str.len_bytes() <= _LONGEST_WORD).unique().head(10_000)
    gaps = [cell for cell in short if table.is_missing(cell) and cell not in (alphabet or ())]
    return split_texts(cells.set(cells.is_in(gaps).fill_null(False), None), alphabet)


def _row_names(table: Table, label: str | None) -> list[str]:
    """Each row's label, or its number, or both where labels are not distinct."""
    texts = [] if label is None else table.text(label).to_list()
    if len(set(texts) - {None}) == table.height:
        return texts
    rows = [f"row {number}" for number in table.row_numbers]
    return [f"{text or ''} ({row})" for text, row in zip(texts, rows, strict=False)] or rows


def _listed_table(sequences: Any) -> dict[str, list[Any]]:
    """A list of sequences, or a mapping from names to them, as a table with one in each row."""
    if not isinstance(sequences, Iterable):
        raise DecibanError(f"Give the sequences as a list or a table, not {quoted(sequences)}.")
    named = sequences if isinstance(sequences, Mapping) else dict(enumerate(sequences))
    texts = [
        ",".join(map(str, each)) + "," if np.iterable(each) and not isinstance(each, str) else each
        for each in named.values()
    ]
    return {"name": list(map(str, named)), "sequence": texts}


def many_sequences(
    data: Any, alphabet: Alphabet, by: str | None, label: str | None, **reading: Any
) -> tuple[list[str], Symbols, Ints]:
    """The names, the symbols end to end and the lengths of the sequences that are not empty."""
    stated = stated_alphabet(alphabet)
    column, order = reading.pop("column", None), reading.pop("order", None)
    if by is None and order is not None:
        raise DecibanError(f"An order is for the rows of groups. Give {option('by')} too.")
    if by is not None and label is not None:
        raise DecibanError(f"Groups are named by their own column. Leave out {option('label')}.")
    if by is None and column is None:
        if (
            label is None
            and names_a_file(data)
            and isinstance(data := lines_or_table(data, stated, reading), list)
        ):
            data = {f"line {number}": line for number, line in enumerate(data, 1)}
        if isinstance(data, Mapping) or not is_table(data):
            data, column, label = _listed_table(data), "sequence", "name"
    table, name = _opened(data, column, order, by, label, reading=reading)
    check_limit(table.height, *((MAX_SYMBOLS, "rows") if by else (MAX_SEQUENCES, "sequences")))
    groups = rows_by_group(table, by) if by else {}
    names = list(groups) if by else _row_names(table, label)
    with at(table.place(name)):
        if by is None:
            spellings, lengths = _from_rows(table, name, stated)
        else:
            spellings = spellings_in(table, name, stated)
            parts = [spellings.positions[rows] for rows in groups.values()]
            lengths = np.array([np.count_nonzero(part >= 0) for part in parts], dtype=int)
            spellings = spellings._replace(positions=np.concatenate([lengths[:0], *parts]))
        symbols = symbols_of(spellings, stated)
    kept = [name for name, length in zip(names, lengths, strict=True) if length]
    if empty := len(names) - len(kept):
        passed = f"Passed over: {counted(empty, 'empty sequence')}."
        symbols = symbols._replace(notes=(*symbols.notes, passed))
    return kept, symbols._replace(reading=table.account), lengths[lengths > 0]
