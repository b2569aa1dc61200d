"""A drawing surface that becomes a layered Vega-Lite specification.

Users' text goes only into data and domains, which Vega never reads as a field or an expression.
"""

import math
import textwrap
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from itertools import zip_longest
from typing import Any

import numpy as np

from deciban.views.blocks import harmless
from deciban.views.charts.palette import GREY, INK, MUTED, PAPER

NARROW = 480

_Row = Mapping[str, Any]
_AXIS_GUTTER = 52
_LINE_PX, _ROW_GAP_PX, _BAR_PX, _BAR_REACH = 13, 11, 18, 0.3
_PIXELS_PER_LETTER = 6.4
_LONGEST_TEXT = 300
# The keys of a row that are drawn as they are, and the channel that each one feeds.
_LITERAL = {"colour": "color", "shape": "shape"}


@dataclass(frozen=True)
class Axis:
    """A scale from `low` to `high`. It is drawn if it has a title. `labels` is Vega code.

    `pixels` pins some values to places, for a scale that is straight only between those.
    """

    low: float
    high: float
    title: str | None = None
    format: str = ",~r"
    ticks: Sequence[float] = ()
    labels: str = ""
    whole: bool = False
    grid: bool = True
    pixels: Mapping[float, float] | None = None

    @classmethod
    def around(
        cls, values: Iterable[float], title: str, margin: float = 0.06, **rest: Any
    ) -> "Axis":
        """An axis that holds these values. Infinite ones get room at its very ends."""
        every = list(values)
        finite = [value for value in every if math.isfinite(value)] or [0]
        low, high = min(finite), max(finite)
        span = high - low or abs(high) or 1
        below, above = (span * (0.3 if end in every else margin) for end in (-math.inf, math.inf))
        return cls(low - below, high + above, title, **rest)

    def held(self, value: float) -> float:
        """A value, or the end of the axis that it lies beyond."""
        return float(min(max(value, min(self.low, self.high)), max(self.low, self.high)))

    def holds(self, value: float) -> bool:
        """Whether a value lies on the axis."""
        return self.held(value) == value

    def encoding(self, pixels_per_tick: int, length: int) -> dict[str, Any]:
        """The scale and the axis, as Vega-Lite has them."""
        count = len(self.ticks) or max(2, length // pixels_per_tick)
        axis = {
            "title": self.title,
            "format": self.format,
            "grid": self.grid,
            "tickCount": max(1, min(count, int(self.high - self.low))) if self.whole else count,
            **({"values": list(self.ticks)} if self.ticks else {}),
            **({"labelExpr": self.labels} if self.labels else {}),
        }
        scale = {"domain": [float(self.low), float(self.high)], "nice": False, "zero": False}
        if self.pixels:
            scale |= {"domain": list(self.pixels), "range": list(self.pixels.values())}
        drawn = None if self.title is None else axis
        return {"type": "quantitative", "scale": scale, "axis": drawn}


class Plot:
    """Marks on two axes. `width` is that of the whole chart, less `left` and `right` for labels."""

    def __init__(
        self, width: int, height: int, x: Axis, y: Axis, left: int = _AXIS_GUTTER, right: int = 12
    ) -> None:
        self.width, self.height, self.x, self.y = width - left - right, height, x, y
        self._layers: list[dict[str, Any]] = []

    def _cell(self, key: str, value: Any) -> Any:
        if key in ("x", "x2", "y", "y2"):
            return (self.x if key[0] == "x" else self.y).held(value)
        return harmless(value[:_LONGEST_TEXT]) if isinstance(value, str) else value

    def add(self, mark: str, rows: Iterable[_Row], **style: Any) -> None:
        """Draw a mark for each row, which has some of x, x2, y, y2, text, tip and `_LITERAL`."""
        values = [{key: self._cell(key, value) for key, value in row.items()} for row in rows]
        if not values:
            return
        channels = {
            "x": self.x.encoding(80, self.width),
            "y": self.y.encoding(45, self.height),
            **{key: {} for key in ("x2", "y2", "text")},
        }
        encoding = {key: {"field": key, **channels[key]} for key in channels if key in values[0]}
        for key in _LITERAL.keys() & values[0]:
            encoding[_LITERAL[key]] = {"field": key, "type": "nominal", "scale": None}
        if has_tips := "tip" in values[0]:
            encoding["description"] = encoding["tooltip"] = {"field": "tip"}
        if mark == "line":
            style = {"order": False, "strokeJoin": "round", **style}
        marks = {"type": mark, "aria": has_tips, "opacity": 1, **style}
        self._layers.append({"data": {"values": values}, "mark": marks, "encoding": encoding})

    def level(self, y: float, text: str = "", *, below: bool = False) -> None:
        """A dashed line across the plot, such as a threshold, if it is in view."""
        if self.y.holds(y):
            self.add("rule", [{"y": y}], color=MUTED, strokeDash=[4, 3])
            self._note(text, {"y": y}, x=4, dy=10 if below else -9, align="left")

    def marker(self, x: float, text: str = "", line: int = 0) -> None:
        """A dashed line down the plot, with its label on this line above it, if it is in view."""
        if self.x.holds(x):
            on_right = (x - self.x.low) / (self.x.high - self.x.low) > 0.5
            top = -15 * line - 16 * bool(text)
            self.add("rule", [{"x": x}], color=MUTED, strokeDash=[4, 3], y=top, y2=self.height)
            side = {"align": "right", "dx": -4} if on_right else {"align": "left", "dx": 4}
            self._note(text, {"x": x}, y=top + 6, **side)

    def _note(self, text: str, at: _Row, **place: Any) -> None:
        if rows := [{**at, "text": text}] * bool(text):
            style = {"fontSize": 11, "limit": max(150, self.width // 2), **place}
            self.add("text", rows, color=PAPER, stroke=PAPER, strokeWidth=3, **style)
            self.add("text", rows, color=MUTED, **style)

    def zero(self, axis: str) -> None:
        """The line where x or y is 0."""
        if getattr(self, axis).holds(0):
            self.add("rule", [{axis: 0}], color=GREY)

    def legend(self, entries: Sequence[tuple[str, str, str]]) -> None:
        """A key under the plot, from the text, colour and shape of each entry."""
        texts, colours, shapes = zip(*entries, strict=True)
        texts = tuple(self._cell("text", text) for text in texts)
        is_long = sum(_width_px(text) + 30 for text in texts) > self.width
        key = {"title": None, "labelLimit": self.width - 20, "columns": 1 if is_long else 0}
        encoding = {
            channel: {"field": "text", "scale": {"domain": texts, "range": styles}, "legend": key}
            for channel, styles in (("color", colours), ("shape", shapes))
        }
        self._layers.append(
            {"data": {"values": []}, "mark": {"type": "point"}, "encoding": encoding}
        )

    def bars(self, bars: Iterable[tuple[float, float, str, str]]) -> None:
        """A bar in each of the labelled rows, from its start, end, colour and tip."""
        self.add("rect", [bar(row, *each) for row, each in enumerate(bars)])

    def spec(self) -> dict[str, Any]:
        """The layers, as part of a specification."""
        return {"width": self.width, "height": self.height, "layer": self._layers}


def _width_px(text: str) -> float:
    return _PIXELS_PER_LETTER * (len(text) + 0.45 * sum(map(str.isupper, text)))


def _wrapped(text: str, room_px: float) -> list[str]:
    """A label on as many lines as it takes, since any part left out could reverse its meaning."""
    return textwrap.wrap(text, max(4, int(len(text) * room_px / (_width_px(text) or 1))))


def labelled_rows(
    width: int, x: Axis, names: Sequence[str], values: Sequence[str], details: Sequence[str] = ()
) -> Plot:
    """A plot with a row at y = 0, 1, ... for each name, and its value in words on the right.

    `details` go under the names.
    """
    longest = max(map(_width_px, [*names, *details]))
    left = int(min(width * (0.46 if width < NARROW else 0.42), 16 + longest))
    right = int(min(width * 0.24, 12 + 7 * max(map(len, values))))
    pixels: dict[float, float] = {}
    top_px = 0
    name_rows: list[_Row] = []
    detail_rows: list[_Row] = []
    for y, (name, detail) in enumerate(zip_longest(names, details, fillvalue="")):
        lines = [(name_rows, name, line) for line in _wrapped(name, left - 14) or [""]]
        lines += [(detail_rows, detail, line) for line in _wrapped(detail, left - 14)]
        row_px = _ROW_GAP_PX + _LINE_PX * len(lines)
        half_px = min(_BAR_PX, 0.6 * row_px) / 2
        row = {
            y - 0.5: top_px,
            y - _BAR_REACH: top_px + row_px / 2 - half_px,
            y + _BAR_REACH: top_px + row_px / 2 + half_px,
            y + 0.5: top_px + row_px,
        }
        for index, (rows, tip, line) in enumerate(lines):
            line_px = top_px + _ROW_GAP_PX / 2 + (index + 0.5) * _LINE_PX
            at = np.interp(line_px, list(row.values()), list(row))
            rows.append({"y": at, "text": line, "tip": tip})
        pixels, top_px = pixels | row, top_px + row_px
    plot = Plot(width, top_px, x, Axis(-0.5, len(names) - 0.5, pixels=pixels), left, right)
    beside = {"x": -10, "align": "right"}
    plot.add("text", name_rows, **beside, **({"color": MUTED, "fontSize": 11} if details else {}))
    plot.add("text", detail_rows, **beside, fontWeight="bold")
    at_edge = {"x": plot.width + right, "align": "right", "limit": right - 4, "color": INK}
    plot.add("text", [{"y": y, "text": text} for y, text in enumerate(values)], **at_edge)
    return plot


def bar(row: int, start: float, end: float, colour: str, tip: str) -> dict[str, Any]:
    """A bar in a plot of labelled rows."""
    edges = {"y": row - _BAR_REACH, "y2": row + _BAR_REACH}
    return {"x": start, "x2": end, **edges, "colour": colour, "tip": tip}
