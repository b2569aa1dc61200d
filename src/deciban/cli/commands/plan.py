"""`deciban plan`."""

from typing import Annotated

import deciban as db
from deciban.cli.options import ModelArgument, ModelOptions, OrderOption, Seed, for_all_or_each
from deciban.cli.output import Output
from deciban.cli.parameters import Option


def _truth(source: str, changes: ModelOptions) -> "db.Model":
    """Subjects keep their own priors: --prior is for a table that has none."""
    try:
        return db.load(source)
    except db.ModelError:
        return db.load(source, changes.priors())


def command(
    model: ModelArgument,
    *,
    runs: Annotated[int, Option(help="How many interviews to simulate in all.")] = 10_000,
    seed: Seed = 0,
    truth: Annotated[
        str | None, Option(metavar="MODEL", help="Draw the subjects from another model.")
    ] = None,
    max_error: Annotated[
        list[str] | None,
        Option(metavar="[NAME=]RATE", help="Find the lowest thresholds for this miss rate."),
    ] = None,
    curve: Annotated[bool, Option("--curve", help="Try a range of thresholds.")] = False,
    order: OrderOption = "best",
    changes: ModelOptions,
    output: Output,
) -> None:
    """Forecast how long an interview will take, and how often it will err.

    Example: `deciban plan voight-kampff --max-error 1%`
    """
    from deciban.views.progress_bar import progress_bar

    loaded = changes.load(model)
    drawn = None if truth is None else _truth(truth, changes)
    limits = for_all_or_each(max_error or (), (drawn or loaded).hypotheses, "--max-error")
    with progress_bar("Simulating") as progress:
        forecast = db.plan(
            loaded, runs, seed, drawn, max_error=limits, curve=curve, order=order, progress=progress
        )
    output.show(forecast)
