"""Write commands.md and api.md from the help texts and docstrings."""

import dataclasses
import inspect
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import Any, get_args, is_typeddict

import deciban as db
from deciban.cli.app import build_app
from deciban.tables.options import Reading

NOTICE = "<!-- Written by generate_reference.py. -->"
SHARED_BY = 4


def _commands(group: Any, prefix: str = "") -> Iterator[tuple[str, Any]]:
    for name, command in group.commands.items():
        yield prefix + name, command
        if hasattr(command, "commands"):
            yield from _commands(command, f"{name} ")


def _row(parameter: Any) -> str:
    if parameter.param_type_name == "argument":
        name = (parameter.metavar or parameter.name).upper()
    else:
        name = " ".join([*parameter.opts, *filter(None, [parameter.metavar])])
    default = parameter.to_info_dict()["default"]
    shown = f" Default: {default}." if default else ""
    return "| `{}` | {} |".format(
        *(c.replace("|", "\\|") for c in (name, f"{parameter.help or ''}{shown}"))
    )


def _option(row: str) -> str:
    return row.split("`")[1].split()[0]


def commands_page() -> str:
    commands = dict(_commands(build_app()))
    rows = {name: list(map(_row, command.params)) for name, command in commands.items()}
    times = Counter(row for each in rows.values() for row in each if row.startswith("| `-"))
    # An option that means two things is shared only in its commoner sense.
    commonest = {_option(row): row for row, _ in reversed(times.most_common())}
    shared = [row for row in times if times[row] >= SHARED_BY and commonest[_option(row)] == row]
    lines = [
        f"# Commands\n\n{NOTICE}\n",
        "`deciban --install-completion` sets up shell completion, and `--version` prints the "
        "version.\n",
        "## Shared options\n\n| option | meaning |\n|---|---|",
        *shared,
    ]
    for name, command in commands.items():
        lines.append(f"\n## {name}\n\n{inspect.cleandoc(command.help or '')}")
        if own := [row for row in rows[name] if row not in shared]:
            lines += ["\n| argument | meaning |\n|---|---|", *own]
        if also := [_option(row) for row in rows[name] if row in shared]:
            lines.append(f"\nAlso: {', '.join(f'`{option}`' for option in also)}.")
    return "\n".join(lines) + "\n"


def _signature(name: str, function: Any) -> str:
    def bare(parameter: inspect.Parameter) -> inspect.Parameter:
        default = None if inspect.isfunction(parameter.default) else parameter.default
        return parameter.replace(annotation=parameter.empty, default=default)

    parameters = list(inspect.signature(function).parameters.values())
    groups = get_args(parameters[-1].annotation) if parameters else ()
    if groups and is_typeddict(groups[0]) and "encoding" in (keys := groups[0].__annotations__):
        last, own = parameters.pop(), [key for key in keys if key not in Reading.__annotations__]
        parameters += [inspect.Parameter(key, last.KEYWORD_ONLY, default=None) for key in own]
        parameters.append(last.replace(name="reading"))
    return f"`{name}{inspect.Signature([bare(p) for p in parameters if p.name != 'self'])}`"


def _prose(thing: Any) -> str:
    return (inspect.getdoc(thing) or "").split(">>>")[0].strip()


def _members(kind: type) -> Iterator[str]:
    if dataclasses.is_dataclass(kind):
        names = [f"`{f.name}`" for f in dataclasses.fields(kind) if f.name[0] != "_"]
        yield f"\nFields: {', '.join(names)}.\n"
    for name in PUBLIC_MEMBERS.get(kind.__name__, "").split():
        member = getattr(kind, name)
        title = _signature(name, member) if callable(member) else f"`{name}`"
        yield f"- {title}: {' '.join(_prose(member).split())}"


PUBLIC_MEMBERS = {
    "Case": "observe skip undo revise next_question open_questions asking_on outlook value_of "
    "with_prior pinned_to posterior kind_posterior evidence_db interval_db threshold_db verdict "
    "leader status action expected_loss decision summary caveats ledger answers questions_asked "
    "questions_left cost surprising vetoes to_dict from_dict",
    "Model": "from_dict to_dict replace hypotheses priors threshold_db",
    "Casebook": "add get answer undo revise ask_on finish reopen confirm relabel delete cases "
    "table export",
    "Flowchart": "cut for_paper",
    "Ledger": "prior_db rows weights_db",
}


def api_page() -> str:
    lines = [
        f"# Python API\n\n{NOTICE}\n",
        "After `import deciban as db`. Every result has `to_dict()` and displays in a notebook. "
        "`progress` takes a function of the share done. `help()` on a function shows an example. "
        "See also [`deciban.web.create_app`](web.md) and "
        "[`deciban.sklearn.EvidenceClassifier`](guides/learn-from-data.md#score).",
    ]
    things = {name: getattr(db, name) for name in sorted(db.__all__, key=str.lower)}
    lines.append("\n## Functions")
    for name, thing in things.items():
        if inspect.isfunction(thing):
            lines.append(f"\n### {name}\n\n{_signature(name, thing)}\n\n{_prose(thing)}")
    lines.append("\n## Classes")
    for name, thing in things.items():
        if inspect.isclass(thing):
            members = "\n".join(_members(thing)).strip()
            lines.append(f"\n### {name}\n\n{_prose(thing)}\n\n{members}".rstrip())
    return "\n".join(lines) + "\n"


PAGES = {"commands.md": commands_page, "api.md": api_page}

if __name__ == "__main__":
    for file, page in PAGES.items():
        Path(__file__).with_name(file).write_text(page(), encoding="utf-8")
