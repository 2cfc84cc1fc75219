"""What the lark readers share: parsing statement by statement, to carry on past errors."""

import re
from abc import ABC, abstractmethod
from collections.abc import Iterator
from typing import Any, ClassVar

from lark import Lark, Token, Transformer, UnexpectedToken

from recognizer.grammar.document import Document, Expression, Name, Phrase, Repeat, Series
from recognizer.grammar.faults import Faults
from recognizer.grammar.model import Position

# STRAY takes any character that nothing else does, so the lexer never fails. It needs a rule of
# its own because lark drops terminals that no rule uses.
_COMMON_SYNTAX = r"""
    stray: STRAY
    STRAY.-1: /\S/
    QUOTED: /"(\\.|[^"\\\n])*"/ | /“[^”\n]*”/
    %ignore /[\s\ufeff\u200b]+/
"""
_NAME_FIX = "write a rule name as <name>, with no spaces"
_STRAYS = {
    **dict.fromkeys('"“', ("this quotation is never closed", "close it on the same line")),
    "<": ("this '<' begins no rule name", _NAME_FIX),
    ">": ("this '>' ends no rule name", _NAME_FIX),
}


class Reader(Transformer, ABC):
    """Fills a Document from its text. lark calls the method of each rule that it reduces."""

    syntax: ClassVar[str]

    def __init__(self, document: Document, faults: Faults) -> None:
        super().__init__()
        self.document = document
        self.faults = faults

    def read(self, text: str) -> None:
        parser = Lark(
            _COMMON_SYNTAX + self.syntax,
            parser="lalr",
            lexer="basic",
            start=["statement", "stray"],
            transformer=self,
        )
        for statement in self._statements(list(parser.lex(text))):
            self._parse(parser, statement)
        self._finish()

    @abstractmethod
    def _statements(self, tokens: list[Token]) -> Iterator[list[Token]]:
        """Divide the tokens into statements, even where one lacks its end."""

    @abstractmethod
    def _explain(self, token: Token, expected: set[str], before: list[Token]) -> None:
        """Report a token that can't follow those before it in its statement."""

    @abstractmethod
    def _salvage(self, statement: list[Token]) -> None:
        """Keep the name that a broken statement defines, or each use would be an error too."""

    @abstractmethod
    def _finish(self) -> None:
        """Complete the document, once every statement is read."""

    def _parse(self, parser: Lark, statement: list[Token]) -> None:
        state = parser.parse_interactive(start="statement")
        accepted = 0
        try:
            for token in statement:
                state.feed_token(token)
                accepted += 1
            state.feed_eof(statement[-1])
        except UnexpectedToken as error:
            if error.token.type == "STRAY" and error.token in _STRAYS:
                self._error(error.token, *_STRAYS[error.token])
            else:
                self._explain(error.token, error.expected, statement[:accepted])
            self._salvage(statement)

    def _stand_in(self, head: Token, rest: list[Token]) -> Expression:
        """Return a body for a broken rule that matches something and uses the same rules."""
        uses = tuple(self.reference([token]) for token in rest if token.type == "NAME")
        return Repeat(Series(uses, self._at(head)), 0, 1, self._at(head))

    def _at(self, token: Any) -> Position:
        return Position(self.document.path, token.line, token.column)

    def _after(self, token: Any) -> Position:
        return Position(self.document.path, token.end_line, token.end_column)

    def _error(self, token: Token, message: str, fix: str) -> None:
        self.faults.error(self._at(token), message, fix)

    def word(self, children: list[Token]) -> Phrase:
        return Phrase(str(children[0]), self._at(children[0]))

    def quoted(self, children: list[Token]) -> Phrase:
        return Phrase(re.sub(r'\\(["\\])', r"\1", children[0][1:-1]), self._at(children[0]))

    def reference(self, children: list[Token]) -> Expression:
        return Name(children[0][1:-1], self._at(children[0]))
