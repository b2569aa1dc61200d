import numpy as np
import openpyxl
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

import deciban as db
from deciban.tables.ordering import in_order
from deciban.tables.reading import delimited, read_table
from deciban.tables.writing import write_table

CLEAN = "town,votes,share\nFièvre,1234,0.5\nB,20,0.25\nC,7,0.125\n"
SAVED_AS = {
    "semicolons": CLEAN.replace(",", ";").replace(".", ",").encode(),
    "points for thousands": CLEAN.replace(",", ";")
    .replace(".", ",")
    .replace("1234", "1.234")
    .encode(),
    "tabs in utf-16": CLEAN.replace(",", "\t").encode("utf-16"),
    "windows": CLEAN.replace("\n", "\r\n").encode("cp1252"),
    "old mac": CLEAN.replace("\n", "\r").encode(),
    "byte-order mark": CLEAN.encode("utf-8-sig"),
    "title": ("Results, 2024\n\n" + CLEAN).encode(),
    "padded title": ("Results,,\nBy,office,\n,,\n" + CLEAN).encode(),
    "empty rows": CLEAN.replace("\n", "\n\n,,\n  \n").encode(),
    "thousands": CLEAN.replace("1234", '"1,234"').encode(),
    "percent": CLEAN.replace("0.5", "50%")
    .replace("0.25", "25%")
    .replace("0.125", "12.5 %")
    .encode(),
    "case and spaces": CLEAN.replace("votes", " VOTES ").replace(",", ", ").encode(),
    "trailing separator": CLEAN.replace("\n", ",\n").encode(),
    "repeated header": CLEAN.replace("B,", "town,votes,share\nB,").encode(),
    "totals": (CLEAN + "Total,1261,\n").encode(),
    "markdown": f"```csv\n{CLEAN}```\n".encode(),
    "summaries": (CLEAN + "\nn,3,3\nMean,420.3,0.29\nSD,704.7,0.19\n").encode(),
    "footnotes": (CLEAN + "Total,1261,\n\nSource: the clerk\nAll in thousands\n").encode(),
    "sep line": ("sep=;\n" + CLEAN.replace(",", ";")).encode(),
}


def assert_is_clean(table):
    assert table.text("town").to_list() == ["Fièvre", "B", "C"]
    assert table.numbers("votes").tolist() == [1234, 20, 7]
    assert table.numbers("share").tolist() == [0.5, 0.25, 0.125]


@pytest.mark.parametrize("way", SAVED_AS)
def test_a_file_reads_the_same_however_it_was_saved(saved, way):
    assert_is_clean(saved(SAVED_AS[way]))


@pytest.mark.parametrize("suffix", ["csv", "tsv", "jsonl", "parquet", "xlsx"])
def test_what_is_written_reads_back(saved, tmp_path, suffix):
    frame = saved(CLEAN).frame
    write_table([frame[:1], frame[1:]], tmp_path / f"out [1].{suffix}")
    assert_is_clean(read_table(tmp_path / f"out [1].{suffix}"))


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("amount\n36,08\n77,8\n5\n", [36.08, 77.8, 5]),
        ("Payments\n\namount\n(5)\n1 234.50\n$7\n\u22122\nNA\n", [-5, 1234.5, 7, -2, np.nan]),
        ("Payments in May\n# by clerk\namount\n3\n4\n", [3, 4]),
        ("3\n4\n", [3, 4]),
    ],
)
def test_a_single_column(saved, text, expected):
    table = saved(text)
    np.testing.assert_equal(table.numbers(table.frame.columns[0]), expected)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("a;b\nx;1,234\ny;5\n", r"row 2, column 'b'.*decimal="),
        ("a,b\nx,1\n\ny,many\n", r"row 4, column 'b': 'many' is not"),
        ("a,b\nx,1\ny,1,234\nz,3\n", r"row 3 has a cell that the header does not name"),
        ('a,b\nx,1\n"y,2\nz,3\n', r"row 3 has a misplaced or unclosed quote"),
        ("a,b,b\nx,1,2\n", r"Several columns are named 'b'"),
        ("a,bb\nx,1\n", r"Did you mean 'bb'"),
        ("", r"is empty"),
    ],
)
def test_ambiguous_or_broken_files_name_the_cause(saved, text, message):
    with pytest.raises(db.DecibanError, match=message):
        saved(text).numbers("b")


@pytest.mark.parametrize("header", [",,q1,q2", ",k,q1,q2", "Title,,,\n,,q1,q2"])
def test_a_header_may_leave_its_corner_empty(saved, header):
    assert saved(header + "\na,b,yes,no\nc,d,no,no\n").text("q1").to_list() == ["yes", "no"]


