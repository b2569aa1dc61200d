"""Cells that each hold any number of ticks, as forms export them: "Fever;Cough"."""

from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import replace
from itertools import combinations, pairwise

import polars as pl

from deciban.core.labels import label_key
from deciban.core.numbers import readings
from deciban.tables.table import Table

_MOST_OPTIONS = 200


def _separator(labels: Collection[str]) -> str | None:
    """What stands between several ticks in a cell, if that is what these cells hold."""
    for separator in (";", "|", ",", " "):
        cells = [[tick.strip() for tick in label.split(separator)] for label in labels]
        options = Counter(tick for cell in cells for tick in cell if tick)
        if not options or max(options.values()) < 2 or len(options) > _MOST_OPTIONS:
            continue
        alone, several = {c[0] for c in cells if len(c) == 1}, [c for c in cells if len(c) > 1]
        if separator in ";|" and sum(times > 1 for times in options.values()) > 1:
            return separator
        # Options stand alone too, or go together in every way. Words of phrases do neither.
        pairs = list(combinations([tick for tick, _ in options.most_common(5)], 2))
        together = sum(any({*pair} <= {*cell} for cell in cells) for pair in pairs)
        if 2 * sum({*cell} <= alone for cell in several) > max(2, len(several)) or (
            len(cells) > len(options) and together >= 0.8 * len(pairs) > 0
        ):
            return separator
    return None


def _options(labels: Collection[str], separator: str) -> set[str]:
    """The options. Parts that only ever follow each other are one: "Aches, pains"."""
    cells = [label.split(separator) for label in labels]
    times = Counter(part.strip() for cell in cells for part in cell)
    pairs = Counter(pair for cell in cells for pair in pairwise(map(str.strip, cell)))
    joined = {
        (a, b) for (a, b), n in pairs.items() if separator == "," and times[a] == times[b] == n
    }
    options = []
    for cell in cells:
        options.append(cell[0])
        for earlier, part in pairwise(cell):
            is_joined = (earlier.strip(), part.strip()) in joined
            options.append(options.pop() + separator + part if is_joined else part)
    return set(map(str.strip, options))


def _is_ticked(cells: pl.Series, options: Sequence[str], separator: str | None) -> list[pl.Series]:
    """For each option, "yes" or "no" for each cell. A blank has nothing ticked."""
    marks = [mark for mark in ";|," if cells.str.contains(mark, literal=True).any()]
    edge = rf"\s*[{separator or [*marks, ';' if ' ' in ''.join(options) else ' '][0]}]\s*"
    patterns = (f"(?i)(^|{edge}){pl.escape_regex(tick)}($|{edge})" for tick in options)
    words, cells = pl.Series(["no", "yes"]), cells.fill_null("")
    return [words.gather(cells.str.contains(pattern).cast(pl.UInt32)) for pattern in patterns]


def _are_coded_ticks(cells: Collection[str]) -> bool:
    """Whether 1,2 and 2,3 are the codes of ticks: each rises, and its parts also stand alone."""
    pairs = [cell.split(",") for cell in cells if "," in cell]
    rise = all(len(p) == 2 and {*p} <= {*cells} and p[0].zfill(3) < p[1].zfill(3) for p in pairs)
    return rise and len({pair[1] for pair in pairs}) > 1  # halves are 1,5 and 2,5


def ticks_in(table: Table, name: str) -> list[str] | None:
    """The options of a column whose cells each hold any number of ticks, if it is one."""
    texts = table.text(name).drop_nulls().unique(maintain_order=True)
    cells = [cell for cell in texts.head(5_000) if not table.is_missing(cell)]
    if (all(map(readings, cells)) and not _are_coded_ticks(cells)) or not (
        separator := _separator(cells)
    ):
        return None
    table.log.earlier[table.find(name), "separator"] = separator
    return sorted(t for t in _options(texts.to_list(), separator) if not table.is_missing(t))


def with_ticks(table: Table, name: str, options: Sequence[str]) -> Table:
    """The table with a yes/no column for each option, such as "Symptoms: Fever", for this one.

    A blank cell has nothing ticked.
    """
    column, cells = table.find(name), table.text(name)
    gaps = [cell for cell in cells.drop_nulls().unique() if table.is_missing(cell)]
    is_gap = cells.is_in([gap for gap in gaps if label_key(gap) != "none"]).fill_null(False)
    table.log.note(column, ticks=list(options))
    ticked = _is_ticked(cells, options, table.log.earlier.get((column, "separator")))
    named = (
        c.set(is_gap, None).rename(f"{column}: {o}") for o, c in zip(options, ticked, strict=True)
    )
    return replace(table, frame=table.frame.drop(column).with_columns(named))
