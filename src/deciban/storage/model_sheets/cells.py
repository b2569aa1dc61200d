"""The cells of a model's spreadsheet: its roles, its figures, and its questions' own keys."""

import re
from collections.abc import Callable, Mapping, Sequence
from typing import Any

from deciban.core.errors import DecibanError, at, check_limit, quoted
from deciban.core.labels import folded
from deciban.core.numbers import parse_number
from deciban.core.units import parse_probability
from deciban.model.field_checks import amount
from deciban.model.question_schema import MAX_QUESTIONS
from deciban.model.rate_sources import RateSet, from_text, interval_ends, split_interval
from deciban.tables.table import Table

# Columns that hold a key of the row's question.
FORMAT_1_KEYS = ("text", "cost")
FORMAT_2_KEYS = ("procedure", "unit", "cuts", "range", "worth")
PRIOR_ROWS = ("prior", "priors")
PERCENT_HEADER = re.compile(r"[ ,]*[(\[]?%[)\]]?$")

Cells = list[str | None]


def role(column: str) -> str:
    """What a column is for, as a key would spell it."""
    name = PERCENT_HEADER.sub("", folded(column)).replace(" ", "_")
    return "question" if name == "questions" else name


def texts(table: Table, column: str | None) -> Cells:
    """The text in a column, which there may not be."""
    return [None] * table.height if column is None else table.text(column).to_list()


def numbers(table: Table, column: str | None) -> Cells:
    """The cells of a column, with each plain number spelt one way."""
    return texts(table, None) if column is None else table.written_numbers(column).to_list()


def all_above_one(cells: Sequence[str | None]) -> bool:
    """Whether there are figures, and all of them must be percentages."""
    found = False
    for cell in filter(None, cells):
        try:
            if float(cell if cell[-1].isdigit() else (split_interval(cell) or [""])[0]) <= 1:
                return False
            found = True
        except ValueError:
            continue
    return found


def in_percent(cell: str | None) -> str | None:
    """A figure with a percent sign, unless it is a count."""
    if cell is None or "%" in cell or "of" in cell or "/" in cell:
        return cell
    return "{}% ({} to {})".format(*parts) if (parts := split_interval(cell)) else cell + "%"


def yes_no_rates(table: Table, column: str, row: int, cell: str | None) -> RateSet:
    """The rates in a cell that has the rate of yes, perhaps with its interval or as a count."""
    try:
        if cell is None:
            raise DecibanError("the cell is blank or marked missing, which is not 0. Write a rate.")
        if (" " in cell or not cell[-1].isdigit()) and (found := from_text(cell)):
            return found
        return RateSet((rate := parse_probability(cell), 1 - rate))
    except DecibanError as error:
        raise DecibanError(f"{table.place(column, row)}: {error}") from None


def question_rows(
    table: Table, column: str, answers: Cells | None, rows: Sequence[int]
) -> dict[str, list[int]]:
    """The rows of each question. Only one with `answers` may have several."""
    names, groups, spelling = texts(table, column), dict[str, list[int]](), dict[str, str]()
    name = None
    for row in rows:
        name = names[row] or (name if answers else None)
        if name is None:
            raise DecibanError(f"{table.place(column, row)}: the question has no name. Add one.")
        own = groups.setdefault(spelling.setdefault(folded(name), name), [])
        if own and not (answers and answers[row] and answers[own[0]]):
            raise DecibanError(
                f"{table.place(column, row)}: {quoted(name)} is used twice. Rename one or, for one "
                "question with several answers, name each in a column `answer`."
            )
        own.append(row)
    with at(table.name):
        check_limit(len(groups), MAX_QUESTIONS, "questions")
    return groups


def _range(cell: str) -> list[str]:
    ends = re.split(r" to |\s*;\s*", cell)
    if len(found := ends if len(ends) == 2 else list(interval_ends(cell) or ())) != 2:
        raise DecibanError(f"{quoted(cell)} should be the least and the greatest, as in 1 to 30.")
    return found


_READERS: dict[str, Callable[[str], object]] = {
    "cost": amount,
    "worth": parse_number,
    "range": _range,
    "cuts": lambda cell: re.split(r"\s*;\s*|, ", cell),
}


class QuestionKeys:
    """The columns that hold keys of each row's question, by their role."""

    def __init__(self, table: Table, columns: Mapping[str, str]) -> None:
        self._table = table
        self._columns = {k: columns[k] for k in (*FORMAT_1_KEYS, *FORMAT_2_KEYS) if k in columns}
        self._cells = {
            key: (numbers if key in ("cost", "worth") else texts)(table, column)
            for key, column in self._columns.items()
        }

    def of(self, name: str, rows: Sequence[int]) -> dict[str, Any]:
        """The keys that these rows give their question."""
        keys: dict[str, Any] = {}
        for key, cells in self._cells.items():
            for row in rows:
                if (cell := cells[row]) is None or (key == "text" and key in keys):
                    continue
                with at(self._table.place(self._columns[key], row)):
                    value = _READERS.get(key, str)(cell)
                    if keys.setdefault(key, value) != value:
                        raise DecibanError(f"{name} has several {key.rstrip('s')}s. Give it one.")
        return keys


def rates_entry(
    sets: Mapping[str, RateSet], stated: Mapping[str, float], general: Mapping[str, float]
) -> dict[str, Any]:
    """A question's `rates` and `worth`. A `stated` worth caps each set's own."""
    worth = {}
    for name, (_, own) in sets.items():
        if (cases := min(own, stated.get(name, own))) < float("inf") or name in stated:
            worth[name] = cases
        elif name in general:
            worth[name] = general[name]
    rates = {name: r[0] if r == (r[0], 1 - r[0]) else list(r) for name, (r, _) in sets.items()}
    return {"rates": rates, "worth": worth or None}
