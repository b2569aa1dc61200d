"""The weights of digits: known answers, honest data of many kinds, and planted departures."""

import itertools
import math
from fractions import Fraction

import mpmath
import numpy as np
import pytest

import deciban as db
from deciban.forensics import InapplicableError, rank_digits
from deciban.forensics.digits.audit import PLACES
from deciban.forensics.digits.kinds import log_chance
from deciban.forensics.digits.places import Survey
from deciban.forensics.digits.theories import PICKS_FROM_TEN, liking_log_ratio
from deciban.forensics.priors import digit_priors

IRAN_COUNTS = [10, 11, 8, 8, 11, 5, 16, 19, 18, 14]
IRAN_CANDIDATES = ["Ahmadinejad", "Rezai", "Karrubi", "Mousavi"]


def ending_in(weights, size, rng):
    return 10 * rng.integers(10, 9_000, size) + rng.choice(10, size, p=weights / np.sum(weights))


def mixed(share, some, others, rng):
    return np.where(rng.random(len(some)) < share, some, others)


def exact_dirichlet_db(counts, each):
    rising = math.prod(mpmath.rf(each, count) for count in counts)
    return float(10 * mpmath.log10(rising / mpmath.rf(10 * each, 120) * mpmath.mpf(10) ** 120))


def test_iran_is_suggestive_at_most():
    assert exact_dirichlet_db(IRAN_COUNTS, 1) == pytest.approx(-19.32, abs=0.005)
    assert exact_dirichlet_db(IRAN_COUNTS, 20) == pytest.approx(3.95, abs=0.005)
    endings = np.repeat(np.arange(10), IRAN_COUNTS)
    finding = db.digits(1_000 + 70 * np.arange(120) + endings, concentration=math.inf)
    kinds = [10 ** (exact_dirichlet_db(IRAN_COUNTS, each) / 10) for each in (1, 5, 20, 100)]
    assert finding.theory_weights_db["other"] == pytest.approx(10 * math.log10(np.mean(kinds)))
    assert (finding.verdict, finding.leader, finding.flagged) == (None, "chance", False)


@pytest.mark.parametrize(("each", "weight_db"), [(1, -19.32), (20, 3.95)])
def test_a_stated_dirichlet_gives_the_known_weights_for_iran(cli, tmp_path, each, weight_db):
    values = 1_000 + 70 * np.arange(120) + np.repeat(np.arange(10), IRAN_COUNTS)
    (path := tmp_path / "votes.csv").write_text("\n".join(["votes", *map(str, values)]))
    options = ("--concentration", "inf", "--other-concentration", str(each), "--json")
    found_db = cli("digits", path, *options).json["theory_weights_db"]["other"]
    assert found_db == pytest.approx(weight_db, abs=0.005)
    assert found_db == pytest.approx(exact_dirichlet_db(IRAN_COUNTS, each))
    assert db.counts(IRAN_COUNTS, concentration=each).weight_db == pytest.approx(found_db)
    with pytest.raises(db.DecibanError, match="other_concentration"):
        db.digits(values, other_concentration=0)


@pytest.mark.parametrize(
    ("test", "size"), [("last", 3), ("first", 3), ("second", 2), ("last-two", 1)]
)
def test_each_theory_is_a_probability_distribution(test, size):
    place, total, (_, *rivals) = PLACES[test], 0, digit_priors(test, concentration=1_000)
    for cells in itertools.combinations_with_replacement(range(len(place.labels)), size):
        counts = np.bincount(cells, minlength=len(place.labels)).astype(float)
        orders = math.factorial(size) / math.prod(math.factorial(int(c)) for c in counts)
        chance = Survey(counts, place.shares, math.inf if test.startswith("last") else 1_000)
        ratios = [liking_log_ratio(place, name, chance) for name in rivals]
        total += orders * np.exp(ratios + log_chance(chance, np.eye(counts.size)))
    assert total == pytest.approx(1, abs=1e-8)


