"""Pieces of the synthetic sample, to splice into streams, and a virtual microphone."""

import functools
import os
from pathlib import Path

import numpy as np
import pytest

from recognizer import align
from recognizer.audio import RATE, read_audio

SAMPLES = Path(__file__).parents[1] / "samples"
GRAMMAR = SAMPLES / "coffee.gram"
TEXT = "can i have a large latte with oat milk please"
SLOTS = {"size": "large", "drink": "latte", "milk": "oat"}


@functools.cache
def _sample():
    samples = read_audio(SAMPLES / "coffee.flac")
    latte, following = align(samples, TEXT, "en-gmm").words[5:7]
    # Most of the pause goes, so that tests make their own.
    samples = np.delete(
        samples, np.s_[round((latte.end + 0.1) * RATE) : round((following.start - 0.1) * RATE)]
    )
    return samples, align(samples, TEXT, "en-gmm").words


def said(words=TEXT):
    """Return a stretch of the sample's words."""
    samples, timed = _sample()
    first = TEXT[: TEXT.index(words)].count(" ")
    start, end = timed[first].start, timed[first + words.count(" ")].end
    return samples[round(start * RATE) : round(end * RATE)]


def spliced(*parts):
    """Join speech and pauses, given in seconds, in a faint hiss."""
    joined = np.concatenate([np.zeros(round(p * RATE)) if np.isscalar(p) else p for p in parts])
    return (joined + np.random.default_rng(0).normal(0, 1e-4, len(joined))).astype(np.float32)


def raw(samples):
    return (samples * 32767).astype("<i2").tobytes()


def with_microphone(folder, samples=None):
    """Return an environment in which ALSA's one device plays these samples, or it has none."""
    try:
        pytest.importorskip("sounddevice")
    except OSError:
        pytest.skip("needs PortAudio")
    if samples is not None:
        (folder / "heard.raw").write_bytes(raw(samples))
    (config := folder / "asound.conf").write_text(f"""
        pcm.played {{
            type file  slave.pcm {{ type null }}  file "/dev/null"  infile "{folder}/heard.raw"
        }}
        pcm.default {{
            type plug  slave {{ pcm played  rate {RATE}  channels 1  format S16_LE }}
        }}""")
    return os.environ | {"ALSA_CONFIG_PATH": str(config)}
