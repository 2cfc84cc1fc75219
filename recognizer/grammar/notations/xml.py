"""The XML form of SRGS 1.0. Expat gives positions, and never fetches a DTD or an entity."""

import re
from dataclasses import dataclass, field
from pathlib import Path
from xml.parsers import expat

from recognizer.grammar.document import Choice, Expression, Script, Series, Weighted
from recognizer.grammar.faults import Edit, nearest
from recognizer.grammar.notations.srgs import SrgsReader
from recognizer.grammar.symbols import Position
from recognizer.runtime.shipped import read_table

_SRGS = "http://www.w3.org/2001/06/grammar"
_SAPI = "http://schemas.microsoft.com/Speech/2002/06/SRGSExtensions"
_SPECIAL = (*SrgsReader.special_rules, "TEXT")
# Microsoft's own alphabets are ARPAbet with stress and syllable marks, and katakana.
_SAPI_PRONUNCIATION = re.compile(r"(?:(?:[a-z]{1,2}|[ァ-ヿ]+|[-12'&_])(?:\s+|$))+")
_SCHEMA = read_table(Path(__file__).with_name("usage.toml"))["xml"]
_UNREAD = ("metadata", "example")  # Any element that is left out passes for the first.


@dataclass
class _Element:
    """An element that is still open, its expansions so far, and the text since the last one."""

    name: str
    attributes: dict[str, str]
    position: Position
    items: list[Expression] = field(default_factory=list)
    text: list[str] = field(default_factory=list)
    text_position: Position | None = None


class _OwnEntities(Exception):
    """Stops the parser before it reads a document's own DTD."""


