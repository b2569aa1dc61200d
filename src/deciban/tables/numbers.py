"""The numbers in text. `core.numbers` reads one cell of each shape, and the rest follow it."""

from typing import TYPE_CHECKING

import numpy as np
import polars as pl

from deciban.core.arrays import Floats
from deciban.core.errors import DecibanError, quoted
from deciban.core.numbers import Written, readings
from deciban.core.options import option
from deciban.core.threads import in_threads

if TYPE_CHECKING:
    from deciban.tables.table import Table

_ROWS_SAMPLED = 300
# So many cells stay in the processor's cache.
_RUN_ROWS = 100_000
# All that the parser tells apart in a digit is whether it is 0.
_SHAPE = pl.first().str.replace_many(list("23456789"), ["1"] * 8)


def _computed(cells: pl.Series, expression: pl.Expr) -> pl.Series:
    """Unlike a Series' own methods, this uses every core."""
    return cells.to_frame().lazy().select(expression).collect(engine="streaming").to_series()


def _marks_shown(cells: pl.Series) -> set[str]:
    """The decimal marks that these cells leave no doubt about: 0,95 does, but 1,234 does not."""
    found = map(readings, set(cells.to_frame().select(_SHAPE).to_series()) - {None})
    return {mark for by_mark in found if len(by_mark) == 1 for mark in by_mark}


def _usual_marks(table: "Table", cells: pl.Series, cell: str) -> set[str]:
    """What the file's other columns of numbers show, and what its separator suggests."""
    marks: set[str] = set()
    for column in table.frame.head(_ROWS_SAMPLED).select(pl.col(pl.String)):
        if all(table.is_missing(text) or readings(text) for text in column.unique()):
            marks |= _marks_shown(column)
    if table.separator == ";":
        return marks | {","} if marks and "," in cell else marks
    # Whole hundreds beside 1.234 are what points for thousands look like. So are tens beside
    # 1.230, since whatever padded that would have padded them.
    whole = r"\d\d?" if cells.str.contains(r"\.\d\d0\s*$").any() else r"\d\d"
    if "." in cell and cells.str.contains(rf"^\s*-?[1-9]{whole}\s*$").any():
        return marks if marks == {","} else set()
    return marks | {"."} if "." in cell or table.separator == "," else marks


def _decimal_mark(table: "Table", cells: pl.Series, shown: set[str], doubtful: str | None) -> str:
    """The mark for a cell such as 1,234: as stated, or as its column or else its file has it."""
    if stated := table.reading.get("decimal"):
        return stated
    shown = table.log.earlier[cells.name, "marks"] = shown.union(
        table.log.earlier.get((cells.name, "marks"), ())
    )
    if doubtful := table.log.earlier.get((cells.name, "doubtful")) or doubtful:
        table.log.earlier[cells.name, "doubtful"] = doubtful
        shown |= set() if shown else _usual_marks(table, cells, doubtful)
        if len(shown) != 1:
            raise DecibanError(
                f"{table.place(cells.name, cells.index_of(doubtful))}: the mark in "
                f"{quoted(doubtful)} could set off decimals or thousands. Name the decimal mark: "
                f"{option('decimal', '.')} or {option('decimal', ',')}."
            )
    return "," if "," in shown else "."


def plain_numbers(table: "Table", cells: pl.Series) -> Floats:
    """The values of the cells that are spelt as programs spell numbers, and NaN for the others."""
    values, shown = np.empty(len(cells)), _marks_shown(cells[:_ROWS_SAMPLED])
    has_points = shown == {"."} and _decimal_mark(table, cells, shown, None) == "."

    def read(first: int) -> None:
        run, out = cells.slice(first, _RUN_ROWS), values[first : first + _RUN_ROWS]
        out[:] = run.cast(pl.Float64, strict=False).to_numpy()
        out[np.isinf(out)] = np.nan
        if not has_points:
            out[run.str.contains(".", literal=True).fill_null(False).to_numpy()] = np.nan

    in_threads(read, range(0, len(cells), _RUN_ROWS), len(cells))
    return values


def spelt_numbers(table: "Table", cells: pl.Series, rows: pl.Series) -> pl.DataFrame:
    """Those of these rows that hold a number: its `row`, and the fields of `Written`."""
    chosen = cells.gather(rows).rename("cell")
    shapes = _computed(chosen, _SHAPE).rename("shape")
    distinct = shapes.unique(maintain_order=True)
    distinct = distinct.filter(distinct.str.contains(r"\d|-\s*$"))
    found = {shape: by_mark for shape in distinct if (by_mark := readings(shape))}
    doubtful = next((s for s, by_mark in found.items() if len(set(by_mark.values())) > 1), None)
    shown = {mark for by_mark in found.values() if len(by_mark) == 1 for mark in by_mark}
    mark = _decimal_mark(table, cells, shown, doubtful and chosen.filter(shapes == doubtful)[0])

    def number(by_mark: dict[str, Written]) -> Written:
        return by_mark.get(mark) or next(iter(by_mark.values()))

    # Most numbers are their cell's own digits after a sign. The rest are parsed one by one.
    swaps = dict.fromkeys(set("".join(found)) - set("01"), "") | {mark: "."}
    rules = []
    for shape, (digits, *rest) in zip(found, map(number, found.values()), strict=True):
        sign = digits.removesuffix(shape.translate(str.maketrans(swaps)))
        rules.append((shape, sign if sign in ("", "-") else None, *rest))
    schema = dict.fromkeys(["shape", "sign", *Written._fields[1:]], pl.String)
    bare = _computed(chosen, pl.first().str.replace_many(swaps)).rename("bare")
    frame = pl.DataFrame([rows.rename("row"), chosen, shapes, bare])
    frame = frame.join(pl.DataFrame(rules, schema, orient="row"), "shape", maintain_order="left")
    odd = {
        cell: number(readings(cell)).digits
        for cell in frame.filter(pl.col("sign").is_null())["cell"].unique()
    }
    parsed = pl.col("cell").replace_strict(odd, default=None, return_dtype=pl.String)
    return frame.with_columns(digits=(pl.col("sign") + pl.col("bare")).fill_null(parsed))
