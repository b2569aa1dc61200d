"""Every row is data, or is named and counted as something else."""

import csv
import io
import os
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
import xlsxwriter

import deciban as db
from deciban.factors.rows.outcomes import outcomes
from deciban.tables.exports.ticks import ticks_in, with_ticks
from deciban.tables.ordering import in_order
from deciban.tables.reading import delimited, read_table
from deciban.tables.reading.streams import stream_tables
from deciban.views.sentences.reading import sentences


def lines(text):
    return text.replace("/", "\n") + "\n"


@pytest.mark.parametrize(
    ("text", "columns", "rows"),
    [
        ("arm,won,/a,yes,/b,no,/a,no,/b,yes,rang", "arm won column_3", {"data": 4}),
        ("By,Ann/On,2024-01-01//arm,x/a,3/b,4", "arm x", {"data": 2, "title": 2, "blank": 1}),
        ("By,Ann/On,2024-01-01/id,arm,x/1,a,3/2,b,4", "id arm x", {"data": 2, "title": 2}),
        ("Sales by year,,/area,2019,2020/N,1,2/S,3,5", "area 2019 2020", {"data": 2, "title": 1}),
        ("Pet owned//cat/dog/cat", "Pet owned", {"data": 3, "blank": 1}),
        ("Our survey//pet/cat/dog/cat", "pet", {"data": 3, "title": 1, "blank": 1}),
        ("x/3/5//absent/4/7", "x", {"data": 5, "blank": 1}),
        ("yes/no/yes", "column_1", {"data": 3, "header": 0}),
        ("id,x,y/,kg,cm/1,2,3/2,4,5", "id x y", {"data": 2, "header": 2}),
        ("|a|b|/|---|---|/|1|x|/|2|y|", "a b", {"data": 2, "header": 2}),
        ("arm,won/a,yes/b,no/arm,won/a,no", "arm won", {"data": 3, "header": 2}),
        ("a,b/a,b/a,y/x,b", "a b", {"data": 3}),
        ("Signs/Fever;Cough/Rash/Cough", "Signs", {"data": 3}),
        ('id,x,note/1,12,"Late./Rebooked"/2,14,', "id x note", {"data": 2}),
        ('id,x/1,"12 High St,/Leeds"/2,b', "id x", {"data": 2}),
        ('id,x/1,5" pipe/2,6" pipe/3,none', "id x", {"data": 3}),
        ("pet,n/cat,12/dog,15/rat,1/All,28", "pet n", {"data": 3, "total": 1}),
        ("pet,n/Total,27/cat,12/dog,15", "pet n", {"data": 2, "total": 1}),
        ("id,x/a,3/b,4/c,6/,13", "id x", {"data": 3, "total": 1}),
        ("g,n/a,1/b,2/Subtotal,3/c,5/d,6/Subtotal,11/Total,14", "g n", {"data": 4, "total": 3}),
        ("g,x/a,3/b,4/c,6//Mean,4.33", "g x", {"data": 3, "blank": 1, "total": 1}),
        ("pet,n/All pets,28/cat,12/dog,15/rat,1", "pet n", {"data": 3, "total": 1}),
        ("d,g,n/1,a,10/1,b,20/2,a,11/2,b,23/All,a,21/All,b,43", "d g n", {"data": 4, "total": 2}),
        ("id,x/p,10/q,21/,31/r,12/s,25/,37", "id x", {"data": 4, "total": 2}),
        (
            "id,g,x/p,a,1/q,b,4/r,a,2/s,b,7/Mean a,,1.5/Mean b,,5.5",
            "id g x",
            {"data": 4, "total": 2},
        ),
        ("id,x/p,2/q,4/r,9/Mean,5/Std. Dev.,3.61", "id x", {"data": 3, "total": 2}),
        ("who,x,y/Al,5,4/Max,5,4/Bo,2,3/Cy,1,1", "who x y", {"data": 4}),
        ("id,x/,0/,1/p,1/,0/q,1/r,1/s,0/t,1/u,1/v,0/,1", "id x", {"data": 11}),
        ("# rig 4/id,x/1,2/# reset, 3/2,5", "id x", {"data": 2, "title": 1, "note": 1}),
        ('"id" "x"/"a" 3/"b" 4', "id x", {"data": 2}),
        ("pet,n/All,9/cat,12/dog,15/rat,1", "pet n", {"data": 4}),
        ("g,k,n/N,a,1/N,b,2/N,Total,3/S,a,5/S,Total,5", "g k n", {"data": 3, "total": 2}),
        ("g,n/a,1/b,2/Subtotal,3/c,5/Subtotal,5/Total,8", "g n", {"data": 3, "total": 3}),
        ("cut,g,h,x/part,a,b,4/total,a,b,1/part,a,b,5", "cut g h x", {"data": 3}),
        ("g,h,cut,x/a,b,part,4/a,b,total,9/a,b,part,5", "g h cut x", {"data": 3}),
        ("won,mark" + "/1,average/0,good" * 5 + "/1,average", "won mark", {"data": 11}),
        ("id,cut,x/1,total,40/2,part,52/4,total,44", "id cut x", {"data": 3}),
        ("# by a, b/# rig: A, B, C/id,x/1,2/2,5", "id x", {"data": 2, "title": 2}),
        ("# of pets,age/1,40/2,35", "# of pets age", {"data": 2}),
        ("Results,/x,note/3,/4,/5,/6,late", "x note", {"data": 4, "title": 1}),
        ("On,2024-01-05//arm,id/a,P1/b,P2", "arm id", {"data": 2, "title": 1, "blank": 1}),
        ("k,n/a,100/b,200/c,300", "k n", {"data": 3}),
        ("k,x/a,10.4/b,20.4/c,30.4/,61.3", "k x", {"data": 3, "total": 1}),
        ("k,x/a,3/b,4/c,6//Class average,4.33", "k x", {"data": 3, "blank": 1, "total": 1}),
        ("Q1,Q2/Renewed?,Age?/Yes,31/No,40", "Q1 Q2", {"data": 2, "header": 2}),
        ("RowId,Q2/Row ID,Which plan?/a,Pro/b,Pro", "RowId Q2", {"data": 2, "header": 2}),
        ("Sex,Plan/Response,Response/F,Pro/M,Pro", "Sex Plan", {"data": 2, "header": 2}),
        ('Q3/Which plan?/"{""ImportId"":""Q""}"/Pro/Basic', "Q3", {"data": 2, "header": 3}),
        ("outcome/Response/Stable/Response", "outcome", {"data": 3}),
        ("test,x/HDL,1.2/LDL,3.1/Total cholesterol,5.2", "test x", {"data": 3}),
        ("firm,x/Shell,5/Total,7/BP,6", "firm x", {"data": 3}),
        ("who,f/Al,yes/Bo,no//Ana de la Cruz,/Jo Li,", "who f", {"data": 4, "blank": 1}),
        ("who,f/Al,yes/Bo,no//* as told,", "who f", {"data": 2, "blank": 1, "note": 1}),
    ],
)
def test_each_row_is_counted_as_what_it_is(saved, text, columns, rows):
    table = saved(lines(text))
    assert " ".join(table.columns) == columns
    assert table.account.rows == {kind: n for kind, n in ({"header": 1} | rows).items() if n}
    assert table.height == rows["data"]


