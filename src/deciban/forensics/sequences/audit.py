"""Weighing a sequence of symbols, or many of them."""

from typing import Any, Unpack

import numpy as np

from deciban.core.errors import check_limit, listed
from deciban.core.phrases import counted
from deciban.forensics.columns import MAX_GROUPS, Options, opened
from deciban.forensics.priors import SEQUENCE_PRIORS
from deciban.forensics.ranking import Ranking
from deciban.forensics.sequences.finding import SequenceFinding
from deciban.forensics.sequences.predictors import Stream
from deciban.forensics.sequences.sources import many_sequences, one_sequence
from deciban.forensics.sequences.symbols import Alphabet
from deciban.forensics.sequences.theories import log_ratios


class SequenceOptions(Options, total=False):
    """The keywords of `sequence`: the `column` of symbols, and another to give their `order`."""

    column: str | None
    order: str | None


def sequence(
    symbols: Any, alphabet: Alphabet = None, **options: Unpack[SequenceOptions]
) -> SequenceFinding:
    """Weigh chance against named theories of how a sequence came about.

    `symbols` is a string ("HTHH", "3 1 4" or "red,black"), any sequence of symbols, a file of
    them, or a table with a `column` of them. A string that names a file, or looks as if it does,
    is read as one. Under chance each symbol of the `alphabet` (by default, those seen) is equally
    likely, whatever came before, and `weight_db` ever reaches 20 dB at most 1% of the time.

    >>> sequence("RRRRR", "RB").weight_db > 0 > sequence("RBRRB", "RB").weight_db
    True
    >>> sequence("HHTHT" * 12).verdict
    'patterned'
    """
    rule, rest = opened(SEQUENCE_PRIORS, options)
    return SequenceFinding(rule, one_sequence(symbols, alphabet, **rest))


def rank_sequences(
    sequences: Any,
    alphabet: Alphabet = None,
    *,
    by: str | None = None,
    label: str | None = None,
    **options: Unpack[SequenceOptions],
) -> Ranking:
    """Weigh many sequences in one alphabet, each as `sequence` does, and rank them.

    `sequences` is a list of them, a mapping from names to them, or a table. In a table each cell
    of `column` is a whole sequence, named by the column `label`; or, with `by`, each cell is one
    symbol and each group of rows is a sequence.

    >>> rank_sequences({"Ann": "HTTHHHTHTTHTHHTTTHHT", "Bob": "HT" * 10}).flagged
    ('Bob',)
    """
    rule, rest = opened(SEQUENCE_PRIORS, options)
    names, symbols, lengths = many_sequences(sequences, alphabet, by, label, **rest)
    check_limit(len(names), MAX_GROUPS, "sequences to rank")
    stream = Stream(symbols.codes, len(symbols.alphabet), ends := np.cumsum(lengths), True)
    each = zip(
        names,
        np.split(symbols.codes, ends[:-1]),
        log_ratios(stream, rule.names, symbols.charge),
        strict=True,
    )
    findings = {
        n: SequenceFinding(rule, symbols._replace(codes=c, notes=()), r) for n, c, r in each
    }
    title = f"{counted(len(findings), 'sequence')} of {listed(symbols.alphabet)}"
    return Ranking(title, findings, symbols.reading, notes=symbols.notes)
