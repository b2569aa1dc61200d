"""`deciban fit`."""

from pathlib import Path
from typing import Annotated

import deciban as db
from deciban.cli.options import LabelOptions, ModelOptions, Seed
from deciban.cli.output import Output
from deciban.cli.parameters import Argument, Option
from deciban.cli.table_options import TableOptions
from deciban.core.errors import DecibanError
from deciban.storage.example_files import example_paths
from deciban.tables.atomic import check_output
from deciban.tables.documents import SHEET_SUFFIXES


def command(
    data: Annotated[str, Argument(help="A table with a row for each case.")],
    *,
    labels: LabelOptions,
    to: Annotated[
        Path | None,
        Option("--output", "-o", metavar="MODEL", help="Save the model as .json or .toml."),
    ] = None,
    independent: Annotated[
        bool, Option("--independent", help="Learn one plain, editable rate table.")
    ] = False,
    discount: Annotated[
        float | None, Option(help="Use this discount (1 is none) in place of a committee.")
    ] = None,
    group: Annotated[
        str | None,
        Option(metavar="COL", help="The patient or site of each row, held out as one."),
    ] = None,
    ignore: Annotated[
        list[str] | None, Option(metavar="COL", help="Leave a column out. Repeatable.")
    ] = None,
    questions: Annotated[
        Path | None, Option(metavar="FILE", help="Wording, costs, prerequisites and cuts.")
    ] = None,
    seed: Seed = 0,
    changes: ModelOptions,
    reading: TableOptions,
    output: Output,
) -> None:
    """Learn a model from labelled cases, with evidence checked on held-out ones.

    Example: `deciban fit cases.csv --label diagnosis -o model.json`
    """
    from deciban.views.progress_bar import progress_bar

    if questions and not questions.exists():
        questions = example_paths().get(str(questions), questions)
    if to and to.suffix.lower() in SHEET_SUFFIXES and not (independent and discount == 1):
        raise DecibanError(
            f"{to}: a spreadsheet cannot hold a committee or a discount. Save as .json or .toml, "
            "or add --independent --discount 1."
        )
    check_output(to, data, questions)
    table = reading.read(data, named=[labels.label, labels.weight, group, *(ignore or ())])
    # A threshold given without a name is for every class.
    classes = table.labels(labels.label)[0] if changes.threshold else []
    with progress_bar("Learning") as progress:
        model = db.fit(
            table,
            group=group,
            independent=independent,
            discount=discount,
            seed=seed,
            ignore=ignore or (),
            prior=changes.priors(),
            questions=questions,
            progress=progress,
            **vars(labels),
            **changes.rule(classes),
        )
    if to:
        db.save(model, to)
    output.show(model)
    if not output.as_json:
        print(f"\nSaved as {to}." if to else "\nNot saved: add -o model.json to keep it.")
