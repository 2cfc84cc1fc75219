"""The form in which texts are compared: their words or characters, and their numerals' readings."""

import functools
import itertools
import re
import unicodedata
from collections import defaultdict

from recognizer.pronunciation.spoken import readings_in
from recognizer.runtime.text import bare, fold, words_of

# What transcribers and recognisers write for sounds that are not words.
_NO_WORD = re.compile(r"\[[^\[\]\s]*\]|<(?:pause|/?s|sil|(?:spoken_)?noise)>", re.IGNORECASE)
# The number of a pronunciation, as in Sphinx's `can(2)`.
_VARIANT = re.compile(r"(?<=[\w'.])\(\d\d?\)(?!\w)")
# Symbols and punctuation, but for what belongs to its word: don't, 3.5, 9:30, and romaji's to:kyo:.
_MARK = re.compile(r"(?!'|(?<=\d)[.,:]\d|(?<=[aiueo]):\w)(?:[^\w\s]|_)")
_TYPED_APOSTROPHES = str.maketrans("`´′", "'''")
# Scripts that are written without spaces: Thai, kana and Chinese characters.
_UNSPACED = "[\u0e00-\u0e7f\u3005-\u30ff\u3400-\u9fff\uf900-\ufaff\uff66-\uff9f]"

_NUMERAL_OR_SIGN = re.compile(r"[\d%％&＆+°]")
_SIGN = re.compile(r"[-−]?\.?(?=\d)|")

# For each place in a text: where a stretch from there ends, and a way to spell that stretch.
_Spellings = dict[int, list[tuple[int, str]]]


@functools.lru_cache(32)  # One recording's few texts are asked for again and again.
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


def division(reference: str, answer: str) -> int:
    """Vote on whether a set's references are divided into words, which its WER needs.

    1 is for such a script with spaces, and -1 for one without them whose answer has more words.
    """
    if re.search(rf"{_UNSPACED}\s+{_UNSPACED}", reference):
        return 1
    return -(needs_no_spaces(reference) and len(spoken(answer)) > len(spoken(reference)))


def read_alike(first: str, second: str, language: str) -> bool:
    """Tell whether two texts have a reading in common, as "$25" and "twenty five dollars" do."""
    if not _NUMERAL_OR_SIGN.search(first + second):
        return False
    a, b = _spellings(first, language), _spellings(second, language)
    # A state has a place in each text, and what has been read there that the other still lacks.
    states, seen = [(0, "", 0, "")], set()
    while states:
        i, ours, j, theirs = state = states.pop()
        shared = min(len(ours), len(theirs))
        if state in seen or ours[:shared] != theirs[:shared]:
            continue
        seen.add(state)
        ours, theirs = ours[shared:], theirs[shared:]
        if not (ours or theirs or i in a or j in b):
            return True
        states += [(end, text, j, theirs) for end, text in a.get(i, ()) if not ours]
        states += [(i, ours, end, text) for end, text in b.get(j, ()) if not theirs]
    return False


@functools.lru_cache(256)
def _spellings(text: str, language: str) -> _Spellings:
    words = without_marks(fold(text)).split()
    line = " ".join(_SIGN.findall(word)[0] + bare(word) for word in words)
    readings = [reading[:3] for reading in readings_in(line, language)]
    cuts = sorted({0, len(line), *(at for reading in readings for at in reading[:2])})
    written = [(start, end, line[start:end]) for start, end in itertools.pairwise(cuts)]
    space, spellings = " " * (language != "ja"), defaultdict(list)
    for start, end, spelled in written + readings:
        spellings[start].append((end, "".join(word + space for word in spoken(spelled))))
    return dict(spellings)
