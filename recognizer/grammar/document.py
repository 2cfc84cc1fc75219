"""The syntax tree of one rule file, in a form that all notations share."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

import msgspec

from recognizer.grammar.model import Tag
from recognizer.grammar.symbols import Position
from recognizer.grammar.word_list import ListValues, Run
from recognizer.runtime.text import fold

SILENCE = "<pause>"  # as a Name, a pause in a notation that has no name for one

_COUNTS = re.compile(r"\s*(?P<least>\d{1,9})\s*(?P<range>-\s*(?P<most>\d{1,9})?)?\s*")


class _Node(msgspec.Struct, frozen=True, tag=True, array_like=True):
    """In the cache, a node is its type's name and its fields' values."""


class Phrase(_Node, frozen=True):
    """A bare or quoted token: words with white space between them."""

    text: str
    position: Position


class Name(_Node, frozen=True):
    """A rule's name as written. The linker finds the rule that it means."""

    text: str
    position: Position


class Series(_Node, frozen=True):
    """Items one after another. With none, it matches the empty text."""

    items: tuple["Expression", ...]
    position: Position


class Choice(_Node, frozen=True):
    """One of the options. With none, it matches nothing."""

    options: tuple["Expression | Run", ...]
    position: Position


class Weighted(_Node, frozen=True):
    """An option of a choice, with its weight as written."""

    item: "Expression"
    weight: str
    position: Position


class Repeat(_Node, frozen=True):
    """An item from `least` to `most` times. A `most` of None sets no limit.

    `probability` is that of one more time, wherever there is a choice.
    """

    item: "Expression"
    least: int
    most: int | None
    position: Position
    probability: float = 0.5


class Tagged(_Node, frozen=True):
    """An item that fills a slot."""

    item: "Expression"
    tag: Tag
    position: Position


class Mark(_Node, frozen=True):
    """A prosodic mark."""

    name: str
    position: Position


class Script(_Node, frozen=True):
    """The text of a tag, which keeps its place in parse trees, and any `code` that it runs."""

    text: str
    position: Position
    code: str | None = None


Expression = Phrase | Name | Series | Choice | Weighted | Repeat | Tagged | Mark | Script


def read_counts(text: str) -> tuple[int, int | None] | None:
    """Return a repeat's `least` and `most` from `3`, `1-16` or `1-`, or None for other text."""
    if not (found := _COUNTS.fullmatch(text)):
        return None
    most = found["most"] if found["range"] else found["least"]
    return int(found["least"]), int(most) if most else None


def options_of(expression: Expression) -> Sequence[Expression | Run]:
    """Return the alternatives that an expression consists of, which may be just itself."""
    match expression:
        case Choice(options) | Series([Choice(options)]):
            return options
    return (expression,)


def names_in(options: Sequence[Expression | Run]) -> Iterator[Name]:
    """Yield the references in some alternatives."""
    pending = list(reversed(options))
    while pending:
        match pending.pop():
            case Name() as name:
                yield name
            case Series(items) | Choice(items):
                pending += reversed(items)
            case Weighted(item) | Repeat(item) | Tagged(item):
                pending.append(item)


class Definition(msgspec.Struct, array_like=True):
    """One file's alternatives for a rule, and the `heads` of the statements that give them."""

    name: str
    heads: list[Position]
    options: list[Expression | Run]
    public: bool  # Other files see it.

    @property
    def position(self) -> Position:
        return self.heads[0]


class Include(_Node, frozen=True):
    """A file whose public rules become one set with those of the including file."""

    source: str
    position: Position


class Import(_Node, frozen=True):
    """An import of a grammar by its dotted name. Its public rules get qualified names.

    `rule` may also be used unqualified. It is `*` for all rules, and None for none.
    """

    grammar: str
    rule: str | None
    position: Position


class External(_Node, frozen=True):
    """A reference to `rule` in another file, or to its root. In this file it is called `name`.

    `source` is empty if the reader has reported the reference as an error.
    """

    name: str
    source: str
    rule: str | None
    position: Position


Link = Include | Import | External


@dataclass(eq=False)
class Document:
    """The content of one rule file. `targets` has the documents that its links refer to.

    An open document shares one namespace with all that are joined to it by includes. `root` is the
    rule that a reference to the whole file means. `companions` are the other files that the
    document was read from. A file that `is_sisr` has scripts, or declares that its tags are. Those
    outside its rules are its `header`. A word list may have `values` for its entries.
    """

    path: Path
    name: str
    notation: str = ""
    is_open: bool = False
    language: str | None = None
    definitions: dict[str, Definition] = field(default_factory=dict)
    idle_uses: list[Name] = field(default_factory=list)  # references that no body keeps
    starts: list[Name] = field(default_factory=list)
    root: str | None = None
    is_dtmf: bool = False
    is_sisr: bool = False
    absolute: list[Name] = field(default_factory=list)  # rules; see `Rule`
    values: ListValues = field(default_factory=ListValues)
    header: list[Script] = field(default_factory=list)
    companions: list[Path] = field(default_factory=list)
    links: list[Link] = field(default_factory=list)
    targets: dict[Link, "Document"] = field(default_factory=dict)
    pronunciations: list[tuple[str, tuple[str, ...]]] = field(default_factory=list)
    lexicons: list[Phrase] = field(default_factory=list)

    def included(self) -> Iterator["Document"]:
        return (target for link, target in self.targets.items() if isinstance(link, Include))

    def heads(self) -> Iterator[Name]:
        """Yield each place where a rule is defined."""
        for each in self.definitions.values():
            yield from (Name(each.name, head) for head in each.heads)
            for run in each.options:
                if isinstance(run, Run) and run.notation == "rules":
                    heads = re.finditer(r"\(\s*+(?=<)", run.text)
                    places = map(run.places(), (head.end() for head in heads))
                    yield from (Name(each.name, place) for place in places if place)

    @cached_property
    def pronounced(self) -> set[str]:
        """The folded words that the file, once it is read, gives a pronunciation."""
        return {fold(word) for word, _ in self.pronunciations}
