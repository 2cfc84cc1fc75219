"""Japanese recordings that get program-made boundaries from the punctuation of their texts."""

import re
from dataclasses import replace
from itertools import pairwise
from pathlib import Path

import numpy as np

from eval.hybrid_clips import can_say, morphemes
from eval.prosody.labelled import Aligner, Labelled
from eval.prosody.marked import CLASS_OF
from recognizer.manifest import read_manifest
from recognizer.pronunciation import kanji
from recognizer.prosody.word_classes import is_bound
from recognizer.runtime.progress import track
from recognizer.search.alignment import Part

_COMMAS = "、，"
_STRETCH = re.compile(f"([^{_COMMAS}。？！]+)(.?)")
# Verbs, adjectives, auxiliaries, conjunctions, and conjunctive and final particles.
_ENDS_CLAUSE = {"動詞", "形容詞", "助動詞", "接続詞", "接続助詞", "終助詞"}


def punctuated_recordings(manifest: Path, aligner: Aligner) -> list[Labelled]:
    """Align the sentences that have punctuation inside. The others may only have left it out."""
    texts = [(each, *labelled_morphemes(each.text or "")) for each in read_manifest(manifest)]
    usable = [
        (utterance, labels, parts)
        for utterance, parts, labels in texts
        if any(labels[:-1]) and can_say(aligner.model, parts)
    ]
    return [aligner(*each) for each in track(usable, "Aligning", len(usable))]


def labelled_morphemes(text: str) -> tuple[list[Part], list[int]]:
    """A full stop is a B3, and so is a comma that ends a clause. Any other comma is a B2."""
    parts, labels = [], []
    for stretch, mark in _STRETCH.findall(text):
        if own := morphemes(stretch):
            last = kanji.open_jtalk().run_frontend(stretch + mark)[-1 - len(mark)]
            is_clause = mark not in [*_COMMAS] or _ENDS_CLAUSE & {last["pos"], last["pos_group1"]}
            parts += own
            labels += [CLASS_OF["B0"]] * (len(own) - 1) + [CLASS_OF["B3" if is_clause else "B2"]]
    return parts, labels


def in_phrases(recording: Labelled) -> Labelled:
    """Join the morphemes up to each run of particles, as a grammar of phrases has them."""
    words, labels = recording.words, recording.labels
    bound = np.array([is_bound(word.word) for word in words])
    ends = np.flatnonzero((labels > 0) | (bound & ~np.roll(bound, -1))) + 1
    phrases = [
        replace(
            words[first],
            word="".join(word.word for word in words[first:end]),
            end=words[end - 1].end,
            phones=sum((word.phones for word in words[first:end]), ()),
            phone_starts=sum((word.phone_starts for word in words[first:end]), ()),
        )
        for first, end in pairwise([0, *ends])
    ]
    return replace(recording, words=phrases, labels=labels[ends - 1])
