"""`deciban prevalence`."""

from pathlib import Path
from typing import Annotated, Literal

import deciban as db
from deciban.cli.case_options import CaseOptions, CasesArgument
from deciban.cli.options import ModelArgument, named_values
from deciban.cli.output import Output
from deciban.cli.parameters import Option
from deciban.cli.table_options import TableOptions
from deciban.tables.atomic import check_output


def command(
    model: ModelArgument,
    cases: CasesArgument,
    *,
    by: Annotated[
        list[str] | None,
        Option(metavar="COL", help="Give the shares in each group too. Repeatable."),
    ] = None,
    period: Annotated[
        Literal["day", "week", "month", "quarter", "year"] | None,
        Option(help="Group the dates in the last --by column."),
    ] = None,
    prior: Annotated[
        list[str] | None,
        Option(metavar="NAME=P", help="Set a prior; the others share the rest. Repeatable."),
    ] = None,
    to: Annotated[
        Path | None,
        Option("--output", "-o", metavar="MODEL", help="Save the model with these priors."),
    ] = None,
    source: CaseOptions,
    reading: TableOptions,
    output: Output,
) -> None:
    """Estimate each hypothesis's share of unlabelled cases, and check for drift.

    Example: `deciban prevalence model.toml cases.csv --by site --plot shares.png`
    """
    from deciban.storage.model_edits import save_edited
    from deciban.views.progress_bar import progress_bar

    check_output(to, cases)
    loaded = db.load(model, prior=named_values(prior or (), "--prior") or None)
    with progress_bar("Weighing") as progress:
        shares = db.prevalence(
            source.titled(loaded, model),
            cases,
            by,
            period=period,
            progress=progress,
            **source.keywords(),
            **reading.keywords(),
        )
    if to:
        save_edited(model, loaded.replace(prior=shares.estimate), to)
    output.show(shares)
    if to and not output.as_json:
        print(f"\nSaved as {to}, with these shares as its priors.")
