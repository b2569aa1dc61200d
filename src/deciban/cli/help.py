"""Help and usage errors, drawn by rich-click, which is too slow to import for every command."""

import copy
import sys
from typing import Any

import click
import rich_click

from deciban.cli.parameters import Command

_LOOK: dict[str, Any] = {
    "text_markup": "markdown",
    "padding_helptext_first_line": (0, 0, 1, 0),
    "show_arguments": True,
    "options_table_column_types": ["required", "opt_long", "opt_short", "metavar", "help"],
    "commands_before_options": False,
}


def _as_typed(parameter: click.Parameter) -> click.Parameter:
    """An argument listed as the usage line shows it, and not by its name in Python."""
    if isinstance(parameter, click.Argument) and parameter.metavar:
        parameter = copy.copy(parameter)
        parameter.opts = [str(parameter.metavar)]
    return parameter


def _drawable(command: Command, context: click.Context) -> rich_click.RichContext:
    """The context of a twin of the command that rich-click can draw."""
    twin: rich_click.RichCommand
    settings: dict[str, Any] = {"params": command.params, "help": command.help}
    if isinstance(command, click.Group):
        twin = rich_click.RichGroup(
            name=command.name,
            commands=command.commands,
            subcommand_metavar=command.subcommand_metavar,
            **settings,
        )
        for title, section in command.sections.items():
            twin.add_panel(rich_click.RichCommandPanel(title, commands=list(section)))
    else:
        settings["params"] = [_as_typed(parameter) for parameter in command.params]
        twin = rich_click.RichCommand(command.name, **settings)
        if arguments := [p.name for p in command.params if isinstance(p, click.Argument)]:
            twin.add_panel(
                rich_click.RichOptionPanel(
                    "Arguments", options=arguments, column_types=["required", "opt_long", "help"]
                )
            )
        twin.add_panel(rich_click.RichOptionPanel("Options"))  # or it would come last
    return rich_click.RichContext(
        twin,
        info_name=context.command_path,
        help_option_names=context.help_option_names,
        rich_help_config=_LOOK,
    )


def help_text(command: Command, context: click.Context) -> str:
    """The help of a command, in panels."""
    return _drawable(command, context).get_help()


def print_usage_error(error: click.UsageError) -> None:
    """Show what is wrong with a command line, and how to get help."""
    context = error.ctx
    if context is None or not isinstance(context.command, Command):
        error.show()
        return
    error.ctx = _drawable(context.command, context)
    formatter = error.ctx.make_formatter(error_mode=True)
    formatter.write_error(error)
    print(formatter.getvalue(), end="", file=sys.stderr)
