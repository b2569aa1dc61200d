"""Rows of one patient or site: finding them, and how many cases they are worth."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import cast

import numpy as np
import polars as pl

from deciban.core.arrays import Floats, Ints, totals_by
from deciban.core.errors import DecibanError, quoted
from deciban.learning.ids import MANY_VALUES, holds_dates, is_named_as_id
from deciban.learning.labelled import Labelled
from deciban.tables.cells import as_text

_ROWS_SEARCHED, _ROWS_SAMPLED = 20_000, 200
_COLUMNS_COMPARED = 12
_LEAST_PAIRS, _LEAST_NAMED_GROUPS = 20, 8
# Agreement beyond chance, from 0 to 1. It takes less to believe a column that is named as an id.
_ALIKE_IF_NAMED, _ALIKE_LABELS, _ALIKE_ANSWERS, _SAME_LABELS = 0.1, 0.5, 0.3, 0.9
_MOST_VISITS, _FILLER_PAIRS = 20, 0.5


def _ranks(cells: pl.Series) -> Ints:
    """Each cell's place among the distinct values, or -1 for a blank."""
    keys = cells if cells.dtype.is_numeric() else as_text(cells).str.strip_chars().replace("", None)
    if (
        keys.dtype == pl.String
        and (numbers := keys.cast(pl.Int64, strict=False)).count() == keys.count()
    ):
        keys = numbers
    return (keys.rank("dense").cast(pl.Int64).fill_null(0) - 1).to_numpy()


def _pairs(groups: Ints, values: Ints) -> Floats:
    """Pairs of rows in one group: those with the same value, and all."""
    known = groups >= 0
    groups, values = groups[known], values[known] + 1
    cells = np.unique(groups * (values.max(initial=0) + 1) + values, return_counts=True)[1]
    return np.array([(sizes * (sizes - 1.0)).sum() / 2 for sizes in (cells, np.bincount(groups))])


def _agreement(within: Floats, *baselines: Floats) -> float:
    """Cohen's kappa, from counts of pairs, against the baseline that agrees most."""
    chance = max(same / max(pairs, 1) for same, pairs in baselines)
    return float((within[0] / max(within[1], 1) - chance) / max(1 - chance, 1e-9))


def _others(cases: Labelled, names: Sequence[str]) -> Iterator[Ints]:
    """A spread of the columns, to compare rows by."""
    for name in sorted(names)[:: -(-len(names) // _COLUMNS_COMPARED) or 1]:
        cells = cases.table.frame[name].head(_ROWS_SEARCHED)
        if not (holds_dates(cells) or cells.dtype.is_nested()):
            yield _ranks(cells)


def _answers_alike(groups: Ints, labels: Ints, others: list[Ints]) -> float:
    """How far a group's answers agree, beyond those of its class or of the group beside it."""
    within, by_class, beside = (
        sum((_pairs(by, values) for values in others), np.zeros(2))
        for by in (groups, labels, groups // 2)
    )
    return _agreement(within, by_class, beside - within)


def _may_name_groups(cells: pl.Series) -> bool:
    if not (cells.dtype.is_numeric() or cells.dtype in (pl.String, pl.Categorical, pl.Enum)):
        return False
    if cells.dtype.is_float() and (cells != cells.floor()).any():
        return False
    if cells.dtype == pl.String and not is_named_as_id(cells.name):
        fractions = cells.head(_ROWS_SAMPLED).str.contains(r"^\W*\d[\d,]*[.,]\d+\s*[^\d\s]*$")
        if 2 * fractions.sum() > fractions.count():
            return False  # they are measurements, in a file as in a frame
    least = _LEAST_NAMED_GROUPS if is_named_as_id(cells.name) else MANY_VALUES
    if (
        cells.dtype.is_integer()
        and cast(int, cells.max() or 0) - cast(int, cells.min() or 0) < least - 1
    ):
        return False  # much quicker than counting its values
    return least <= cells.n_unique() < len(cells) and not holds_dates(cells)


def _without_filler(groups: Ints) -> Ints:
    """One value in most of the pairs is a filler, such as 0 or "unknown", and names nobody."""
    sizes = np.bincount(groups + 1, minlength=2)[1:]
    pairs = sizes * (sizes - 1.0)
    is_filler = sizes.max() > _MOST_VISITS and pairs.max() > _FILLER_PAIRS * pairs.sum()
    return np.where(groups == sizes.argmax(), -1, groups) if is_filler else groups


def find_group(cases: Labelled, candidates: Sequence[str], questions: Sequence[str]) -> str | None:
    """The column of repeating ids whose rows are most alike, if there is one."""
    labels, likeness = cases.labels[:_ROWS_SEARCHED].astype(np.int64), {}
    head, others = cases.table.frame.head(_ROWS_SEARCHED), None
    for name in (name for name in candidates if _may_name_groups(head[name])):
        groups, is_named = _without_filler(_ranks(head[name])), is_named_as_id(name)
        within, anyone = _pairs(groups, labels), _pairs(0 * labels, labels)
        alike = _agreement(within, anyone)
        if within[1] < (1 if is_named else _LEAST_PAIRS) or not (is_named or alike > _ALIKE_LABELS):
            continue
        if others is None:
            others = list(_others(cases, questions))
        answers = _answers_alike(groups, labels, [v for v in others if (v != groups).any()])
        # Neighbouring values of a measurement share their label too, and neighbouring ids do not.
        apart = _agreement(within, anyone, _pairs(groups // 2, labels) - within)
        are_visits = apart > _SAME_LABELS and len(groups) <= _MOST_VISITS * (groups.max() + 1)
        if (
            max(alike, answers) > _ALIKE_IF_NAMED
            if is_named
            else answers > _ALIKE_ANSWERS or are_visits
        ):
            likeness[name] = (is_named, within[1])
    return max(sorted(likeness), key=likeness.__getitem__, default=None)


def grouped(cases: Labelled, column: str | None) -> Labelled:
    """The cases with the groups in this column. A row with none is a group of its own."""
    if column is None:
        return cases
    groups: Ints = cases.table.labels(column, ask=False)[1].astype(np.int64)
    if is_named_as_id(column) and groups.max() >= MANY_VALUES:
        groups = _without_filler(groups)
    groups = np.where(groups < 0, groups.max() + 1 + np.arange(len(groups)), groups)
    if groups.min() == groups.max():
        raise DecibanError(f"{quoted(column)} has one value, so nothing can be held out by it.")
    return replace(cases, groups=groups)


def counted_once(cases: Labelled, questions: Sequence[str]) -> Labelled:
    """The cases with each group's weights divided by its design effect (Moulton, 1990).

    Rows that share their label, as a patient's do, come to one case. A site's come to more.
    """
    if cases.groups is None:
        return cases
    labels, head = cases.labels.astype(np.int64), slice(_ROWS_SEARCHED)
    alike = _agreement(_pairs(cases.groups, labels), _pairs(0 * labels, labels))
    answers = _answers_alike(cases.groups[head], labels[head], list(_others(cases, questions)))
    correlation = round(min(max(alike, answers, 0), 1) ** 2, 3)
    sizes = totals_by(cases.groups, cases.weights)[cases.groups]
    design_effect = 1 + np.maximum(sizes - 1, 0) * correlation
    return replace(cases, weights=cases.row_weights / design_effect, are_counts=False)
