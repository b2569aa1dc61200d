"""Digits and sequences"""

import math
import sys
import tempfile
import warnings
from functools import partial
from pathlib import Path

import benford
import numpy as np
import polars as pl
from harness import DECIBAN, SHARED_DATA, Figure, Row, time_call, time_process

import deciban as db
from deciban.forensics import (
    InapplicableError,
    pool_sequences,
    rank_digits,
    rank_sequences,
    zenith,
)

QUIET = {"verbose": False, "show_plot": False}
PEERS = {
    "first": lambda values: benford.first_digits(values, 1, **QUIET),
    "first-two": lambda values: benford.first_digits(values, 2, **QUIET),
    "second": lambda values: benford.second_digit(values, **QUIET),
    "last-two": lambda values: benford.last_two_digits(values, **QUIET),
    "last": None,
}
PEER_SCRIPT = "import sys, benford, pandas; v = pandas.read_csv(sys.argv[1])['amount']; benford."
PEER_CALLS = {
    "first": "first_digits(v, 1, show_plot=False)",
    "last-two": "last_two_digits(v, show_plot=False)",
}
HONEST = {
    "amounts": lambda n, rng: rng.lognormal(rng.uniform(3, 8), rng.uniform(1, 3), n).round(2),
    "counts": lambda n, rng: rng.geometric(1 / rng.uniform(20, 2_000), n),
    "sizes above a floor": lambda n, rng: (rng.uniform(9, 900) * (1 + rng.pareto(0.6, n))).round(),
    "measurements": lambda n, rng: rng.normal(rng.uniform(20, 300), rng.uniform(2, 30), n).round(1),
    "two humps": lambda n, rng: rng.lognormal(rng.choice(rng.uniform(2, 9, 2), n), 0.7).round(2),
    "clusters": lambda n, rng: rng.lognormal(rng.choice(rng.uniform(2, 11, 12), n), 0.1).round(2),
    "price lists": lambda n, rng: rng.choice(rng.lognormal(4, 1.5, 300).round(2), n),
    "computed floats": lambda n, rng: rng.lognormal(0, 3, n),
}


def amounts(size):
    return np.random.default_rng(size).lognormal(6, 2, size).round(2)


def symbols(size, alphabet):
    return "".join(np.random.default_rng(size).choice(list(alphabet), size))


def brief(call, *arguments, memory=True):
    return time_call(partial(call, *arguments), budget_s=0.4, memory=memory)


def whole_report(values):
    return db.digits(values, "first").to_dict()


def digit_rows(folder):
    for size in (1_000, 1_000_000, 10_000_000):
        values, label = amounts(size), f"{size:,} amounts"
        for test, peer in PEERS.items():
            ours = brief(db.digits, values, test)
            with warnings.catch_warnings(action="ignore"):
                theirs = peer and brief(peer, values, memory=False)
            target = 2 if test in PEER_CALLS and size >= 1_000_000 else None
            yield Row(f"{test} digits", "Python", label, ours, "benford_py", theirs, target)
        everything = brief(whole_report, values)
        yield Row("first digits, with repeats and without", "Python", label, everything)
        pl.DataFrame({"amount": values}).write_csv(path := folder / "amounts.csv")
        for test, call in PEER_CALLS.items():
            ours = time_process([*DECIBAN, "digits", path, "--test", test], repeats=5)
            theirs = time_process([sys.executable, "-c", PEER_SCRIPT + call, path], repeats=5)
            target = 2 if size >= 1_000_000 else None
            peer = "pandas and benford_py"
            yield Row(f"{test} digits", "command", label, ours, peer, theirs, target)
    for groups in (10, 100, 1_000):
        table = pl.DataFrame(
            {"group": np.arange(groups * 200) % groups, "x": amounts(groups * 200)}
        )
        label = f"{groups:,} groups of 200"
        yield Row("digits by group", "Python", label, brief(rank_digits, table, "group"))
        table.write_csv(path := folder / "groups.csv")
        ours = time_process([*DECIBAN, "digits", path, "--by", "group"], repeats=1)
        yield Row("digits by group", "command", label, ours)


def sequence_rows(folder, seconds_by_size):
    for size in (100, 500_000, 5_000_000):
        for alphabet in ("HT", "123456789"):
            text, label = symbols(size, alphabet), f"{size:,} of {len(alphabet)} symbols"
            ours = brief(db.sequence, text)
            seconds_by_size.setdefault(alphabet, []).append(ours.seconds)
            yield Row("sequence", "Python", label, ours)
        (path := folder / "symbols.txt").write_text(text)
        yield Row(
            "sequence", "command", label, time_process([*DECIBAN, "sequence", path], repeats=1)
        )
    for count in (100, 1_000, 10_000):
        text, label = symbols(100 * count, "HT"), f"{count:,} sequences of 100"
        rows = [text[start : start + 100] for start in range(0, len(text), 100)]
        pl.DataFrame({"keys": rows}).write_csv(path := folder / "rows.csv")
        for feature, call, flags in (
            ("rank", rank_sequences, []),
            ("pool", pool_sequences, ["--pool"]),
        ):
            yield Row(f"{feature} sequences", "Python", label, brief(call, rows))
            ours = time_process([*DECIBAN, "sequence", path, "--each-row", *flags], repeats=1)
            yield Row(f"{feature} sequences", "command", label, ours)
    typed = symbols(200, "fj")
    yield Row(
        "one turn of the game", "Python", "200 keys", brief(lambda: db.sequence(typed).next_symbol)
    )
    yield Row("Zenith lesson", "Python", "20,000 listeners", brief(zenith))
    lesson = time_process([*DECIBAN, "sequence", "--zenith"], repeats=1)
    yield Row("Zenith lesson", "command", "20,000 listeners", lesson)


