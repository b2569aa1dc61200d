"""Where rows come from: a whole table in its order, or the batches of a stream."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace
from itertools import chain
from typing import Any, TypeVar, cast

import numpy as np
import polars as pl

from deciban.core.arrays import Floats, Ints
from deciban.core.errors import DecibanError, at, listed, quoted
from deciban.core.options import option
from deciban.factors.base.bayes_factor import BayesFactor
from deciban.factors.base.monitoring import Monitoring, OnLook
from deciban.factors.inputs import MAX_COUNT, count_of
from deciban.tables.options import Reading
from deciban.tables.ordering import in_order
from deciban.tables.reading import read_table
from deciban.tables.table import Table

Columns = str | Sequence[str] | None
_Result = TypeVar("_Result", bound=BayesFactor)

# An order column of numbers marks out periods, as dates do, if it has no more values than this.
MOST_NUMBERED_PERIODS = 2_000


class RowOptions(Reading, total=False):
    """How to read the rows, and when to look at the evidence."""

    sequential: bool
    order: str | None
    every: int | None
    watch: bool
    on_look: OnLook | None


def periods_of(keys: pl.Series) -> tuple[Ints, bool]:
    """The rank of each key's calendar day, or else of its number; and whether they are days."""
    keys = keys.dt.date() if keys.dtype == pl.Datetime else keys
    return keys.rank("dense").cast(pl.Int64).to_numpy() - 1, keys.dtype == pl.Date


class Source:
    """The rows for one call. It takes its own keywords out of `options`, and leaves the rest."""

    def __init__(
        self, table: Any, columns: Columns, others: Collection[str | None], options: Any
    ) -> None:
        given = {name: options.pop(name) for name in RowOptions.__annotations__ if name in options}
        reading = cast(Reading, {k: v for k, v in given.items() if k in Reading.__annotations__})
        self.order: str | None = given.get("order")
        self.whole, self.notes = not isinstance(table, Iterator), list[str]()
        self._asked = (
            [columns] if isinstance(columns, str) else list([] if columns is None else columns)
        )
        if self.order is not None and not self.whole:
            raise DecibanError(f"A stream is weighed as it arrives. Leave out {option('order')}.")
        named = [*self._asked, *others, self.order]
        self._rest = (
            read_table(t, named=named, **reading) for t in ([table] if self.whole else table)
        )
        if (first := next(self._rest, None)) is None:
            raise DecibanError("There is nothing to weigh: no rows arrived.")
        self.periods: Ints | None = None
        if self.order is not None and first.height:
            keys = first.sort_keys(self.order)
            positions, (periods, are_days) = in_order(keys), periods_of(keys)
            first, count = first.take(positions), periods.max() + 1
            if count > 1 and (are_days or count <= min(MOST_NUMBERED_PERIODS, first.height - 1)):
                self.periods = periods[positions]
        self.first = self._last = first
        self._early = [first]
        self.used = {first.find(name) for name in named if name is not None}
        self.in_order: bool = given.get("sequential", False) or self.order is not None
        self._monitoring = Monitoring(
            self.in_order, given.get("every"), given.get("watch", False), given.get("on_look")
        )

    def ahead(self) -> Iterator[Table]:
        """The batches from the start, to look into without using them up."""
        yield from list(self._early)
        for table in self._rest:
            self._early.append(table)
            yield table

    def tables(self) -> Iterator[Table]:
        """The batches, once."""
        for self._last in chain(self._early, self._rest):  # noqa: B020
            yield self._last

    def monitoring(self, periods: Ints | None) -> Monitoring:
        """When to look, at rows that fall in these periods."""
        return replace(self._monitoring, periods=periods)

    @property
    def spare(self) -> list[str]:
        """The columns that have no use yet."""
        return [name for name in self.first.columns if name not in self.used]

    def columns(self, expected: int = 1) -> list[str]:
        """The columns named, or else the spare ones if there are just as many as expected."""
        names = [self.first.find(name) for name in self._asked] or self.spare
        if not self._asked and len(names) != expected:
            raise DecibanError(
                f"{self.first.name}: say what to weigh with {option('column')}. Choose from: "
                f"{listed(names)}."
            )
        if len(set(names)) < len(names):
            raise DecibanError(f"The column {quoted(names[0])} is given twice. Name another.")
        self.used |= set(names)
        return names

    def column(self) -> str:
        """The one column to weigh."""
        if len(names := self.columns()) > 1:
            raise DecibanError(f"This takes one {option('column')}, not {len(names)}.")
        return names[0]

    def finished(self, result: _Result) -> _Result:
        """The result, with the notes and the account of how the rows were read."""
        return replace(result, notes=(*self.notes, *result.notes), reading=self._last.account)


def whole_numbers(table: Table, column: str) -> Floats:
    """A column of counts."""
    numbers = table.numbers(column)
    for position in np.flatnonzero((numbers < 0) | (numbers % 1 > 0) | (numbers > MAX_COUNT))[:1]:
        with at(table.place(table.find(column), position)):
            count_of(float(numbers[position]), "the count")
    return numbers
