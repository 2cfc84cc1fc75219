"""The base of the lark readers, which parse statement by statement to recover from errors."""

import functools
import re
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from contextvars import ContextVar
from pathlib import Path
from types import SimpleNamespace
from typing import Any, ClassVar

from lark import Lark, Token, UnexpectedToken

from recognizer.errors import GrammarError
from recognizer.grammar.document import Expression, Phrase, Repeat, Series
from recognizer.grammar.faults import Edit
from recognizer.grammar.notations.reader import Reader
from recognizer.grammar.symbols import Position
from recognizer.grammar.word_list import LONGEST_RUN
from recognizer.runtime.shipped import read_table

MOST_UNCLOSED = 100
SHORTEST_RUN = 8
UNFINISHED = ("STRAY", "OPEN_COMMENT")
USAGE = read_table(Path(__file__).with_name("usage.toml"))

_reading: ContextVar["StatementReader"] = ContextVar("reading")


class StatementReader(Reader, ABC):
    """lark calls the method of each rule that it reduces, with the rule's children.

    The syntax is in the `.lark` file of the notation's name, but for the terminal of `runs`.
    """

    runs: ClassVar[str] = ""

    def read(self) -> None:
        parser = _parser(type(self), self.document.notation)
        previous = _reading.set(self)
        try:
            for statement in self._statements(self._tokens(parser)):
                self._parse(parser, statement)
        finally:
            _reading.reset(previous)

    @abstractmethod
    def _statements(self, tokens: list[Token]) -> Iterator[list[Token]]:
        """Divide the tokens into statements, even where one lacks its end."""

    @abstractmethod
    def _explain(self, token: Token, expected: set[str], before: list[Token]) -> None:
        """Report a token that can't follow those before it in its statement."""

    @abstractmethod
    def _salvage(self, statement: list[Token]) -> None:
        """Define a broken statement's rule anyway, so that its uses are not errors too."""

    def _tokens(self, parser: Lark) -> list[Token]:
        tokens, unclosed = [], 0
        for token in parser.lex(self.text):
            tokens.append(token)
            # Each of these has cost a search for its end, perhaps through the rest of the file.
            if token.type == "STRAY" and (unclosed := unclosed + (token in '"“{')) > MOST_UNCLOSED:
                problem = f"over {MOST_UNCLOSED} quotations or tags up to here are never closed"
                raise GrammarError(f"{self._at(token)}: {problem}")
        return tokens

    def _parse(self, parser: Lark, statement: list[Token]) -> None:
        state = parser.parse_interactive(start="statement")
        feed = state.parser_state.feed_token
        accepted = 0
        try:
            for token in statement:
                feed(token)
                accepted += 1
            state.feed_eof(statement[-1])
        except UnexpectedToken as error:
            stray = error.token.type in UNFINISHED and USAGE["misplaced"].get(error.token[:2])
            if stray:
                self._error(error.token, *stray)
            else:
                self._explain(error.token, error.expected, statement[:accepted])
            self._salvage(statement)

    def _stand_in(self, head: Token, rest: list[Token]) -> Expression:
        """Return a placeholder body for a broken rule, with the same references."""
        uses = tuple(self.reference(token) for token in rest if token.type == "NAME")
        return Repeat(Series(uses, self._at(head)), 0, 1, self._at(head))

    def _at(self, token: Any) -> Position:
        return Position(self.document.path, token.line, token.column)

    def _error(self, token: Token, message: str, fix: str, new: str | None = None) -> None:
        """Report a token. `new` is what should stand in its place, if that is clear."""
        at = self._at(token)
        self.faults.error(at, message, fix, None if new is None else Edit(at, str(token), new))

    def _missing(self, last: Any, message: str, signs: str) -> None:
        """Report the signs that must follow a token."""
        after = Position(self.document.path, last.end_line, last.end_column)
        self.faults.error(after, message, f"add '{signs}'", Edit(after, "", signs))

    def word(self, text: Token) -> Phrase:
        return Phrase(str(text), self._at(text))

    def quoted(self, text: Token) -> Phrase:
        return Phrase(re.sub(r'\\(["\\])', r"\1", text[1:-1]), self._at(text))

    def reference(self, name: Token) -> Expression:
        return self._rule_named(bare_name(name), self._at(name))


def bare_name(name: Token) -> str:
    """Return the name in `<name>` or `$name`."""
    return name[1:].removesuffix(">")


def run_terminal(first: str, later: str) -> str:
    """Define RUN, which takes many plain alternatives as one token, by their patterns."""
    return rf"RUN.4: /{first}(?:\s*+{later}){{{SHORTEST_RUN - 1},{LONGEST_RUN - 1}}}+/"


@functools.cache
def _parser(reader: type[StatementReader], notation: str) -> Lark:
    """Build a notation's parser once. It calls the methods of the reader that is running."""

    def forward(method: Callable[..., Any]) -> Callable[..., Any]:
        return lambda children: method(_reading.get(), *children)

    methods = {name: forward(getattr(reader, name)) for name in dir(reader) if name[0] != "_"}
    files = (Path(__file__).with_name(f"{name}.lark") for name in ("common", notation))
    return Lark(
        "".join(file.read_text("utf-8") for file in files) + reader.runs,
        parser="lalr",
        lexer="basic",
        start=["statement", "stray"],
        transformer=SimpleNamespace(**methods),
    )
