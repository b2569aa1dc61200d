"""The Zenith radio experiment of 1937, on simulated listeners who have no telepathy at all."""

from numbers import Integral

import numpy as np

from deciban.core.arrays import Ints
from deciban.core.belief import log_mean_exp
from deciban.core.errors import DecibanError, quoted
from deciban.core.stopping import DecisionRule, Priors, Thresholds
from deciban.forensics.finding import rule_for
from deciban.forensics.priors import ZENITH_PRIORS
from deciban.forensics.sequences.patterns import PatternTable, log_ratio_of_habits, tally_patterns
from deciban.forensics.sequences.predictors import log_ratios_above
from deciban.forensics.sequences.symbols import Symbols

MAX_LISTENERS = 1_000_000
# Invented rates: most begin with heads, and switch more readily the longer a run has lasted.
HEADS_FIRST = 0.75
SWITCH_AFTER_RUN = (0.55, 0.75, 0.85, 0.85)

_GUESSES = 5
_PATTERNS = np.arange(2**_GUESSES)[:, None] >> np.arange(_GUESSES)[::-1] & 1


def _simulated_guesses(listeners: int, rng: np.random.Generator) -> Ints:
    guesses = [rng.random(listeners) >= HEADS_FIRST]
    run = np.zeros(listeners, dtype=np.intp)
    for _ in range(_GUESSES - 1):
        switch = rng.random(listeners) < np.take(SWITCH_AFTER_RUN, run)
        guesses.append(guesses[-1] ^ switch)
        run = np.where(switch, 0, run + 1)
    return np.stack(guesses, axis=1).astype(np.uint8)


class ZenithLesson(PatternTable):
    """What `zenith` returns: the simulated guesses, weighed against the pattern that was `sent`.

    `hit_rates` has the share of right guesses for each pattern that could have been sent.
    """

    view, simulated = "zenith", True
    json_names = (*PatternTable.json_names, "simulated", "sent", "hit_rate", "hit_rates")

    def __init__(self, rule: DecisionRule, letters: str, sent: str, guesses: Ints) -> None:
        tally = tally_patterns(guesses, 2)
        hits = (_PATTERNS[:, None] == _PATTERNS).sum(axis=-1) @ tally.astype(np.float64)
        is_sent = np.equal([letters.index(symbol) for symbol in sent], _PATTERNS).all(axis=1)
        telepathy = log_ratios_above(hits[is_sent], np.full(1, float(guesses.size)), 0.5, (2, 64))
        ratios = np.array([0, log_mean_exp(telepathy), log_ratio_of_habits(tally)])
        note = (
            "The listeners are simulated and their habits invented. These are not the 1937 replies."
        )
        super().__init__(
            rule, ratios, Symbols(tuple(letters), guesses, 0, (note,)), _GUESSES, tally
        )
        self.hit_rates = dict(zip(self.labels, (hits / guesses.size).tolist(), strict=True))
        self.sent, self.hit_rate = sent, self.hit_rates[sent]


def zenith(
    sent: str = "HTHHT",
    *,
    listeners: int = 20_000,
    seed: int = 0,
    prior: Priors = None,
    threshold_db: Thresholds = None,
) -> ZenithLesson:
    """Show how shared habits pass for telepathy, on simulated listeners with invented habits.

    Each listener guesses five choices without regard to the pattern `sent`, which is in any two
    letters: H and T for coins, or B and R for a roulette wheel. If that happens to be a
    popular one, `telepathy` (more than half the guesses are right) beats `chance` by far, and yet
    `habitual` (some patterns are popular) beats it by much more.

    >>> lesson = zenith()
    >>> lesson.theory_weights_db["telepathy"] > 1000, lesson.verdict
    (True, 'habitual')
    """
    rule = rule_for(ZENITH_PRIORS, prior, threshold_db)
    pattern = "".join(str(sent).upper().replace(",", " ").split())
    # The one that most guess first comes first: heads, black, or else the first letter sent.
    letters = next((pair for pair in ("HT", "BR") if set(pattern) <= set(pair)), None)
    letters = letters or "".join(dict.fromkeys(pattern))
    if len(pattern) != _GUESSES or len(letters) != 2:
        raise DecibanError(
            f"The pattern sent is five of two letters, as HTHHT or BBRBR is, not {quoted(sent)}."
        )
    if not isinstance(listeners, Integral) or not 1 <= listeners <= MAX_LISTENERS:
        raise DecibanError(f"There are 1 to {MAX_LISTENERS:,} listeners, not {quoted(listeners)}.")
    if not isinstance(seed, Integral) or seed < 0:
        raise DecibanError(f"A seed is a whole number from 0 up, not {quoted(seed)}.")
    return ZenithLesson(
        rule, letters, pattern, _simulated_guesses(listeners, np.random.default_rng(seed))
    )
