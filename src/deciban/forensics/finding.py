"""Chance weighed against named theories: what digits, sequences and patterns share."""

import math
from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import Any, ClassVar

import numpy as np

from deciban.core.arrays import Floats, Ints
from deciban.core.belief import evidence_db_of, log_sum_exp, normalised
from deciban.core.errors import DecibanError
from deciban.core.ledger import Ledger
from deciban.core.stopping import DEFAULT_THRESHOLD_DB, DecisionRule, Priors, Thresholds
from deciban.core.units import DB_PER_NAT
from deciban.core.weighing import Weighing

FLAG_DB = DEFAULT_THRESHOLD_DB
_INNOCENT = ("chance", "rounded")


class InapplicableError(DecibanError):
    """Data that a test does not fit, so that any weight would mislead."""

    def __init__(self, cause: str, remedy: str = "") -> None:
        super().__init__(f"{cause} {remedy}".strip())
        self.cause = cause


def rule_for(
    defaults: Mapping[str, float], prior: Priors, threshold_db: Thresholds
) -> DecisionRule:
    """The decision rule for theories of which `chance` is the first."""
    rule = DecisionRule.of(defaults, prior, threshold_db)
    if np.isneginf(rule.log_prior[1:]).all():
        raise DecibanError("A prior of 1 for chance leaves no theory to weigh it against.")
    return rule


def mixture_db(rule: DecisionRule, log_ratios: Floats, among: Any = slice(1, None)) -> Floats:
    """The weight over chance of some theories (by default all its rivals), mixed by prior."""
    log_shares = normalised(rule.log_prior[among])
    return DB_PER_NAT * log_sum_exp(log_shares + log_ratios[..., among])[..., 0]


def innocent_db(rule: DecisionRule, log_ratios: Floats) -> float:
    """The weight over chance of the theories that accuse nobody: itself, and rounding."""
    weight_db = float(mixture_db(rule, log_ratios, [name in _INNOCENT for name in rule.names]))
    return weight_db if weight_db > -math.inf else 0.0


class Finding(Weighing):
    """Named theories, weighed. `log_ratios` has each one's likelihood over chance's, in nats.

    `tally` counts the digits, symbols or patterns, which chance gives these `shares` (by default
    even). `scope` says what was weighed, in a few words.
    """

    json_names: ClassVar[tuple[str, ...]]

    def __init__(
        self,
        rule: DecisionRule,
        log_ratios: Floats,
        labels: Sequence[str],
        tally: Floats | Ints,
        scope: str,
        shares: Floats | None = None,
    ) -> None:
        self.rule, self.log_ratios, self.labels, self.scope = rule, log_ratios, labels, scope
        self.tally, self.size = tally.astype(np.int64), int(tally.sum())
        self.shares = np.full(tally.size, 1 / tally.size) if shares is None else shares

    @cached_property
    def counts(self) -> dict[str, int]:
        return dict(zip(self.labels, self.tally.tolist(), strict=True))

    @cached_property
    def expected(self) -> dict[str, float]:
        return dict(zip(self.labels, (self.size * self.shares).tolist(), strict=True))

    @cached_property
    def log_posterior(self) -> Floats:
        return self.rule.updated(self.log_ratios)

    @property
    def ledger(self) -> Ledger:
        return Ledger(self.rule, [("data", self.scope)], evidence_db_of(self.log_posterior)[None])

    @cached_property
    def weight_db(self) -> float:
        """The Bayes factor of the other theories, mixed by their priors, over chance."""
        return float(mixture_db(self.rule, self.log_ratios))

    @property
    def theory_weights_db(self) -> dict[str, float]:
        """The Bayes factor of each theory over chance."""
        return self.rule.by_name(DB_PER_NAT * self.log_ratios)

    @cached_property
    def suspicion_db(self) -> float:
        """Like `weight_db`, but with rounding on the side of chance, as it accuses nobody."""
        accusing = [name not in _INNOCENT for name in self.rule.names]
        against_db = float(mixture_db(self.rule, self.log_ratios, accusing))
        return against_db - innocent_db(self.rule, self.log_ratios)

    @property
    def flagged(self) -> bool:
        """Whether `suspicion_db` has reached 20 dB, as at most 1% of chance's data does."""
        return self.suspicion_db >= FLAG_DB

    @property
    def best_rival(self) -> str:
        """The most probable theory other than chance."""
        return self.rule.names[1 + int(self.log_posterior[1:].argmax())]

    @property
    def summary(self) -> str:
        from deciban.views.sentences.forensic import summary

        return summary(self, super().summary)

    @property
    def caveats(self) -> tuple[str, ...]:
        from deciban.views.sentences.forensic import caveats

        return tuple(caveats(self))

    def json_fields(self) -> dict[str, Any]:
        names: tuple[str, ...] = (
            "weight_db",
            "theory_weights_db",
            "suspicion_db",
            "flagged",
            "size",
            "counts",
            "expected",
        )
        names += (*self.json_names, "reading")
        return super().json_fields() | {name: getattr(self, name) for name in names}
