"""Blocks in a terminal."""

import sys
from bisect import bisect_right
from collections.abc import Iterable, Sequence
from itertools import zip_longest

from rich.cells import cell_len
from rich.console import Console, RenderableType
from rich.segment import Segment, Segments
from rich.style import Style
from rich.text import Text

from deciban.views.blocks import Bar, Block, Grid, Heading, harmless

# Blue and orange stay apart for colour-blind readers.
FOR_COLOUR, AGAINST_COLOUR = "dodger_blue1", "dark_orange"

_BAR_WIDTH = 16
_PIPED_WIDTH = 120
_GUTTER, _NARROWEST, _BOLD = "  ", 4, Style(bold=True)
_STYLES = {"plain": "", "headline": "bold", "quiet": "dim", "caveat": "yellow"}


def plain(text: str, style: str = "") -> Text:
    """A user's text, which is never read as markup or as terminal codes."""
    return Text(harmless(text), style=style)


class _Console(Console):
    def on_broken_pipe(self) -> None:
        # A reader that has seen enough must not change the exit status.
        self.quiet = True


def make_console(*, stderr: bool = False) -> Console:
    """A console on standard output or standard error, as they are now."""
    stream = sys.stderr if stderr else sys.stdout
    width = None if stream.isatty() else _PIPED_WIDTH
    return _Console(file=stream, width=width, markup=False, emoji=False, highlight=False)


def _bar(bar: Bar, console: Console) -> Text:
    block, axis = ("#", "|") if console.options.ascii_only else ("█", "│")
    width = _BAR_WIDTH // 2 if bar.centred else _BAR_WIDTH
    drawn = block * round(min(abs(bar.share), 1) * width)
    if not bar.centred:
        return Text.assemble((drawn, FOR_COLOUR))
    left, right = (drawn, "") if bar.share < 0 else ("", drawn)
    return Text.assemble(
        (left.rjust(width), AGAINST_COLOUR), (axis, "dim"), (right, FOR_COLOUR), no_wrap=True
    )


def _fitted(widths: list[int], room: int) -> list[int]:
    """The widths, with the widest cut down until they all fit."""
    most = bisect_right(
        range(max(widths) + 1), room, key=lambda cap: sum(min(w, cap) for w in widths)
    )
    return [min(width, max(most - 1, _NARROWEST)) for width in widths]


def _lines(cell: str | Text, width: int, console: Console) -> Sequence[str | Text]:
    if isinstance(cell, Text) or ("\n" not in cell and cell_len(cell) <= width):
        return [cell]
    return [line.plain.rstrip() for line in Text(cell).wrap(console, width, overflow="fold")]


def _table(grid: Grid, console: Console) -> Segments:
    """A table laid out directly, since Rich's own takes a second for a few thousand rows."""
    rows = [
        [_bar(cell, console) if isinstance(cell, Bar) else harmless(cell) for cell in row]
        for row in (grid.header, *grid.rows)
    ]
    widths = [max(cell_len(str(cell)) for cell in column) for column in zip(*rows, strict=True)]
    widths = _fitted(widths, console.width - len(_GUTTER) * (len(widths) - 1))
    segments: list[Segment] = []
    for number, row in enumerate(rows):
        cells = [_lines(cell, width, console) for cell, width in zip(row, widths, strict=True)]
        for line in zip_longest(*cells, fillvalue=""):
            text = ""
            for part, width, side in zip(line, widths, grid.alignment, strict=True):
                space = " " * (width - cell_len(str(part)))
                if isinstance(part, Text):
                    segments += [Segment(text), *part.render(console)]
                    text = space + _GUTTER
                else:
                    text += (part + space if side == "l" else space + part) + _GUTTER
            segments += [Segment(text.rstrip(), None if number else _BOLD), Segment.line()]
        if not number:
            length = sum(widths) + len(_GUTTER) * (len(widths) - 1)
            segments += [
                Segment(("-" if console.options.ascii_only else "─") * length),
                Segment.line(),
            ]
    return Segments(segments)


def _renderable(block: Block, console: Console) -> RenderableType:
    if isinstance(block, Grid):
        return _table(block, console)
    if isinstance(block, Heading):
        return plain(block.text, "bold underline")
    return plain(("Note: " if block.tone == "caveat" else "") + block.text, _STYLES[block.tone])


def print_blocks(blocks: Iterable[Block], console: Console | None = None) -> None:
    """Print blocks, with a blank line before each heading and around each table."""
    console = console or make_console()
    previous: Block | None = None
    for block in blocks:
        apart = isinstance(block, Heading | Grid) or isinstance(previous, Grid)
        if previous is not None and apart:
            console.print()
        wraps = console.is_terminal and not isinstance(block, Grid)
        console.print(_renderable(block, console), soft_wrap=not wraps)
        previous = block
