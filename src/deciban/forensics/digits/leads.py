"""What an auditor should look at: a range or an amount that holds more rows than expected."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Literal

import numpy as np

from deciban.core.arrays import Bools, Floats

MOST_LEADS = 10
# The least share of the rows that counts as a plant.
LEAST_SHARE = 0.002


@dataclass(frozen=True)
class Lead:
    """A `pile` of amounts from `low` up to, but not at, `high`; or a `repeat` of one amount.

    `limit` is the round or stated limit that it lies just under, if any. `excess_rows` and
    `excess_amount` are beyond what its surroundings lead one to expect. `weight_db` is its own
    weight against chance, after allowing for all the places that were searched; None if
    the test has no theory for it.
    """

    kind: Literal["pile", "repeat"]
    low: float
    high: float
    limit: float | None
    rows: int
    expected_rows: float
    excess_rows: float
    excess_amount: float
    weight_db: float | None

    def holds(self, amounts: Floats) -> Bools:
        """Which of these amounts are in it. A pile has those of either sign."""
        if self.kind == "repeat":
            return np.asarray(amounts == self.low)
        return (np.abs(amounts) >= self.low) & (np.abs(amounts) < self.high)


@dataclass(frozen=True)
class Repeat:
    """A value, how often it occurs, and how often the values around it usually do."""

    value: float
    text: str
    times: int
    expected: float


def in_order(leads: Iterable[Lead]) -> tuple[Lead, ...]:
    """The first few: those that weigh 10 dB against chance, then the others, each by money."""
    ranked = sorted(leads, key=lambda lead: ((lead.weight_db or 0) < 10, -lead.excess_amount))
    return tuple(ranked[:MOST_LEADS])
