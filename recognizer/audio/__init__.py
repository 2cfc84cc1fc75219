"""Recordings of any format, rate and channel count, as mono tracks at 16 kHz."""

from recognizer.audio.reading import (
    Recording,
    Track,
    conform,
    open_tracks,
    read_audio,
    read_stretch,
)
from recognizer.audio.resampling import RATE, Resampler

__all__ = [
    "RATE",
    "Recording",
    "Resampler",
    "Track",
    "conform",
    "open_tracks",
    "read_audio",
    "read_stretch",
]
