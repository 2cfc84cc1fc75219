"""What JSGF and the ABNF form of SRGS share: their statements, and how faults in them are told."""

import itertools
import re
from collections.abc import Iterator

from lark import Lark, Token

from recognizer.grammar.document import Choice, Expression, Repeat, Series, Weighted
from recognizer.grammar.faults import Edit
from recognizer.grammar.notations.statements import UNFINISHED, USAGE, StatementReader, bare_name

_CLOSERS = {"(": ")", "[": "]"}
_OPENERS = ("NAME", "META", "HEADER", "TAG", "LONG_TAG")  # of statements, beside the keywords
_IN_A_WORD = re.compile(r"([\[(]) *([A-Za-z'’]+(?: *\| *[A-Za-z'’]*)*) *[\])]([A-Za-z]*)")
_AFFIX = re.compile("(?:e|['’]|ie)?s|e?d|ing|n|er|ly|un|re|de|dis")


class InfixReader(StatementReader):
    """A notation with `;` after each statement, `|` between alternatives and `[ ]` for options."""

    def rule(self, scope: Token | None, head: Token, body: Expression) -> None:
        self._define(bare_name(head), body, self._at(head), scope not in (None, "private"))

    def choice(self, *options: Expression) -> Expression:
        return Choice(options, options[0].position)

    def group(self, opening: Token, item: Expression | None) -> Expression:
        if isinstance(item, Weighted):
            return self.choice(item)
        return item or Series((), self._at(opening))

    def optional(self, opening: Token, item: Expression | None) -> Expression:
        return Repeat(self.group(opening, item), 0, 1, self._at(opening))

    def _keyword(self, word: str) -> tuple[str, str]:
        return USAGE[self.document.notation]["keywords"].get(word, ("WORD", ""))

    def _tokens(self, parser: Lark) -> list[Token]:
        tokens = super()._tokens(parser)
        for last, token in itertools.pairwise(tokens):
            opens = token.type in ("SQUARE", "ROUND")
            if opens and (found := _IN_A_WORD.match(self.text, token.start_pos or 0)):
                is_joined = last.type == "WORD" and last.end_pos == token.start_pos
                self._check_brackets(last if is_joined and last.isascii() else token, found)
        return tokens

    def _check_brackets(self, first: Token, brackets: re.Match[str]) -> None:
        """Report the `timer[s]` of other programs. Unlike it, `turn(on|off)` is two words."""
        opening, inside, tail = brackets.groups()
        stem = "" if first == opening else str(first)
        parts = [""] * (opening == "[") + [part.strip() for part in inside.split("|")]
        if stem or tail:
            is_sure = any(map(_AFFIX.fullmatch, parts)) or (stem and tail and len(inside) == 1)
            words = " | ".join(stem + part + tail for part in parts)
            fix = f"write ({words}), or put spaces round the brackets for separate words"
            report = self.faults.error if is_sure else self.faults.warn
            report(self._at(first), f"the brackets divide {stem}{brackets[0]} into words", fix)

    def _statements(self, tokens: list[Token]) -> Iterator[list[Token]]:
        statement: list[Token] = []
        # A statement can begin only on a new line, or up to two tokens before an '='.
        equals = [index for index, token in enumerate(tokens) if token.type == "_EQUALS"]
        heads = {index - back for index in equals for back in (1, 2)}
        for index, token in enumerate(tokens):
            may_begin = statement and (index in heads or token.line != statement[-1].end_line)
            if may_begin and self._interrupts(statement, tokens[index : index + 3]):
                yield self._ended(statement)
                statement = []
            if not statement and token.type == "WORD":
                token.type = self._keyword(token)[0]
            statement.append(token)
            if token.type == "_END":
                if len(statement) > 1:
                    yield statement
                statement = []
        if statement:
            yield self._ended(statement)

    def _interrupts(self, statement: list[Token], ahead: list[Token]) -> bool:
        """Tell whether a new statement begins here, although the last one lacks its ';'."""
        first, new_line = statement[0].type, ahead[0].line != statement[-1].end_line
        keyword, _ = self._keyword(ahead[0])
        if new_line and first not in ("NAME", "SCOPE"):
            return keyword != "WORD" or ahead[0].type == "META" or _defines(ahead)
        return len(statement) > 1 and _defines(ahead[keyword == "SCOPE" :])

    def _ended(self, statement: list[Token]) -> list[Token]:
        """Supply a missing semicolon, and report it unless the text is no statement at all."""
        first, last = statement[0], statement[-1]
        is_statement = first.type in _OPENERS or self._keyword(first)[0] != "WORD"
        if is_statement and not any(each.type in UNFINISHED for each in statement):
            self._missing(last, "this statement has no ';' at its end", ";")
        return [*statement, Token("_END", ";", line=last.end_line, column=last.end_column)]

    def _explain(self, token: Token, expected: set[str], before: list[Token]) -> None:
        token = token.update(value="|") if token.type == "RUN" else token
        rule = f"{self.naming.format('name')} = words and {self.naming.format('rules')};"
        if not before:
            fix = f"write a rule as {rule} and begin a comment with '//'"
            self._error(token, f"'{token}' begins no rule or declaration", fix)
        elif usage := self._keyword(before[0])[1]:
            self._error(token, f"'{token}' can't stand here", f"write {usage}")
        elif expected == {"NAME"}:
            self._error(token, "a rule begins with its name", f"write {rule}")
        elif expected == {"_EQUALS"}:
            self._error(token, "'=' must follow the rule's name", f"write {rule}")
        elif misplaced := USAGE[self.document.notation]["misplaced"].get(token):
            self._error(token, *misplaced)
        elif token.type == "WEIGHT":
            fix = "write /2/ a | /1/ b"
            self._error(token, "a weight stands once, before its alternative", fix)
        elif token.type in ("REPEAT", "TAG", "ANGLED"):
            self._error(token, f"'{token}' follows no item", "put it after a word, rule or group")
        elif token not in (";", "|", ")", "]"):
            fix = "remove it, or quote it if it is a word"
            self._error(token, f"'{token}' can't stand here", fix)
        elif before[-1].type == "WEIGHT" or before[-1] in ("=", "|", "(", "["):
            fix = f"add the words, or write {self.naming.format('NULL')} for none"
            self._error(token, f"an alternative is missing before '{token}'", fix)
        elif opening := _last_unclosed(before):
            fix = f"add '{_CLOSERS[opening]}' before the '{token}' on line {token.line}"
            edit = Edit(self._at(token), "", _CLOSERS[opening])
            self.faults.error(self._at(opening), f"this '{opening}' is never closed", fix, edit)
        else:
            self._error(token, f"this '{token}' closes nothing", "remove it", "")

    def _salvage(self, statement: list[Token]) -> None:
        index = statement[0].type != "NAME"
        head, rest = statement[index], statement[index + 1 :]
        is_new = (name := bare_name(head)) not in self.document.definitions
        is_rule = head.type == "NAME" and not self._keyword(statement[0])[1]
        if is_rule and is_new and name not in self.special_rules:
            self.rule(statement[0] if index else None, head, self._stand_in(head, rest))


def _defines(tokens: list[Token]) -> bool:
    return [token.type for token in tokens[:2]] == ["NAME", "_EQUALS"]


def _last_unclosed(tokens: list[Token]) -> Token | None:
    brackets = []
    for token in tokens:
        if token in _CLOSERS:
            brackets.append(token)
        elif token in _CLOSERS.values():
            brackets.pop()
    return brackets[-1] if brackets else None