def test_the_weight_is_the_prior_weighted_mixture_and_the_ledger_adds_up():
    values = ending_in(PICKS_FROM_TEN, 60, np.random.default_rng(0))
    finding = db.digits(values, prior={"chance": 0.5, "invented": 0.3})
    priors = {"invented": 0.3, "favourite": 0.04, "rounded": 0.32 / 3, "other": 0.16 / 3}
    mixture = sum(p * 10 ** (finding.theory_weights_db[name] / 10) for name, p in priors.items())
    assert finding.weight_db == pytest.approx(10 * math.log10(mixture / 0.5))
    assert finding.evidence_db["chance"] == pytest.approx(-finding.weight_db)
    (row,) = finding.ledger
    for name, evidence_db in finding.evidence_db.items():
        assert finding.ledger.prior_db[name] + row.weight_db[name] == pytest.approx(evidence_db)


def test_the_size_of_a_departure_and_what_luck_gives():
    finding = db.digits([101, 211, 321, 432, 543, 654, 765, 876, 987, 1098, 1209, 1319])
    gaps = [abs(Fraction(count, 12) - Fraction(1, 10)) for count in finding.counts.values()]
    assert finding.departure == pytest.approx(sum(gaps) / 2)
    assert finding.mean_absolute_deviation == pytest.approx(sum(gaps) / 10)
    mean_gap = sum(
        math.comb(12, k) * 0.1**k * 0.9 ** (12 - k) * abs(k / 12 - 0.1) for k in range(13)
    )
    assert finding.departure_by_luck == pytest.approx(10 * mean_gap / 2)


def test_at_most_one_in_a_hundred_honest_lists_reaches_20_db():
    lists = np.random.default_rng(1).lognormal(10, 2, (1_000, 116)).round()
    assert sum(db.digits(values).weight_db >= 20 for values in lists) <= 10


def price_list(size, rng):
    popularity = 1 / np.arange(1, 201)
    return rng.choice(
        (10 ** rng.uniform(0.5, 3.5, 200)).round(2), size, p=popularity / sum(popularity)
    )


HONEST = {
    "amounts": lambda n, rng: rng.lognormal(6, 2, n).round(2),
    "small counts": lambda n, rng: rng.geometric(1 / 40, n),
    "power law": lambda n, rng: (2_500 * (1 + rng.pareto(0.4, n))).round(),
    "narrow": lambda n, rng: rng.integers(100, 136, n),
    "decades and a half": lambda n, rng: (10 ** rng.uniform(1, 3.5, n)).round(2),
    "measurements": lambda n, rng: rng.normal(170, 9, n).round(1),
    "inches": lambda n, rng: (2.54 * rng.normal(68, 4, n).round()).round(1),
    "two humps": lambda n, rng: rng.lognormal(rng.choice([4, 8.6], n), 0.5).round(2),
    "price list": price_list,
    "rent": lambda n, rng: mixed(0.2, np.full(n, 1153.37), rng.lognormal(6, 2, n).round(2), rng),
    "differences": lambda n, rng: np.subtract(*rng.lognormal(6, 1, (2, n)).round(2)),
    "estimates": lambda n, rng: np.array(
        [float(f"{x:.{rng.integers(1, 4)}g}") for x in rng.lognormal(6, 2, min(n, 3_000)).round(2)]
    ),
    "in dozens": lambda n, rng: 12 * rng.lognormal(4, 1.5, n).round(),
}


LEADING = ("first", "second", "first-two")
# The tests that do not fit, which the refusals have tests of their own for.
UNFIT = {
    "narrow": (*LEADING, "last-two"),
    "measurements": LEADING,
    "inches": LEADING,
    "small counts": ("last-two", "second", "first-two"),
}


@pytest.mark.parametrize("kind", HONEST)
def test_honest_data_is_not_accused_at_any_size(kind):
    rng = np.random.default_rng(2)
    for size, test in itertools.product((40, 1_000, 100_000), PLACES):
        if test not in UNFIT.get(kind, ()):
            assert not db.digits(HONEST[kind](size, rng), test).flagged, (size, test)


def test_the_slope_of_a_density_is_no_liking_for_low_digits():
    values = 999 + np.random.default_rng(0).geometric(1 / 500, 1_000_000)
    assert not db.digits(values, "last-two").flagged


def test_honest_clusters_are_seldom_accused():
    """A rate of 1% would give 3 in 300, with a standard error of 1.7."""
    rng = np.random.default_rng(7)
    files = [rng.lognormal(rng.choice(rng.uniform(2, 11, 30), 3_000), 0.08) for _ in range(150)]
    flags = [db.digits(values, test).flagged for values in files for test in ("first", "first-two")]
    assert sum(flags) <= 8


