"""Whether a cell is like the others of its column, which is how a header is told from data."""

import re
from collections.abc import Sequence

from deciban.core.labels import MISSING_WORDS, NO_WORDS, YES_WORDS, folded
from deciban.core.numbers import readings

_YES_NO = {word for word in YES_WORDS | NO_WORDS if len(word) > 1}
_PLAIN_OR_DATE = re.compile(r"\d+$|\d+[-/.:·]\d")


def is_figure(cell: str) -> bool:
    """Whether a cell is a date, or a number with no word in it."""
    if _PLAIN_OR_DATE.match(cell) or not any(map(str.isdigit, cell)):
        return cell[:1].isdigit()
    return any(number.unit in ("", "%") for number in readings(cell).values())


class Pattern:
    """What the cells of a column have in common. It `is_clear` if a stranger would stand out."""

    def __init__(self, cells: Sequence[str | None]) -> None:
        keys = [key for cell in cells if cell and (key := folded(cell)) not in MISSING_WORDS]
        self.keys, self.is_usually_filled = set(keys), 2 * sum(map(bool, cells)) >= len(cells) > 0
        self.is_numeric = 4 * sum(map(is_figure, self.keys)) > 3 * len(self.keys)
        self.is_yes_no = bool(self.keys) and self.keys <= _YES_NO
        self.is_clear = self.is_numeric or self.is_yes_no or 0 < 2 * len(self.keys) <= len(keys)

    def fits(self, cell: str) -> bool:
        """Whether this cell is like the others."""
        if self.is_numeric:
            return is_figure(folded(cell))
        return folded(cell) in (_YES_NO if self.is_yes_no else self.keys)
