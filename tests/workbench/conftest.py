import pytest
from typer.testing import CliRunner

from recognizer.cli import app


@pytest.fixture
def write(tmp_path, monkeypatch):
    """Save a file in the test's folder, which is the current one."""
    monkeypatch.chdir(tmp_path)

    def write(name, text, encoding="utf-8"):
        (tmp_path / name).write_text(text, encoding)
        return tmp_path / name

    return write


@pytest.fixture
def run():
    return lambda *arguments: CliRunner().invoke(app, arguments, catch_exceptions=False)
