"""Weighing the digits of some numbers, all together or group by group."""

from collections.abc import Sequence
from dataclasses import replace
from numbers import Integral
from typing import Any, Unpack

from deciban.core.errors import DecibanError, at, listed, quoted
from deciban.core.numbers import parse_number, readings
from deciban.core.options import option
from deciban.core.progress import Progress, no_progress
from deciban.factors.inputs import concentrations_of
from deciban.forensics.columns import Options, as_table, opened, rows_by_group
from deciban.forensics.digits.codes import named_as
from deciban.forensics.digits.finding import DigitFinding
from deciban.forensics.digits.leading import LEADING
from deciban.forensics.digits.precision import MAX_DECIMALS, NumberColumn
from deciban.forensics.digits.sample import DigitSample
from deciban.forensics.digits.trailing import LastDigits
from deciban.forensics.finding import InapplicableError
from deciban.forensics.priors import digit_priors, digit_test_name
from deciban.forensics.ranking import Ranking
from deciban.tables.cells import as_text
from deciban.tables.table import Table

PLACES = {p.name: p for p in (LastDigits("last", 1), LastDigits("last-two", 2), *LEADING)}


class DigitOptions(Options, total=False):
    """The keywords of `digits` and `rank_digits`."""

    columns: str | Sequence[str] | None
    limit: float | str | None
    decimals: int | None
    as_written: bool
    concentration: float | None
    other_concentration: float | None


def _column_names(table: Table, asked: list[str], by: str | None) -> list[str]:
    if asked:
        # Commas part several names, unless a column has them in its own.
        names = [
            table.find(n)
            for text in asked
            for n in ([text] if table.has(text) else text.split(","))
        ]
        if len(set(names)) < len(names):
            raise DecibanError("A column is named twice, which would count its digits twice.")
        return names
    names = [name for name in table.columns if by is None or name != table.find(by)]
    heads = {name: as_text(table.frame[name].drop_nulls().head(200)) for name in names if names[1:]}
    numeric = [
        n for n, cells in heads.items() if 2 * sum(map(bool, map(readings, cells))) > len(cells)
    ]
    if len(numeric := [name for name in numeric if not named_as(name)] or numeric or names) != 1:
        raise DecibanError(
            f"{table.name}: name the columns to test with {option('columns')}. "
            f"Choose from: {listed(numeric)}."
        )
    return numeric


def _sample(values: Any, test: str | None, by: str | None, options: Any) -> DigitSample:
    asked, limit, decimals = (options.pop(key, None) for key in ("columns", "limit", "decimals"))
    as_written, concentration = options.pop("as_written", False), options.pop("concentration", None)
    other = options.pop("other_concentration", None)
    place = PLACES[digit_test_name(test, limit)]
    rule, reading = opened(digit_priors(place.name, concentration), options)
    if limit is not None:
        with at(option("limit")):
            if "limit" not in rule.names:
                raise DecibanError("it is for the test first-two or first, with no concentration.")
            if not 1e-100 < (limit := parse_number(limit)) < 1e100:
                raise DecibanError(f"a limit is an amount above 0, not {limit:g}.")
    is_whole = isinstance(decimals, Integral)
    if decimals is not None and not (is_whole and abs(decimals) <= MAX_DECIMALS):
        span = f"from -{MAX_DECIMALS} to {MAX_DECIMALS}"
        raise DecibanError(f"decimals is a whole number {span}, not {quoted(decimals)}.")
    if decimals is not None and as_written:
        raise DecibanError(f"Give {option('decimals')} or {option('as_written', True)}, not both.")
    with at("concentration"):
        if concentration is not None and (concentration := parse_number(concentration)) < 1:
            raise DecibanError(f"it is at least 1 (or inf, for exact), not {concentration:g}.")
    other = None if other is None else concentrations_of(other, 1, "other_concentration")[0]
    decimals = None if decimals is None else int(decimals)
    asked = [asked] if isinstance(asked, str) else list(map(str, asked or ()))
    table = as_table(values, "values", [*asked, by], reading)
    names = _column_names(table, asked, by)
    columns = [
        place.read(NumberColumn(table, n, decimals, as_written), len(names) > 1) for n in names
    ]
    return DigitSample(table, place, columns, rule, limit, concentration, other, slice(None))


def digits(values: Any, test: str | None = None, **options: Unpack[DigitOptions]) -> DigitFinding:
    """Weigh chance against named theories of how some numbers came about.

    `values` is a list, array or Series of numbers or of text, or a table (a frame or a path) whose
    `columns` are pooled. `test` is "last" (the default) or "last-two", for which chance is even, or
    "first", "second" or "first-two", for which it is near Benford's law. "first" and "first-two"
    also look for piles and repeated amounts, more sharply under a known `limit`. The result's
    `leads` say what to look at. docs/forensics.md has the theories and the other options.

    Values that the test does not fit are left out and counted. Values that lie too close together,
    dates, clock times and serial numbers raise `InapplicableError`.

    >>> finding = digits([f"{10 * (37 * i % 900 + 100) + 5 * (i % 2)}" for i in range(200)])
    >>> finding.verdict, finding.flagged, finding.counts["5"]
    ('rounded', False, 100)
    """
    return DigitFinding(_sample(values, test, None, options))


def rank_digits(
    table: Any,
    by: str,
    test: str | None = None,
    *,
    progress: Progress = no_progress,
    **options: Unpack[DigitOptions],
) -> Ranking:
    """Weigh the digits of each group of a table's rows, as `digits` does, and rank the groups.

    They are ranked by `suspicion_db`, so a group that merely rounds does not lead. Groups of fewer
    than 30 values come last, unless flagged. Those that the test does not fit are `refused`.

    >>> amounts = [1000 + 37 * i for i in range(100)] + [1007 + 30 * i for i in range(100)]
    >>> rank_digits({"clerk": ["Ann"] * 100 + ["Bob"] * 100, "amount": amounts}, "clerk").flagged
    ('Bob',)
    """
    whole = _sample(table, test, by, options)
    findings, refused, groups = {}, {}, rows_by_group(whole.table, by)
    for done, (group, rows) in enumerate(groups.items()):
        progress(done / len(groups))
        try:
            findings[group] = DigitFinding(replace(whole, chosen=rows))
        except InapplicableError as error:
            refused[group] = error.cause
    if not findings:
        reasons = (f"{group}: {reason}" for group, reason in refused.items())
        raise InapplicableError(f"No group can be weighed. {next(reasons, 'There are no rows.')}")
    names = listed(column.name for column in whole.columns)
    title = f"{whole.place.title.capitalize()} of {names}, by {whole.table.find(by)}"
    return Ranking(title, findings, whole.table.account, refused, whole=whole)
