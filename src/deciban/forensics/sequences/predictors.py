"""Predictors that learn as they go, and their likelihoods at chosen points of some sequences.

Each one turns the next symbol into an outcome (itself, whether it repeats, its step) whose shares
under chance are known, and learns those shares anew in each context. Its probabilities therefore
sum to 1 at every step, which is what makes the running evidence safe to stop at.
"""

from collections.abc import Sequence

import numpy as np

from deciban.core.arrays import Bools, Floats, Ints
from deciban.factors.dirichlet import log_dirichlet_likelihood, log_scaled_tail

# Prior counts for each outcome, on average: a strong habit, a moderate one and a faint one.
STRENGTHS = np.array([0.5, 4.0, 32.0])


class Stream:
    """Symbols end to end, and the `marks` (counts of symbols) at which likelihoods are wanted.

    Marks either run along one sequence or, if `separate`, are the ends of several. For each symbol,
    `stretch` is the first mark that includes it, and `place` how many precede it in its sequence.
    """

    def __init__(
        self, codes: Ints, alphabet_size: int, marks: Ints, separate: bool = False
    ) -> None:
        self.codes, self.alphabet_size, self.marks, self.separate = (
            codes,
            alphabet_size,
            marks,
            separate,
        )
        sizes = np.diff(marks, prepend=0)
        self._starts, self._lengths = marks - sizes, sizes if separate else marks
        self.stretch = np.repeat(np.arange(marks.size, dtype=np.int32), sizes)
        self.place, self.longest = np.arange(codes.size, dtype=np.int32), int(self._lengths.max())
        self.place -= self._starts.astype(np.int32)[self.stretch] if separate else 0

    def totals(self, values: Floats | Bools) -> Floats:
        """At each mark, the sum of these values over its sequence so far."""
        sums = np.add.reduceat(values, self._starts, dtype=np.float64)
        return sums if self.separate else np.cumsum(sums)

    def symbols_after(self, skipped: int) -> Floats:
        """At each mark, the symbols of its sequence so far, less the first few."""
        return np.maximum(self._lengths - skipped, 0).astype(np.float64)

    def _times_before(self, keys: Ints) -> Ints:
        """For each symbol, how often its key (below 2**16) has come before in its sequence."""
        # A stable sort of 16-bit integers is a radix sort, so this takes linear time.
        small = keys.astype(np.uint16)
        order = np.argsort(small, kind="stable")
        fresh = np.diff(small[order], prepend=small[:1]) != 0
        if self.separate:
            fresh[1:] |= np.diff(self.stretch[order]) != 0
        index = np.arange(keys.size, dtype=np.int32)
        before = np.empty_like(index)
        before[order] = index - np.maximum.accumulate(index * fresh)
        return before

    def learned(
        self,
        outcomes: Ints,
        shares: Floats,
        skipped: int = 0,
        contexts: Ints | int = 0,
        context_count: int = 1,
        priors: Floats | None = None,
    ) -> Floats:
        """A learner's log likelihood over chance's, which gives these shares, as (mark, kind).

        The first `skipped` symbols go by chance. Each row of `priors` is an equally likely kind,
        which starts each context from that Dirichlet.
        """
        priors = np.outer(STRENGTHS * shares.size, shares) if priors is None else priors
        spare, cells = context_count * shares.size, outcomes.astype(np.int32)
        cells += contexts * np.int32(shares.size)
        cells[self.place < skipped] = spare
        # Tallying a table for each mark beats following each symbol, until tables outgrow the data.
        if self.marks.size * spare <= max(cells.size / 2, 2_000):
            slots = self.stretch * (spare + 1) + cells
            counts = np.bincount(slots, None, self.marks.size * (spare + 1)).reshape(-1, spare + 1)
            running = (counts if self.separate else counts.cumsum(axis=0))[:, :-1]
            tables = running.reshape(-1, 1, context_count, shares.size).astype(np.float64)
            learned = log_dirichlet_likelihood(tables, priors[:, None, :])
            return np.asarray((learned - tables @ np.log(shares)).sum(axis=-1))
        in_cell, in_context = self._times_before(cells), self._times_before(cells // shares.size)
        which, is_weighed = outcomes.astype(np.intp), cells < spare
        ratios = ((in_cell + p[which]) / ((in_context + p.sum()) * shares[which]) for p in priors)
        return np.stack([self.totals(np.log(each) * is_weighed) for each in ratios], axis=1)


def log_ratios_above(
    hits: Floats, trials: Floats, chance_rate: float, concentrations: Sequence[float]
) -> Floats:
    """The log likelihood over chance's of a higher rate of hits, as (mark, kind).

    Each kind's prior is a beta with chance's mean and one of the concentrations, cut off below it.
    """
    miss_rate = 1 - chance_rate
    prior_misses, prior_hits = np.outer([miss_rate, chance_rate], concentrations)
    after = log_scaled_tail(
        prior_misses + (trials - hits)[:, None], prior_hits + hits[:, None], miss_rate
    )
    return after - log_scaled_tail(prior_misses, prior_hits, miss_rate)
