import re

import pytest
import typer.main
from typer.testing import CliRunner

from recognizer import Options, Weights
from recognizer.cli import app
from recognizer.report.page import AUDIO_MEGABYTES

COMMANDS = typer.main.get_command(app).commands


def help_of(command):
    return CliRunner().invoke(app, [*command.split(), "--help"], env={"COLUMNS": "400"}).output


def row_of(flag, text):
    return next(
        line for line in text.splitlines() if re.match(rf"│[ *]+{re.escape(flag)}[ .]", line)
    )


@pytest.mark.parametrize("command", ["", *COMMANDS])
def test_help_shows_no_python_types(command):
    result = CliRunner().invoke(app, [*command.split(), "--help"])
    assert result.exit_code == 0 and "--help" in result.output
    assert not re.search(r"<(bool|str|int|float|path)|list\[", result.output)


def test_each_command_is_listed_under_one_kind_of_user():
    panels = re.findall(r"╭─ (.+?) ─+╮\n(.*?)╰", help_of(""), re.DOTALL)[1:]
    listed = {title: re.findall(r"^│ (\S+)", rows, re.MULTILINE) for title, rows in panels}
    assert [*listed] == ["For grammar authors", "For evaluators", "For researchers"]
    assert sorted(name for names in listed.values() for name in names) == sorted(COMMANDS)


@pytest.mark.parametrize("command", COMMANDS)
def test_help_hides_no_default(command):
    text = help_of(command)
    for each in COMMANDS[command].params:
        is_switch = getattr(each, "is_flag", False) and not each.secondary_opts
        if not (is_switch or each.hidden):
            row = row_of(each.metavar if each.name == "source" else each.opts[0], text)
            assert ("[required]" if each.required else "[default: ") in row


def test_the_defaults_shown_are_those_used():
    text = help_of("decode")
    for name, value in vars(Options()).items():
        if type(value) in (int, float, str):
            assert f"[default: ({value})]" in row_of(f"--{name.replace('_', '-')}", text)
    shown = re.findall(r"(\w+)=([\d.]+)", row_of("--weight", text))
    assert {name: float(value) for name, value in shown} == vars(Weights())
    assert f"[default: ({AUDIO_MEGABYTES:g})]" in row_of("--audio-mb", help_of("report"))
