"""A column read as labels."""

import re
from collections import Counter
from collections.abc import Collection
from typing import TYPE_CHECKING

import numpy as np
import polars as pl

from deciban.core.arrays import Ints
from deciban.core.errors import DecibanError, quoted
from deciban.core.labels import (
    MISSING_WORDS,
    YES_NO_SIDES,
    as_written,
    is_number,
    label_key,
    merged_spellings,
)
from deciban.core.options import option
from deciban.tables.factorising import factorised

if TYPE_CHECKING:
    from deciban.tables.table import Table

# Programs write NaN and NULL. These are spelt as people spell a treatment or a name.
_NAMES_TOO = re.compile(r"(?i:none)|Nan|Null")


def _could_be_a_label(word: str, labels: Counter[str], each_once: bool) -> bool:
    """NA among EU and APAC, or Na among Ca and Mg; or NA where every row has its own name."""
    others = [text for text in labels if label_key(text) not in YES_NO_SIDES and text.isalpha()]
    alike = [t for t in others if 1 < len(t) < 6 and (t.isupper() if word == "NA" else len(t) == 2)]
    return word.lower() == "na" and bool(others) and (each_once or 2 * len(alike) >= len(labels))


def labels_in(
    table: "Table", name: str, keep: Collection[str] = (), ask: bool = True
) -> tuple[list[str], Ints]:
    """A column's labels in order of appearance, and each row's position among them, or -1.

    Words in `keep` are never missing. Without `ask`, a doubtful NA is missing, not an error.
    """
    column, (values, positions) = table.find(name), factorised(table.cells(name))
    texts, sizes = list(map(as_written, values)), np.bincount(positions, minlength=len(values))
    counts, kept = Counter[str](), set(map(label_key, keep))
    for position in pl.Series(positions).unique(maintain_order=True).to_list():
        counts[texts[position]] += int(sizes[position])
    keys, gaps = {text: label_key(text) for text in counts}, Counter[str]()
    stated = table.stated_missing
    doubtful = {
        t: k for t, k in keys.items() if k in MISSING_WORDS or k[:-1] == "." or k in (".", *stated)
    }
    are_codes = all(is_number(k) or k in YES_NO_SIDES for t, k in keys.items() if t not in doubtful)
    are_words = any(len(key) > 1 for text, key in keys.items() if text not in doubtful)
    for text, key in doubtful.items():
        is_name = key in kept or (_NAMES_TOO.fullmatch(text) and key not in stated)
        if not is_name and table.is_missing(text, are_codes or (key == "." and are_words)):
            gaps[text] = counts.pop(text)
    each_once = len(counts) > 1 and counts.total() == len(counts)
    for word in gaps if ask and not table.log.quotes_its_text else ():
        if keys[word] not in stated and _could_be_a_label(word, counts, each_once):
            raise DecibanError(
                f"{table.place(column, (positions == texts.index(word)).argmax())}: {quoted(word)} "
                f"could be a label like {quoted(next(iter(counts)))}, or a missing value. Use "
                f"{option('not_missing', [word])} or {option('missing', [word])}."
            )
    groups, apart = merged_spellings(counts, keys, table.reading.get("exact_labels", False))
    table.log.note_missing(table, column, gaps)
    if merged := {label: spellings for label, spellings in groups.items() if len(spellings) > 1}:
        table.log.account.merged.setdefault(column, {}).update(merged)
    if apart:
        table.log.account.kept_apart[column] = apart
    code_of = {text: code for code, group in enumerate(groups.values()) for text in group}
    return list(groups), np.array([code_of.get(text, -1) for text in texts], np.int32)[positions]
