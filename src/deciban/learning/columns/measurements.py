"""Columns of numbers: their ranges, and how far past what was seen a new value may lie."""

import math
import re
from collections.abc import Mapping
from typing import Any

import numpy as np

from deciban.core.arrays import Floats, totals_by
from deciban.core.errors import DecibanError, quoted
from deciban.core.labels import label_key
from deciban.core.options import option
from deciban.learning.columns.column import Column, LeftOut, counts_by_class
from deciban.learning.columns.cuts import learn_cuts, roundest_between
from deciban.learning.ids import is_numeric_id
from deciban.learning.labelled import Labelled
from deciban.model.question import range_names
from deciban.tables.missing_codes import codes_among
from deciban.tables.quantities import Quantities

_ROWS_FOR_CUTS = 100_000
_LONG_TAIL_SPANS, _FEW_CASES = 4, 20
NAMED_RANGE = re.compile(r"(-?[\d.]+(?:e[+-]\d+)?) to < (-?[\d.]+(?:e[+-]\d+)?)")


def plausible_range(seen: Floats, weights: Floats, least: float, most: float) -> list[float]:
    """The values that are no likely slip: as far again as the span seen, and more in a long tail.

    A quantity that is never negative stays so, and one that keeps well clear of 0 may halve.
    """
    deciles = np.quantile(seen, [0.1, 0.5, 0.9], weights=weights, method="inverted_cdf")
    span, (low_end, middle, high_end) = most - least, deciles.tolist()
    below = span * (_LONG_TAIL_SPANS if low_end - least > span / 2 else 1)
    above = span * (_LONG_TAIL_SPANS if most - high_end > span / 2 else 1)
    low = roundest_between(least - 1.3 * below, least - below)
    if least >= 0:
        may_be_0 = least < middle / 10 or least in (0, 1) or weights.sum() < _FEW_CASES
        low = max(low, 0 if may_be_0 else roundest_between(0.4 * least, 0.5 * least))
    return [low, roundest_between(most + above, most + 1.3 * above)]


def _with_named_ranges(cases: Labelled, name: str, found: Quantities) -> tuple[Floats, set[float]]:
    """The numbers, with the low end of any cell such as "2 to < 5", and the ends of those."""
    if not len(rows := np.flatnonzero(found.words)):
        return found.values, set()
    numbers, ends = found.values.copy(), set()
    for row, cell in zip(rows.tolist(), cases.table.text(name).gather(rows), strict=True):
        if named := NAMED_RANGE.fullmatch(cell):
            numbers[row] = float(named[1])
            ends |= set(map(float, named.groups()))
        elif not cases.is_unsure(cell):
            raise DecibanError(
                f"{cases.table.place(name, row)}: {quoted(cell)} is not a finite number, though "
                f"most of the column is. Correct it, name it with {option('missing', [cell])}, or "
                f"leave the column out with {option('ignore', [name])}."
            )
    return numbers, ends


def _within_bounds(cuts: list[float], found: Quantities) -> list[float]:
    """The cuts, with none beyond a bound such as <5, whose side of it would be unknown."""
    below, above = (found.values[found.sides == side] for side in (-1, 1))
    low, high = float(below.max(initial=-math.inf)), float(above.min(initial=math.inf))
    ends = [float(f"{end:.12g}") for end in (low, high) if math.isfinite(end)]
    ends = [end for end in ends if low < end <= high]
    return sorted({*ends, *(cut for cut in cuts if low < cut <= high)}) or cuts


def measurement(cases: Labelled, name: str, found: Quantities, given: Mapping[str, Any]) -> Column:
    """The column in ranges. `given` is what the user said of the question."""
    numbers, named_ends = _with_named_ranges(cases, name, found)
    if codes := codes_among(cases.table, name, numbers):
        numbers = np.where(np.isin(numbers, codes), np.nan, numbers)
    rows = np.flatnonzero(~np.isnan(numbers))
    every = numbers[rows]
    least, most = (float(every.min()), float(every.max())) if len(rows) else (0.0, 0.0)
    if least == most:
        raise LeftOut("it is constant" if len(rows) else "it is empty")
    if not math.isfinite(8 * (most - least)):
        raise LeftOut("its numbers are too large")
    if not (given or found.unit) and is_numeric_id(cases.table.frame[name], every):
        raise LeftOut("it looks like an id")
    if len(rows) > _ROWS_FOR_CUTS:
        rows = np.random.default_rng(0).choice(rows, _ROWS_FOR_CUTS, replace=False)
    seen, weights = numbers[rows], cases.row_weights[rows]
    cuts = list(given.get("cuts") or sorted(named_ends))
    if not cuts:
        cuts = learn_cuts(seen, cases.labels[rows], weights) or [roundest_between(least, most)]
        cuts = _within_bounds(cuts, found) if found.sides.any() else cuts
    ranges = len(cuts) + 1
    positions = np.searchsorted(cuts, numbers, side="right").astype(np.min_scalar_type(ranges))
    positions[np.isnan(numbers)] = ranges
    # Typical values, as shares of the span. A range that no row fell in lies at its edge.
    sizes = totals_by(positions[rows], weights, ranges)
    sums = totals_by(positions[rows], weights * ((seen - least) / (most - least)), ranges)
    edges = (np.array([cuts[0], *cuts]) - least) / (most - least)
    values = np.divide(sums, sizes, out=edges, where=sizes > 0).round(10)
    low, high = plausible_range(seen, weights, least, most)
    low = min(low, 0) if (found.sides < 0).any() else low
    high = math.inf if (found.sides > 0).any() else high
    for code in codes:  # so that it is not weighed in a new case either
        if code > most:
            high = min(high, roundest_between((most + code) / 2, (most + 3 * code) / 4))
        else:
            low = max(low, roundest_between((least + 3 * code) / 4, (least + code) / 2))
    entry = {"cuts": cuts, "answers": list(range_names(cuts))}
    entry |= {"range": [min(low, cuts[0]), max(high, cuts[-1])]}
    return Column(
        name,
        entry | ({"unit": found.unit} if found.unit else {}),
        positions,
        np.append(np.arange(ranges), -1),
        counts_by_class(cases, positions, ranges + 1),
        values,
        tuple(map(label_key, codes)),
    )
