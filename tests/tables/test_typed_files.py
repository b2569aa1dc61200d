"""A typed cell stays typed, on the way in and on the way out."""

import csv
import json
import zipfile
from datetime import date, datetime

import numpy as np
import openpyxl
import pandas as pd
import polars as pl
import pytest
import xlsxwriter
from hypothesis import given, settings
from hypothesis import strategies as st

import deciban as db
from deciban.tables import writing
from deciban.tables.ordering import in_order
from deciban.tables.reading import read_table, typed
from deciban.tables.writing import write_table


def workbook(path, *rows, merge=None, other=None):
    book = openpyxl.Workbook()
    for row in rows:
        book.active.append(row)
    if merge:
        book.active.merge_cells(merge)
    if other:
        book.create_sheet(other).append(["a", "b"])
    book.save(path / "t.xlsx")
    return path / "t.xlsx"


def test_numbers_are_not_parsed_again(tmp_path):
    cells = [1.125, "NA", "2,5", 0.1 + 0.2]
    path = workbook(tmp_path, ["id", "x"], *enumerate(cells))
    for source in (path, pd.DataFrame({"x": cells}), {"x": cells}):
        found = read_table(source, decimal=",").numbers("x")
        np.testing.assert_allclose(found, [1.125, np.nan, 2.5, 0.3])


def test_merged_cells_other_sheets_and_errors(tmp_path):
    rows = (["Ward 9"], ["id", "q"], [1, "no"], [2], [3, "#DIV/0!"])
    table = read_table(workbook(tmp_path, *rows, merge="B3:B4", other="June"))
    assert table.labels("q")[1].tolist() == [0, 0, -1]
    assert table.account.file == {"sheet": "Sheet", "other_sheets": ["June"]}


def test_merged_cells_in_ods(tmp_path):
    def row(*cells):
        return f"<table:table-row>{''.join(cells)}</table:table-row>"

    def cell(text, span=""):
        kind = 'office:value-type="string"'
        return f"<table:table-cell {kind} {span}><text:p>{text}</text:p></table:table-cell>"

    covered, space = "<table:covered-table-cell/>", "urn:oasis:names:tc:opendocument:xmlns"
    rows = [
        '<table:table-row table:number-rows-repeated="2"><table:table-cell/></table:table-row>',
        row(cell("id"), cell("q")),
        row(cell("a"), cell("no", 'table:number-rows-spanned="2"')),
        row(cell("b"), covered),
        row(cell("c"), cell("yes")),
    ]
    spaces = " ".join(f'xmlns:{name}="{space}:{name}:1.0"' for name in ("office", "table", "text"))
    with zipfile.ZipFile(tmp_path / "t.ods", "w") as book:
        book.writestr("mimetype", "application/vnd.oasis.opendocument.spreadsheet")
        book.writestr("META-INF/manifest.xml", "<manifest/>")
        book.writestr(
            "content.xml",
            f"<office:document-content {spaces}><office:body><office:spreadsheet>"
            f'<table:table table:name="A">{"".join(rows)}</table:table>'
            "</office:spreadsheet></office:body></office:document-content>",
        )
    assert read_table(tmp_path / "t.ods").text("q").to_list() == ["no", "no", "yes"]


def test_a_formula_with_no_value_is_refused(tmp_path):
    table = read_table(workbook(tmp_path, ["id", "x"], [1, 5], [2, "=A3*2"]))
    assert table.numbers("id").tolist() == [1, 2]
    with pytest.raises(db.DecibanError, match="B3 has a formula"):
        table.numbers("x")
    for value in (0, 4):
        with xlsxwriter.Workbook(tmp_path / f"{value}.xlsx") as book:
            sheet = book.add_worksheet()
            sheet.write("A1", "x")
            sheet.write_formula("A2", "=2+2", None, value)
    assert read_table(tmp_path / "4.xlsx").numbers("x").tolist() == [4]
    with pytest.raises(db.DecibanError, match="A2 has a formula"):
        read_table(tmp_path / "0.xlsx").numbers("x")


def test_kept_cells_keep_their_types_from_workbook_to_workbook(tmp_path):
    rows = [
        ("007", 2.5, datetime(2024, 1, 31, 9, 30), 7, True, "<r>a & b</r>", "yes"),
        ("008", 3, datetime(2024, 2, 1), "n/a", False, "=x", "no"),
    ]
    path = workbook(tmp_path, [*"abcdef", "run"], rows[0], [*rows[1][:5], "x", "no"])
    db.score_file(db.load("flaky"), path, tmp_path / "out.xlsx")
    written = list(openpyxl.load_workbook(tmp_path / "out.xlsx").active.values)
    assert (written[1][:6], written[2][:5]) == (rows[0][:6], rows[1][:5])


def test_a_sheet_that_is_one_row_too_long_is_refused(tmp_path, monkeypatch):
    monkeypatch.setattr(writing, "_MAX_SHEET_ROWS", 4)
    write_table(pl.DataFrame({"a": [1, 2, 4]}), tmp_path / "t.xlsx")
    with pytest.raises(db.DecibanError, match="past the limit"):
        write_table(pl.DataFrame({"a": [1, 2, 4, 8]}), tmp_path / "t.xlsx")


