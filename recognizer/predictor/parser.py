"""Parsing of typed text: the stack graph says how far it gets, and the chart gives its tree."""

import math
import re
import threading
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, replace

from recognizer.grammar import Alternative, Grammar, Pause, Reference, Rule, Tree, Word
from recognizer.grammar.slots import Slots, slots
from recognizer.predictor.chart import ChartParser, Token
from recognizer.predictor.productions import PAUSE_CLASS, Productions
from recognizer.predictor.stacks import StackGraph, Weights, keep_best
from recognizer.predictor.table import Table
from recognizer.text import fold
from recognizer.words import bare, words_of

PAUSE_TEXT = "<pause>"
_OPTIONAL_PAUSE = "<optional pause>"
_JAPANESE = re.compile("[\u3005-\u30ff\u3400-\u9fff]")


@dataclass(frozen=True)
class Parse:
    """A sentence's best tree. For other text: how far it got, and what could have come next."""

    tree: Tree | None
    read: str
    rest: str
    expected: tuple[str, ...]

    @property
    def accepted(self) -> bool:
        return self.tree is not None

    @property
    def slots(self) -> Slots:
        return slots(self.tree) if self.tree else {}


class TextParser:
    """Parses text with one grammar. A pause may be written as `<pause>`, or left out."""

    def __init__(self, grammar: Grammar) -> None:
        self._productions = Productions(_with_optional_pauses(grammar))
        self._stacks = StackGraph(Table(self._productions))
        self._chart = ChartParser(self._productions)
        self._lock = threading.Lock()
        self._readings: dict[str, list[tuple[Word | Pause, int, float]]] = defaultdict(list)
        self._readings[PAUSE_TEXT].append((Pause(), PAUSE_CLASS, 0.0))
        for word_class, words in enumerate(self._productions.classes):
            for word, weight in words:
                self._readings[_key(word)].append((Word(word), word_class, weight))
        self._longest = max(map(len, self._readings))

    def parse(self, text: str) -> Parse:
        """Parse a text. Japanese script needs no spaces, and may have them anywhere."""
        typed = [
            word
            for piece in re.sub(f"(?i){PAUSE_TEXT}", f" {PAUSE_TEXT} ", text).split()
            for word in ([piece] if _key(piece) in self._readings else words_of(piece))
            if word != PAUSE_TEXT or self._productions.has_pause
        ]
        line = " ".join(map(_key, typed))
        tokens = list(self._tokens(line))
        with self._lock:
            reached, state = self._recognise(tokens)
            tops, final = self._stacks.states[state]
            classes = self._stacks.classes(tops)
        expected = [word for c in classes for word, _ in self._productions.classes[c]]
        expected += [PAUSE_TEXT] * (PAUSE_CLASS in classes)
        complete = reached == len(line) and final > -math.inf
        parsed = self._chart.parse(tokens, len(line)) if complete else None
        tree = parsed[0] if parsed else None
        return Parse(tree, line[:reached].strip(), line[reached:], tuple(dict.fromkeys(expected)))

    def _tokens(self, line: str) -> Iterator[Token]:
        """Yield every word of the grammar that stands in the line, with the space after it."""
        bounds = [at for at in range(len(line) + 1) if _word_may_begin(line, at)]
        for number, start in enumerate(bounds):
            for end in bounds[number + 1 : number + 1 + self._longest]:
                span = line[start:end].rstrip()
                key = span.replace(" ", "") if _JAPANESE.match(span) else span
                for reading in self._readings.get(key, ()):
                    yield Token(start, end, *reading)

    def _recognise(self, tokens: list[Token]) -> tuple[int, int]:
        """Return the furthest position that the tokens reach, and the parser state there."""
        stacks = self._stacks
        ending_at = defaultdict(list)
        for token in tokens:
            ending_at[token.end].append(token)
        states = {0: 0}
        for end in sorted(ending_at):
            tops: Weights = {}
            for token in ending_at[end]:
                if token.start in states:
                    before = stacks.states[states[token.start]].tops
                    keep_best(tops, stacks.read(before, token.word_class).items(), 0.0)
            if tops:
                states[end] = stacks.settle(tops)[0]
        return max(states.items())


def _key(word: str) -> str:
    return fold(bare(word) or word)


def _word_may_begin(line: str, at: int) -> bool:
    if at in (0, len(line)) or line[at - 1] == " ":
        return True
    return line[at] != " " and bool(_JAPANESE.search(line[at - 1 : at + 1]))


def _with_optional_pauses(grammar: Grammar) -> Grammar:
    def optional(alternative: Alternative) -> Alternative:
        if Pause() not in alternative.symbols:
            return alternative
        symbols = (Reference(_OPTIONAL_PAUSE) if s == Pause() else s for s in alternative.symbols)
        return replace(alternative, symbols=tuple(symbols))

    rules = {
        name: replace(rule, alternatives=tuple(map(optional, rule.alternatives)))
        for name, rule in grammar.rules.items()
    }
    choices = (Alternative((Pause(),)), Alternative(()))
    rules[_OPTIONAL_PAUSE] = Rule(_OPTIONAL_PAUSE, choices, helper=True)
    return replace(grammar, rules=rules)
