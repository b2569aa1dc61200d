"""Blocks and charts as HTML. All text is escaped here, and nothing needs a script."""

from collections.abc import Iterable, Sequence
from functools import cache
from html import escape
from importlib.resources import files
from xml.etree import ElementTree

from deciban.views.blocks import Bar, Block, Grid, Heading, harmless
from deciban.views.charts.chart import DEFAULT_WIDTH, Chart, without_namespace
from deciban.views.charts.palette import THEMED

PHONE_WIDTH = 340

# Vega labels every mark for a screen reader, which is better served by one caption.
_UNWANTED_ATTRIBUTES = ("role", "aria-roledescription", "aria-hidden", "class", "style")


def text_html(text: str) -> str:
    """Text that stays text."""
    return escape(harmless(text))


@cache
def stylesheet() -> str:
    """The look of blocks and charts, in which a chart's colours follow the theme."""
    themed = (
        f'.deciban svg [{paint}="{colour}"] {{ {paint}: var(--{name}); }}\n'
        for colour, name in THEMED.items()
        for paint in ("fill", "stroke")
    )
    return (files("deciban.views") / "html.css").read_text("utf-8") + "".join(themed)


def _bar(bar: Bar) -> str:
    length = min(abs(bar.share), 1) * (50 if bar.centred else 100)
    start = (50 - length if bar.share < 0 else 50) if bar.centred else 0
    side = "against" if bar.share < 0 else "for"
    axis = '<rect class="axis" x="49.5" width="1" height="14"/>' * bar.centred
    return (
        '<svg class="bar" width="100" height="14" aria-hidden="true">'
        f'<rect class="{side}" x="{start:.1f}" y="2" width="{length:.1f}" height="10"/>{axis}</svg>'
    )


def _cells(cells: Sequence[str | Bar], alignment: str, tag: str) -> str:
    parts = []
    for cell, side in zip(cells, alignment, strict=True):
        is_set_in = isinstance(cell, str) and side == "l" and cell.startswith("  ")
        content = _bar(cell) if isinstance(cell, Bar) else text_html(cell)
        if tag == "th" and not content:
            parts.append('<td class="head"></td>')
            continue
        parts.append(f'<{tag} class="{side}{" set-in" * is_set_in}">{content}</{tag}>')
    return f"<tr>{''.join(parts)}</tr>"


def _table(grid: Grid) -> str:
    rows = "\n".join(_cells(row, grid.alignment, "td") for row in grid.rows)
    label = text_html(", ".join(filter(None, grid.header)))
    return (
        '<div class="grid" tabindex="0" '
        f'role="group" aria-label="Table of {label}"><table>'
        f"<thead>{_cells(grid.header, grid.alignment, 'th')}</thead><tbody>{rows}</tbody>"
        "</table></div>"
    )


def _block(block: Block) -> str:
    if isinstance(block, Grid):
        return _table(block)
    if isinstance(block, Heading):
        return f"<h2>{text_html(block.text)}</h2>"
    return f'<p class="{block.tone}">{text_html(block.text)}</p>'


def blocks_html(blocks: Iterable[Block]) -> str:
    """The blocks that a terminal shows, as HTML."""
    return "\n".join(map(_block, blocks))


def inline_svg(chart: Chart, width: int) -> str:
    """A chart without its title, as an SVG element whose marks have tooltips."""
    root = without_namespace(ElementTree.fromstring(chart.svg(width, titled=False)))
    for element in list(root.iter()):
        for name in _UNWANTED_ATTRIBUTES:
            element.attrib.pop(name, None)
        if tip := element.attrib.pop("aria-label", None):
            ElementTree.SubElement(element, "title").text = tip
    root.attrib |= {"role": "img", "aria-label": harmless(f"Chart: {chart.title}")}
    return ElementTree.tostring(root, encoding="unicode")


def figure_html(chart: Chart, width: int | None = None) -> str:
    """A chart under its title and caption. With no width, it suits both a desk and a phone."""
    sizes = {"any": width} if width else {"wide": DEFAULT_WIDTH, "narrow": PHONE_WIDTH}
    pictures = (f'<div class="{name}">{inline_svg(chart, w)}</div>' for name, w in sizes.items())
    return (
        f'<figure data-chart="{chart.name}"><figcaption><h2>{text_html(chart.title)}</h2>'
        f"<p>{text_html(chart.caption)}</p></figcaption>{''.join(pictures)}</figure>"
    )