def spread_over_decades(low, high, size, rng):
    return (rng.uniform(low, high, size) * 10.0 ** rng.integers(1, 6, size)).round(2)


def under_a_limit(share, low, size, rng):
    return mixed(share, rng.uniform(low, 4_999, size), rng.lognormal(6, 2, size), rng).round(2)


def blood_pressures(size, rng):
    true = rng.normal(130, 16, size)
    return mixed(0.4, true.round(-1), true.round(), rng)


@pytest.mark.parametrize(
    ("test", "make", "verdict", "excess"),
    [
        ("last", lambda n, rng: ending_in(PICKS_FROM_TEN, n, rng), "invented", "7"),
        ("last", lambda n, rng: ending_in(1 + 1.5 * np.eye(10)[4], n, rng), "favourite", "4"),
        ("last", lambda n, rng: ending_in([4, 1, 1, 1, 1, 2] + [1] * 4, n, rng), "rounded", "0"),
        ("last", lambda n, rng: ending_in([2, 6, 4, 1, 1, 2, 4, 1, 2, 2], n, rng), "other", "1"),
        ("last", blood_pressures, "rounded", "0"),
        ("last-two", lambda n, rng: rng.integers(10, 900, n) + 0.99, "rounded", "99"),
        ("first", lambda n, rng: spread_over_decades(1, 10, n, rng), "invented", "9"),
        ("first", lambda n, rng: under_a_limit(0.2, 4_000, n, rng), "limit", "4"),
        ("first-two", lambda n, rng: under_a_limit(0.05, 4_900, n, rng), "limit", "49"),
    ],
)
def test_it_says_how_the_digits_depart(test, make, verdict, excess):
    finding = db.digits(make(10_000, np.random.default_rng(3)), test)
    assert (finding.verdict, finding.excess[0]) == (verdict, excess)
    assert finding.weight_db >= 20
    assert finding.flagged == (verdict != "rounded")


@pytest.mark.parametrize("shunned", [[0], [0, 5], [0, 2, 4, 6, 8]])
def test_a_lack_of_round_digits_is_not_rounding(shunned):
    weights = np.isin(np.arange(10), shunned, invert=True)
    finding = db.digits(ending_in(weights, 500, np.random.default_rng(4)))
    assert (finding.leader, finding.flagged) == ("invented", True)


@pytest.mark.parametrize("test", ["first", "first-two"])
def test_first_digits_shunned_alike_in_three_decades_are_flagged(test):
    """Benford's law starts under 26% of values with 5 to 8, and here all 600 start so."""
    mantissas = np.linspace(5, 9, 200, endpoint=False)
    assert db.digits(np.outer([100, 1_000, 10_000], mantissas).round(2), test).flagged


def test_a_favourite_first_digit_in_every_decade():
    rng = np.random.default_rng(4)
    values = rng.lognormal(6, 2, 3_000)
    sevens = (7 + rng.random(3_000)) * 10 ** np.floor(np.log10(values))
    finding = db.digits(mixed(0.1, sevens, values, rng), "first")
    assert (finding.best_rival, finding.flagged, finding.excess[0]) == ("favourite", True, "7")


def test_ratios_and_formulas_are_no_accusation_but_shunning_0_is():
    rng = np.random.default_rng(4)
    hourly = rng.integers(2_000, 90_000, 5_000) / rng.choice([6, 9, 13, 19], 5_000)
    assert not db.digits(hourly.round(2), "last-two").flagged
    assert not db.digits(ending_in([7, 2, 7, 1, 6, 5, 3, 8, 1, 6], 1_000, rng)).flagged
    assert db.digits(ending_in([1, 1, 1, 2, 1, 1, 1, 2, 1, 1], 30_000, rng)).flagged
    pairs = rng.integers(1, 10, (2, 1_000))
    no_zeros = 100 * rng.integers(10, 9_000, 1_000) + 10 * pairs[0] + pairs[1]
    assert db.digits(no_zeros, "last-two").verdict == "invented"


