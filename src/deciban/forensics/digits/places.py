"""What a digit test must say: which values it fits, their digits, and what chance expects."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np

from deciban.core.arrays import Bools, Floats, Ints
from deciban.forensics.digits.distinct import Distinct, Keys
from deciban.forensics.digits.leads import Lead
from deciban.forensics.digits.precision import NumberColumn, Precision

# What becomes of a value. Of several reasons to leave it out, the first counts.
FATES = ("used", "missing", "zero", "too_short", "too_long", "too_precise")


def fates_of(values: Floats, **faults: Bools) -> Ints:
    """The position of each value's fate."""
    faults |= {"missing": np.isnan(values), "zero": values == 0}
    return np.select([faults.get(fate, False) for fate in FATES], range(len(FATES)))


class KeyedColumn(NamedTuple):
    """A column as one test sees it. `step` is the amount between neighbouring keys."""

    name: str
    keys: Keys
    fates: Ints
    step: float
    precision: Precision | None = None


@dataclass(frozen=True)
class Survey:
    """The digits to weigh for a liking, and what chance and the amounts themselves say.

    Chance is a Dirichlet about `shares`, but for `log_slack`: what its other concentrations add.
    `plant_odds` has the Bayes factors of the theories that add rows, and `largest_hidden` finds
    the most that they could have added.
    """

    counts: Floats
    shares: Floats
    concentration: float
    log_slack: float = 0.0
    leads: tuple[Lead, ...] = ()
    plant_odds: Mapping[str, float] = field(default_factory=dict)
    largest_hidden: Callable[[], float] | None = None


class DigitPlace(ABC):
    """A digit, or a pair of them, with the share that chance gives each of its `labels`."""

    def __init__(self, name: str, labels: tuple[str, ...], shares: Floats) -> None:
        self.name, self.labels, self.shares = name, labels, shares
        self.title = f"{name.replace('-', ' ')} digits"

    @abstractmethod
    def read(self, column: NumberColumn, pooled: bool) -> KeyedColumn:
        """The column's keys and fates. `pooled` keys must sort among those of other columns."""

    @abstractmethod
    def cells(self, keys: Keys) -> Ints:
        """The position of each value's digits among the labels."""

    def counts(self, values: Distinct) -> Floats:
        """The number of values in each cell."""
        return np.asarray(np.bincount(self.cells(values.keys), values.times, len(self.labels)))

    @abstractmethod
    def spell(self, key: Any, step: float) -> str:
        """A value as people write it."""

    @abstractmethod
    def amounts(self, keys: Keys, step: float) -> Floats:
        """The numbers that these keys stand for."""

    @abstractmethod
    def check_spread(self, values: Distinct, step: float) -> None:
        """Refuse values that lie too close together for this test."""

    @abstractmethod
    def survey(self, values: Distinct, step: float, limit: float | None) -> Survey:
        """Fit chance to the shape of these values, and find what stands out from it."""
