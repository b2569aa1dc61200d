"""What a workbook's own XML says, and its reader does not."""

import re
from collections.abc import Iterator
from xml.etree import ElementTree
from zipfile import ZipFile

from deciban.core.errors import check_limit

MAX_UNPACKED_BYTES = 2_000_000_000
MAX_SHEET_CELLS = 60_000_000

_DIMENSION = re.compile(rb'dimension ref="[A-Z]+\d+:([A-Z]+)(\d+)"')
_FORMULA = re.compile(rb'<c r="([A-Z]+)(\d+)"([^<>]*)><f\b[^<>]*(?:/>|>[^<]*</f>)(?:<v>([^<]*))?')
_ODS = "{urn:oasis:names:tc:opendocument:xmlns:table:1.0}"


def _column_number(letters: bytes) -> int:
    return sum((letter - 64) * 26**place for place, letter in enumerate(reversed(letters)))


def check_size(archive: ZipFile) -> None:
    """A sheet is laid out in memory as far as its last cell, however empty it is in between."""
    check_limit(sum(member.file_size for member in archive.infolist()), MAX_UNPACKED_BYTES, "bytes")
    for member in archive.namelist():
        with archive.open(member) as part:
            if corner := _DIMENSION.search(part.read(4096)):
                cells = _column_number(corner[1]) * int(corner[2])
                check_limit(cells, MAX_SHEET_CELLS, "cells in a sheet")


def uncomputed_cells(archive: ZipFile, sheet_index: int) -> Iterator[tuple[str, int, int]]:
    """The name, row and column of formulas with no value, or all 0 until the workbook is opened."""
    book, links = archive.read("xl/workbook.xml"), archive.read("xl/_rels/workbook.xml.rels")
    link_id = re.findall(rb'<(?:\w+:)?sheet\b[^>]*:id=("[^"]+")', book)[sheet_index]
    link = next(link for link in links.split(b"<") if b"Id=" + link_id in link)
    part = link.split(b'Target="')[1].split(b'"')[0].decode().removeprefix("/xl/")
    formulas = _FORMULA.findall(xml) if b"<f" in (xml := archive.read(f"xl/{part}")) else []
    are_zeros = b"fullCalcOnLoad" in book and all(value == b"0" for *_, value in formulas)
    for letters, row, kind, value in formulas:
        if are_zeros or not (value or b"str" in kind):
            yield (letters + row).decode(), int(row) - 1, _column_number(letters) - 1


def ods_merges(archive: ZipFile, sheet_index: int) -> Iterator[tuple[tuple[int, int], ...]]:
    """The first and last row and column of each merged cell."""
    if b"-spanned" not in (xml := archive.read("content.xml")):
        return
    sheet, top = list(ElementTree.fromstring(xml).iter(f"{_ODS}table"))[sheet_index], 0
    for row in sheet.iter(f"{_ODS}table-row"):
        left = 0
        for cell in row:
            tall, wide = (
                int(cell.get(f"{_ODS}number-{n}-spanned", 1)) for n in ("rows", "columns")
            )
            if tall * wide > 1:
                yield (top, left), (top + tall - 1, left + wide - 1)
            left += int(cell.get(f"{_ODS}number-columns-repeated", 1))
        top += int(row.get(f"{_ODS}number-rows-repeated", 1))
