"""Looking up many words, with those of rule files cached from one run to the next.

A word with no position was given by a program, as contacts are, and never reaches the disk.
"""

import json
import sys
from collections.abc import Sequence
from typing import NamedTuple

from recognizer.grammar import Word
from recognizer.pronunciation.kanji import Context, Contexts
from recognizer.pronunciation.lexicon import Lexicon
from recognizer.pronunciation.phonemes import Variants

FEWEST_CACHED_WORDS = 2_000


class Found(NamedTuple):
    """A word's variants, of which there may be none."""

    variants: Variants
    is_guess: bool


_Key = tuple[str, Sequence[Context]]  # a word, and its contexts
Memo = dict[_Key, Found]


def look_up_all(
    words: Sequence[Word], lexicon: Lexicon, contexts: Contexts, memos: Sequence[Memo]
) -> dict[str, Found]:
    """Look up the words that no memo has. The first memo then has them all."""
    keys = {word.text: (word.text, contexts.get(word.text, ())) for word in words}
    found: dict[str, Found] = {}
    for memo in filter(None, memos):
        found |= {text: memo[key] for text, key in keys.items() if key in memo}
    new = [word for word in words if word.text not in found]
    found |= _through_cache([word.text for word in new if word.position], lexicon, contexts)
    found |= _look_up([word.text for word in new if not word.position], lexicon, contexts)
    if memos:
        memos[0].update((keys[text], each) for text, each in found.items())
    return found


def _through_cache(words: Sequence[str], lexicon: Lexicon, contexts: Contexts) -> dict[str, Found]:
    if len(words) < FEWEST_CACHED_WORDS:
        return _look_up(words, lexicon, contexts)
    from recognizer.runtime.cache import Compiled

    places = [contexts.get(word) for word in words] if contexts else []
    entry = Compiled("pronunciations", lexicon.identity(), json.dumps([words, places]))
    if text := entry.load():
        return dict(zip(words, map(_unpacked, json.loads(text)), strict=True))
    found = _look_up(words, lexicon, contexts)
    # A word with no guess may get one once Open JTalk or eSpeak NG is installed.
    if all(each.variants for each in found.values()):
        entry.store(json.dumps([_packed(found[word]) for word in words]))
    return found


def _look_up(words: Sequence[str], lexicon: Lexicon, contexts: Contexts) -> dict[str, Found]:
    listed = lexicon.look_up(words)
    unknown = [word for word in words if not listed[word]]
    guessed = lexicon.guess_all(unknown, contexts) if unknown else {}
    return {w: Found(own or guessed.get(w, ()), not own) for w, own in listed.items()}


def _packed(found: Found) -> list[str]:
    return ["?" * found.is_guess, *map("\t".join, found.variants)]


def _unpacked(fields: list[str]) -> Found:
    variants = tuple(tuple(map(sys.intern, each.split("\t"))) for each in fields[1:])
    return Found(variants, bool(fields[0]))
