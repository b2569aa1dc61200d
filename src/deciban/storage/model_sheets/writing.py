"""Writing a model as a table of rates."""

import textwrap
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from deciban.core.errors import DecibanError, listed
from deciban.core.labels import folded
from deciban.model.model import Model
from deciban.model.question import YES_NO, Question
from deciban.storage.model_sheets.cells import FORMAT_2_KEYS, PRIOR_ROWS, role
from deciban.storage.model_sheets.published import measure_columns
from deciban.storage.model_sheets.rate_sheet import COUNT_HEADER, ROLES, SPECIAL_ROW, WORTH_COLUMN
from deciban.tables.atomic import PathLike
from deciban.tables.reading import read_table
from deciban.tables.writing import write_table

_HELD = {
    "format",
    "name",
    "description",
    "measured",
    "hypotheses",
    "questions",
    "actions",
    "procedures",
}
# A cell of a workbook holds 32,767 characters.
_CELL_CHARACTERS = 30_000


def _beyond_a_sheet(model: Model) -> list[str]:
    contents = model.json_fields()
    lost = [key for key in contents if key not in _HELD]
    if list(model.kind_priors) != list(model.kinds):
        lost.append("kinds")
    for key in ("aliases", "blank", "repeatable", "requires"):
        if having := [name for name, entry in contents["questions"].items() if key in entry]:
            lost.append(f"{key} ({listed(having)})")
    keys = {key for entry in contents["questions"].values() for key in entry}
    reserved = {*ROLES, *keys.intersection(FORMAT_2_KEYS)}
    is_published = measure_columns(read_table({name: ["prior"] for name in model.kinds}))
    lost += [
        f"a hypothesis named {name!r}"
        for name in model.kinds
        if role(name) in reserved
        or "%" in name
        or name in [p["value"] for p in is_published.values()]
        or COUNT_HEADER.search(name)
        or WORTH_COLUMN.fullmatch(name)
    ]
    return lost + [
        f"a question named {name!r}"
        for name in model.questions
        if folded(name) in PRIOR_ROWS or SPECIAL_ROW.fullmatch(name)
    ]


def _number(value: float) -> str:
    return repr(float(value)).removesuffix(".0")


def _question_rows(question: Question, hypotheses: tuple[str, ...]) -> Iterator[dict[str, Any]]:
    keys: dict[str, Any] = {
        "text": None if question.text == question.id else question.text,
        "cost": question.stated_cost,
        "procedure": question.procedure,
        "unit": question.unit or None,
        "cuts": "; ".join(map(_number, question.cuts)) or None,
        "range": question.range and " to ".join(map(_number, question.range)),
    }
    if (worth := question.worth) is not None and np.isfinite(worth).any():
        named = {
            f"worth: {h}": w for h, w in zip(hypotheses, worth.tolist(), strict=True) if w < np.inf
        }
        keys |= {"worth": float(worth[0])} if (worth == worth[0]).all() else named
    by_answer = question.rates.T
    is_plain = question.answers == YES_NO and (by_answer[1] == 1 - by_answer[0]).all()
    for answer, rates in zip(
        [None] if is_plain else question.answers, by_answer.tolist(), strict=False
    ):
        row = {"question": question.id, "answer": answer, **keys}
        yield {key: cell for key, cell in row.items() if cell is not None} | dict(
            zip(hypotheses, rates, strict=True)
        )
        keys = {}


def _memory_rows(model: Model) -> Iterator[dict[str, Any]]:
    """What `update` needs in order to count no case twice."""
    for key in ("counted_cases", "counted_tables", "prior_cases"):
        words = " ".join(map(str, np.ravel(model.measured.get(key, ()))))
        for text in textwrap.wrap(words, _CELL_CHARACTERS):
            yield {"question": f"measured: {key}", "text": text}


def write_sheet(model: Model, path: PathLike) -> None:
    """Write a model as a table of rates, or say what such a table cannot hold."""
    if lost := _beyond_a_sheet(model):
        kind = Path(path).suffix[1:].upper()
        raise DecibanError(f"{path}: {kind} cannot hold {'; '.join(lost)}. Save as .toml or .json.")
    rows: list[dict[str, Any]] = [
        {"question": "prior", **model.priors},
        *(row for q in model.questions.values() for row in _question_rows(q, model.hypotheses)),
        *({"question": f"action: {name}", **losses} for name, losses in model.actions.items()),
        *(
            {"question": f"procedure: {name}", "cost": fee}
            for name, fee in model.procedures.items()
        ),
        *_memory_rows(model),
    ]
    order = ["question", "text", "answer", "cost", *FORMAT_2_KEYS[:-1]]
    order = [name for name in order if name not in model.kinds] + [*model.kinds, "worth"]
    order += [f"worth: {name}" for name in model.kinds]
    used = {column for row in rows for column in row}
    columns = {name: [row.get(name) for row in rows] for name in order if name in used}
    write_table(pl.DataFrame(columns, strict=False), path)
