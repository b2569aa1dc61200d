"""The pieces that a result is laid out in, once, for both the terminal and HTML.

All text is plain: each renderer escapes it, so a user's words are never read as markup.
"""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

Tone = Literal["plain", "headline", "quiet", "caveat"]

# Control characters and direction overrides would let a user's text redraw the screen.
_CONTROLS = re.compile(r"[\x00-\x09\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")


def harmless(text: str) -> str:
    """Text with its control characters spelt out."""
    return _CONTROLS.sub(lambda match: ascii(match[0])[1:-1], text)


@dataclass(frozen=True)
class Heading:
    """The title of what follows."""

    text: str


@dataclass(frozen=True)
class Paragraph:
    """Sentences. A `headline` is the finding; a `caveat` is a reason for care."""

    text: str
    tone: Tone = "plain"


@dataclass(frozen=True)
class Bar:
    """A table cell drawn as a bar, as a share of its column: 0 to 1, or -1 to 1 if `centred`."""

    share: float
    centred: bool = False


@dataclass(frozen=True)
class Grid:
    """A table. `align` has a letter for each column, "l" or "r"; by default "l", then all "r"."""

    header: Sequence[str]
    rows: Sequence[Sequence[str | Bar]]
    align: str = ""

    @property
    def alignment(self) -> str:
        """The letter of every column."""
        return (self.align or "l").ljust(len(self.header), "r")


Block = Heading | Paragraph | Grid
