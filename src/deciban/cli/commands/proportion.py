"""`deciban proportion`."""

from typing import Annotated

from deciban import factors
from deciban.cli import factor_options as shared
from deciban.cli.factor_options import Data, Verdict, plan_option
from deciban.cli.options import given
from deciban.cli.parameters import Argument, Option
from deciban.core.errors import DecibanError
from deciban.core.result import Result
from deciban.factors.base.comparison import EFFECT_OR_NULL

CONTEXT_SETTINGS = shared.CONTEXT_SETTINGS


def command(
    arguments: Annotated[
        list[str] | None,
        Argument(metavar="[SUCCESSES TRIALS | FILE]", help="Two counts, or a file of rows."),
    ] = None,
    *,
    null: Annotated[
        str | None, Option(metavar="RATE", help="The rate with no effect. Default 50%.")
    ] = None,
    alternative: shared.Alternative = None,
    beta: Annotated[
        tuple[float, float] | None,
        Option(metavar="A B", help="The Beta prior on the rate. Default 1 1, uniform."),
    ] = None,
    margin: shared.Margin = None,
    verdict: Verdict,
    success: shared.Success = None,
    failure: shared.Failure = None,
    units: shared.Units,
    trials: shared.Trials = None,
    data: Data,
    true_rate: Annotated[
        str | None, plan_option(metavar="RATE", help="The rate to plan for.")
    ] = None,
) -> None:
    """Weigh whether a rate is what it is said to be.

    Examples:

    * `deciban proportion 60 100`
    * `deciban proportion flips.csv --column side --success heads --sequential`
    * `./trials.sh | deciban proportion --watch --null 10%` (one outcome a line)
    * `deciban proportion --plan --true-rate 55%`
    """
    arguments = arguments or []
    for_file = given(**vars(units), success=success, failure=failure or None, trials=trials)
    settings = verdict.settings(list(EFFECT_OR_NULL))
    settings |= given(null=null, alternative=alternative, beta=beta, margin=margin)
    source = data.source(arguments, verdict, for_file, given(true_rate=true_rate))
    result: Result
    if source == "plan":
        if true_rate is None:
            raise DecibanError("--plan needs the rate to plan for, such as --true-rate 55%.")
        result = factors.plan_proportion(true_rate, **data.planning(), **settings)
    elif source == "file":
        options = for_file | settings
        result = data.weigh(factors.proportion_from_table, arguments, grouped=False, **options)
    elif len(counts := shared.typed_counts(arguments)) == 2:
        result = factors.proportion(*counts, **settings)
    else:
        raise DecibanError("Give the successes and the trials, such as 60 100, or a file.")
    verdict.finish(result)
