"""Rows of totals or means. Name and figures must both say so; if only one does, we ask."""

import re
from collections.abc import Callable
from dataclasses import replace
from functools import cache
from typing import Any, NamedTuple

import numpy as np

from deciban.core.arrays import Floats
from deciban.core.errors import DecibanError, quoted
from deciban.core.labels import folded
from deciban.core.options import option
from deciban.tables.account import Log
from deciban.tables.cells import as_text
from deciban.tables.reading.patterns import is_figure
from deciban.tables.table import Table

MOST_FOOTER_ROWS = 12

_ROWS_SAMPLED = 100
# Under so many rows, a figure does not match a sum, or a mean, by chance.
_FEWEST_SUMMED, _FEWEST_AVERAGED = 3, 8
_TOTAL = r"\b(grand |sub-? ?)?(total[se]?|totaal|sum(m?a|me)?|gesamt|razem|итого|合计|合計)\b"
# What a row's name says that its figures are. The last are too easily met by chance to be checked.
_STATISTICS: dict[str, Callable[[Any], Any] | None] = {
    rf"{_TOTAL}|^(all|overall)\b|^$": np.sum,
    r"\b(mean|average|avg|mittelwert|moyenne|media)\b": np.mean,
    r"^(sd|std|stdev|standard deviation)$": lambda values: np.std(values, ddof=1),
    r"^median$": np.median,
    r"^(n|count|(min|max)(imum)?|variance|sem?)$": None,
}


class _Name(NamedTuple):
    """`is_total` if the name says so in as many words, and `is_alone` if the row has no other."""

    text: str
    column: int
    statistic: Callable[[Any], Any] | None
    is_total: bool
    is_alone: bool


