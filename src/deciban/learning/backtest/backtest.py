"""`backtest`: how a model fares on real, labelled cases."""

import dataclasses
import os
from collections import Counter
from collections.abc import Iterable
from typing import Any, Unpack

import numpy as np

from deciban.core.arrays import totals_by
from deciban.core.errors import DecibanError, did_you_mean, quoted
from deciban.core.labels import NO_WORDS, YES_WORDS, Declared
from deciban.core.progress import Progress, no_progress
from deciban.interview.policy.moves import Order, checked_order
from deciban.interview.subjects import random_source
from deciban.learning.backtest.figures import figures_of
from deciban.learning.backtest.metrics import Backtest, calibration, outcome
from deciban.learning.backtest.refits import refits, split_weights
from deciban.learning.backtest.replayed import Replayed, replayed
from deciban.learning.backtest.results import case_results
from deciban.learning.groups import find_group, grouped
from deciban.learning.labelled import Labelled, labelled
from deciban.learning.training.rows import fold_weights
from deciban.model.model import Model, require_model
from deciban.scoring.columns import with_a_column_each
from deciban.scoring.drift import clear_drift
from deciban.scoring.encode import Unknown, check_unknown, read_answers
from deciban.scoring.result_frames import reading_caveats
from deciban.scoring.sheets import columns_in
from deciban.tables.atomic import PathLike, check_writable, refuse_to_overwrite
from deciban.tables.options import Reading, checked
from deciban.tables.reading.opening import read_table
from deciban.tables.writing import write_table

MAX_FOLDS = 100


def _as_hypotheses(model: Model, cases: Labelled, label: str) -> Labelled:
    """The cases with the model's hypotheses as their classes. A label may also name a kind."""
    aliases = {kind: name for name, kinds in model.kinds.items() for kind in kinds}
    if model.hypotheses == ("present", "absent"):
        aliases |= dict.fromkeys(YES_WORDS, "present") | dict.fromkeys(NO_WORDS, "absent")
    found = map(Declared(model.hypotheses, aliases).position, cases.classes)
    labels = np.array([-1 if position is None else position for position in found])[cases.labels]
    if (labels < 0).any():
        row = int(labels.argmin())
        name = cases.classes[cases.labels[row]]
        raise DecibanError(
            f"{cases.table.place(cases.table.find(label), row)}: {quoted(name)} is not one of the "
            f"model's hypotheses. {did_you_mean(name, model.hypotheses)}"
        )
    return dataclasses.replace(cases, classes=list(model.hypotheses), labels=labels)


def _summed_up(model: Model, whole: Replayed, **details: Any) -> Backtest:
    names, overall = model.hypotheses, outcome(whole)
    taken = totals_by(whole.action.clip(0), whole.weights, len(model.actions)) / overall.cases
    return Backtest(
        **vars(overall),
        **vars(figures_of(names, whole.whole, whole.truth, whole.weights)),
        at_stop=figures_of(names, whole.at_stop, whole.truth, whole.weights),
        by_verdict={
            name: outcome(whole, whole.verdict == h, overall.cases) for h, name in enumerate(names)
        },
        by_truth={name: outcome(whole, whole.truth == h) for h, name in enumerate(names)},
        actions=dict(zip(model.actions, taken.tolist(), strict=False)) or None,
        calibration=calibration(whole),
        threshold_db=model.threshold_db,
        **details,
    )


