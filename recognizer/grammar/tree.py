"""Parse trees, and the prosodic marks in them.

A mark gives the boundary after the preceding word, or that word's emphasis.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import NamedTuple

from recognizer.grammar.model import Rule
from recognizer.grammar.symbols import Pause, Word

NO_BOUNDARY = "B0"
EMPHASIS = "emphasis"
HARD = "!"  # after a mark's name: the speech must bear it out

_NAMES = {name.casefold(): name for name in ("B1", "B2", "B3", EMPHASIS)}


@dataclass(frozen=True, slots=True, eq=False, repr=False)
class Tree:
    """One derivation of a rule, helpers included.

    Each repetition adds a level, so code that walks a tree must not recurse.
    """

    rule: Rule
    children: tuple["Tree | Word | Pause", ...]

    def walk(self, enters: Callable[["Tree"], bool] = bool) -> Iterator["Tree | Word | Pause"]:
        """Yield this tree and all under those that it `enters`, parents first and left to right."""
        pending: list[Tree | Word | Pause] = [self]
        while pending:
            node = pending.pop()
            yield node
            if isinstance(node, Tree) and enters(node):
                pending.extend(reversed(node.children))

    def start(self) -> "Tree":
        """Return a sentence's start rule. The parser puts a nameless helper above it."""
        return next(node for node in self.walk() if isinstance(node, Tree) and node.rule.name)

    def words(self) -> list[str]:
        """Return the words that the rule matched."""
        return [node.text for node in self.walk() if isinstance(node, Word)]

    def __repr__(self) -> str:
        """Write the tree in brackets, without helpers: `(<order> brew (<drink> latte))`."""
        parts: list[str] = []
        pending: list[Tree | Word | Pause | None] = [self]
        while pending:
            match pending.pop():
                case Tree(rule, children):
                    if not rule.helper:
                        parts.append(f" (<{rule.name}>")
                        pending.append(None)
                    if rule.mark:
                        parts.append(f" [{rule.mark}]")
                    if rule.script is not None:
                        parts.append(f" {{{' '.join(rule.script.split())}}}")
                    pending.extend(reversed(children))
                case Word(text):
                    parts.append(f" {text}")
                case Pause():
                    parts.append(" <pause>")
                case None:
                    parts.append(")")
        return "".join(parts).lstrip()


class Marking(NamedTuple):
    """The combined marks of one word. Of several boundaries, the strongest counts."""

    boundary: str = NO_BOUNDARY
    emphasis: bool = False

    def plus(self, mark: str) -> "Marking":
        name = mark.removesuffix(HARD)
        if name == EMPHASIS:
            return self._replace(emphasis=True)
        return self._replace(boundary=max(self.boundary, name))


def read_mark(text: str) -> str | None:
    """Return the mark that a text spells, such as `B2` or `emphasis!`, if it spells one."""
    name = _NAMES.get(text.removesuffix(HARD).casefold())
    return name and name + HARD * text.endswith(HARD)


def markings(tree: Tree) -> list[Marking]:
    """Return each word's marking."""
    found: list[Marking] = []
    for node in tree.walk():
        if isinstance(node, Word):
            found.append(Marking())
        elif isinstance(node, Tree) and node.rule.mark and found:
            found[-1] = found[-1].plus(node.rule.mark)
    return found
