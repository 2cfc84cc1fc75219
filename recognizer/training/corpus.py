"""Training data: a manifest's recordings with their pronunciations."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from recognizer.errors import ManifestError
from recognizer.manifest import PAUSE_MARKS, Utterance
from recognizer.pronunciation import Lexicon, Phonemes
from recognizer.pronunciation.cmu import plain_arpabet
from recognizer.runtime.text import words_of
from recognizer.search.alignment import Part

_UNMARKED_PAUSE_COST = 3.0  # a `phones` column doesn't say where its words end


class Example(NamedTuple):
    utterance: Utterance
    parts: list[Part]


@dataclass
class Corpus:
    """The utterances that can be pronounced, and what was left out."""

    language: str | None
    examples: list[Example] = field(default_factory=list)
    unpronounceable: int = 0
    unknown_words: Counter[str] = field(default_factory=Counter)

    def phonemes(self) -> list[str]:
        parts = (part for example in self.examples for part in example.parts)
        return sorted({p for part in parts for variant in part.pronunciations for p in variant})


def build_corpus(utterances: Sequence[Utterance], lexicon: Lexicon, guess: bool = False) -> Corpus:
    """Pronounce each utterance by its `phones`, or else by its `text`."""

    def pronounce(word: str) -> Sequence[Phonemes]:
        return lexicon.pronounce(word) or (lexicon.guess(word) if guess else ())

    corpus = Corpus(lexicon.language)
    for utterance in utterances:
        if utterance.phones:
            parts = _phoneme_parts(utterance.phones, lexicon.language)
        else:
            parts = [Part(word, pronounce(word)) for word in words_of(utterance.text or "")]
        unknown = [part.label for part in parts if not part.pronunciations]
        corpus.unknown_words.update(unknown)
        if unknown or not parts:
            corpus.unpronounceable += 1
        else:
            corpus.examples.append(Example(utterance, parts))
    if not corpus.examples:
        words = ", ".join(word for word, _ in corpus.unknown_words.most_common(5))
        raise ManifestError(
            f"no utterance can be pronounced: give --lexicon with words such as {words}"
            if words
            else "training needs a `text` or a `phones` column with something in it"
        )
    return corpus


def _phoneme_parts(phones: Sequence[str], language: str | None) -> list[Part]:
    parts: list[Part] = []
    for phone in phones:
        if phone not in PAUSE_MARKS:
            sound = plain_arpabet((phone,)) if language == "en" else (phone,)
            parts.append(Part(phone, [sound], _UNMARKED_PAUSE_COST))
        elif parts:
            parts[-1] = parts[-1]._replace(pause_cost=0.0)
    return parts
