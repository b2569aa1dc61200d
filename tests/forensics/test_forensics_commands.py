"""`deciban digits` and `deciban sequence`, as a user runs them."""

import subprocess
import sys

import numpy as np
import polars as pl
import pytest

import deciban as db
from deciban.forensics import pool_sequences, rank_digits, rank_sequences, zenith


@pytest.fixture
def payments(tmp_path):
    """Simulated payments. Half of Bob's end in 4."""
    rng = np.random.default_rng(0)
    cents, is_bob = rng.integers(1_000, 900_000, 1_200), np.arange(1_200) % 2 == 1
    cents = np.where(is_bob & (rng.random(1_200) < 0.5), cents // 10 * 10 + 4, cents)
    lines = [
        f'{"Bob" if b else "Ann"},"{c / 100:,.2f}"' for b, c in zip(is_bob, cents, strict=True)
    ]
    (path := tmp_path / "payments.csv").write_text("\n".join(["clerk,amount", *lines]))
    return path


def test_digits_prints_the_librarys_result(cli, payments):
    assert cli("digits", payments, "--json").json == db.digits(payments).to_dict()
    ranking = rank_digits(payments, "clerk", "last-two", prior={"chance": 0.5})
    options = ("--by", "clerk", "--test", "last-two", "--prior", "chance=0.5", "--json")
    assert cli("digits", payments, *options).json == ranking.to_dict()
    shown = cli("digits", payments).out
    assert "read as written, to 2 decimals" in shown
    assert "Verdict: favourite" in shown
    assert "In excess: 4." in shown
    assert "1 of 2 (50%) reach +20 dB" in cli("digits", payments, "--by", "clerk").out


@pytest.mark.parametrize(
    ("options", "code"),
    [
        (("--expect", "favourite"), 0),
        (("--expect", "chance"), 1),
        (("--expect", "chance", "--threshold", "9999"), 3),
        (("--expect", "chance", "--by", "clerk"), 1),
        (("--expect", "favourite", "--by", "clerk"), 3),
        (("--expect", "fraud"), 2),
        (("--rows-for", "4"), 2),
    ],
)
def test_digits_exit_status(cli, payments, options, code):
    assert cli("digits", payments, *options).code == code


def test_rows_behind_an_excess(cli, payments, tmp_path):
    lines = payments.read_text().splitlines()
    for digit, options in (("4", ()), ("7", ("--rows-for", "7"))):
        assert cli("digits", payments, "--rows", tmp_path / "out.csv", *options).code == 0
        rows = pl.read_csv(tmp_path / "out.csv", infer_schema=False)
        ending = [n for n, line in enumerate(lines, 1) if line.endswith(f'{digit}"')]
        assert rows["source_row"].cast(int).to_list() == ending
        assert rows["amount"].to_list() == [lines[n - 1][5:-1] for n in ending]
    assert "also an input" in cli("digits", payments, "--rows", payments).err


def test_a_limit_leads_with_its_pile_and_saves_the_rows(cli, tmp_path):
    rng = np.random.default_rng(1)
    amounts = np.r_[rng.lognormal(6, 2, 3_000), rng.uniform(1_150, 1_234, 150)].round(2)
    pl.DataFrame({"clerk": ["Ann"] * 1_500 + ["Bob"] * 1_650, "amount": amounts}).write_csv(
        path := tmp_path / "ledger.csv"
    )
    out, chart = tmp_path / "out.csv", tmp_path / "chart.svg"
    ran = cli("digits", path, "--limit", "1,234", "--rows", out, "--plot", chart)
    assert "to under 1,234" in " ".join(ran.out.splitlines()[:3])
    assert "limit of 1,234" in chart.read_text()
    result = cli("digits", path, "--limit", "1234", "--json", "--expect", "limit").json
    assert result == db.digits(path, limit=1_234).to_dict()
    (lead,) = result["leads"]
    inside = amounts[(amounts >= lead["low"]) & (amounts < 1_234)]
    assert pl.read_csv(out)["amount"].to_list() == inside.tolist()
    assert "to under 1,234" in cli("digits", path, "--limit", "1234", "--by", "clerk").out


def test_padded_zeros_point_to_the_other_reading(cli):
    table = "x\n71.23\n18.53\n6.3\n2210.3\n904.3\n35.7\n"
    assert "--as-written" in cli("digits", "-", stdin=table).out
    assert cli("digits", "-", "--as-written", "--json", stdin=table).json["counts"]["3"] == 5


def test_the_options_for_reading_reach_both_commands(cli):
    ran = cli("digits", "-", "--missing", "-999", "--json", stdin="x\n-999\n123\n457\n")
    assert (ran.json["size"], ran.json["reading"]["missing"]) == (2, {"x": {"-999": 1}})
    table = "day,side\n23-02-11,H\n23-02-27,H\n23-03-02,T\n23-03-20,T\n"
    command = ("sequence", "-", "-c", "side", "--order", "day", "--json")
    assert "--date-order" in cli(*command, stdin=table).err
    assert cli(*command, "--date-order", "ymd", stdin=table).json["switches"] == 1
    ran = cli("sequence", "-", "--missing", "?", "--json", stdin="type\nAA\nAa\n?\naa\nAA\n")
    assert ran.json["counts"] == {"AA": 2, "Aa": 1, "aa": 1}


def test_sequence_prints_the_librarys_result(cli, tmp_path):
    assert cli("sequence", "RRRRR", "--alphabet", "RB", "--json").json == (
        db.sequence("RRRRR", "RB").to_dict()
    )
    ran = cli("sequence", "HHTHT" * 80, "--expect", "patterned")
    assert ran.code == 0
    assert "reached +20 dB by symbol" in ran.out
    (path := tmp_path / "keys.csv").write_text("who,keys\nAnn,00101\nBob,01011\n")
    by_row = ("sequence", path, "--each-row", "--json")
    assert cli(*by_row, "--label", "who").json == rank_sequences(path, label="who").to_dict()
    pooled = cli(*by_row, "-c", "keys", "--pool").json
    assert pooled == pool_sequences(path, column="keys").to_dict()
    assert pooled["counts"] == pool_sequences(["00101", "01011"]).counts


def test_groups_are_put_in_order(cli):
    table = "who,time,side\nA,10,T\nB,1,T\nA,9,H\nA,2,H\nB,2,NA\nB,3,H\n"
    ran = cli("sequence", "-", "--by", "who", "--order", "time", "--json", stdin=table)
    weights_db = {group["name"]: group["weight_db"] for group in ran.json["groups"]}
    expected = {"A": db.sequence("HHT").weight_db, "B": db.sequence("TH").weight_db}
    assert weights_db == pytest.approx(expected)


@pytest.mark.parametrize(
    "text", ["RPRSRP\n", "R\nP\nR\nS\nR\nP\n", "R,P,R,S,R,P", "move\nR\nP\nR\nS\nR\nP\n"]
)
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_file_of_symbols_needs_no_header(cli, text, encoding):
    ran = cli("sequence", "-", "--json", stdin=text.encode(encoding))
    assert ran.json["counts"] == {"P": 2, "R": 3, "S": 1}


def test_a_header_alone_is_no_sequence(cli):
    assert "The sequence is empty" in cli("sequence", "-", stdin="side\n").err


def test_bare_rows_keep_the_first_and_its_like(cli):
    ran = cli("sequence", "-", "--each-row", "--pool", "--json", stdin="HTH\nHHT\nHTH\n")
    assert (ran.json["counts"]["HTH"], ran.json["size"]) == (2, 3)


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ((), "Give some symbols"),
        (("flips.csv",), "no such file"),
        (("HTH", "--play"), "SYMBOLS has no use"),
        (("HTH", "--length", "3"), "--length has no use"),
        (("--play",), "nothing to weigh"),
        (("--zenith", "--sent", "HH"), "five of two letters"),
    ],
)
def test_sequence_refuses_with_a_cause(cli, arguments, cause):
    ran = cli("sequence", *arguments)
    assert ran.code == 2
    assert cause in ran.err


