"""`deciban counts`."""

from typing import Annotated, Any

from deciban import factors
from deciban.cli import factor_options as shared
from deciban.cli.factor_options import Data, Verdict, file_option, plan_option
from deciban.cli.options import given, named_values
from deciban.cli.parameters import Argument, Option
from deciban.core.errors import DecibanError
from deciban.core.result import Result
from deciban.factors.base.comparison import EFFECT_OR_NULL

CONTEXT_SETTINGS = shared.CONTEXT_SETTINGS


def _listed_or_named(texts: list[str] | None, option: str) -> Any:
    """Values written as 9,3,3,1 or 9:3:3:1, or as NAME=VALUE,NAME=VALUE."""
    if not texts:
        return None
    if any("=" in text for text in texts):
        return named_values([pair for text in texts for pair in text.split(",")], option)
    return shared.words_in([text.replace(":", ",") for text in texts])


def command(
    arguments: Annotated[
        list[str] | None,
        Argument(metavar="[[NAME=]COUNT... | FILE]", help="The count in each category, or a file."),
    ] = None,
    *,
    expected: Annotated[
        list[str] | None,
        Option(
            metavar="SHARES",
            help="The stated shares, as 9:3:3:1 or red=30%,blue=70%. Equal by default.",
        ),
    ] = None,
    concentration: Annotated[
        float | None, Option(help="The Dirichlet prior's parameter. Default 1, flat.")
    ] = None,
    margin: shared.Margin = None,
    verdict: Verdict,
    by: Annotated[
        str | None,
        file_option(metavar="COL", help="The column of categories, where --column holds counts."),
    ] = None,
    categories: Annotated[
        str | None,
        file_option(
            metavar="A,B,...", help="Every category, including any that may never turn up."
        ),
    ] = None,
    independent: shared.Independent = False,
    data: Data,
    true_shares: Annotated[
        list[str] | None, plan_option(metavar="SHARES", help="The shares to plan for.")
    ] = None,
) -> None:
    """Weigh whether counts in categories follow stated shares.

    Examples:

    * `deciban counts 28 42 80`
    * `deciban counts 315 108 101 32 --expected 9:3:3:1`
    * `deciban counts rolls.csv --column face --categories 1,2,3,4,5,6 --sequential`
    * `deciban counts --plan --true-shares 1:1:1:1:1:2`
    """
    arguments = arguments or []
    names = categories and [name.strip() for name in categories.split(",")]
    for_file = given(by=by, categories=names, independent=independent)
    settings = verdict.settings(list(EFFECT_OR_NULL))
    settings |= given(
        expected=_listed_or_named(expected, "--expected"),
        concentration=concentration,
        margin=margin,
    )
    truth = _listed_or_named(true_shares, "--true-shares")
    source = data.source(arguments, verdict, for_file, given(true_shares=truth))
    result: Result
    if source == "plan":
        if truth is None:
            raise DecibanError("--plan needs the shares to plan for, such as --true-shares 1:1:2.")
        result = factors.plan_counts(truth, **data.planning(), **settings)
    elif source == "file":
        result = data.weigh(factors.counts_from_table, arguments, **for_file, **settings)
    elif not arguments:
        raise DecibanError("Give the count in each category, such as 28 42 80, or a file.")
    elif any("/" in argument for argument in arguments):
        raise DecibanError(
            "With a / these counts are the rows of a table. To weigh whether the rows have the "
            "same "
            f"shares, run `deciban contingency {' '.join(arguments)}`. For one list, leave out the "
            "/."
        )
    else:
        listed = shared.typed_counts(arguments) if len(arguments) > 1 else arguments
        result = factors.counts(_listed_or_named(listed, "A named count"), **settings)
    verdict.finish(result)