def test_groups_too_small_to_clear_come_last():
    rng = np.random.default_rng(6)
    vendors = np.r_[np.repeat(["big", "huge"], 2_000), np.repeat(np.arange(40), 3), ["odd"] * 25]
    amounts = np.r_[ending_in(np.ones(10), 4_120, rng), ending_in(np.eye(10)[7], 25, rng)]
    ranking = rank_digits({"vendor": vendors, "amount": amounts}, "vendor")
    assert {name for name, _ in ranking.foremost(30)} == {"odd", "big", "huge"}
    assert list(ranking.findings)[3:] == list(ranking.too_small)
    assert (ranking.flagged, len(ranking.too_small)) == (("odd",), 40)


def test_single_digits_are_sent_to_the_commands_that_weigh_them():
    with pytest.raises(InapplicableError, match=r"9 too short.*counts.*sequence"):
        db.digits(range(1, 10))


def test_shunning_repeated_pairs_is_invented():
    values = np.random.default_rng(4).integers(1_000, 100_000, 1_000)
    finding = db.digits(values[values % 100 % 11 > 0], "last-two")
    assert (finding.verdict, finding.pairs["repeated"]["observed"]) == ("invented", 0)


def test_repeats_are_shown_and_the_result_is_given_without_them():
    honest = np.random.default_rng(5).permutation(np.arange(1_000, 900_000, 97))[:400] / 100
    values = np.append(honest, np.full(200, 1153.37))
    finding = db.digits(values, concentration=math.inf)
    assert [(r.text, r.value, r.times) for r in finding.repeats] == [("1,153.37", 1153.37, 200)]
    assert finding.verdict == "favourite"
    assert any("rests on values that repeat" in caveat for caveat in finding.caveats)
    once = db.digits(values[:401], concentration=math.inf)
    assert finding.without_repeats.counts == once.counts
    assert finding.without_repeats.weight_db == pytest.approx(once.weight_db)
    assert once.without_repeats is None


def test_groups_are_ranked_by_suspicion_and_match_their_own_findings():
    rng = np.random.default_rng(6)
    groups = {
        "honest": ending_in(np.ones(10), 400, rng),
        "rounds": 5 * rng.integers(20, 9_000, 400),
        "invents": ending_in(PICKS_FROM_TEN, 400, rng),
        "flat fee": np.full(400, 250),
    }
    table = {"clerk": np.repeat(list(groups), 400), "amount": np.concatenate(list(groups.values()))}
    ranking = rank_digits(table, "clerk")
    assert next(iter(ranking.findings)) == "invents"
    assert ranking.flagged == ranking.standouts == ("invents",)
    assert list(ranking.refused) == ["flat fee"]
    assert ranking.standout_db == pytest.approx(10 * math.log10(300))
    for name, finding in ranking.findings.items():
        assert finding.weight_db == pytest.approx(db.digits(groups[name]).weight_db)
    assert set(ranking.rows()["clerk"]) == {"invents"}


@pytest.mark.parametrize(
    ("name", "columns", "test"),
    [
        ("us_2008_states.csv", ["Obama", "McCain", "Nader", "Barr", "Baldwin", "McKinney"], "last"),
        ("iran_2009_cities.csv", IRAN_CANDIDATES, "last"),
        ("benford_census_towns_2009.csv", None, "first"),
        ("benford_corporate_payments.csv", None, "first"),
    ],
)
def test_real_data_is_not_flagged(shared, name, columns, test):
    assert db.digits(shared(name), test, columns=columns).weight_db < 0


def test_irans_provinces(shared):
    finding = db.digits(shared("iran_2009_provinces.csv"), columns=IRAN_CANDIDATES)
    assert list(finding.counts.values()) == IRAN_COUNTS
    assert (finding.verdict, finding.flagged) == (None, False)


def test_the_corporate_payments(shared):
    finding = db.digits(path := shared("benford_corporate_payments.csv"), "first")
    assert ("1,153.35", 2_264) in [(repeat.text, repeat.times) for repeat in finding.repeats]
    flat = {"other_concentration": 1, "prior": {"invented": 0, "favourite": 0}}
    weights_db = [
        db.digits(path, "first", concentration=c, **flat).weight_db for c in (1e3, math.inf)
    ]
    assert weights_db == pytest.approx([-43, 8_804], abs=1)  # known only to whole decibels


def test_picks_from_1_to_20_are_flagged_by_counts(shared):
    picks = np.loadtxt(shared("human_pick_1_20.csv"), skiprows=1)
    assert db.counts(np.bincount(picks[picks % 1 == 0].astype(int))[1:]).weight_db >= 20