class XmlReader(SrgsReader):
    def read(self) -> None:
        self._open = [_Element("", {}, self._line(1))]
        parser = self._parser = expat.ParserCreate(namespace_separator=" ")
        parser.StartElementHandler = self._start
        parser.EndElementHandler = self._end
        parser.CharacterDataHandler = self._text
        parser.StartDoctypeDeclHandler = self._doctype
        parser.SkippedEntityHandler = self._unknown_entity
        # The text is decoded already, and without its declaration it may begin with blank lines.
        text = re.sub(r"\A\s*<\?xml\s[^>]*>", lambda found: re.sub(".", " ", found[0]), self.text)
        try:
            parser.Parse(re.sub("[\v\f\x1c-\x1e]", " ", text), True)  # spaces that XML forbids
        except _OwnEntities:
            fix = "remove the part of the DOCTYPE in [ ], and write rules in place of entities"
            self.faults.error(self._here(), "a grammar may not declare entities", fix)
        except expat.ExpatError as error:
            message = f"this is not well-formed XML: {expat.ErrorString(error.code)}"
            fix = "close each element, quote each attribute, and write &amp; and &lt; for & and <"
            position = Position(self.document.path, error.lineno, error.offset + 1)
            self.faults.error(position, message, fix)

    def _doctype(self, name: str, system: str | None, public: str | None, subset: bool) -> None:
        if subset:
            raise _OwnEntities

    def _unknown_entity(self, name: str, is_parameter: bool) -> None:
        self.faults.error(self._here(), f"&{name}; is not defined", "write the character itself")

    def _start(self, qualified: str, attributes: dict[str, str]) -> None:
        namespace, _, name = qualified.rpartition(" ")
        if self._open[-1].name in _UNREAD or not self._is_read(namespace, name):
            self._open.append(_Element(_UNREAD[0], {}, self._here()))
            return
        self._flush(self._open[-1])
        element = _Element(name, attributes, self._here())
        self._open.append(element)
        self._check_attributes(element)
        if name == "grammar":
            self._grammar(element)

    def _is_read(self, namespace: str, name: str) -> bool:
        parent = self._open[-1].name
        allowed = _SCHEMA["children"].get(parent, ())
        if namespace not in ("", _SRGS) and parent:
            message = f"<{name}> is not of SRGS, so it is left out with all that it holds"
            self.faults.warn(self._here(), message, "write it with the elements of SRGS")
            return False
        if name not in allowed:
            place = f"in <{parent}>" if parent else "at the top"
            fix = f"use <{'>, <'.join(allowed)}>" if allowed else "move it outside"
            self.faults.error(self._here(), f"<{name}> can't stand {place}", fix)
        return name in allowed and name not in _UNREAD

    def _check_attributes(self, element: _Element) -> None:
        """Report a misspelt attribute, which would otherwise silently change the language."""
        known = _SCHEMA["attributes"].get(element.name, ())
        for name in element.attributes:
            if name not in known and " " not in name and (close := nearest(name, known)):
                message = f"<{element.name}> has no attribute '{name}'"
                edit = Edit(element.position, name, close)
                self.faults.error(element.position, message, f"did you mean {close}?", edit)

    def _grammar(self, grammar: _Element) -> None:
        if grammar.attributes.get("version") != "1.0":
            self.faults.error(grammar.position, "the version is not 1.0", 'write version="1.0"')
        for attribute, keyword in _SCHEMA["declarations"].items():
            if attribute in grammar.attributes:
                self._declare(keyword, grammar.attributes[attribute], grammar.position)

    def _text(self, text: str) -> None:
        element = self._open[-1]
        element.text.append(text)
        if text.strip() and not element.text_position:
            element.text_position = self._here(len(text) - len(text.lstrip()))

    def _flush(self, element: _Element) -> None:
        """Take the text since an element's last child as its next words."""
        text, position = "".join(element.text), element.text_position
        element.text, element.text_position = [], None
        if position is None:
            return
        if element.name not in ("rule", "item"):
            fix = "put them in an <item> of a rule"
            self.faults.error(position, f"words can't stand in <{element.name}>", fix)
        elif text.count('"') % 2:
            self.faults.error(position, "a quotation here is never closed", "close it")
        element.items.append(self._phrase(text.replace('"', " "), position))

    def _end(self, qualified: str) -> None:
        element = self._open.pop()
        if element.name not in ("tag", "token", *_UNREAD):
            self._flush(element)
        attributes, position = element.attributes, element.position
        match element.name:
            case "grammar":
                self._finish(position)
            case "rule":
                self._rule(element)
            case "lexicon":
                self._declare("lexicon", attributes.get("uri", ""), position)
            case "meta" if attributes.get("name") == "base":
                self._declare("meta base", attributes.get("content", ""), position)
            case "tag" if self._open[-1].name == "grammar":
                self.tags.header("".join(element.text), position)
            case name if name in _SCHEMA["children"]["item"]:
                self._open[-1].items.append(self._expansion(element))
                if name != "item" and "tag" in attributes:
                    self._open[-1].items.append(self._old_tag(attributes["tag"], position))

    def _old_tag(self, text: str, position: Position) -> Script:
        """Read the attribute that SRGS's drafts had for a tag: an assignment, or a literal."""
        return Script(text, position) if "=" in text else self.tags.literal(text, position)

    def _rule(self, rule: _Element) -> None:
        name, scope = rule.attributes.get("id"), rule.attributes.get("scope", "private").lower()
        if scope not in ("public", "private"):
            self.faults.error(rule.position, f"'{scope}' is no scope", "write public or private")
        if not rule.items:
            self.faults.error(rule.position, "this rule is empty", "add words, or <item/>")
        if name:
            body = self._series(rule.items, rule.position)
            self._define(name, body, rule.position, scope == "public")
        else:
            self.faults.error(rule.position, "this rule has no name", 'add id="name"')

    def _expansion(self, element: _Element) -> Expression:
        attributes, position = element.attributes, element.position
        match element.name:
            case "tag":
                return Script("".join(element.text), position)
            case "token":
                self._pronounce(element)
                return self._phrase("".join(element.text), position)
            case "one-of" if element.items:
                return Choice(tuple(element.items), position)
            case "one-of":
                self.faults.error(position, "this <one-of> is empty", "add an <item>")
            case "item":
                return self._item(element)
            case _ if "special" not in attributes and attributes.get("uri"):
                return self._rule_at(attributes["uri"].strip(), position)
            case _ if "uri" not in attributes and attributes.get("special") in _SPECIAL:
                return self._rule_named(attributes["special"], position)
            case _:
                fix = 'give it uri="#rule", or special="NULL", "VOID", "GARBAGE" or "TEXT"'
                self.faults.error(position, "this <ruleref> names no one rule", fix)
        return Series((), position)

    def _pronounce(self, token: _Element) -> None:
        """Take the pronunciation that Microsoft's `sapi:pron` gives a token."""
        if not (written := token.attributes.get(f"{_SAPI} pron", "").strip()):
            return
        alphabet = self._open[1].attributes.get(f"{_SAPI} alphabet", "sapi")
        words, sounds = "".join(token.text).split(), tuple(filter(str.isalpha, written.split()))
        is_readable = "sapi" in alphabet and _SAPI_PRONUNCIATION.fullmatch(written)
        if is_readable and sounds and len(words) == 1:
            self.document.pronunciations.append((words[0], sounds))
        else:
            message = "sapi:pron is read only for one word in the sapi alphabet, so it is ignored"
            self.faults.warn(token.position, message, "give the word in a dictionary")

    def _item(self, element: _Element) -> Expression:
        attributes, position = element.attributes, element.position
        if "tag" in attributes:
            element.items.append(self._old_tag(attributes["tag"], position))
        item: Expression = self._series(element.items, position)
        if "repeat" in attributes:
            count, probability = attributes["repeat"], attributes.get("repeat-prob")
            item = self._repeat(item, count, probability, position)
        if "weight" in attributes and self._open[-1].name == "one-of":
            item = Weighted(item, attributes["weight"], position)
        return item

    def _here(self, further: int = 0) -> Position:
        column = self._parser.CurrentColumnNumber + 1 + further
        return Position(self.document.path, self._parser.CurrentLineNumber, column)
