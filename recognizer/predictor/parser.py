"""Parsing of typed text. The GLR parser recognises it, and the Earley parser builds its tree."""

import itertools
import math
import re
import threading
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

from recognizer.grammar import Alternative, Grammar, Pause, Reference, Rule, Tree, Word
from recognizer.grammar.generation import Sentence
from recognizer.grammar.meaning.converters import Slots
from recognizer.grammar.meaning.slots import slots
from recognizer.grammar.model import GARBAGE
from recognizer.predictor.chart import ChartParser, Token
from recognizer.predictor.productions import PAUSE_CLASS, Productions
from recognizer.predictor.sounds import SoundIndex
from recognizer.predictor.stacks import StackGraph, Weights, keep_best
from recognizer.predictor.table import Table
from recognizer.predictor.voicing import language_of_grammar, lexicon_of
from recognizer.runtime.text import fold
from recognizer.runtime.words import bare, words_of

PAUSE_TEXT = "<pause>"
_PRINTED_PAUSE = "P"
_OPTIONAL_PAUSE = "<optional pause>"
_ANY_WORDS = "<any words>"
_JAPANESE = re.compile("[\u3005-\u30ff\u3400-\u9fff]")
# Of two trees, prefer the one whose words are spelled and spaced as they were typed.
_MISMATCH = -30.0
# GARBAGE pays for each character, so it takes only what no word of the grammar can.
_GARBAGE_CHARACTER = -100.0
_LONGEST_GARBAGE_WORD = 40  # characters of Japanese, which may be divided anywhere


class GarbageWord(Word):
    """A typed word that `<GARBAGE>` matched."""


@dataclass(frozen=True)
class Parse:
    """A text's best tree. If it has none: the part `read`, the `rest`, and the words `expected`."""

    tree: Tree | None
    read: str
    rest: str
    expected: tuple[str, ...]
    may_end: bool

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
                case Word() if not isinstance(node, GarbageWord):
                    terminals.append(node)
        return tuple(terminals)


