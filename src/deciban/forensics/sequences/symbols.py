"""Sequences as positions in an alphabet, which is stated or else taken from the data."""

import math
import re
from collections.abc import Iterable
from typing import Any, NamedTuple

import numpy as np

from deciban.core.arrays import Ints
from deciban.core.errors import DecibanError, check_limit, listed, quoted
from deciban.core.labels import Declared, folded, label_key, merged_spellings, natural_key
from deciban.core.options import option
from deciban.core.phrases import counted
from deciban.forensics.sequences.spellings import (
    MAX_ALPHABET,
    MAX_SYMBOLS,
    Spellings,
    check_variety,
)
from deciban.tables.account import Account

Alphabet = str | Iterable[Any] | None


class Symbols(NamedTuple):
    """Symbols as positions in an alphabet.

    Eight letters drawn from 26 are often all different, which in an alphabet of those eight would
    look like a habit. Given that every symbol is seen, chance is likelier by `charge`, in nats.
    """

    alphabet: tuple[str, ...]
    codes: Ints
    charge: float = 0.0
    notes: tuple[str, ...] = ()
    reading: Account | None = None


def stated_alphabet(alphabet: Alphabet) -> tuple[str, ...] | None:
    """The symbols of "HT", "red,black", "1-6" or any list, in their order."""
    if alphabet is None:
        return None
    if not isinstance(alphabet, Iterable):
        raise DecibanError(f'An alphabet lists its symbols, as in "HT", not {quoted(alphabet)}.')
    if not isinstance(alphabet, str):
        members = sorted(alphabet, key=str) if isinstance(alphabet, set | frozenset) else alphabet
        if isinstance(members, range):
            check_limit(len(members), MAX_ALPHABET, "symbols in the alphabet")
        symbols = [str(symbol).strip() for symbol in members]
    elif span := re.fullmatch(r"(\d{1,4})(?:-|\.\.)(\d{1,4})", alphabet.strip()):
        symbols = [str(number) for number in range(int(span[1]), int(span[2]) + 1)]
    elif re.search("[,;]", alphabet):
        symbols = [word.strip() for word in re.split("[,;]", alphabet)]
    else:
        symbols = alphabet.split() if " " in alphabet.strip() else list(alphabet.strip())
    check_limit(len(symbols), MAX_ALPHABET, "symbols in the alphabet")
    if len(set(symbols)) < max(len(symbols), 2) or "" in symbols:
        raise DecibanError(f"An alphabet is two or more different symbols, not {quoted(alphabet)}.")
    return tuple(symbols)


def log_chance_of_seeing_all(alphabet_size: int, length: int) -> float:
    """The log probability that chance shows every symbol, by inclusion and exclusion."""
    if alphabet_size * (1 - 1 / alphabet_size) ** length < 1e-6:
        return 0.0
    ways = sum(
        (-1) ** absent * math.comb(alphabet_size, absent) * (alphabet_size - absent) ** length
        for absent in range(alphabet_size + 1)
    )
    return math.log(ways) - length * math.log(alphabet_size)


def _inferred(texts: list[str], positions: Ints, exact: bool) -> Symbols:
    tally = np.bincount(positions, minlength=len(texts))
    counts = dict(zip(texts, tally.tolist(), strict=True))
    if exact or any(len(text) > 1 for text in counts):
        groups = merged_spellings(counts, {text: label_key(text) for text in counts}, exact)[0]
    else:  # among single letters, case does not matter
        alike = ([other for other in counts if folded(other) == folded(text)] for text in counts)
        groups = {max(group, key=counts.__getitem__): group for group in alike}
    check_variety(len(groups), spellings_each=1)
    if len(groups) < 2:
        raise DecibanError(
            f"The only symbol is {quoted(texts[0])}, so what else could have come is unknown. "
            f"State the alphabet, as with {option('alphabet', 'HT')}."
        )
    # Numbers go by value, so that steps between neighbours mean something.
    alphabet = tuple(sorted(groups, key=natural_key))
    code_of = {text: code for code, label in enumerate(alphabet) for text in groups[label]}
    codes = np.array([code_of[text] for text in texts], dtype=np.uint8)
    # One slip of the keyboard, taken for a symbol, would make any sequence look biased.
    seen = np.bincount(codes, tally)
    strays = np.flatnonzero((seen <= max(2, seen.sum() / 1_000)) & (seen < seen.mean() / 20))
    if 0 < strays.size <= len(alphabet) - 2:
        raise DecibanError(
            f"{quoted(alphabet[strays[0]])} occurs only {counted(int(seen[strays[0]]), 'time')} "
            f"in {positions.size:,}. If it is a slip, correct it. If it is a symbol, state the "
            f"alphabet with {option('alphabet')}."
        )
    merged = listed(text for text in texts if text not in alphabet)
    note = f"Other spellings ({merged}) were merged. To keep them apart, state the alphabet."
    charge = -log_chance_of_seeing_all(len(alphabet), positions.size)
    return Symbols(
        alphabet, codes[positions], charge * (charge > math.log(2) + 1e-9), (note,) * bool(merged)
    )


def symbols_of(spellings: Spellings, alphabet: tuple[str, ...] | None) -> Symbols:
    """The symbols in a stated alphabet, or in the one that they show. Case does not matter."""
    texts, positions = spellings.texts, spellings.positions[spellings.positions >= 0]
    if not positions.size:
        raise DecibanError("The sequence is empty. Give some symbols, such as HTHHT.")
    check_limit(positions.size, MAX_SYMBOLS, "symbols")
    if alphabet is None:
        return _inferred(texts, positions, spellings.exact)
    if None in (codes := list(map(Declared(alphabet).position, texts))):
        place = (
            f"{(positions == codes.index(None)).argmax() + 1:,}, {quoted(texts[codes.index(None)])}"
        )
        raise DecibanError(f"Symbol {place}, is not in the alphabet ({listed(alphabet)}).")
    return Symbols(alphabet, np.array(codes, dtype=np.uint8)[positions])
