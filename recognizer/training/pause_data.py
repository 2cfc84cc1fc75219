"""Timed sentences to train a pause model on: read from alignments, or aligned from a manifest."""

import itertools
import json
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from recognizer.decoding.aligner import Aligner
from recognizer.errors import ManifestError, RecognizerError
from recognizer.manifest import Utterance, read_manifest
from recognizer.pronunciation import heard, kana
from recognizer.pronunciation.phonemes import SHORT_VOWELS
from recognizer.prosody.gaps import MARKS
from recognizer.results import TimedWord
from recognizer.runtime.progress import track
from recognizer.runtime.text import fold
from recognizer.runtime.workers import in_parallel

_PUNCTUATION = {"B3": ".;:?!。？！…", "B2": ",、，–—()", "B1": '"“”„«»「」'}
_JAPANESE_PHONES = kana.CONSONANTS | SHORT_VOWELS | {"N", "q"}
_LATEST_SECONDS = 1e6


class Sentence(NamedTuple):
    """`marks[i]` is the boundary mark after word `i`."""

    words: Sequence[TimedWord]
    marks: Sequence[str | None]


def read_sentences(
    path: Path,
    model: str | None = None,
    lexicon: Sequence[Path] = (),
    encoder: Path | None = None,
    jobs: int = 1,
) -> tuple[list[Sentence], list[str]]:
    """Return the sentences of a manifest or of `align --json` lines, and the rows that failed.

    The other arguments are for aligning the rows that come without `words`.
    """
    rows = read_manifest(path)
    if not any(row.text or row.columns.get("words") for row in rows):
        raise ManifestError(f"{path}: this needs a `text` column, or the lines of `align --json`")
    untimed = [row.text for row in rows if row.text and not row.columns.get("words")]
    aligner = Aligner.for_texts(untimed, model, lexicon, encoder) if untimed else None

    def read(row: Utterance) -> Sentence | str:
        try:
            if stored := row.columns.get("words"):
                words = _stored_words(stored)
            else:
                assert aligner and row.text
                words = aligner.align(row.samples(), row.text).words
        except RecognizerError as error:
            return f"{path}:{row.line}: {error}"
        return Sentence(words, _marks(words, row.text or ""))

    spoken = [row for row in rows if row.text or row.columns.get("words")]
    reading = in_parallel(read, spoken, jobs)
    outcomes = list(track(reading, "Aligning", len(spoken)) if untimed else reading)
    failures = [outcome for outcome in outcomes if isinstance(outcome, str)]
    if len(failures) == len(outcomes):
        raise ManifestError(f"no row can be used; the first is {failures[0]}")
    return [outcome for outcome in outcomes if not isinstance(outcome, str)], failures


def spoken_language(sentences: Sequence[Sentence]) -> str | None:
    """Go by the phones, since romaji doesn't show its language."""
    phones = {phone for words, _ in sentences for word in words for phone in heard(word.phones)}
    if phones <= _JAPANESE_PHONES:
        return "ja"
    return "en" if all(phone.isupper() for phone in phones) else None


def mark_of(punctuation: str) -> str | None:
    """Return the boundary mark that the punctuation between two words stands for."""
    found = (mark for mark, signs in _PUNCTUATION.items() if set(signs) & set(punctuation))
    return next(found, None)


def _stored_words(cell: str) -> tuple[TimedWord, ...]:
    try:
        words = tuple(
            TimedWord(
                str(word["word"]),
                float(word["start"]),
                float(word["end"]),
                tuple(word["phones"].split()),
                mark=word.get("mark"),
            )
            for word in json.loads(cell)
        )
    except (ValueError, KeyError, TypeError, AttributeError, OverflowError):
        raise ManifestError("each of the `words` needs a word, start, end and phones") from None
    times = [0, *(time for word in words for time in (word.start, word.end)), _LATEST_SECONDS]
    if not all(earlier <= later for earlier, later in itertools.pairwise(times)):
        raise ManifestError("the words' times must be in seconds, and in order")
    return words


def _marks(words: Sequence[TimedWord], text: str) -> list[str | None]:
    """Take the grammar's marks if the words have any, or else the text's punctuation."""
    if any(word.mark for word in words):
        return [word.mark if word.mark in MARKS else None for word in words]
    rest, before = fold(text), []
    for word in words:
        skipped, found, after = rest.partition(fold(word.word) or " ")
        before.append(skipped if found else "")
        rest = after if found else rest
    return [mark_of(punctuation) for punctuation in [*before, rest][1:]]
