"""Recordings of any format, rate and channel count, as mono tracks at 16 kHz."""

from recognizer.audio.reading import (
    Recording,
    Stream,
    Track,
    conform,
    join,
    open_tracks,
    read_audio,
    read_stretch,
    stream_audio,
)
from recognizer.audio.resampling import RATE, Resampler

__all__ = [
    "RATE",
    "Recording",
    "Resampler",
    "Stream",
    "Track",
    "conform",
    "join",
    "open_tracks",
    "read_audio",
    "read_stretch",
    "stream_audio",
]
