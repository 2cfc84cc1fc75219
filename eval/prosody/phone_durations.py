"""The tables of phone durations that ship."""

import itertools
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from eval.prosody.labelled import Labelled, read_table
from recognizer.prosody.durations import Durations, estimate_durations
from recognizer.prosody.syllables import is_vowel


def aligned_durations(recordings: Sequence[Labelled]) -> Durations:
    return estimate_durations(
        example
        for recording in recordings
        for word in recording.words
        for example in zip(word.phones, np.diff([*word.phone_starts, word.end]), strict=True)
    )


def japanese_durations(data: Path) -> Durations:
    """Estimate from JSUT's labels, which write a long vowel as two short ones."""
    examples = []
    for row in read_table(data / "pauses/ja-jsut.tsv.gz"):
        now = 0.0
        timed = [label.split("=") for label in row["phones"].split() if label != "|"]
        for phone, run in itertools.groupby(timed, lambda label: label[0]):
            ends = [int(end) / 1000 for _, end in run]
            if phone not in ("sil", "pau"):
                name = "q" if phone == "cl" else phone + ":" * (is_vowel(phone) and len(ends) > 1)
                examples.append((name, ends[-1] - now))
            now = ends[-1]
    return estimate_durations(examples)
