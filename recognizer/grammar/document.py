"""One rule file as its reader understood it: the form that all notations share."""

from dataclasses import dataclass, field
from pathlib import Path

from recognizer.grammar.model import Position, Tag


@dataclass(frozen=True, slots=True)
class Phrase:
    """A bare or quoted token: words with white space between them."""

    text: str
    position: Position


@dataclass(frozen=True, slots=True)
class Name:
    """A rule's name as written. The linker finds the rule that it means."""

    text: str
    position: Position


@dataclass(frozen=True, slots=True)
class Series:
    """Items one after another. With none, it matches the empty text."""

    items: tuple["Expression", ...]
    position: Position


@dataclass(frozen=True, slots=True)
class Choice:
    """One of the options. With none, it matches nothing."""

    options: tuple["Expression", ...]
    position: Position


@dataclass(frozen=True, slots=True)
class Weighted:
    """An option of a choice, with its weight as written."""

    item: "Expression"
    weight: str
    position: Position


@dataclass(frozen=True, slots=True)
class Repeat:
    """An item from `least` to `most` times. A `most` of None sets no limit."""

    item: "Expression"
    least: int
    most: int | None
    position: Position


@dataclass(frozen=True, slots=True)
class Tagged:
    """An item that fills a slot."""

    item: "Expression"
    tag: Tag
    position: Position


@dataclass(frozen=True, slots=True)
class Mark:
    """A boundary mark."""

    name: str
    position: Position


Expression = Phrase | Name | Series | Choice | Weighted | Repeat | Tagged | Mark


@dataclass(frozen=True, slots=True)
class Definition:
    """All that one file says of one rule. Other files see it only if it is public."""

    name: str
    body: Expression
    position: Position
    public: bool = True


@dataclass(frozen=True, slots=True)
class Include:
    """A file whose public rules become one set with those of the including file."""

    source: str
    position: Position


@dataclass(frozen=True, slots=True)
class Import:
    """A grammar, by its dotted name, whose public rules may be used under qualified names.

    `rule` is the one that may also go by its short name: `*` for all of them, None for none.
    """

    grammar: str
    rule: str | None
    position: Position


@dataclass(eq=False)
class Document:
    """What a reader found in a file, and in `targets` the files that its links lead to.

    An open document has no names of its own: it sees all that are joined to it by includes.
    """

    path: Path
    name: str
    is_open: bool = False
    language: str | None = None
    definitions: dict[str, Definition] = field(default_factory=dict)
    starts: list[Name] = field(default_factory=list)
    links: list[Include | Import] = field(default_factory=list)
    targets: dict[Include | Import, "Document"] = field(default_factory=dict)
    pronunciations: list[tuple[str, tuple[str, ...]]] = field(default_factory=list)
    lexicons: list[Phrase] = field(default_factory=list)
