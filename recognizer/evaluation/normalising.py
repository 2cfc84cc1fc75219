"""The form in which texts are compared: their words, or their characters."""

import re
import unicodedata

from recognizer.runtime.text import fold
from recognizer.runtime.words import bare, words_of

# What transcribers and recognisers write for sounds that are not words.
_NO_WORD = re.compile(r"\[[^\[\]\s]*\]|<(?:pause|/?s|sil|(?:spoken_)?noise)>", re.IGNORECASE)
# The number of a pronunciation, as in Sphinx's `can(2)`.
_VARIANT = re.compile(r"(?<=[\w'.])\(\d\d?\)(?!\w)")
# Symbols and punctuation, but for what belongs to its word: don't, 3.5, 9:30, and romaji's to:kyo:.
_MARK = re.compile(r"(?!'|(?<=\d)[.,:]\d|(?<=[aiueo]):\w)(?:[^\w\s]|_)")
_TYPED_APOSTROPHES = str.maketrans("`´′", "'''")
# Scripts that are written without spaces: Thai, kana and Chinese characters.
_UNSPACED = "[\u0e00-\u0e7f\u3005-\u30ff\u3400-\u9fff\uf900-\ufaff\uff66-\uff9f]"


def spoken(text: str, for_punctuation: str = " ") -> list[str]:
    """Return a text's words without case, punctuation, pauses or marks such as `[noise]`."""
    plain = without_marks(fold(text.translate(_TYPED_APOSTROPHES)))
    return words_of(_MARK.sub(lambda mark: bare(mark[0]) or for_punctuation, plain))


def characters(text: str) -> list[str]:
    return list("".join(spoken(text)))


def without_marks(text: str) -> str:
    """Drop soft hyphens, zero-width characters, and marks that stand for no word."""
    if not text.isprintable():
        text = "".join(c for c in text if c.isspace() or unicodedata.category(c)[0] != "C")
    return _NO_WORD.sub(" ", _VARIANT.sub("", text))


def needs_no_spaces(text: str) -> bool:
    """Tell whether a text has a script that is written without spaces, as Japanese is."""
    return bool(re.search(_UNSPACED, text))


def is_divided(text: str) -> bool:
    """Tell whether spaces have been put between the words of such a script."""
    return bool(re.search(rf"{_UNSPACED}\s+{_UNSPACED}", text))
