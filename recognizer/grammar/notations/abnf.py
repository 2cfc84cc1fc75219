"""The ABNF form of SRGS 1.0."""

import re

from lark import Token

from recognizer.grammar.document import Expression, Phrase, Script, Weighted
from recognizer.grammar.notations.infix import InfixReader
from recognizer.grammar.notations.srgs import SrgsReader

_HEADER = re.compile(r"\s*#ABNF[ \u3000]+1\.0([ \u3000]+[\w.-]+)? *;[ \t\u3000]*(\n|\Z)")


class AbnfReader(SrgsReader, InfixReader):
    def read(self) -> None:
        if not _HEADER.match(self.text):
            fix = "begin the file with #ABNF 1.0 UTF-8; on a line of its own"
            self.faults.error(self._line(1), "the header is missing or malformed", fix)
        super().read()
        self._finish(self._line(1))

    def declaration(self, keyword: Token, value: Token) -> None:
        text = _uri(value) if value.type == "ANGLED" else value.removeprefix("$")
        self._declare(str(keyword), text, self._at(value))

    def meta(self, whole: Token) -> None:
        if base := re.fullmatch(r"meta\s+.base.\s+is\s+.(.*).", whole):
            self._declare("meta base", base[1], self._at(whole))

    def header_tag(self, braces: Token) -> None:
        self.tags.header(self.tag(braces).text, self._at(braces))

    def weighted(self, weight: Token, item: Expression) -> Expression:
        return Weighted(item, weight.strip("/ "), self._at(weight))

    def series(self, *items: Expression) -> Expression:
        return self._series(items, items[0].position)

    def word(self, text: Token) -> Phrase:
        return self._phrase(str(text), self._at(text))

    def quoted(self, text: Token) -> Phrase:
        return self._phrase(text[1:-1], self._at(text))

    def external(self, angled: Token) -> Expression:
        return self._rule_at(_uri(angled), self._at(angled))

    def tag(self, braces: Token) -> Script:
        return Script(braces[3:-3] if braces.type == "LONG_TAG" else braces[1:-1], self._at(braces))

    def repeat(self, item: Expression, angled: Token) -> Expression:
        if isinstance(item, Script):
            item = self.series(item)
        count, slash, probability = angled[1:-1].partition("/")
        chance = probability.strip("/ ") if slash else None
        return self._repeat(item, count, chance, self._at(angled))


def _uri(token: Token) -> str:
    """Return what stands in the first angle brackets. A media type after them is not needed."""
    return token.partition("<")[2].partition(">")[0].strip()
