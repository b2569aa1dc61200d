"""Which column of a table answers each of a model's questions."""

from collections import Counter
from collections.abc import Mapping, Sequence

from deciban.core.errors import DecibanError, listed
from deciban.core.labels import folded
from deciban.core.options import option
from deciban.model.model import Model
from deciban.tables.exports.surveys import other_names
from deciban.tables.exports.ticks import with_ticks
from deciban.tables.table import Table, find_column


def question_columns(
    model: Model,
    columns: Sequence[str],
    written: Sequence[str],
    table_name: str,
    aliases: Mapping[str, str] | None = None,
) -> dict[str, str]:
    """The column of each question that has one: by its id, or else as a form would export it."""
    times = Counter(map(folded, written))
    by_key = {folded(name): column for name, column in zip(written, columns, strict=True)}
    found = {
        name: by_key[key] if times[key] == 1 else find_column(name, columns, written)
        for name in model.questions
        if (key := folded(name)) in by_key
    }
    if len(found) < min(len(model.questions), len(columns) + 1):
        taken, known = set(found.values()), {**other_names(columns), **(aliases or {}), **by_key}
        spare = {key: column for key, column in known.items() if column not in taken}
        wordings = Counter(folded(question.text) for question in model.questions.values())
        for name, question in model.questions.items():
            text = folded(question.text)
            # "Symptoms: Fever" is one of the ticks in the column Symptoms.
            ticks_in = [folded(name[:at]) for at in range(len(name)) if name.startswith(": ", at)]
            is_yes_no = set(map(folded, question.answers[:2])) == {"yes", "no"}
            keys = [folded(name), *[text] * (wordings[text] == 1), *ticks_in * is_yes_no]
            if name not in found and (fitting := [spare[k] for k in keys if k in spare]):
                found[name] = fitting[0]
    if not found:
        raise DecibanError(
            f"{table_name}: no column is named after a question. Its columns are "
            f"{listed(columns)}; the questions are {listed(model.questions)}. For a row per "
            f"answer, use {option('long', True)}."
        )
    return found


def with_a_column_each(table: Table, columns: Mapping[str, str]) -> tuple[Table, dict[str, str]]:
    """The table with its columns of ticks split into a column for each question."""
    own, ticks = dict(columns), dict[str, list[str]]()
    for name, column in columns.items():
        if name == column or folded(name) == folded(column):
            continue
        if folded(name).startswith(f"{folded(column)}: "):
            tick = name.split(": ", column.count(": ") + 1)[-1]
            ticks.setdefault(column, []).append(tick)
            own[name] = f"{column}: {tick}"
        else:
            table.log.note(column, question=name)
    for column, options in ticks.items():
        table = with_ticks(table, column, options)
    return table, own
