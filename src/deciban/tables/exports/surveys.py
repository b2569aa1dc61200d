"""The headers that survey and form tools write."""

import re
from collections import Counter
from collections.abc import Sequence

from deciban.core.labels import folded

# What SurveyMonkey writes under a question that has only one column.
ONLY_RESPONSE = ("", "Response", "Open-Ended Response")

_GROUPED = re.compile(r"(.+)[-/:.](\w[\w ]*)")
_CHOICE = re.compile(r"(.+?)(?:___| \(choice=| - |/)(.+?)\)?")


def qualtrics_height(rows: Sequence[Sequence[str]]) -> int | None:
    """The rows of a header that ends in Qualtrics' row of import ids."""
    return next(
        (n for n, row in enumerate(rows[1:3], 2) if row[0][2:].startswith("ImportId")), None
    )


def survey_signs(name: str, cell: str, column_is_clear: bool) -> int:
    """How many ways a cell under a name is a survey's: it restates it, asks, or is "Response"."""
    restates = folded(name).replace(" ", "") == folded(cell).replace(" ", "")
    return restates + (cell in ONLY_RESPONSE or (column_is_clear and cell.endswith("?")))


def joined_names(top: Sequence[str], second: Sequence[str]) -> list[str]:
    """A name with empty cells after it heads them all, and the row below tells them apart."""
    heads = list(top)
    for index in range(1, len(top)):
        heads[index] = top[index] or heads[index - 1]
    columns = list(zip(heads, top, second, strict=True))
    shared = {head for head, name, part in columns if part and not name}
    return [
        f"{head} - {part}".strip(" -") if head in shared and part not in ONLY_RESPONSE else name
        for head, name, part in columns
    ]


def other_names(columns: Sequence[str], labels: Sequence[str | None] = ()) -> dict[str, str]:
    """Columns by their label, by their name without a form's group, and as "question: option"."""
    names = [(label, column) for label, column in zip(labels, columns, strict=False) if label]
    grouped = [match for column in columns if (match := _GROUPED.fullmatch(column))]
    groups = Counter(match[1] for match in grouped)
    is_form = any(column.endswith(("instanceID", "SubmissionDate")) for column in columns)
    names += [(m[2], m[0]) for m in grouped if is_form or groups[m[1]] > 1 or "/" in m[0]]
    names += [(f"{m[1]}: {m[2]}", c) for c in columns if (m := _CHOICE.fullmatch(c))]
    times = Counter(folded(name) for name, _ in set(names))
    return {folded(name): column for name, column in names if times[folded(name)] == 1}
