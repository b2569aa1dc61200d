"""`deciban cases`."""

from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import click

from deciban.cli.output import JsonOption, Output
from deciban.cli.parameters import Argument, Option, as_command
from deciban.core.errors import DecibanError

if TYPE_CHECKING:
    from deciban.storage.casebook import Casebook

DEFAULT_CASEBOOK = Path("casebook.sqlite")
_LISTED_BY_DEFAULT = 50

CasebookOption = Annotated[
    Path | None,
    Option(metavar="FILE", help=f"The casebook; {DEFAULT_CASEBOOK} by default."),
]
_Titles = Annotated[
    list[str] | None,
    Option(metavar="TITLE", help="Only the cases of this model. Repeatable."),
]
_CaseId = Annotated[int, Argument(metavar="CASE", help="The number of a case.")]


@dataclass(frozen=True, kw_only=True)
class ListOptions:
    """Which cases to list, and in what order."""

    search: Annotated[
        str | None,
        Option(metavar="WORDS", help="In the label, result, action or truth; or a number."),
    ] = None
    status: Annotated[
        list[str] | None,
        Option(
            metavar="WORD",
            help="open, decided, undecided, settled, finished, confirmed, unconfirmed or wrong. "
            "Repeatable: a case must be each.",
        ),
    ] = None
    model: _Titles = None
    result: Annotated[
        str | None, Option(metavar="NAME", help="With this verdict, or else this leader.")
    ] = None
    truth: Annotated[str | None, Option(metavar="NAME", help="With this truth.")] = None
    since: Annotated[
        str | None, Option(metavar="YYYY-MM-DD", help="Started on this day or later.")
    ] = None
    until: Annotated[
        str | None, Option(metavar="YYYY-MM-DD", help="Started on this day or earlier.")
    ] = None
    sort: Annotated[
        str | None,
        Option(
            metavar="KEY",
            help="newest (the default), updated, label, model, result, action, truth, "
            "probability or answers.",
        ),
    ] = None
    reverse: Annotated[bool, Option("--reverse", help="Sort the other way.")] = False
    limit: Annotated[
        int | None,
        Option(
            metavar="N",
            min=1,
            help=f"List the first N; by default {_LISTED_BY_DEFAULT}, or all as JSON.",
        ),
    ] = None

    def show(self, book: "Casebook", output: JsonOption) -> None:
        """Print those cases."""
        search = dict(vars(self))
        limit = search.pop("limit") or (None if output.as_json else _LISTED_BY_DEFAULT)
        output.show(book.cases(limit, models=search.pop("model"), **search))


def _opened(context: click.Context, path: Path | None) -> "Casebook":
    """The casebook named after the subcommand, or before it."""
    from deciban.storage.casebook import Casebook

    return Casebook(path or context.obj or DEFAULT_CASEBOOK, create=False)


def command(
    context: click.Context,
    *,
    casebook: CasebookOption = None,
    listing: ListOptions,
    output: JsonOption,
) -> None:
    """Find, show, revise and delete past cases, record what was true, and export them.

    Example: `deciban cases --casebook clinic.sqlite`
    """
    context.obj = casebook
    if context.invoked_subcommand is None:
        listing.show(_opened(context, casebook), output)
    elif output.as_json or any(vars(listing).values()):
        raise DecibanError(f"Put every option but --casebook after `{context.invoked_subcommand}`.")


def list_cases(
    context: click.Context,
    *,
    casebook: CasebookOption = None,
    listing: ListOptions,
    output: JsonOption,
) -> None:
    """Search, filter and sort the cases; by default, list the newest.

    Example: `deciban cases list --status open --sort label`
    """
    listing.show(_opened(context, casebook), output)


def show(
    context: click.Context, case: _CaseId, *, casebook: CasebookOption = None, output: Output
) -> None:
    """Show a case, under the model that it began with.

    Example: `deciban cases show 1 --report case-1.html`
    """
    output.show(_opened(context, casebook).get(case))


