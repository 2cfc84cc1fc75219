"""Japanese script, how words are joined in writing, and the signs that need not be said."""

import functools
import re
from collections.abc import Container, Iterable, Sequence
from dataclasses import replace
from typing import TypeGuard

from recognizer.grammar.model import WILDCARDS
from recognizer.grammar.symbols import Symbol, Word
from recognizer.runtime.shipped import lexicon_table
from recognizer.runtime.text import fold, is_silent

# Kana, kanji, and the marks that go with them, such as 々 and 〇.
JAPANESE = "[\u3001-\u30ff\u3400-\u9fff\uf900-\ufaff\uff66-\uff9f\U00020000-\U0003ffff]"
_SPACE_IN_JAPANESE = f"(?<={JAPANESE}) (?={JAPANESE})"
TO_HIRAGANA = {code: code - 0x60 for code in range(ord("ァ"), ord("ヶ") + 1)}  # for str.translate
KANJI_DIGITS = "〇一二三四五六七八九"
_NEGATION = r"\b(no|not|never)\b|n't\b|ない(で|$)|ません"
# A French or Italian word that has lost its vowel, and is written as one with the next.
ELIDED = re.compile(r"(?<![\w'’])(?:[cdjlmnst]|\w*qu|(?:a|da|de|ne|su|que)ll|un|quest)['’]", re.I)
# English has a lone n' too, as in "in n' out".
_SPACE_AFTER_ELIDED = re.compile(f"(?!n['’])({ELIDED.pattern}) (?=[aeiouhyà-æè-ïò-öù-üœ])", re.I)

_SENTENCE_MARKS = frozenset(",.?!;:…、。・，．？！")


@functools.cache
def negation(language: str | None) -> re.Pattern[str]:
    """Match a folded word that negates. Each language has its own: "no" is Portuguese for "in"."""
    words = lexicon_table("ipa")["negations"].get(language)
    return re.compile(rf"\b({'|'.join(words.split())})\b" if words else _NEGATION)


def spaced(words: Iterable[str]) -> str:
    """Join words with spaces, except after an elided one."""
    text = " ".join(words)
    return _SPACE_AFTER_ELIDED.sub(r"\1", text) if "' " in text or "’ " in text else text


def join_words(words: list[str]) -> str:
    """Join words as they are written, so with no space between two in Japanese script."""
    text = spaced(words)
    return text if text.isascii() else re.sub(_SPACE_IN_JAPANESE, "", text)


def with_signs_attached(
    symbols: Sequence[Symbol], spoken: Container[str] = ()
) -> tuple[Symbol, ...]:
    """Join each silent sign to the word beside it, so that "Porch - left" keeps its dash.

    The `spoken` signs are those that the file gives a pronunciation.
    """
    if not any(isinstance(each, Word) and not each.text[0].isalnum() for each in symbols):
        return tuple(symbols)
    joined: list[Symbol] = []
    for symbol in symbols:
        if (
            joined
            and is_word(symbol)
            and is_word(last := joined[-1])
            and _is_sign(last, spoken) != _is_sign(symbol, spoken)
        ):
            joined[-1] = replace(last, text=f"{last.text} {symbol.text}")
        else:
            joined.append(symbol)
    return tuple(joined)


def is_sentence_mark(symbol: Symbol, spoken: Container[str]) -> TypeGuard[Word]:
    """Tell whether a symbol is punctuation such as the ? after a rule, and no word."""
    return is_word(symbol) and _SENTENCE_MARKS.issuperset(symbol.text) and _is_sign(symbol, spoken)


def is_word(symbol: Symbol) -> TypeGuard[Word]:
    return isinstance(symbol, Word) and symbol.text not in WILDCARDS


def _is_sign(word: Word, spoken: Container[str]) -> bool:
    return is_silent(word.text) and fold(word.text) not in spoken