@pytest.mark.parametrize(
    ("text", "remedy", "option", "height"),
    [
        ("cat/cat/dog/cat", "no_header=True", {"no_header": True}, 4),
        ("cat/cat/dog/cat", "header_rows=1", {"named": ["cat"]}, 3),
        ("cat/" + "dog/" * 70 + "cat", "no_header=True", {"no_header": True}, 72),
        ("1.5,2.5/2.5,3.1/4,4", "no_header=True", {"no_header": True}, 3),
        ("Our survey/pet" + "/cat/dog" * 6, "skip_rows=1", {"skip_rows": 1}, 12),
        ("Q1,Q2/Renewed,Your age/Yes,31/No,40", "header_rows=2", {"header_rows": 2}, 2),
        ("who,Q2/Your name,Which plan?/a,Pro/b,Pro", "header_rows=2", {"header_rows": 2}, 2),
        ("Plan/Response/Pro/Basic/Pro", "header_rows=2", {"header_rows": 2}, 3),
        ("a,b/x,y/a,b/z,w", "header_rows=1", {"header_rows": 1}, 3),
        ("mark,n/low,4/high,8/average,6", "skip_footer=0", {"skip_footer": 0}, 3),
        ("ate,n/some,4/none,8/all,12", "skip_footer=0", {"skip_footer": 0}, 3),
        ("g,n/a,10/b,20/Total,31", "skip_footer=", {"skip_footer": 1}, 2),
        ("id,x/a,3.5/b,4.5/c,6.1/,4.7", "skip_footer=", {"skip_footer": 1}, 3),
        ("id,x,y/a,absent,absent/b,1,2/c,3,4", "header_rows", {"missing": ["absent"]}, 3),
        ("k,n/a,130/b,171/Both,301", "skip_footer=", {"skip_footer": 1}, 2),
        ("k,n,age/a,130,41/b,171,50/c,20,33/Pooled,321,45", "skip_footer=", {"skip_footer": 1}, 3),
        ("x/0.52/0.71/1.13/2.24/0.3/4.9", "skip_footer=", {"skip_footer": 1}, 5),
        ("k,x/a,3/b,4/c,8/Median,4", "skip_footer=", {"skip_footer": 1}, 3),
        ("k,n/a,30/b,41/Total,71/VAT,14.2", "row 5.*skip_footer", {"skip_footer": 2}, 2),
        ("k,n/a,30/b,41/c,9/Answered,80/Skipped,7", "skip_footer=", {"skip_footer": 2}, 3),
        ("k,x" + "/a,3/b,4/c,8" * 3 + "/Min,3/Max,8", "skip_footer=", {"skip_footer": 2}, 9),
        ("x" + "/3/4/9" * 3 + "//5.33", "skip_footer=", {"skip_footer": 1}, 9),
        ("k,n/a,5/b,0/c,3/d,0/,8", "skip_footer=", {"skip_footer": 1}, 4),
        ("k,n/a,0/b,1/c,0/Total,1", "skip_footer=", {"skip_footer": 1}, 3),
        ("g,n/a,1/b,2/Subtotal,4/c,5/d,6/Subtotal,11", "skip_footer=", {"skip_footer": 0}, 6),
        ("x/3/5/4/6/18", "skip_footer=", {"skip_footer": 1}, 4),
        ("g,n,p/a,30,33.3%/b,31,34.4%/c,29,32.2%/Alle,90,100%", "skip_f", {"skip_footer": 1}, 3),
    ],
)
def test_a_row_that_reads_two_ways_is_refused_with_the_option_that_settles_it(
    saved, text, remedy, option, height
):
    with pytest.raises(db.DecibanError, match=remedy):
        (table := saved(lines(text))).labels(table.columns[0])
    table = saved(lines(text), **option)
    assert len(table.labels(table.columns[0])[1]) == height


