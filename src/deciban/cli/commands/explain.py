"""`deciban explain`."""

from typing import Annotated

import deciban as db
from deciban.cli.options import (
    AnswersArgument,
    ForOption,
    ModelArgument,
    ModelOptions,
    named_values,
)
from deciban.cli.output import Expectation, Output
from deciban.cli.parameters import Option


def command(
    model: ModelArgument,
    answers: AnswersArgument = None,
    *,
    compare_prior: Annotated[
        list[str] | None,
        Option(metavar="NAME=P[,NAME=P]", help="Set another prior beside the model's."),
    ] = None,
    follow: ForOption = None,
    changes: ModelOptions,
    expectation: Expectation,
    output: Output,
) -> None:
    """Show a case in natural frequencies, under other priors, and what it hangs on.

    Example: `deciban explain roulette spin=red@5`
    """
    case = db.weigh(changes.load(model), answers or []).pinned_to(follow)
    priors = [named_values(prior.split(","), "--compare-prior") for prior in compare_prior or ()]
    output.show(db.explain(case, priors))
    expectation.exit_for(case.verdict, case.rule.names)
