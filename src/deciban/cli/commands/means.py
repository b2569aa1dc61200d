"""`deciban means`."""

from dataclasses import dataclass
from functools import partial
from typing import Annotated, Any

from deciban import factors
from deciban.cli import factor_options as shared
from deciban.cli.factor_options import Data, Grouping, Verdict, file_option, plan_option, refuse
from deciban.cli.options import given
from deciban.cli.parameters import Argument, Option
from deciban.core.errors import DecibanError
from deciban.core.result import Result
from deciban.factors.base.comparison import EFFECT_OR_NULL

CONTEXT_SETTINGS = shared.CONTEXT_SETTINGS

_number_option = partial(Option, panel="From numbers (repeat an option for each group)")


@dataclass(frozen=True, kw_only=True)
class Settings:
    """The hypotheses, the prior on the effect, and what may be assumed."""

    alternative: shared.Alternative = None
    null: Annotated[
        float | None, Option(help="The mean, or difference, with no effect. Default 0.")
    ] = None
    margin: Annotated[
        str | None,
        Option(
            metavar="SIZE", help="A difference too small to matter: 2% of the baseline, or 0.5."
        ),
    ] = None
    scale: Annotated[
        float | None, Option(help="The Cauchy prior's scale on effect size. Default 0.707.")
    ] = None
    equal_var: Annotated[
        bool, Option("--equal-var", help="Pool two groups' variances, in place of Welch's t.")
    ] = False
    assume_normal: Annotated[
        bool, Option("--assume-normal", help="Make no allowance for skew.")
    ] = False


@dataclass(frozen=True, kw_only=True)
class Numbers:
    """Data typed on the command line."""

    values: Annotated[
        list[str] | None, _number_option(metavar='"X X ..."', help="A group's raw values.")
    ] = None
    mean: Annotated[list[float] | None, _number_option(help="A group's mean.")] = None
    sd: Annotated[
        list[float] | None, _number_option(help="A group's sample standard deviation.")
    ] = None
    n: Annotated[list[int] | None, _number_option(help="A group's size.")] = None
    t: Annotated[float | None, _number_option(help="Student's t, with --n.")] = None

    def result(self, raw: list[str], form: dict[str, Any], settings: dict[str, Any]) -> Result:
        """The result for whichever kind of numbers was given."""
        if lists := raw + (self.values or []):
            refuse(given(mean=self.mean, sd=self.sd, n=self.n, t=self.t), "cannot go with values")
            samples = list(map(_values_in, lists))
            return factors.means(samples if len(samples) > 1 else samples[0], **form, **settings)
        sizes, means, deviations = self.n or [], self.mean or [], self.sd or []
        refuse(given(log=form.get("log")), "needs the raw values")
        if form.get("paired") and len(sizes) > 1:
            raise DecibanError("For pairs, give one summary: that of their differences.")
        if self.t is not None and len(sizes) in (1, 2):
            null = settings.pop("null", None)
            refuse(given(mean=self.mean, sd=self.sd, null=null), "cannot go with --t")
            for assumed_anyway in ("equal_var", "assume_normal"):
                settings.pop(assumed_anyway, None)
            return factors.means_from_t(self.t, sizes[0], (*sizes, None)[1], **settings)
        if self.t is None and len(means) == len(deviations) == len(sizes) > 0:
            return factors.means_from_stats(means, deviations, sizes, **settings)
        raise DecibanError(
            "Give a file; or --values; or --mean, --sd and --n for each group; or --t and --n."
        )


def _values_in(text: str) -> list[str]:
    if len(text.split()) > 1 and any("," in word.rstrip(",") for word in text.split()):
        raise DecibanError(
            "A comma inside a value could set off decimals, thousands or values. Write values "
            "as 1234.5, with spaces between them."
        )
    return shared.words_in([text])


def command(
    arguments: Annotated[
        list[str] | None,
        Argument(metavar="[FILE | VALUE...]", help="A file of rows, or one sample's values."),
    ] = None,
    *,
    paired: Annotated[
        bool,
        Option("--paired", help="Match two --columns row by row, or rows by their --unit."),
    ] = False,
    log: Annotated[
        bool, Option("--log", help="Weigh the logs of positive values: geometric means.")
    ] = False,
    total: Annotated[
        bool, file_option("--total", help="Count a unit by the sum of its rows, not their mean.")
    ] = False,
    blank_as_zero: Annotated[
        bool, file_option("--blank-as-zero", help="Count a blank value as 0, not as missing.")
    ] = False,
    hypotheses: Settings,
    verdict: Verdict,
    numbers: Numbers,
    grouping: Grouping,
    data: Data,
    effect: Annotated[
        float | None, plan_option(help="The true difference, in standard deviations.")
    ] = None,
    groups: Annotated[int | None, plan_option(help="1 for one sample or pairs. Default 2.")] = None,
) -> None:
    """Weigh whether means differ: a Bayesian t-test that is safe to watch.

    Examples:

    * `deciban means trial.csv --column score --by group`
    * `deciban means trial.csv --paired --column after --column before`
    * `deciban means orders.csv --column revenue --by arm --order date --margin 2%`
    * `deciban means --mean 103 --sd 15 --n 200 --mean 100 --sd 14 --n 180`
    * `deciban means --t 2.5 --n 30`
    * `deciban means --plan --effect 0.5`
    """
    arguments = arguments or []
    for_file = given(**vars(grouping), total=total, blank_as_zero=blank_as_zero)
    settings = verdict.settings(list(EFFECT_OR_NULL)) | given(**vars(hypotheses))
    source = data.source(arguments, verdict, for_file, given(effect=effect, groups=groups))
    form = given(paired=paired, log=log)
    result: Result
    if source != "numbers":
        refuse(given(**vars(numbers)), f"cannot go with a {source}")
    if source == "plan":
        refuse(given(log=log, null=hypotheses.null), "cannot go with --plan")
        if effect is None:
            raise DecibanError("--plan needs the effect size to plan for, such as --effect 0.5.")
        group_count = 1 if paired else 2 if groups is None else groups
        result = factors.plan_means(effect, group_count, **data.planning(), **settings)
    elif source == "file":
        result = data.weigh(factors.means_from_table, arguments, **form, **for_file, **settings)
    else:
        result = numbers.result([" ".join(arguments)] if arguments else [], form, settings)
    verdict.finish(result)
