"""Coarse parts of speech, from lists of closed classes, endings and the word before.

The classes are noun, verb, adjective, adverb, number, pronoun, determiner, auxiliary, interjection,
and four that need a note. A preposition may be a Japanese case particle. A conjunction coordinates,
or opens a sentence. A subordinator joins a clause to another: because, which, dass, node. A
particle is to, not, or a Japanese topic or final particle.

The lists, in `word_lists/`, are model-written. A word listed under two classes has the first.
"""

import functools
import re
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from recognizer.pronunciation import japanese
from recognizer.runtime.shipped import read_table
from recognizer.runtime.text import fold

_LISTS = Path(__file__).with_name("word_lists")
_NUMERAL = re.compile(r"[-+$€£¥]?\d.*|[〇一二三四五六七八九十百千万億]+[年月日時分円人名個回番]?")
_KANJI = re.compile(r"[\u3005\u4e00-\u9fff]")
_KANJI_STEM = re.compile(r".*[\u3005\u4e00-\u9fff]")
_BOUND = ("preposition", "particle", "subordinator", "auxiliary")
_LOANWORD = re.compile("[ァ-ー]+")
_TAKES_INFINITIVE = re.compile(r"(want|need|like|wish)(s|e?d)?|try(ing)?|able|ought|ha(ve|s|d)|how")
_BEFORE_VERB = re.compile(
    r"i|we|he|she|they|you|who|please|let's|will|would|shall|should|can|cannot|could|may|might"
    r"|must|(do|does|did|wo|ca|would|could|should)n't|.+'ll"
)


@dataclass(frozen=True)
class _Lists:
    words: dict[str, list[str]]
    endings: dict[str, str]

    def ending(self, word: str, least_stem: int = 3) -> str:
        """Return the longest listed ending, or an empty string."""
        tails = (word[start:] for start in range(max(least_stem, len(word) - 20), len(word)))
        return next((tail for tail in tails if tail in self.endings), "")


def word_classes(words: Sequence[str], language: str | None) -> list[str]:
    """Return the class of each word of a sentence.

    Japanese may be in kana, kanji or romaji, and a word with its particles attached has the class
    of the last. In a language without lists, every word is a noun or a number.
    """
    code, cased = language_code(language), any(word.istitle() for word in words)
    classes: list[str] = []
    for index, word in enumerate(words):
        if _NUMERAL.fullmatch(fold(word)):
            classes.append("number")
        elif code == "en":
            classes.append(_english(words, index, classes[-1] if classes else None))
        elif code == "de":
            classes.append(_german(word, capitals_count=index > 0, cased=cased))
        else:
            classes.append(_japanese(word) if code == "ja" else "noun")
    return classes


def language_code(language: str | None) -> str:
    """Return `en` for `en-US`."""
    return re.split("[-_]", (language or "").lower())[0]


def _english(words: Sequence[str], index: int, class_before: str | None) -> str:
    lists, word = _lists("en"), fold(words[index])
    before = fold(words[index - 1]) if index else ""
    following = fold(words[index + 1]) if index + 1 < len(words) else ""
    class_after = lists.words.get(following, [None])[0]
    listed = lists.words.get(word) or _inflected(word, lists)
    options = listed or [lists.endings.get(lists.ending(word), "noun")]
    if word == "to":
        infinitive = class_after in ("verb", "auxiliary") or _TAKES_INFINITIVE.fullmatch(before)
        return "particle" if infinitive else "preposition"
    if word == "that":
        opens_clause = class_before in ("verb", "noun", "adjective", "adverb")
        return "subordinator" if opens_clause and following else "determiner"
    if options[0] not in ("noun", "verb"):
        return options[0]
    if class_before in ("determiner", "adjective") or before == "of":
        return "adjective" if word.endswith("ed") and options[0] == "verb" else "noun"
    if _BEFORE_VERB.fullmatch(before) or (before, class_before) == ("to", "particle"):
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


def _german(word: str, capitals_count: bool, cased: bool) -> str:
    lists, folded = _lists("de"), fold(word)
    listed = lists.words.get(folded, [None])[0]
    if capitals_count and word.istitle() and listed not in ("pronoun", "determiner"):
        return "noun"
    guess = listed or lists.endings.get(lists.ending(folded))
    return guess or ("adjective" if cased and word.islower() else "noun")


def _japanese(word: str) -> str:
    lists, form = _lists("ja"), last_form(word, "ja")
    if form in lists.words and form == _key(word, "ja"):
        return lists.words[form][0]
    # Kana after kanji that are no known ending are a verb's inflection, as in 行き.
    inflected = _KANJI.search(word) and not _KANJI.match(word[-1])
    return lists.endings.get(form, "verb" if inflected else "noun")


def is_bound(word: str) -> bool:
    """Say whether a Japanese word is a particle or an auxiliary, which leans on the word before."""
    return _lists("ja").words.get(_key(word, "ja"), [""])[0] in _BOUND


def last_form(word: str, language: str | None) -> str:
    """Return a key for a word's spelling. In Japanese it is the sound of its ending, if known."""
    folded = fold(word)
    if language != "ja" or folded in (lists := _lists("ja")).words:
        return folded
    if stem := _KANJI_STEM.match(folded):
        return lists.ending(_sound(folded[stem.end() :]), 0) or folded
    sound = _sound(word)
    is_whole = sound in lists.words or _LOANWORD.fullmatch(folded)
    return sound if is_whole else lists.ending(sound, 1) or sound


@functools.lru_cache(1 << 14)
def _sound(word: str) -> str:
    """Spell kana and romaji alike, with a dash before each syllable."""
    word = unicodedata.normalize("NFKC", word)
    moras = japanese.romaji_moras(word) if word[:1] < "\u3000" else japanese.moras(word)
    spelled = "".join("-" + "".join(variants[0]) for variants in moras if variants)
    if not word.endswith(("を", "ヲ", "wo")):
        spelled = re.sub("o-[ou]", "oo", spelled)
    return {"-ha": "-wa", "-he": "-e"}.get(spelled, spelled)


def _key(word: str, language: str) -> str:
    return _sound(word) if language == "ja" and not _KANJI.search(word) else fold(word)


@functools.cache
def _lists(language: str) -> _Lists:
    tables = read_table(_LISTS / f"{language}.toml")
    words: dict[str, list[str]] = {}
    for name, entries in tables["words"].items():
        for entry in entries.split():
            words.setdefault(_key(entry, language), []).append(name)
    endings = {
        _key(entry, language): name
        for name, entries in tables["endings"].items()
        for entry in entries.split()
    }
    return _Lists(words, endings)
