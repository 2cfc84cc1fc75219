"""Coarse parts of speech, from lists of closed classes, endings and the word before.

The lists, in `word_lists/`, are model-written. A word that is listed under two classes has the
first, unless its neighbours call for the second.
"""

import functools
import re
import tomllib
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from recognizer.pronunciation import kana, romaji
from recognizer.text import fold

CLASSES = (
    "noun",
    "verb",
    "adjective",
    "adverb",
    "number",
    "pronoun",
    "determiner",
    "preposition",  # and Japanese case particles
    "conjunction",  # coordinating, or opening a sentence
    "subordinator",  # joins a clause to another: because, which, dass, node
    "auxiliary",
    "particle",  # to, not; Japanese topic and final particles
    "interjection",
)
CONTENT_CLASSES = frozenset(CLASSES[:5])
LANGUAGES = ("en", "ja", "de")

_LISTS = Path(__file__).with_name("word_lists")
_NUMERAL = re.compile(r"[-+$€£¥]?\d.*|[〇一二三四五六七八九十百千万億]+[年月日時分円人名個回番]?")
_KANJI = re.compile(r"[\u3005\u4e00-\u9fff]")
_KANJI_STEM = re.compile(r".*[\u3005\u4e00-\u9fff]")
_LEAST_STEM = 2  # letters or phonemes before an ending
_SUBJECTS = frozenset({"i", "we", "he", "she", "they", "you", "who"})
_BEFORE_INFINITIVE = re.compile(
    r"to|please|let's|will|would|shall|should|can|cannot|could|may|might|must|do|does|did"
    r"|(do|does|did|wo|ca|would|could|should)n't|.+'ll"
)


@dataclass(frozen=True)
class _Lists:
    words: dict[str, list[str]]
    endings: dict[str, str]

    def by_ending(self, word: str, least_stem: int = _LEAST_STEM) -> str | None:
        """Return the class of the longest ending."""
        tails = (word[start:] for start in range(max(least_stem, len(word) - 16), len(word)))
        return next((self.endings[tail] for tail in tails if tail in self.endings), None)


def word_classes(words: Sequence[str], language: str | None) -> list[str]:
    """Return one of `CLASSES` for each word of a sentence.

    Japanese may be in kana, kanji or romaji, and a word with its particles attached has the class
    of the last. In a language without lists, every word is a noun or a number.
    """
    code = (language or "").lower().partition("-")[0]
    classes: list[str] = []
    for index, word in enumerate(words):
        if _NUMERAL.fullmatch(fold(word)):
            classes.append("number")
        elif code == "en":
            classes.append(_english(words, index, classes[-1] if classes else None))
        elif code == "de":
            classes.append(_german(word, capitals_count=index > 0, cased=_is_cased(words)))
        else:
            classes.append(_japanese(word) if code == "ja" else "noun")
    return classes


def _english(words: Sequence[str], index: int, class_before: str | None) -> str:
    lists, word = _lists("en"), fold(words[index])
    before = fold(words[index - 1]) if index else ""
    following = fold(words[index + 1]) if index + 1 < len(words) else ""
    class_after = lists.words.get(following, [None])[0]
    listed = lists.words.get(word) or _inflected(word, lists)
    options = listed or [lists.by_ending(word, 3) or "noun"]
    if word == "to":
        return "particle" if class_after in ("verb", "auxiliary") else "preposition"
    if word == "that":
        opens_clause = class_before in ("verb", "noun", "adjective", "adverb")
        return "subordinator" if opens_clause and following else "determiner"
    if options[0] not in ("noun", "verb"):
        return options[0]
    if class_before in ("determiner", "adjective") or before == "of":
        return "adjective" if word.endswith("ed") and options[0] == "verb" else "noun"
    if before in _SUBJECTS or (before != "to" and _BEFORE_INFINITIVE.fullmatch(before)):
        return "verb"
    return options[0]


def _inflected(word: str, lists: _Lists) -> list[str]:
    """Return the class of a listed word's regular inflection or contraction, if this is one."""
    stem, apostrophe, _ = word.partition("'")
    if apostrophe:
        return ["auxiliary"] if word.endswith("n't") else lists.words.get(stem, [])
    for ending, wanted in (("s", "verb"), ("er", "adjective"), ("est", "adjective")):
        stem = word.removesuffix(ending)
        if any(wanted in lists.words.get(form, ()) for form in (stem, stem + "e", stem[:-1])):
            return [wanted]
    return []


def _is_cased(words: Sequence[str]) -> bool:
    return any(word.istitle() for word in words)


def _german(word: str, capitals_count: bool, cased: bool) -> str:
    lists, folded = _lists("de"), fold(word)
    listed = lists.words.get(folded, [None])[0]
    if capitals_count and word.istitle() and listed not in ("pronoun", "determiner"):
        return "noun"
    guess = listed or lists.by_ending(folded, 3)
    return guess or ("adjective" if cased and word.islower() else "noun")


def _japanese(word: str) -> str:
    lists = _lists("ja")
    word = unicodedata.normalize("NFKC", word)
    if word in lists.words:
        return lists.words[word][0]
    if stem := _KANJI_STEM.match(word):
        tail = _sound(word[stem.end() :])
        # A tail that is no known ending is a verb's inflection, as in 行き.
        return lists.by_ending(tail, 0) or ("verb" if tail else "noun")
    sound = _sound(word)
    return lists.words[sound][0] if sound in lists.words else lists.by_ending(sound) or "noun"


@functools.lru_cache(1 << 14)
def _sound(word: str) -> str:
    """Spell kana and romaji alike, by their phonemes."""
    moras = romaji.moras(word) if word[:1] < "\u3000" else kana.moras(word)
    spelled = "".join("".join(variants[0]) for variants in moras if variants)
    return {"ha": "wa", "he": "e"}.get(spelled, spelled).replace("ou", "oo")


@functools.cache
def _lists(language: str) -> _Lists:
    def key(entry: str) -> str:
        return _sound(entry) if language == "ja" and not _KANJI.search(entry) else fold(entry)

    tables = tomllib.loads((_LISTS / f"{language}.toml").read_text("utf-8"))
    words: dict[str, list[str]] = {}
    for name, entries in tables["words"].items():
        for entry in entries.split():
            words.setdefault(key(entry), []).append(name)
    endings = {key(e): name for name, entries in tables["endings"].items() for e in entries.split()}
    return _Lists(words, endings)
