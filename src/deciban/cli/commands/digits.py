"""`deciban digits`: were these numbers made up?"""

import sys
from pathlib import Path
from typing import Annotated, Any

import deciban as db
from deciban import forensics
from deciban.cli.options import RuleOptions
from deciban.cli.output import Expectation, Output
from deciban.cli.parameters import Argument, Option
from deciban.cli.table_options import TableOptions
from deciban.core.errors import DecibanError
from deciban.core.phrases import counted
from deciban.forensics.priors import DIGIT_TESTS, digit_priors, digit_test_name
from deciban.tables.atomic import check_output


def command(
    file: Annotated[str, Argument(metavar="FILE", help='A table; "-" is standard input.')],
    *,
    column: Annotated[
        list[str] | None,
        Option("--column", "-c", metavar="NAME", help="A column to test. Repeat it to pool."),
    ] = None,
    test: Annotated[
        str | None,
        Option(metavar="NAME", help=f"Which digits: {', '.join(DIGIT_TESTS)}. Default: last."),
    ] = None,
    limit: Annotated[
        str | None,
        Option(metavar="AMOUNT", help="A known approval limit. Implies --test first-two."),
    ] = None,
    by: Annotated[
        str | None, Option(metavar="COLUMN", help="Weigh each group alone, and rank them.")
    ] = None,
    decimals: Annotated[
        int | None,
        Option(metavar="N", help="The decimals recorded: 2 for cents, -3 for thousands."),
    ] = None,
    as_written: Annotated[
        bool, Option("--as-written", help="Take each value to its own last digit; add no 0s.")
    ] = False,
    concentration: Annotated[
        float | None,
        Option(
            metavar="C",
            help="Make chance just a Dirichlet of this concentration (inf is exact), "
            "with no price points, lumps or plants.",
        ),
    ] = None,
    other_concentration: Annotated[
        float | None,
        Option(
            metavar="A", help="Make other one Dirichlet with this much for each digit (1 is flat)."
        ),
    ] = None,
    rows: Annotated[Path | None, Option(metavar="OUT", help="Save the rows to look at.")] = None,
    rows_for: Annotated[
        list[str] | None,
        Option(metavar="DIGITS", help="With --rows: these digits instead. Repeatable."),
    ] = None,
    rule: RuleOptions,
    reading: TableOptions,
    expectation: Expectation,
    output: Output,
) -> None:
    """Weigh chance against theories of how some numbers came about, and say what to look at.

    Last digits should be even, and first digits near Benford's law. The theories are invented,
    favourite (one digit in excess), rounded (no accusation) and other. The tests first and
    first-two also look for plants: limit (a pile just under one), piles, and repeated.

    Example: deciban digits payments.csv --column amount --limit 5000 --rows to-check.csv
    """
    theories = list(digit_priors(digit_test_name(test, limit), concentration))
    expected = expectation.expected(theories)
    if rows_for and rows is None:
        raise DecibanError("--rows-for chooses what --rows saves. Give --rows OUT too.")
    check_output(rows, file)
    settings: dict[str, Any] = {
        "columns": column,
        "limit": limit,
        "as_written": as_written,
        "decimals": decimals,
        "concentration": concentration,
        "other_concentration": other_concentration,
        "prior": rule.priors(),
        "threshold_db": rule.thresholds(theories),
        **reading.keywords(),
    }
    result: forensics.DigitFinding | forensics.Ranking
    if by is None:
        result = db.digits(file, test, **settings)
        verdict = result.verdict
    else:
        from deciban.views.progress_bar import progress_bar

        with progress_bar("Weighing groups") as progress:
            result = db.rank_digits(file, by, test, progress=progress, **settings)
        verdict = result.verdict_against(expected)
    if rows is None:
        output.show(result)
    else:
        from deciban.tables.writing import write_table

        write_table(behind := result.rows(rows_for), rows)
        output.show(result)
        why = "" if behind.height or rows_for else " Nothing stands out; see --rows-for."
        print(f"Saved {counted(behind.height, 'row')} to {rows}.{why}", file=sys.stderr)
    expectation.exit_for(verdict, theories)
