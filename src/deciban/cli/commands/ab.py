"""`deciban ab`."""

from dataclasses import dataclass
from typing import Annotated, Any

from deciban import factors
from deciban.cli import factor_options as shared
from deciban.cli.factor_options import Data, Grouping, Verdict, plan_option, refuse
from deciban.cli.options import given
from deciban.cli.parameters import Argument, Option
from deciban.core.errors import DecibanError
from deciban.core.result import Result
from deciban.factors.base.comparison import BETTER_EQUAL_OR_WORSE, EFFECT_OR_NULL

CONTEXT_SETTINGS = shared.CONTEXT_SETTINGS


@dataclass(frozen=True, kw_only=True)
class Settings:
    """The hypotheses, and the prior on the effect."""

    alternative: shared.Alternative = None
    margin: Annotated[
        str | None,
        Option(
            metavar="LIFT", help="A relative lift too small to matter: weigh better, equal, worse."
        ),
    ] = None
    scale: Annotated[
        float | None, Option(help="The prior's deviation of the log odds ratio. Default 0.5.")
    ] = None
    split: Annotated[
        str | None,
        Option(metavar="SHARE", help="The share of trials planned for A. Default 50%."),
    ] = None
    concentration: Annotated[
        float | None,
        Option(help="With --paired, both parameters of the Beta prior. Default 1."),
    ] = None


@dataclass(frozen=True, kw_only=True)
class Truth:
    """What a plan takes to be true."""

    base_rate: Annotated[str | None, plan_option(metavar="RATE", help="A's true rate.")] = None
    lift: Annotated[
        str | None, plan_option(metavar="PERCENT", help="B's true lift, relative to A.")
    ] = None
    disagreement: Annotated[
        str | None,
        plan_option(
            metavar="SHARE", help="With --paired, the share of items on which they differ."
        ),
    ] = None


def _from_counts(counts: list[Any], paired: bool, settings: dict[str, Any]) -> Result:
    if len(counts) > 4 and len(counts) % 2 == 0 and not paired:
        return factors.ab_arms(list(zip(counts[::2], counts[1::2], strict=True)), **settings)
    if len(counts) != 4:
        raise DecibanError(
            "Give the items won by both, by A only, by B only and by neither; or a file."
            if paired
            else "Give the successes and trials of A and then of B, such as 20/37 29/36; or a file."
        )
    if paired:
        refuse({n: n for n in ("scale", "split") if n in settings}, "cannot go with --paired")
        return factors.ab_paired(*counts, **settings)
    refuse(given(concentration=settings.get("concentration")), "can only go with --paired")
    return factors.ab(*counts, **settings)


def command(
    arguments: Annotated[
        list[str] | None,
        Argument(
            metavar="[SUCCESSES TRIALS SUCCESSES TRIALS | FILE]",
            help="The counts of A, of B and of any other arms, or a file of rows.",
        ),
    ] = None,
    *,
    paired: Annotated[
        bool,
        Option(
            "--paired",
            help="The same items in both groups; or counts of both, A only, B only, neither.",
        ),
    ] = False,
    hypotheses: Settings,
    verdict: Verdict,
    grouping: Grouping,
    success: shared.Success = None,
    failure: shared.Failure = None,
    trials: shared.Trials = None,
    data: Data,
    truth: Truth,
) -> None:
    """Weigh whether groups have the same rate of success: an A/B test.

    The Bayes factor is that of Kass and Vaidyanathan's model.

    Examples:

    * `deciban ab 8502/44700 8279/45489`
    * `deciban ab users.csv --column bought --by arm --control old --order signed_up`
    * `deciban ab events.csv --column clicked --by arm --unit user --covariate clicks_before`
    * `deciban ab scores.csv --paired --column old_prompt --column new_prompt`
    * `tail -f events.log | deciban ab --watch` (a group and an outcome on each line)
    * `deciban ab --plan --base-rate 10% --lift 5%`
    """
    arguments = arguments or []
    for_file = given(**vars(grouping), success=success, failure=failure or None, trials=trials)
    # A margin makes three hypotheses of two arms, but leaves effect and null for more.
    named = {text.partition("=")[0] for text in (*(verdict.threshold or ()), verdict.expect or "")}
    is_three = hypotheses.margin is not None and not named & set(EFFECT_OR_NULL)
    names = list(BETTER_EQUAL_OR_WORSE if is_three else EFFECT_OR_NULL)
    settings = verdict.settings(names) | given(**vars(hypotheses))
    source = data.source(arguments, verdict, for_file, given(**vars(truth)))
    result: Result
    if source == "plan":
        if truth.base_rate is None or truth.lift is None:
            raise DecibanError("--plan needs the truth, such as --base-rate 10% --lift 5%.")
        if paired != (truth.disagreement is not None):
            raise DecibanError("A plan for pairs takes both --paired and --disagreement.")
        result = factors.plan_ab(**vars(truth), **data.planning(), **settings)
    elif source == "file":
        result = data.weigh(factors.ab_from_table, arguments, paired=paired, **for_file, **settings)
    elif paired and any("/" in argument for argument in arguments):
        raise DecibanError(
            "Two rates do not show where A and B disagree. With --paired, give the items won by "
            "both, by A only, by B only and by neither."
        )
    else:
        result = _from_counts(shared.typed_counts(arguments), paired, settings)
    verdict.finish(result)
