"""The `deciban` command: which commands there are, and how failures end."""

import gc
import io
import os
import signal
import sys
from collections.abc import Sequence
from importlib import import_module
from typing import Annotated, NoReturn

import click

import deciban
from deciban.cli.flags import as_flag
from deciban.cli.parameters import EXIT_INTERRUPTED, Command, Option, as_command
from deciban.core.errors import DecibanError
from deciban.core.options import options_spelt

COMMANDS = {
    "Weigh evidence": ("ask", "weigh", "watch", "explain", "serve", "cases"),
    "Work on a model": ("examples", "check", "plan", "flowchart", "shorten"),
    "Tables of cases": ("fit", "backtest", "score", "update", "prevalence"),
    "Bayes factors": ("proportion", "ab", "means", "counts", "contingency", "correlation"),
    "Made up, or chance?": ("digits", "sequence"),
    "Units": ("convert",),
}
EXIT_BAD_INPUT = 2


def _root(
    context: click.Context,
    version: Annotated[bool, Option(help="Show the version.")] = False,
    install_completion: Annotated[
        bool, Option(help="Install completion for the current shell.")
    ] = False,
    show_completion: Annotated[
        bool, Option(help="Show completion for the current shell, to copy it or change it.")
    ] = False,
) -> None:
    """Decide between hypotheses from evidence that arrives a piece at a time.

    Try: deciban ask voight-kampff
    """
    if version:
        print(f"deciban {deciban.__version__}")
    elif install_completion or show_completion:
        from deciban.cli import completion

        if install_completion:
            path = completion.install(context.command)
            print(f"Saved as {path}. Completion starts in the next terminal that you open.")
        else:
            print(completion.script(context.command))
    elif context.invoked_subcommand is None:
        click.echo(context.get_help())
        context.exit(EXIT_BAD_INPUT)
    else:
        return
    context.exit()


def _load(name: str) -> Command:
    """A command's module holds a function `command`, and may hold click `CONTEXT_SETTINGS` and
    a list of `SUBCOMMANDS`.
    """
    module = import_module(f"deciban.cli.commands.{name}")
    settings = getattr(module, "CONTEXT_SETTINGS", None)
    return as_command(module.command, name, settings, getattr(module, "SUBCOMMANDS", ()))


def build_app(first_argument: str = "") -> Command:
    """The application. If the first argument names a command, only that one is loaded."""
    names = [name for panel in COMMANDS.values() for name in panel]
    commands = [_load(name) for name in ([first_argument] if first_argument in names else names)]
    app = as_command(_root, "deciban", {"help_option_names": ["-h", "--help"]}, commands)
    app.sections = COMMANDS
    return app


def _fail(message: str) -> NoReturn:
    from deciban.views.blocks import harmless

    print(f"Error: {harmless(message)}", file=sys.stderr)
    sys.exit(EXIT_BAD_INPUT)


def run(arguments: Sequence[str]) -> None:
    """Run one command line. It ends by raising `SystemExit`."""
    try:
        with options_spelt(as_flag):
            app = build_app(arguments[0] if arguments else "")
            sys.exit(app.main(list(arguments), prog_name="deciban", standalone_mode=False))
    except click.UsageError as error:
        from deciban.cli.help import print_usage_error

        print_usage_error(error)
        sys.exit(EXIT_BAD_INPUT)
    except (click.Abort, KeyboardInterrupt) as error:
        if isinstance(error.__cause__, EOFError):
            _fail("The input ended early.")
        sys.exit(EXIT_INTERRUPTED)
    except DecibanError as error:
        _fail(str(error))
    except OSError as error:
        place = f"{error.filename}: " if error.filename else ""
        _fail(f"{place}{error.strerror or error}.")
    except MemoryError:
        _fail("There is not enough memory for this input.")


def main() -> None:
    """The entry point."""
    # Imports make many objects and no garbage, so frequent collections only slow the start.
    gc.set_threshold(400_000)
    # By default NumPy's idle threads spin for long enough to take a core from Polars. A watched
    # command gets its environment unchanged.
    if "watch" not in sys.argv:
        os.environ.setdefault("OPENBLAS_THREAD_TIMEOUT", "18")
    # Text in a model must not crash a terminal or a pipe that has a narrow encoding.
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    # Ending through an exception lets half-written files be removed.
    signal.signal(signal.SIGTERM, lambda number, frame: sys.exit(128 + number))
    try:
        run(sys.argv[1:])
    finally:
        gc.freeze()  # nor is there any need for one on the way out
        try:
            sys.stdout.flush()
        except OSError as error:
            # Otherwise the interpreter tries again on its way out, and prints a traceback.
            os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
            if not isinstance(error, BrokenPipeError):
                _fail(f"The output could not be written: {error.strerror}.")
