import tracemalloc
from pathlib import Path

import numpy as np
import pytest

from recognizer.audio import RATE, read_audio
from recognizer.decoding.phrases import PhraseDetector, phrases_of
from tests.tones import chunks_of, say

SPEECH = read_audio(Path(__file__).parents[2] / "samples" / "coffee.flac")


def random_recording(seed):
    """Cuts of speech at any level, among pauses, clicks and noise. Some last over a minute."""
    rng, pieces = np.random.default_rng(seed), []
    for _ in range(rng.choice([1, 3, 40])):
        first, end = sorted(rng.integers(len(SPEECH), size=2))
        unbroken = np.tile(SPEECH[RATE : 3 * RATE // 2], 50 * (rng.random() < 0.05))
        pieces += [SPEECH[first:end] * 10 ** rng.uniform(-2, 0), unbroken, np.ones(rng.integers(2))]
        pieces.append(np.zeros(int(rng.choice([0, 0.3, 0.5, 4]) * RATE * rng.random())))
    samples = np.concatenate(pieces)
    return rng.normal(samples, rng.choice([0, 1e-4, 3e-3])).astype(np.float32)


def extents(samples):
    return [(p.first / RATE, (p.first + len(p.samples)) / RATE) for p in phrases_of([samples])]


@pytest.mark.parametrize("seed", range(30))
def test_any_chunking_gives_the_same_phrases_which_are_the_recordings_own_samples(seed):
    samples = random_recording(seed)
    whole = [(first, own.tobytes()) for first, own in phrases_of([samples])]
    for chunks in (chunks_of(samples, seed), np.array_split(samples, len(samples) // 1601 + 1)):
        assert [(first, own.tobytes()) for first, own in phrases_of(chunks)] == whole
    end = 0
    for first, own in whole:
        assert first >= end
        assert samples[first : (end := first + len(own) // 4)].tobytes() == own


@pytest.mark.parametrize("level", [1.0, 1e-4])
@pytest.mark.parametrize("noise", [0, 1e-4, 0.05])
def test_phrases_hold_the_speech_and_little_of_the_pauses(level, noise):
    samples = say("latte 3 mocha 0.1 mocha", margin=2, noise=noise) * np.float32(level)
    (a, b), (c, d) = extents(samples)
    assert 1.7 < a <= 2 and 2.32 <= b < 2.65 and 5 < c <= 5.32 and 6.06 <= d < 6.4


def test_quiet_speech_after_loud_speech_is_kept():
    (_, (start, end)) = extents(np.append(say("latte 1", noise=1e-6), say("mocha") / 100))
    assert start <= 2.22 and end >= 2.54


@pytest.mark.parametrize("seconds", [0.1, 0.6, 1.2, 1.5])
def test_tightly_cut_speech_is_kept_whole(seconds):
    samples = SPEECH[RATE // 2 :][: int(seconds * RATE)]
    assert extents(samples) == [(0, seconds)]


def test_silence_steady_noise_and_a_click_hold_no_phrase():
    noise = np.random.default_rng(0).normal(0, 0.01, 20 * RATE).astype(np.float32)
    clicked = np.where(np.arange(len(noise)) == 5 * RATE + 100, 1, noise)
    assert list(map(extents, (noise[:0], noise * 0, noise, clicked))) == [[]] * 4


@pytest.mark.parametrize("script", ["latte 1", "5", "cappuccino"])
def test_memory_does_not_grow_with_the_recording(script):
    detector, chunk = PhraseDetector(), np.resize(say(script, margin=0), 10 * RATE)
    detector.feed(chunk)
    tracemalloc.start()
    for _ in range(30):
        detector.feed(chunk)
    held = tracemalloc.get_traced_memory()[0]
    tracemalloc.stop()
    assert held < 5 * chunk.nbytes
