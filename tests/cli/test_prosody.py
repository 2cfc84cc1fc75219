"""prosody, tune and the prosodic options, as a user runs them."""

import json
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import pytest
import soundfile
from praatio import textgrid
from typer.testing import CliRunner

from recognizer import RecognizerError, Weights, align
from recognizer.cli import app

SAMPLES = Path(__file__).parents[2] / "samples"
EARLY, LATE = SAMPLES / "stamps-20.flac", SAMPLES / "stamps-22.flac"
STAMPS = ("-g", SAMPLES / "stamps.rules")


def run(command, *arguments):
    line = [command, "-m", "en-gmm", *map(str, arguments)]
    return CliRunner().invoke(app, line, catch_exceptions=False).stdout


@pytest.mark.parametrize("words", [STAMPS, ("--text", "Twenty two dollar stamps.")])
def test_prosody_finds_the_break_and_accounts_for_all_the_time(tmp_path, words):
    grid, plot = tmp_path / "a.TextGrid", tmp_path / "a.svg"
    found = json.loads(run("prosody", *words, "--json", "--textgrid", grid, "--plot", plot, LATE))
    assert [word["boundary"] != "B0" for word in found["words"]] == [False, True, False, True]
    assert all(0 <= word["prominence"] <= 1 for word in found["words"])
    spans = [each["end"] - each["start"] for each in found["words"] + found["particles"]]
    assert sum(spans) == pytest.approx(soundfile.info(LATE).duration, abs=0.01)
    tiers = textgrid.openTextgrid(str(grid), includeEmptyIntervals=False)
    assert tiers.tierNames == ("words", "phones", "boundaries", "prominence", "particles")
    assert [e.label for e in tiers.getTier("words").entries] == found["text"].split()
    assert {"dollar", "B3"} <= set(ElementTree.parse(plot).getroot().itertext())


def test_rejected_sound_has_no_words_and_can_still_be_drawn(tmp_path):
    soundfile.write(tmp_path / "a.wav", np.zeros(16000), 16000)
    files = "--plot", tmp_path / "a.svg", "--textgrid", tmp_path / "a.TextGrid", tmp_path / "a.wav"
    found = json.loads(run("prosody", *STAMPS, "--json", *files))
    assert (found["accepted"], found["words"]) == (False, [])
    assert "nan" not in (tmp_path / "a.svg").read_text()


def test_the_plot_is_not_passed_off_as_another_kind_of_image(tmp_path):
    with pytest.raises(RecognizerError, match="the plot is SVG"):
        run("prosody", *STAMPS, "--plot", tmp_path / "a.png", LATE)


def test_align_prints_marks():
    rows = run("align", *STAMPS, "--text", "twenty two dollar stamps", EARLY).splitlines()
    assert rows[0].split()[2:] == ["twenty", "B2"]


def test_tune_finds_that_marks_help_and_decode_takes_its_file(tmp_path):
    off, tuned, manifest = tmp_path / "off.json", tmp_path / "tuned.json", tmp_path / "dev.tsv"
    rows = [f'{EARLY}\t{{"count": 20, "price": 2}}', f'{LATE}\t{{"count": 22, "price": 1}}']
    manifest.write_text("\n".join(["audio\tslots", *rows * 5]))
    Weights.all(0).save(off)
    printed = run("tune", *STAMPS, "--weights", off, "-o", tuned, manifest)
    assert "of 10: 5 before, 10 with" in printed
    assert list(Weights.load(tuned).used()) == ["boundaries"]
    for option, parses in ((("--weights", tuned), 2), (("--no-prosody",), 1)):
        lines = run("decode", *STAMPS, *option, EARLY, LATE).splitlines()
        assert len({line for line in lines if line.startswith("slots")}) == parses


@pytest.mark.parametrize(
    "line", [("prosody", "--plot"), ("prosody", "--textgrid"), ("tune", "-o")], ids="".join
)
def test_no_other_kind_of_file_is_replaced(tmp_path, line):
    (tmp_path / "notes.json").write_text("{}")
    with pytest.raises(RecognizerError, match=r"would replace|add --overwrite"):
        run(*line, tmp_path / "notes.json", *STAMPS, EARLY)


def test_a_pause_can_fall_after_a_particle_of_undivided_japanese():
    pytest.importorskip("pyopenjtalk", reason="needs the extra `ja`")
    timing = align(SAMPLES / "kaigi.flac", "会議の案内書はお持ちですか。", "ja-gmm")
    assert timing.notation() == "会議-の-P-案内書-は-P-お持ち-です-か"
