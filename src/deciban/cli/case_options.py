"""The options of the commands that take many cases from a table or a casebook."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import Annotated, Any

import deciban as db
from deciban.cli.options import UnknownOption
from deciban.cli.parameters import Argument, Option

CasesArgument = Annotated[
    str,
    Argument(help="A table with a row for each case, or a casebook; - is standard input."),
]


@dataclass(frozen=True, kw_only=True)
class CaseOptions:
    """Which cases to take, and how much each row counts."""

    weight: Annotated[
        str | None, Option(metavar="COL", help="Counts of identical rows, or survey weights.")
    ] = None
    survey_weights: Annotated[
        bool, Option("--survey-weights", help="Whole-number weights are not counts.")
    ] = False
    models: Annotated[
        list[str] | None,
        Option(
            "--model", metavar="TITLE", help="Take a casebook's cases of this title. Repeatable."
        ),
    ] = None
    unknown: UnknownOption = "error"
    long: Annotated[bool, Option("--long", help="Read (case, question, answer) rows.")] = False

    def keywords(self) -> dict[str, Any]:
        """The library's arguments."""
        return vars(self) | {"models": self.models or ()}

    @staticmethod
    def titled(model: "db.Model", source: str) -> "db.Model":
        """A model under the name that a casebook knows it by."""
        return model if model.name else replace(model, name=Path(source).stem)
