"""What every command has in common: start-up, help, usage errors and completion."""

import subprocess
import sys

import pytest
import shellingham

import deciban as db

PARSERS = {"pydantic", "typer", "rich_click", "shellingham"}


@pytest.fixture
def table(tmp_path):
    path = tmp_path / "table.csv"
    amounts = (f"{i**3 * 7919 % 100_003 / 100:.2f}" for i in range(1, 200))
    path.write_text("amount,run\n" + "".join(f"{amount},yes\n" for amount in amounts))
    return path


def imported_by(line, table):
    words = [table if word == "TABLE" else word for word in line.split()]
    done = subprocess.run(
        [sys.executable, "-X", "importtime", "-m", "deciban", *words],
        capture_output=True,
        text=True,
        check=True,
    )
    packages = {row.rpartition("|")[2].strip().split(".")[0] for row in done.stderr.splitlines()}
    assert "click" in packages
    return packages


@pytest.mark.parametrize("line", ["convert 3dB", "digits TABLE -c amount", "score flaky TABLE"])
def test_a_command_loads_no_slow_parser(table, line):
    assert not imported_by(line, table) & {*PARSERS, "tomlkit"}


@pytest.mark.parametrize("line", ["convert 3dB", "digits TABLE -c amount", "score flaky TABLE"])
def test_json_is_printed_without_rich(table, line):
    assert "rich" not in imported_by(f"{line} --json", table)


def test_version_and_bare_call(cli):
    assert cli("--version").out == f"deciban {db.__version__}\n"
    bare = cli()
    assert (bare.code, bare.out) == (2, cli("-h").out)
    assert "Bayes factors" in bare.out


def test_help_has_panels_and_shows_arguments_as_they_are_typed(cli):
    general, reading = cli("score", "-h").out.split("Reading the file")
    assert ("--sheet" in general, "--sheet" in reading) == (False, True)
    watch = cli("watch", "-h").out
    assert watch.count("[MODEL] [-- COMMAND...]") == 2
    assert "WORDS" not in watch


@pytest.mark.parametrize(
    ("line", "complaint"),
    [
        ("scor", "Did you mean 'score'?"),
        ("convert", "Missing argument"),
        ("digits x --colum y", "'--column'"),
        ("plan flaky --runs", "requires an argument"),
        ("plan flaky --seed -1", "x>=0"),
        ("plan flaky --order worst", "'best', 'file'"),
        ("fit x.csv", "Missing option '--label'"),
        ("cases show one", "deciban cases show -h"),
    ],
)
def test_a_usage_error_says_what_is_wrong_and_where_help_is(cli, line, complaint):
    ran = cli(*line.split())
    assert (ran.code, ran.out) == (2, "")
    assert complaint in ran.err
    assert "-h' for help" in ran.err


def test_models_are_completed(cli, monkeypatch):
    monkeypatch.setenv("_DECIBAN_COMPLETE", "bash_complete")
    monkeypatch.setenv("COMP_WORDS", "deciban ask voi")
    monkeypatch.setenv("COMP_CWORD", "2")
    assert "plain,voight-kampff" in cli().out.split()


@pytest.mark.parametrize(("shell", "files"), [("bash", 2), ("zsh", 2), ("fish", 1), ("tcsh", 0)])
def test_installing_completion_twice_is_as_once(cli, monkeypatch, tmp_path, shell, files):
    monkeypatch.setattr("pathlib.Path.home", lambda: tmp_path)
    monkeypatch.setattr(shellingham, "detect_shell", lambda: (shell, shell))

    def install():
        assert cli("--install-completion").code == (0 if files else 2)
        return {path: path.read_text() for path in tmp_path.rglob("*") if path.is_file()}

    written = install()
    assert (len(written), install()) == (files, written)
    if files:
        assert cli("--show-completion").out[:-1] in written.values()


@pytest.mark.parametrize(
    "line", ["digits {input} --rows {output}", "score flaky {input} -o {output}"]
)
def test_an_output_is_checked_before_the_input_is_read(cli, tmp_path, line):
    paths = {"input": tmp_path / "absent.csv", "output": tmp_path / "nowhere" / "out.csv"}
    ran = cli(*(word.format(**paths) for word in line.split()))
    assert (ran.code, "the folder does not exist" in ran.err) == (2, True)
