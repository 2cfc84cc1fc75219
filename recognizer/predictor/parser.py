"""Parsing of typed text. The GLR parser recognises it, and the Earley parser builds its tree."""

import itertools
import re
import threading
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from recognizer.grammar import Alternative, Grammar, Pause, Reference, Rule, Tree, Word
from recognizer.grammar.generation import Sentence
from recognizer.grammar.meaning.converters import Slots
from recognizer.grammar.meaning.slots import slots
from recognizer.grammar.model import GARBAGE
from recognizer.predictor.chart import ChartParser, Token
from recognizer.predictor.fallbacks import with_fallbacks
from recognizer.predictor.prefixes import Prefixes
from recognizer.predictor.productions import PAUSE_CLASS, Productions
from recognizer.predictor.sounds import SoundIndex
from recognizer.predictor.spellings import SpellingIndex, word_bounds
from recognizer.predictor.voicing import language_of_grammar, lexicon_of
from recognizer.pronunciation.lexicon import MAX_WORD_LENGTH
from recognizer.pronunciation.spoken import readings_in, spoken_forms
from recognizer.results import Reason
from recognizer.runtime.arguments import checked
from recognizer.runtime.text import fold
from recognizer.runtime.words import bare, is_silent, words_of

PAUSE_TEXT = "<pause>"
_PRINTED_PAUSE = "P"
_OPTIONAL_PAUSE = "<optional pause>"
_ANY_WORDS = "<any words>"
_KEY = re.compile("[0-9*#A-Da-d]")
_SIGNED_NUMBER = re.compile(r"(?:[-−]\.?|\.)[0-9]+(?:[,.][0-9]+)*(?!-)")
_STEP = 2**32  # between the positions of two characters
# Of two trees, prefer the one whose words are spelled and spaced as they were typed.
_MISMATCH = -30.0
_RANKS = 8  # a numeral's reading this far down its list costs one mismatch more
# GARBAGE pays for each character, so it takes only what no word of the grammar can.
_GARBAGE_CHARACTER = -100.0
_LONGEST_GARBAGE_WORD = 40  # characters of Japanese, which may be divided anywhere


class GarbageWord(Word):
    """A typed word that `<GARBAGE>` matched."""


class SkippedText(NamedTuple):
    """Typed words that are no part of the sentence. `kind` is repair or aside."""

    kind: str
    text: str


class Line(NamedTuple):
    """A text in the folded form in which it is matched, and its words as they were typed."""

    text: str
    typed: tuple[str, ...]


@dataclass(frozen=True)
class Parse:
    """A text's best tree. If it has none: the part `read`, the `rest`, and the words `expected`."""

    tree: Tree | None
    read: str
    rest: str
    expected: tuple[str, ...]
    may_end: bool
    skipped: tuple[SkippedText, ...] = ()
    cancelled: bool = False

    @property
    def reason(self) -> Reason | None:
        """Why the text was rejected."""
        if self.tree or self.cancelled:
            return Reason.CANCELLED if self.cancelled else None
        if self.rest:
            return Reason.UNKNOWN_SPEECH
        return Reason.INCOMPLETE if self.read else Reason.NO_SPEECH

    @property
    def accepted(self) -> bool:
        return self.tree is not None

    @property
    def slots(self) -> Slots:
        return slots(self.tree) if self.tree else {}

    @property
    def intent(self) -> str | None:
        """The start rule that matched."""
        return self.tree.start().rule.name if self.tree else None

    @property
    def sentence(self) -> Sentence:
        """The grammar's terminals: with the pauses that the text left out, and with GARBAGE."""
        terminals: list[Word | Pause] = []
        for node in self.tree.walk() if self.tree else ():
            match node:
                case Tree(rule) if rule.name == _OPTIONAL_PAUSE:
                    terminals.append(Pause())
                case Tree(rule, [_]) if rule.name == _ANY_WORDS:
                    terminals.append(Word(GARBAGE))
                case Word(text) if text != GARBAGE and not isinstance(node, GarbageWord):
                    terminals.append(node)
        return tuple(terminals)