def rate(name, hits, total, target, met):
    return Figure(name, f"{hits / total:.1%} ({hits:,} of {total:,})", target, met(hits / total))


def false_alarms(name, weights_db):
    hits = sum(weight_db >= 20 for weight_db in weights_db)
    return rate(f"{name} reaching 20 dB", hits, len(weights_db), "at most 1%", lambda r: r <= 0.01)


def honest_weights_db(size, runs, rng):
    for make in list(HONEST.values()) * runs:
        values = make(size, rng)
        for test in PEERS:
            try:
                yield db.digits(values, test).weight_db
            except InapplicableError:
                continue


def simulated_figures():
    rng = np.random.default_rng(0)
    lists = rng.lognormal(10, 2, (1_000, 116)).round()
    yield false_alarms("simulated lists of 116", [db.digits(row).weight_db for row in lists])
    for size, runs in ((30, 30), (1_000, 30), (30_000, 10), (1_000_000, 2)):
        name = f"tests on {size:,} simulated honest values ({len(HONEST)} kinds)"
        yield false_alarms(name, list(honest_weights_db(size, runs, rng)))
    for alphabet_size, size, runs in ((2, 100, 500), (9, 100, 300), (2, 3_000, 100)):
        rows = rng.integers(0, alphabet_size, (runs, size))
        peaks_db = [db.sequence(row, range(alphabet_size)).peak_weight_db for row in rows]
        yield false_alarms(
            f"simulated sequences ({size:,} of {alphabet_size} symbols) ever", peaks_db
        )


def not_flagged(name, weight_db):
    return Figure(name, f"{weight_db:+.1f} dB", "under 20 dB", weight_db < 20)


def real_figures():
    for name, least, layout in (
        ("human_binary_sequences.csv", 0.65, {"column": "sequence"}),
        ("human_digits_oomens.csv", 0.55, {"column": "number", "by": "ID", "order": "time"}),
    ):
        ranking = rank_sequences(SHARED_DATA / name, **layout)
        caught, people = len(ranking.flagged), len(ranking.findings)
        target = f"at least {least:.0%}"
        yield rate(f"people caught, {name}", caught, people, target, least.__le__)
        sticky = sum(f.switches < f.expected_switches for f in ranking.findings.values())
        yield Figure(f"people who switch too little, {name}", f"{sticky / people:.0%}")
    kerrich = db.sequence(SHARED_DATA / "real_flips_kerrich.csv", column="outcome")
    yield not_flagged("Kerrich's tosses, at the peak", kerrich.peak_weight_db)
    us = ["Obama", "McCain", "Nader", "Barr", "Baldwin", "McKinney"]
    iran = ["Ahmadinejad", "Rezai", "Karrubi", "Mousavi"]
    for name, columns, test in (
        ("us_2008_states.csv", us, "last"),
        ("iran_2009_provinces.csv", iran, "last"),
        ("iran_2009_cities.csv", iran, "last"),
        ("benford_census_towns_2009.csv", None, "first"),
        (payments := "benford_corporate_payments.csv", None, "first"),
    ):
        finding = db.digits(SHARED_DATA / name, test, columns=columns)
        yield not_flagged(f"{test} digits, {name}", finding.weight_db)
    times = {repeat.text: repeat.times for repeat in finding.repeats}.get("1,153.35", 0)
    yield Figure("the payment of 1,153.35 is shown", f"{times:,} times", "2,264", times == 2_264)
    for law, concentration, known_db in (("loose", 1_000, -43), ("exact", math.inf, 8_804)):
        stated = {"concentration": concentration, "other_concentration": 1}
        flat_db = db.digits(SHARED_DATA / payments, "first", **stated).theory_weights_db["other"]
        name, met = (
            f"the payments, a flat Dirichlet over the {law} law",
            abs(flat_db - known_db) < 1,
        )
        yield Figure(name, f"{flat_db:+,.1f} dB", f"{known_db:+,} dB", met)
    picks = np.loadtxt(SHARED_DATA / "human_pick_1_20.csv", skiprows=1)
    weight_db = db.counts(np.bincount(picks[picks % 1 == 0].astype(int))[1:]).weight_db
    yield Figure("counts, human_pick_1_20.csv", f"{weight_db:+.1f} dB", "20 dB", weight_db >= 20)


def measure():
    seconds_by_size = {}
    with tempfile.TemporaryDirectory() as folder:
        yield from digit_rows(Path(folder))
        yield from sequence_rows(Path(folder), seconds_by_size)
    for alphabet, (*_, shorter, longer) in seconds_by_size.items():
        name = f"time for a sequence ten times as long, {len(alphabet)} symbols"
        yield Figure(name, f"{longer / shorter:.1f}x", "linear: under 13x", longer / shorter < 13)
    yield from simulated_figures()
    if SHARED_DATA.exists():
        yield from real_figures()