@pytest.mark.parametrize("above", ["By,Ann/On,2024-01-05", "Results"])
@pytest.mark.parametrize("table", ["x/3/4", "arm,x/a,3/b,4"])
def test_a_name_that_the_user_gave_finds_the_header_under_any_title(saved, above, table):
    assert saved(lines(f"{above}/{table}"), named=["x"]).numbers("x").tolist() == [3, 4]


@pytest.mark.parametrize("text", ["bags/1 and 2/3/4/5", "kids/many/1/2/3/4/many"])
def test_a_word_above_numbers_is_not_taken_for_their_header(saved, text):
    assert saved(lines(text)).columns == [text.partition("/")[0]]


def test_a_column_named_after_its_success_keeps_the_rows_that_repeat_the_name(saved):
    assert outcomes(saved(lines("win/win/loss/win")), "win", "win").tolist() == [1, 0, 1]


def test_the_account_names_what_was_left_out(saved):
    account = saved(lines("Pets in May,/pet,n/cat,12/dog,15/Total,27")).account
    assert [(row["row"], row["kind"]) for row in account.left_out] == [
        (1, "title"),
        (2, "header"),
        (5, "total"),
    ]
    assert "row 5: 'Total, 27'" in sentences(account)[0]
    assert sentences(saved("pet,n\ncat,12\n").account) == []


def test_many_products_called_total_are_data(saved):
    prices = np.random.default_rng(0).integers(1, 9, 4_500)
    names = [f"Total Care {n}" if n % 3 == 2 else "Soap" for n in range(4_499)] + ["Soap"]
    text = "item,price\n" + "".join(f"{n},{p}\n" for n, p in zip(names, prices, strict=True))
    assert saved(text[: text.rindex("Total")] + "Soap,1\n" * 12).account.rows.keys() == {
        "data",
        "header",
    }


