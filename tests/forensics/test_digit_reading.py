"""Digits are read as written, and data that a test does not fit is left out or refused."""

from collections import Counter
from datetime import date, datetime, timedelta
from decimal import Decimal

import numpy as np
import pandas as pd
import polars as pl
import pytest

import deciban as db
from deciban.forensics import InapplicableError


def seen(finding):
    return {label: count for label, count in finding.counts.items() if count}


def prices_in_cents(size, seed=0):
    return np.random.default_rng(seed).integers(100, 100_000, size)


@pytest.mark.parametrize(
    ("values", "test", "expected"),
    [
        (["5.60"], "last", {"0": 1}),
        (["19.99"], "last-two", {"99": 1}),
        (["1,131,111"], "last", {"1": 1}),
        (["5.60", "19.99", "1,131,111"], "last", {"0": 1, "9": 1, "1": 1}),
        ([Decimal("5.60"), Decimal("12.31")], "last", {"0": 1, "1": 1}),
        (["12.5%", "13.70%"], "last", {"5": 1, "0": 1}),
        (["$(1.89)", "($1,234.57)", "12.80 CR"], "last", {"9": 1, "7": 1, "0": 1}),
        (["$(1.89)", "$234.57", "32.80 CR"], "first", {"1": 1, "2": 1, "3": 1}),
        (["9007199254740993", "123", "1" * 19], "last", {"3": 2}),
        ([30_000_000.07, 12.34], "last", {"7": 1, "4": 1}),
        (["1.50e3", "2.31e3"], "last", {"0": 1, "1": 1}),
        ([2**53 + 1, -(10**16) - 7], "last", {"3": 1, "7": 1}),
        ([10 + 0.1 + 0.2, 1.1 * 3, 7.21], "last", {"0": 2, "1": 1}),
        ([-0.89, 1.18, 0.28, 0.0032], "first", {"8": 1, "1": 1, "2": 1, "3": 1}),
        ([-0.0032], "first", {"3": 1}),
        (np.array([0.7, 30, 900], dtype=np.float32), "first", {"7": 1, "3": 1, "9": 1}),
    ],
)
def test_digits_are_read_as_written(values, test, expected):
    assert seen(db.digits(values, test)) == expected


@pytest.mark.parametrize(
    ("test", "part"), [("first", slice(1)), ("second", slice(1, 2)), ("first-two", slice(2))]
)
def test_leading_digits_match_the_text_at_every_edge(test, part):
    texts = [
        f"{s}{pair}e{power}" for pair in range(10, 100) for power in range(-9, 9) for s in "+-"
    ]
    finding = db.digits([float(text) for text in texts], test, decimals=12)
    assert finding.counts == Counter(text[1:3][part] for text in texts)
    assert finding.rows(list(finding.counts)).height == len(texts)
    for label, value in finding.rows(list(finding.counts)).select("digits", "values").rows():
        assert f"{abs(value):.3e}".replace(".", "")[part] == label


def test_every_price_has_990_of_each_ending():
    finding = db.digits(np.arange(1_000, 100_000) / 100, "last-two")
    assert set(finding.counts.values()) == {990}
    assert finding.verdict == "chance"
    assert finding.pairs == {
        "repeated": {"observed": 9_900, "expected": 9_900},
        "adjacent": {"observed": 19_800, "expected": 19_800},
    }


@pytest.mark.parametrize(
    "spelling",
    [
        lambda cents: cents / 100,
        lambda cents: list(cents / 100),
        lambda cents: pd.Series(cents / 100),
        lambda cents: pl.Series(cents / 100, dtype=pl.Float32),
        lambda cents: [str(c / 100) for c in cents],
        lambda cents: [f"{c / 100:g}" for c in cents],
        lambda cents: [f"{c / 100:,.2f}" for c in cents],
    ],
)
def test_prices_without_trailing_zeros_are_read_at_two_decimals(spelling):
    cents = prices_in_cents(300)
    finding = db.digits(spelling(cents))
    assert finding.counts == Counter(str(c % 10) for c in cents)
    assert "2 decimals" in finding.precision["values"]
    assert finding.weight_db < 0


def test_zeros_lost_from_half_of_a_column_are_put_back():
    cents = prices_in_cents(4_000)
    texts = [f"{c / 100:.2f}" if row % 2 else f"{c / 100:g}" for row, c in enumerate(cents)]
    assert db.digits(texts).counts == Counter(str(c % 10) for c in cents)


