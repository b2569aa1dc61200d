"""Piles and repeated amounts planted in simulated ledgers, and the honest shapes that are not."""

import itertools

import numpy as np
import pytest

import deciban as db


@pytest.fixture
def rng():
    return np.random.default_rng(11)


def ledger(size, rng, *plants):
    return np.concatenate([rng.lognormal(6, 2, size).round(2), *plants])


def pile(low, high, size, rng):
    return rng.integers(100 * low, 100 * high, size) / 100


def audit(values, **settings):
    return db.digits(values, "first-two", **settings)


@pytest.mark.parametrize("test", ["first", "first-two"])
def test_a_large_plant_leads_with_its_range_rows_and_money(test, rng):
    values = ledger(8_000, rng, plant := pile(4_000, 5_000, 2_000, rng))
    finding = db.digits(values, test)
    (lead,) = finding.leads
    assert (finding.verdict, finding.flagged, finding.ruled_out_share) == ("limit", True, None)
    assert (lead.kind, lead.low, lead.high, lead.limit) == ("pile", 4_000, 5_000, 5_000)
    inside = values[(values >= 4_000) & (values < 5_000)]
    assert lead.rows == inside.size
    # About 170 honest rows lie there, so the excess is known to within a few times 13.
    assert lead.excess_rows == pytest.approx(2_000, abs=60)
    assert lead.excess_amount == pytest.approx(plant.sum(), abs=60 * 4_500)
    assert finding.rows()["values"].to_list() == inside.tolist()
    assert finding.summary.startswith(
        f"Look at the {inside.size:,} amounts of 4,000 to under 5,000"
    )


def test_one_clear_pile_in_a_small_ledger_gets_its_verdict(rng):
    ledgers = (ledger(1_300, rng, pile(490, 500, 200, rng)) for _ in range(10))
    assert sum(audit(values).verdict == "limit" for values in ledgers) >= 9


def test_credits_pile_up_as_payments_do(rng):
    values = ledger(5_000, rng, pile(900, 1_000, 500, rng))
    assert vars(audit(-values).leads[0]) == pytest.approx(vars(audit(values).leads[0]))


@pytest.mark.parametrize("count", [2, 5])
def test_one_pile_does_not_hide_another(count, rng):
    limits = (5_000, 1_000, 250, 10_000, 2_000)[:count]
    values = ledger(10_000, rng, *(pile(0.9 * limit, limit, 600, rng) for limit in limits))
    finding = db.digits(values, "first")
    assert finding.verdict == "piles"
    assert [lead.high for lead in finding.leads] == sorted(limits, reverse=True)


def test_ten_huge_piles_have_a_finite_weight(rng):
    limits = np.outer([100, 1_000, 10_000, 100_000, 1_000_000], [1, 3]).ravel()
    values = ledger(50_000, rng, *(pile(0.9 * top, top, 50_000, rng) for top in limits))
    assert 60 < audit(values).suspicion_db < 100


PLANTS = {
    "wide": lambda n, rng: pile(4_000, 5_000, n, rng),
    "narrow": lambda n, rng: pile(490, 500, n, rng),
    "climbing": lambda n, rng: (5_000 - rng.exponential(150, n)).round(2),
    "in fifties": lambda n, rng: 50.0 * rng.integers(90, 100, n),
    "one amount": lambda n, rng: np.full(n, 4_999.0),
    "under no limit": lambda n, rng: pile(3_300, 3_500, n, rng),
}


@pytest.mark.parametrize("kind", PLANTS)
def test_more_planted_rows_raise_the_suspicion(kind, rng):
    honest, plant = ledger(8_000, rng), PLANTS[kind](60_000, rng)
    sizes = (0, 150, 600, 2_500, 10_000, 60_000)
    levels_db = [audit(np.append(honest, plant[:size])).suspicion_db for size in sizes]
    assert levels_db == sorted(levels_db)
    assert levels_db[0] < 0 < 20 < levels_db[3]


@pytest.mark.parametrize(
    "ranges", [[(3_120, 3_790)], [(4_500, 5_000), (5_000, 5_500), (5_000, 5_500)]]
)
def test_a_pile_of_any_shape_stays_flagged_as_it_grows(ranges, rng):
    honest = ledger(8_000, rng)
    for size in (600, 2_500, 10_000):
        assert audit(np.concatenate([honest, *(pile(*r, size, rng) for r in ranges)])).flagged


@pytest.mark.parametrize("second", [(900, 1_000), (400, 500), (137, 150)])
def test_a_second_plant_raises_the_suspicion(second, rng):
    one = ledger(7_000, rng, pile(4_000, 5_000, 2_000, rng))
    two = np.append(one, pile(*second, 1_000, rng))
    gain_db = db.digits(two, "first").suspicion_db - db.digits(one, "first").suspicion_db
    # Clear piles weigh in proportion to their rows.
    assert gain_db == pytest.approx(10 * np.log10(3_000 / 2_000), abs=0.2)


