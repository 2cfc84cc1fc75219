"""Recordings as they really come, through decode, align and prosody."""

import json
import sys
from pathlib import Path

import numpy as np
import pytest
import soundfile

from recognizer.cli import main

SAMPLES = Path(__file__).parents[2] / "samples"
SPEECH, RATE = soundfile.read(SAMPLES / "coffee.flac")
SPEECH = SPEECH / np.abs(SPEECH).max()
SAID = "can i have a large latte with oat milk please"

ODD = {
    "8-bit": (SPEECH * 0.9, "PCM_U8"),
    "24-bit": (SPEECH * 0.9, "PCM_24"),
    "floats on a 16-bit scale": (SPEECH * 30000, "FLOAT"),
    "µ-law": (SPEECH * 0.9, "ULAW"),
    "a silent channel": (np.outer(SPEECH, (0, 0.9)), "PCM_16"),
    "an inverted channel": (np.outer(SPEECH, (0.9, -0.9)), "PCM_16"),
    "clipped": (np.clip(SPEECH * 5, -0.99, 0.99), "PCM_16"),
    "faint": (SPEECH * 0.003, "PCM_16"),
    "faint floats": (SPEECH * 1e-20, "FLOAT"),
    "offset": (SPEECH * 0.1 + 0.8, "PCM_16"),
}
# The other kinds reach the model as nearly the same samples.
HYBRID_TOO = ("clipped", "faint")


@pytest.fixture
def commands(monkeypatch, capsys):
    """Return each command's status, JSON and messages for a file."""

    def run(*arguments):
        monkeypatch.setattr(sys, "argv", ["recognizer", *map(str, arguments)])
        with pytest.raises(SystemExit) as stop:
            main()
        output, messages = capsys.readouterr()
        return stop.value.code, json.loads(output or "null"), messages

    def commands(path, model):
        common = "-m", model, "--json", path
        return (
            run("decode", "-g", SAMPLES / "coffee.gram", *common),
            run("align", "--text", SAID, *common),
            run("prosody", "-g", SAMPLES / "coffee.gram", *common),
        )

    return commands


CLEAN = {}


@pytest.mark.filterwarnings("error::RuntimeWarning")
@pytest.mark.parametrize(
    ("kind", "model"), [*((kind, "en-gmm") for kind in ODD), *((kind, "en") for kind in HYBRID_TOO)]
)
def test_an_odd_file_gives_the_clean_files_words(tmp_path, commands, kind, model):
    if model not in CLEAN:
        CLEAN[model] = commands(SAMPLES / "coffee.flac", model)[2][1]["words"]
    soundfile.write(tmp_path / "odd.wav", ODD[kind][0], RATE, ODD[kind][1])
    statuses, (decoded, aligned, prosody), _ = zip(
        *commands(tmp_path / "odd.wav", model), strict=True
    )
    assert (statuses, decoded["accepted"]) == ((0, 0, 0), True)
    for found in (decoded["hypotheses"][0], aligned, prosody):
        assert found["text"] == SAID
        starts = [word["start"] for word in found["words"]]
        assert starts == pytest.approx([word["start"] for word in CLEAN[model]], abs=0.1)
    pairs = zip(prosody["words"], CLEAN[model], strict=True)
    moved = np.abs([odd["prominence"] - clean["prominence"] for odd, clean in pairs])
    assert moved.mean() < 0.15
    # Clipping flattens the energy, and with `en` that moves one word's prominence further.
    assert moved.max() <= (0.4 if (kind, model) == ("clipped", "en") else 0.3)


@pytest.mark.filterwarnings("error::RuntimeWarning")
@pytest.mark.parametrize("model", ["en-gmm", "en"])
@pytest.mark.parametrize("length", [1, 400])
def test_a_few_samples_are_rejected_and_too_short_to_align(tmp_path, commands, model, length):
    soundfile.write(tmp_path / "tick.wav", SPEECH[RATE : RATE + length], RATE)
    decoded, aligned, prosody = commands(tmp_path / "tick.wav", model)
    assert [(status, found["accepted"]) for status, found, _ in (decoded, prosody)] == [
        (0, False)
    ] * 2
    cause = "is too short" if length > 1 else "holds no speech"
    assert aligned[:2] == (2, None) and f"tick.wav: the recording {cause}" in aligned[2]


@pytest.mark.parametrize(
    ("samples", "lost", "cause"), [(SPEECH, 999, "cut short"), (SPEECH * np.nan, 0, "NaN")]
)
def test_a_broken_file_is_named_with_its_cause(tmp_path, commands, samples, lost, cause):
    path = tmp_path / "broken.wav"
    soundfile.write(path, samples, RATE, "FLOAT")
    path.write_bytes(path.read_bytes()[: -lost or None])
    for status, found, messages in commands(path, "en-gmm"):
        assert (status, found) == (2, None)
        assert messages.startswith(f"{path}: ") and cause in messages