class Summaries:
    """Finds the rows of a table that sum up others."""

    def __init__(self, table: Table) -> None:
        self.table = replace(table, log=Log(), doubts={})
        self.values, self.cells = cache(self._values), cache(table.row_text)

    def _values(self, column: int) -> Floats:
        try:
            return self.table.quantities(self.table.columns[column], "").values
        except DecibanError:
            return np.full(self.table.height, np.nan)

    def _figures(self, row: int, start: int = 0) -> list[Floats]:
        """The columns, from `start` on, in which a row has a figure."""
        return [
            self.values(i) for i, c in enumerate(self.cells(row)) if i >= start and is_figure(c)
        ]

    def _recurs(self, row: int, column: int) -> bool:
        cells = as_text(self.table.frame.to_series(column))
        return bool(cells.eq_missing(cells[row]).sum() > 1)

    def _name(self, row: int) -> _Name | None:
        """A row's name, if it is blank or that of a summary. A total may also name its group."""
        cells = [folded(cell).rstrip(":.") for cell in self.cells(row)]
        words = [i for i, c in enumerate(cells) if re.search(r"\w", c) and not is_figure(c)]
        words = [i for i in words if not self.table.is_missing(cells[i])]
        for column in words[:2] or ([] if cells[0] else [0]):
            is_total = bool(re.search(_TOTAL, cells[column])) and (column == 0 or len(words) < 3)
            is_alone = len({cells[i] for i in words} - {"all"}) < 2
            for pattern, statistic in _STATISTICS.items():
                if (is_total or is_alone) and re.search(pattern, cells[column]):
                    return _Name(cells[column], column, statistic, is_total, is_alone)
        return None

    def _matches(
        self, row: int, body: Any, how: Any, start: int = 0, fewest: int = 2
    ) -> list[float]:
        """A row's figures that are that statistic of other rows, as far as they are written."""
        found = []
        for values in self._figures(row, start):
            figure, terms = values[row], values[body][~np.isnan(values[body])]
            decimals = len(f"{figure:.12g}".partition(".")[2])
            slack = 0.51 * 10.0**-decimals
            if how is np.sum:  # each term may have been rounded, unless they are counts
                slack *= np.sqrt(len(terms) + 1) if decimals else 0
            is_of_some = figure and np.count_nonzero(terms) >= fewest
            if is_of_some and abs(how(terms) - figure) <= slack + abs(figure) * 1e-9:
                found.append(figure)
        return found

    def _subtotals(self, end: int) -> list[int]:
        """The totals above `end`, if each sums the run above it, the run below, or all the rest."""
        likely = {0} if end > _FEWEST_SUMMED else set()
        for cells in self.table.frame[:end, :-1][:, :3]:  # far quicker than the full pattern
            likely.update(as_text(cells).str.contains("otal|OTAL").arg_true())
        names = {row: name for row in sorted(likely) if (name := self._name(row)) and name.text}
        rows = [
            row
            for row, name in names.items()
            if name.is_total
            or (row == 0 and name.statistic is np.sum and not self._recurs(0, name.column))
        ]
        rest, is_proven = np.delete(np.arange(end if rows else 0), rows), False
        for earlier, row, later in zip([-1, *rows], rows, [*rows[1:], end], strict=False):
            runs, start = (slice(earlier + 1, row), slice(row + 1, later), rest), names[row].column
            # A group may have only one row, but equalling that proves nothing.
            if not any(self._matches(row, run, np.sum, start, fewest=1) for run in runs):
                return []
            is_proven = is_proven or any(self._matches(row, run, np.sum, start) for run in runs)
        return rows if is_proven else []

    def _ends_in_sums(self) -> bool:
        """Whether the last row, by any name of its own, has sums to more digits than luck gives."""
        last = self.table.height - 1
        # Nearly every last row is too small to be a sum, which a few rows show at little cost.
        sample = Summaries(self.table.take(slice(-_ROWS_SAMPLED, None)))._figures(-1)
        if not any(abs(v[-1]) >= 0.99 * np.nansum(v[:-1]) for v in sample if v[-1]):
            return False
        sums = [f"{abs(x):.12g}".replace(".", "") for x in self._matches(last, slice(last), np.sum)]
        # Rounded shares seldom add up to just 100%.
        are_all = last > 2 and len(sums) >= sum(v[-1] not in (0, 1, 100) for v in sample)
        is_sum = any(len(s.strip("0")) > 2 or (are_all and len(s.lstrip("0")) > 1) for s in sums)
        return is_sum and not self._recurs(last, 0)

    def rows(self) -> list[int]:
        """The subtotals, and a closing run of rows such as Total, Mean and SD."""
        table, end, names, doubtful = self.table, self.table.height, dict[int, _Name](), []
        for row in range(end - 1, max(0, end - MOST_FOOTER_ROWS), -1):
            if table.frame.width < 2 or not (name := self._name(row)):
                break
            names[row] = name
        for first, name in reversed(names.items()):
            if self._recurs(first, name.column) and not name.is_total:
                continue  # a value like any other, as "average" is among ratings
            body = np.delete(np.arange(first), inner := self._subtotals(first))
            checked = [row for row in range(first, end) if names[row].statistic]
            found = {row: len(self._matches(row, body, names[row].statistic)) for row in checked}
            count = sum(found.values()) if found.get(first, True) else 0
            fewest = _FEWEST_SUMMED if name.statistic is np.sum else _FEWEST_AVERAGED
            is_total = any(names[row].is_total for row in found if found[row])
            if count and (is_total or count > 1 or first >= fewest or table.follows_a_gap(first)):
                return [*inner, *range(first, end)]
            is_called_total = (
                name.is_alone
                and re.fullmatch(_TOTAL, name.text)
                and not self._recurs(first, name.column)
            )
            if count or is_called_total or (not name.text and self._matches(first, body, np.mean)):
                doubtful.append(first)
        inner = self._subtotals(end)
        if end > 2 and not (inner or doubtful) and self._ends_in_sums():
            doubtful.append(end - 1)
        if doubtful and doubtful[0] not in inner:
            text = ", ".join(filter(None, self.cells(doubtful[0])))
            raise DecibanError(
                f"{table.name}: row {table.row_numbers[doubtful[0]]:,} ({quoted(text)}) could be "
                f"data, or sum up the rows above. Keep it with {option('skip_footer', 0)}, or "
                f"leave it out with {option('skip_footer')} and the number of rows that are not "
                "data at the end."
            )
        return inner
