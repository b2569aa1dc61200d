"""Reading tables"""

import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
import polars as pl
from harness import Figure, Row, time_call

import deciban
from deciban.core.numbers import far_out_codes
from deciban.tables.reading import read_table
from deciban.tables.writing import write_table

ROWS = 1_000_000
MOST_LINES = 1_685


def beside_pandas(feature, size, ours, theirs):
    ours, theirs = (time_call(call, memory=False) for call in (ours, theirs))
    return Row(feature, "Python", size, ours, "pandas", theirs, 2)


def reading(folder):
    random, path = np.random.default_rng(0), folder / "t.csv"
    amounts = random.lognormal(6, 2, ROWS).round(2)
    frame = pl.DataFrame({"arm": random.choice(["old", "new"], ROWS), "x": amounts})

    def labels_and_numbers():
        table = read_table(path)
        return table.labels("arm"), table.measurements("x")

    frame.write_csv(path)
    yield beside_pandas(
        "labels and numbers from CSV",
        f"{ROWS:,} rows",
        labels_and_numbers,
        lambda: pd.read_csv(path)["arm"].factorize(),
    )
    pl.DataFrame({"id": range(ROWS), "x": [f"${x:,.2f}" for x in amounts]}).write_csv(path)
    yield beside_pandas(
        "amounts such as $1,234.50 from CSV",
        f"{ROWS:,} rows",
        lambda: read_table(path).numbers("x"),
        lambda: pd.read_csv(path)["x"].str.replace("[$,]", "", regex=True).astype(float),
    )
    write_table(frame.head(50_000), book := folder / "t.xlsx")
    yield beside_pandas(
        "a workbook", "50,000 rows", lambda: read_table(book), lambda: pd.read_excel(book)
    )


def figures():
    random = np.random.default_rng(2)
    draws = [
        lambda n: random.poisson(4, n),
        lambda n: random.normal(75, 10, n).round(),
        lambda n: random.normal(0, 4, n).round(),
        lambda n: random.lognormal(4, 1, n).round(),
        lambda n: random.integers(1, 11, n),
    ]
    samples = [draw(n).astype(float) for draw in draws for n in (10, 50, 500) for _ in range(200)]
    share = np.mean([bool(far_out_codes(sample)) for sample in samples])
    yield Figure("simulated honest columns refused as holding a code", f"{share:.2%}")
    files = (Path(deciban.__file__).parent / "tables").rglob("*.py")
    lines = sum(len(f.read_text("utf-8").splitlines()) for f in files if "exports" not in f.parts)
    yield Figure(
        "lines in tables/, less the exports of surveys, forms, SPSS and Stata",
        f"{lines:,}",
        f"{MOST_LINES:,}",
        lines <= MOST_LINES,
    )


def measure():
    with tempfile.TemporaryDirectory() as folder:
        yield from reading(Path(folder))
    yield from figures()
