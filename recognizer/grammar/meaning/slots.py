"""What a sentence means, read off its parse tree from left to right.

Slots rise through the tree until a slot round them consumes them. Scripts follow W3C's Semantic
Interpretation for Speech Recognition (SISR), and a rule's `out` rises as a slot of that name.
"""

import copy
import functools
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from recognizer.errors import ScriptError
from recognizer.grammar.meaning.converters import Filling, Slots, fill, gather, spread
from recognizer.grammar.meaning.engine import Engine
from recognizer.grammar.meaning.numbers import to_number
from recognizer.grammar.meaning.tags import NUMBER, OUT, RANGE, SKIP_WORDS, list_key
from recognizer.grammar.model import Code, Rule, Value
from recognizer.grammar.orthography import join_words, spaced
from recognizer.grammar.symbols import Pause, Word
from recognizer.grammar.tree import Tree

# Where two files have a rule of one name, the key of one is qualified, and may be numbered.
_QUALIFIERS = re.compile(r"^.*\.(?!\d+$)|\.\d+$")


@dataclass(frozen=True, slots=True)
class Filled:
    """One value of a slot, and the words `first` up to `end` of the sentence, which gave it."""

    slot: str
    value: Value
    text: str
    first: int
    end: int


@dataclass(frozen=True, slots=True)
class Meaning:
    """What a sentence means. `intent` is the start rule that matched.

    If a script failed, `error` says where and why, and there are no slots.
    """

    slots: Slots
    intent: str
    filled: tuple[Filled, ...]
    error: str | None = None


def meaning(tree: Tree, texts: Sequence[str] | None = None) -> Meaning:
    """Return the meaning of a sentence. `texts` replaces the tree's words, one for one.

    A slot with several values holds their list, from left to right. An item that matched no words
    fills its slot only if the tag has a fixed value.
    """
    words = tree.words() if texts is None else list(texts)
    tree = tree.start()
    try:
        fillings = _Interpreter(words).run(tree)
    except ScriptError as error:
        return Meaning({}, tree.rule.name, (), str(error))
    filled = (Filled(t.slot, v, join_words(words[a:b]), a, b) for t, v, a, b in fillings)
    return Meaning(gather(fillings), tree.rule.name, tuple(filled))


class _Match(NamedTuple):
    """A rule or a `^` slot that has matched. The engine holds the value of an `application`."""

    name: str
    value: Value
    first: int
    end: int
    application: int | None = None


class _Open(NamedTuple):
    """A subtree on the walk's stack, with the counts of words and fillings before it."""

    tree: Tree
    first: int
    fillings: int


@dataclass(slots=True)
class _Frame:
    """A named rule that is being matched, and the references in it since its `last` script."""

    tree: Tree
    first: int
    matches: list[_Match] = field(default_factory=list)
    application: int | None = None
    last: Code | None = None


