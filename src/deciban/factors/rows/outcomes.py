"""A column read as successes and failures."""

from collections.abc import Collection
from dataclasses import replace

import numpy as np

from deciban.core.arrays import Floats
from deciban.core.errors import DecibanError, at, listed, quoted
from deciban.core.labels import (
    YES_NO_SIDES,
    Declared,
    as_written,
    find_label,
    folded,
    is_number,
    label_key,
)
from deciban.core.options import option
from deciban.tables.table import Table


def outcomes(
    table: Table,
    name: str,
    success: object = None,
    failure: Collection[str] = (),
    whole: bool = True,
) -> Floats:
    """1 for each success, 0 for each failure and NaN for missing. A third value is an error.

    In `failure`, "*" is every other value and "" a blank. A stream's batch is not `whole`.
    """
    # A column that is named after its success has a header, though its cells repeat it.
    table = replace(table, doubts={}) if folded(success) == folded(name) else table
    column = table.find(name)
    failure = [failure] if isinstance(failure, str) else list(map(str, failure or ()))
    named = [as_written(value) for value in (success, *failure) if value not in (None, "")]
    labels, codes = table.labels(column, named, ask=False)
    sides = [YES_NO_SIDES.get(label_key(label)) for label in labels]
    side = 1.0 if success is None else YES_NO_SIDES.get(label_key(success))
    is_yes_no = side is not None and (None not in sides or not is_number(str(success)))
    found: list[float | None] = [None] * len(labels)
    if is_yes_no:
        found = [None if own is None else float(own == side) for own in sides]
    elif whole and len(labels) > 1:
        with at(table.place(column)):
            found[find_label(success, labels, "value")] = 1
    else:
        found = [1 if Declared(named[:1]).position(label) == 0 else None for label in labels]
    # Beside a success that is no word for yes or no, one other value is the failure.
    others = [label for label, value in zip(labels, found, strict=True) if value is None]
    if others and not is_yes_no and not failure:
        failure = [table.log.earlier.setdefault((column, "failure"), others[0])]
    for code, label in enumerate(labels):
        if "*" in failure or Declared(list(failure)).position(label) is not None:
            found[code] = found[code] or 0
        elif found[code] is None and label_key(label) != "none":
            raise DecibanError(
                f"{table.place(column, (codes == code).argmax())}: {quoted(label)} is "
                + (
                    f"not yes or no. Name the value that counts with {option('success')}; or "
                    if success is None
                    else f"a third value, among {listed(labels)}. You can "
                )
                + f"leave it out with {option('missing', [label])}, count it as a failure with "
                f"{option('failure', [label])}, or all others with {option('failure', ['*'])}."
            )
    values = np.array([*found, None], dtype=np.float64)[codes]
    is_blank = table.text(column).is_null().to_numpy() if "" in failure or 0 not in found else None
    if "" in failure:
        values[is_blank] = 0
    elif whole and is_blank is not None and is_blank.any() and "" not in table.stated_missing:
        raise DecibanError(
            f"{table.place(column, is_blank.argmax())}: it has blanks and no failure. Count "
            f"blanks as failures with {option('failure', [''])}, or as missing with "
            f"{option('missing', [''])}."
        )
    return values
