"""Finding a grammar's words in a typed text: by spelling, by a numeral's readings, or by sound.

The tokens may overlap, so they form a lattice for the parser to choose a path through.
"""

import itertools
import re
from collections.abc import Iterator, Sequence
from functools import cached_property, lru_cache
from pathlib import Path
from typing import NamedTuple

from recognizer.grammar import Grammar, Pause, Word
from recognizer.grammar.model import GARBAGE, TEXT, WILDCARDS
from recognizer.predictor.chart import Token, tokens_of
from recognizer.predictor.productions import Productions
from recognizer.pronunciation.lexicon import MAX_WORD_LENGTH, OWN_PHONEMES
from recognizer.pronunciation.neighbours import contexts_in
from recognizer.pronunciation.spoken import readings_in, spoken_forms
from recognizer.pronunciation.vocabulary import language_of_grammar, lexicon_of
from recognizer.runtime.text import bare, fold, is_silent, words_of
from recognizer.text.matching import SoundIndex, SpellingIndex, word_bounds

PAUSE_TEXT = "<pause>"
_PRINTED_PAUSE = "P"
_KEY = re.compile("[0-9*#A-Da-d]")
_SIGNED_NUMBER = re.compile(r"(?:[-−]\.?|\.)[0-9]+(?:[,.][0-9]+)*(?!-)")
STEP = 2**32  # between the positions of two characters, to leave room for a numeral's words
# Of two trees, prefer the one whose words are spelled and spaced as they were typed.
_MISMATCH = -30.0
_RANKS = 8  # a numeral's reading this far down its list costs one mismatch more
# A wildcard pays for each character, so it takes only what no word of the grammar can.
_WILD_CHARACTER = -100.0
_LONGEST_GARBAGE_WORD = 40  # characters of Japanese, which may be divided anywhere


class GarbageWord(Word):
    """A typed word that `<GARBAGE>` matched."""


class FreeWord(Word):
    """A word that `<TEXT>` matched."""


_WILDCARD_OF = {GarbageWord: GARBAGE, FreeWord: TEXT}


def terminal_of(word: Word) -> str:
    """Return the grammar's word for a leaf."""
    return _WILDCARD_OF.get(type(word), word.text)


class Line(NamedTuple):
    """A text in the folded form in which it is matched, and its words as they were typed."""

    text: str
    typed: tuple[str, ...]


