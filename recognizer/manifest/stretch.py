"""A part of a long recording, read without the rest."""

from pathlib import Path

import numpy as np
import soundfile

from recognizer.audio import RATE, conform, library_name, read_audio
from recognizer.errors import AudioError

_OVERSHOOT_SECONDS = 0.5  # that a stretch may reach past the end, as in Kaldi's extract-segments
_LONGEST_HELD_SAMPLES = 1 << 24
_SEEKS_EXACTLY = {"WAV", "WAVEX", "RF64", "W64", "AIFF", "AU", "NIST", "FLAC"}


def read_stretch(path: Path, start: float, end: float | None) -> np.ndarray:
    """Return the samples from `start` to `end` seconds, or to the end of the file."""
    try:
        samples = _seek_and_read(path, start, end)
    except (soundfile.LibsndfileError, AudioError, OSError, TypeError, ValueError):
        samples = None  # `read_audio` names the cause.
    if samples is not None:
        return samples
    whole = read_audio(path)
    stretch = whole[round(start * RATE) : None if end is None else round(end * RATE)]
    length = len(whole) / RATE
    if len(stretch) == 0 or (end or 0) > length + _OVERSHOOT_SECONDS:
        until = "the end" if end is None else f"{end:g} s"
        raise AudioError(f"{path}: it lasts {length:.2f} s, so not from {start:g} s to {until}")
    return stretch.copy()


def _seek_and_read(path: Path, start: float, end: float | None) -> np.ndarray | None:
    """Return None where only reading the whole file will do."""
    if not path.is_file():
        return None
    with soundfile.SoundFile(library_name(path)) as file:
        first = round(start * file.samplerate)
        frames = (file.frames if end is None else round(end * file.samplerate)) - first
        within = frames > 0 and first + frames <= file.frames
        small = frames * file.channels <= _LONGEST_HELD_SAMPLES
        if not (within and small and file.format in _SEEKS_EXACTLY):
            return None
        file.seek(first)
        return conform(file.read(frames), file.samplerate)
