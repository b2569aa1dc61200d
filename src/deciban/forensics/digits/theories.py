"""Theories of a liking for digits. Unless a source is named, their rates are invented."""

from functools import cache

import numpy as np

from deciban.core.arrays import Bools, Floats
from deciban.core.belief import log_mean_exp
from deciban.forensics.digits.kinds import Family, about, leaning, log_chance, log_dirichlet
from deciban.forensics.digits.places import DigitPlace, Survey

# 8,745 students each picked a number from 1 to 10; 10 counts as 0. The counts are those of
# `pick_random` in the R package data4benfords (byuidatascience).
PICKS_FROM_TEN = np.array([213, 303, 739, 879, 837, 1067, 886, 2413, 945, 463], dtype=float)
_PEOPLE = (
    PICKS_FROM_TEN,
    # The last digits of 210 students' picks from 1 to 20 (CourseKata).
    np.array([13, 9, 12, 33, 20, 19, 13, 61, 18, 12], dtype=float),
    # 0 and 5 written a fifth as often as any other digit.
    np.where(np.arange(10) % 5, 1, 0.2),
)
# The share of the values that follow a theory's pattern; the rest follow chance.
_INVENTED_STRENGTHS = (0.125, 0.25, 0.5, 0.75, 1.0)
_HEAP_STRENGTHS = (0.03, 0.06, 0.12, 0.25, 0.45, 0.7, 0.9, 0.995)
# For each cell, on average.
_CONCENTRATIONS = np.array([1.0, 5.0, 20.0, 100.0])