@pytest.mark.parametrize(
    ("first", "second"),
    [
        ((4_000, 5_000), (400, 500)),
        ((4_000, 5_000), (900, 1_000)),
        ((4_000, 5_000), (3_000, 4_000)),
        ((4_000, 5_000), (3_217, 3_217.01)),
        ((4_000, 5_000), (5_000, 6_000)),
        ((4_500, 5_000), (5_000, 5_500)),
        ((4_500, 5_000), (5_200, 5_600)),
        ((4_900, 5_000), (5_000, 5_100)),
        ((900, 1_000), (1_000, 1_200)),
        ((4_000, 5_000), (4_200, 4_400)),
        ((3_120, 3_790), (3_790, 4_300)),
        ((4_999, 4_999.01), (999, 999.01)),
        ((4_999, 4_999.01), (3_217, 3_217.01)),
    ],
)
def test_a_faint_or_adjoining_plant_takes_nothing_from_a_clear_one(first, second, rng):
    one, more = ledger(8_000, rng, pile(*first, 1_000, rng)), pile(*second, 4_000, rng)
    sizes = (0, 20, 80, 160, 400, 800, 1_600, 4_000)
    levels_db = [audit(np.append(one, more[:size])).suspicion_db for size in sizes]
    assert np.diff(levels_db).min() > -0.5


def test_even_first_digits_in_a_hundred_values_are_mostly_caught(rng):
    made_up = rng.uniform(1, 10, (40, 100)) * 10.0 ** rng.integers(1, 6, (40, 100))
    assert sum(db.digits(values.round(2), "first").flagged for values in made_up) >= 30


def test_two_percent_under_a_limit_is_caught(rng):
    for limit, share in itertools.product((500, 1_000, 2_500, 5_000, 10_000), (0.9, 0.98)):
        assert audit(ledger(19_600, rng, pile(share * limit, limit, 400, rng))).flagged


def test_a_known_limit_finds_a_smaller_pile_and_needs_no_spread(rng):
    values = ledger(50_000, rng, pile(3_650, 3_720, 110, rng))
    assert not audit(values).flagged
    finding = db.digits(values, limit=3_720)
    assert (finding.test, finding.flagged, finding.leads[0].limit) == ("first-two", True, 3_720)
    even = np.append(pile(1_000, 5_000, 2_000, rng), pile(4_900, 5_000, 200, rng))
    assert db.digits(even, limit=5_000).flagged
    assert not db.digits(even[:2_000], limit=5_000).flagged


def capped(size, rng, *plants):
    return np.concatenate([(values := ledger(2 * size, rng))[values < 5_000][:size], *plants])


@pytest.mark.parametrize("limit", [None, 5_000])
@pytest.mark.parametrize(
    ("low", "high", "size"), [(4_800, 5_000, 3_000), (4_950, 5_000, 100), (2_400, 2_500, 300)]
)
def test_a_pile_in_a_capped_ledger_has_its_own_range_and_rows(limit, low, high, size, rng):
    finding = audit(capped(10_000, rng, pile(low, high, size, rng)), limit=limit)
    (lead,) = finding.leads
    assert (finding.flagged, lead.low, lead.high) == (True, low, high)
    assert lead.excess_rows == pytest.approx(size, abs=35)


def test_an_honest_capped_ledger_seldom_has_a_lead(rng):
    findings = [audit(capped(3_000, rng), limit=limit) for limit in (None, 5_000) * 20]
    assert sum(bool(finding.leads) for finding in findings) <= 2
    assert not any(finding.flagged for finding in findings)


def test_a_density_that_rises_steadily_to_its_cap_is_no_pile(rng):
    finding = audit((5_000 * rng.random(50_000) ** 0.4).round(2), limit=5_000)
    assert (finding.flagged, finding.leads) == (False, ())


def test_a_lump_above_all_else_is_shown(rng):
    (lead,) = audit(capped(10_000, rng, pile(7_100, 7_300, 3_000, rng))).leads
    assert (lead.low, lead.high, lead.rows) == (7_100, 7_300, 3_000)


def test_credits_in_a_pile_are_mentioned(rng):
    finding = audit(ledger(5_000, rng, plant := pile(4_900, 5_000, 100, rng), -plant))
    assert finding.caveats[0].startswith("Signs are ignored: 100 of the 2")


def test_a_known_limit_hides_no_other_pile(rng):
    assert db.digits(ledger(19_600, rng, pile(900, 1_000, 400, rng)), limit=5_000).flagged


def test_rounding_does_not_outweigh_a_plant(rng):
    values = [float(f"{x:.{rng.integers(1, 4)}g}") for x in ledger(20_000, rng)]
    assert audit(values).verdict == "rounded"
    assert audit(np.append(values, pile(4_900, 5_000, 1_500, rng))).flagged


def test_an_amount_paid_over_and_over_leads_the_result(rng):
    finding = audit(ledger(20_000, rng, np.full(3_000, 2_499.0), np.full(900, 50.0)))
    assert finding.verdict == "repeated"
    assert [(x.kind, x.low, x.limit, x.rows) for x in finding.leads] == [
        ("repeat", 2_499, 2_500, pytest.approx(3_000, abs=2)),
        ("repeat", 50, None, pytest.approx(900, abs=2)),
    ]
    assert finding.leads[0].excess_amount == pytest.approx(3_000 * 2_499, rel=1e-3)
    assert not finding.without_repeats.flagged


