"""The rivals of chance for a sequence. Each is a mixture of predictors that learn."""

import math
from collections.abc import Callable, Iterable, Iterator

import numpy as np

from deciban.core.arrays import Floats, Ints
from deciban.core.belief import log_sum_exp
from deciban.forensics.sequences.predictors import STRENGTHS, Stream, log_ratios_above

# The concentration of a rule that is all but never broken, and of one that mostly holds.
_RULES = (0.02, 1.0)
_LONGEST_MOTIF, _LONGEST_CONTEXT = 20, 6


def _mixed(log_ratios: Floats) -> Floats:
    """The even mixture of the kinds in the last axis."""
    return log_sum_exp(np.asfortranarray(log_ratios))[:, 0] - math.log(log_ratios.shape[1])


def _mixture(parts: Iterable[Floats]) -> Floats:
    return _mixed(np.stack([_mixed(kinds) for kinds in parts], axis=1))


def _even(size: int) -> Floats:
    return np.full(size, 1 / size)


def _histories(values: Ints, size: int) -> Iterator[tuple[int, Ints, int]]:
    """The last 1, 2, ... values as one context, with its length and the number of contexts."""
    contexts = np.zeros(values.size, dtype=np.int32)
    for length in range(1, _LONGEST_CONTEXT + 1):
        if size ** (length + 1) > 10_000:
            return
        contexts = contexts * size + np.roll(values, length)
        yield length, contexts, size**length


def _copies(stream: Stream, lag: int, more: bool = True) -> Floats:
    """A symbol is the same as that `lag` places before more often than by chance, or less."""
    same = (stream.codes == np.roll(stream.codes, lag)) & (stream.place >= lag)
    hits, trials, size = stream.totals(same), stream.symbols_after(lag), stream.alphabet_size
    hits, rate = (hits, 1 / size) if more else (trials - hits, 1 - 1 / size)
    # Far back, only a strong likeness is a motif.
    concentrations = (_RULES[0], *STRENGTHS * size) if lag == 1 else _RULES
    return log_ratios_above(hits, trials, rate, concentrations)


def _patterned(stream: Stream) -> Floats:
    """A motif that keeps time despite wrong symbols, or one that is copied, slips and all."""
    shares = _even(stream.alphabet_size)
    # With two symbols, a motif of two is alternation.
    periods = np.arange(2 + (stream.alphabet_size == 2), _LONGEST_MOTIF + 1)
    by_period = np.zeros((stream.marks.size, periods.size), order="F")
    for index, period in enumerate(periods[periods < stream.longest].tolist()):
        phases = stream.place - stream.place // period * period
        in_time = stream.learned(stream.codes, shares, 0, phases, period, np.outer(_RULES, shares))
        by_period[:, index] = _mixture([in_time, _copies(stream, period)])
    return log_sum_exp(by_period - np.log(periods * (1 / periods).sum()))[:, 0]


def _recency(stream: Stream) -> Ints:
    """For each symbol, how many others were used more recently. Unused ones rank in order."""
    size, index = stream.alphabet_size, np.arange(stream.codes.size, dtype=np.int32)
    start = index - stream.place

    def last_use(symbol: int) -> Ints:
        latest = np.roll(np.maximum.accumulate(np.where(stream.codes == symbol, index, -1)), 1)
        return np.where((latest >= start) & (stream.place > 0), latest, -1 - symbol)

    own = np.zeros_like(index)
    for symbol in range(size):
        np.copyto(own, last_use(symbol), where=stream.codes == symbol)
    return np.asarray(sum(last_use(symbol) > own for symbol in range(size)))


def _switching_habits(stream: Stream) -> Iterator[Floats]:
    """Whether to switch depends on the last few switches, the run so far, or the recent balance."""
    size, codes = stream.alphabet_size, stream.codes
    switched = (codes != np.roll(codes, 1)).astype(np.uint8)
    shares = np.array([1, size - 1]) / size
    yield _mixture(
        stream.learned(switched, shares, length + 1, contexts, count)
        for length, contexts, count in _histories(switched, 2)
    )
    previous = np.roll(codes, 1)
    run, alike = np.zeros((2, codes.size), dtype=np.uint8)
    unbroken = np.ones(codes.size, dtype=np.bool_)
    balances = []
    for lag in range(2, 9):
        same = (np.roll(codes, lag) == previous) & (stream.place >= lag)
        alike += same
        if lag <= _LONGEST_CONTEXT:
            unbroken &= same
            run += unbroken
        if lag in (4, 8):
            balances.append(stream.learned(switched, shares, 1, alike, lag))
    yield _mixture([stream.learned(switched, shares, 1, run, _LONGEST_CONTEXT), *balances])


def _stepping_habits(stream: Stream) -> Iterator[Floats]:
    """With three symbols or more: steps between neighbours, and turns taken in rotation."""
    size = stream.alphabet_size
    steps = (stream.codes.astype(np.int16) - np.roll(stream.codes, 1)) % size
    # Stay, up by one, down by one, or any longer jump.
    move_of_step = np.minimum(np.arange(size), 3)
    move_of_step[2], move_of_step[-1] = 3, 2
    moves, move_shares = move_of_step[steps], np.bincount(move_of_step) / size
    last_move = np.roll(moves, 1)
    yield _mixture(
        [
            stream.learned(steps, _even(size), 1),
            stream.learned(moves, move_shares, 1),
            stream.learned(moves, move_shares, 2, last_move, move_shares.size),
        ]
    )
    # People take a symbol to be due, the more so the longer it has waited.
    waited = np.arange(1.0, size + 1)
    priors = np.vstack(
        [np.outer(STRENGTHS * size, s) for s in (_even(size), waited / waited.sum())]
    )
    yield _mixed(stream.learned(_recency(stream), _even(size), 1, priors=priors))


def _habitual(stream: Stream) -> Floats:
    size = stream.alphabet_size
    markov = _mixture(
        stream.learned(stream.codes, _even(size), length, contexts, count)
        for length, contexts, count in _histories(stream.codes, size)
    )
    habits = [markov, *_switching_habits(stream), *(_stepping_habits(stream) if size > 2 else ())]
    return _mixed(np.stack(habits, axis=1))


def log_ratios(stream: Stream, theories: Iterable[str], charge: float = 0.0) -> Floats:
    """Each theory's log likelihood over chance's, as (mark, theory), after `Symbols.charge`."""
    named: dict[str, Callable[[], Floats]] = {
        "chance": lambda: np.zeros(stream.marks.size),
        "biased": lambda: _mixed(stream.learned(stream.codes, _even(stream.alphabet_size))),
        "sticky": lambda: _mixed(_copies(stream, 1)),
        "alternating": lambda: _mixed(_copies(stream, 1, more=False)),
        "patterned": lambda: _patterned(stream),
        "habitual": lambda: _habitual(stream),
    }
    ratios = np.stack([named[name]() for name in theories], axis=1)
    # The charge is a bound, so it cancels evidence for a theory but makes none for chance.
    return ratios - np.clip(ratios, 0, charge)
