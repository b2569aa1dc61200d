"""Options that `proportion`, `ab`, `means` and `counts` share."""

import re
import sys
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager, nullcontext
from dataclasses import dataclass, fields
from functools import partial
from pathlib import Path
from typing import Annotated, Any, Literal

from deciban.cli.options import RuleOptions, given
from deciban.cli.output import Expectation, Output
from deciban.cli.parameters import Option
from deciban.cli.table_options import TableOptions
from deciban.core.errors import DecibanError, listed, quoted
from deciban.core.numbers import parse_number
from deciban.core.result import Result
from deciban.core.weighing import Weighing

# Lets a negative number through as an argument, so that it gets a message of its own.
CONTEXT_SETTINGS = {"ignore_unknown_options": True}

file_option = partial(Option, panel="From a file")
order_option = partial(Option, panel="As data arrives")
plan_option = partial(Option, panel="Planning a study")

_THOUSANDS = re.compile(r"[1-9]\d{0,2}(,\d{3})+")

Alternative = Annotated[
    Literal["two-sided", "greater", "less"] | None,
    Option(help="greater: the first (or the rate) is above the second (or the null)."),
]
Margin = Annotated[
    str | None,
    Option(
        metavar="PERCENT", help="What null must rule out, relative to what is stated. Default 1%."
    ),
]
Success = Annotated[
    str | None,
    file_option(metavar="VALUE", help="The value that counts as a success, if not yes, true or 1."),
]
Failure = Annotated[
    list[str] | None,
    file_option(
        metavar="VALUE", help='A value that counts against: "" for blank, "*" for all others.'
    ),
]
Independent = Annotated[
    bool,
    file_option(
        "--independent", help="Take the rows as they are, whatever other columns or rows show."
    ),
]
Unit = Annotated[
    str | None, file_option(metavar="COL", help="The users or subjects, who each count once.")
]
Order = Annotated[
    str | None,
    order_option(
        metavar="COL", help="Follow the evidence in this column's order: daily, for dates."
    ),
]
Sequential = Annotated[
    bool, order_option("--sequential", help="Follow the evidence through the rows, in file order.")
]
Every = Annotated[int | None, order_option(metavar="N", help="Look after every N observations.")]
Trials = Annotated[
    str | None,
    file_option(metavar="COL", help="The trials in each row, where --column counts successes."),
]


def refuse(options: Mapping[str, Any], reason: str) -> None:
    """Refuse options that would otherwise be ignored."""
    if options:
        flags = listed(f"--{name.replace('_', '-')}" for name in options)
        raise DecibanError(f"{flags} {reason}.")


def words_in(texts: Sequence[str]) -> list[str]:
    """The items of lists written with commas or spaces."""
    return [word for text in texts for word in re.split(r"\s*[,;]\s*|\s+", text.strip()) if word]


def typed_counts(arguments: Sequence[str]) -> list[Any]:
    """Counts written as 60 100, as 60/100, or with thousands marks."""
    words = [word for argument in arguments for word in argument.split("/")]
    return [word.replace(",", "") if _THOUSANDS.fullmatch(word) else word for word in words]


def _is_numeric(argument: str) -> bool:
    try:
        for word in words_in([argument.rpartition("=")[2].replace("/", " ")]):
            parse_number(word)
    except DecibanError:
        return argument.lower() == "nan"
    return True


@dataclass(frozen=True, kw_only=True)
class Verdict(RuleOptions, Expectation, Output):
    """The decision rule, and what to do with the result."""

    compare_p: Annotated[
        bool,
        Option("--compare-p", help="Add the p-value, and how often peeking at it misleads."),
    ] = False

    def settings(self, hypotheses: Sequence[str]) -> dict[str, Any]:
        """The library's arguments for the rule."""
        self.expected(hypotheses)
        levels = self.threshold or []
        is_for_all = len(levels) == 1 and "=" not in levels[0]
        thresholds = levels[0] if is_for_all else self.thresholds(hypotheses)
        return given(prior=self.priors(), threshold_db=thresholds, compare_p=self.compare_p)

    def finish(self, result: Result) -> None:
        """Show the result, and end with the status that reports its verdict."""
        self.show(result)
        if isinstance(result, Weighing):
            self.exit_for(result.verdict, result.rule.names)


@dataclass(frozen=True, kw_only=True)
class Units:
    """Which rows are one user's."""

    unit: Unit = None
    independent: Independent = False


@dataclass(frozen=True, kw_only=True)
class Grouping(Units):
    """Which rows belong to which group, and what to adjust for."""

    by: Annotated[str | None, file_option(metavar="COL", help="The column of groups.")] = None
    control: Annotated[
        str | None,
        file_option(
            metavar="NAME",
            help="The first group (A). By default one named control, or the first by name.",
        ),
    ] = None
    treatment: Annotated[
        str | None,
        file_option(metavar="NAME", help="The one group (B) to set against it, if not all."),
    ] = None
    covariate: Annotated[
        str | None, file_option(metavar="COL", help="A measure from before the test, to cut noise.")
    ] = None
    strata: Annotated[
        str | None, file_option(metavar="COL", help="Compare groups within each value of this.")
    ] = None