def hump(size, rng):
    return rng.lognormal(np.log(3_450), 0.06, size).round(2)


LUMPS = {
    "rent": lambda rng: np.full(4_000, 1_153.37),
    "price list": lambda rng: rng.choice([9.99, 49.99, 99.0, 499.0, 999.0], 8_000),
    "missing code": lambda rng: np.full(4_000, -999.0),
    "top code": lambda rng: np.full(4_000, 99_999_999.0),
    "salaries": lambda rng: hump(4_000, rng),
}


@pytest.mark.parametrize("kind", LUMPS)
def test_a_lump_that_may_be_honest_is_shown_and_is_not_called_chance(kind, rng):
    finding = audit(ledger(20_000, rng, lump := LUMPS[kind](rng)), threshold_db={"chance": 0})
    assert not finding.flagged
    assert finding.verdict is None
    assert "cannot tell" in finding.summary
    assert np.isin(lump, finding.rows()["values"]).mean() > 0.8


def test_last_digits_show_a_standing_order_too(rng):
    finding = db.digits(ledger(3_000, rng, np.full(900, 1_153.37)))
    assert (finding.flagged, finding.verdict, finding.leads[0].low) == (False, None, 1_153.37)
    assert finding.rows().height == 900


SHAPES = {
    "ceiling": lambda rng: np.minimum(100 * rng.beta(0.3, 0.3, 5_000), 99.999),
    "floor": lambda rng: np.append(pile(400, 430, 300, rng), 430 * (1 + rng.pareto(0.5, 700))),
    "one step": lambda rng: (v := ledger(50_000, rng))[(v < 5_000) | (rng.random(50_000) < 0.2)],
    "a few rows": lambda rng: ledger(200_000, rng, pile(1_950_000, 2_000_000, 30, rng)),
    "small counts": lambda rng: rng.lognormal(3, 2, 100_000).round(),
    "coarse grid": lambda rng: 25 * rng.lognormal(3, 2, 100_000).round(),
    "hump at a limit": lambda rng: ledger(100_000, rng, rng.lognormal(8.35, 0.15, 20_000).round(2)),
}


@pytest.mark.parametrize("kind", SHAPES)
def test_honest_shapes_are_no_piles(kind, rng):
    assert not audit(SHAPES[kind](rng)).flagged


def test_a_slight_bulge_in_a_huge_ledger_is_no_lead(rng):
    finding = audit(ledger(1_000_000, rng, pile(300, 370, 2_900, rng)))
    assert (finding.flagged, finding.leads) == (False, ())


def test_a_ledger_that_thins_out_above_a_limit_has_no_pile_under_it(rng):
    ledgers = (ledger(5_000, rng) for _ in range(50))
    thinned = (values[(values < 1_000) | (rng.random(5_000) < 0.2)] for values in ledgers)
    assert sum(audit(values).flagged for values in thinned) <= 3


def test_nothing_but_one_amount_under_a_known_limit():
    finding = db.digits([4_999.0] * 500, limit=5_000)
    assert (finding.flagged, finding.leads[0].kind) == (True, "repeat")


def test_magnitudes_that_would_overflow_are_left_out(rng):
    assert audit(ledger(99, rng, [1.7e308, 1e-320])).left_out["too_long"] == 2


def test_chance_says_how_large_a_plant_is_ruled_out(rng):
    small, large = audit(ledger(2_000, rng)), audit(ledger(100_000, rng))
    assert large.verdict == "chance"
    assert 0 < large.ruled_out_share < 0.02 < small.ruled_out_share < 0.1
    assert "rule out a plant of more than" in large.summary


@pytest.mark.parametrize("test", ["first-two", "last"])
def test_a_plant_that_is_there_is_not_ruled_out(test, rng):
    """The bound holds 99 times in 100, so more than 2 failures in 40 has a chance under 0.1%."""
    failures = 0
    for limit in rng.choice([200, 500, 1_000, 5_000], 40):
        plant = pile(0.8 * limit, limit, 50, rng).round(1) + 0.07
        failures += (db.digits(ledger(3_950, rng, plant), test).ruled_out_share or 1) < 50 / 4_000
    assert failures <= 2


def test_repeats_lead_among_the_corporate_payments(shared):
    payments = np.loadtxt(shared("benford_corporate_payments.csv"), skiprows=1)
    finding = audit(np.append(payments, np.full(20_000, 4_999.0)))
    assert (finding.flagged, finding.leads[0].low) == (True, 4_999)
    assert not audit(payments).flagged


@pytest.mark.parametrize("centres", [(2.0, 3.6), (3.8, 5.4), (4.1, 5.7)])
def test_two_broad_humps_are_not_invented(centres, rng):
    assert not audit(rng.lognormal(rng.choice(centres, 30_000), 0.7).round(2)).flagged
