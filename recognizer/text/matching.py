"""Finding words in a typed line: by their spelling or, in kana and romaji, by their sound."""

import re
from collections import defaultdict
from collections.abc import Container, Iterable, Iterator
from typing import NamedTuple

from recognizer.grammar import Word
from recognizer.grammar.orthography import JAPANESE
from recognizer.pronunciation import Lexicon, Phonemes, heard, japanese
from recognizer.pronunciation.kanji import Contexts
from recognizer.pronunciation.vocabulary import sound_out

_MORA = re.compile(
    r"""(?: (?:[bcdfghjkmnprstz]y|sh|ch|ts|[bdfghjkmnprstvwyz])? [aiueoāīūēōâîûêô] :?
          | nn(?![aiueoyāīūēōâîûêô]) | [nN]'? | \d+ | [ぁ-ヴ][ぁぃぅぇぉゃゅょァィゥェォャュョ] | \S
        )\ ?""",
    re.VERBOSE,
)
_LATIN = re.compile("[A-Za-zÀ-ſ':]+")

_JOINT = re.compile(r"'(?=\w)|(?<=[^\W\d]{2})(?=[^\W\d]{2})")
_JAPANESE = re.compile(JAPANESE)


class Match(NamedTuple):
    """A word that sounds like the line from `start` to `end`, including a trailing space."""

    start: int
    end: int
    word: str


class _Mora(NamedTuple):
    end: int
    sounds: set[Phonemes]
    last_sounds: set[Phonemes]  # at the end of a word, where は may be the particle


class SoundIndex:
    """An index from pronunciations to the words that have them."""

    def __init__(self, words: Iterable[str], lexicon: Lexicon, contexts: Contexts) -> None:
        self._words: dict[Phonemes, list[str]] = defaultdict(list)
        for word, variants in sound_out(map(Word, words), lexicon, None, contexts).usable.items():
            for sound in dict.fromkeys(map(heard, variants)):
                self._words[sound].append(word)
        self._beginnings = {sound[:n] for sound in self._words for n in range(len(sound))}

    def matches(self, line: str) -> list[Match]:
        """Return the words in a line, which is in lower case but for the moraic nasal N.

        In romaji no word spans a space, and the text between two spaces is divided only if it is
        not a word itself. That keeps `desune` and `desu ne` apart.
        """
        moras = _moras(line)
        found = [match for start in moras for match in self._starting_at(start, line, moras)]
        whole = {(start, len(line[:end].rstrip())) for start, end, _ in found}
        runs = (run.span() for run in _LATIN.finditer(line))
        inside = {at for run in runs if run in whole for at in range(run[0] + 1, run[1])}
        return [match for match in found if inside.isdisjoint((match.start, match.end))]

    def begins_any(self, fragment: str, words: Container[str]) -> bool:
        """Tell whether one of these words begins with the sound of a fragment."""
        begun: set[Phonemes] = {()}
        for mora in _moras(fragment).values():
            begun = {some + more for some in begun & self._beginnings for more in mora.sounds}
        sounds = (sound for sound, own in self._words.items() if any(w in words for w in own))
        return any(sound[: len(some)] == some for sound in sounds for some in begun)

    def _starting_at(self, start: int, line: str, moras: dict[int, _Mora]) -> Iterator[Match]:
        beginnings: set[Phonemes] = {()}
        at = start
        while beginnings and at in moras:
            at, sounds, last_sounds = moras[at]
            for sound in sorted({begun + last for begun in beginnings for last in last_sounds}):
                yield from (Match(start, at, word) for word in self._words.get(sound, ()))
            if line[at - 1] == " " and _LATIN.search(line[at - 2 : at + 1]):
                return
            beginnings = {begun + s for begun in beginnings for s in sounds} & self._beginnings


def _moras(line: str) -> dict[int, _Mora]:
    """Return the mora that starts at each place. What is not kana or romaji has no sounds."""
    moras = {}
    before: set[str] = set()
    for match in _MORA.finditer(line):
        text = match[0].rstrip()
        sounds = _sounds(text, line[match.end() : match.end() + 2], before)
        particles = set(map(heard, japanese.pronounce(text)))
        moras[match.start()] = _Mora(match.end(), sounds, sounds | particles)
        before = {sound[-1] for sound in sounds}
    return moras


def _sounds(text: str, following: str, before: set[str]) -> set[Phonemes]:
    if text == "ー":
        return {(vowel,) for vowel in before}
    sounds = set(map(heard, japanese.read(text) or japanese.pronounce(text)))
    if not sounds and _LATIN.fullmatch(text):  # the t of "tte", the m of "mb"
        return set(next(japanese.romaji_moras(text + following))) & {("q",), ("N",)}
    return sounds | {
        (v,) for v in before for sound in sounds if (v, *sound) in japanese.LENGTHENERS
    }


class SpellingIndex:
    """An index from folded spellings to the words that have them.

    With `compounds`, words may be written as one: "Flurlicht", or "l'eau".
    """

    def __init__(self, spelled_words: Iterable[tuple[str, str]], compounds: bool = False) -> None:
        self._compounds = compounds
        self._words: dict[str, list[str]] = defaultdict(list)
        for spelling, word in spelled_words:
            for key in {_unspaced(spelling), spelling.replace("-", " ")}:
                self._words[key].append(word)
        # How many bounds a spelling may span. In ASCII without compounds they follow spaces alone.
        spans = (
            len(key) + 1 if compounds or not key.isascii() else key.count(" ") + 2
            for key in self._words
        )
        self._longest = max(spans, default=0)

    def __contains__(self, spelling: str) -> bool:
        return spelling in self._words

    def matches(self, line: str) -> Iterator[Match]:
        """Yield the words in a line, which is folded but for the moraic nasal N."""
        bounds = word_bounds(line, 0, len(line))
        if self._compounds:
            bounds = sorted({*bounds, *(joint.end() for joint in _JOINT.finditer(line))})
        for number, start in enumerate(bounds):
            for end in bounds[number + 1 : number + 1 + self._longest]:
                span = _unspaced(line[start:end].rstrip().replace("N", "n"))
                span = span.removesuffix("'") if self._compounds else span
                yield from (Match(start, end, word) for word in self._words.get(span, ()))


def word_bounds(line: str, first: int, last: int) -> list[int]:
    """Return where words may begin or end, from `first` to `last`. Japanese needs no spaces."""
    return [
        at
        for at in range(first, last + 1)
        if at in (0, len(line))
        or line[at - 1] == " "
        or (line[at] != " " and _JAPANESE.search(line[at - 1 : at + 1]))
    ]


def _unspaced(text: str) -> str:
    return text.replace(" ", "") if _JAPANESE.match(text) else text
