"""`deciban backtest`."""

from pathlib import Path
from typing import Annotated, Literal

import deciban as db
from deciban.cli.options import LabelOptions, ModelArgument, ModelOptions, OrderOption, Seed
from deciban.cli.output import Output
from deciban.cli.parameters import Argument, Option
from deciban.cli.table_options import TableOptions


def command(
    model: ModelArgument,
    data: Annotated[str, Argument(help="A table with a row for each case.")],
    *,
    labels: LabelOptions,
    folds: Annotated[
        int | None, Option(metavar="K", help="Refit without each of K folds, and test on it.")
    ] = None,
    split_by: Annotated[
        str | None, Option(metavar="COL", help="Refit, holding out whole sites or dates.")
    ] = None,
    group: Annotated[
        str | None,
        Option(metavar="COL", help="The patient or site of each row, held out as one."),
    ] = None,
    to: Annotated[
        Path | None,
        Option("--output", "-o", metavar="FILE", help="Write each case's result here."),
    ] = None,
    unknown: Annotated[
        Literal["error", "skip"] | None,
        Option(help="What to do with an unknown answer. A learned model skips it."),
    ] = None,
    seed: Seed = 0,
    order: OrderOption = "best",
    changes: ModelOptions,
    reading: TableOptions,
    output: Output,
) -> None:
    """Replay labelled cases as interviews, and set the errors beside the promise.

    Example: `deciban backtest model.json cases.csv --label diagnosis --folds 5`
    """
    from deciban.views.progress_bar import progress_bar

    with progress_bar("Replaying") as progress:
        result = db.backtest(
            changes.load(model),
            data,
            folds=folds,
            split_by=split_by,
            group=group,
            output=to,
            unknown=unknown,
            seed=seed,
            order=order,
            progress=progress,
            **vars(labels),
            **reading.keywords(),
        )
    output.show(result)