class _Interpreter:
    def __init__(self, words: list[str]) -> None:
        self._words = words
        self._done = 0
        self._fillings: list[Filling] = []
        self._frames: list[_Frame] = []
        self._matches: list[_Match] = []
        self._last: Code | None = None

    def run(self, root: Tree) -> list[Filling]:
        self._frames = [_Frame(root, 0)]
        pending: list[Tree | Word | Pause | _Open] = [root]
        while pending:
            match node := pending.pop():
                case Word():
                    self._done += 1
                case Tree(rule) if rule.code:
                    self._run_script(rule.code)
                case Tree(rule, children):
                    if not rule.helper:
                        self._frames.append(_Frame(node, self._done))
                    if not rule.helper or rule.tag:
                        pending.append(_Open(node, self._done, len(self._fillings)))
                    pending.extend(reversed(children))
                case _Open(tree, first, count):
                    self._fillings[count:] = self._close(tree, first, self._fillings[count:])
        return self._result(root.rule)

    @functools.cached_property
    def _engine(self) -> Engine:
        return Engine()

    def _run_script(self, code: Code) -> None:
        frame = self._frames[-1]
        if frame.application is None:
            text = self._text(frame.first, frame.first + len(frame.tree.words()))
            frame.application = self._engine.open(code, text)
        references = [
            (_QUALIFIERS.sub("", name), self._text(first, end), value, application)
            for name, value, first, end, application in frame.matches
        ]
        self._engine.ask(code, "tag", frame.application, references, code.source)
        frame.matches, frame.last, self._last = [], code, code

    def _close(self, tree: Tree, first: int, inner: list[Filling]) -> list[Filling]:
        rule, end = tree.rule, self._done
        if rule.values and (key := list_key(tree.words())) in rule.values:
            inner = [Filling(OUT, copy.deepcopy(rule.values[key]), first, end)]
            self._note(_Match(rule.name, rule.values[key], first, end))
        if not rule.helper:
            inner = self._close_rule(self._frames.pop(), inner)
        if rule.tag:
            inner = fill(rule.tag, self._words[first:end], first, inner)
            if inner and inner[0].tag is rule.tag and rule.tag.yields:
                self._note(_Match(rule.tag.slot, inner[0].value, first, end))
        return inner

    def _close_rule(self, frame: _Frame, inner: list[Filling]) -> list[Filling]:
        rule, first, end = frame.tree.rule, frame.first, self._done
        if frame.last and frame.application is not None:
            out = self._engine.ask(frame.last, "out", frame.application)
            self._note(_Match(rule.name, out[0] if out else None, first, end, frame.application))
            own = [Filling(OUT, value, first, end) for value in out if value != {}]
            return own + [each for each in inner if not each.tag.yields]
        if not frame.matches:
            self._note(_Match(rule.name, self._text(first, end), first, end))
            return inner
        # SISR's default assignment: a rule without scripts takes its last reference's value.
        latest = frame.matches[-1]
        self._note(latest._replace(name=rule.name, first=first, end=end))
        if not rule.is_sisr:
            return inner
        return [each for each in inner if not each.is_rule_value or each.first >= latest.first]

    def _result(self, root: Rule) -> list[Filling]:
        fillings = [
            part
            for each in self._fillings
            for part in (self._properties(each) if each.is_rule_value else [each])
        ]
        if fillings or not root.is_sisr:
            return fillings
        if self._last and (names := self._engine.ask(self._last, "undeclared")[0]):
            problem = f"a script sets {names[0]}, which fills no slot; write out.{names[0]}"
            raise ScriptError(f"{self._last.position}: {problem}")
        _, value, first, end, application = self._matches[-1]
        return [Filling(OUT, value, first, end)] if application is None and end else []

    def _properties(self, whole: Filling) -> Iterator[Filling]:
        """Spread an object. A property gets the words of the first reference with its value."""
        inside = [m for m in self._matches if whole.first <= m.first < m.end <= whole.end]
        for each in spread([whole]):
            source = next((m for m in inside if m.value == each.value), None)
            if source and each is not whole:
                inside = [m for m in inside if m.end <= source.first or m.first >= source.end]
                each = each._replace(first=source.first, end=source.end)
            yield each

    def _note(self, match: _Match) -> None:
        self._frames[-1].matches.append(match)
        self._matches.append(match)

    def _text(self, first: int, end: int) -> str:
        return join_words(self._words[first:end])


def written(tree: Tree) -> str:
    """Return a sentence as a program would match it: numbers in digits, and no skip words."""
    nodes = tree.walk(lambda node: node.rule.name != SKIP_WORDS and _number_of(node) is None)
    parts = (_number_of(n) if isinstance(n, Tree) else getattr(n, "text", None) for n in nodes)
    return spaced(str(part) for part in parts if part is not None)


def _number_of(tree: Tree) -> float | None:
    """Return the number of a range, with any words that a converter round it takes too."""
    tags = (each.rule.tag for each in tree.walk() if isinstance(each, Tree))
    is_number = tree.rule.tag and tree.rule.tag.converter == NUMBER and RANGE in tags
    return to_number(join_words(tree.words())) if is_number else None
