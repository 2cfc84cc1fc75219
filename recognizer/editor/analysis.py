"""What is known of one file's grammar, as its buffers stood when it was read."""

import re
from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from recognizer.grammar import Position
from recognizer.grammar.document import Document, External, Import, Name, names_in
from recognizer.grammar.linker import Linker, built_in
from recognizer.workbench.draft import Draft

_WORD = re.compile(r"""[^\s;=|*+<>()\[\]{}"（）［］｜；]+""")
_PARTIAL_NAME = re.compile(r"""[<$#]?[^\s;=|*+<>()\[\]{}"'$#]*$""")
_ELEMENT = re.compile(r"<(?:\w+:)?(?:grammar|rule|ruleref|item)(?:\s|$)")
_TOKEN = re.compile(
    r"""\$?[<＜][^\s<>＞]*[>＞] | "[^"]*" | \{[^{}]*\} | [%％]\s*\w+ | \(\s*:[\w-]+
      | <?[^\s;|()\[\]{}<>（）［］｜；]+ | \S?""",
    re.VERBOSE,
)
_LONGEST_ELEMENT = 20  # lines of one start tag

Lines = Sequence[str] | Mapping[int, str]

_NAMING = {"rules": "<{}>", "jsgf": "<{}>", "abnf": "${}", "xml": "#{}", "julius": "{}"}
"""How each notation that names its rules refers to one. A word list is named by its file."""
_IN_SCRIPT = re.compile(r"""\b(?:rules|meta)(?:\.([\w$]+)|\[["']([^"']+)["']\])""")


class TextRange(NamedTuple):
    """Part of a line. Lines and characters count from 0, and a character is a code point."""

    line: int
    start: int
    end: int

    def holds(self, line: int, character: int) -> bool:
        return line == self.line and self.start <= character <= self.end


def token_at(lines: Lines, position: Position) -> TextRange:
    """Return the word, name, tag or sign that begins at a position."""
    line, start = position.line - 1, position.column - 1
    found = _TOKEN.match(lines[line], start)
    return TextRange(line, start, max(start, found.end()) if found else start)


def text_at(lines: Sequence[str], position: Position, text: str) -> TextRange | None:
    """Return where the token or XML element at a position has a text, such as a rule's name."""
    token = token_at(lines, position)
    if not text:
        return token._replace(end=token.start)
    if not _ELEMENT.match(lines[token.line], token.start):
        start = lines[token.line].rfind(text, token.start, token.end)
        return TextRange(token.line, start, start + len(text)) if start >= 0 else None
    quoted = re.escape(text)
    in_attribute = re.compile(
        rf"""\b(?:(?:id|root)\s*=\s*["']|uri\s*=\s*["'][^"']*\#)({quoted})["']|\s({quoted})\s*="""
    )
    for line in range(token.line, min(token.line + _LONGEST_ELEMENT, len(lines))):
        if found := in_attribute.search(lines[line], token.start if line == token.line else 0):
            return TextRange(line, *found.span(found.lastindex or 0))
    return None


class Mention(NamedTuple):
    """One place that stands for the rule `key`. `name` is None where the rule is not named."""

    key: str
    file: Path
    token: TextRange
    name: TextRange | None
    defines: bool


