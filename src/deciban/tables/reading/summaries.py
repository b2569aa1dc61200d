"""Rows of totals or means. Name and figures must both say so; if only one does, we ask."""

import re
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import cache, partial
from itertools import product, takewhile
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
TOTAL = r"\b(grand |sub-? ?)?(total[se]?|totaal|sum(m?a|me)?|gesamt|razem|итого|合计|合計)\b"

# A name in more rows than this is a value like any other.
_MOST_SUBTOTALS = 2_000
_deviation = partial(np.std, ddof=1)
# What a row's name says that its figures are, and under how many rows that is not met by chance.
# Those with None are names of people and places too, so they only go with a proven summary.
_STATISTICS: dict[str, tuple[tuple[Callable[[Any], Any], ...], int | None]] = {
    TOTAL: ((np.sum,), 0),
    r"^(all|answered)\b": ((np.sum,), 3),
    r"\b(mean|average|avg|overall|mittelwert|moyenne|media)\b": ((np.mean, np.sum), 8),
    r"^(s\.?d|std?\.? ?(dev\w*)?|standard deviation)$": ((_deviation, np.std), None),
    r"^median$": ((np.median,), None),
    r"^min(imum)?$": ((np.min,), None),
    r"^max(imum)?$": ((np.max,), None),
    r"^(n|count)$": ((len,), None),
    r"^$": ((np.sum, np.mean, _deviation), 3),
}


class _Name(NamedTuple):
    """`kind` is the pattern that it fits, and `groups` the other words in its row."""

    kind: str
    text: str
    column: int
    groups: set[str]


def _digits(figure: float) -> str:
    return f"{abs(figure):.12g}".replace(".", "").lstrip("0")


