"""`deciban flowchart`."""

from dataclasses import replace
from pathlib import Path
from typing import Annotated

import deciban as db
from deciban.cli.options import ModelArgument, ModelOptions
from deciban.cli.output import JsonOption
from deciban.cli.parameters import Option
from deciban.tables.atomic import refuse_to_overwrite


def command(
    model: ModelArgument,
    *,
    to: Annotated[
        Path | None,
        Option(
            "--output",
            "-o",
            metavar="FILE",
            help="A .svg or .png, Mermaid as .mmd or .md, .json, or an .html that runs offline.",
        ),
    ] = None,
    changes: ModelOptions,
    output: JsonOption,
) -> None:
    """Work out the whole interview as a tree, for the wall or the phone.

    A tree that is too large is cut, with what that loses; --max-questions sets the depth.

    Example: `deciban flowchart triage -o triage.svg`
    """
    from deciban.views.flowchart.saving import check_target

    if to:
        check_target(to)
        refuse_to_overwrite(model, to)
        refuse_to_overwrite(changes.actions or model, to)
    chart = db.flowchart(replace(changes, max_questions=None).load(model), changes.max_questions)
    if to:
        output.show(db.save_flowchart(chart, to), saved_as=to)
    else:
        output.show(chart if output.as_json else chart.for_paper())
