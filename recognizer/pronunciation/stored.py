"""The pronunciations of a long list of words, cached from one run to the next."""

import json
import sys
from collections.abc import Sequence
from typing import NamedTuple

from recognizer.pronunciation.lexicon import Lexicon
from recognizer.pronunciation.phonemes import Variants

FEWEST_CACHED_WORDS = 2_000


class Found(NamedTuple):
    """The variants of the words that a lexicon knows, and its guesses at the others."""

    listed: dict[str, Variants]
    guessed: dict[str, Variants]


def look_up_all(words: Sequence[str], lexicon: Lexicon) -> Found:
    if len(words) < FEWEST_CACHED_WORDS:
        return _look_up(words, lexicon)
    from recognizer.runtime.cache import Compiled

    entry = Compiled("pronunciations", lexicon.identity(), json.dumps(words))
    if text := entry.load():
        return Found(*map(_unpacked, json.loads(text)))
    found = _look_up(words, lexicon)
    # A word with no guess may get one once Open JTalk is installed.
    if len(found.listed) + len(found.guessed) == len(words):
        entry.store(json.dumps(list(map(_packed, found))))
    return found


def _look_up(words: Sequence[str], lexicon: Lexicon) -> Found:
    listed = {word: variants for word in words if (variants := lexicon.pronounce(word))}
    guessed = lexicon.guess_all(word for word in words if word not in listed)
    return Found(listed, {word: variants for word, variants in guessed.items() if variants})


def _packed(words: dict[str, Variants]) -> dict[str, list[str]]:
    return {word: list(map("\t".join, variants)) for word, variants in words.items()}


def _unpacked(words: dict[str, list[str]]) -> dict[str, Variants]:
    return {
        word: tuple(tuple(map(sys.intern, variant.split("\t"))) for variant in variants)
        for word, variants in words.items()
    }
