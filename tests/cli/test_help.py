import re

import pytest
import typer.main
from typer.testing import CliRunner

from recognizer.cli import app


@pytest.mark.parametrize("command", ["", *typer.main.get_command(app).commands])
def test_help_shows_no_python_types(command):
    result = CliRunner().invoke(app, [*command.split(), "--help"])
    assert result.exit_code == 0 and "--help" in result.output
    assert not re.search(r"<(bool|str|int|float|path)|list\[", result.output)
