import itertools

import numpy as np
import pytest

from recognizer import align
from recognizer.acoustic.folder import load_model
from recognizer.audio import RATE, read_audio
from recognizer.prosody import particles
from recognizer.prosody.particles import CLASSES, detect, hear, kinds_of_rows
from recognizer.results import Timing
from recognizer.runtime.shipped import GRAMMARS

THRESHOLDS = dict.fromkeys(particles.FAMILIES, 0.0)


def logits_of(kinds):
    return 9.0 * np.array([[kind == each for each in CLASSES] for kind in kinds])


@pytest.fixture(scope="module")
def classic():
    return load_model("en-gmm")


@pytest.fixture(scope="module")
def hybrid():
    return load_model("en")


@pytest.fixture(scope="module")
def coffee():
    return read_audio(GRAMMARS.parent / "samples/coffee.flac")


def test_planted_particles_are_found_unless_too_short():
    planted = ["silence", "click", *["inhalation"] * 9, "silence", *["um"] * 12]
    assert kinds_of_rows(logits_of(planted), THRESHOLDS) == planted
    assert set(kinds_of_rows(logits_of(["speech", "uh", "silence"]), THRESHOLDS)) == {"silence"}


def test_a_models_logits_decide_the_fillers_and_nothing_else():
    detected = logits_of(["click", *["uh"] * 5, *["silence"] * 5])
    fillers = logits_of([*["speech"] * 6, *["um"] * 5])
    assert kinds_of_rows(detected, THRESHOLDS, fillers) == ["click", *["silence"] * 5, *["um"] * 5]


def test_words_and_particles_tile_the_recording(classic, coffee):
    timing = align(coffee, "a large coffee", classic)
    spans = sorted((x.start, x.end) for x in (*timing.words, *detect(coffee, timing, classic)))
    assert (spans[0][0], spans[-1][1]) == (0, round(len(coffee) / RATE, 3))
    assert all(
        start < end == following for (start, end), (following, _) in itertools.pairwise(spans)
    )


@pytest.mark.parametrize("length", [0, 1, 319, RATE])
def test_digital_silence_is_silence(classic, hybrid, length):
    samples = np.zeros(length, np.float32)
    found = [each for model in (classic, hybrid) for each in detect(samples, Timing((), ()), model)]
    assert {particle.kind for particle in found} <= {"silence"}
    assert np.isfinite(hear(samples)).all()


def test_the_detector_tells_words_from_pauses(data, classic):
    samples = read_audio(data / "an4/audio/cen3-fcaw-b.flac")
    logits = hear(samples)
    odds = np.logaddexp.reduce(logits[:, 1:], axis=1) - logits[:, 0]
    assert len(odds) == -(-len(samples) * 50 // RATE)
    in_word = np.zeros(len(odds), bool)
    for word in align(samples, "one three seven", classic).words:
        in_word[round(word.start * 50) : round(word.end * 50)] = True
    assert ((odds < 0) == in_word).mean() > 0.85


def test_the_acoustic_model_finds_a_filler(data, hybrid):
    """One filler checks the path through the model, and not its accuracy."""
    samples = read_audio(data / "calls/audio/00006-009.opus")
    timing = align(samples, "there's a wildfire in the box factory", hybrid)
    [filler] = [each for each in detect(samples, timing, hybrid) if each.kind in ("uh", "um")]
    assert filler.kind == "um"
    assert filler.end <= timing.words[0].start


def test_padding_with_zeros_changes_nothing_else(coffee):
    padded = hear(np.pad(coffee, (2 * RATE, 0)))
    assert padded[100:] == pytest.approx(hear(coffee), abs=1e-3)
