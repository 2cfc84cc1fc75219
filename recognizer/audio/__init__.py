"""Recordings of any format, rate and channel count, as one channel at 16 kHz."""

from recognizer.audio.reading import (
    RATE,
    Stream,
    conform,
    join,
    library_name,
    read_audio,
    stream_audio,
)

__all__ = ["RATE", "Stream", "conform", "join", "library_name", "read_audio", "stream_audio"]
