"""Dividing cases into folds, and learning a model afresh without each."""

import math
from collections.abc import Iterator, Mapping
from contextlib import suppress
from typing import Any

import numpy as np

from deciban.core.arrays import Floats, Ints
from deciban.core.errors import DecibanError, quoted
from deciban.learning.labelled import Labelled
from deciban.learning.learner import learn
from deciban.learning.question_file import Stated
from deciban.learning.recipe import Recipe
from deciban.model.model import Model
from deciban.tables.ordering import in_order
from deciban.tables.reading.opening import read_table

_SPLIT_FOLDS = 10


def split_weights(cases: Labelled, column: str, folds: int | None) -> Floats:
    """Each fold's weight for each row. Whole sites go to a fold; dates and numbers go in runs."""
    table = cases.table
    sites, site = table.labels(column, ask=False)
    if (site < 0).any():
        raise DecibanError(f"{table.place(table.find(column), site.argmin())}: the group is blank.")
    if len(sites) < 2:
        raise DecibanError(f"{quoted(column)} has one value, so nothing can be held out by it.")
    sequence: Ints = np.arange(len(sites))
    with suppress(DecibanError):
        sequence = in_order(read_table({column: sites}, **table.reading).sort_keys(column))
    folds = min(folds or _SPLIT_FOLDS, len(sites))
    fold_of = np.empty(len(sites), dtype=np.intp)
    fold_of[sequence] = np.arange(len(sites)) * folds // len(sites)
    return np.asarray((fold_of[site] == np.arange(folds)[:, None]) * cases.row_weights)


def _stated(model: Model, columns: Mapping[str, str]) -> Stated:
    """What was said of the model's questions, without what it learned from the held-out cases."""
    questions: dict[str, dict[str, Any]] = {}
    for name, column in columns.items():
        question = model.questions[name]
        given: dict[str, Any] = {"text": question.text, "cost": question.stated_cost}
        given |= {"procedure": question.procedure, "unit": question.unit or None}
        if question.requires and name not in model.measured.get("gates", {}):
            given["requires"] = {columns.get(q, q): a for q, a in question.requires.items()}
        if question.cuts and (
            not model.is_learned or name in model.measured.get("stated_cuts", ())
        ):
            given |= {"cuts": question.cuts, "range": None if model.is_learned else question.range}
        questions[column] = {key: value for key, value in given.items() if value is not None}
    return Stated(questions, model.procedures)


def _recipe(model: Model, seed: int | None) -> Recipe:
    stored = model.measured.get("recipe", {})
    counts = model.measured.get("effective_cases", model.measured.get("cases", {}))
    has_own_priors = model.is_learned and any(
        not math.isclose(model.priors.get(name, 0), count / sum(counts.values()), rel_tol=1e-6)
        for name, count in counts.items()
    )
    rule = {
        "prior": model.priors if has_own_priors else None,
        "threshold_db": model.stated_threshold_db,
        "max_questions": model.max_questions,
        "max_cost": model.max_cost,
        "actions": model.actions,
        "settle": model.settle,
    }
    return Recipe(
        bool(stored.get("independent")), stored.get("discount"), seed, model.missing, rule
    )


def refits(
    model: Model, cases: Labelled, columns: Mapping[str, str], held_out: Floats, seed: int | None
) -> Iterator[tuple[Model, Labelled]]:
    """For each fold, a model learned as this one was from the other folds, and the fold's cases."""
    stated, recipe = _stated(model, columns), _recipe(model, seed)
    for weights in held_out:
        rest = cases.reweighted(cases.row_weights - weights)
        refit = learn(rest, list(stated.questions), stated, recipe, report=False)
        yield refit, cases.reweighted(weights)