@pytest.mark.parametrize(
    ("body", "rows"),
    [
        ("A,1300\nB,1300\nTotal,2600\n", 2),
        ("x,2\n" * 9 + "Razem,18\n", 9),
        ("A,1\nB,3\nmax,3\n", 3),
        ("x,0\n" * 9 + "y,1\nz,1\n", 11),
    ],
)
def test_a_last_row_is_a_footer_only_if_its_figures_say_so(saved, body, rows):
    assert len(saved("name,value\n" + body).numbers("value")) == rows


def test_the_decimal_mark_can_be_stated(saved):
    assert saved("a;b\nx;1,234\n", decimal=",").numbers("b").tolist() == [1.234]


def test_digits_are_kept_as_written(saved):
    table = saved('a,b\nx,5.60\ny,"1,131,111"\n')
    assert table.written_numbers("b").to_list() == ["5.60", "1131111"]


@pytest.mark.parametrize(
    "days",
    [
        ["2024-02-01", "2023-12-31", "2024-01-15"],
        ["01/02/2024", "31/12/2023", "15/01/2024"],
        ["2/1/24 1:00 PM", "12/31/23 1:00 PM", "2/1/24 9:00 AM"],
        ["1 Feb 2024", "31 Dec 2023", "15 January 2024"],
        ["2024-01-01T10:00:00-05:00", "2024-01-01T11:00:00Z", "2024-01-01T13:00:00+01:00"],
        ["10", "2", "9.5"],
    ],
)
def test_rows_are_ordered_by_dates_in_any_spelling(days):
    assert in_order(read_table({"day": days}).sort_keys("day")).tolist() == [1, 2, 0]


def test_dates_that_sort_two_ways_are_refused():
    with pytest.raises(db.DecibanError, match="either way round"):
        in_order(read_table({"day": ["01/02/2024", "02/01/2024"]}).sort_keys("day"))


def test_categories_merge_spellings():
    labels, positions = read_table({"g": ["New", "a", None, "new ", "New", " "]}).labels("g")
    assert (labels, positions.tolist()) == (["New", "a"], [0, 1, -1, 0, 0, -1])


def test_blocks_never_split_a_quoted_cell_or_a_character(saved, monkeypatch):
    monkeypatch.setattr(delimited, "_BLOCK_BYTES", 101)
    rows = [(str(i), "plain" if i < 40 else f"é\n{i},\n\n") for i in range(120)]
    text = pl.DataFrame(rows, ["id", "note"], orient="row").write_csv()
    assert saved(text).frame.rows() == rows


def test_text_is_never_written_as_a_formula(tmp_path):
    frame = pl.DataFrame({"=a": ["=1+1", "-5", "@x", "{=1}"], "w": [np.inf, 1, 2, 3]})
    write_table(frame, tmp_path / "t.csv")
    assert (tmp_path / "t.csv").read_text().split()[:4] == [
        "'=a,w",
        "'=1+1,inf",
        "-5,1.0",
        "'@x,2.0",
    ]
    write_table(frame, tmp_path / "t.xlsx")
    assert {c.data_type for c in openpyxl.load_workbook(tmp_path / "t.xlsx").active["A"]} == {"s"}
    write_table(frame, tmp_path / "t.jsonl")
    assert (tmp_path / "t.jsonl").read_text().split()[0] == '{"=a":"=1+1","w":"inf"}'


@pytest.mark.parametrize("suffix", ["csv", "parquet", "xlsx"])
@pytest.mark.parametrize("failure", [KeyboardInterrupt, db.DecibanError])
def test_an_interrupted_write_leaves_the_old_file(tmp_path, suffix, failure):
    def frames():
        yield pl.DataFrame({"a": [1]})
        raise failure

    target = tmp_path / f"out.{suffix}"
    target.write_text("old")
    with pytest.raises(failure):
        write_table(frames(), target)
    assert [file.read_text() for file in tmp_path.iterdir()] == ["old"]


@given(st.binary(max_size=60) | st.text('ab1,;."\n\r\t %-é', max_size=60).map(str.encode))
def test_any_bytes_give_a_table_or_our_own_error(tmp_path_factory, data):
    path = tmp_path_factory.getbasetemp() / "fuzz.csv"
    path.write_bytes(data)
    try:
        table = read_table(path)
        assert len(table.numbers(table.frame.columns[-1])) == len(table.row_numbers)
    except db.DecibanError as error:
        assert "fuzz.csv" in str(error)


def test_real_files(shared):
    states = read_table(shared("us_2008_states.csv"))
    assert states.numbers("McCain")[0] == 1_266_546
    assert read_table(shared("iran_2009_provinces.csv")).numbers("Rezai")[0] == 16_920