class Analysis:
    """A grammar that could be read. Its questions take a resolved path and a place in that file."""

    def __init__(self, path: Path) -> None:
        self.draft = Draft(path)
        self.documents = {
            file.resolve(): each
            for each in self.draft.documents
            for file in (each.path, *each.companions)
        }
        self.files = {file.resolve(): file for file in self.draft.grammar.files}

    @cached_property
    def linker(self) -> Linker:
        return Linker(self.draft.documents, self.draft.faults)

    @cached_property
    def mentions(self) -> list[Mention]:
        """Each place where the files define or use a rule."""
        found = (mention for each in self.draft.documents for mention in self._mentions_in(each))
        return list(dict.fromkeys(found))

    def mention_at(self, file: Path, line: int, character: int) -> Mention | None:
        under = (m for m in self.mentions if m.file == file and m.token.holds(line, character))
        # Where two touch, the cursor is on the later one.
        return max(under, key=lambda mention: mention.token, default=None)

    def mentions_of(self, key: str) -> list[Mention]:
        return [mention for mention in self.mentions if mention.key == key]

    def name(self, key: str) -> str:
        """Return a rule's name as its definition writes it."""
        return self.linker.definitions[key][0][1].name

    def lines(self, file: Path) -> list[str]:
        return self.draft.faults.lines(self.files[file])

    def hover(self, file: Path, line: int, character: int) -> tuple[TextRange, list[str]] | None:
        """Return a word's phonemes."""
        if self.mention_at(file, line, character):
            return None
        for found in _WORD.finditer(self.lines(file)[line]):
            if (span := TextRange(line, *found.span())).holds(line, character):
                variants = self.draft.pronunciations.get(found[0])
                return (span, list(map(" ".join, variants))) if variants else None
        return None

    def completions(self, file: Path, line: int, character: int) -> tuple[TextRange, list[str]]:
        """Return the name that is being typed, and the references that could stand there."""
        document, text = self.documents[file], self.lines(file)[line]
        typed = _PARTIAL_NAME.search(text, max(character - 200, 0), character)
        start = typed.start() if typed else character
        form = _NAMING.get(document.notation)
        if not form or (document.notation == "xml" and not text.startswith("#", start)):
            return TextRange(line, start, character), []
        # An editor may have closed the bracket already.
        end = character + (text.startswith("<", start) and text.startswith(">", character))
        return TextRange(line, start, end), [form.format(name) for name in self._visible(document)]

    def _mentions_in(self, document: Document) -> Iterator[Mention]:
        heads = list(document.heads())
        uses = [name for each in document.definitions.values() for name in names_in(each.options)]
        uses += [*document.idle_uses, *{*document.starts, *document.absolute}.difference(heads)]
        for link in document.links:
            if isinstance(link, Import) and link.rule:
                uses.append(Name(f"{link.grammar}.{link.rule}", link.position))
        for names, defines in (heads, True), (uses, False):
            for name in names:
                for key in self.linker.lookup(document, name.text)[:1]:
                    yield self._mention(key, name.position, defines)
        if document.is_sisr:
            yield from self._in_scripts(document)

    def _mention(self, key: str, position: Position, defines: bool) -> Mention:
        lines = self.draft.faults.lines(position.file)
        token, name = token_at(lines, position), text_at(lines, position, self.name(key))
        if self.linker.definitions[key][0][0].notation not in _NAMING and defines:
            name = None
        elif name and not token.holds(name.line, name.end):
            token = name  # an attribute of an XML element
        return Mention(key, position.file.resolve(), token, name, defines)

    def _in_scripts(self, document: Document) -> Iterator[Mention]:
        """Yield the rule variables of SISR, as in `rules.size`."""
        external = {e.rule: e.name for e in document.links if isinstance(e, External)}
        for number, line in enumerate(self.draft.faults.lines(document.path)):
            for found in _IN_SCRIPT.finditer(line):
                name = found[1] or found[2]
                span = TextRange(number, *found.span(found.lastindex or 0))
                keys = self.linker.lookup(document, name)
                for key in (keys or self.linker.lookup(document, external.get(name, "")))[:1]:
                    yield Mention(key, document.path.resolve(), span, span, False)

    def _visible(self, document: Document) -> list[str]:
        """Return the shortest name of each rule that a file can use."""
        shortest: dict[str, str] = {}
        for name, keys in sorted(self.linker.scopes[document].items(), key=lambda e: len(e[0])):
            if len(keys) == 1:
                shortest.setdefault(keys[0], name)
        if document.notation == "xml":
            return [name for name in shortest.values() if name in document.definitions]
        return list(dict.fromkeys([*shortest.values(), *built_in(document)]))
