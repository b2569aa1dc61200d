"""Labels are the text that was written, and numbers go through one parser."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import deciban as db
from deciban.core.labels import Declared, find_label
from deciban.core.numbers import far_out_codes, parse_measurement, parse_number
from deciban.factors.rows.outcomes import outcomes
from deciban.factors.rows.source import periods_of
from deciban.tables.exports.ticks import ticks_in, with_ticks
from deciban.tables.ordering import in_order
from deciban.tables.reading import read_table

SPELLINGS = {
    "1,200": 1200, "1.234,5": 1234.5, "1 234,5": 1234.5, "1'234.5": 1234.5, "12,34,567": 1234567,
    "$(1.89)": -1.89, "($1.89)": -1.89, "-$2": -2, "$-2": -2, "1.89 CR": -1.89, "1.89 DR": 1.89,
    "7-": -7, "\u22122": -2, "12,50 €": 12.5, "USD 3": 3, "10³": 1000, "2.5\u00d710⁻²": 0.025,
    "3x10^4": 30_000, "1.5E3": 1500, ".5": 0.5, "\uff11\uff12": 12, "85%": 0.85, "0.7 %": 0.007,
}  # fmt: skip


def column(*cells, **reading):
    return read_table({"x": list(cells)}, **reading)


@pytest.mark.parametrize(("text", "value"), SPELLINGS.items())
def test_a_number_is_the_same_typed_or_in_a_column(text, value):
    assert parse_number(text) == column(text).numbers("x")[0] == value


@pytest.mark.parametrize("text", ["12³", "½", "1,2,3", "1-2", "(5", "--5", "1.2.3", "2024-01-31"])
def test_what_only_looks_like_a_number_is_refused(text):
    for read in (parse_number, lambda cell: column(cell).numbers("x")):
        with pytest.raises(db.DecibanError, match="is not a"):
            read(text)


@given(st.lists(st.integers(-(10**9), 10**9), min_size=1, max_size=30), st.booleans())
def test_a_column_of_accountants_amounts(cents, is_german):
    cells = [f"(${-c / 100:,.2f})" if c < 0 else f"${c / 100:,.2f}" for c in cents]
    cells = [cell.translate(str.maketrans(".,", ",.")) for cell in cells] if is_german else cells
    assert column(*cells).numbers("x").tolist() == [c / 100 for c in cents]


def test_units_and_bounds():
    assert parse_number("450 ms", unit="ms") == parse_number("450 mm Hg", unit="mm Hg") == 450
    assert [parse_measurement(text, [92])[0] for text in ("85%", "85")] == [85, 85]
    assert parse_measurement("85%", [0.92])[0] == 0.85
    assert [parse_measurement(b, [5, 10])[1] for b in ("<5", "\u22644", ">10", ">=10")] == [
        0,
        0,
        2,
        2,
    ]
    for text in ("<=5", "<7", ">9", "450 s", "inf"):
        with pytest.raises(db.DecibanError):
            parse_measurement(text, [5, 10], "ms")
    found = column("<5", "7 mg", "NA", "lots", ">90").quantities("x", "mg")
    assert (found.sides.tolist(), found.words.tolist()) == ([-1, 0, 0, 0, 1], [0, 0, 0, 1, 0])
    assert found.values[0] < 5 < 90 < found.values[4]
    assert column("3 kg", "4kg").numbers("x").tolist() == [3, 4]


@pytest.mark.parametrize("cells", [("12%", "13"), ("5k", "300"), ("3 kg", "4 g"), ("$5", "€5")])
def test_a_column_has_one_unit(cells):
    with pytest.raises(db.DecibanError, match="unit of the others"):
        column(*cells).numbers("x")


def test_points_for_thousands(saved):
    assert saved("x\tp\n2.345\t2,5\n870\t1,5\n").numbers("x").tolist() == [2345, 870]
    assert saved("x\tp\n2.345\t2\n8.125\t1\n").numbers("x").tolist() == [2.345, 8.125]
    for text in ("x\n2.345\n870\n", "x\tp\n2.345\t2,5\n8.125\t1,5\n"):
        with pytest.raises(db.DecibanError, match="decimals or thousands"):
            saved(text).numbers("x")


@pytest.mark.parametrize(
    "cells",
    [("RR", "Rr", "rr"), ("2.1", "2.10"), ("ja", "no", "si"), ("AABB", "AaBb"), ("1", "01")],
)
def test_different_labels_stay_different(cells):
    assert tuple(column(*cells).labels("x")[0]) == cells


def test_careless_spellings_merge_and_the_account_says_so():
    cells = ("Yes", "yes ", "TRUE", "Yes", "no", "N/A")
    table = column(*cells)
    assert table.labels("x")[1].tolist() == [0, 0, 0, 0, 1, -1]
    assert table.account.merged == {"x": {"Yes": ["Yes", "TRUE", "yes"]}}
    assert table.account.missing == {"x": {"N/A": 1}}
    assert column("Café", "cafe\u0301", "CAFÉ.").labels("x")[1].tolist() == [0, 0, 0]
    assert len(column(*cells, exact_labels=True).labels("x")[0]) == 4


def test_declared_answers_are_found_loosely():
    yes_no = Declared(["yes", "no"])
    for pair in (("on", "OFF"), ("Checked", "Unchecked"), ("pass", "fail"), (1.0, False)):
        assert [yes_no.position(word) for word in pair] == [0, 1]
    assert Declared(["fail", "pass"]).position("yes") is None
    assert Declared(["0", "1", "2"]).position("yes") is None
    assert find_label("2.10", ["2.1", "2.10"]) == find_label("NEW", ["old", "new"]) == 1
    with pytest.raises(db.DecibanError, match="no group"):
        find_label("2.10", ["2.1", "2.9"])


def test_missing_values():
    values = column("1", ".", ".b", "#NULL!", "-7.0", "dk", missing=[-7, "DK"]).numbers("x")
    assert np.isnan(values).tolist() == [False] + [True] * 5
    assert column("flu", "NA", "cold", "flu", "None").labels("x")[0] == ["flu", "cold", "None"]
    assert column(".c", ".h", "py").labels("x")[0] == [".c", ".h", "py"]
    for cells in (("EMEA", "NA", "EMEA"), ("Ca", "Na", "Ca"), ("Europe", "NA", "Asia")):
        with pytest.raises(db.DecibanError, match="not_missing="):
            column(*cells).labels("x")
        assert column(*cells, not_missing="NA").labels("x")[1][1] == 1
        assert column(*cells, missing="NA").labels("x")[1][1] == -1


def test_far_out_codes_are_not_weighed_unasked():
    random = np.random.default_rng(0)
    ages, scale = random.integers(18, 80, 300).tolist(), random.integers(1, 6, 200).tolist()
    incomes = np.round(random.lognormal(10, 1, 300)).tolist()
    cases = [
        (ages, [999]),
        (ages, [99] * 9),
        (ages, [-1] * 25),
        (scale, [8, 9] * 3),
        (incomes, [-9]),
    ]
    for values, codes in cases:
        assert sorted(far_out_codes(np.array(values + codes, float))) == sorted(set(codes))
    with pytest.raises(db.DecibanError, match=r"row 301.*missing=\['999'\]"):
        column(*ages, 999).measurements("x")
    assert column(*ages, 999, not_missing=[999]).measurements("x")[-1] == 999
    assert np.isnan(column(*ages, 999, missing=[999]).measurements("x")[-1])


def test_honest_measurements_are_seldom_taken_for_codes():
    random = np.random.default_rng(1)
    draws = [
        lambda n: random.poisson(3, n),
        lambda n: random.normal(70, 12, n).round(),
        lambda n: random.normal(2, 3, n).round(),
        lambda n: random.lognormal(3, 1, n).round(),
        lambda n: random.integers(0, 100, n),
    ]
    samples = [draw(n).astype(float) for draw in draws for n in (8, 30, 300) for _ in range(60)]
    assert np.mean([bool(far_out_codes(sample)) for sample in samples]) < 0.01


def test_a_third_value_is_never_a_failure_unasked():
    cells = ("yes", "no", "dk", None)
    with pytest.raises(db.DecibanError, match=r"row 3.*'dk' is a third value"):
        outcomes(column(*cells), "x", "yes")
    np.testing.assert_equal(outcomes(column(*cells, missing="dk"), "x", "yes")[:3], [1, 0, np.nan])
    assert outcomes(column(*cells), "x", "yes", ["dk", ""]).tolist() == [1, 0, 0, 0]
    assert outcomes(column("6", "1", "2"), "x", "6", "*").tolist() == [1, 0, 0]
    assert outcomes(column("won", "lost"), "x", "WON").tolist() == [1, 0]
    with pytest.raises(db.DecibanError, match="third value"):
        outcomes(column("won", "lost", "drew"), "x", "won")
    with pytest.raises(db.DecibanError, match="blanks and no failure"):
        outcomes(column("yes", None), "x")


def test_several_ticks_in_a_cell():
    table = column("Hay fever;Cough", "Fever", None, "Cough;Fever", "NA")
    assert ticks_in(table, "x") == ["Cough", "Fever", "Hay fever"]
    assert with_ticks(table, "x", ticks_in(table, "x")).text("x: Fever").to_list() == [
        "no",
        "yes",
        "no",
        "yes",
        None,
    ]
    assert ticks_in(column("a", "b", "c", "a b", "b c", "a c"), "x") == ["a", "b", "c"]
    for cells in (
        ("agree", "disagree", "strongly agree", "strongly disagree"),
        ("1,5", "1,2", "2,5"),
    ):
        assert ticks_in(column(*cells), "x") is None


def test_a_short_year_could_come_first_or_last():
    cells = ("23-03-15", "23-03-31", "23-04-01")
    with pytest.raises(db.DecibanError, match="date_order="):
        in_order(column(*cells).sort_keys("x"))
    table = column(*cells, date_order="ymd")
    assert (
        in_order(table.sort_keys("x")).tolist(),
        str(table.sort_keys("x", exactly=True)[2].date()),
    ) == ([0, 1, 2], "2023-04-01")
    ranks, are_days = periods_of(
        column("2024-01-02 09:00", "2024-01-01 10:00", "2024-01-02 11:00").sort_keys("x")
    )
    assert (ranks.tolist(), are_days) == ([1, 0, 1], True)


@pytest.mark.parametrize(
    ("cells", "labels"),
    [
        ('"AML" NA "CLL"', ["AML", "CLL"]),
        ("BENIGN NA MALIGNANT", ["BENIGN", "MALIGNANT"]),
        ("low . high", ["low", "high"]),
        (".c .py .h", [".c", ".py", ".h"]),
        ("AABB Aabb aabb", ["AABB", "Aabb", "aabb"]),
    ],
)
def test_labels_are_told_from_gaps_and_from_each_other(saved, cells, labels):
    table = saved('"id","dx"\n' + "".join(f"1,{cell}\n" for cell in cells.split() * 2))
    assert table.labels("dx")[0] == labels


@pytest.mark.parametrize(
    ("cells", "options"),
    [
        ("A/B/C/A, B/B, C/None of these", ["A", "B", "C", "None of these"]),
        ("1/2/3/1,2/2,3/1,3", ["1", "2", "3"]),
        ("1/2/3/4/5/1,5/2,5/3,5", None),
        ("No; never/No; not now/Yes", None),
        ("Salem, OR/Salem, MA/Bend, OR", None),
    ],
)
def test_ticks_are_told_from_phrases(saved, cells, options):
    table = saved("id,q\n" + "".join(f'1,"{cell}"\n' for cell in cells.split("/")))
    assert ticks_in(table, "q") == options


def test_a_dash_after_a_currency_is_zero(saved):
    assert saved("id,x\na,$5.50\nb, $ -  \nc,$(2.00)\n").numbers("x").tolist() == [5.5, 0, -2]


def test_points_beside_whole_tens_are_doubted_only_if_padded(saved):
    with pytest.raises(db.DecibanError, match="decimal="):
        saved("x\n1.250\n98\n12.400\n").numbers("x")
    assert saved("x\n1.255\n98\n").numbers("x").tolist() == [1.255, 98]
