"""Manifests: recordings and what is said in them, as tables, JSON Lines or Kaldi data folders."""

from recognizer.manifest.reading import read_manifest
from recognizer.manifest.utterance import PAUSE_MARKS, Utterance

__all__ = ["PAUSE_MARKS", "Utterance", "read_manifest"]
