"""A chart, and the forms in which it can be had."""

import textwrap
import threading
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from itertools import accumulate
from typing import Any
from xml.etree import ElementTree

from deciban.core.errors import DecibanError, import_extra, quoted
from deciban.tables.atomic import PathLike
from deciban.views.blocks import harmless
from deciban.views.charts.palette import FAINT, GREY, INK, MUTED, PAPER
from deciban.views.charts.plot import Axis, Plot

Spec = dict[str, Any]

DEFAULT_WIDTH = 680
NARROWEST, WIDEST = 260, 2000

_PIXELS_PER_CAPTION_LETTER = 5.9
_PNG_SCALE = 2
_SVG = "http://www.w3.org/2000/svg"
_CONFIG = {
    "font": "Helvetica Neue, Helvetica, Arial, Liberation Sans, sans-serif",
    "view": {"stroke": None},
    "text": {"fontSize": 12, "color": INK, "baseline": "middle"},
    "point": {"filled": True, "opacity": 1},
    "legend": {"orient": "bottom", "labelFontSize": 12, "labelColor": INK, "aria": False},
    "axis": {
        "labelFontSize": 11, "labelColor": MUTED, "labelOverlap": "greedy", "labelSeparation": 6,
        "titleFontSize": 12, "titleColor": MUTED, "titleFontWeight": "normal", "titlePadding": 8,
        "gridColor": FAINT, "domainColor": GREY, "ticks": False, "labelPadding": 6, "aria": False,
    },
    "title": {
        "anchor": "start", "frame": "bounds", "offset": 14, "fontSize": 16, "color": INK,
        "subtitleFontSize": 12, "subtitleColor": MUTED, "subtitlePadding": 6,
        "subtitleLineHeight": 16,
    },
}  # fmt: skip
# The renderer is one JavaScript engine for the whole process.
_RENDERER = threading.Lock()


@dataclass(frozen=True)
class Chart:
    """One picture of a result. `caption` says in words what it shows.

    `draw` lays it out for a width in pixels, so a phone gets its own layout and not a shrunken one.
    """

    name: str
    title: str
    caption: str
    draw: Callable[[int], Plot] = field(repr=False)

    def spec(self, width: int = DEFAULT_WIDTH, *, titled: bool = True) -> Spec:
        """The Vega-Lite specification, with its data inside."""
        if not isinstance(width, int) or not NARROWEST <= width <= WIDEST:
            raise DecibanError(
                f"A chart is {NARROWEST} to {WIDEST} pixels wide, not {quoted(width)}."
            )
        lines = textwrap.wrap(harmless(self.caption), int(width / _PIXELS_PER_CAPTION_LETTER))
        title = {"text": harmless(self.title), "subtitle": lines, "limit": width}
        return {
            "$schema": "https://vega.github.io/schema/vega-lite/v6.json",
            "config": _CONFIG,
            "background": PAPER,
            **({"title": title, "padding": 20} if titled else {"padding": 2}),
            **self.draw(width).spec(),
        }

    def svg(self, width: int = DEFAULT_WIDTH, *, titled: bool = True) -> str:
        """The chart as SVG text, drawn here with no network."""
        convert, spec = import_extra("vl_convert", "plot"), self.spec(width, titled=titled)
        with _RENDERER:
            return str(convert.vegalite_to_svg(spec, allowed_base_urls=[]))

    def to_altair(self, width: int = DEFAULT_WIDTH) -> Any:
        """The chart as an Altair object, to restyle or to combine with others."""
        return import_extra("altair", "plot").Chart.from_dict(self.spec(width))

    def save(self, path: PathLike, width: int = DEFAULT_WIDTH) -> None:
        """Write the chart as the .png, .svg or .html that the name says."""
        from deciban.views.export import save_charts

        save_charts([self], path, width)

    def _repr_html_(self) -> str:
        from deciban.views.notebook import chart_image

        return chart_image(self)


def stacked_svg(charts: Sequence[Chart], width: int) -> str:
    """Charts one above the other, flush left, where Vega would line up their plots instead."""
    pictures = [ElementTree.fromstring(chart.svg(width)) for chart in charts]
    tops = [0, *accumulate(float(picture.attrib["height"]) for picture in pictures)]
    widest = max(float(picture.attrib["width"]) for picture in pictures)
    sheet = ElementTree.Element("svg", width=f"{widest:g}", height=f"{tops[-1]:g}")
    sheet.attrib |= {"viewBox": f"0 0 {widest:g} {tops[-1]:g}", "xmlns": _SVG}
    ElementTree.SubElement(sheet, "rect", width="100%", height="100%", fill=PAPER)
    for picture, top in zip(pictures, tops, strict=False):
        picture.set("y", f"{top:g}")
        sheet.append(without_namespace(picture))
    return ElementTree.tostring(sheet, encoding="unicode")


def without_namespace(svg: ElementTree.Element) -> ElementTree.Element:
    """The same picture with plain tags, which would otherwise be written with a prefix."""
    for element in svg.iter():
        element.tag = element.tag.removeprefix(f"{{{_SVG}}}")
    return svg


def start_renderer() -> None:
    """Pay now for the first chart, which takes many times as long as any later one."""
    Chart("", "", "", lambda width: Plot(width, 1, Axis(0, 1), Axis(0, 1))).svg()


def png_of(svg: str) -> bytes:
    """A picture in pixels, two for each of the SVG's so that it stays sharp."""
    return bytes(import_extra("vl_convert", "plot").svg_to_png(svg, scale=_PNG_SCALE))
