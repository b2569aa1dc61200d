"""Many sequences pooled into one table of how often each short pattern comes."""

from itertools import product
from numbers import Integral
from typing import Any, ClassVar, Unpack

import numpy as np

from deciban.core.arrays import Floats, Ints
from deciban.core.belief import log_mean_exp
from deciban.core.errors import DecibanError, check_limit, quoted
from deciban.core.phrases import counted
from deciban.core.stopping import DecisionRule
from deciban.factors.dirichlet import log_dirichlet_likelihood
from deciban.forensics.columns import opened
from deciban.forensics.finding import Finding
from deciban.forensics.priors import PATTERN_PRIORS
from deciban.forensics.sequences.audit import SequenceOptions
from deciban.forensics.sequences.sources import many_sequences
from deciban.forensics.sequences.symbols import Alphabet, Symbols

MAX_PATTERNS = 10_000


def log_ratio_of_habits(counts: Ints) -> float:
    """The log likelihood of uneven shares of the patterns, over that of even ones."""
    priors = np.outer([1, 8, 64], np.ones(counts.size))  # strong habits, moderate and faint ones
    learned = log_dirichlet_likelihood(counts.astype(np.float64), priors)
    return log_mean_exp(learned) + float(counts.sum() * np.log(counts.size))


def tally_patterns(blocks: Ints, alphabet_size: int) -> Ints:
    """How many of the rows spell each pattern, in the order of a dictionary."""
    places = alphabet_size ** np.arange(blocks.shape[1])[::-1]
    return np.bincount(blocks @ places, None, alphabet_size * places[0])


class PatternTable(Finding):
    """What `pool_sequences` returns: `counts` has that of each pattern of this `length`."""

    view = "patterns"
    json_names: ClassVar[tuple[str, ...]] = ("alphabet", "length")

    def __init__(
        self, rule: DecisionRule, ratios: Floats, symbols: Symbols, length: int, tally: Ints
    ) -> None:
        self.alphabet, self.length = symbols.alphabet, length
        self.notes, self.reading = symbols.notes, symbols.reading
        joint = " " * any(len(symbol) > 1 for symbol in self.alphabet)
        patterns = list(map(joint.join, product(self.alphabet, repeat=length)))
        scope = f"{counted(int(tally.sum()), 'pattern')} of {counted(length, 'symbol')}"
        super().__init__(rule, ratios, patterns, tally, scope)


def pool_sequences(
    sequences: Any,
    alphabet: Alphabet = None,
    *,
    length: int | None = None,
    by: str | None = None,
    **options: Unpack[SequenceOptions],
) -> PatternTable:
    """Count the patterns in many sequences, and weigh chance against shared habits (`habitual`).

    `sequences` is as for `rank_sequences`. Each is cut into patterns of `length` symbols that do
    not overlap, so under chance the patterns are independent and equally likely. This finds habits
    in sequences far too short to be weighed alone.

    >>> table = pool_sequences(["HHTHT"] * 9 + ["HTHHT"] * 5 + ["THHTH"] * 2)
    >>> table.counts["HHTHT"], table.expected["HHTHT"], table.verdict
    (9, 0.5, 'habitual')
    """
    rule, rest = opened(PATTERN_PRIORS, options)
    _, symbols, lengths = many_sequences(sequences, alphabet, by, None, **rest)
    size, usual = len(symbols.alphabet), int(np.quantile(lengths, 0.5, method="higher"))
    # By default, the usual length if that has at most 256 patterns, or else up to five symbols.
    most = max(1, int(np.log(256) / np.log(size) + 1e-9))
    length = (usual if usual <= most else min(most, 5)) if length is None else length
    if not isinstance(length, Integral) or not 1 <= length <= lengths.max():
        span = f"from 1 to {lengths.max():,}, that of the longest sequence"
        raise DecibanError(f"A pattern's length is {span}, not {quoted(length)}.")
    check_limit(size ** min(int(length), 64), MAX_PATTERNS, "possible patterns")
    spare = lengths % length
    whole = np.repeat(np.tile([True, False], spare.size), np.c_[lengths - spare, spare].ravel())
    tally = tally_patterns(symbols.codes[whole].reshape(-1, length), size)
    if left := int(spare.sum()):
        note = f"Left out: {counted(left, 'symbol')} after the last whole patterns."
        symbols = symbols._replace(notes=(*symbols.notes, note))
    return PatternTable(
        rule, np.array([0, log_ratio_of_habits(tally)]), symbols, int(length), tally
    )
