"""`prosody` on a manifest, which shares its rows and exports with `align`."""

import csv
import json
import shlex
import shutil
from pathlib import Path

import numpy as np
import pytest
import soundfile
from praatio import textgrid
from typer.testing import CliRunner

from recognizer import RecognizerError, align_manifest, analyse_prosody
from recognizer.cli import app

SAMPLES = Path(__file__).parents[2] / "samples"
SAID = "twenty two dollar stamps"


def run(line):
    arguments = ["prosody", "-m", "en-gmm", *shlex.split(line)]
    return CliRunner().invoke(app, arguments, catch_exceptions=False)


def table(path):
    with Path(path).open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


@pytest.fixture(autouse=True)
def corpus(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    shutil.copy(SAMPLES / "stamps-22.flac", "a.flac")
    shutil.copy(SAMPLES / "stamps.rules", "g.rules")
    soundfile.write("quiet.wav", np.zeros(16000), 16000)
    Path("said.csv").write_text(f"audio,text\na.flac,{SAID}\n")
    Path("bare.csv").write_text("audio\na.flac\nquiet.wav\n")


@pytest.mark.parametrize(
    ("rows", "alone"),
    [
        ("said.csv", f"--text '{SAID}'"),
        ("said.csv -g g.rules", f"-g g.rules --text '{SAID}'"),
        ("bare.csv -g g.rules", "-g g.rules"),
    ],
)
def test_a_row_gets_what_one_recording_does(rows, alone):
    row = json.loads(run(f"{rows} --json").stdout.splitlines()[0])
    assert json.loads(run(f"a.flac {alone} --json").stdout).items() <= row.items()
    assert run(f"a.flac {alone}").stdout in run(rows).stdout


def test_a_kaldi_folder_and_the_library_give_the_same():
    Path("data").mkdir()
    Path("data/wav.scp").write_text("one a.flac")
    Path("data/text").write_text(f"one {SAID}")
    [row] = align_manifest("data", "en-gmm", prosody=True)
    assert json.loads(run("data --json").stdout) == json.loads(json.dumps(row.to_json()))
    assert row.timing.to_json() == analyse_prosody("a.flac", SAID, "en-gmm").to_json()


def test_bad_rows_are_named_and_lose_no_others():
    bad = "gone.wav,two\n,two\na.flac,\nquiet.wav,two\n"
    Path("bad.csv").write_text(f"audio,text\n{bad}a.flac,{SAID}\n")
    ran = run("bad.csv -o out")
    assert ran.exit_code == 2 and all(f"bad.csv:{line}: " in ran.stderr for line in range(2, 6))
    assert [bool(row["failure"]) for row in table("out/fit.csv")] == [True] * 4 + [False]
    sounds = table("out/prosody.csv")
    words = [(row["word"], row["boundary"] != "B0") for row in sounds if row["kind"] == "word"]
    assert words == list(zip(SAID.split(), [False, True, False, True], strict=True))
    assert [row["start"] for row in sounds[1:]] == [row["end"] for row in sounds[:-1]]
    [grid] = Path("out/textgrids").iterdir()
    tiers = textgrid.openTextgrid(str(grid), False).tierNames
    assert {"words", "boundaries", "prominence", "particles"} <= set(tiers)


def test_rejected_speech_is_named_and_has_no_words():
    ran = run("bare.csv -g g.rules -o out")
    assert ran.exit_code == 0 and "bare.csv:3: quiet.wav: rejected" in ran.stderr
    assert ["rejected" in row["misfits"] for row in table("out/fit.csv")] == [False, True]
    assert {row["id"] for row in table("out/prosody.csv")} == {"a"}


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("a.flac", "add --text or -g"),
        ("bare.csv", "needs a `text` column$"),
        ("said.csv --plot a.svg", "a manifest takes -o"),
        ("a.flac -g g.rules -o out", "-o is for a manifest"),
    ],
)
def test_a_mix_up_says_what_to_give(line, message):
    with pytest.raises(RecognizerError, match=message):
        run(line)
