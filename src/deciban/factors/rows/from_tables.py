"""Bayes factors of rates and means from the rows of a file, a data frame or a stream.

In each function `table` is a path, a data frame or a mapping of columns, or an iterator of those
for rows that arrive in batches. Rows with a missing value are left out, and a caveat counts them.

`unit` names the column of users or subjects, each of whom then counts once. One that is named as
such is found unasked, unless `independent` is set. `covariate` is a measure from before the test,
and `strata` a column within whose values the groups are compared.

`sequential` adds a `trajectory` in the order of the rows, and `order` names a column to sort by
first; if it holds dates, looks come daily. `every` is the number of observations between looks.
`watch` stops reading at the first verdict, and `on_look` hears of the evidence as it grows.
"""

from collections.abc import Collection
from functools import partial
from typing import Any, Unpack, cast

import numpy as np

from deciban.core.arrays import Floats
from deciban.core.errors import DecibanError, at, quoted
from deciban.core.options import option
from deciban.factors.base.monitoring import accumulate
from deciban.factors.experiment.result import ArmsFactor
from deciban.factors.experiment.weigh import rates_of_arms, weigh_experiment
from deciban.factors.inputs import finite_array, successes_in
from deciban.factors.rows.layouts import arranged
from deciban.factors.rows.outcomes import outcomes
from deciban.factors.rows.request import Request
from deciban.factors.rows.source import Columns, RowOptions, Source, whole_numbers
from deciban.factors.shares.one_rate import OneRate, ProportionFactor, ProportionSettings
from deciban.factors.t_test.result import MeansFactor
from deciban.factors.t_test.samples import logs_of, weigh_groups, weigh_values
from deciban.factors.t_test.t_comparison import Layout, MeansSettings
from deciban.factors.two_rates.paired import rate_pair
from deciban.factors.two_rates.result import ABFactor
from deciban.factors.two_rates.separate import ABSettings
from deciban.tables.table import Table


class ProportionRows(ProportionSettings, RowOptions, total=False):
    """The other arguments of `proportion_from_table`."""


class ABRows(ABSettings, RowOptions, total=False):
    """The other arguments of `ab_from_table`."""


class MeansRows(MeansSettings, RowOptions, total=False):
    """The other arguments of `means_from_table`."""


def _successes_and_trials(
    trials: str | None,
    success: object,
    failure: Collection[str],
    whole: bool,
    table: Table,
    column: str,
) -> tuple[Floats, Floats]:
    if trials is None:
        return outcomes(table, column, success, failure, whole), np.ones(table.height)
    if success is not None or failure:
        keyword = "failure" if success is None else "success"
        raise DecibanError(
            f"With {option('trials')} the column holds counts, so leave out {option(keyword)}."
        )
    successes, counts = whole_numbers(table, column), whole_numbers(table, trials)
    for position in np.flatnonzero(successes > counts)[:1]:
        with at(table.place(column, position)):
            successes_in(float(successes[position]), float(counts[position]))
    return successes, counts


def _note_if_unseen(source: Source, success: object, successes: int) -> None:
    if success is not None and not successes:
        source.notes.append(f"No row is {quoted(success)}. Check its spelling.")


def _ask_if_blanks_are_zeros(table: Table, column: str, values: Floats) -> None:
    """Exports leave revenue blank for those who bought nothing, and the buyers alone mislead."""
    gaps = np.isnan(values).sum()
    if not table.height > gaps > table.height / 2 or "" in table.stated_missing:
        return
    if 2 * table.text(column).null_count() > table.height and np.nanmin(values) > 0:
        raise DecibanError(
            f"{table.place(column)}: most cells are blank, and none is 0. Count blanks as 0 with "
            f"{option('blank_as_zero', True)}, or leave them out with {option('missing', [''])}."
        )


def proportion_from_table(
    table: Any,
    column: Columns = None,
    *,
    trials: str | None = None,
    success: str | None = None,
    failure: Collection[str] = (),
    unit: str | None = None,
    independent: bool = False,
    **options: Unpack[ProportionRows],
) -> ProportionFactor:
    """`proportion` of a column of outcomes, or of counts whose totals are in the column `trials`.

    Outcomes are yes or no, true or false, 1 or 0; or else `success` is the value that counts. If
    there are more than two values, `failure` lists those that count against it.

    >>> result = proportion_from_table({"heads": [1] * 12}, sequential=True)
    >>> result.trajectory.first_crossing.size
    11
    """
    source = Source(table, column, (trials, unit), options)
    comparison = OneRate(**cast(ProportionSettings, options))
    request = Request(unit=unit, independent=independent, tallied=trials is not None, rates=True)
    read = partial(_successes_and_trials, trials, success, failure, source.whole)
    data = arranged(source, read, request, [source.column()])
    monitoring = source.monitoring(data.first.period)
    if data.design:
        result: ProportionFactor = weigh_experiment(
            comparison, data.names, data.batches, data.design, monitoring
        )
    else:
        rows = (np.stack([batch.total, batch.count]) for batch in data.batches)
        result = ProportionFactor(comparison, *accumulate(comparison, rows, monitoring))
    _note_if_unseen(source, success, result.successes)
    return source.finished(result)


