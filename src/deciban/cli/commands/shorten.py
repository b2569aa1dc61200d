"""`deciban shorten`."""

from pathlib import Path
from typing import Annotated

import deciban as db
from deciban.cli.options import ModelArgument, ModelOptions, Seed
from deciban.cli.output import JsonOption
from deciban.cli.parameters import Option
from deciban.tables.atomic import check_output


def command(
    model: ModelArgument,
    *,
    size: Annotated[int, Option("--to", metavar="K", help="How many questions to keep.")],
    to: Annotated[
        Path | None, Option("--output", "-o", metavar="MODEL", help="Save the short model.")
    ] = None,
    seed: Seed = 0,
    changes: ModelOptions,
    output: JsonOption,
) -> None:
    """Find the best fixed questions for a paper form, and what they give up.

    Example: `deciban shorten triage --to 3 -o short.toml`
    """
    from deciban.views.progress_bar import progress_bar

    check_output(to, model)
    with progress_bar("Choosing") as progress:
        short = db.shorten(changes.load(model), size, seed, progress=progress)
    if to:
        db.save(short, to)
    output.show(short, saved_as=to)
