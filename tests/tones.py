"""Synthetic speech in which each phoneme is a tone, and a model that hears it without error.

It takes real words through every stage, from the phrase detector on, with planted scores.
"""

import functools

import numpy as np

from recognizer.acoustic.folder import load_model
from recognizer.acoustic.hmms import left_to_right
from recognizer.acoustic.model import Model, Tuning
from recognizer.audio import RATE
from recognizer.pronunciation import Lexicon

HOP = 160  # samples, so that each tone has a bin of its own
VOICE, FIRST_TONE = 2, 13  # bins
PHONEME_FRAMES = 8
MISS = -10.0

ORDERS = """#JSGF V1.0 UTF-8 en;
grammar orders;
public <order> = [i want] a <size> <drink> [with <extra>];
public <door> = (lock | open) {action} the door;
public <call> = dial (one | two | five)+ {number};
<size> = (small | large) {size};
<drink> = (latte | mocha | cappuccino) {drink};
<extra> = (soy milk | almond milk | sugar) {extra};
"""
TICKETS = """#JSGF V1.0 UTF-8 ja;
grammar tickets;
public <ticket> = (とうきょう | ひろしま | なら) {to} まで (いちまい | さんまい) {count} [ください];
"""


class ToneScorer:
    """A column for each phoneme, and one for the pause. `heard` has the lengths that it scored."""

    frame_seconds = HOP / RATE

    def __init__(self, phonemes):
        self.phonemes, self.heard = phonemes, []

    def score(self, samples):
        self.heard.append(len(samples))
        frames = max(1, len(samples) // HOP)
        spectra = np.abs(np.fft.rfft(np.resize(samples, (frames, HOP))))
        tones = spectra[:, FIRST_TONE:][:, : len(self.phonemes)]
        spoken = tones.max(axis=1) > 6 * np.median(spectra, axis=1) + 1e-9
        scores = np.full((frames, len(self.phonemes) + 1), MISS, np.float32)
        scores[np.arange(frames), np.where(spoken, tones.argmax(axis=1), -1)] = 0
        return scores


@functools.cache
def tone_model(language="en"):
    phonemes = list(load_model(f"{language}-gmm").topologies)
    topologies = {p: left_to_right([n] * 3, np.full(3, 0.6)) for n, p in enumerate(phonemes)}
    tuning = Tuning(scale=0.3, word_cost=0.0, beam=25.0)
    return Model(ToneScorer(phonemes), topologies, [len(phonemes)], language, tuning)


def say(script, language="en", margin=0.3, noise=1e-4):
    """Speak words, pauses given in seconds, and phonemes: `a /L-AA/ 0.2 latte`."""
    phonemes, time = tone_model(language).scorer.phonemes, np.arange(PHONEME_FRAMES * HOP) / HOP
    pieces = []
    for item in f"{margin} {script} {margin}".split():
        if item[0].isdigit():
            pieces.append(np.zeros(round(float(item) * RATE / HOP) * HOP))
            continue
        sound = (
            item.strip("/").split("-") if item[0] == "/" else _lexicon(language).pronounce(item)[0]
        )
        for phoneme in sound:
            bins = VOICE, FIRST_TONE + phonemes.index(phoneme)
            pieces.append(0.2 * np.sin(2 * np.pi * np.outer(bins, time)).sum(axis=0))
    samples = np.concatenate(pieces)
    return np.random.default_rng(0).normal(samples, noise).astype(np.float32)


def chunks_of(samples, seed):
    """Cut samples at random, into chunks of any size from none to many seconds."""
    rng, at = np.random.default_rng(seed), 0
    while at < len(samples):
        size = int(rng.integers(rng.choice([2, 400, 5000, 50_000, 200_000])))
        yield samples[at : (at := at + size)]


_lexicon = functools.cache(Lexicon)
