"""A result as one self-contained page."""

from collections.abc import Iterable, Iterator, Sequence
from typing import Any, cast

from deciban import __version__
from deciban.core.options import options_spelt
from deciban.core.result import Result
from deciban.views.blocks import Block, Grid, Heading, Paragraph, harmless
from deciban.views.charts import charts
from deciban.views.describe import describe
from deciban.views.html import blocks_html, figure_html, stylesheet, text_html
from deciban.views.sentences.result import in_plain_words

_TITLES = {
    "model": "A learned model",
    "factor": "A Bayes factor",
    "study": "A planned study",
    "digits": "An audit of digits",
    "sequence": "An audit of a sequence",
}
# The page may load nothing and run nothing, whatever is in it.
_POLICY = "default-src 'none'; style-src 'unsafe-inline'"
_LONGEST_FOOTER = 80


def _paper_style(title: str) -> str:
    """Margins, and a footer by which a loose sheet can be told. Escapes keep the title text."""
    spelt = "".join(f"\\{ord(letter):06x}" for letter in harmless(title)[:_LONGEST_FOOTER])
    return (
        "@page { margin: 18mm 16mm; font: 9pt sans-serif;\n"
        f'  @bottom-left {{ content: "{spelt}"; }}\n'
        '  @bottom-right { content: "Page " counter(page) " of " counter(pages); }\n}\n'
    )


def document(title: str, body: str) -> str:
    """A whole page around some HTML."""
    return (
        '<!doctype html>\n<html lang="en">\n<head>\n<meta charset="utf-8">\n'
        '<meta name="viewport" content="width=device-width, initial-scale=1">\n'
        f'<meta http-equiv="Content-Security-Policy" content="{_POLICY}">\n'
        f"<title>{text_html(title)}</title>\n<style>\n"
        f"{stylesheet()}{_paper_style(title)}</style>\n</head>\n"
        f'<body class="deciban">\n<main class="sheet">\n{body}\n'
        f'<p class="quiet">Made with deciban {__version__}. Evidence is in decibels (dB): 10 dB is '
        "odds of 10 to 1, and 20 dB is 100 to 1.</p>\n</main>\n</body>\n</html>\n"
    )


def _has_tone(block: Block, tone: str) -> bool:
    return isinstance(block, Paragraph) and block.tone == tone


def _headed(blocks: Iterable[Block]) -> Iterator[Block]:
    """The blocks with a heading over every table, which a terminal can do without."""
    has_heading = False
    for block in blocks:
        if isinstance(block, Grid) and not has_heading:
            yield Heading(f"By {next(filter(None, block.header), 'row')}")
        if not isinstance(block, Paragraph):
            has_heading = isinstance(block, Heading)
        yield block


def article(
    result: Result | None,
    title: str,
    blocks: Sequence[Block],
    width: int | None = None,
    picture_html: str = "",
) -> str:
    """The finding and its caveats first, then the charts, then the rest of the blocks."""
    headlines = [block for block in blocks if _has_tone(block, "headline")]
    verdict = Paragraph(getattr(result, "summary", ""), "headline")
    lead: list[Block] = [verdict] if verdict in headlines else headlines[:1]
    lead += [block for block in blocks if _has_tone(block, "caveat")]
    rest = [block for block in blocks if block not in lead]
    heading = f'<h1 tabindex="-1">{text_html(title)}</h1>'
    return "\n".join(
        [
            f'<header class="lead">{heading}{blocks_html(lead)}</header>{picture_html}',
            *(
                figure_html(chart, width)
                for chart in (charts(result) if result is not None else {}).values()
            ),
            f'<section class="card">{blocks_html(_headed(rest))}</section>' * bool(rest),
        ]
    )


def titled(result: Result) -> tuple[str, list[Block]]:
    """A result's title, and the blocks that follow it."""
    blocks = describe(result)
    if blocks and isinstance(blocks[0], Heading):
        return blocks[0].text, blocks[1:]
    return _TITLES.get(result.view, "The weight of evidence"), blocks


def report_html(result: Result, label: str = "") -> str:
    """A page with the finding, the charts and the tables, which needs no other file.

    `label` says whose case it is, for a case that is not in a casebook.
    """
    with options_spelt(in_plain_words):
        if result.view in ("case", "casebook_case", "explanation"):
            from deciban.views.case_report import case_article

            return document(*case_article(cast(Any, result), label))
        title, blocks = titled(result)
        return document(title, article(result, title, blocks))
