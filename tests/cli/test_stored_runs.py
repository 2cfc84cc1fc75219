"""export, score and report, as a user runs them on a Kaldi folder's evaluation."""

import json
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from recognizer.cli import app
from recognizer.errors import RecognizerError
from recognizer.evaluation.stored import open_run
from tests.lattices import best_texts, read_dictionary, read_kaldi, read_slf, read_symbols

SAMPLES = Path(__file__).parents[2] / "samples"
KALDI = {
    "wav.scp": "r coffee.flac",
    "segments": "whole r 0 -1\npart r 0.1 1.9",
    "text": "whole Can I have a large latte, with oat milk, please?\npart can i have a small latte",
}


def run(line):
    app(line.split(), standalone_mode=False)


@pytest.fixture
def evaluated(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    shutil.copytree(SAMPLES, "data")
    for name, content in KALDI.items():
        Path("data", name).write_text(content)
    run("eval -g data/coffee.gram -m en-gmm --beam 30 --run run data")
    capsys.readouterr()
    return open_run("run")


def test_lattices_give_the_runs_lists(evaluated):
    run("export run -f lattice")
    words = read_dictionary(Path("run/export/lattices/words.dict").read_text().splitlines())
    assert "STARTWORD = <s>\nENDWORD = </s>" in Path("run/export/lattices/htk.conf").read_text()
    for outcome in evaluated.outcomes():
        lines = Path(f"run/export/lattices/{outcome.utterance.id}.lat").read_text().splitlines()
        texts, scores, acoustic = zip(*best_texts(read_slf(lines, words), 5), strict=True)
        assert list(texts) == [h.text for h in outcome.hypotheses]
        assert scores == pytest.approx([h.score for h in outcome.hypotheses], abs=0.01)
        assert acoustic == pytest.approx([h.scores.acoustic for h in outcome.hypotheses], abs=0.01)
    symbols = read_symbols(Path("run/export/lattices/words.txt").read_text().splitlines())
    archive = read_kaldi(Path("run/export/lattices/kaldi.ark").read_text(), symbols)
    assert [(key, best_texts(graph, 1)[0][0]) for key, graph in archive.items()] == [
        (outcome.utterance.id, outcome.hypotheses[0].text) for outcome in evaluated.outcomes()
    ]


@pytest.mark.parametrize(
    ("file", "old", "new", "message"),
    [
        ("data/coffee.gram", b"mocha", b"cocoa", "the grammar has changed"),
        ("data/coffee.flac", b"fLaC", b"flac", "coffee.flac: changed or gone"),
        ("run/results.jsonl", b"latte", b"cocoa", "whole: this now gives another list"),
    ],
)
def test_lattices_are_refused_after_a_change(evaluated, file, old, new, message):
    Path(file).write_bytes(Path(file).read_bytes().replace(old, new))
    with pytest.raises(RecognizerError, match=message):
        run("export run -f lattice -f trn")
    assert not Path("run/export").exists()


def test_exported_lists_score_as_the_run_did(evaluated, capsys):
    run("export run -o out")
    for lists in ("recordings.jsonl", "nbest.csv", "hyp.trn"):
        capsys.readouterr()
        run(f"score data -l out/{lists} --json --run {lists}")
        measures = json.loads(capsys.readouterr().out)
        assert measures["ranks"][0] == evaluated.summary["ranks"][0] == 50
        assert measures["word_errors"] == evaluated.summary["word_errors"]
    run("compare run nbest.csv")
    run("report run nbest.csv -o both.html --no-audio")
    assert 'id="clip-' not in Path("both.html").read_text("utf-8")
    with pytest.raises(RecognizerError, match="texts without times"):
        run("export nbest.csv -f ctm")


def test_scoring_loads_no_search(tmp_path):
    (tmp_path / "set.csv").write_text("audio,text\na.wav,yes")
    command = [sys.executable, "-X", "importtime", "-m", "recognizer", "score"]
    files = [tmp_path / "set.csv", "-l", tmp_path / "set.csv"]
    done = subprocess.run([*command, *files], capture_output=True, text=True, check=True)
    assert "100.0" in done.stdout
    assert "numba" not in done.stderr and "recognizer.acoustic" not in done.stderr