class TextParser:
    """Parses text with one grammar. A pause may be written as `<pause>`, or left out.

    Text that doesn't parse as it is spelled is matched as it would be said: numerals and signs by
    their readings, and Japanese by sound. Only that reads the dictionaries and `lexicons`.
    """

    @checked
    def __init__(self, grammar: Grammar, lexicons: Sequence[Path] = ()) -> None:
        self._grammar, self._lexicons = grammar, lexicons
        self._productions = Productions(_as_typed(grammar))
        self._prefixes = Prefixes(with_fallbacks(self._productions))
        self.lock = threading.RLock()  # While it is held, the states keep their numbers.
        self._has_garbage = bool(self._productions.classes_of(GARBAGE))
        self._is_keypad = all(map(_KEY.fullmatch, self._productions.words()))

    @checked
    def parse(self, text: str) -> Parse:
        """Parse a text, or the paper's `kaigi-no-P-aNnaisyo`. Japanese needs no spaces."""
        line = self.line_of(text)
        if not self._has_garbage:
            folded = " ".join(map(_key, line.typed))
            parse = self._parse(folded, list(self._spelled(folded)))
            if parse.accepted:
                return parse
        return self._parse(line.text, self._tokens_in(line))

    def parse_words(self, words: Sequence[Word]) -> Parse:
        """Parse words that are spelled and divided as in the grammar."""
        tokens = [
            token._replace(leaf=word)
            for at, word in enumerate(words)
            for token in self._tokens("", at, at + 1, terminal_of(word), 0)
        ]
        tree, _ = self._chart.parse(tokens, len(words) * _STEP) or (None, 0)
        return Parse(tree, " ".join(word.text for word in words), "", (), tree is not None)

    def line_of(self, text: str) -> Line:
        typed = [w for w in self._split(text) if w != PAUSE_TEXT or self._productions.has_pause]
        key = _key_with_nasals if self.language == "ja" else _key
        return Line(" ".join(map(key, typed)), tuple(typed))

    def words_in(self, line: Line) -> list[tuple[float, float, Word, float]]:
        """Return each word's start, end and weight. Those in a numeral lie between characters."""
        tokens = sorted(self._tokens_in(line), key=lambda token: token.weight)
        best = {(t.start, t.end, t.leaf): t.weight for t in tokens if isinstance(t.leaf, Word)}
        return [(a / _STEP, b / _STEP, word, weight) for (a, b, word), weight in best.items()]

    def stopped(self, line: str, reached: int, state: int) -> Parse:
        """Describe a line that was read up to a character, into a state."""
        read, rest = line[:reached].strip(), line[reached:]
        return Parse(None, read, rest, self._expected(state), self.is_final(state))

    def may_begin(self, state: int, fragment: str) -> bool:
        """Tell whether a word that may follow begins with a part of a line."""
        words = self._expected(state)
        if any(_key(word).startswith(fold(fragment)) for word in words):
            return True
        return bool(self._sounds and self._sounds.begins_any(fragment, set(words)))

    def refresh(self) -> None:
        """Number the states afresh, if earlier texts have spent much of the budget."""
        if self._prefixes.budget.has_spent():
            self._prefixes = Prefixes(self._prefixes.productions)

    def after(self, state: int, word: str) -> int | None:
        """Return the parser state after a word or a pause, if it may follow. The first is 0."""
        with self.lock:
            return self._prefixes.after((state, t) for t in self._tokens("", 0, 0, word, 0.0))

    def is_final(self, state: int) -> bool:
        return self._prefixes.is_final(state)

    @cached_property
    def _spellings(self) -> SpellingIndex:
        return SpellingIndex((_key(w), w) for w in (PAUSE_TEXT, *self._words()))

    @cached_property
    def _chart(self) -> ChartParser:
        return ChartParser(self._productions)

    @cached_property
    def language(self) -> str:
        return language_of_grammar(self._grammar)

    @cached_property
    def _spoken_forms(self) -> SpellingIndex:
        words = sorted(w for w in self._words() if w != GARBAGE and len(w) <= MAX_WORD_LENGTH)
        return SpellingIndex((f, w) for w in words for f in spoken_forms(_key(w), self.language))

    @cached_property
    def _sounds(self) -> SoundIndex | None:
        if self.language != "ja":
            return None
        return SoundIndex(self._words(), lexicon_of(self._grammar, self._lexicons))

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
        """Tell whether a typed word keeps its hyphens: it is the grammar's, or left to GARBAGE."""
        if _key(word) in self._spellings:
            return True
        may_be_garbage = self._has_garbage and self.language != "ja"
        return may_be_garbage and not any(_key(part) in self._spellings for part in word.split("-"))

    def _tokens_in(self, line: Line) -> list[Token]:
        return [*self._heard(line.text), *self._read_aloud(line.text), *self._garbage(*line)]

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
            inner, taken = start * _STEP + taken, taken + len(text)
            ends = {0: start * _STEP, len(text) * _STEP: (end + line.startswith(" ", end)) * _STEP}
            for token in self._heard(text):
                first, last = (ends.get(at, inner + at // _STEP) for at in token[:2])
                cost = _MISMATCH * (1 + rank / _RANKS) if token.start == 0 else 0.0
                yield token._replace(start=first, end=last, weight=token.weight + cost)

    def _garbage(self, line: str, typed: Sequence[str]) -> Iterator[Token]:
        """Yield a GARBAGE token for each typed word, and for each part of a Japanese one."""
        if not self._has_garbage:
            return
        first = 0
        for word in typed:
            last = min(first + len(_key(word)) + 1, len(line))
            bounds = word_bounds(line, first, last)
            for number, start in enumerate(bounds):
                for end in itertools.islice(bounds, number + 1, number + _LONGEST_GARBAGE_WORD):
                    text = word if (start, end) == (first, last) else line[start:end].rstrip()
                    cost = _GARBAGE_CHARACTER * len(text) + _MISMATCH
                    for token in self._tokens(line, start, end, GARBAGE, cost):
                        yield token._replace(leaf=GarbageWord(text))
            first = last

    def _tokens(self, line: str, start: int, end: int, word: str, cost: float) -> list[Token]:
        span = start * _STEP, end * _STEP
        if word == PAUSE_TEXT:
            return [Token(*span, Pause(), PAUSE_CLASS)]
        cost += _MISMATCH * (line.count(" ", start, end - 1) > word.count(" "))
        classes = self._productions.classes_of(word)
        return [Token(*span, Word(word), c, w + cost) for c, w in classes]

    def _parse(self, line: str, tokens: list[Token]) -> Parse:
        with self.lock:
            self.refresh()
            parse = self.stopped(line, *self._recognise(tokens))
        complete = parse.may_end and not parse.rest
        parsed = self._chart.parse(tokens, len(line) * _STEP) if complete else None
        return replace(parse, tree=parsed[0]) if parsed else parse

    def _expected(self, state: int) -> tuple[str, ...]:
        words, may_pause = self._prefixes.expected(state)
        return tuple(dict.fromkeys(words + [PAUSE_TEXT] * may_pause))

    def _recognise(self, tokens: list[Token]) -> tuple[int, int]:
        """Return the furthest character that the tokens reach, and the parser state there."""
        ending_at = defaultdict(list)
        for token in tokens:
            ending_at[token.end].append(token)
        states = {0: 0}
        for end in sorted(ending_at):
            steps = ((states[t.start], t) for t in ending_at[end] if t.start in states)
            if (state := self._prefixes.after(steps)) is not None:
                states[end] = state
        return max((at // _STEP, state) for at, state in states.items() if at % _STEP == 0)


def terminal_of(word: Word) -> str:
    """Return the grammar's word for a leaf."""
    return GARBAGE if isinstance(word, GarbageWord) else word.text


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


def _as_typed(grammar: Grammar) -> Grammar:
    """Make each pause optional, and GARBAGE a run of words."""
    optional = Rule(_OPTIONAL_PAUSE, (Alternative((Pause(),)), Alternative(())), helper=True)
    word, words = Word(GARBAGE), Reference(_ANY_WORDS)
    run = Rule(_ANY_WORDS, (Alternative((word,)), Alternative((words, word))), helper=True)
    rules = grammar.with_pauses_as(Reference(_OPTIONAL_PAUSE)).replacing(word, (words,)).rules
    return replace(grammar, rules={**rules, _OPTIONAL_PAUSE: optional, _ANY_WORDS: run})
