"""`fit`: learning a model from labelled cases."""

import dataclasses
import re
from collections.abc import Sequence
from typing import Any, Unpack

import numpy as np

from deciban.core.errors import DecibanError, quoted
from deciban.core.progress import Progress, no_progress
from deciban.core.result import json_ready
from deciban.core.stopping import Priors, Thresholds
from deciban.learning.columns.reading import with_every_tick
from deciban.learning.groups import find_group, grouped
from deciban.learning.labelled import Labelled, labelled
from deciban.learning.learner import learn
from deciban.learning.question_file import Wording, read_wording
from deciban.learning.recipe import Recipe
from deciban.model.actions import Losses
from deciban.model.model import Model
from deciban.model.schema import MAX_HYPOTHESES, checked_discount
from deciban.scoring.interview_tables import IDENTITY_COLUMN, identity_marks
from deciban.tables.options import Reading
from deciban.tables.reading.opening import read_table

# The columns of a casebook's export that are no first answer to a question.
_CASEBOOK_COLUMN = re.compile(r"case_id|deciban_.*|.*#\d+")


def _check_classes(cases: Labelled, label: str) -> None:
    if len(seen := np.flatnonzero(cases.class_totals)) < 2:
        raise DecibanError(
            f"{cases.table.name}: every case has the label {quoted(cases.classes[seen[0]])}. With "
            "one class there is nothing to tell apart; add cases of another."
        )
    if len(cases.classes) > min(MAX_HYPOTHESES, max(20, cases.class_totals.sum() / 2)):
        raise DecibanError(
            f"{cases.table.name}: {quoted(label)} has {len(cases.classes):,} different values, too "
            "many for classes. Name the column that holds the truth, or group its values."
        )


def _provenance(cases: Labelled, weight: str | None, survey_weights: bool) -> dict[str, Any]:
    """What a later `backtest` or `update` needs to know of the table, and how it was read."""
    table, facts = cases.table, dict[str, Any](unlabelled=cases.unlabelled)
    if weight:
        facts |= {"weight": table.find(weight), "survey_weights": survey_weights}
    if IDENTITY_COLUMN in table.columns:
        facts["counted_cases"] = list(filter(None, identity_marks(table)))
    return facts | {"reading": table.account}


def fit(
    table: Any,
    label: str,
    independent: bool = False,
    discount: float | None = None,
    seed: int | None = 0,
    *,
    weight: str | None = None,
    survey_weights: bool = False,
    group: str | None = None,
    ignore: Sequence[str] = (),
    questions: Wording = None,
    prior: Priors = None,
    threshold_db: Thresholds = None,
    max_questions: int | None = None,
    max_cost: float | None = None,
    actions: Losses | None = None,
    settle: bool | None = None,
    progress: Progress = no_progress,
    **reading: Unpack[Reading],
) -> Model:
    """Learn a model from a table with a row for each case and its truth in the column `label`.

    The model is a committee, calibrated on held-out cases; `model.measured` holds the report.
    `independent` learns one plain rate table and a discount instead. A stated `discount` takes the
    committee's place, and with `independent`, `discount=1` skips validation.

    `weight` names a column of counts of identical rows. Weights that are not whole numbers, or any
    with `survey_weights`, are rescaled to their effective sample size. `group` names the patient
    or site of each row; a column of repeating ids is found without it. `questions`, a file or a
    mapping, gives `text`, `cost`, `requires`, `cuts`, `procedure`, `unit` and `range`.

    `prior` is for data not sampled at the real prevalence. It and the keywords after it are those
    of `Model.replace`, and the report tests the rule that they make. Of a Spark frame, only counts
    and a sample come to the driver.

    >>> import deciban as db
    >>> cases = {"ill": ["flu", "cold"] * 20, "fever": ["yes", "no"] * 18 + ["no", "yes"] * 2}
    >>> db.weigh(db.fit(cases, label="ill"), {"fever": "yes"}).leader
    'flu'
    """
    from deciban.views.sentences.learning import fit_notes

    discount = None if discount is None else checked_discount(discount)
    ignore, recount = [ignore] if isinstance(ignore, str) else list(map(str, ignore)), None
    if type(table).__module__.startswith("pyspark."):
        from deciban.learning.spark import sampled_on_spark

        cases, recount = sampled_on_spark(
            table, label, weight, survey_weights, group, seed, reading
        )
    else:
        source = read_table(table, named=[label, weight, group, *ignore], **reading)
        cases = labelled(source, label, weight, survey_weights)
    _check_classes(cases, label)
    source = cases.table
    unused = {source.find(name) for name in (label, weight, group) if name}
    others = [name for name in source.columns if name not in unused]
    if cases.from_interviews:
        others = [name for name in others if not _CASEBOOK_COLUMN.fullmatch(name)]
    ignored = {source.find(name) for name in ignore}
    source, names = with_every_tick(source, [name for name in others if name not in ignored])
    stated, cases = read_wording(questions, source), dataclasses.replace(cases, table=source)
    if group is None:
        # An id that the user ignores still says which rows belong together.
        candidates = [n for n in others if n in source.columns and n not in stated.questions]
        group = find_group(cases, candidates, names)
    group = group and source.find(group)
    cases, names = grouped(cases, group), [name for name in names if name != group]

    rule = {"prior": prior, "threshold_db": threshold_db, "actions": actions, "settle": settle}
    rule |= {"max_questions": max_questions, "max_cost": max_cost}
    recipe = Recipe(
        independent, discount, seed, tuple(map(str, source.reading.get("missing", ()))), rule
    )
    model = learn(cases, names, stated, recipe, progress, recount=None if group else recount)
    measured = {**model.measured, **json_ready(_provenance(cases, weight, survey_weights))}
    if cases.groups is not None:
        measured["group"] = {"column": group, "groups": len(np.unique(cases.groups))}
    measured["notes"] = fit_notes(measured, cases.are_counts)
    return dataclasses.replace(model, measured=measured)
