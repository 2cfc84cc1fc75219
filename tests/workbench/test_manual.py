"""The docs' examples, run in order. A fence that names a file saves it; `...` skips output."""

import doctest
import re
import shlex
import shutil
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
FENCE = re.compile(r"^```(\w+) ?(\S*)\n(.*?)^```", re.DOTALL | re.MULTILINE)
COMMAND = re.compile(r"^\$ recognizer (.*)\n((?:(?!\$ ).*\n)*)", re.MULTILINE)


@pytest.mark.parametrize("page", ["tutorial.md", "workbench.md"])
def test_the_examples_print_what_the_page_says(page, write, run):
    shutil.copytree(ROOT / "samples", "samples")
    text = (ROOT / "docs" / page).read_text("utf-8")
    commands = 0
    for language, name, body in FENCE.findall(text):
        if name:
            write(name, body)
        elif language == "python":
            exec(body, {})
        for command, expected in COMMAND.findall(body):
            printed = run(*shlex.split(command)).stdout
            assert doctest.OutputChecker().check_output(expected, printed, doctest.ELLIPSIS), (
                printed
            )
            commands += 1
    assert commands == text.count("$ recognizer") > 0
