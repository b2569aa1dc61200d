"""Options for priors, thresholds and models."""

import glob
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any, Literal

import deciban as db
from deciban.cli.parameters import Argument, Option
from deciban.core.errors import DecibanError, quoted
from deciban.core.stopping import Thresholds
from deciban.storage.example_files import example_paths

Seed = Annotated[int, Option(metavar="N", min=0, help="The same seed gives the same result.")]


def given(**options: Any) -> dict[str, Any]:
    """The options that were set, so that the library's defaults stand for the rest."""
    return {
        name: value for name, value in options.items() if value is not None and value is not False
    }


def named_values(pairs: Sequence[str], option: str) -> dict[str, str]:
    """The names and values of a repeatable NAME=VALUE option."""
    values: dict[str, str] = {}
    for pair in pairs:
        name, equals, value = pair.rpartition("=")
        if not equals:
            raise DecibanError(f"{option} takes NAME=VALUE, not {quoted(pair)}.")
        if name.strip() in values:
            raise DecibanError(f"{option} sets {quoted(name)} twice. Keep one.")
        values[name.strip()] = value
    return values


def for_all_or_each(
    pairs: Sequence[str], names: Sequence[str], option: str
) -> dict[str, str] | None:
    """The values of a repeatable [NAME=]VALUE option; one without a name is for all the others."""
    if not pairs:
        return None
    bare = [pair for pair in pairs if "=" not in pair]
    if len(bare) > 1:
        raise DecibanError(f"{option} is given twice without a name. Write NAME={bare[1]}.")
    named = named_values([pair for pair in pairs if "=" in pair], option)
    return (dict.fromkeys(names, bare[0]) if bare else {}) | named


@dataclass(frozen=True, kw_only=True)
class RuleOptions:
    """Changes to priors and thresholds."""

    prior: Annotated[
        list[str] | None,
        Option(metavar="NAME=P", help="Set a prior; the others share the rest. Repeatable."),
    ] = None
    threshold: Annotated[
        list[str] | None,
        Option(
            metavar="[NAME=]DB",
            help="The evidence for a verdict: 20 (dB), 95% or 19:1. Repeatable.",
        ),
    ] = None

    def priors(self) -> dict[str, str] | None:
        """The `prior` argument of the library."""
        return named_values(self.prior, "--prior") if self.prior else None

    def thresholds(self, hypotheses: Sequence[str]) -> Thresholds:
        """The `threshold_db` argument of the library."""
        return for_all_or_each(self.threshold or (), hypotheses, "--threshold")


@dataclass(frozen=True, kw_only=True)
class ModelOptions(RuleOptions):
    """Changes to a model, for this run only."""

    max_questions: Annotated[
        int | None, Option(metavar="N", help="Ask at most this many questions.")
    ] = None
    max_cost: Annotated[
        float | None, Option(metavar="C", help="Spend at most this much on questions.")
    ] = None

    actions: Annotated[
        Path | None,
        Option(metavar="FILE", help="Actions, with the loss of each under each hypothesis."),
    ] = None
    ask_all: Annotated[
        bool,
        Option("--ask-all", help="Never settle: ask until a verdict or the last question."),
    ] = False

    def load(self, source: str) -> "db.Model":
        """The model at a path, or a shipped example, with these changes."""
        return self.limited(db.load(source, prior=self.priors()))

    def limited(self, model: "db.Model") -> "db.Model":
        """A model with these thresholds, budgets and actions."""
        return model.replace(**self.rule(model.hypotheses))

    def rule(self, hypotheses: Sequence[str]) -> dict[str, Any]:
        """The keywords of `Model.replace` for all but the priors."""
        return {
            "threshold_db": self.thresholds(hypotheses),
            "max_questions": self.max_questions,
            "max_cost": self.max_cost,
            "actions": self.actions and db.load_actions(self.actions),
            "settle": False if self.ask_all else None,
        }


def _model_names(context: object, parameter: object, incomplete: str) -> list[str]:
    """Shipped examples and paths, for shell completion."""
    files = sorted(glob.glob(glob.escape(incomplete) + "*"))  # noqa: PTH207
    return [name for name in example_paths() if name.startswith(incomplete)] + files


MODEL_ARGUMENT = Argument(
    metavar="MODEL",
    help="A model file, or the name of a shipped example.",
    complete=_model_names,
)
ModelArgument = Annotated[str, MODEL_ARGUMENT]
AnswersArgument = Annotated[
    list[str] | None,
    Argument(
        metavar="[QUESTION=ANSWER]...",
        help="Such as q1=no, spin=red@5 (five times) or q1=yes:0.8,no:0.2 (unsure).",
    ),
]
UnknownOption = Annotated[
    Literal["error", "skip"],
    Option(help="Refuse an answer that the model does not know, or treat it as missing."),
]
ForOption = Annotated[
    str | None,
    Option("--for", metavar="HYPOTHESIS", help="Follow this hypothesis, whoever leads."),
]
OrderOption = Annotated[
    Literal["best", "file"],
    Option(help="Ask the most telling question first, or keep the table's order."),
]


@dataclass(frozen=True, kw_only=True)
class LabelOptions:
    """Where a table of cases has its truth and its weights."""

    label: Annotated[str, Option(metavar="COL", help="The column that holds the truth.")]
    weight: Annotated[
        str | None, Option(metavar="COL", help="Counts of identical rows, or survey weights.")
    ] = None
    survey_weights: Annotated[
        bool, Option("--survey-weights", help="Whole-number weights are not counts.")
    ] = False
