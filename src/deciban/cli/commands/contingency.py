"""`deciban contingency`."""

import re
from pathlib import Path
from typing import Annotated, Any

from deciban import factors
from deciban.cli import factor_options as shared
from deciban.cli.association_options import Rows
from deciban.cli.factor_options import Verdict, file_option
from deciban.cli.options import given
from deciban.cli.parameters import Argument, Option
from deciban.core.errors import DecibanError, quoted
from deciban.factors.base.comparison import EFFECT_OR_NULL
from deciban.factors.inputs import count_of

_THOUSANDS = re.compile(r"[1-9]\d{0,2}(,\d{3})+")


def _counts(text: str) -> list[int]:
    """Counts apart by spaces, within which 1,200 is one number; or else apart by commas."""
    words = [word.strip(",") for word in text.split()]
    if len(words) > 1:
        words = [word.replace(",", "") if _THOUSANDS.fullmatch(word) else word for word in words]
    return [count_of(word, "A count") for word in shared.words_in(words)]


def _typed_table(arguments: list[str]) -> Any:
    """Rows apart by slashes, or each in an argument of its own; any may start with NAME=."""
    if len(arguments) > 1 and all(re.fullmatch(r"[\d,]+/[\d,]+", each) for each in arguments):
        raise DecibanError(
            "Those look like successes out of trials, which `deciban ab` weighs. Here, give each "
            "row's successes and failures, as in 18 2 / 2 18."
        )
    line = " ".join(arguments)
    if re.search(r"[/;\n]", line):
        texts = [text for text in re.split(r"[/;\n]", line) if text.strip()]
    elif all(re.search(r"\d[, ]+\d", argument) for argument in arguments):
        texts = arguments
    else:
        raise DecibanError("Put a slash between the rows, as in 90 10 / 900 100.")
    names, _, rows = zip(*(text.rpartition("=") for text in texts), strict=True)
    if not any(names):
        return list(map(_counts, rows))
    if len(named := dict(zip(map(str.strip, names), rows, strict=True))) < len(rows) or "" in named:
        raise DecibanError(f"Give every row a name of its own, or none: {quoted(line)}.")
    return {name: _counts(row) for name, row in named.items()}


def command(
    arguments: Annotated[
        list[str],
        Argument(
            metavar="[NAME=]COUNT... / [NAME=]COUNT... | FILE",
            help="Rows of counts with a slash between them, or a file.",
        ),
    ],
    *,
    margin: Annotated[
        str | None,
        Option(
            metavar="P",
            help="The gap between rows that null must rule out, as a part of a column's share. "
            "Default 1%.",
        ),
    ] = None,
    concentration: Annotated[
        float | None, Option(help="The Dirichlet prior's parameter. Default 1, flat.")
    ] = None,
    verdict: Verdict,
    by: Annotated[str | None, file_option(metavar="COL", help="The column of groups.")] = None,
    count: Annotated[
        str | None, file_option(metavar="COL", help="How many observations each row stands for.")
    ] = None,
    rows: Rows,
) -> None:
    """Weigh whether groups differ in their shares of some outcomes: a Bayesian chi-squared test.

    Examples:

    * `deciban contingency 90 10 / 900 100`
    * `deciban contingency drug=30,10 placebo=18,22`
    * `deciban contingency cars.csv --column gearbox --by cylinders` (a row for each observation)
    * `deciban contingency crosstab.xlsx` (a row for each group, and a column for each outcome)
    """
    settings = verdict.settings(list(EFFECT_OR_NULL))
    settings |= given(margin=margin, concentration=concentration)
    for_file = rows.keywords_for_file() | given(by=by, count=count)
    is_typed = re.fullmatch(r"([^=]*=)?[\d\s,;/.]+(=.*)?", arguments[0])
    if len(arguments) == 1 and (not is_typed or Path(arguments[0][:255]).is_file()):
        verdict.finish(factors.contingency_from_table(arguments[0], **for_file, **settings))
    else:
        shared.refuse(for_file, "can only go with one file")
        verdict.finish(factors.contingency(_typed_table(arguments), **settings))
