"""The digits of some numbers, weighed: the leads, the counts, the theories and the rows."""

import math
from collections.abc import Sequence
from functools import cached_property
from typing import Any

import numpy as np
import polars as pl

from deciban.core.phrases import counted
from deciban.core.special import log_beta_below, log_gamma
from deciban.core.units import DB_PER_NAT
from deciban.forensics.digits.distinct import Distinct
from deciban.forensics.digits.leads import MOST_LEADS, Repeat
from deciban.forensics.digits.price_points import PricePoints, without_copies
from deciban.forensics.digits.sample import DigitSample
from deciban.forensics.digits.theories import dirichlet_log_ratio, liking_log_ratio, pair_classes
from deciban.forensics.finding import Finding, innocent_db
from deciban.tables.account import Account


class DigitFinding(Finding):
    """What `digits` returns. Its `leads` say what to look at, and `rows()` fetches that.

    docs/forensics.md describes the other fields.
    """

    view = "digits"
    json_names = (
        "leads", "ruled_out_share", "limit", "test", "columns", "effective_size", "concentration",
        "excess", "departure", "departure_by_luck", "mean_absolute_deviation", "pairs", "left_out",
        "precision", "repeats",
    )  # fmt: skip

    def __init__(self, sample: DigitSample, values: Distinct | None = None) -> None:
        self.sample, self.values, place = sample, values or sample.values(), sample.place
        self.survey = survey = sample.survey(self.values)
        ratios, names = np.zeros(len(sample.rule.names)), sample.rule.names
        for position, name in enumerate(names[1:], 1):
            if name == "other" and sample.other_concentration is not None:
                ratios[position] = dirichlet_log_ratio(survey, sample.other_concentration)
            elif name not in survey.plant_odds:
                ratios[position] = liking_log_ratio(place, name, survey)
        # Rows are planted among honest ones, so a ledger's rounding must not outweigh a plant.
        honest = innocent_db(sample.rule, ratios) / DB_PER_NAT
        for name in survey.plant_odds.keys() & names:
            ratios[names.index(name)] = honest + math.log(survey.plant_odds[name] + 1e-6)
        scope = f"{place.title} of {counted(self.values.total, 'value')}"
        super().__init__(
            sample.rule, ratios, place.labels, place.counts(self.values), scope, place.shares
        )
        self.test, self.limit, self.leads = place.name, sample.limit, survey.leads
        self.columns, self.left_out = tuple(c.name for c in sample.columns), sample.left_out
        self.effective_size, self.concentration = float(survey.counts.sum()), survey.concentration
        self.precision = sample.precision
        self.mean_absolute_deviation = float(np.abs(self.tally / self.size - place.shares).mean())
        self.departure = self.mean_absolute_deviation * len(place.labels) / 2

    @property
    def reading(self) -> Account:
        """How the table was read."""
        return self.sample.table.account

    @cached_property
    def verdict(self) -> str | None:
        """The theory that has met its threshold. It is never `chance` while there is a lead."""
        return None if (verdict := super().verdict) == "chance" and self.leads else verdict

    @cached_property
    def ruled_out_share(self) -> float | None:
        """The data rule out, at 99%, a plant of more than this share; None if they are flagged."""
        if self.survey.largest_hidden and "piles" in self.rule.names:
            share = self.survey.largest_hidden() / self.size
        else:  # Wilson's upper limit for each digit, with half a row to spare
            size = 1 / (1 / max(self.effective_size, 1) + 1 / self.concentration)
            seen, pull = np.minimum(self.tally / self.size + 0.5 / size, 1), 2.326**2 / size
            most = (seen + pull / 2 + np.sqrt(pull * (seen * (1 - seen) + pull / 4))) / (1 + pull)
            share = float(((most - self.shares) / (1 - self.shares)).max())
        return share if share < 0.5 and not self.flagged else None

    @property
    def departure_by_luck(self) -> float:
        """The mean `departure` under exact chance, by de Moivre's formula for a binomial."""
        hits, shares = np.floor(self.size * self.shares) + 1, self.shares
        log_ways = (
            math.lgamma(self.size) - log_gamma(hits) - log_gamma(misses := self.size - hits + 1)
        )
        return float(np.exp(log_ways + hits * np.log(shares) + misses * np.log1p(-shares)).sum())

    @property
    def excess(self) -> tuple[str, ...]:
        """The digits that are a tenth or more too common, and beyond luck, the clearest first."""
        counts, expected = self.tally, self.size * self.shares
        order = np.argsort((expected - counts) / np.sqrt(expected), kind="stable")
        marked = counts >= 1.1 * expected
        for cell in np.flatnonzero(marked):
            by_luck = log_beta_below(counts[cell], self.size - counts[cell] + 1, self.shares[cell])
            marked[cell] = by_luck < math.log(0.05 / counts.size)
        # A departure spread over many digits has no one that is beyond luck.
        marked[order[0]] |= self.flagged
        return tuple(self.labels[cell] for cell in order[marked[order]])

    @property
    def pairs(self) -> dict[str, dict[str, float]]:
        """For the last two digits, the observed and expected repeated and adjacent pairs."""
        return {
            name: {"observed": int(self.tally[cells].sum()), "expected": self.size * cells.mean()}
            for name, cells in (pair_classes() if self.test == "last-two" else {}).items()
        }

    @cached_property
    def repeats(self) -> tuple[Repeat, ...]:
        """Up to ten repeated values, those furthest above their neighbours first."""
        place, step, values = self.sample.place, self.sample.step, self.values
        if not (points := PricePoints(values, times_usual=3)).at.size:
            points = PricePoints(values, times_usual=1)
        top = np.argsort(-points.copies, kind="stable")[:MOST_LEADS]
        keys, times = values.keys[points.at[top]], values.times[points.at[top]].tolist()
        texts, usual = [place.spell(key, step) for key in keys], (1.0 * points.usual[top]).tolist()
        return tuple(map(Repeat, place.amounts(keys, step).tolist(), texts, times, usual))

    @cached_property
    def without_repeats(self) -> "DigitFinding | None":
        """The finding with each copied value counted as its neighbours are; None if none is."""
        values = without_copies(self.values)
        return None if values is self.values else DigitFinding(self.sample, values)

    def rows(self, digits: Sequence[str | int] | None = None) -> pl.DataFrame:
        """The rows to look at, as a Polars frame, or those that have these digits.

        By default they are the rows of the `leads` and, if there are none or a liking for digits
        is flagged, those of the digits in `excess`. The table's own columns come after
        `source_row`, `source_column` and `digits`.
        """
        if digits is not None:
            return self.sample.rows((), digits)
        liking = self.flagged and self.best_rival not in self.survey.plant_odds
        return self.sample.rows(self.leads, self.excess if liking or not self.leads else ())

    def json_fields(self) -> dict[str, Any]:
        brief = ("size", "counts", "weight_db", "suspicion_db", "flagged", "verdict", "leader")
        without = self.without_repeats and {n: getattr(self.without_repeats, n) for n in brief}
        return super().json_fields() | {"without_repeats": without}
