"""Piles: ranges in which the density of amounts steps up, and then down again.

Chance may have one step anywhere, where records begin or a policy changes, so a range weighs
little more than the weaker of its two. It may have a smooth hump, so the edges must be sharp. Now
and then it has whole piles too, such as tariffs, so a clear pile weighs by its rows alone.
"""

import math
from typing import Any, NamedTuple

import numpy as np

from deciban.core.arrays import Bools, Floats, Ints
from deciban.core.special import normal_below
from deciban.core.units import DB_PER_NAT
from deciban.forensics.digits.leads import LEAST_SHARE, MOST_LEADS, Lead
from deciban.forensics.digits.magnitudes import BIN_STARTS, Magnitudes
from deciban.forensics.digits.steps import LEAST_STEP, STRIPS, Steps
from deciban.forensics.priors import PLANT_PRIORS

# The widths of a pile, in bins. Its prior is flat in their logarithm, and over so many decades.
_WIDTHS, _DECADES = np.c_[1:51], 3
# How often honest amounts have one of a pile's two steps, and how often a hump fills its range.
_LONE_STEP, _HUMP = 0.15, 4e-4
# Honest piles are rare, and large ones rarer in proportion: the most odds for each row in excess.
_ODDS_PER_ROW = 300


class Pile(NamedTuple):
    """The edges of a pile, its Bayes factor from its shape, and the most that its size allows."""

    start: int
    end: int
    odds: float
    most_odds: float
    lead: Lead | None


