"""Symbols as written, in strings or in a column."""

import re
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np
import polars as pl

from deciban.core.arrays import Ints
from deciban.core.errors import DecibanError, check_limit
from deciban.tables.factorising import factorised
from deciban.tables.table import Table

MAX_ALPHABET = 100
MAX_SYMBOLS = 20_000_000
_WORDS_SAMPLED = 10_000


class Spellings(NamedTuple):
    """The spellings, and each symbol's position among them or -1. If `exact`, no two merge."""

    texts: list[str]
    positions: Ints
    exact: bool = False


def check_variety(count: int, spellings_each: int = 20) -> None:
    """Refuse more symbols than an alphabet may have."""
    if count > MAX_ALPHABET * spellings_each:
        raise DecibanError(
            f"There are more than {MAX_ALPHABET} different symbols, the limit. If each cell is a "
            "whole sequence, rank the sequences; for amounts, use digits."
        )


def spellings_in(table: Table, column: str, alphabet: Sequence[str] | None) -> Spellings:
    """A column with one symbol in each cell."""
    check_variety(table.frame[column].head(_WORDS_SAMPLED).n_unique())
    exact = table.reading.get("exact_labels", False)
    table = replace(table, reading={**table.reading, "exact_labels": exact or bool(alphabet)})
    return Spellings(*table.labels(column, alphabet or (), ask=False), exact)


def _those_seen(spelling: Callable[[int], str], numbers: Ints) -> Spellings:
    """The spellings of the numbers that occur, renumbered from 0."""
    check_variety(int((seen := np.bincount(numbers) > 0).sum()))
    ranks = (np.cumsum(seen) - 1).astype(np.int16)
    return Spellings(list(map(spelling, np.flatnonzero(seen).tolist())), ranks[numbers])


def _spaces_part_symbols(texts: pl.Series, alphabet: Sequence[str] | None) -> bool:
    """Whether spaces set off symbols (red black, 10 7), rather than blocks of them (HTHH THTT)."""
    if alphabet is not None:
        return any(len(symbol) > 1 for symbol in alphabet)
    words = set(
        " ".join(texts.head(_WORDS_SAMPLED))[: 10 * _WORDS_SAMPLED].split()[:_WORDS_SAMPLED]
    )
    are_numbers = all(re.fullmatch(r"-?\d\d?(\.0)?", word) for word in words)
    return are_numbers or 1 < len(words) < len(set("".join(words)))


def split_texts(texts: pl.Series, alphabet: Sequence[str] | None) -> tuple[Spellings, Ints]:
    """The symbols of each string, end to end, and how many each string has."""
    texts = texts.fill_null("").str.strip_chars()
    if texts.str.contains("[,;]").any():
        words = texts.str.extract_all(r"[^,;\s]([^,;\n]*[^,;\s])?")
    elif texts.str.contains(r"\s").any() and _spaces_part_symbols(texts, alphabet):
        words = texts.str.extract_all(r"\S+")
    else:
        texts = texts.str.replace_all(r"\s+", "")
        lengths = texts.str.len_chars().to_numpy().astype(int)
        check_limit(int(lengths.sum()), MAX_SYMBOLS, "symbols")
        characters = np.frombuffer(texts.str.join().item().encode("utf-32-le"), np.uint32)
        return _those_seen(chr, characters), lengths
    in_line = words.filter(words.list.len() > 0).explode(empty_as_null=False)
    check_variety(in_line.head(_WORDS_SAMPLED).n_unique())
    spelt, positions = factorised(in_line)
    return _those_seen(spelt.__getitem__, positions), words.list.len().to_numpy().astype(int)
