"""A file of actions and their losses, kept apart from the model that it is used with."""

from pathlib import Path
from typing import Any

from deciban.core.errors import DecibanError, at
from deciban.core.labels import folded
from deciban.model.field_checks import distinct_names, mapping_of
from deciban.tables.atomic import PathLike
from deciban.tables.documents import SHEET_SUFFIXES, read_document


def _from_sheet(path: Path) -> dict[str, Any]:
    from deciban.tables.reading import read_table

    table = read_table(path)
    named = [column for column in table.columns if folded(column) in ("action", "actions")]
    first = (named or table.columns)[0]
    with at(path):
        names = distinct_names(table.text(first).fill_null(""))
    losses = {c: table.written_numbers(c).to_list() for c in table.columns if c != first}
    return {
        name: {column: each[row] for column, each in losses.items() if each[row] is not None}
        for row, name in enumerate(names)
    }


def _from_document(path: Path) -> dict[str, Any]:
    contents = mapping_of(read_document(path), "actions, each with its losses")
    by_key = {folded(key): value for key, value in contents.items()}
    if "procedures" in by_key and "questions" not in by_key:
        raise DecibanError(
            "it holds only actions. Put `procedures` in the model, with their questions."
        )
    if "actions" in by_key or "questions" in by_key:
        return dict(mapping_of(by_key.get("actions", {}), "actions"))
    return dict(contents)


def load_actions(path: PathLike) -> dict[str, Any]:
    """Actions for `Model.replace`, from a file.

    A TOML or JSON file has them under `actions`, as a model does, or by themselves. A spreadsheet
    has a row for each action, with its name under `action` and a column for each hypothesis.
    """
    if not (file := Path(path)).is_file():
        raise DecibanError(f"{path}: there is no such file of actions.")
    if file.suffix.lower() in SHEET_SUFFIXES:
        actions = _from_sheet(file)
    else:
        with at(path):
            actions = _from_document(file)
    if not actions:
        raise DecibanError(f"{path}: it has no actions.")
    return actions
