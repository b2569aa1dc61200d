"""`deciban convert`."""

from typing import Annotated

import deciban as db
from deciban.cli.output import JsonOption
from deciban.cli.parameters import Argument

# So that -4 is a weight and not an option.
CONTEXT_SETTINGS = {"ignore_unknown_options": True}


def command(
    values: Annotated[
        list[str],
        Argument(help="A probability (10%), odds (3:1), ratios (x3.9) or dB (+10, -4, 13dB)."),
    ],
    *,
    output: JsonOption,
) -> None:
    """Turn probability, odds and decibels into each other, and add up weights.

    Examples:

    * `deciban convert 10% +13`
    * `deciban convert 37% x0.94` (a prior, and a likelihood ratio)
    """
    output.show(db.convert(*values))
