"""`deciban score`."""

from typing import Annotated

import deciban as db
from deciban.cli.options import ModelArgument, ModelOptions, UnknownOption
from deciban.cli.output import Expectation, JsonOption
from deciban.cli.parameters import Argument, Option
from deciban.cli.table_options import TableOptions
from deciban.tables.atomic import check_output
from deciban.views.progress_bar import progress_bar


def command(
    model: ModelArgument,
    cases: Annotated[
        str,
        Argument(help="CSV, xlsx, Parquet, JSON Lines, SPSS or Stata; - is standard input."),
    ],
    *,
    to: Annotated[
        str | None,
        Option(
            "--output", "-o", metavar="FILE", help="Where to write; by default, CSV is printed."
        ),
    ] = None,
    unknown: UnknownOption = "error",
    weights: Annotated[
        bool, Option("--weights", help="Add each question's weight for the leader.")
    ] = False,
    long: Annotated[bool, Option("--long", help="Read (case, question, answer) rows.")] = False,
    prefix: Annotated[str, Option(help="Put this before the name of each new column.")] = "",
    changes: ModelOptions,
    reading: TableOptions,
    expectation: Expectation,
    output: JsonOption,
) -> None:
    """Score a file with a row for each case and a column for each question.

    With --expect, every case must have that verdict.

    Example: `deciban score voight-kampff cases.csv -o scores.parquet`
    """
    target = None if to in (None, "-") and output.as_json else to or "-"
    if target != "-":
        check_output(target, model, cases, changes.actions)
    loaded = changes.load(model)
    expected = expectation.expected(loaded.hypotheses)
    with progress_bar("Scoring") as progress:
        scoring = db.score_file(
            loaded,
            cases,
            target,
            unknown=unknown,
            weights=weights,
            long=long,
            prefix=prefix,
            progress=progress,
            **reading.keywords(),
        )
    if target == "-":
        from deciban.views.blocks import Paragraph
        from deciban.views.describe.reading import describe_reading

        caveats = [Paragraph(caveat, "caveat") for caveat in scoring.caveats]
        if notes := [*describe_reading(scoring.reading), *caveats]:
            from deciban.views.terminal import make_console, print_blocks

            print_blocks(notes, make_console(stderr=True))
    else:
        output.show(scoring)
    others = [name for name, count in scoring.verdicts.items() if count and name != expected]
    unanimous = expected if 0 < scoring.statuses["decided"] == scoring.rows else None
    expectation.exit_for(others[0] if others else unanimous, loaded.hypotheses)
