"""`deciban update`."""

from dataclasses import replace
from pathlib import Path
from typing import Annotated

import deciban as db
from deciban.cli.case_options import CaseOptions, CasesArgument
from deciban.cli.options import ModelArgument, named_values
from deciban.cli.output import Output
from deciban.cli.parameters import Option
from deciban.cli.table_options import TableOptions
from deciban.tables.atomic import check_output


def command(
    model: ModelArgument,
    data: CasesArgument,
    *,
    label: Annotated[
        str | None, Option(metavar="COL", help="The column of a table that holds the truth.")
    ] = None,
    to: Annotated[
        Path | None,
        Option("--output", "-o", metavar="MODEL", help="Where to save it; it may be MODEL."),
    ] = None,
    worth: Annotated[
        float | None,
        Option(metavar="N", help="Trust every rate as much as N cases, whatever it states."),
    ] = None,
    learn_priors: Annotated[
        bool, Option("--learn-priors", help="The cases are a fair sample: move the priors.")
    ] = False,
    prior: Annotated[
        list[str] | None,
        Option(metavar="NAME=P", help="Set a prior; the others share the rest. Repeatable."),
    ] = None,
    source: CaseOptions,
    reading: TableOptions,
    output: Output,
) -> None:
    """Blend a model's rates with confirmed cases, and keep all else that it has.

    Example: `deciban update model.toml confirmed.csv --label diagnosis -o updated.toml`
    """
    from deciban.storage.model_edits import save_edited
    from deciban.updating.report import Update
    from deciban.views.progress_bar import progress_bar

    check_output(to, data)
    loaded = db.load(model, prior=named_values(prior or (), "--prior") or None)
    with progress_bar("Learning") as progress:
        updated = db.update(
            source.titled(loaded, model),
            data,
            label,
            worth=worth,
            learn_priors=learn_priors,
            progress=progress,
            **source.keywords(),
            **reading.keywords(),
        )
    updated = replace(updated, name=loaded.name)
    if to:
        save_edited(model, updated, to)
    output.show(Update(updated))
    if not output.as_json:
        print(f"\nSaved as {to}." if to else "\nNot saved: add -o MODEL to keep it.")
