"""Japanese readings: words with their accents, as Open JTalk's labels and as phones."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import pyopenjtalk

PAUSE = "pau"
VOWELS = frozenset("aiueo")
_COMMA = "、"
# Open JTalk's phones that the JNAS set lacks, and their nearest neighbours in it.
_JNAS = {"cl": "q", "v": "b", "ty": "ch", "fy": "hy", "kw": "k w", "gw": "g w"}
_MORA = re.compile("[ァ-ヴー][ァィゥェォャュョ]?")


@dataclass(frozen=True)
class Word:
    """A word in katakana as it is pronounced, with ’ after each devoiced mora."""

    kana: str
    accent: int = 0  # the mora of the accent phrase after which the pitch falls; 0 for none
    starts_phrase: bool = True


PAUSE_WORD = Word(_COMMA)


@dataclass(frozen=True)
class Reading:
    """A text and the way that it is to be spoken."""

    text: str
    words: tuple[Word, ...]
    question: bool = False

    def labels(self) -> list[str]:
        """Return the full-context labels that an HTS voice speaks."""
        return _labels([*self.words, Word("？")] if self.question else self.words)

    def word_phones(self) -> list[str]:
        """Return the JNAS phones of each word."""
        return [PAUSE if word == PAUSE_WORD else _phones(word) for word in self.words]

    def phones(self) -> str:
        return " ".join(self.word_phones())

    def without_short_phrases(self, moras: int) -> "Reading":
        """Drop each pause that would leave an interpausal phrase of fewer moras than this."""
        words: list[Word] = []
        spoken, left = 0, sum(count_moras(word.kana) for word in self.words)
        for word in self.words:
            if word == PAUSE_WORD and min(spoken, left) < moras:
                continue
            words.append(word)
            spoken = 0 if word == PAUSE_WORD else spoken + count_moras(word.kana)
            left -= count_moras(word.kana)
        return replace(self, words=tuple(words))


def read(text: str) -> Reading:
    """Return Open JTalk's reading of a text. Punctuation inside the text asks for a pause."""
    words: list[Word] = []
    for feature in pyopenjtalk.run_frontend(text):
        kana = feature["pron"]
        if not count_moras(kana):
            if words and words[-1] != PAUSE_WORD:
                words.append(PAUSE_WORD)
        elif kana.startswith("ー"):
            words[-1] = replace(words[-1], kana=words[-1].kana + kana)
        else:
            words.append(Word(kana, feature["acc"], feature["chain_flag"] != 1))
    if words[-1] == PAUSE_WORD:
        words.pop()
    return Reading(text, tuple(words), question=text.endswith(("？", "?")))


def count_moras(kana: str) -> int:
    return len(_MORA.findall(kana))


def _phones(word: Word) -> str:
    # A label starts "before^previous-phone+next", and the outer two are silences.
    phones = [re.split("[-+]", label)[1] for label in _labels([word])[1:-1]]
    spelled = " ".join(
        phone if phone == "N" else _JNAS.get(phone, phone.lower()) for phone in phones
    )
    return re.sub(r"([aiueo]) \1", r"\1:", spelled)


def _labels(words: Sequence[Word]) -> list[str]:
    return pyopenjtalk.make_label([_feature(word) for word in words])


def _feature(word: Word) -> Any:
    moras = count_moras(word.kana)
    return {
        **dict.fromkeys(["string", "orig", "read", "pron"], word.kana),
        **dict.fromkeys(["pos_group2", "pos_group3", "ctype", "cform", "chain_rule"], "*"),
        "pos": "名詞" if moras else "記号",
        "pos_group1": "一般",
        "acc": word.accent,
        "mora_size": moras,
        "chain_flag": int(not word.starts_phrase),
    }