class Summaries:
    """Finds the rows of a table that sum up others."""

    def __init__(self, table: Table) -> None:
        self.table = replace(table, log=Log(), doubts={})
        self.values, self.cells = cache(self._values), cache(table.row_text)
        self.texts = [as_text(cells) for cells in table.frame[:, :-1][:, :3]]

    def _values(self, column: int) -> Floats:
        try:
            return self.table.quantities(self.table.columns[column], "").values
        except DecibanError:
            return np.full(self.table.height, np.nan)

    def _figures(self, row: int) -> list[Floats]:
        return [self.values(index) for index, cell in enumerate(self.cells(row)) if is_figure(cell)]

    def _recurs(self, row: int, column: int) -> bool:
        cells = as_text(self.table.frame.to_series(column))
        return bool(cells.eq_missing(cells[row]).sum() > 1)

    def _stands_out(self, row: int) -> bool:
        """Whether a row follows an empty one, or has fewer cells than the first rows."""
        filled = [sum(map(bool, self.cells(each))) for each in (row, *range(min(row, 3)))]
        return row > 1 and (self.table.follows_a_gap(row) or filled[0] < min(filled[1:]))

    def _name(self, row: int) -> _Name | None:
        """A row's name, if it is that of a summary, or is blank."""
        cells = [folded(cell).rstrip(":.") for cell in self.cells(row)]
        words = {i: c for i, c in enumerate(cells) if re.search(r"\w", c) and not is_figure(c)}
        words = {i: c for i, c in words.items() if not self.table.is_missing(c)}
        for kind, (column, text) in product(_STATISTICS, list(words.items())[:2]):
            if re.search(kind, text) and (len(words) < 3 or (kind == TOTAL and column == 0)):
                return _Name(kind, text, column, {*words.values(), re.sub(kind, "", text).strip()})
        return None if words or cells[0] else _Name("^$", "", 0, set())

    def _named_rows(self) -> dict[int, _Name]:
        """The first row, the last few, and those anywhere that are named like subtotals."""
        end = self.table.height
        likely = {*range(end)[-MOST_FOOTER_ROWS:], *range(end > 3)} if self.texts else set()
        for index, cells in enumerate(self.texts):
            hits = cells.filter(found := cells.str.contains("otal|OTAL|ean|EAN|verage"))
            rows = found.arg_true().filter(hits.str.contains(r"(?i)total|\bmean\b|average"))
            likely.update(rows if len(rows) <= _MOST_SUBTOTALS else ())
            if not index and 0 < cells.null_count() <= min(_MOST_SUBTOTALS, end / 3):
                likely.update(cells.is_null().arg_true())
        names = {row: name for row in sorted(likely) if (name := self._name(row))}
        closing = set(takewhile(names.__contains__, range(end - 1, 0, -1)))
        return {
            r: n for r, n in names.items() if r in closing or _STATISTICS[n.kind][1] is not None
        }

    def _scopes(self, row: int, name: _Name) -> Iterator[Any]:
        """The data that a row may sum up: the run above or below it, all above, all, or a group."""
        is_data, above = self._is_data, row
        while above and not is_data[above - 1]:
            above -= 1
        yield slice(above - np.append(is_data[:above][::-1], False).argmin(), above)
        yield slice(row + 1, row + 1 + np.append(is_data[row + 1 :], False).argmin())
        yield from (np.flatnonzero(is_data[:row]), is_data)
        for cells in self.texts:
            if groups := [cell for cell in cells[:1_000].unique() if folded(cell) in name.groups]:
                yield is_data & cells.is_in(groups).fill_null(False).to_numpy()

    def _matches(self, row: int, scope: Any, statistic: Any, fewest: int = 2) -> list[float]:
        """A row's figures that are that statistic of other rows, as far as they are written."""
        found = []
        for values in self._figures(row):
            figure, terms = values[row], values[scope][~np.isnan(values[scope])]
            decimals = len(f"{figure:.12g}".partition(".")[2])
            slack = 0.51 * 10.0**-decimals
            if statistic is np.sum:  # each term may have been rounded, unless they are counts
                slack *= np.sqrt(len(terms) + 1) if decimals else 0
            # A group may have only one row, but equalling that proves nothing.
            is_of_some = np.count_nonzero(terms) >= (fewest if statistic is np.sum else 2)
            is_of_some &= bool(figure) or fewest < 2
            if is_of_some and abs(statistic(terms) - figure) <= slack + abs(figure) * 1e-9:
                found.append(figure)
        return found

    def _evidence(self, row: int, name: _Name, fewest: int = 2) -> int:
        """How many figures match. Unless the row is called a total, that must be half or none."""
        least = 1 if name.kind == TOTAL else sum(v[row] != 0 for v in self._figures(row)) / 2
        ways = (
            (scope, how) for scope in self._scopes(row, name) for how in _STATISTICS[name.kind][0]
        )
        # A row with no name may equal a figure of one digit by chance.
        found = (self._matches(row, *way, fewest) for way in ways)
        counts = (sum(bool(name.text or _digits(x)[1:]) for x in figures) for figures in found)
        return next((count for count in counts if count and count >= least), 0)

    def _ends_in_a_summary(self) -> bool:
        """Whether the last row, by any name, has a statistic to more digits than luck gives."""
        last = self.table.height - 1
        if self._stands_out(last):
            statistics = _STATISTICS["^$"][0] if last >= 8 else [np.sum]
            figures = [x for each in statistics for x in self._matches(last, slice(last), each)]
            if any(len(_digits(x).rstrip("0")) > 2 for x in figures):
                return True
        # Nearly every last row is too small to be a sum, which a few rows show at little cost.
        sample = Summaries(self.table.take(slice(-100, None)))._figures(-1)
        if not any(abs(v[-1]) >= 0.99 * np.nansum(v[:-1]) for v in sample if v[-1]):
            return False
        sums = list(map(_digits, self._matches(last, slice(last), np.sum)))
        # Rounded shares seldom add up to just 100%.
        are_all = last > 2 and len(sums) >= sum(v[-1] not in (0, 1, 100) for v in sample)
        is_sum = any(len(s.strip("0")) > 2 or (are_all and len(s) > 1) for s in sums)
        return is_sum and not self._recurs(last, 0)

    def _matching(self, named: dict[int, _Name]) -> dict[int, _Name]:
        """A name is a value, as "average" is among ratings, unless all its rows match."""
        self._is_data = np.ones(self.table.height, np.bool_)
        self._is_data[list(named)] = False
        # A total is judged last, since it may count the rows of a name that proves to be a value.
        for row, name in sorted(named.items(), key=lambda item: item[1].kind == TOTAL):
            if not self._evidence(row, name, fewest=1):
                # Among many rows such as "Total Care 75 ml", one would match by chance.
                inner = range(1, self.table.height - MOST_FOOTER_ROWS)
                alike = {r for r, n in named.items() if n.kind == name.kind and r in inner}
                kept = named.keys() - (alike if row in inner else set())
                return self._matching(
                    {r: named[r] for r in sorted(kept) if named[r].text != name.text}
                )
        return named

    def _is_proof(self, row: int, name: _Name, matches: int) -> bool:
        """Two matches are proof. So is one in a total, or at an end of a long enough table."""
        if (fewest := _STATISTICS[name.kind][1]) is None:
            return False
        is_at_an_end = not 0 < row < self.table.height - MOST_FOOTER_ROWS
        is_long = self._is_data.sum() >= fewest or (row and self.table.follows_a_gap(row))
        is_named = name.text or self._matches(row, self._is_data, np.sum)
        return bool(matches > 1 or name.kind == TOTAL or (is_at_an_end and is_long and is_named))

    def rows(self) -> list[int]:
        """The subtotals, and closing rows such as Total, Mean and SD."""
        end, names = self.table.height, self._named_rows()
        named = self._matching(names)
        found = {row: count for row, name in named.items() if (count := self._evidence(row, name))}
        if not any(self._is_proof(row, named[row], sum(found.values())) for row in found):
            named = {}
        doubts = [
            r for r, n in names.items() if r not in named and n.text in ("subtotal", "grand total")
        ]
        for row in takewhile(lambda row: row in names and row not in named, range(end - 1, 0, -1)):
            _, text, column, groups = names[row]
            is_weak = row in found and (end > 8 or text not in ("min", "max"))
            is_called_total = re.fullmatch(TOTAL, text) and len(groups) < 3
            is_odd = self._stands_out(row) if text else self._matches(row, slice(row), np.sum)
            doubts += [row] * bool(
                is_weak or ((is_called_total or is_odd) and not self._recurs(row, column))
            )
        # What follows a closing summary may be more of the footer, unless the summary heads it.
        if 0 < end - (after := max(named, default=-1) + 1) < MOST_FOOTER_ROWS and after > 1:
            doubts += [after] * (not self._matches(after - 1, slice(after, end), np.sum, 1))
        doubts += [end - 1] * (not named and end > 2 and self._ends_in_a_summary())
        if doubts:
            text = ", ".join(filter(None, self.cells(row := min(doubts))))
            raise DecibanError(
                f"{self.table.name}: row {self.table.row_numbers[row]:,} ({quoted(text)}) could be "
                f"data, or sum up the rows above. Keep it with {option('skip_footer', 0)}, or "
                f"leave it out with {option('skip_footer')} and the number of rows that are not "
                "data at the end."
            )
        return list(named)