class TextParser:
    """Parses text with one grammar. A pause may be written as `<pause>`, or left out.

    Japanese that doesn't parse as it is spelled is matched by sound. Only then are the grammar's
    dictionaries read, and `lexicons`.
    """

    def __init__(self, grammar: Grammar, lexicons: Sequence[Path] = ()) -> None:
        self._grammar, self._lexicons = grammar, lexicons
        self._productions = Productions(_as_typed(grammar))
        self._stacks = StackGraph(Table(self._productions))
        self._lock = threading.Lock()
        self._classes: dict[str, list[tuple[int, float]]] = defaultdict(list)
        for word_class, words in enumerate(self._productions.classes):
            for word, weight in words:
                self._classes[word].append((word_class, weight))
        self._spellings: dict[str, list[str]] = defaultdict(list, {PAUSE_TEXT: [PAUSE_TEXT]})
        for word in self._classes:
            for key in {_key(word), _key(word).replace("-", " ")}:
                self._spellings[key].append(word)
        self._longest = max(map(len, self._spellings))

    def parse(self, text: str) -> Parse:
        """Parse a text, or the paper's `kaigi-no-P-aNnaisyo`. Japanese needs no spaces."""
        typed = [w for w in self._split(text) if w != PAUSE_TEXT or self._productions.has_pause]
        line = " ".join(map(_key, typed))
        parse = self._parse(line, [*self._spelled(line), *self._garbage(line, typed)])
        if (parse.accepted and GARBAGE not in self._classes) or self._sounds is None:
            return parse
        line = " ".join(map(_key_with_nasals, typed))
        heard = [t for m in self._sounds.matches(line) for t in self._tokens(line, *m, _MISMATCH)]
        return self._parse(line, [*self._spelled(line), *heard, *self._garbage(line, typed)])

    def after(self, state: int, word: str) -> int | None:
        """Return the parser state after a word or a pause, if it may follow. The first is 0."""
        tops: Weights = {}
        with self._lock:
            for token in self._tokens("", 0, 0, word, 0.0):
                keep_best(tops, self._read(state, token), 0.0)
            return self._stacks.settle(tops)[0] if tops else None

    def is_final(self, state: int) -> bool:
        return self._stacks.states[state].final > -math.inf

    @cached_property
    def _chart(self) -> ChartParser:
        return ChartParser(self._productions)

    @cached_property
    def _sounds(self) -> SoundIndex | None:
        if language_of_grammar(self._grammar) != "ja":
            return None
        return SoundIndex(self._classes, lexicon_of(self._grammar, self._lexicons))

    def _split(self, text: str) -> Iterator[str]:
        for piece in re.sub(f"(?i){PAUSE_TEXT}", f" {PAUSE_TEXT} ", text).split():
            for word in [piece] if _key(piece) in self._spellings else words_of(piece):
                parts = [word] if _key(word) in self._spellings else word.split("-")
                for part in filter(None, parts):
                    printed = part == _PRINTED_PAUSE and _key(part) not in self._spellings
                    yield PAUSE_TEXT if printed and len(parts) > 1 else part

    def _spelled(self, line: str) -> Iterator[Token]:
        """Yield a token for each word of the grammar in the line, including its trailing space."""
        bounds = [at for at in range(len(line) + 1) if _word_may_begin(line, at)]
        for number, start in enumerate(bounds):
            for end in bounds[number + 1 : number + 1 + self._longest]:
                span = line[start:end].rstrip().replace("N", "n")
                key = span.replace(" ", "") if _JAPANESE.match(span) else span
                for word in self._spellings.get(key, ()):
                    yield from self._tokens(line, start, end, word, 0.0)

    def _garbage(self, line: str, typed: list[str]) -> Iterator[Token]:
        """Yield a GARBAGE token for each typed word, and for each part of a Japanese one."""
        if GARBAGE not in self._classes:
            return
        first = 0
        for word in typed:
            last = min(first + len(_key(word)) + 1, len(line))
            bounds = [at for at in range(first, last + 1) if _word_may_begin(line, at)]
            for number, start in enumerate(bounds):
                for end in itertools.islice(bounds, number + 1, number + _LONGEST_GARBAGE_WORD):
                    text = word if (start, end) == (first, last) else line[start:end].rstrip()
                    cost = _GARBAGE_CHARACTER * len(text) + _MISMATCH
                    for word_class, weight in self._classes[GARBAGE]:
                        yield Token(start, end, GarbageWord(text), word_class, weight + cost)
            first = last

    def _tokens(self, line: str, start: int, end: int, word: str, cost: float) -> list[Token]:
        if word == PAUSE_TEXT:
            return [Token(start, end, Pause(), PAUSE_CLASS)]
        cost += _MISMATCH * (line.count(" ", start, end - 1) > word.count(" "))
        return [Token(start, end, Word(word), c, w + cost) for c, w in self._classes[word]]

    def _parse(self, line: str, tokens: list[Token]) -> Parse:
        with self._lock:
            if self._stacks.table.budget.has_spent():
                self._stacks = StackGraph(Table(self._productions))
            reached, state = self._recognise(tokens)
            classes = self._stacks.classes(self._stacks.states[state].tops)
            may_end = self.is_final(state)
        expected = [word for c in classes for word, _ in self._productions.classes[c]]
        expected += [PAUSE_TEXT] * (PAUSE_CLASS in classes)
        complete = reached == len(line) and may_end
        parsed = self._chart.parse(tokens, len(line)) if complete else None
        tree = parsed[0] if parsed else None
        read, rest = line[:reached].strip(), line[reached:]
        return Parse(tree, read, rest, tuple(dict.fromkeys(expected)), may_end)

    def _recognise(self, tokens: list[Token]) -> tuple[int, int]:
        """Return the furthest position that the tokens reach, and the parser state there."""
        ending_at = defaultdict(list)
        for token in tokens:
            ending_at[token.end].append(token)
        states = {0: 0}
        for end in sorted(ending_at):
            tops: Weights = {}
            for token in ending_at[end]:
                if token.start in states:
                    keep_best(tops, self._read(states[token.start], token), 0.0)
            if tops:
                states[end] = self._stacks.settle(tops)[0]
        return max(states.items())

    def _read(self, state: int, token: Token) -> Iterable[tuple[int, float]]:
        return self._stacks.read(self._stacks.states[state].tops, token.word_class).items()


def _key(word: str) -> str:
    return fold(bare(word) or word)


def _key_with_nasals(word: str) -> str:
    """Fold a word's case, but keep the moraic nasal N, which tells kiNeN from kineN."""
    if word.isupper():
        return _key(word)
    return "N".join(map(fold, re.split("(?<=.)N", bare(word) or word)))


def _word_may_begin(line: str, at: int) -> bool:
    if at in (0, len(line)) or line[at - 1] == " ":
        return True
    return line[at] != " " and bool(_JAPANESE.search(line[at - 1 : at + 1]))


def _as_typed(grammar: Grammar) -> Grammar:
    """Make each pause optional, and GARBAGE a run of words."""
    optional = Rule(_OPTIONAL_PAUSE, (Alternative((Pause(),)), Alternative(())), helper=True)
    word, words = Word(GARBAGE), Reference(_ANY_WORDS)
    run = Rule(_ANY_WORDS, (Alternative((word,)), Alternative((words, word))), helper=True)
    rules = grammar.with_pauses_as(Reference(_OPTIONAL_PAUSE)).replacing(word, (words,)).rules
    return replace(grammar, rules={**rules, _OPTIONAL_PAUSE: optional, _ANY_WORDS: run})