def test_the_game_predicts_before_each_key_and_weighs_what_was_typed(cli):
    ran = cli("sequence", "--play", "--json", stdin="fJ x" + "fj" * 14 + "\nfff")
    assert ran.json == db.sequence(list("fj" * 15), "fj").to_dict()
    assert "Caught: alternating" in ran.err
    # The last key breaks the pattern, so a game that peeked would score one more.
    scores = [cli("sequence", "--play", stdin="fj" * 10 + key).err for key in "fj"]
    right = [int(score.split("Predicted ")[-1].split()[0]) for score in scores]
    assert right[0] == right[1] + 1


def test_the_lesson_says_that_it_is_simulated(cli):
    ran = cli("sequence", "--zenith", "--seed", "0", "--listeners", "500", "--json")
    assert ran.json == zenith(listeners=500).to_dict()
    assert ran.json["simulated"] is True
    assert "20,000 simulated listeners" in cli("sequence", "--zenith").out


def test_the_commands_load_nothing_heavy():
    code = (
        "import sys, deciban.cli.commands.digits, deciban.cli.commands.sequence;"
        "print(sorted({'scipy', 'polars'} & set(sys.modules)))"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "[]"


def test_digits_need_no_special_functions_of_scipy():
    code = (
        "import sys, numpy, deciban; x = numpy.random.default_rng(0).lognormal(6, 2, 999).round(2);"
        "[deciban.digits(x, test).to_dict() for test in ('first', 'last-two')];"
        "print('scipy.special' in sys.modules)"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "False"
