"""The JSpeech Grammar Format, after the W3C note of 5 June 2000."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import replace

from lark import Token

from recognizer.grammar.document import (
    Expression,
    Import,
    Mark,
    Name,
    Phrase,
    Repeat,
    Series,
    Tagged,
    Weighted,
    names_in,
)
from recognizer.grammar.meaning.tags import SISR
from recognizer.grammar.model import Tag
from recognizer.grammar.notations.infix import InfixReader
from recognizer.grammar.notations.statements import run_terminal
from recognizer.grammar.tree import read_mark
from recognizer.grammar.word_list import PLAIN_PHRASE, Run
from recognizer.runtime.text import fold

_MARK = re.compile(r"\{\s*@(\S+?)\s*\}")
_NOTE_FIELD = re.compile(r'"((?:\\.|[^"\\])*)"|(\S+)')
_PLAIN_OPTION = rf"\|\s*+{PLAIN_PHRASE}(?=\s*[|;)\]])"
_PLAIN_LOCALE = re.compile(r"[a-z]{2}([-_][A-Za-z]{2})?")


class JsgfReader(InfixReader):
    special_rules = ("NULL", "VOID")
    runs = run_terminal(_PLAIN_OPTION, _PLAIN_OPTION)

    def read(self) -> None:
        super().read()
        self._start_from_public()
        self._import_qualified()

    def header(self, keyword: Token, version: Token, *rest: Token) -> None:
        if version.upper().removeprefix("V") != "1.0":
            self._error(version, f"'{version}' is not a version of JSGF", "write V1.0", "V1.0")
        if len(rest) == 2 or (rest and _PLAIN_LOCALE.fullmatch(rest[0])):
            self._set_language(rest[-1], self._at(rest[-1]))

    def grammar_name(self, keyword: Token, name: Token) -> None:
        self.document.name = str(name)

    def import_rules(self, keyword: Token, name: Token) -> None:
        grammar, _, rule = name[1:-1].rpartition(".")
        if grammar and rule:
            self.document.links.append(Import(grammar, rule, self._at(name)))
        else:
            _, usage = self._keyword("import")
            self._error(name, "an import names a grammar and a rule", f"write {usage}")

    def run(self, text: Token) -> Run:
        return Run(str(text), self._at(text), "jsgf")

    def weighted(self, weight: Token, item: Expression) -> Expression:
        number = re.sub(r"(?<=[\d.])[fFdD]$", "", weight.strip("/ "))  # Java's 8f is allowed.
        return Weighted(item, number, self._at(weight))

    def series(self, *items: Expression) -> Expression:
        if not any(isinstance(item, Tagged) for item in items[:-1]):
            self._check_last_tag(items[:-1], items[-1])
        return Series(items, items[0].position)

    def repeat(self, item: Expression, sign: Token) -> Expression:
        return Repeat(item, 1 if sign == "+" else 0, None, item.position)

    def tagged(self, item: Expression, braces: Token) -> Expression:
        if (found := _MARK.fullmatch(braces)) and (mark := read_mark(found[1])):
            return Series((item, Mark(mark, self._at(braces))), item.position)
        tag = self.tags.read(re.sub(r"\\([\\{}])", r"\1", braces[1:-1]), self._at(braces))
        if isinstance(tag, Tag):
            return Tagged(item, tag, item.position)
        return Series((item, tag), item.position)

    def _check_last_tag(self, before: Iterable[Expression], last: Expression) -> None:
        """Warn of `slow [down] {slow}`, where the tag seems meant for the whole sequence."""
        match last:
            case Tagged(Repeat(item, 0), Tag(slot, None, None)):
                parts = item.items if isinstance(item, Series) else (item,)
                if _words(parts) == len(parts) or _words(before, fold(slot)):
                    message = f"{{{slot}}} binds to this optional part alone, so it may stay empty"
                    fix = "put ( ) round all that the tag is for, or the tag inside the [ ]"
                    self.faults.warn(last.position, message, fix)

    def _note(self, comment: Token) -> None:
        """Read an extension that is written in a comment, since JSGF has no syntax for it."""
        found = _NOTE_FIELD.findall(comment.removeprefix("//"))
        match [bare or re.sub(r'\\(["\\])', r"\1", quoted) for quoted, bare in found]:
            case ["@pronounce", word, *sounds] if sounds:
                self.document.pronunciations.append((word, tuple(sounds)))
            case ["@lexicon", path]:
                self.document.lexicons.append(Phrase(path, self._at(comment)))
            case ["@absolute", *_] if names := list(re.finditer(r"<([^\s<>]+)>", comment)):
                at = self._at(comment)
                places = (replace(at, column=at.column + name.start()) for name in names)
                self.document.absolute += map(Name, (name[1] for name in names), places)
            case ["@header", *lines]:
                self.tags.set_format(SISR)
                self.tags.header("\n".join(lines), self._at(comment))
            case _:
                fix = "write // @pronounce WORD PHONEME ... or // @lexicon FILE"
                self._error(comment, "this declaration is malformed", fix)

    def _statements(self, tokens: list[Token]) -> Iterator[list[Token]]:
        for token in tokens:
            if token.type == "NOTE":
                self._note(token)
        return super()._statements([each for each in tokens if each.type != "NOTE"])

    def _keyword(self, word: str) -> tuple[str, str]:
        return super()._keyword(word.lower())

    def _import_qualified(self) -> None:
        """Import the grammars of fully-qualified names, which need no import statement."""
        document = self.document
        known = {document.name, *(i.grammar for i in document.links if isinstance(i, Import))}
        known |= {name.rpartition(".")[2] for name in known}
        for name in (n for each in document.definitions.values() for n in names_in(each.options)):
            grammar = name.text.rpartition(".")[0]
            if grammar and grammar not in known and name.text not in document.definitions:
                document.links.append(Import(grammar, None, name.position))
                known.add(grammar)


def _words(items: Iterable[Expression], text: str | None = None) -> int:
    """Count the items that are words, or that are this word."""
    return sum(isinstance(each, Phrase) and text in (None, fold(each.text)) for each in items)