def ab_from_table(
    table: Any,
    column: Columns = None,
    by: str | None = None,
    *,
    paired: bool = False,
    control: str | None = None,
    treatment: str | None = None,
    trials: str | None = None,
    success: str | None = None,
    failure: Collection[str] = (),
    unit: str | None = None,
    covariate: str | None = None,
    strata: str | None = None,
    independent: bool = False,
    **options: Unpack[ABRows],
) -> ABFactor | ArmsFactor:
    """`ab` of a column of outcomes split `by` another, or of a column for each group.

    `control` names A. Every other group is set against it, unless `treatment` picks one. `paired`
    matches columns row by row, or a long table's rows by their `unit`. `trials`, `success` and
    `failure` are as for `proportion_from_table`.

    >>> table = {"arm": ["old", "new"] * 100, "bought": [0, 1, 0, 1, 0, 0, 1, 1] * 25}
    >>> ab_from_table(table, "bought", by="arm").conclusion
    'Verdict: effect, new has a higher rate than old.'
    """
    source = Source(table, column, (by, trials, unit, covariate, strata), options)
    request = Request(
        by, paired, control, treatment, unit, covariate, strata, independent,
        tallied=trials is not None, rates=True,
    )  # fmt: skip
    read = partial(_successes_and_trials, trials, success, failure, source.whole)
    columns, settings = source.columns(2 if by is None else 1), cast(ABSettings, options)
    if by is None and len(columns) == 1:
        raise DecibanError(
            f"Name the groups' column with {option('by')}, or give {option('column')} for each "
            "group."
        )
    data = arranged(source, read, request, columns)
    monitoring = source.monitoring(data.first.period)
    if data.design:
        pair = rates_of_arms(data.names, settings)
        result: ABFactor | ArmsFactor = weigh_experiment(
            pair, data.names, data.batches, data.design, monitoring
        )
    else:
        comparison = rate_pair(data.pairs is not None, (data.names[0], data.names[1]), settings)
        rows = data.pairs or (np.stack([b.arm, b.total, b.count]) for b in data.batches)
        result = ABFactor(comparison, *accumulate(comparison, rows, monitoring))
        _note_if_unseen(source, success, sum(group.successes for group in result.groups))
    return source.finished(result)


def means_from_table(
    table: Any,
    column: Columns = None,
    by: str | None = None,
    *,
    paired: bool = False,
    control: str | None = None,
    treatment: str | None = None,
    unit: str | None = None,
    covariate: str | None = None,
    strata: str | None = None,
    independent: bool = False,
    total: bool = False,
    blank_as_zero: bool = False,
    log: bool = False,
    **options: Unpack[MeansRows],
) -> MeansFactor | ArmsFactor:
    """`means` of one column, of a column split `by` another, or of a column for each group.

    With `by` or `control`, differences are the treatment less the control, as in `ab_from_table`.
    Three or more groups get an analysis of variance, and each is set against the first.

    A unit counts by the mean of its rows, or with `total` by their sum, as in revenue per user.
    `blank_as_zero` is for amounts that are left blank where there was none.

    >>> table = {"before": [12.1, 11.4, 13.0, 12.6], "after": [11.8, 11.5, 12.2, 12.1]}
    >>> round(means_from_table(table, ["before", "after"], paired=True).t, 2)
    1.99
    """

    def read(batch: Table, name: str) -> tuple[Floats, Floats]:
        values, place = batch.measurements(name), batch.place(name)
        if blank_as_zero:
            values = np.where(batch.text(name).is_null().to_numpy(), 0, values)
        elif by is not None and source.whole:
            _ask_if_blanks_are_zeros(batch, name, values)
        finite_array(np.nan_to_num(values), place)
        return logs_of(values, place) if log else values, np.ones(len(values))

    if total and log:
        raise DecibanError(f"{option('total', True)} cannot go with {option('log', True)}.")
    source = Source(table, column, (by, unit, covariate, strata), options)
    request = Request(
        by, paired, control, treatment, unit, covariate, strata, independent, total=total
    )
    data = arranged(source, read, request, source.columns(2 if paired and by is None else 1))
    monitoring, settings = source.monitoring(data.first.period), cast(MeansSettings, options)
    layout = Layout(
        data.names, (), paired=data.pairs is not None, log=log, has_control=data.has_control
    )
    result: MeansFactor | ArmsFactor
    if data.design:
        result = weigh_groups(data.batches, layout, data.design, monitoring, settings)
    else:
        rows = data.pairs or (np.stack([batch.arm, batch.total]) for batch in data.batches)
        result = weigh_values(rows, layout, monitoring, settings)
    return source.finished(result)