def pair_classes() -> dict[str, Bools]:
    """The last two digits that are the same (33) or neighbours (34, 43, and also 90 and 09)."""
    gap = (np.arange(100) // 10 - np.arange(100)) % 10
    return {"repeated": gap == 0, "adjacent": (gap == 1) | (gap == 9)}


def _shunning(*digits: int) -> Floats:
    """Some digits all but left out, and the rest used evenly."""
    return np.array([0.02 if digit in digits else 1 for digit in range(10)])


def _invented(place: DigitPlace) -> list[Family]:
    shares, strengths = place.shares, _INVENTED_STRENGTHS
    if place.name == "first":
        return [leaning(shares, [np.ones(9), PICKS_FROM_TEN[1:]], strengths)]
    if place.name == "second":
        return [leaning(shares, _PEOPLE, strengths)]
    if place.name == "first-two":
        # A digit at a time, since the pairs of one broad lump are not separate witnesses.
        first, second = np.divmod(np.arange(90), 10)
        return [
            leaning(shares, [np.ones(90), PICKS_FROM_TEN[1:][first]], strengths, first),
            leaning(shares, [picks[second] for picks in _PEOPLE], strengths, second),
        ]
    if place.name == "last":
        # Without these, only the loosest kinds of `rounded` would fit a lack of round digits.
        shunned = (_shunning(*d) for d in ((0,), (0, 5), (0, 2, 4, 6, 8), (0, 2, 4, 5, 6, 8)))
        families = [leaning(shares, [each], strengths[2:], each < 1) for each in shunned]
        return [leaning(shares, _PEOPLE, strengths)._replace(weight=12), *families]
    # People shun a repeated digit and step to a neighbour, or lean on one key.
    repeated, adjacent = pair_classes().values()
    shunning, stepping = np.where(repeated, 0.1, 1), np.where(adjacent, 2.0, 1)
    habits = [shunning, stepping, shunning * stepping, np.where(repeated, 3.0, 1)]
    both_digits = [np.outer(picks, picks).ravel() * h for picks in _PEOPLE for h in (1, habits[2])]
    return [
        leaning(shares, habits, strengths[1:], repeated + 2 * adjacent),
        leaning(shares, both_digits + [np.tile(picks, 10) for picks in _PEOPLE], strengths[1:]),
        # Somebody's own habits, of which nothing is known but that 0 is not among them.
        about(np.outer(*[_shunning(0)] * 2).ravel(), _CONCENTRATIONS[1:])._replace(weight=0.5),
    ]


def _heaps(place: DigitPlace) -> list[Floats]:
    """Where estimates, prices and coarse instruments pile up."""
    ending = np.array([int(label) for label in place.labels])

    def heap(marked: Bools) -> Floats:
        return np.asarray(place.shares * marked / place.shares[marked].sum())

    tens, fives, evens = (heap(ending % step == 0) for step in (10, 5, 2))
    nines, halves = heap(ending % 10 == 9), heap(ending % 10 == 5)
    heaps = [tens, fives, tens + fives, halves, nines, nines + fives, evens, evens + tens]
    if place.name == "last":
        # Weights and sizes that are made to just reach a round figure.
        heaps.append(0.8**ending / (0.8**ending).sum())
    if place.name == "last-two":
        whole, fifties, quarters, fours = (heap(ending % step == 0) for step in (100, 50, 25, 4))
        estimates, just_under = 2 * whole + fifties + quarters + tens + fives, heap(ending == 99)
        prices = 3 * just_under + heap(ending == 95) + heap(ending == 49) + nines
        heaps += [whole, fifties, quarters, fours, just_under, estimates, prices]
        heaps += [estimates + prices, 4 * estimates + prices, estimates + 12 * whole]
    return heaps


def _rounded(place: DigitPlace) -> list[Family]:
    heaps, shares, cells = _heaps(place), place.shares, np.arange(size := len(place.labels))
    alike = np.unique(np.round(np.array(heaps) / shares, 6), axis=1, return_inverse=True)[1]
    families = [
        leaning(shares, heaps, _HEAP_STRENGTHS, alike.ravel(), tightness=2),
        leaning(shares, heaps, _HEAP_STRENGTHS),
        leaning(shares, heaps, _HEAP_STRENGTHS, tightness=20),
    ]
    if not place.name.startswith("last"):
        return families
    # Arithmetic on round figures, unlike people, does not shun 0. A formula may give any shares.
    # Ratios and converted units end in 3 as often as in 7, and in 33 as often as in 67.
    mirrored = (cells[: size // 2 + 1, None] == np.minimum(cells, size - cells)).astype(float)
    computed = [about(shares, _CONCENTRATIONS[:-1]), about(shares, _CONCENTRATIONS / 2, mirrored)]
    return families + [family._replace(least_share_of_first=1 / size) for family in computed]


def _favourite(place: DigitPlace) -> list[Family]:
    """One cell in excess. A round ending, or that of a price, is left to `rounded`."""
    cells = np.arange(size := len(place.labels))
    prices = {"last": [9], "second": [9], "last-two": [49, 99]}.get(place.name, [])
    liked = [cell for cell in cells if place.name == "first" or (cell % 5 and cell not in prices)]
    strengths = (0.007, 0.015, *_HEAP_STRENGTHS) if size > 10 else _HEAP_STRENGTHS
    each = [leaning(place.shares, [cells == cell], strengths, cells == cell) for cell in liked]
    groups, centres, concentrations, *_ = map(np.array, zip(*each, strict=True))
    return [Family(groups, centres, concentrations)]


def _other(place: DigitPlace) -> list[Family]:
    """Any shares at all, or shares ever nearer to chance's."""
    # Leading digits need a kind that is as uneven as chance's own few clusters.
    each = np.append(_CONCENTRATIONS, [] if place.name.startswith("last") else 0.2)
    return [about(place.shares, each)]


@cache
def _families(place: DigitPlace, theory: str) -> list[Family]:
    named = {"invented": _invented, "favourite": _favourite, "rounded": _rounded, "other": _other}
    return named[theory](place)


def liking_log_ratio(place: DigitPlace, theory: str, survey: Survey) -> float:
    """A theory's log likelihood over chance's."""
    weights = np.array([family.weight for family in _families(place, theory)])
    ratios = [log_mean_exp(f.log_ratios(survey, place.shares)) for f in _families(place, theory)]
    return log_mean_exp(np.log(weights / weights.mean()) + ratios)


def dirichlet_log_ratio(survey: Survey, each: float) -> float:
    """The log likelihood over chance's of one Dirichlet, with so much for each digit."""
    stated = log_dirichlet(survey.counts, np.full(size := survey.counts.size, each))
    return float(stated - log_chance(survey, np.eye(size))[0])
