"""Every example of the README and the manual, run page by page in a folder with the samples.

A fence that names a file saves it. `pycon` is a doctest. `console` has commands and their standard
output, where `...` stands for any text. `sh` has one command, and `output` what it prints.
"""

import doctest
import importlib.util
import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from huggingface_hub import try_to_load_from_cache
from typer.testing import CliRunner

from recognizer.audio import read_audio
from recognizer.cli import app
from recognizer.grammar import check_grammar
from recognizer.grammar.files import shipped_grammars
from tests.live_audio import SAMPLES, said, spliced, with_microphone

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
OTHER_PAGES = [
    page
    for pattern in ("CHANGELOG.md", "NOTICE.md", "lexicon/*.md", "recognizer/**/*.md")
    for page in ROOT.glob(pattern)
]
FENCE = re.compile(r"^```(\w*) ?(\S*)\n(.*?)^```", re.DOTALL | re.MULTILINE)
COMMAND = re.compile(r"^\$ (.*)\n((?:(?!\$ ).*\n)*)", re.MULTILINE)
CONFIDENCE = re.compile(r"confidence: (.*)")
NETWORK = "facebook/wav2vec2-base-960h"
FLAGS = doctest.ELLIPSIS | doctest.NORMALIZE_WHITESPACE


def text_of(page):
    return page.read_text("utf-8")


def printed_by(command):
    """Run the last step of a command. The steps before it install, as `.ci/run` does."""
    program, *arguments = shlex.split(command.split(" && ")[-1].removeprefix(".venv/bin/"))
    if program == "python":
        near_miss = read_audio(SAMPLES / "near-miss.flac")
        heard = with_microphone(Path.cwd(), spliced(1, near_miss, 4, said("oat milk"), 7))
        return subprocess.check_output(
            [sys.executable, *arguments], env=heard, text=True, timeout=120
        )
    assert program == "recognizer"
    if NETWORK in arguments and not (
        importlib.util.find_spec("transformers") and try_to_load_from_cache(NETWORK, "config.json")
    ):
        pytest.skip(f"needs the extra `ctc`, and {NETWORK} in Hugging Face's cache")
    if "samples/licht.gram" in arguments and not shutil.which("espeak-ng"):
        pytest.skip("needs espeak-ng")
    done = CliRunner().invoke(app, arguments, catch_exceptions=False)
    assert done.exit_code < 2, done.output
    return done.stdout


def check(command, shown):
    """Processors round int8 differently, which moves a confidence and the free loop's phonemes."""
    printed = printed_by(command)
    pattern = re.sub(r"(confidence: |; heard ).*", r"\1...", shown)
    assert doctest.OutputChecker().check_output(pattern, printed, FLAGS), f"$ {command}\n{printed}"
    for ours, theirs in zip(CONFIDENCE.findall(shown), CONFIDENCE.findall(printed), strict=False):
        assert float(ours) == pytest.approx(float(theirs), abs=0.05), command


@pytest.mark.parametrize(
    "page", [page for page in PAGES if "```" in text_of(page)], ids=lambda page: page.stem
)
def test_the_examples_print_what_the_page_says(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    shutil.copytree(SAMPLES, "samples")
    names, commands, skipped = {}, [], []
    for language, file, body in FENCE.findall(text_of(page)):
        if file:
            Path(file).write_text(body, "utf-8")
            assert language != "lisp" or check_grammar(file)[0], f"{file} has errors"
        elif language == "pycon":
            test = doctest.DocTestParser().get_doctest(body, names, page.name, str(page), 0)
            assert not doctest.DocTestRunner(optionflags=FLAGS).run(test, clear_globs=False).failed
            names = test.globs
        elif language == "sh":
            commands = [body]
        else:
            assert language in ("console", "output"), f"nothing runs this example:\n{body}"
            examples = COMMAND.findall(body) if language == "console" else [(commands.pop(), body)]
            for command, shown in examples:
                try:
                    check(command, shown)
                except pytest.skip.Exception as reason:
                    skipped.append(f"`{command}` {reason}")
    assert all(command in text_of(ROOT / ".ci/run") for command in commands)
    if skipped:
        pytest.skip(f"the other examples pass, but {'; '.join(skipped)}")


def test_every_link_leads_to_a_file_and_a_heading():
    def anchors(page):
        headings = re.findall(r"(?m)^#+ (.*)", text_of(page))
        return {re.sub(r"[^\w -]", "", each).lower().replace(" ", "-") for each in headings}

    for page in PAGES + OTHER_PAGES:
        for path, anchor in re.findall(r"\]\(([^)#:]*)#?([^):]*)\)", text_of(page)):
            target = page.parent / path if path else page
            assert target.exists(), f"{page.name}: {path}"
            assert not anchor or anchor in anchors(target), f"{page.name}: {path}#{anchor}"


def test_every_recipe_that_is_named_exists():
    for page in PAGES + OTHER_PAGES:
        for module in re.findall(r"python -m (eval(?:\.\w+)+)", text_of(page)):
            path = ROOT / module.replace(".", "/")
            assert path.is_dir() or path.with_suffix(".py").is_file(), f"{page.name}: {module}"


def test_every_shipped_rule_set_is_listed():
    page = text_of(ROOT / "docs/grammars.md")
    libraries = re.findall(r"(?m)^\| `(\w+)` \| `<", page)
    unlisted = (name for name in shipped_grammars() if f"`{name}`" not in page)
    assert [name for name in unlisted if name.partition("/")[2] not in libraries] == []
