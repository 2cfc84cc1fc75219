"""A part of a long recording, read without the rest."""

from recognizer.audio import read_stretch

__all__ = ["read_stretch"]
