"""`counts` from the rows of a table. The module `from_tables` describes the shared arguments."""

import re
from collections.abc import Sequence
from typing import Any, Unpack, cast

import numpy as np

from deciban.core.arrays import Floats
from deciban.core.errors import DecibanError, check_limit, quoted
from deciban.core.labels import natural_key
from deciban.core.options import option
from deciban.factors.base.monitoring import accumulate
from deciban.factors.experiment.observations import Observations
from deciban.factors.rows.groups import positions_in
from deciban.factors.rows.source import Columns, RowOptions, Source, whole_numbers
from deciban.factors.rows.units import names_a_person, repeated_unit
from deciban.factors.shares.categories import (
    MAX_CATEGORIES,
    CountsFactor,
    CountsSettings,
    Shares,
    StatedShares,
    names_and_values,
)
from deciban.tables.table import Table

_COUNT_NAME = re.compile(r"(?i)^(n|#)$|^n[ _]|count|freq|total|tally|votes|cases|number of|qty")
_MOST_CODES = 12
_ALIKE_P = 0.01


class CountsRows(CountsSettings, RowOptions, total=False):
    """The other arguments of `counts_from_table`."""


def counts_from_table(
    table: Any,
    column: Columns = None,
    by: str | None = None,
    *,
    expected: Shares | None = None,
    categories: Sequence[str] | None = None,
    independent: bool = False,
    **options: Unpack[CountsRows],
) -> CountsFactor:
    """`counts` of a column of categories, or of a column of counts whose categories are in `by`.

    The categories are `categories`, the names in `expected`, or else those that occur. A stream
    must name them, and so should any data in which one may never turn up. Rows of one person
    that are alike are refused, unless they are said to be `independent`.

    >>> counts_from_table({"roll": [1, 2, 6, 6, 6, 6]}, categories="123456").observed
    [1, 1, 0, 0, 0, 4]
    """
    source = Source(table, column, (by,), options)
    name = source.column()
    labelled = name if by is None else by
    names = names_and_values(expected)[0] if categories is None else list(map(str, categories))
    if by is not None and categories is None and source.whole:
        _refuse_two_variables(source.first, name, by)
    if by is not None and source.whole:
        _refuse_missing_counts(source.first, name, by)
    if names is None:
        if not source.whole:
            raise DecibanError(
                f"A stream cannot show every category. Name them with {option('categories')}."
            )
        names = _categories_seen(
            source.first, labelled, expected is not None, tallied=by is not None
        )
        if by is None:
            source.notes.append("Only categories that occur are counted. Name any others.")
    comparison = StatedShares(names, expected, **cast(CountsSettings, options))

    if by is None and source.whole and not independent and any(map(names_a_person, source.spare)):
        _refuse_repeated_people(source, positions_in(source.first, name, names))

    def rows_of(batch: Table) -> Floats:
        tallies = np.ones(batch.height) if by is None else whole_numbers(batch, name)
        return np.stack([positions_in(batch, labelled, names), tallies])

    found = accumulate(comparison, map(rows_of, source.tables()), source.monitoring(source.periods))
    return source.finished(CountsFactor(comparison, *found))


def _refuse_repeated_people(source: Source, category: Floats) -> None:
    commonest = np.bincount(category[~np.isnan(category)].astype(np.intp), minlength=1).argmax()
    zeros = np.zeros(len(category))
    rows = Observations(zeros, (category == commonest) + 0 * category, zeros + 1)
    if found := repeated_unit(source, rows, np.arange(len(category)), _ALIKE_P):
        raise DecibanError(
            f"{source.first.name}: rows that share a value of {quoted(found[0])} are alike, and "
            "counts must be independent. Keep one row for each; or weigh one category's share with "
            "`proportion`, which counts each once; or take the rows as they are with "
            f"{option('independent', True)}."
        )


def _refuse_missing_counts(table: Table, column: str, by: str) -> None:
    (labels, codes), is_known = table.labels(by), ~np.isnan(table.numbers(column))
    for code in np.setdiff1d(codes[codes >= 0], codes[is_known])[:1]:
        raise DecibanError(
            f"{table.place(column, (codes == code).argmax())}: the count of {quoted(labels[code])} "
            "is missing, which is not 0. Write it, or delete the row."
        )


def _refuse_two_variables(table: Table, column: str, by: str) -> None:
    """Where categories repeat beside a column of a few codes, a row is one observation."""
    check_limit(table.text(by).n_unique(), MAX_CATEGORIES, "categories")
    if (cells := table.text(column).drop_nulls()).n_unique() > _MOST_CODES:
        return
    codes = [code for code in cells.unique() if not table.is_missing(code)]
    is_coded = len(codes) < len(cells) and not _COUNT_NAME.search(column)
    is_named = not any(any(map(str.isdigit, code)) for code in codes)
    if table.text(by).n_unique() < table.height and (is_coded or is_named):
        raise DecibanError(
            f"{table.name}: {quoted(column)} and {quoted(by)} look like two variables, with a row "
            "for each observation. To weigh whether they are related, use `contingency`. If "
            f"{quoted(column)} holds counts to add up, confirm it by listing "
            f"{option('categories')}."
        )


def _categories_seen(table: Table, column: str, has_shares: bool, *, tallied: bool) -> list[str]:
    check_limit(table.text(column).n_unique(), MAX_CATEGORIES, "categories")
    names = table.labels(column)[0]
    if tallied:
        return names
    if has_shares:
        raise DecibanError(
            "Rows give the categories no order to match the expected shares to. Name each share "
            f"(NAME=SHARE), or list the categories with {option('categories')}."
        )
    if len(names) == table.height > 1:
        raise DecibanError(
            f"{table.name}: no value of {quoted(column)} occurs twice. If it holds counts, name "
            f"the categories' column with {option('by')}; if not, list them all with "
            f"{option('categories')}."
        )
    return sorted(names, key=natural_key)