class PileSearch:
    """Every range weighed as a pile. Arrays are by width and upper edge.

    `prior` is that of this way to count the rows, among those that are tried.
    """

    def __init__(self, magnitudes: Magnitudes, limit: float | None, prior: float) -> None:
        self.magnitudes, self._steps = magnitudes, Steps(magnitudes)
        self._starts = np.maximum(np.arange(magnitudes.edges.size) - _WIDTHS, 0)
        self._is_stated, steps = magnitudes.edges == limit, self._steps
        self._limit_prior = np.where(self._is_stated, 1, magnitudes.round_limits / _DECADES)
        # A few rows are no pile, unless they are under a stated limit.
        held, height = self._inside(magnitudes.rows), self._weaker(steps.heights, -steps.heights)
        spare = held * -np.expm1(-height.clip(0)) - LEAST_SHARE * magnitudes.values.total
        is_large = np.maximum(normal_below(spare / np.sqrt(held + 1)), self._is_stated)
        odds = self._odds() * is_large * self._can_be_a_pile() * prior
        # A lump that is beyond luck is shown, whatever its shape, unless it is the column's bulk.
        floor = np.maximum(4 * np.sqrt(steps.variances), 3 * LEAST_STEP)
        is_sure = self._weaker(steps.heights - floor, -steps.heights - floor) > 0
        is_sure &= (is_large > 0.5) & (held < magnitudes.values.total / 2)
        self.piles, self._by_end = self._take_likeliest(odds, is_sure), odds.sum(0, dtype=float)
        for pile in self.piles:
            self._by_end[pile.end] += pile.odds

    def _can_be_a_pile(self) -> Bools:
        """A heap against a floor is none, nor one against a ceiling of 100% or at no limit."""
        rows, edges = self.magnitudes.rows, self.magnitudes.edges
        is_limit = (self._limit_prior > 0) & ~np.isin(edges, (1, 100))
        has_more = rows.take(np.arange(rows.size) + 5, mode="clip") < rows[-1]
        return np.asarray(
            (rows.take(self._starts - 5, mode="clip") > 0) & (has_more | is_limit) | self._is_stated
        )

    def _odds(self) -> Floats:
        """Each range's Bayes factor times its prior, of which half is at limits."""
        # The odds that an edge is honest, by the mixture of the strips that fit inside the range.
        up, down = self._at_ends(1, *np.c_[1 : STRIPS.size + 1] / self._steps.odds.cumsum(axis=1))
        honest = (1 - 2 * _LONE_STEP) * up * down + _LONE_STEP * (up + down) + 1e-25
        # Its sharpness shows in those of a quarter of the width. Amounts may climb to a limit.
        rise, fall = self._at_ends(4, *np.exp(-np.maximum.accumulate(self._steps.sharpness, 1)))
        odds = 1 / (BIN_STARTS.size * _DECADES * (honest + _HUMP * np.maximum(rise, fall) ** 2))
        odds += self._limit_prior.astype(np.float32) / (honest + _HUMP * fall)
        return np.asarray(odds * (1 / _WIDTHS / (1 / _WIDTHS).sum()).astype(np.float32))

    def _inside(self, running: Floats | Ints) -> Any:
        return (running - running.take(self._starts)).astype(np.float32)

    def _at_ends(self, parts: int, up: Floats, down: Floats) -> tuple[Floats, Floats]:
        """From figures by strip and edge, those at each range's ends, in one of its parts."""
        strips = np.maximum(np.searchsorted(STRIPS[:, 0], _WIDTHS[:, 0] / parts, "right") - 1, 0)
        # Short floats keep these large arrays in the processor's cache.
        up, down = np.clip([up, down], -1e15, 1e15).astype(np.float32)
        padded = np.pad(up, ((0, 0), (_WIDTHS.size, 0)), "edge")
        shifted = np.lib.stride_tricks.sliding_window_view(padded, up.shape[1], axis=1)
        return shifted[strips, _WIDTHS.size - _WIDTHS[:, 0]], down[strips]

    def _weaker(self, up: Floats, down: Floats) -> Floats:
        return np.minimum(*self._at_ends(1, up, down))

    def _take_likeliest(self, odds: Floats, is_sure: Bools) -> list[Pile]:
        """The ranges whose rows most exceed the rate around them, with the odds of all near."""
        places, piles = np.nonzero(is_sure | (odds > 0.02)), list[Pile]()
        magnitudes, starts, ends = self.magnitudes, self._starts[places], places[1]
        reach = (ends - starts).clip(10, 20)
        marks = np.clip([starts - reach, starts, ends, ends + reach], 0, magnitudes.edges.size - 1)
        spread, room = (np.diff(t[marks], axis=0) for t in (magnitudes.spread, magnitudes.room))
        tilts = np.exp(np.c_[[1, -1]] * magnitudes.slopes[ends] * (room[::2] + room[1]) / 2)
        by_side = (spread[::2] + 0.5) / (room[::2] + 1e-9) * tilts * room[1] + 1e-9
        lower, higher = np.sort(by_side, axis=0)
        # Where one side has fallen away, as above a cap, the other shows what to expect.
        expected = np.where(2 * lower > higher, (lower + higher) / 2, higher)
        seen = np.maximum(spread[1], expected)
        fits = seen * np.log(seen / expected) - seen + expected
        fits += np.log1p(BIN_STARTS.size * _DECADES * self._limit_prior[ends])
        while len(piles) < MOST_LEADS and fits.any():
            start, end = int(starts[best := fits.argmax()]), int(ends[best])
            near = (self._starts < end) & (np.arange(odds.shape[1]) > start)
            total = float(odds[near].sum()) + 1e-30
            rows = int(magnitudes.rows[end] - magnitudes.rows[start])
            odds[near], fits[near[places]] = 0, 0
            # The higher side may be a plant as well.
            most = _ODDS_PER_ROW * max(rows - lower[best], 1) * total / (1 + total)
            (low, high), usual = magnitudes.edges[[start, end]].tolist(), float(expected[best])
            money = magnitudes.values.sum_between(low, high) - usual * (low + high) / 2
            weight_db = -DB_PER_NAT * math.log(1 / total + 1 / (most + _ODDS_PER_ROW))
            limit = high if self._limit_prior[end] else None
            lead = Lead("pile", low, high, limit, rows, usual, rows - usual, money, weight_db)
            is_shown = is_sure[places][best] or (total > 1 and rows > usual + 4 * usual**0.5)
            piles.append(Pile(start, end, total, most, lead if is_shown else None))
        return piles

    @property
    def shape_odds(self) -> dict[str, float]:
        """The Bayes factors of one pile under a limit, and of one elsewhere or several anywhere."""
        at_limit = self._is_stated if self._is_stated.any() else self._limit_prior > 0
        # Each further pile halves the prior. One too faint to see makes no second.
        several = np.poly([0, *(-pile.odds / 2 for pile in self.piles if pile.odds > 1)])[2:].sum()
        return {"limit": self._by_end @ at_limit, "piles": (self._by_end @ ~at_limit + several) / 2}

    @property
    def theory_odds(self) -> dict[str, float]:
        """The `shape_odds`, against a chance that may have piles of its own."""
        found, most = self.shape_odds, _ODDS_PER_ROW + sum(pile.most_odds for pile in self.piles)
        mixed = np.average(list(found.values()), weights=[PLANT_PRIORS[name] for name in found])
        return {name: odds / (1 + mixed / most) for name, odds in found.items()}

    def largest_hidden(self) -> float:
        """The most rows that a pile could hold, at 99%, within a fifth of its top or the limit."""
        steps, magnitudes = self._steps, self.magnitudes
        margin = 2.576 * np.sqrt(steps.variances + steps.scale**2)
        heights = self._weaker(margin + steps.heights, margin - steps.heights).clip(0)
        hidden = self._inside(magnitudes.rows) - self._inside(magnitudes.spread) * np.exp(-heights)
        return float((hidden[:, self._is_stated] if self._is_stated.any() else hidden)[:20].max())