def test_ditto_marks_do_not_swallow_rows(saved):
    with pytest.raises(db.DecibanError, match="row 2 has a misplaced"):
        saved(lines('id,ward,f/a,",no/b,",yes/c,east,no'))


def test_survey_exports(saved):
    qualtrics = (
        'Status,Q1/Response Type,Do you cycle?/"{""ImportId"":""s""}","{""ImportId"":""Q""}"'
    )
    table = saved(lines(qualtrics + "/IP,Yes/IP,No"))
    assert table.labels("Q1")[0] == table.labels("do you cycle?")[0] == ["Yes", "No"]
    monkey = "ID,Pets?,,,Town/,Cat,Dog,Fish,Response/1,Cat,,,Hull/2,Cat,Dog,,York/3,,,Fish,Hull"
    table = saved(lines(monkey))
    assert table.columns == ["ID", "Pets? - Cat", "Pets? - Dog", "Pets? - Fish", "Town"]
    assert (table.height, table.find("Pets?: Dog")) == (3, "Pets? - Dog")
    odk = saved("signs-fever,meta-instanceID,Pain (choice=Head)\n1,u,Checked\n")
    assert (odk.find("fever"), odk.find("Pain: Head")) == ("signs-fever", "Pain (choice=Head)")


def test_a_form_may_have_a_column_called_status(tmp_path):
    (tmp_path / "t.csv").write_text("Status,run\nIP Address,yes\n")
    scores = db.score(db.load("flaky"), tmp_path / "t.csv")
    assert (scores["Status"][0], scores["status"][0]) == ("IP Address", "open")


@pytest.mark.parametrize("zone", ["GMT+1", "GMT-5:30", "EST"])
def test_the_timestamps_of_google_forms_give_an_order(saved, zone):
    times = ("1:05:00 PM", "11:05:00 AM", "12:01:00 AM")
    table = saved("id,t\n" + "".join(f"a,2024/01/05 {time} {zone}\n" for time in times))
    assert in_order(table.sort_keys("t")).tolist() == [2, 1, 0]


def test_an_option_may_hold_a_comma(saved):
    cells = ["Cough", "Rash", "Cough, Rash", "Aches, pains", "Cough, Aches, pains"]
    cells += ["Aches, pains, Rash"]
    table = saved("id,Signs\n" + "".join(f'a,"{cell}"\n' for cell in cells))
    options = ticks_in(table, "Signs")
    assert options == ["Aches, pains", "Cough", "Rash"]
    ticked = outcomes(with_ticks(table, "Signs", options), "Signs: Aches, pains")
    assert ticked.tolist() == [0, 0, 0, 1, 1, 1]


def test_a_heading_merged_across_a_sheet_is_no_case(tmp_path):
    with xlsxwriter.Workbook(tmp_path / "t.xlsx") as book:
        sheet = book.add_worksheet()
        for row, cells in ((0, ["id", "x"]), (1, ["a", 3]), (3, ["b", 4])):
            sheet.write_row(row, 0, cells)
        sheet.merge_range("A3:B3", "Ward B")
    table = read_table(tmp_path / "t.xlsx")
    assert table.text("id").to_list() == ["a", "b"]
    assert table.account.left_out[-1] == {"row": 3, "kind": "note", "text": "Ward B"}


def test_the_sheet_with_the_columns_named_is_read_and_an_error_names_the_others(tmp_path):
    with xlsxwriter.Workbook(tmp_path / "t.xlsx") as book:
        for name in ("Cover", "Cases"):
            sheet = book.add_worksheet(name)
            sheet.write_row(0, 0, [name, "x"])
            sheet.write_row(1, 0, ["a", 1])
    with pytest.raises(db.DecibanError, match="sheet 'Cover'; it also has Cases"):
        read_table(tmp_path / "t.xlsx").labels("Cases")
    assert read_table(tmp_path / "t.xlsx", named=["cases"]).account.file["sheet"] == "Cases"


def test_one_column_of_decimal_commas_needs_no_header(saved):
    assert saved("37,5\n36,8\n", decimal=",").numbers("column_1").tolist() == [37.5, 36.8]


