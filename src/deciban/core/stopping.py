"""The decision rule: hypotheses, their priors, and the evidence at which each one wins."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from enum import StrEnum
from functools import cached_property
from typing import Self

import numpy as np

from deciban.core.arrays import Floats, Ints
from deciban.core.belief import evidence_db_of, normalised
from deciban.core.errors import DecibanError, at
from deciban.core.labels import find_name
from deciban.core.priors import Estimated, changed_priors
from deciban.core.units import log_of, parse_level_db

DEFAULT_THRESHOLD_DB = 20.0
TOLERANCE_DB = 1e-9
NO_VERDICT = -1

# One level for every hypothesis, or a level for some of them: dB, or text such as "30%".
Thresholds = float | str | Mapping[str, float | str] | None
Priors = Mapping[str, float | str] | Estimated | None


class Status(StrEnum):
    """Whether more evidence is to be sought and, if not, why not."""

    DECIDED = "decided"
    OPEN = "open"
    EXHAUSTED = "exhausted"
    BUDGET = "budget"
    IMPOSSIBLE = "impossible"
    SETTLED = "settled"


def stated_thresholds_db(names: tuple[str, ...], given: Thresholds) -> dict[str, float]:
    """The thresholds that were given, in dB, by hypothesis."""
    if given is None:
        return {}
    with at("threshold"):
        if isinstance(given, Mapping):
            stated = {
                find_name(name, names, "hypothesis"): parse_level_db(level)
                for name, level in given.items()
            }
        else:
            stated = dict.fromkeys(names, parse_level_db(given))
        if -math.inf in stated.values():
            raise DecibanError("0% (-inf dB) is met even by a hypothesis that is ruled out.")
    return stated


@dataclass(frozen=True, eq=False)
class DecisionRule:
    """Named hypotheses with priors and thresholds. Arrays follow the order of `names`."""

    names: tuple[str, ...]
    log_prior: Floats
    threshold_db: Floats

    @classmethod
    def of(
        cls, defaults: Mapping[str, float], prior: Priors = None, threshold_db: Thresholds = None
    ) -> Self:
        """The rule for hypotheses with these default priors, after the user's changes.

        A hypothesis with no stated threshold needs 20 dB both with its prior and without it.
        """
        priors = defaults if prior is None else changed_priors(defaults, prior)
        names = tuple(priors)
        log_prior = normalised(log_of(list(priors.values())))
        default_db = DEFAULT_THRESHOLD_DB + np.maximum(0, evidence_db_of(log_prior))
        stated = stated_thresholds_db(names, threshold_db)
        levels_db = np.array([stated.get(n, d) for n, d in zip(names, default_db, strict=True)])
        low, next_low = np.argsort(levels_db, kind="stable")[:2]
        if float(levels_db[low]) + float(levels_db[next_low]) <= 2 * TOLERANCE_DB:
            raise DecibanError(
                f"{names[low]} ({levels_db[low]:.4g} dB) and {names[next_low]} "
                f"({levels_db[next_low]:.4g} dB) could meet their thresholds at once. Raise one, "
                "so that the two sum to more than 0 dB (more than 100% as probabilities)."
            )
        return cls(names, log_prior, levels_db)

    @cached_property
    def prior_db(self) -> Floats:
        """The prior odds of each hypothesis against the others."""
        return evidence_db_of(self.log_prior)

    @cached_property
    def prior_entropy(self) -> float:
        """The doubt before any evidence, in nats."""
        possible = self.log_prior[self.log_prior > -np.inf]
        return float(-np.exp(possible) @ possible)

    def updated(self, log_likelihood: Floats) -> Floats:
        """The log posterior, from a log likelihood (in nats) for each hypothesis."""
        return normalised(self.log_prior + log_likelihood)

    def verdicts(self, evidence_db: Floats) -> Ints:
        """For each case, the position of the hypothesis that has won, or `NO_VERDICT`."""
        met = evidence_db >= self.threshold_db - TOLERANCE_DB
        # At most one threshold is met, so a sum finds it, and much faster than argmax.
        ranks = np.arange(1, len(self.names) + 1, dtype=np.int16)
        return np.asarray((met * ranks).sum(axis=-1, dtype=np.int16) - 1)

    def verdicts_from_leaders(self, log_joint: Floats, leader: Ints, leader_db: Floats) -> Ints:
        """The same verdicts. Only a threshold of even odds or less can be met from behind."""
        if self.threshold_db.min() <= TOLERANCE_DB:
            return self.verdicts(evidence_db_of(normalised(log_joint)))
        return np.asarray(
            (leader + 1) * (leader_db >= (self.threshold_db - TOLERANCE_DB).take(leader)) - 1
        )

    def by_name(self, values: Floats) -> dict[str, float]:
        """One number for each hypothesis, under its name."""
        return dict(zip(self.names, values.tolist(), strict=True))