class Tokeniser:
    """Finds the words of one grammar. Only matching by sound reads the dictionaries."""

    def __init__(
        self, grammar: Grammar, productions: Productions, lexicons: Sequence[Path]
    ) -> None:
        self._grammar, self._productions, self._lexicons = grammar, productions, lexicons
        self._wildcards = {w: kind for kind, w in _WILDCARD_OF.items() if productions.classes_of(w)}
        self._is_keypad = all(map(_KEY.fullmatch, productions.words()))

    @cached_property
    def language(self) -> str:
        return language_of_grammar(self._grammar)

    @cached_property
    def _joins(self) -> bool:
        return self.language not in OWN_PHONEMES

    def line_of(self, text: str) -> Line:
        typed = [w for w in self._split(text) if w != PAUSE_TEXT or self._productions.has_pause]
        key = _key_with_nasals if self.language == "ja" else _key
        return Line(" ".join(map(key, typed)), tuple(typed))

    def lattices(self, line: Line) -> Iterator[tuple[str, list[Token]]]:
        """Yield a folded text and its tokens: first by spelling alone, which is quicker."""
        if not self._wildcards:
            folded = " ".join(map(_key, line.typed))
            yield folded, list(self._spelled(folded))
        yield line.text, self._tokens_in(line)

    def only_words(self, text: str) -> list[str]:
        """Return a text's terminals, if its spelling leaves no choice among them."""
        if self._wildcards or self._productions.has_pause:
            return []
        line = " ".join(map(_key, self._split(text)))
        found = list(self._spellings.matches(line))
        is_tiled = [0, *(m.end for m in found)] == [*(m.start for m in found), len(line)]
        return [match.word for match in found] if is_tiled else []

    def tokens_of(self, word: str, at: int = 0) -> list[Token]:
        """Return a token for each class of a grammar's word, one position long."""
        return self._tokens("", at, at + 1, word, 0.0)

    def tokens_for(self, leaf: Word, at: int) -> list[Token]:
        """Return the tokens of a leaf. A free word is the grammar's own wherever it can be."""
        if not isinstance(leaf, FreeWord):
            return [token._replace(leaf=leaf) for token in self.tokens_of(terminal_of(leaf), at)]
        key = _key(leaf.text)
        own = (word for *span, word in self._spellings.matches(key) if span == [0, len(key)])
        free = self._as_wildcards(leaf.text, at, at + 1)
        return [*free, *(token for word in own for token in self.tokens_of(word, at))]

    def words_in(self, line: Line) -> list[tuple[float, float, Word, float]]:
        """Return each word's start, end and weight. Those in a numeral lie between characters."""
        tokens = sorted(self._tokens_in(line), key=lambda token: token.weight)
        best = {(t.start, t.end, t.leaf): t.weight for t in tokens if isinstance(t.leaf, Word)}
        return [(a / STEP, b / STEP, word, weight) for (a, b, word), weight in best.items()]

    def begins_any(self, fragment: str, words: Sequence[str]) -> bool:
        """Tell whether one of these words begins with a part of a line."""
        if any(_key(word).startswith(fold(fragment)) for word in words):
            return True
        return bool(self._sounds and self._sounds.begins_any(fragment, set(words)))

    @cached_property
    def _spellings(self) -> SpellingIndex:
        return SpellingIndex(((_key(w), w) for w in (PAUSE_TEXT, *self._words())), self._joins)

    @cached_property
    def _spoken_forms(self) -> SpellingIndex:
        words = sorted(w for w in self._words().keys() - WILDCARDS if len(w) <= MAX_WORD_LENGTH)
        return SpellingIndex((f, w) for w in words for f in spoken_forms(_key(w), self.language))

    @cached_property
    def _sounds(self) -> SoundIndex | None:
        if self.language != "ja":
            return None
        lexicon = lexicon_of(self._grammar, self._lexicons)
        return SoundIndex(self._words(), lexicon, contexts_in(self._grammar, lexicon))

    def _words(self) -> dict[str, None]:
        return dict.fromkeys(self._productions.words())

    def _split(self, text: str) -> Iterator[str]:
        for piece in re.sub(f"(?i){PAUSE_TEXT}", f" {PAUSE_TEXT} ", text).split():
            if self._is_keypad and not piece.isalpha() and all(map(_KEY.fullmatch, piece)):
                yield from piece
                continue
            if _SIGNED_NUMBER.match(piece):
                yield piece
                continue
            for word in [piece] if _key(piece) in self._spellings else words_of(piece):
                if is_silent(word) and _key(word) not in self._spellings:
                    continue
                parts = [word] if self._is_one_word(word) else word.split("-")
                for part in filter(None, parts):
                    printed = part == _PRINTED_PAUSE and _key(part) not in self._spellings
                    yield PAUSE_TEXT if printed and len(parts) > 1 else part

    def _is_one_word(self, word: str) -> bool:
        """Tell whether a typed word keeps its hyphens: it is the grammar's, or a wildcard's."""
        if _key(word) in self._spellings:
            return True
        is_open = bool(self._wildcards) and self.language != "ja"
        return is_open and not any(_key(part) in self._spellings for part in word.split("-"))

    def _tokens_in(self, line: Line) -> list[Token]:
        return [*self._heard(line.text), *self._read_aloud(line.text), *self._wild(*line)]

    def _spelled(self, line: str) -> Iterator[Token]:
        """Yield a token for each word of the grammar in the line, including its trailing space."""
        for match in self._spellings.matches(line):
            yield from self._tokens(line, *match, 0.0)

    def _heard(self, line: str) -> Iterator[Token]:
        """Yield tokens for the words in the line, also where they are spelled in another way."""
        yield from self._spelled(line)
        matches = [*self._spoken_forms.matches(line)]
        for match in matches + (self._sounds.matches(line) if self._sounds else []):
            yield from self._tokens(line, *match, _MISMATCH)

    def _read_aloud(self, line: str) -> Iterator[Token]:
        """Yield a path of tokens for each reading of a typed numeral or sign."""
        taken = 0
        for start, end, text, rank in readings_in(line, self.language):
            # The path's inner positions lie between two characters, and are its own.
            inner, taken = start * STEP + taken, taken + len(text)
            ends = {0: start * STEP, len(text) * STEP: (end + line.startswith(" ", end)) * STEP}
            for token in self._heard(text):
                first, last = (ends.get(at, inner + at // STEP) for at in token[:2])
                cost = _MISMATCH * (1 + rank / _RANKS) if token.start == 0 else 0.0
                yield token._replace(start=first, end=last, weight=token.weight + cost)

    def _wild(self, line: str, typed: Sequence[str]) -> Iterator[Token]:
        """Yield the wildcards' tokens for each typed word, and each part of a Japanese one."""
        first = 0
        for word in typed if self._wildcards else ():
            last = min(first + len(_key(word)) + 1, len(line))
            bounds = word_bounds(line, first, last)
            for number, start in enumerate(bounds):
                for end in itertools.islice(bounds, number + 1, number + _LONGEST_GARBAGE_WORD):
                    text = word if (start, end) == (first, last) else line[start:end].rstrip()
                    yield from self._as_wildcards(text, start, end)
            first = last

    def _as_wildcards(self, text: str, start: int, end: int) -> Iterator[Token]:
        cost = _WILD_CHARACTER * len(text) + _MISMATCH
        for wildcard, kind in self._wildcards.items():
            for token in self._tokens("", start, end, wildcard, cost):
                yield token._replace(leaf=kind(text))

    def _tokens(self, line: str, start: int, end: int, word: str, cost: float) -> list[Token]:
        span = start * STEP, end * STEP
        if word == PAUSE_TEXT:
            return tokens_of(self._productions, Pause(), *span)
        cost += _MISMATCH * (line.count(" ", start, end - 1) > word.count(" "))
        cost += _MISMATCH * (self._joins and 0 < start < len(line) and line[start - 1] != " ")
        return tokens_of(self._productions, Word(word), *span, cost)


@lru_cache(4096)
def _key(word: str) -> str:
    return fold(_bare(word))


def _bare(word: str) -> str:
    """Drop the punctuation round a word, but not a number's sign."""
    if " " in word:
        return " ".join(bare(part) for part in word.split() if not is_silent(part)) or word
    number = _SIGNED_NUMBER.match(word)
    return number[0] + bare(word[number.end() :]) if number else bare(word) or word


def _key_with_nasals(word: str) -> str:
    """Fold a word's case, but keep the moraic nasal N, which tells kiNeN from kineN."""
    if word.isupper():
        return _key(word)
    return "N".join(map(fold, re.split("(?<=.)N", _bare(word))))
