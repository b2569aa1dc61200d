"""`deciban watch`."""

import shutil
import sys
from pathlib import Path
from typing import Annotated

import deciban as db
from deciban.cli.options import ForOption, ModelOptions, given, named_values
from deciban.cli.output import Expectation, Output
from deciban.cli.parameters import Argument, Option
from deciban.core.errors import DecibanError, at, listed
from deciban.core.options import option
from deciban.storage.example_files import example_paths

_MODEL_SUFFIXES = (".toml", ".json", ".csv", ".tsv", ".xlsx", ".xls", ".ods")


def _model(words: list[str], rates: str | None, changes: ModelOptions, junit: bool) -> "db.Model":
    """The model, whose name is taken off `words` if it is there."""
    from deciban.interview.watch.outcomes import model_of_rates

    if rates is not None:
        by_name = named_values(rates.split(","), "--rates")
        with at("--rates"):
            return changes.limited(model_of_rates(by_name, changes.priors()))
    first = words[0] if words else ""
    is_model = first in example_paths() or first.lower().endswith(_MODEL_SUFFIXES)
    if not is_model and (junit or shutil.which(first)):
        return changes.load(str(example_paths()["flaky"]))
    if not words:
        raise DecibanError("Name a model, or give --rates, as in --rates a=0.55,b=0.5.")
    return changes.load(words.pop(0))


def command(
    words: Annotated[
        list[str] | None,
        Argument(
            metavar="[MODEL] [-- COMMAND...]",
            help="A model, which for a command or --junit is flaky unless one is named; then a "
            "command to run for each trial.",
        ),
    ] = None,
    *,
    rates: Annotated[
        str | None,
        Option(metavar="A=P,B=Q", help="Rates of yes, with equal priors, in place of a model."),
    ] = None,
    junit: Annotated[
        list[Path] | None,
        Option(
            metavar="PATH",
            help="A verdict for each test: from the JUnit reports in this file or folder, or "
            "from those that the command writes there. The model is flaky unless one is named.",
        ),
    ] = None,
    fail_on: Annotated[
        list[str] | None,
        Option(
            metavar="ENDING",
            help="Count this as a failure too: an exit status, crash, timeout or any. Repeatable.",
        ),
    ] = None,
    timeout: Annotated[
        float | None, Option(metavar="SECONDS", help="End a trial after this. Default 600.")
    ] = None,
    question: Annotated[
        str | None, Option(metavar="ID", help="The question that outcomes answer.")
    ] = None,
    follow: ForOption = None,
    changes: ModelOptions,
    expectation: Expectation,
    output: Output,
) -> None:
    """Weigh outcomes as they arrive, and stop at the verdict.

    Outcomes come from standard input, one a line, or from a command: exit 0 is yes, 1 is no, and
    anything else aborts unless --fail-on names it. A command is run at most 1,000 times, unless
    --max-questions says otherwise.

    Examples:

    * `deciban watch flaky --expect stable -- true`
    * `deciban watch flaky --fail-on 101 --fail-on timeout -- cargo test`
    * `deciban watch --junit reports/`
    * `deciban watch --junit out.xml -- pytest --junitxml out.xml`
    """
    from deciban.cli import live

    trial, reports = list(words or []), list(junit or [])
    model = _model(trial, rates, changes, bool(reports))
    expected = expectation.expected(model.hypotheses)
    # A shell turns `--junit reports/*.xml` into one value and many arguments.
    while reports and trial and (trial[0].lower().endswith(".xml") or Path(trial[0]).is_dir()):
        reports.append(Path(trial.pop(0)))
    running = given(timeout_s=timeout, fail_on=fail_on)
    if fail_on and not trial:
        raise DecibanError("--fail-on needs a command to run, after --.")
    if reports:
        from deciban.interview.watch.suite import watch_junit

        unused = given(follow=follow, actions=changes.actions, max_cost=changes.max_cost)
        if unused := unused | ({} if trial else given(max_questions=changes.max_questions)):
            flags = listed("--for" if name == "follow" else option(name) for name in unused)
            raise DecibanError(f"{flags} cannot go with --junit here.")
        with live.live_line() as say:
            suite = watch_junit(
                model, reports, trial or None, question, **running,
                progress=lambda share: say(f"Reading reports: {share:.0%}"),
                on_run=lambda so_far: say(so_far.summary),
            )  # fmt: skip
        output.show(suite)
        expectation.exit_for(suite.verdict_against(expected), model.hypotheses)
        return
    db.Case(model).pinned_to(follow)  # a misspelt name is refused before any trial
    with live.live_gauge() as show:
        if trial:
            case = db.rerun(model, trial, question, on_case=show, **running)
        else:
            from deciban.tables.decoding import lines_of

            case = db.watch(model, lines_of(sys.stdin.buffer), question, on_case=show)
    output.show(case.pinned_to(follow))
    expectation.exit_for(case.verdict, model.hypotheses)
