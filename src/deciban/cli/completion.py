"""Shell completion: click's script for the user's shell, and the place where it goes."""

import subprocess
from pathlib import Path

import click
import shellingham
from click.shell_completion import get_completion_class

from deciban.core.errors import DecibanError


def _shell() -> str:
    try:
        return str(shellingham.detect_shell()[0])
    except shellingham.ShellDetectionFailure:
        raise DecibanError("Run this from bash, zsh, fish or PowerShell.") from None


def script(app: click.Command) -> str:
    """The completion script for the shell that started this program."""
    shell = _shell()
    completion = get_completion_class("powershell" if shell == "pwsh" else shell)
    if completion is None:
        raise DecibanError(f"Completion is for bash, zsh, fish and PowerShell, not {shell}.")
    return completion(app, {}, "deciban", "_DECIBAN_COMPLETE").source()


def _add_line(path: Path, line: str) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    if not path.exists() or line.encode() not in path.read_bytes():
        with path.open("a", encoding="utf-8") as file:
            file.write(f"\n{line}\n")


def install(app: click.Command) -> Path:
    """Save the script, and have the shell load it when it starts."""
    source, shell, home = script(app), _shell(), Path.home()
    if shell == "bash":
        path = home / ".bash_completions/deciban.sh"
        _add_line(home / ".bashrc", f"source '{path}'")
    elif shell == "zsh":
        path = home / ".zfunc/_deciban"
        _add_line(home / ".zshrc", "fpath+=~/.zfunc; autoload -Uz compinit; compinit")
    elif shell == "fish":
        path = home / ".config/fish/completions/deciban.fish"
    else:
        ask = "[Console]::OutputEncoding = [Text.Encoding]::UTF8; $PROFILE"
        told = subprocess.run([shell, "-NoProfile", "-Command", ask], capture_output=True)
        if told.returncode or not (profile := told.stdout.decode("utf-8-sig").strip()):
            raise DecibanError("Add the output of --show-completion to your PowerShell profile.")
        path = Path(profile).with_name("deciban-completion.ps1")
        _add_line(Path(profile), f'. "$PSScriptRoot/{path.name}"')
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(source, encoding="utf-8")
    return path
