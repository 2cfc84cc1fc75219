"""An option that is given twice counts twice, or is refused."""

import json
from pathlib import Path

import pytest
from typer.testing import CliRunner

from recognizer.cli import app
from recognizer.evaluation.stored import open_run

SAMPLES = Path(__file__).parents[2] / "samples"


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    rules = "public <a> = no; <b> = yes; <c> = twenty two dollar stamps;"
    Path("g.gram").write_text(f"#JSGF V1.0; grammar g; {rules}")
    Path("set.tsv").write_text(f"audio\ttext\n{SAMPLES}/stamps-22.flac\ttwenty two dollar stamps")


def run(line):
    return CliRunner().invoke(app, line.split())


def test_every_start_rule_starts():
    statuses = [run(f"parse g.gram --start b --start c {text}").exit_code for text in ("yes", "no")]
    assert statuses == [0, 1]


def test_each_model_gets_a_column_and_a_folder():
    other = Path(__file__).parents[2] / "recognizer/acoustic/models/en-gmm"
    done = run(f"eval -g g.gram --start c --start b -m en-gmm -m {other} set.tsv --json --run r")
    lines = [json.loads(line) for line in done.stdout.splitlines()]
    assert [(each["model"], each["ranks"][0]) for each in lines] == [
        ("en-gmm", 100),
        (str(other), 100),
    ]
    assert open_run("r/2-en-gmm").settings.options["start"] == ["c", "b"]


@pytest.mark.parametrize(
    "twice",
    [
        "-m en-gmm -m en -g g.gram",
        "-g g.gram --grammar en/digits",
        "-g g.gram --lm a.arpa --lm b.arpa",
    ],
)
def test_a_second_input_is_refused_where_one_is_taken(twice):
    done = run(f"decode {twice} a.wav")
    assert done.exit_code == 2 and "only one" in done.output
