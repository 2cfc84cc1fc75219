"""The `.rules` notation of Hosaka, Seligman and Singer, extended by `(:keyword ...)` forms."""

from collections.abc import Iterator
from typing import Any

from lark import Token

from recognizer.grammar.document import (
    Choice,
    Expression,
    Include,
    Mark,
    Name,
    Phrase,
    Repeat,
    Series,
    Tagged,
    Weighted,
    read_counts,
)
from recognizer.grammar.faults import nearest
from recognizer.grammar.meaning.tags import SISR, read_tag
from recognizer.grammar.notations.statements import USAGE, StatementReader, bare_name, run_terminal
from recognizer.grammar.tree import read_mark
from recognizer.grammar.word_list import PLAIN_PHRASE, Run

_RULE = "(<name> <--> (words and <rules>))"
_DECLARATIONS, _FORMS = USAGE["rules"]["declarations"], USAGE["rules"]["forms"]
_NAME = r"<[^\s<>();]+>"
_PLAIN_BODY = rf"\s*+<-->\s*+\(\s*+{PLAIN_PHRASE}\s*+\)\s*+\)"
_DEPTH_CHANGE = {"OPEN": 1, "KEYWORD": 1, "_CLOSE": -1}


class RulesReader(StatementReader):
    special_rules = ("pause",)
    runs = run_terminal(
        rf"\(\s*+(?!<pause>)(?P<head>{_NAME}){_PLAIN_BODY}", rf"\(\s*+(?P=head){_PLAIN_BODY}"
    )

    def read(self) -> None:
        self.document.is_open = True
        super().read()

    def rule(self, opening: Token, head: Token, body: Expression) -> None:
        options = body.options if isinstance(body, Choice) else [body]
        self._add(bare_name(head), options, self._at(head))

    def run(self, text: Token) -> None:
        run, first = Run(str(text), self._at(text), "rules"), text.index("<")
        self._add(text[first + 1 : text.index(">")], [run], run.places()(first) or self._at(text))

    def series(self, opening: Token, *items: Expression) -> Expression:
        return Series(items, self._at(opening))

    def form(self, opening: Token, *items: Any) -> Expression:
        position = self._at(opening)
        match _keyword(opening), items:
            case "or", [_, *_]:
                return Choice(items, position)
            case "optional", [_, *_]:
                return Repeat(Series(items, position), 0, 1, position)
            case "repeat", [Phrase(text), _, *_] if counts := read_counts(text):
                return Repeat(Series(items[1:], position), *counts, position)
            case "weight", [Phrase(text, at), *rest]:
                return Weighted(Series(tuple(rest), position), text, at)
            case "slot", [Phrase(text, at), *rest] if tag := read_tag(text, at, self.faults):
                return Tagged(Series(tuple(rest), position), tag, position)
            case "script", [_, *_] if all(isinstance(item, Phrase) for item in items):
                self.tags.set_format(SISR)
                return self.tags.script("\n".join(item.text for item in items), position)
            case "mark", [Phrase(text)] if mark := read_mark(text):
                return Mark(mark, position)
        self._misused(opening, _FORMS, "inside a rule")
        return Series(items, position)

    def declaration(self, opening: Token, *items: Any) -> None:
        texts = [item.text for item in items if isinstance(item, Phrase)]
        only_text = 0 < len(texts) == len(items)
        match _keyword(opening):
            case "absolute" if items and all(isinstance(item, Name) for item in items):
                self.document.absolute += items
            case "header" if only_text:
                self.tags.set_format(SISR)
                self.tags.header("\n".join(texts), self._at(opening))
            case "include" if only_text:
                self.document.links += [Include(item.text, item.position) for item in items]
            case "lexicon" if only_text:
                self.document.lexicons += items
            case "language" if only_text and len(texts) == 1:
                self._set_language(texts[0], items[0].position)
            case "pronounce" if only_text and (sounds := " ".join(texts[1:]).split()):
                self.document.pronunciations.append((texts[0], tuple(sounds)))
            case "start" if items and all(isinstance(item, Name) for item in items):
                self.document.starts += items
            case _:
                self._misused(opening, _DECLARATIONS, "outside a rule")

    def _misused(self, opening: Token, usages: dict[str, str], place: str) -> None:
        keyword = _keyword(opening)
        unknown = f"there is no :{keyword} {place}"
        if keyword in usages:
            self._error(opening, f"this :{keyword} is malformed", f"write {usages[keyword]}")
        elif close := nearest(keyword, usages):
            self._error(opening, unknown, f"write {usages[close]}", f"(:{close}")
        else:
            self._error(opening, unknown, "use one of " + ", ".join(f":{each}" for each in usages))

    def _statements(self, tokens: list[Token]) -> Iterator[list[Token]]:
        first = depth = 0
        for index, token in enumerate(tokens):
            if index > first and _begins_statement(tokens, index, tokens[first], depth):
                yield tokens[first:index]
                first, depth = index, 0
            depth += _DEPTH_CHANGE.get(token.type, 0)
        if tokens:
            yield tokens[first:]

    def _explain(self, token: Token, expected: set[str], before: list[Token]) -> None:
        depth = sum(_DEPTH_CHANGE.get(each.type, 0) for each in before)
        if token.type == "$END":
            self._missing(before[-1], "this statement is never closed", ")" * depth)
        elif depth == 0 and token.type == "_CLOSE":
            self._error(token, "this ')' closes nothing", "remove it", "")
        elif depth == 0:
            fix = f"write a rule as {_RULE}, and begin a comment with ';'"
            self._error(token, f"'{token}' stands outside any rule", fix)
        elif expected == {"NAME"}:
            usage = _DECLARATIONS.get(token.lower(), _RULE)
            self._error(token, "a rule begins with its name in angle brackets", f"write {usage}")
        elif expected == {"_ARROW"}:
            self._error(token, "'<-->' must follow the rule's name", f"write {_RULE}")
        elif before[-1].type == "_ARROW":
            self._error(token, "the right-hand side needs its own parentheses", f"write {_RULE}")
        elif expected == {"_CLOSE"}:
            fix = "close the rule with ')', and write another one for each alternative"
            self._error(token, "a rule has only one right-hand side", fix)
        else:
            self._error(token, f"'{token}' can't stand here", "check the parentheses before it")

    def _salvage(self, statement: list[Token]) -> None:
        for index, head in enumerate(statement[:2]):
            if head.type == "NAME":
                rest = [token for token in statement[index + 1 :] if token.strip("<->")]
                self.rule(statement[0], head, self._stand_in(head, rest))
                return


def _keyword(opening: Token) -> str:
    return opening.partition(":")[2].lower()


def _begins_statement(tokens: list[Token], index: int, first: Token, depth: int) -> bool:
    """Tell whether a token ends the statement that began with `first`, closed or not."""
    token = tokens[index]
    if "RUN" in (token.type, first.type):
        return True
    if token.type not in _DEPTH_CHANGE:
        return depth <= 0 and tokens[index - 1].type == "_CLOSE"
    if depth <= 0 and first.type in _DEPTH_CHANGE:
        return token.type != "_CLOSE"
    if token.type == "KEYWORD":
        return _keyword(token) in _DECLARATIONS
    return token.type == "OPEN" and index + 2 < len(tokens) and tokens[index + 2].type == "_ARROW"