@pytest.mark.parametrize(
    ("text", "names", "reading", "remedy"),
    [
        ("37,5/36,8", ["group", "value"], {}, "decimal="),
        ("id,x/a,3/b,4/Total,7", [], {}, "row 4.*total"),
        ("id,x/a,3", [], {"skip_footer": 1}, "no last rows"),
    ],
)
def test_a_stream_refuses_what_it_cannot_check(text, names, reading, remedy):
    with pytest.raises(db.DecibanError, match=remedy):
        list(stream_tables(io.BytesIO(lines(text).encode()), names, reading)[1])


def test_a_missing_count_is_not_0():
    with pytest.raises(db.DecibanError, match="'red' is missing"):
        db.counts_from_table({"hue": ["red", "tan", "jet"], "n": [None, 41, 52]}, "n", "hue")


def test_a_measurement_that_repeats_names_no_group(tmp_path):
    random = np.random.default_rng(0)
    ill = random.random(300) < 0.5
    level = np.where(ill, random.uniform(12, 30, 300), random.uniform(1, 10, 300))
    cells = ["<5" if x < 5 else f"{x:.1f}" for x in level]
    table = pd.DataFrame({"level": cells, "noise": random.random(300) < 0.5, "ill": ill})
    table.to_csv(tmp_path / "t.csv", index=False)
    assert "level" in db.fit(tmp_path / "t.csv", label="ill", independent=True).questions


@pytest.mark.parametrize("word", ["thé", "Fièvre", "37°C", "µg", "naïve", "à jeun"])
def test_short_windows_files_keep_their_accents(saved, word):
    table = saved(f"id,q\n1,{word}\n2,no\n".encode("cp1252"))
    assert (table.labels("q")[0][0], table.account.file) == (word, {"encoding": "windows-1252"})


@pytest.mark.parametrize("encoding", ["cp1251", "utf-16-le", "shift_jis"])
def test_any_encoding_can_be_stated(saved, encoding, monkeypatch):
    monkeypatch.setattr(delimited, "_BLOCK_BYTES", 25)
    table = saved(("id,q\n" + "1,да\n2,нет\n" * 9).encode(encoding), encoding=encoding)
    assert (table.labels("q")[0], table.height) == (["да", "нет"], 18)


def test_a_wrong_encoding_is_named(saved):
    for encoding in ("utf-8", "no-such"):
        with pytest.raises(db.DecibanError, match=r"t\.csv.*encoding="):
            saved("q\nthé\n".encode("cp1252"), encoding=encoding)


def test_reading_leaves_the_process_as_it_was(saved):
    limit = csv.field_size_limit()
    assert len(saved(f"a,b\r{'x' * 200_000},1\r").text("a")[0]) == 200_000
    assert csv.field_size_limit() == limit


@pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")
def test_no_unstable_call_no_signal_changed_and_no_hang_in_a_forked_child(tmp_path):
    program = """if True:
        import os, signal, warnings, polars as pl
        warnings.simplefilter("error", pl.exceptions.UnstableWarning)
        signal.siginterrupt = None
        import deciban as db
        model = db.load("flaky")
        pl.DataFrame({"run": ["yes"] * 9}).write_parquet("a.parquet")
        db.score_file(model, "a.parquet", "b.parquet")
        if not os.fork():
            signal.alarm(20)
            try:
                db.score(model, "a.parquet")
            except db.DecibanError as error:
                print(error, flush=True)
            os._exit(0)
        os.wait()
    """
    environment = os.environ | {"POLARS_WARN_UNSTABLE": "1"}
    ran = subprocess.run(
        [sys.executable, "-c", program], cwd=tmp_path, env=environment, capture_output=True
    )
    assert b"spawn" in ran.stdout, ran.stderr


def test_a_named_pandas_index_is_a_column_if_it_repeats_or_is_asked_for():
    frame = pd.DataFrame({"user": [7, 7, 8], "visit": [1, 2, 3], "won": [1, 1, 0]})
    frame = frame.set_index(["user", "visit"])
    assert read_table(frame).columns == ["user", "won"]
    assert read_table(frame, named=["visit"]).columns == ["user", "visit", "won"]
    scores = db.score(db.load("flaky"), frame.rename(columns={"won": "run"}))
    assert scores.index.equals(frame.index)
