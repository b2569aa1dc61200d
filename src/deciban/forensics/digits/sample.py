"""The values that a digit test weighs, and the rows that they come from."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import polars as pl

from deciban.core.arrays import Ints
from deciban.core.errors import listed
from deciban.core.labels import find_name
from deciban.core.stopping import DecisionRule
from deciban.forensics.digits.distinct import Distinct
from deciban.forensics.digits.leads import Lead
from deciban.forensics.digits.places import FATES, DigitPlace, KeyedColumn, Survey
from deciban.forensics.finding import InapplicableError
from deciban.tables.frames import unmixed
from deciban.tables.table import Table


def left_out_text(left_out: dict[str, int]) -> str:
    """The values left out, in words: "3 missing, 2 too short"."""
    return listed(f"{count:,} {reason.replace('_', ' ')}" for reason, count in left_out.items())


@dataclass(frozen=True)
class DigitSample:
    """The `chosen` rows of some columns as one test reads them, and how to weigh them."""

    table: Table
    place: DigitPlace
    columns: Sequence[KeyedColumn]
    rule: DecisionRule
    limit: float | None
    concentration: float | None
    other_concentration: float | None
    chosen: Ints | slice

    @property
    def step(self) -> float:
        """The amount between neighbouring keys."""
        return min(column.step for column in self.columns)

    @property
    def precision(self) -> dict[str, str]:
        """How the last digits of each column were found."""
        return {column.name: column.precision.note for column in self.columns if column.precision}

    @cached_property
    def _unfit(self) -> tuple[Ints, Ints]:
        """The positions of the values that the test does not fit, and their fates."""
        fates = np.concatenate([column.fates[self.chosen] for column in self.columns])
        return (at := np.flatnonzero(fates != 0)), fates[at]

    @cached_property
    def left_out(self) -> dict[str, int]:
        """How many values the test does not fit, by reason."""
        return {FATES[fate]: n for fate, n in enumerate(np.bincount(self._unfit[1]).tolist()) if n}

    def values(self) -> Distinct:
        """The values that the test fits. They are refused if there are none, or they crowd."""
        keys, unfit = np.concatenate([c.keys[self.chosen] for c in self.columns]), self._unfit[0]
        if unfit.size == keys.size:
            remedy = " Weigh short numbers with counts, or in order with sequence."
            raise InapplicableError(
                f"No value is fit for a test of {self.place.title}: "
                f"{left_out_text(self.left_out) or 'there are no rows'}."
                + remedy
                * ("too_short" in self.left_out)
            )
        # Sorting the unfit to the end is quicker than picking out the rest.
        keys[unfit] = np.inf if keys.dtype.kind == "f" else np.iinfo(keys.dtype).max
        keys.sort()
        values = Distinct.of_sorted(keys[: keys.size - unfit.size])
        if self.limit is None:  # a pile under a known limit needs no law of digits
            self.place.check_spread(values, self.step)
        return values

    def survey(self, values: Distinct) -> Survey:
        """The digits to weigh, and chance's account of them."""
        if self.concentration is None:
            survey = self.place.survey(values, self.step, self.limit)
        else:
            survey = Survey(self.place.counts(values), self.place.shares, self.concentration)
        if any(column.precision and column.precision.zeros_lost for column in self.columns):
            # Give the cells that end in 0 the mean count of the others, so that they say nothing.
            survey.counts[::10] = survey.counts.reshape(-1, 10)[:, 1:].mean()
        return survey

    def rows(self, leads: Sequence[Lead], digits: Sequence[str | int]) -> pl.DataFrame:
        """The table's rows that lie in these leads or have these digits, one after another."""
        table, place, labels = self.table, self.place, pl.Series(self.place.labels)
        named = [digits] if isinstance(digits, str | int) else digits
        wanted = [find_name(str(d).zfill(len(labels[0])), place.labels, "digit") for d in named]
        found = []
        for column in self.columns:
            at = np.arange(table.height)[self.chosen][column.fates[self.chosen] == 0]
            amounts = place.amounts(keys := column.keys[at], column.step)
            cells = place.cells(keys) if at.size else at
            tests = [lead.holds(amounts) for lead in leads]
            tests += [cells == place.labels.index(label) for label in wanted]
            ranks = np.select(tests or [at < 0], range(len(tests) or 1), -1)
            rows = pl.DataFrame({"rank": ranks, "at": at, "digits": cells}).filter(ranks >= 0)
            found.append(rows.with_columns(source_column=pl.lit(column.name)))
        rows = pl.concat(found).sort("rank", "at", maintain_order=True)
        own, numbers = unmixed(table.frame[rows["at"]]), table.row_numbers.gather(rows["at"])
        added = {
            "source_row": numbers,
            "source_column": rows["source_column"],
            "digits": labels.gather(rows["digits"]),
        }
        for position, (name, series) in enumerate(added.items()):
            while name in own.columns:
                name = f"_{name}"
            own = own.insert_column(position, series.rename(name))
        return own
