"""Parsing of typed text. The GLR parser recognises it, and the Earley parser builds its tree."""

import threading
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from recognizer.errors import ScriptError
from recognizer.grammar import Alternative, Grammar, Pause, Reference, Rule, Tree, Word
from recognizer.grammar.generation import Sentence
from recognizer.grammar.meaning.converters import Slots
from recognizer.grammar.meaning.slots import meaning
from recognizer.grammar.model import TEXT, WILDCARDS
from recognizer.grammar.symbols import Symbols
from recognizer.predictor.chart import ChartParser, Token
from recognizer.predictor.language import Prefixes
from recognizer.predictor.productions import Productions, grouped, with_back_off_arcs
from recognizer.results import Reason
from recognizer.text.tokeniser import PAUSE_TEXT, STEP, FreeWord, Tokeniser, terminal_of

_KEPT_STEPS = 2**18
_OPTIONAL_PAUSE = "<optional pause>"
_RUNS = {f"{wildcard}+": wildcard for wildcard in WILDCARDS}


class SkippedText(NamedTuple):
    """Typed words that are no part of the sentence. `kind` is repair or aside."""

    kind: str
    text: str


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
        found = meaning(self.tree) if self.tree else None
        if found and found.error:
            raise ScriptError(found.error)
        return found.slots if found else {}

    @property
    def intent(self) -> str | None:
        """The start rule that matched."""
        return self.tree.start().rule.name if self.tree else None

    @property
    def sentence(self) -> Sentence:
        """The grammar's terminals: with the pauses that the text left out, and with wildcards."""
        terminals: list[Word | Pause] = []
        for node in self.tree.walk() if self.tree else ():
            match node:
                case Tree(rule) if rule.name == _OPTIONAL_PAUSE:
                    terminals.append(Pause())
                case Tree(rule, [_]) if rule.name in _RUNS:
                    terminals.append(Word(_RUNS[rule.name]))
                case Word() if terminal_of(node) not in WILDCARDS:
                    terminals.append(node)
        return tuple(terminals)


def free_texts(tree: Tree | None) -> list[list[str]]:
    """Return the words that each `<TEXT>` of a sentence matched."""
    texts: list[list[str]] = []
    for node in tree.walk() if tree else ():
        match node:
            case Tree(rule, [_]) if _RUNS.get(rule.name) == TEXT:
                texts.append([])
            case FreeWord(text):
                texts[-1].append(text)
    return texts


def for_typed_text(grammar: Grammar) -> Grammar:
    """Make each pause optional, and each wildcard a run of words."""
    bodies: dict[str, list[Symbols]] = {_OPTIONAL_PAUSE: [(Pause(),), ()]}
    bodies |= {name: [(Word(w),), (Reference(name), Word(w))] for name, w in _RUNS.items()}
    rules = grammar.replacing({own[0][0]: (Reference(n),) for n, own in bodies.items()}.get).rules
    helpers = {n: Rule(n, tuple(map(Alternative, own)), helper=True) for n, own in bodies.items()}
    return replace(grammar, rules={**rules, **helpers})


class TextParser:
    """Parses text with one grammar. A pause may be written as `<pause>`, or left out.

    Text that doesn't parse as it is spelled is matched as it would be said: numerals and signs by
    their readings, and Japanese by sound. Only that reads the dictionaries and `lexicons`.
    """

    def __init__(self, grammar: Grammar, lexicons: Sequence[Path] = ()) -> None:
        self._productions = Productions(for_typed_text(grammar))
        self._prefixes = Prefixes(with_back_off_arcs(self._productions))
        self._steps: dict[tuple[int | None, str], int | None] = {}
        self.lock = threading.RLock()  # While it is held, the states keep their numbers.
        self.tokeniser = Tokeniser(grammar, self._productions, lexicons)

    def parse(self, text: str) -> Parse:
        """Parse a text, or the paper's `kaigi-no-P-aNnaisyo`. Japanese needs no spaces."""
        for line, tokens in self.tokeniser.lattices(self.tokeniser.line_of(text)):
            with self.lock:
                self.refresh()
                parse = self.stopped(line, *self._recognise(tokens))
            is_whole = parse.may_end and not parse.rest
            if is_whole and (parsed := self._chart.parse(tokens, len(line) * STEP)):
                return replace(parse, tree=parsed[0])
        return parse

    def parse_words(self, words: Sequence[Word]) -> Parse:
        """Parse words that are spelled and divided as in the grammar."""
        tokens = [t for at, word in enumerate(words) for t in self.tokeniser.tokens_for(word, at)]
        tree, _ = self._chart.parse(tokens, len(words) * STEP) or (None, 0)
        return Parse(tree, " ".join(word.text for word in words), "", (), tree is not None)

    def plain_sentence(self, text: str) -> Sentence:
        """Return a text's `Parse.sentence` if that takes no tree, and else nothing."""
        words = self.tokeniser.only_words(text)
        with self.lock:
            self.refresh()
            return tuple(map(Word, words)) if self.is_final(self.state_after(words)) else ()

    def stopped(self, line: str, reached: int, state: int) -> Parse:
        """Return the rejection of a line that was read up to `reached`, ending in `state`."""
        read, rest = line[:reached].strip(), line[reached:]
        return Parse(None, read, rest, self.expected(state), self.is_final(state))

    def expected(self, state: int) -> tuple[str, ...]:
        words, may_pause = self._prefixes.expected(state)
        return tuple(dict.fromkeys(words + [PAUSE_TEXT] * may_pause))

    def refresh(self) -> None:
        """Number the states afresh, if earlier texts have taken much of the budget or memory."""
        if self._prefixes.budget.has_spent() or len(self._steps) > _KEPT_STEPS:
            self._prefixes, self._steps = Prefixes(self._prefixes.productions), {}

    def after(self, state: int | None, word: str) -> int | None:
        """Return the parser state after a word or a pause, if it may follow. The first is 0."""
        with self.lock:
            if state is not None and (state, word) not in self._steps:
                tokens = self.tokeniser.tokens_of(word)
                self._steps[state, word] = self._prefixes.after((state, t) for t in tokens)
            return self._steps.get((state, word))

    def state_after(self, words: Iterable[str]) -> int | None:
        """Return the parser state after some words, if a sentence may begin with them."""
        state: int | None = 0
        with self.lock:
            for word in words:
                if (state := self.after(state, word)) is None:
                    break
        return state

    def is_final(self, state: int | None) -> bool:
        return state is not None and self._prefixes.is_final(state)

    @cached_property
    def _chart(self) -> ChartParser:
        return ChartParser(self._productions)

    def _recognise(self, tokens: list[Token]) -> tuple[int, int]:
        """Return the furthest character that the tokens reach, and the parser state there."""
        ending_at = grouped((token.end, token) for token in tokens)
        states = {0: 0}
        for end in sorted(ending_at):
            steps = ((states[t.start], t) for t in ending_at[end] if t.start in states)
            if (state := self._prefixes.after(steps)) is not None:
                states[end] = state
        return max((at // STEP, state) for at, state in states.items() if at % STEP == 0)
