"""Manifests: recordings and what is said in them, as tables, JSON or Kaldi data folders."""

from recognizer.manifest.reading import PAUSE_MARKS, Utterance, read_manifest, read_references

__all__ = ["PAUSE_MARKS", "Utterance", "read_manifest", "read_references"]
