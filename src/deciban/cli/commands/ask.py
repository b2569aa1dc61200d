"""`deciban ask`."""

import shlex
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import deciban as db
from deciban.cli.commands.cases import DEFAULT_CASEBOOK
from deciban.cli.options import MODEL_ARGUMENT, ForOption, ModelOptions, OrderOption, Seed
from deciban.cli.output import Expectation, Output
from deciban.cli.parameters import Option
from deciban.core.errors import DecibanError, quoted

if TYPE_CHECKING:
    from rich.console import Console

    from deciban.cli.dialogue import Dialogue
    from deciban.storage.casebook import Casebook
    from deciban.storage.casebook_results import StoredCase


def _note(console: "Console", text: str) -> None:
    from deciban.views.terminal import plain

    console.print(plain(text, "dim"), soft_wrap=not console.is_terminal)


def _resumed(book: "Casebook", which: str) -> "StoredCase":
    if which.isdecimal() and len(which) < 20:
        return book.get(int(which))
    if which != "last":
        raise DecibanError(f"--resume takes the number of a case, or `last`, not {quoted(which)}.")
    if not (newest := book.cases(limit=1).cases):
        raise DecibanError("The casebook has no case to resume. Start one without --resume.")
    return book.get(newest[0].id)


def _kept_interview(
    book: "Casebook", stored: "StoredCase", path: Path, dialogue: "Dialogue", follow: str | None
) -> "db.Case":
    """The interview, with each change committed before the next question shows."""

    def record(case: db.Case) -> None:
        nonlocal stored
        stored = book.update(stored, case)

    _note(
        dialogue.console,
        f"Case {stored.id}: every answer is saved. To take it up again: "
        f"deciban ask --casebook {shlex.quote(str(path))} --resume {stored.id}",
    )
    return dialogue.run(stored.case.pinned_to(follow), record)


def command(
    model: Annotated[str | None, MODEL_ARGUMENT] = None,
    *,
    casebook: Annotated[
        Path | None, Option(metavar="FILE", help="Save every answer in this casebook.")
    ] = None,
    resume: Annotated[
        str | None,
        Option(metavar="CASE", help="Go on with a saved case: its number, or `last`."),
    ] = None,
    label: Annotated[
        str, Option(metavar="TEXT", help="A note by which to know the saved case.")
    ] = "",
    simulate: Annotated[
        str | None,
        Option(metavar="NAME", help="Play a simulated subject of this hypothesis or kind."),
    ] = None,
    seed: Seed = 0,
    follow: ForOption = None,
    order: OrderOption = "best",
    changes: ModelOptions,
    expectation: Expectation,
    output: Output,
) -> None:
    """Run an interview: the most telling question first, for as long as asking is worth it.

    Answers may also be piped in, one a line.

    Example: `deciban ask triage`
    """
    from deciban.cli.dialogue import Dialogue
    from deciban.storage.casebook import Casebook
    from deciban.views.terminal import make_console

    console = make_console(stderr=output.as_json)
    dialogue = Dialogue(console, ask_on=changes.ask_all)
    if resume is not None:
        path = casebook or DEFAULT_CASEBOOK
        stored = _resumed(book := Casebook(path, create=False), resume)
        began_with = stored.case.model
        if simulate or order not in ("best", stored.case.order):
            raise DecibanError("A resumed case goes on as it began: drop --simulate and --order.")
        changes = replace(changes, ask_all=False)
        if changes.limited(began_with.replace(prior=changes.priors())) != began_with:
            raise DecibanError("A resumed case keeps its priors, thresholds, budgets and actions.")
        if (
            model is not None
            and changes.load(model).replace(settle=began_with.settle) != began_with
        ):
            _note(console, f"{model} has changed; this case keeps the model that it began with.")
        expectation.expected(began_with.hypotheses)
        stored = book.relabel(stored.id, label) if label else stored
        case = _kept_interview(book, stored, path, dialogue, follow)
    elif model is None:
        raise DecibanError("Name a model, as in `deciban ask voight-kampff`, or --resume a case.")
    elif label and casebook is None:
        raise DecibanError("--label names a saved case. Add --casebook FILE.")
    else:
        loaded = changes.load(model)
        expectation.expected(loaded.hypotheses)
        if simulate is not None:
            case = db.simulate(loaded, simulate, seed, order).pinned_to(follow)
            _note(console, origin := f"A simulated subject: {simulate}, seed {seed}.")
            if casebook is not None:
                Casebook(casebook).add(case, f"{origin} {label}")
        else:
            _note(console, ". ".join(filter(None, [loaded.name, loaded.description])))
            case = db.Case(loaded, order).pinned_to(follow)
            if casebook is None:
                case = dialogue.run(case)
            else:
                book = Casebook(casebook)
                case = _kept_interview(book, book.add(case, label), casebook, dialogue, follow)
    console.print()
    output.show(case)
    expectation.exit_for(case.verdict, case.model.hypotheses)