def backtest(
    model: Model,
    table: Any,
    label: str,
    *,
    weight: str | None = None,
    survey_weights: bool = False,
    folds: int | None = None,
    split_by: str | None = None,
    group: str | None = None,
    unknown: Unknown | None = None,
    seed: int | None = 0,
    order: Order = "best",
    output: PathLike | None = None,
    progress: Progress = no_progress,
    **reading: Unpack[Reading],
) -> Backtest:
    """Replay each labelled row as an interview, and set the errors beside the promise.

    With `folds` or `split_by`, the model's questions are learned afresh without each fold, which is
    then replayed: the honest test for a model that has seen these cases. `split_by` holds out
    whole sites or runs of dates. `group` keeps a patient's rows in one fold, as in `fit`. A learned
    model weights rows by the column that it was learned with, and skips answers that it never saw.
    `output` is a file for each case's result.

    >>> import deciban as db
    >>> cases = {"run": ["no", "yes"], "truth": ["broken", "flaky"]}
    >>> db.backtest(db.load("flaky"), cases, label="truth").accuracy
    0.5
    """
    from deciban.views.sentences.learning import backtest_caveats

    require_model(model)
    if unknown is not None:
        check_unknown(unknown)
    if folds is not None and not (isinstance(folds, int) and 2 <= folds <= MAX_FOLDS):
        raise DecibanError(
            f"folds must be a whole number from 2 to {MAX_FOLDS}, not {quoted(folds)}."
        )
    if output is not None:
        check_writable(output)
        if isinstance(table, str | os.PathLike):
            refuse_to_overwrite(table, output)
    order, reading = checked_order(order), checked(reading)
    reading["missing"] = [*model.missing, *reading.get("missing", ())]
    source = read_table(table, named=[label, weight, split_by, group], **reading)
    as_learned = weight is None and model.measured.get("weight") in source.columns
    if as_learned:
        weight, survey_weights = (
            model.measured["weight"],
            model.measured.get("survey_weights", False),
        )
    held_back = {source.find(name) for name in (label, weight, split_by, group) if name}
    columns = columns_in(model, source)
    source.refuse_doubts(*columns.values())
    source, columns = with_a_column_each(source, columns)
    cases = _as_hypotheses(
        model, labelled(source, label, weight, survey_weights, model.hypotheses), label
    )
    columns = {name: column for name, column in columns.items() if column not in held_back}

    parts: Iterable[tuple[Model, Labelled]] = [(model, cases)]
    if split_by or folds:
        others = [name for name in source.columns if name not in {*held_back, *columns.values()}]
        if (stored := model.measured.get("group", {}).get("column")) in others:
            group = group or stored
        group = group or find_group(cases, others, list(columns.values()))
        cases = grouped(cases, group)
        held_out = (
            split_weights(cases, split_by, folds)
            if split_by
            else fold_weights(
                cases.labels,
                cases.row_weights,
                cases.are_counts,
                cases.groups,
                folds or 0,
                random_source(seed),
            )
        )
        held_out = held_out[held_out.any(axis=1)]
        if (folds := len(held_out)) < 2:
            raise DecibanError(f"{source.name}: there are too few cases to hold any out.")
        parts, unknown = refits(model, cases, columns, held_out, seed), unknown or "skip"

    tested, each, unknown_answers, drift = [], [], Counter[str](), None
    for done, (candidate, held) in enumerate(parts):
        own = {name: source.find(name) for name in candidate.questions} if folds else columns
        sheet = read_answers(candidate, held.table, own, unknown or "error")
        unknown_answers += sheet.unknown
        drift = None if folds else clear_drift(model, sheet, held.row_weights)

        def part_progress(share: float, done: int = done) -> None:
            progress((done + share) / (folds or 1))

        tested.append(held)
        each.append(replayed(candidate, sheet, held.labels, held.row_weights, order, part_progress))
    whole = Replayed.joined(each)
    results = case_results(model, tested, whole, set(columns.values()))
    if output is not None:
        write_table(results, output)
    caveats = (
        *backtest_caveats(model, cases, weight, as_learned, group, refitted=bool(folds)),
        *reading_caveats(
            [name for name in model.questions if name not in columns], unknown_answers
        ),
        *([drift.caveat] if drift else []),
    )
    details = {"folds": folds, "caveats": caveats, "reading": source.account, "results": results}
    return _summed_up(model, whole, output=output and str(output), **details)