def test_a_stray_fine_value_does_not_set_the_precision():
    finding = db.digits([*prices_in_cents(300) / 100, 12.3456, None, 0, 0.07])
    assert finding.size == 300
    assert finding.left_out == {"missing": 1, "zero": 1, "too_short": 1, "too_precise": 1}


def test_numbers_of_one_length_are_read_to_significant_digits():
    rng = np.random.default_rng(1)
    digits, powers = rng.integers(1_000, 10_000, 500), rng.integers(-6, 0, 500)
    finding = db.digits([float(f"{d}e{p}") for d, p in zip(digits, powers, strict=True)])
    assert finding.counts == Counter(str(d % 10) for d in digits)
    assert "4 significant digits" in finding.precision["values"]


def test_whole_floats_are_whole_numbers():
    assert seen(db.digits(["1923536.0", "797801.0"])) == {"6": 1, "1": 1}


@pytest.mark.parametrize("dtype", [np.float64, np.float32])
def test_computed_floats_need_a_stated_precision(dtype):
    values = np.random.default_rng(2).uniform(1, 9, 500).astype(dtype)
    with pytest.raises(InapplicableError, match="decimals=2"):
        db.digits(values)
    expected = Counter(f"{value:.2f}"[-1] for value in values)
    assert db.digits(values, decimals=2).counts == expected


def test_stated_decimals_may_pass_over_thousands():
    assert seen(db.digits([123_000, 457_000], decimals=-3)) == {"3": 1, "7": 1}


@pytest.mark.parametrize("divisor", [3, 7, 60])
@pytest.mark.parametrize("test", ["last", "last-two"])
def test_quotients_accuse_nobody(divisor, test):
    for size in (300, 30_000):
        assert not db.digits((prices_in_cents(size) / divisor).round(2), test).flagged


