"""Pronunciations for languages that have no dictionary here, from the program eSpeak NG.

It is under the GPL, so it is run and never linked.
"""

import functools
import re
import shutil
import subprocess
import unicodedata
from collections.abc import Collection, Iterable

from recognizer.errors import PronunciationError
from recognizer.grammar.orthography import ELIDED
from recognizer.pronunciation import ipa
from recognizer.pronunciation.phonemes import Variants, concatenate, distinct, in_turn
from recognizer.pronunciation.spoken import in_words
from recognizer.runtime.shipped import lexicon_table

PROGRAM = "espeak-ng"
# A short word is also said before these, which in most languages begin with a consonant and a
# vowel. That gives weak forms and liaisons, and keeps a word of one letter from being spelled.
_FOLLOWERS, _SHORT = ("2", "1"), 6
_OTHER_LANGUAGE = re.compile(r"\([a-z-]+\)")  # marks a loan word
_IN_NUMBER = re.compile(r"(?<=\d)[.,:](?=\d)")


def is_installed() -> bool:
    return bool(shutil.which(PROGRAM))


@functools.cache
def voices(language: str) -> list[str]:
    """Return none for a language that it doesn't know, or if it is not installed."""
    is_code = is_installed() and re.fullmatch("[a-z]{2,3}", language)
    is_known = is_code and _run([f"--voices={language}"])[1:]  # The first line is a header.
    return lexicon_table("ipa")["voices"].get(language, [language]) if is_known else []


def pronounce(words: Iterable[str], language: str) -> dict[str, Variants]:
    """Return the words' variants in IPA. One run of the program serves them all."""
    forms = {word: list(map(_parts, in_words(word, language) or _cases(word))) for word in words}
    parts = {part for ways in forms.values() for form in ways for part in form}
    by_voice = [_pronounced(parts, voice) for voice in voices(language)] if parts else []

    def said(form: list[str], sounds: dict[str, Variants]) -> Variants:
        inner = (sounds[part][-1:] if len(part) == 1 else sounds[part][:1] for part in form[:-1])
        return concatenate([*inner, *(sounds[part] for part in form[-1:])])

    return {
        word: in_turn(said(form, sounds) for form in ways for sounds in by_voice)
        for word, ways in forms.items()
    }


def _cases(word: str) -> list[str]:
    """Capitals may be initials, or only a way of writing."""
    return [word] if word[1:] == word[1:].lower() else [word, word.lower()]


def _parts(text: str) -> list[str]:
    """Cut a text at spaces, and at the punctuation that would end a line of the answer."""
    text = unicodedata.normalize("NFKC", text).replace("’", "'")
    kept = {found.start() for found in _IN_NUMBER.finditer(text)}
    is_cut = (unicodedata.category(c)[0] in "PC" and c not in "'-%&@" for c in text)
    text = "".join(" " if cut and n not in kept else text[n] for n, cut in enumerate(is_cut))
    return [part for part in text.split() if part.strip("'-")]


def _pronounced(words: Collection[str], voice: str) -> dict[str, Variants]:
    """Say each word alone, and a short one before others too. An elided one is never alone."""
    elided = {word: f"{word}i" for word in words if ELIDED.fullmatch(word)}
    short = {word for word in words if len(word) <= _SHORT and word not in elided}
    linked = [f"{word} {follower}" for word in short for follower in _FOLLOWERS]
    lines = [*_FOLLOWERS, *words, *elided.values(), *linked]
    answer = _run(["-q", "-b", "1", "--ipa", "--sep=_", "-v", voice], lines)
    if len(answer) != len(lines):
        raise PronunciationError(f"{PROGRAM} failed on these words; give them in a --lexicon file")
    answer = [_OTHER_LANGUAGE.sub("", line) for line in answer]
    signs = dict(zip(lines, (line.replace("_", " ").split() for line in answer), strict=True))
    found = {}
    for word in words:
        ways = [signs[elided[word]][:-1] if word in elided else signs[word]]
        ways += [signs[f"{word} {f}"][: -len(signs[f])] for f in _FOLLOWERS if word in short]
        found[word] = distinct(variant for way in ways for variant in ipa.read(" ".join(way)))
    return found


def _run(arguments: list[str], lines: Iterable[str] = ()) -> list[str]:
    text = "".join(f"{line}\n" for line in lines).encode()
    done = subprocess.run([PROGRAM, *arguments], input=text, capture_output=True, check=False)
    return done.stdout.decode(errors="replace").splitlines()
