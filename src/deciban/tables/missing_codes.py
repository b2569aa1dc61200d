"""Codes for a missing value, such as -99 or 999, which are never weighed unasked."""

from typing import TYPE_CHECKING

import numpy as np

from deciban.core.arrays import Floats
from deciban.core.errors import DecibanError
from deciban.core.labels import label_key
from deciban.core.numbers import far_out_codes
from deciban.core.options import option

if TYPE_CHECKING:
    from deciban.tables.table import Table

_VALUES_REMEMBERED = 1_000


def codes_among(table: "Table", column: str, values: Floats) -> list[float]:
    """The far-out codes among a column's values, judged beside those of earlier batches."""
    earlier = table.log.earlier.get((column, "values"), values[:0])
    pooled = np.concatenate([earlier, values]) if len(values) < _VALUES_REMEMBERED else values
    table.log.earlier[column, "values"] = pooled[-_VALUES_REMEMBERED:].copy()
    return [c for c in far_out_codes(pooled) if not table.is_stated_real(c) and c in values]


def refuse_codes(table: "Table", column: str, values: Floats) -> None:
    """Refuse a far-out code among a column's values, unless the user has said what it is."""
    if codes := codes_among(table, column, values):
        words, is_code = list(map(label_key, codes)), (values == codes[0])[: table.height]
        raise DecibanError(
            f"{table.place(column, is_code.argmax())}: {words[0]} ({is_code.sum():,} in all) is "
            "far from the other values, like a code for a missing one. Leave it out with "
            f"{option('missing', words)}, or weigh it with {option('not_missing', words)}."
        )


def measurements_in(table: "Table", name: str) -> Floats:
    """As `Table.numbers`, but a far-out code is an error too."""
    refuse_codes(table, table.find(name), values := table.numbers(name))
    return values