def test_counts_near_120_have_too_little_spread_for_two_digits():
    with pytest.raises(InapplicableError, match="too little spread"):
        db.digits(np.random.default_rng(3).poisson(120, 1_000), "last-two")
    with pytest.raises(InapplicableError, match="too little spread"):
        db.digits(np.random.default_rng(3).poisson(120, 1_000).clip(110, 999) // 2 + 100)


@pytest.mark.parametrize("test", ["first", "second", "first-two"])
def test_ward_counts_are_too_narrow_for_benford(test):
    with pytest.raises(InapplicableError, match="range is too narrow"):
        db.digits(np.random.default_rng(4).integers(400, 901, 300), test)


def test_pooled_columns_keep_their_own_precision():
    finding = db.digits({"a": [1.25, 7.31], "b": [125, 734]}, columns="a,b")
    assert seen(finding) == {"5": 2, "1": 1, "4": 1}
    assert finding.rows([5])["source_column"].to_list() == ["a", "b"]


def test_values_can_be_taken_as_written():
    values = [71.23, 18.53, 6.3, 2_210.3, 904.3, 35.7]
    assert seen(db.digits(values)) == {"3": 2, "0": 4}
    for spelt in (values, list(map(str, values))):
        assert seen(db.digits(spelt, as_written=True)) == {"3": 5, "7": 1}


def test_zeros_that_a_program_dropped_accuse_nobody_as_written():
    honest = db.digits(prices_in_cents(3_000) / 100, as_written=True)
    assert honest.counts["0"] < 30
    assert not honest.flagged
    assert "0, so that digit is not weighed" in honest.precision["values"]


def days(spelling):
    start, steps = date(2019, 1, 1), np.random.default_rng(6).integers(0, 1_500, 300).tolist()
    return [(start + timedelta(step)).strftime(spelling) for step in steps]


def times(spelling, every_s=1):
    seconds = np.random.default_rng(7).integers(6 * 3_600, 23 * 3_600, 300) // every_s * every_s
    return [
        (datetime(2020, 1, 1) + timedelta(seconds=s)).strftime(spelling) for s in seconds.tolist()
    ]


@pytest.mark.parametrize(
    ("values", "kind"),
    [
        *((list(map(int, days(s))), "dates") for s in ("%Y%m%d", "%y%m%d", "%d%m%Y", "%m%d%y")),
        (list(map(int, days("%Y%m"))), "dates"),
        *((days(spelling), "dates") for spelling in ("%Y-%m-%d", "%d.%m.%Y", "%m/%d/%y")),
        (list(map(date.fromisoformat, days("%Y-%m-%d"))), "dates"),
        (list(map(int, times("%H%M"))), "clock times"),
        (list(map(int, times("%H%M", 1_800))), "clock times"),
        (list(map(int, times("%H%M%S"))), "clock times"),
        (times("%H:%M"), "clock times"),
        (np.random.default_rng(8).permutation(np.arange(40_001, 40_900))[:800], "serial numbers"),
        (np.arange(70_000) + 1e6, "serial numbers"),
        ([f"{cents:06}" for cents in prices_in_cents(50)], "codes"),
        *(({n: prices_in_cents(50)}, "its name") for n in ("flight", "Invoice No", "userId")),
    ],
)  # fmt: skip
@pytest.mark.parametrize("test", ["last-two", "first"])
def test_dates_times_and_serial_numbers_are_refused_as_such(values, kind, test):
    with pytest.raises(InapplicableError, match=kind):
        db.digits(values, test)


@pytest.mark.parametrize(
    "values",
    [
        50 * np.random.default_rng(9).integers(2, 48, 300),
        np.random.default_rng(9).integers(100, 160, 300),
        np.random.default_rng(9).integers(100, 400, 5_000),
        {"paid": prices_in_cents(50)},
        {"invoice": prices_in_cents(50)},
        {"id": prices_in_cents(50) / 100},
    ],
)
def test_amounts_are_not_taken_for_codes(values):
    assert db.digits(values).size >= 50


def test_a_stated_precision_says_that_they_are_amounts():
    assert set(db.digits(range(1_000, 2_000), decimals=0).counts.values()) == {100}


@pytest.mark.parametrize(
    ("values", "settings", "cause"),
    [
        ([], {}, "no rows"),
        ([1, 2, 3], {}, "3 too short"),
        ([123, "abc"], {}, "row 2.*'abc'"),
        ([123, float("inf")], {}, "not a finite number"),
        ([True, False], {}, "does not hold numbers"),
        (123, {}, "as a list"),
        ([123], {"test": "third"}, "no digit test"),
        ([123], {"decimals": 1.5}, "whole number"),
        ([123], {"decimals": 2.0}, "whole number"),
        ([123], {"limit": 0}, "above 0"),
        ([123], {"limit": "soon"}, "limit"),
        ([123], {"limit": 500, "test": "last"}, "first-two or first"),
        ([123], {"decimals": 1, "as_written": True}, "not both"),
        ([123], {"concentration": 0}, "at least 1"),
        ([123], {"prior": {"chance": 1}}, "no theory"),
        ({"a": [123], "b": [456]}, {}, "name the columns"),
        ({"a": [123]}, {"columns": ["a", "A"]}, "twice"),
    ],
)
def test_bad_input_names_its_cause(values, settings, cause):
    with pytest.raises(db.DecibanError, match=cause):
        db.digits(values, **settings)


def moments(form):
    seconds = np.random.default_rng(2).integers(0, 90_000_000, 2_000)
    return pl.Series(np.datetime64("2020-01-01", "ms") + seconds.astype("m8[s]")).dt.strftime(form)


@pytest.mark.parametrize(
    ("values", "kind"),
    [
        (moments("%Y%m%d%H%M%S"), "dates"),
        (moments("%Y%m%d%H%M"), "dates"),
        (moments("%H.%M").cast(float), "clock times"),
        (np.random.default_rng(2).integers(1, 5, 900).cumsum(), "serial numbers"),
        ({"PostingDate": np.random.default_rng(2).integers(43_831, 45_000, 900)}, "dates"),
    ],
)
def test_timestamps_and_serial_numbers_with_gaps_are_refused(values, kind):
    with pytest.raises(InapplicableError, match=kind):
        db.digits(values, "last-two")


def test_small_prices_and_running_totals_are_not_times_or_dates():
    assert db.digits(np.random.default_rng(2).integers(100, 2_400, 300) / 100).size == 300
    assert db.digits({"Paid to date": prices_in_cents(50)}).size == 50


def test_the_amounts_of_a_ledger_are_found_beside_its_dates_and_numbers():
    ledger = {"Day": moments("%d/%m/%Y")[:50], "Invoice No": range(7_001, 7_051)}
    amounts = [f"(${cents / 100:,.2f})" for cents in prices_in_cents(50)]
    assert db.digits(ledger | {"Amount": amounts}).columns == ("Amount",)
