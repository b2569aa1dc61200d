"""`deciban sequence`: did chance make this sequence?"""

import inspect
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Annotated, Any, get_args

import deciban as db
from deciban.cli import options
from deciban.cli.options import RuleOptions
from deciban.cli.output import Expectation, Output
from deciban.cli.parameters import Argument, Option
from deciban.cli.table_options import TableOptions
from deciban.core.errors import DecibanError
from deciban.core.options import option
from deciban.forensics.finding import Finding
from deciban.forensics.priors import PATTERN_PRIORS, SEQUENCE_PRIORS, ZENITH_PRIORS

_TABLES, _LESSON = "Tables", "The game and the lesson"


def _name(description: str, *flags: str) -> Any:
    return Option(*flags, metavar="COLUMN", help=description, panel=_TABLES)


def _flag(flag: str, description: str, panel: str) -> Any:
    return Option(flag, help=description, panel=panel)


def _value(metavar: str, description: str, panel: str) -> Any:
    return Option(metavar=metavar, help=description, panel=panel)


@dataclass(frozen=True, kw_only=True)
class Layout:
    """Where the sequences are in a table, and whether to rank or to pool them."""

    column: Annotated[str | None, _name("The column of symbols.", "--column", "-c")] = None
    order: Annotated[str | None, _name("Put the rows in this column's order.")] = None
    by: Annotated[str | None, _name("Each group of rows is a sequence; rank them.")] = None
    each_row: Annotated[
        bool, _flag("--each-row", "Each cell is a whole sequence; rank them.", _TABLES)
    ] = False
    label: Annotated[str | None, _name("With --each-row: the name of each row.")] = None
    pool: Annotated[
        bool, _flag("--pool", "Count the patterns in all the sequences instead.", _TABLES)
    ] = False
    length: Annotated[int | None, _value("N", "With --pool: a pattern's length.", _TABLES)] = None


@dataclass(frozen=True, kw_only=True)
class Lesson:
    """The Zenith lesson's settings."""

    zenith: Annotated[
        bool, _flag("--zenith", "How shared habits pass for telepathy (simulated).", _LESSON)
    ] = False
    sent: Annotated[
        str | None, _value("HTHHT", "With --zenith: what is sent, such as BBRBR.", _LESSON)
    ] = None
    listeners: Annotated[int | None, _value("N", "With --zenith: how many guess.", _LESSON)] = None
    seed: Annotated[int | None, _value("N", "With --zenith: the random seed.", _LESSON)] = None


def _job(given: dict[str, Any]) -> tuple[Callable[..., Any], Mapping[str, float]]:
    """The function that the switches ask for, and its priors. They are taken out of `given`."""
    if given.pop("zenith", False):
        return db.zenith, ZENITH_PRIORS
    if given.pop("play", False):
        from deciban.cli.guessing_game import play_game

        return play_game, SEQUENCE_PRIORS
    if "symbols" not in given:
        raise DecibanError("Give some symbols (HTHHT) or a file, or try --play or --zenith.")
    if not ("by" in given or given.pop("each_row", False) or "pool" in given):
        return db.sequence, SEQUENCE_PRIORS
    given["sequences"] = given.pop("symbols")
    if given.pop("pool", False):
        return db.pool_sequences, PATTERN_PRIORS
    return db.rank_sequences, SEQUENCE_PRIORS


def command(
    source: Annotated[
        str | None,
        Argument(metavar="[SYMBOLS|FILE]", help='HTHHT, "3 1 4", or a table ("-" is stdin).'),
    ] = None,
    *,
    alphabet: Annotated[
        str | None,
        Option(metavar="SYMBOLS", help="HT, red,black or 1-6. By default, the symbols seen."),
    ] = None,
    play: Annotated[
        bool, _flag("--play", "Type random keys while deciban predicts the next.", _LESSON)
    ] = False,
    layout: Layout,
    lesson: Lesson,
    rule: RuleOptions,
    reading: TableOptions,
    expectation: Expectation,
    output: Output,
) -> None:
    """Weigh chance against theories of how a sequence came about.

    The theories are biased, sticky, alternating, patterned and habitual. The running evidence is
    safe to stop at any time.

    Example: deciban sequence HTHHTHTTHTHTHHTHTTHTHTHHTHTHTTHTHHTHTHTT
    """
    given = options.given(
        symbols=source, alphabet=alphabet, play=play, **vars(layout), **vars(lesson)
    )
    job, priors = _job(given)
    takes = inspect.signature(job).parameters
    more = get_args(takes["options"].annotation)[0].__annotations__ if "options" in takes else {}
    if spare := [name for name in (*given, *reading.keywords()) if name not in {*takes, *more}]:
        named = "SYMBOLS" if spare[0] == "symbols" else option(spare[0])
        raise DecibanError(f"{named} has no use with these options. Leave it out, or see --help.")
    theories = list(priors)
    expected = expectation.expected(theories)
    given |= {"prior": rule.priors(), "threshold_db": rule.thresholds(theories)}
    output.show(result := job(**given, **reading.keywords()))
    verdict = result.verdict if isinstance(result, Finding) else result.verdict_against(expected)
    expectation.exit_for(verdict, theories)
