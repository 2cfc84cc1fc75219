"""Guesses at Japanese words and whole phrases in any script, by Open JTalk (the extra `ja`)."""

import contextlib
import sys
import unicodedata
from functools import cache
from types import ModuleType

from recognizer.pronunciation import japanese
from recognizer.pronunciation.phonemes import Variants

_UNSPOKEN = {"、", "？", "！"}  # what Open JTalk gives for punctuation, and for what it can't read
_DEVOICED = "’"


def guess(word: str) -> Variants:
    """Return a word's variants, or none without the extra or if any of it can't be read."""
    text = unicodedata.normalize("NFKC", word)
    if not text.isprintable() or not any(map(str.isalnum, text)) or not (jtalk := open_jtalk()):
        return ()
    readings = []
    for morpheme in jtalk.run_frontend(text):
        if morpheme["pron"] not in _UNSPOKEN:
            readings.append(morpheme["pron"].replace(_DEVOICED, ""))
        elif not japanese.is_punctuation(morpheme["string"]):
            return ()
    return japanese.read(" ".join(readings))


@cache
def open_jtalk() -> ModuleType | None:
    """Return the library, if it is installed."""
    try:
        # It prints advice as it loads, and standard output is for results.
        with contextlib.redirect_stdout(sys.stderr):
            import pyopenjtalk
    except ImportError:
        return None
    return pyopenjtalk
