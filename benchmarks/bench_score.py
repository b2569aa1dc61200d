"""Scoring"""

import sys
import tempfile
from pathlib import Path

import numpy as np
import polars as pl
from harness import DECIBAN, Figure, Row, time_call, time_process
from samples import as_words, drawn_cases, random_model
from sklearn.naive_bayes import BernoulliNB, CategoricalNB
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OrdinalEncoder

import deciban as db

MILLION = 1_000_000
TRAINING_ROWS = 5_000


def beside(peer, name, model, cases, interface, target=None):
    """Both sides give each hypothesis's probability for every row."""
    size = f"{len(cases):,} x {len(model.questions):,}, {len(model.hypotheses)} hypotheses"
    size += f", {len(model.kind_priors)} kinds" * model.has_kinds
    ours = time_call(lambda: db.score(model, cases))
    theirs = time_call(lambda: peer.predict_proba(cases), memory=False)
    return Row("score", interface, size, ours, name, theirs, target)


def array_row(hypotheses, questions, rows, answers, target=None, kinds=1):
    model = random_model(hypotheses, questions, answers=answers, kinds=kinds)
    peer = BernoulliNB(binarize=None) if answers == 2 else CategoricalNB(min_categories=answers)
    training, labels = drawn_cases(model, TRAINING_ROWS, seed=1)
    # The peer gets a class for each kind, so that both do the same sums.
    peer.fit(training, labels * kinds + np.arange(TRAINING_ROWS) % kinds)
    return beside(
        peer, type(peer).__name__, model, drawn_cases(model, rows)[0], "uint8 array", target
    )


def arrays():
    for hypotheses in (2, 20):
        yield array_row(hypotheses, 50, MILLION, 2, target=2)
        yield array_row(hypotheses, 50, MILLION, 3, target=8)
    yield array_row(2, 50, 10, 3, target=2)
    yield array_row(20, 1000, 100_000, 3)
    yield array_row(20, 50, 100_000, 3, kinds=25)


def frames():
    for hypotheses, rows, target in ((2, 10, 2), (20, MILLION, 10)):
        model = random_model(hypotheses, 50, answers=3)
        training, labels = drawn_cases(model, TRAINING_ROWS, seed=1)
        peer = make_pipeline(OrdinalEncoder(dtype=np.uint8), CategoricalNB())
        peer.fit(as_words(model, training).to_pandas(), labels)
        cases = as_words(model, drawn_cases(model, rows)[0]).to_pandas()
        yield beside(peer, "OrdinalEncoder + CategoricalNB", model, cases, "pandas strings", target)


def files(folder, sizes):
    source, target, model_file = folder / "cases.csv", folder / "scores.parquet", folder / "m.json"
    for hypotheses, rows in sizes:
        model = random_model(hypotheses, 50)
        db.save(model, model_file)
        with source.open("wb") as stream:
            for first in range(0, rows, MILLION):
                cases = as_words(model, drawn_cases(model, min(rows, MILLION), first)[0])
                cases.with_row_index("id", first).write_csv(stream, include_header=not first)
        size, goal = f"{rows:,} x 50, {hypotheses} hypotheses", 1 / 1.5 if rows > 10 else None
        if rows == MILLION:
            ours = time_call(
                lambda m=model: db.score_file(m, source, target), budget_s=3, memory=False
            )
            peer = time_call(lambda: pl.read_csv(source), budget_s=3, memory=False)
            yield Row("CSV to Parquet", "Python", size, ours, "Polars read_csv", peer, goal)
        repeats = 5 if rows <= MILLION else 1
        ours = time_process([*DECIBAN, "score", model_file, source, "-o", target], repeats=repeats)
        read = "import polars, sys; polars.read_csv(sys.argv[1])"
        peer = time_process([sys.executable, "-c", read, source], repeats=repeats)
        yield Row("CSV to Parquet", "command", size, ours, "Polars read_csv", peer, goal)
    yield Figure(
        f"peak memory, {rows:,} rows", f"{ours.peak_mb:.0f} MB", "1 GB", ours.peak_mb < 1000
    )


def measure():
    yield from arrays()
    yield from frames()
    with tempfile.TemporaryDirectory() as folder:
        yield from files(Path(folder), ((2, 10), (2, MILLION), (20, MILLION)))
