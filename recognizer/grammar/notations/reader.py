"""The base of every notation's reader."""

import re
from collections.abc import Iterable
from typing import ClassVar

from recognizer.grammar.document import (
    Choice,
    Definition,
    Document,
    Expression,
    Name,
    Series,
    options_of,
)
from recognizer.grammar.faults import Faults
from recognizer.grammar.meaning.tags import TagReader
from recognizer.grammar.symbols import Position
from recognizer.grammar.word_list import Run

_LOCALE = re.compile(r"([a-z]{2,3})([-_][a-z0-9]+)*", re.IGNORECASE)


class Reader:
    """Its `read` fills a Document from its file's text, and reports what is wrong to `faults`."""

    naming: ClassVar[str] = "<{}>"  # how the notation writes a rule's name
    special_rules: ClassVar[tuple[str, ...]] = ()  # which no file may define

    def __init__(self, document: Document, faults: Faults, text: str) -> None:
        self.document, self.faults, self.text = document, faults, text
        self.tags = TagReader(document, faults, text)

    def _add(
        self, name: str, options: Iterable[Expression | Run], head: Position, public: bool = True
    ) -> None:
        """Add alternatives to a rule, which may be new."""
        if name in self.special_rules:
            message = f"{self.naming.format(name)} is built in"
            self.faults.error(head, message, "give this rule another name")
            return
        definition = self.document.definitions.setdefault(name, Definition(name, [], [], public))
        definition.heads.append(head)
        definition.options += options
        definition.public |= public

    def _define(self, name: str, body: Expression, head: Position, public: bool) -> None:
        """Add a rule in a notation that allows it one definition."""
        options = options_of(body)
        if old := self.document.definitions.get(name):
            message = f"{self.naming.format(name)} is already defined on line {old.position.line}"
            self.faults.error(head, message, "make them alternatives, or rename one")
            # Each stays a group, so that their weights are checked apart.
            old.options, options = [Choice(tuple(old.options), old.position)], [body]
        self._add(name, options, head, public)

    def _define_as_list(self, options: Iterable[Expression | Run]) -> None:
        """Make the whole file one rule, which has the file's name."""
        self.document.root = name = "_".join(self.document.name.split())
        self._add(name, options, self._line(1))
        self._start_from_public()

    def _start_from_public(self) -> None:
        rules = self.document.definitions.values()
        self.document.starts = [Name(each.name, each.position) for each in rules if each.public]

    def _rule_named(self, name: str, position: Position) -> Expression:
        if name in ("NULL", "VOID") and name in self.special_rules:
            return Series((), position) if name == "NULL" else Choice((), position)
        return Name(name, position)

    def _set_language(self, locale: str, position: Position) -> None:
        if found := _LOCALE.fullmatch(locale):
            self.document.language = found[1].lower()
        else:
            message = f"'{locale}' is not a language code"
            self.faults.error(position, message, "write a code such as en, en-US or ja")

    def _line(self, number: int) -> Position:
        return Position(self.document.path, number, 1)
