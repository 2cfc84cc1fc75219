"""The result of parsing a typed text, and the rules that a grammar gains for typed text."""

from dataclasses import dataclass, replace
from typing import NamedTuple

from recognizer.grammar import Alternative, Grammar, Pause, Reference, Rule, Tree, Word
from recognizer.grammar.generation import Sentence
from recognizer.grammar.meaning.converters import Slots
from recognizer.grammar.meaning.slots import slots
from recognizer.grammar.model import GARBAGE
from recognizer.results import Reason

PAUSE_TEXT = "<pause>"
_OPTIONAL_PAUSE = "<optional pause>"
_ANY_WORDS = "<any words>"


class GarbageWord(Word):
    """A typed word that `<GARBAGE>` matched."""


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


def terminal_of(word: Word) -> str:
    """Return the grammar's word for a leaf."""
    return GARBAGE if isinstance(word, GarbageWord) else word.text


def for_typed_text(grammar: Grammar) -> Grammar:
    """Make each pause optional, and GARBAGE a run of words."""
    optional = Rule(_OPTIONAL_PAUSE, (Alternative((Pause(),)), Alternative(())), helper=True)
    word, words = Word(GARBAGE), Reference(_ANY_WORDS)
    run = Rule(_ANY_WORDS, (Alternative((word,)), Alternative((words, word))), helper=True)
    rules = grammar.with_pauses_as(Reference(_OPTIONAL_PAUSE)).replacing(word, (words,)).rules
    return replace(grammar, rules={**rules, _OPTIONAL_PAUSE: optional, _ANY_WORDS: run})