@dataclass(frozen=True, kw_only=True)
class Data(TableOptions):
    """Where the observations come from: a file, a stream, or a simulation."""

    column: Annotated[list[str] | None, file_option(metavar="COL", help="The column to weigh.")] = (
        None
    )
    sequential: Sequential = False
    order: Order = None
    watch: Annotated[
        bool,
        order_option(
            "--watch", help="Read standard input, or the file, and stop at the first verdict."
        ),
    ] = False
    every: Every = None
    plan: Annotated[
        bool, plan_option("--plan", help="Simulate studies: how long they run and how they end.")
    ] = False
    cap: Annotated[
        int | None, plan_option(metavar="N", help="The most observations, in all groups together.")
    ] = None
    power: Annotated[
        str | None,
        plan_option(
            metavar="P", help="Find the cap at which this share ends right. 80% without --cap."
        ),
    ] = None
    runs: Annotated[
        int | None, plan_option(metavar="N", help="Studies to simulate. Default 10,000.")
    ] = None
    seed: Annotated[
        int | None, plan_option(metavar="N", help="The same seed gives the same plan.")
    ] = None

    def source(
        self,
        arguments: Sequence[str],
        verdict: Verdict,
        for_file: Mapping[str, Any],
        for_plan: Mapping[str, Any],
    ) -> Literal["plan", "file", "numbers"]:
        """What is to be weighed. Options that belong to another source are refused."""
        for argument in arguments:
            if re.match(r"--|-[a-zA-Z]$", argument):
                raise DecibanError(f"There is no option {quoted(argument)}. See --help.")
        reading = dict(for_file) | given(
            column=self.column or None, sequential=self.sequential, order=self.order,
            watch=self.watch, **{f.name: getattr(self, f.name) for f in fields(TableOptions)},
        )  # fmt: skip
        if self.plan:
            if arguments:
                raise DecibanError(f"--plan simulates its data. Leave out {quoted(arguments[0])}.")
            unused = reading | given(expect=verdict.expect, compare_p=verdict.compare_p)
            refuse(unused, "cannot go with --plan")
            return "plan"
        planning = given(cap=self.cap, power=self.power, runs=self.runs, seed=self.seed)
        refuse(planning | dict(for_plan), "can only go with --plan")
        if (self.watch and not arguments) or (len(arguments) == 1 and _names_file(arguments[0])):
            return "file"
        refuse(reading | given(every=self.every), "can only go with one file of rows")
        return "numbers"

    def planning(self) -> dict[str, Any]:
        """The library's arguments for a plan."""
        return given(
            cap=self.cap, power=self.power, every=self.every, runs=self.runs, seed=self.seed
        )

    def weigh(
        self,
        from_table: Callable[..., Result],
        arguments: Sequence[str],
        *,
        grouped: bool = True,
        **options: Any,
    ) -> Result:
        """Call a library function on the file or stream."""
        path = arguments[0] if arguments else "-"
        options |= given(
            column=self.column or None, sequential=self.sequential, order=self.order,
            every=self.every, watch=self.watch,
        )  # fmt: skip
        if not self.watch or (path != "-" and not Path(path).is_fifo()):
            return from_table(path, **options, **self.keywords())
        from deciban.tables.reading.streams import stream_tables

        # Without --column there is no header: a line is a value, a group and a value, or a pair.
        paired = options.get("paired", False)
        cells = ["A", "B"] if paired else ["group", "value"] if grouped else ["value"]
        with nullcontext(sys.stdin.buffer) if path == "-" else Path(path).open("rb") as stream:
            names, tables = stream_tables(stream, [] if self.column else cells, self.keywords())
            if names:
                named = ("by", "trials", "unit", "covariate")
                refuse({name: 1 for name in named if name in options}, "needs --column")
                by_group = names == ["group", "value"]
                options |= {"by": "group", "column": "value"} if by_group else {"column": names}
            with _live_weight() as on_look:
                return from_table(tables, on_look=on_look, **options)


def _names_file(argument: str) -> bool:
    return argument == "-" or not _is_numeric(argument)


@contextmanager
def _live_weight() -> Iterator[Callable[[int, float], None]]:
    """A line on a terminal's standard error that follows the evidence, and then vanishes."""
    from deciban.core.phrases import counted, db_text
    from deciban.views.terminal import make_console

    with make_console(stderr=True).status("Waiting for data") as status:
        yield lambda size, weight_db: status.update(
            f"{counted(size, 'observation')}: {db_text(weight_db)} for an effect"
        )
