"""The wording, costs and prerequisites that a user adds to learned questions."""

import os
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from deciban.core.errors import at
from deciban.core.labels import folded
from deciban.model.field_checks import known_keys, mapping_of
from deciban.model.question_schema import QUESTION_KEYS, read_cuts
from deciban.tables.atomic import PathLike
from deciban.tables.documents import SHEET_SUFFIXES, read_document
from deciban.tables.reading import read_table
from deciban.tables.table import Table

Wording = PathLike | Mapping[str, Any] | None

_TEXT_COLUMNS = ("text", "requires", "procedure", "unit")
_TAKEN = ("text", "cost", "requires", "cuts", "procedure", "unit", "range")


@dataclass(frozen=True)
class Stated:
    """What the user says of each question, by column, and the cost of each procedure."""

    questions: Mapping[str, Mapping[str, Any]]
    procedures: Mapping[str, Any]


def _from_sheet(path: Path) -> dict[str, Any]:
    sheet = read_table(path, summaries=False)
    columns = {folded(column): column for column in sheet.columns}
    cells: dict[str, list[Any]] = {
        key: sheet.text(columns[key]).to_list() for key in _TEXT_COLUMNS if key in columns
    }
    for key in columns.keys() & {"cost", "procedure_cost"}:
        cells[key] = sheet.written_numbers(columns[key]).to_list()
    procedures: dict[str, Any] = {}
    entries: dict[str, Any] = {}
    for row, name in enumerate(sheet.text(columns.get("question", sheet.columns[0]))):
        entry = {key: values[row] for key, values in cells.items() if values[row]}
        if (fee := entry.pop("procedure_cost", None)) and "procedure" in entry:
            procedures[entry["procedure"]] = fee
        if "requires" in entry:
            pairs = (pair.partition("=") for pair in entry["requires"].split(";"))
            entry["requires"] = {gate.strip(): answer for gate, _, answer in pairs}
        if name and folded(name) != "prior":
            entries[name] = entry | entries.get(name, {})
    return {"questions": entries, "procedures": procedures}


def read_wording(source: Wording, table: Table) -> Stated:
    """What a file or a mapping says of the table's questions. A whole model will do."""
    if source is None:
        return Stated({}, {})
    is_path = isinstance(source, str | os.PathLike)
    if is_path and Path(str(source)).suffix.lower() in SHEET_SUFFIXES:
        contents = _from_sheet(Path(str(source)))
    else:
        with at(source if is_path else "questions"):
            contents = mapping_of(
                read_document(Path(str(source))) if is_path else source, "questions"
            )  # type: ignore[assignment]
    wording = {}
    with at(source if is_path else "questions"):
        for name, entry in mapping_of(contents.get("questions", contents), "questions").items():
            with at(name):
                given = known_keys(
                    {"text": entry} if isinstance(entry, str) else entry, QUESTION_KEYS
                )
                if "cuts" in given:
                    given["cuts"] = read_cuts(given["cuts"]) or None
            wording[table.find(name)] = {
                key: given[key] for key in _TAKEN if given.get(key) is not None
            }
    return Stated(wording, contents.get("procedures", {}) if "questions" in contents else {})