@pytest.mark.parametrize("suffix", ["parquet", "jsonl"])
def test_long_files_are_written_and_read_in_batches(tmp_path, monkeypatch, suffix):
    monkeypatch.setattr(writing, "_HELD_BYTES", 100)
    monkeypatch.setattr(typed, "_BATCH_CELLS", 7)
    monkeypatch.setattr(typed, "_STREAMED_BYTES", 7)
    frame = pl.DataFrame({"a": range(50)})
    write_table(frame.iter_slices(9), tmp_path / f"t.{suffix}")
    assert read_table(tmp_path / f"t.{suffix}").frame.equals(frame)
    assert len(list(tmp_path.iterdir())) == 1


def test_any_unit_of_time_in_a_frame():
    days = np.array(["2024-02-01", "2024-01-01"], dtype="datetime64[s]")
    for source in (pd.DataFrame({"d": days}), {"d": days}, {"d": [date(2024, 2, 1), "2024-01-01"]}):
        assert in_order(read_table(source).sort_keys("d")).tolist() == [1, 0]


@pytest.mark.parametrize("suffix", ["sav", "dta"])
def test_spss_and_stata_files_bring_their_labels_and_missing_codes(tmp_path, suffix):
    pyreadstat, path = pytest.importorskip("pyreadstat"), tmp_path / f"t.{suffix}"
    about = {
        "variable_value_labels": {"run": {1: "Yes", 2: "No"}},
        "column_labels": ["Did it pass?", None],
    }
    if suffix == "sav":
        frame = pd.DataFrame({"run": [1.0, 2, 9], "x": [1.125, -99, 3]})
        pyreadstat.write_sav(frame, path, missing_ranges={"run": [9], "x": [-99]}, **about)
    else:
        frame = pd.DataFrame({"run": [1, 2, "a"], "x": [1.125, "b", 3.0]})
        pyreadstat.write_dta(frame, path, missing_user_values={"run": ["a"], "x": ["b"]}, **about)
    table = read_table(path)
    assert table.labels("Did it pass?")[0] == ["Yes", "No"]
    np.testing.assert_equal(table.numbers("run"), [1, 2, np.nan])
    np.testing.assert_equal(table.numbers("x"), [1.125, np.nan, 3])
    assert sum(table.account.read_as["x"]["missing_codes"].values()) == 1
    expected = db.score(db.load("flaky"), {"run": ["yes", "no", None]})["p_broken"]
    assert db.score(db.load("flaky"), path)["p_broken"].equals(expected)


NAMES = ["kind", "x", "group", "n"]
LABELS = [
    *NAMES,
    "Total",
    "NA",
    "AA",
    "Aa",
    "1.1",
    "1.10",
    "a, b",
    'say "no"',
    "+ve",
    "'+ve",
    "thé",
]
NUMBERS = st.integers(-30, 3000) | st.sampled_from([1.234, 2.5, 0.001, 12.75, 987, 1e-7, 1e20])
FORMS = [
    "csv",
    "tsv",
    "xlsx",
    "parquet",
    "jsonl",
    "semicolons",
    "cp1252",
    "utf-16",
    "json",
    "titled",
]


@st.composite
def tables(draw):
    height, names = draw(st.integers(1, 12)), NAMES[: draw(st.integers(1, 4))]
    kinds = [draw(st.sampled_from([st.sampled_from(LABELS), NUMBERS])) for _ in names]
    return {
        n: draw(st.lists(k, min_size=height, max_size=height))
        for n, k in zip(names, kinds, strict=True)
    }


def written_as(form, columns, folder):
    rows = list(zip(*columns.values(), strict=True))
    path = folder / f"t.{form if form in FORMS[:5] or form == 'json' else 'csv'}"
    if form in FORMS[:5]:
        write_table(pl.DataFrame(columns, strict=False), path)
    elif form == "json":
        path.write_text(json.dumps([dict(zip(columns, row, strict=True)) for row in rows]))
    else:
        if form == "semicolons":
            rows = [
                [c if isinstance(c, str) else str(c).replace(".", ",") for c in r] for r in rows
            ]
        with path.open("w", encoding=form if form in FORMS[6:8] else "utf-8", newline="") as file:
            title = [["Results of May"], []] * (form == "titled")
            csv.writer(file, delimiter=",;"[form == "semicolons"]).writerows(
                [*title, columns, *rows]
            )
    return path


@settings(max_examples=400)
@given(tables(), st.sampled_from(FORMS))
def test_any_table_comes_back_equal_or_is_refused(tmp_path_factory, columns, form):
    path = written_as(form, columns, tmp_path_factory.getbasetemp())
    try:
        table = read_table(path, not_missing=["NA"])
        found = {}
        for name, cells in columns.items():
            if isinstance(cells[0], str):
                labels, codes = table.labels(name)
                found[name] = [labels[code] for code in codes]
            else:
                found[name] = table.numbers(name).tolist()
    except db.DecibanError:
        return
    # A row may go only if it truly is a copy of the header or a total, and the account names it.
    rows, first = list(zip(*columns.values(), strict=True)), table.account.left_out
    start = next(entry["row"] for entry in first if entry["kind"] == "header") if first else 0
    gone = {entry["row"] - start - 1 for entry in first if entry["row"] > start}
    for index in gone:
        sums = [sum(c) - 2 * c[index] for c in columns.values() if not isinstance(c[0], str)]
        assert rows[index] == tuple(columns) or ("Total" in rows[index] and 0 in np.round(sums))
    # An apostrophe that was typed by hand cannot be told from a guard, except in our own files.
    plain = {"'+ve": "+ve"} if form not in ("csv", "tsv") else {}
    assert found == {
        name: [plain.get(cell, cell) for index, cell in enumerate(cells) if index not in gone]
        for name, cells in columns.items()
    }
