"""Spreadsheet workbooks."""

import zipfile
from dataclasses import replace
from pathlib import Path
from typing import Any

import polars as pl
from python_calamine import CalamineError, CalamineWorkbook, SheetVisibleEnum

from deciban.core.errors import DecibanError, at, listed, quoted
from deciban.core.labels import MISSING_WORDS, NO_WORDS, YES_WORDS, find_name, folded
from deciban.tables.cells import typed_column
from deciban.tables.reading.header import ROWS_EXAMINED
from deciban.tables.reading.sheet import Sheet, Wanted
from deciban.tables.reading.workbook_xml import check_size, ods_merges, uncomputed_cells
from deciban.tables.table import Table


def _plain(cell: Any) -> Any:
    """Whole numbers as such, and an error as the text that a spreadsheet shows for it."""
    if type(cell) is float:
        return int(cell) if cell.is_integer() and abs(cell) < 1e15 else cell
    return None if cell == "" else getattr(cell, "value", cell)


def _chosen_sheet(file: Table, book: CalamineWorkbook, is_ods: bool, wanted: Wanted) -> Any:
    """The named sheet, or else the first table; one headed by a column wanted comes first."""
    names = [s.name for s in book.sheets_metadata if s.visible == SheetVisibleEnum.Visible]
    if (stated := file.reading.get("sheet")) is not None:
        names = [find_name(stated, book.sheet_names, "sheet")]
    sheets = [
        book.get_sheet_by_name(n, load_merged_cells=not is_ods) for n in names or book.sheet_names
    ]
    # A cover sheet is a few lines in one column.
    tables = [sheet for sheet in sheets if sheet.height > 1 and sheet.width > 1]
    named = set(map(folded, wanted.named))
    tables.sort(key=lambda sheet: named.isdisjoint(map(folded, sheet.to_python(nrows=1)[0])))
    chosen = tables[0] if tables else max(sheets, key=lambda sheet: sheet.height)
    if others := [sheet.name for sheet in sheets if sheet.height and sheet is not chosen]:
        file.log.account.file.update(sheet=chosen.name, other_sheets=others)
    return chosen


def _opened(
    file: Table, path: Path, wanted: Wanted
) -> tuple[list[list[Any]], list[Any], list[Any]]:
    """A sheet's rows, its merged cells, and its formulas that have no value."""
    with path.open("rb") as stream:
        archive = zipfile.ZipFile(stream) if zipfile.is_zipfile(stream) else None
        if archive:
            check_size(archive)
        stream.seek(0)
        book, parts = CalamineWorkbook.from_filelike(stream), archive.namelist() if archive else []
        sheet = _chosen_sheet(file, book, is_ods := "content.xml" in parts, wanted)
        index, is_xlsx = book.sheet_names.index(sheet.name), "xl/workbook.xml" in parts
        merges = ods_merges(archive, index) if archive and is_ods else sheet.merged_cell_ranges
        uncomputed = uncomputed_cells(archive, index) if archive and is_xlsx else ()
        rows = sheet.to_python(skip_empty_area=False, preserve_errors=True)
        return [list(map(_plain, row)) for row in rows], sorted(merges), list(uncomputed)


def workbook_table(file: Table, path: Path, wanted: Wanted) -> Table:
    """One sheet of a workbook, in which a merged cell has its value in each of its rows."""
    with at(file.name):
        try:
            rows, merges, uncomputed = _opened(file, path, wanted)
        except (CalamineError, zipfile.BadZipFile, LookupError, SyntaxError) as error:
            raise DecibanError(f"it cannot be read as a workbook ({error}).") from None
    if others := file.log.account.file.get("other_sheets"):
        about = f"sheet {quoted(file.log.account.file['sheet'])}; it also has {listed(others)}"
        file = replace(file, name=f"{file.name} ({about})")
    first_rows = rows[: (file.reading.get("skip_rows") or 0) + ROWS_EXAMINED]
    sheet = Sheet(file, [["" if c is None else str(c) for c in row] for row in first_rows], wanted)
    names, body = sheet.names, dict(list(enumerate(rows))[sheet.rows_above :])
    for (top, left), (bottom, right) in merges:
        if top not in body or left >= len(names):
            continue
        # One cell across the whole table is a heading or a note, and no answer.
        is_answer = folded(cell := rows[top][left]) in MISSING_WORDS | YES_WORDS | NO_WORDS
        if right - left + 1 >= max(2, len(sheet.head.columns)) and not is_answer:
            file.log.leave_out("note", top + 1, [str(body.pop(top)[left] or "")])
        else:
            for row in rows[top : bottom + 1]:
                row[left : right + 1] = [cell] * len(row[left : right + 1])
    for cell, top, left in reversed(uncomputed):
        if top >= sheet.rows_above and left < len(names):
            file.doubts[names[left]] = (
                f"cell {cell} has a formula that was never worked out. Open the workbook in a "
                "spreadsheet program, and save it."
            )

    def typed(numbers: pl.Series, columns: set[str]) -> Table:
        kept = [rows[number - 1] for number in numbers.to_list()]
        cells = (typed_column(n, [r[i] for r in kept]) for i, n in enumerate(names) if n in columns)
        return replace(sheet.head, frame=pl.DataFrame(cells), row_numbers=numbers)

    table = next(sheet.finished(typed(pl.Series([*body], dtype=pl.Int64) + 1, set(names))))
    # Without the words of its totals and repeated headers, a column may be of one type.
    return table if table.height == len(body) else typed(table.row_numbers, set(table.columns))