def truth(
    context: click.Context,
    case: _CaseId,
    hypothesis: Annotated[str | None, Argument(help="What turned out to be true.")] = None,
    *,
    unlisted: Annotated[
        bool, Option("--unlisted", help="Accept a truth that the model does not list.")
    ] = False,
    clear: Annotated[bool, Option("--clear", help="Remove the recorded truth.")] = False,
    casebook: CasebookOption = None,
    output: JsonOption,
) -> None:
    """Record what was really true of a case, as confirmed by something other than the interview.

    Example: `deciban cases truth 1 replicant`
    """
    if clear == (hypothesis is not None):
        raise DecibanError("Name the hypothesis that was true, or pass --clear, but not both.")
    output.show(_opened(context, casebook).confirm(case, hypothesis, unlisted=unlisted))


def revise(
    context: click.Context,
    case: _CaseId,
    question: Annotated[str, Argument(help="The id of a question that was asked.")],
    answer: Annotated[str | None, Argument(help="The right answer.")] = None,
    *,
    remove: Annotated[bool, Option("--remove", help="Remove the answer.")] = False,
    casebook: CasebookOption = None,
    output: JsonOption,
) -> None:
    """Change or remove one answer of a case, and keep the rest.

    Example: `deciban cases revise 1 q1 yes`
    """
    if remove == (answer is not None):
        raise DecibanError("Give the right answer, or pass --remove, but not both.")
    book = _opened(context, casebook)
    output.show(book.revise(case, question, answer, revision=book.get(case).revision))


def finish(
    context: click.Context, case: _CaseId, *, casebook: CasebookOption = None, output: JsonOption
) -> None:
    """Close a case where it stands, so that its answers cannot change.

    Example: `deciban cases finish 1`
    """
    book = _opened(context, casebook)
    output.show(book.finish(case, revision=book.get(case).revision))


def reopen(
    context: click.Context, case: _CaseId, *, casebook: CasebookOption = None, output: JsonOption
) -> None:
    """Let the answers of a finished case change again.

    Example: `deciban cases reopen 1`
    """
    book = _opened(context, casebook)
    output.show(book.reopen(case, revision=book.get(case).revision))


def delete(
    context: click.Context,
    case: Annotated[list[int], Argument(metavar="CASE...", help="The numbers of cases.")],
    *,
    casebook: CasebookOption = None,
    output: JsonOption,
) -> None:
    """Delete cases for good. Their numbers are never used again.

    Example: `deciban cases delete 3 4`
    """
    output.show(_opened(context, casebook).delete(*case))


def export(
    context: click.Context,
    *,
    to: Annotated[
        Path | None,
        Option(
            "--output", "-o", metavar="FILE", help="A .csv, .xlsx or .parquet; else CSV is printed."
        ),
    ] = None,
    model: _Titles = None,
    confirmed: Annotated[
        bool, Option("--confirmed", help="Only the cases that have a truth.")
    ] = False,
    casebook: CasebookOption = None,
    output: JsonOption,
) -> None:
    """Write a table with a row for each case, which `fit` and `backtest` read.

    Example: `deciban cases export -o cases.csv`
    """
    from deciban.views.describe import describe
    from deciban.views.terminal import make_console, print_blocks

    path = None if to is None or str(to) == "-" else to
    if path is None and output.as_json:
        raise DecibanError("With --json, name the file for the table: -o cases.csv.")
    written = _opened(context, casebook).export(path, model or (), confirmed_only=confirmed)
    if path is None:
        print_blocks(describe(written), make_console(stderr=True))
    else:
        output.show(written)


SUBCOMMANDS = [
    as_command(list_cases, "list"),
    as_command(show, "show"),
    as_command(truth, "truth"),
    # An answer such as -5 or -ve is not an option.
    as_command(revise, "revise", {"ignore_unknown_options": True}),
    as_command(finish, "finish"),
    as_command(reopen, "reopen"),
    as_command(delete, "delete"),
    as_command(export, "export"),
]
