"""Turning a function with annotated parameters into a click command."""

import dataclasses
import inspect
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from types import NoneType, UnionType
from typing import Any, Literal, Union, get_args, get_origin

import click

EXIT_INTERRUPTED = 130


class Option:
    """The annotation of an option. Its flag is the parameter's name unless one is given."""

    def __init__(
        self,
        *flags: str,
        help: str,
        metavar: str | None = None,
        panel: str = "Options",
        min: int | None = None,
        max: int | None = None,
    ) -> None:
        self.flags, self.help, self.metavar, self.panel = flags, help, metavar, panel
        self.min, self.max = min, max


@dataclasses.dataclass(frozen=True, kw_only=True)
class Argument:
    """The annotation of a positional argument."""

    help: str
    metavar: str | None = None
    complete: Callable[..., list[Any]] | None = None


class Command(click.Command):
    """A command that loads what draws its help only when help is wanted."""

    sections: Mapping[str, Sequence[str]]  # the subcommands under each title

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        try:
            return super().parse_args(ctx, args)
        except click.UsageError as error:
            error.ctx = error.ctx or ctx  # click omits it for an option that lacks its value
            raise

    def get_help(self, ctx: click.Context) -> str:
        from deciban.cli.help import help_text

        return help_text(self, ctx)


class Group(Command, click.Group):
    """A command with subcommands."""

    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except KeyboardInterrupt:
            ctx.exit(EXIT_INTERRUPTED)  # left to click, it would not be silent


class _PanelOption(click.Option):
    panel: str  # rich-click lists the option under this title


def _click_type(kind: Any) -> Any:
    if get_origin(kind) is Literal:
        return click.Choice(get_args(kind))
    if get_origin(kind) is tuple:
        return get_args(kind)
    return click.Path(path_type=Path) if kind is Path else kind


def _list_or_none(context: click.Context, parameter: click.Parameter, values: Any) -> Any:
    return list(values) or None


def _click_parameter(parameter: inspect.Parameter) -> click.Parameter:
    name, (kind, declared) = parameter.name, get_args(parameter.annotation)
    if get_origin(kind) in (Union, UnionType):
        (kind,) = set(get_args(kind)) - {NoneType}
    many, required = get_origin(kind) is list, parameter.default is parameter.empty
    settings: dict[str, Any] = {
        "type": _click_type(get_args(kind)[0] if many else kind),
        "required": required,
        "callback": _list_or_none if many else None,
        "metavar": declared.metavar,
        "help": declared.help,
    }
    if not required and parameter.default is not None:
        settings["default"] = parameter.default
    if isinstance(declared, Argument):
        nargs = -1 if many else 1
        return click.Argument([name], nargs=nargs, shell_complete=declared.complete, **settings)
    if declared.min is not None or declared.max is not None:
        settings["type"] = click.IntRange(declared.min, declared.max)
    if kind is bool:
        settings["is_flag"] = True
    flags = declared.flags or ["--" + name.replace("_", "-")]
    shown = settings.get("default", "") != "" and kind is not bool
    option = _PanelOption([*flags, name], multiple=many, show_default=shown, **settings)
    option.panel = declared.panel
    return option


def as_command(
    function: Callable[..., None],
    name: str,
    context_settings: dict[str, Any] | None = None,
    subcommands: Sequence[Command] = (),
) -> Command:
    """The command that calls a function, whose docstring is its help.

    Each parameter is `Annotated` with an `Option` or an `Argument`, or is the `click.Context`, or
    is a dataclass whose fields are options that several commands share.
    """
    parameters: list[inspect.Parameter] = []
    groups: dict[str, type] = {}
    contexts: list[str] = []
    for parameter in inspect.signature(function, eval_str=True).parameters.values():
        kind = parameter.annotation
        if kind is click.Context:
            contexts.append(parameter.name)
        elif isinstance(kind, type) and dataclasses.is_dataclass(kind):
            groups[parameter.name] = kind
            parameters += inspect.signature(kind, eval_str=True).parameters.values()
        else:
            parameters.append(parameter)

    def call(**values: Any) -> None:
        built = {
            key: group(**{f.name: values.pop(f.name) for f in dataclasses.fields(group)})
            for key, group in groups.items()
        }
        function(**values, **built, **dict.fromkeys(contexts, click.get_current_context()))

    settings: dict[str, Any] = {
        "callback": call,
        "params": [_click_parameter(parameter) for parameter in parameters],
        "help": inspect.getdoc(function),
        "context_settings": context_settings,
    }
    command = (
        Group(name, commands=subcommands, invoke_without_command=True, **settings)
        if subcommands
        else Command(name, **settings)
    )
    command.sections = {"Commands": [each.name or "" for each in subcommands]}
    return command
