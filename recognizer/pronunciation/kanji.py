"""Guesses at Japanese words and whole phrases in any script, by Open JTalk (the extra `ja`)."""

import contextlib
import sys
from functools import cache
from types import ModuleType

from recognizer.pronunciation import japanese
from recognizer.pronunciation.phonemes import Variants

_UNSPOKEN = {"、", "？", "！"}  # what Open JTalk gives for punctuation, and for what it can't read
_DEVOICED = "’"
_PARTICLE, _AUXILIARY = "助詞", "助動詞"


def guess(word: str) -> Variants:
    """Return a word's variants, or none without the extra or if any of it can't be read."""
    return japanese.read(reading(word))


def reading(word: str) -> str:
    """Return a word in katakana, with spaces between morphemes, or "" if it can't be read."""
    text = japanese.with_signs_read(word)
    if not text.isprintable() or not any(map(str.isalnum, text)) or not (jtalk := open_jtalk()):
        return ""
    readings = []
    for morpheme in jtalk.run_frontend(text):
        if morpheme["pron"] not in _UNSPOKEN:
            readings.append(morpheme["pron"].replace(_DEVOICED, ""))
        elif not japanese.is_punctuation(morpheme["string"]):
            return ""
    return " ".join(readings)


def phrases(text: str) -> list[str]:
    """Divide text after its particles, where speakers pause. Without the extra it stays whole."""
    if not text.isprintable() or not (jtalk := open_jtalk()):
        return [text]
    pieces, after_particle = [""], False
    for morpheme in jtalk.run_frontend(text):
        if after_particle and morpheme["pos"] not in (_PARTICLE, _AUXILIARY):
            pieces.append("")
        pieces[-1] += morpheme["string"]
        after_particle = morpheme["pos"] == _PARTICLE
    # Open JTalk respells numbers and Latin letters.
    return pieces if "".join(pieces) == text else [text]


@cache
def open_jtalk() -> ModuleType | None:
    """Return the module pyopenjtalk, if it is installed."""
    try:
        # It prints advice as it loads, and standard output is for results.
        with contextlib.redirect_stdout(sys.stderr):
            import pyopenjtalk
    except ImportError:
        return None
    return pyopenjtalk
