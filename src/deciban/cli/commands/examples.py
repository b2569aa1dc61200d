"""`deciban examples`."""

from pathlib import Path
from typing import Annotated

import deciban as db
from deciban.cli.output import JsonOption
from deciban.cli.parameters import Argument, Option


def command(
    name: Annotated[str | None, Argument(help="The example to copy out.")] = None,
    *,
    to: Annotated[
        Path | None,
        Option("--output", "-o", metavar="FILE", help="The new file; NAME.toml by default."),
    ] = None,
    output: JsonOption,
) -> None:
    """List the shipped examples, or copy one out as a starting point.

    Example: `deciban examples flaky -o my-model.toml`
    """
    output.show(db.examples(name, to))
