"""SPSS and Stata files, with their value labels and missing codes."""

from collections import Counter
from dataclasses import replace
from pathlib import Path
from typing import Any

import polars as pl

from deciban.core.errors import DecibanError, import_extra
from deciban.core.labels import label_key
from deciban.tables.cells import MIXED, as_text, typed_column
from deciban.tables.exports.surveys import other_names
from deciban.tables.table import Table


def _column(file: Table, about: Any, name: str, cells: list[Any]) -> pl.Series:
    """A labelled value is its label to whatever reads words, and its code to what reads numbers."""
    labels, ranges = about.variable_value_labels.get(name, {}), about.missing_ranges.get(name, ())
    declared, stated = about.missing_user_values.get(name, ()), set(file.stated_missing)

    def is_code(value: Any) -> bool:
        if value in declared or any(limits["lo"] <= value <= limits["hi"] for limits in ranges):
            return not file.is_stated_real(value)
        return value in labels and bool({label_key(value), label_key(labels[value])} & stated)

    values = {cell for cell in cells if cell is not None and cell == cell}
    codes = set(filter(is_code, values))
    if counts := Counter(str(labels.get(c, label_key(c))) for c in cells if c in codes):
        file.log.note(name, missing_codes=dict(counts))
    cells = [None if cell in codes else cell for cell in cells]
    column = typed_column(name, cells)
    if not labels.keys() & (values - codes):
        return column
    text = pl.Series(name, map(labels.get, cells), pl.String).fill_null(as_text(column))
    if not column.dtype.is_numeric():
        return text
    parts = {"text": text, "number": column.fill_nan(None), "moment": None}
    return pl.DataFrame(parts).to_struct(name).cast(MIXED)


def statistical_table(file: Table, path: Path) -> Table:
    """The whole of a file, whose columns are also found by their labels."""
    pyreadstat, encoding = import_extra("pyreadstat", "stats"), file.reading.get("encoding")
    read = pyreadstat.read_dta if path.suffix.lower() == ".dta" else pyreadstat.read_sav
    try:
        cells, about = read(path, user_missing=True, output_format="dict", encoding=encoding)
    except (pyreadstat.ReadstatError, pyreadstat.PyreadstatError, UnicodeError) as error:
        raise DecibanError(f"{path}: it cannot be read as a table ({error}).") from None
    frame = pl.DataFrame(_column(file, about, n, list(cells[n])) for n in about.column_names)
    return replace(file, aliases=other_names(frame.columns, about.column_labels)).with_rows(frame)
