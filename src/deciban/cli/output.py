"""Showing a result, and the exit status that reports its verdict."""

import json
import sys
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated

from deciban.cli.parameters import Option
from deciban.core.errors import at
from deciban.core.labels import find_name
from deciban.core.result import Result

EXIT_OTHER_VERDICT = 1
EXIT_NO_VERDICT = 3


@dataclass(frozen=True, kw_only=True)
class JsonOption:
    """The choice between text and JSON."""

    as_json: Annotated[bool, Option("--json", help="Print the result as JSON.")] = False

    def show(self, result: Result, saved_as: Path | None = None) -> None:
        """Print the result, and for a person where it was saved."""
        if self.as_json:
            with suppress(BrokenPipeError):  # a reader that has seen enough
                print(json.dumps(result.to_dict(), indent=2, allow_nan=False))
        else:
            from deciban.views.blocks import Paragraph
            from deciban.views.describe import describe
            from deciban.views.terminal import print_blocks

            saved = [Paragraph(f"Saved as {saved_as}.")] if saved_as else []
            print_blocks([*describe(result), *saved])


@dataclass(frozen=True, kw_only=True)
class Output(JsonOption):
    """Where a result goes: the terminal, and perhaps a chart and a report."""

    plot: Annotated[
        Path | None, Option(metavar="FILE", help="Save the charts as .png, .svg or .html.")
    ] = None
    report: Annotated[
        Path | None, Option(metavar="FILE.html", help="Save one self-contained page.")
    ] = None

    def __post_init__(self) -> None:
        # Better now than after an interview or a long run.
        if self.plot or self.report:
            from deciban.views.export import check_targets

            check_targets(self.plot, self.report)

    def show(self, result: Result, saved_as: Path | None = None) -> None:
        """Print the result, then write the files that were asked for."""
        super().show(result, saved_as)
        if self.plot:
            from deciban.views.export import save_plot

            save_plot(result, self.plot)
        if self.report:
            from deciban.views.export import save_report

            save_report(result, self.report)


@dataclass(frozen=True, kw_only=True)
class Expectation:
    """The verdict that a script is waiting for."""

    expect: Annotated[
        str | None,
        Option(metavar="NAME", help="Exit 0 for this verdict, 1 for another, 3 for none."),
    ] = None

    def expected(self, hypotheses: Sequence[str]) -> str | None:
        """The hypothesis expected. Call it before slow work, to refuse a misspelt name early."""
        with at("--expect"):
            return None if self.expect is None else find_name(self.expect, hypotheses, "hypothesis")

    def exit_for(self, verdict: str | None, hypotheses: Sequence[str]) -> None:
        """End with the status that reports the verdict, if one was expected."""
        if (expected := self.expected(hypotheses)) is not None and verdict != expected:
            sys.exit(EXIT_NO_VERDICT if verdict is None else EXIT_OTHER_VERDICT)
