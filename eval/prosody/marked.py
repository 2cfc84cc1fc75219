"""Recordings that get their boundaries from a parse with a marked grammar."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from eval.prosody.labelled import Labelled, Parts, part_of_each
from recognizer import Recognizer
from recognizer.audio import read_audio
from recognizer.errors import ManifestError
from recognizer.grammar.generation import check_marked, labelled_parse
from recognizer.manifest import read_manifest
from recognizer.prosody.contour import Contour
from recognizer.runtime.progress import messages, track

CLASS_OF = {"B0": 0, "B1": 0, "B2": 1, "B3": 2}


def parsed_recordings(manifest: Path, recognizer: Recognizer) -> list[Labelled]:
    """Align and label each recording whose text is a sentence of two words or more."""
    check_marked(recognizer.grammar)
    utterances, recordings = read_manifest(manifest), []
    for utterance in track(utterances, "Aligning", len(utterances)):
        tree = recognizer.parse(utterance.text or "").tree
        if tree and len(tree.words()) > 1:
            samples = read_audio(utterance.audio)
            words = recognizer.align(samples, utterance.text).words
            labels = np.array([CLASS_OF[word.boundary] for word in labelled_parse(tree)])
            recordings.append(Labelled(utterance.speaker or "", Contour.of(samples), words, labels))
    if not recordings:
        raise ManifestError(f"{manifest}: no `text` is a sentence of the grammar with two words")
    messages.print(
        f"{len(recordings)} of {len(utterances)} texts parse, and have two words or more"
    )
    return recordings


def split(recordings: Sequence[Labelled]) -> Parts:
    """Split by speaker or, if there are too few for three parts, by sentence."""
    keys = [each.speaker for each in recordings]
    if len(set(keys)) < len(Parts._fields):
        keys = [" ".join(word.word for word in each.words) for each in recordings]
    part, parts = part_of_each(set(keys)), Parts([], [], [])
    for key, recording in zip(keys, recordings, strict=True):
        getattr(parts, part[key]).append(recording)
    return parts
