"""One sequence, weighed: the theories, the running evidence, and what comes next."""

from functools import cached_property

import numpy as np

from deciban.core.arrays import Floats, Ints
from deciban.core.belief import evidence_db_of, log_sum_exp, normalised
from deciban.core.errors import check_limit
from deciban.core.ledger import Ledger
from deciban.core.phrases import counted
from deciban.core.stopping import DecisionRule
from deciban.forensics.finding import FLAG_DB, Finding, mixture_db
from deciban.forensics.sequences.predictors import Stream
from deciban.forensics.sequences.spellings import MAX_SYMBOLS
from deciban.forensics.sequences.symbols import Symbols
from deciban.forensics.sequences.theories import log_ratios


class SequenceFinding(Finding):
    """What `sequence` returns. docs/forensics.md describes its fields."""

    view = "sequence"
    json_names = (
        "alphabet", "switches", "expected_switches", "longest_run", "peak_weight_db",
        "first_flagged_at", "running_at", "running_weight_db",
    )  # fmt: skip

    def __init__(self, rule: DecisionRule, symbols: Symbols, ratios: Floats | None = None) -> None:
        self.rule, self.symbols, self.alphabet = rule, symbols, symbols.alphabet
        size, tally = symbols.codes.size, np.bincount(symbols.codes, minlength=len(self.alphabet))
        final = self._path[-1] if ratios is None else ratios
        super().__init__(rule, final, self.alphabet, tally, counted(size, "symbol"))
        ends = np.flatnonzero(symbols.codes[1:] != symbols.codes[:-1])
        self.switches, self.expected_switches = ends.size, (size - 1) * (1 - 1 / tally.size)
        self.longest_run = int(np.diff(np.concatenate([[-1], ends, [size - 1]])).max())
        self.reading = symbols.reading

    @cached_property
    def running_at(self) -> Ints:
        """Where the running evidence is kept: at each symbol, or at even steps if many."""
        size = self.symbols.codes.size
        marks = size if size <= 10_000 else 1_000
        return np.arange(1, marks + 1) * size // marks

    @cached_property
    def _path(self) -> Floats:
        stream = Stream(self.symbols.codes, len(self.alphabet), self.running_at)
        return log_ratios(stream, self.rule.names, self.symbols.charge)

    @cached_property
    def running_weight_db(self) -> Floats:
        """`weight_db` at each of `running_at`. Under chance it ever reaches 20 dB at most 1% of
        the time, so it is safe to stop at will."""
        return mixture_db(self.rule, self._path)

    @property
    def peak_weight_db(self) -> float:
        """The highest that the running weight has been."""
        return float(self.running_weight_db.max())

    @property
    def first_flagged_at(self) -> int | None:
        """After how many symbols the running weight first reached 20 dB, if it has."""
        return next(iter(self.running_at[self.running_weight_db >= FLAG_DB].tolist()), None)

    @cached_property
    def ledger(self) -> Ledger:
        ends, codes = self.running_at.tolist(), self.symbols.codes
        steps = [
            (f"symbols {a + 1} to {b}", counted(b - a, "symbol"))
            if b > a + 1
            else (f"symbol {b}", self.alphabet[codes[a]])
            for a, b in zip([0, *ends], ends, strict=False)
        ]
        return Ledger(self.rule, steps, evidence_db_of(self.rule.updated(self._path)))

    @cached_property
    def next_symbol(self) -> dict[str, float]:
        """The probability of each symbol coming next, over all the theories."""
        size, codes = len(self.alphabet), self.symbols.codes
        check_limit(codes.size, MAX_SYMBOLS // size, "symbols to predict from")
        futures = np.column_stack([np.tile(codes, (size, 1)), np.arange(size, dtype=codes.dtype)])
        stream = Stream(futures.ravel(), size, np.arange(1, size + 1) * (codes.size + 1), True)
        log_joint = self.rule.log_prior + log_ratios(stream, self.rule.names, self.symbols.charge)
        shares = np.exp(normalised(log_sum_exp(log_joint)[:, 0]))
        return dict(zip(self.alphabet, shares.tolist(), strict=True))
