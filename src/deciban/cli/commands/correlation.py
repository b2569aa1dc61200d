"""`deciban correlation`."""

from typing import Annotated, Literal

from deciban import factors
from deciban.cli import factor_options as shared
from deciban.cli.association_options import Rows
from deciban.cli.factor_options import Verdict
from deciban.cli.options import given
from deciban.cli.parameters import Argument, Option
from deciban.core.errors import DecibanError
from deciban.factors.base.comparison import EFFECT_OR_NULL
from deciban.factors.inputs import number_in


def command(
    file: Annotated[
        str | None, Argument(metavar="[FILE]", help="A file with a row for each pair.")
    ] = None,
    *,
    values: Annotated[
        list[str] | None,
        Option(metavar="'1 2 3'", help="The values of x, and then again those of y."),
    ] = None,
    r: Annotated[float | None, Option("--r", help="A published correlation.")] = None,
    n: Annotated[int | None, Option("--n", help="Its number of pairs.")] = None,
    ranks: Annotated[
        bool, Option("--ranks", help="Weigh Spearman's correlation of the ranks.")
    ] = False,
    alternative: Annotated[
        Literal["two-sided", "greater", "less"] | None,
        Option(help="greater: the correlation is positive."),
    ] = None,
    margin: Annotated[
        str | None,
        Option(metavar="R", help="The correlation that null must rule out. Default 0.1."),
    ] = None,
    kappa: Annotated[
        float | None, Option(help="The prior's width, from 0.1 to 2. Default 1, uniform.")
    ] = None,
    verdict: Verdict,
    rows: Rows,
) -> None:
    """Weigh whether two measurements are correlated.

    Examples:

    * `deciban correlation cars.csv --column weight --column mileage`
    * `deciban correlation --values "1 2 3 4 5 6" --values "2 1 4 3 7 5"`
    * `deciban correlation --r 0.3 --n 120`
    """
    settings = verdict.settings(list(EFFECT_OR_NULL))
    settings |= given(alternative=alternative, margin=margin, kappa=kappa)
    for_file, summary = rows.keywords_for_file(), given(r=r, n=n)
    if (file is not None) + bool(values) + bool(summary) != 1:
        raise DecibanError("Give one of: a file, --values twice, or --r with --n.")
    if file is not None:
        verdict.finish(factors.correlation_from_table(file, ranks=ranks, **for_file, **settings))
        return
    independent = bool(values and for_file.pop("independent", False))
    shared.refuse(for_file, "can only go with a file")
    if r is not None and n is not None:
        shared.refuse(given(ranks=ranks), "needs the values")
        verdict.finish(factors.correlation_from_r(r, n, **settings))
    elif values and len(values) == 2:
        x, y = ([number_in(w, "--values") for w in shared.words_in([each])] for each in values)
        verdict.finish(factors.correlation(x, y, ranks=ranks, independent=independent, **settings))
    else:
        raise DecibanError("Give --values twice, once for x and once for y; or both --r and --n.")
