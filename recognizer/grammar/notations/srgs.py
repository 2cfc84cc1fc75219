"""What the two forms of W3C's Speech Recognition Grammar Specification 1.0 have in common."""

import re
from collections.abc import Iterable
from dataclasses import replace
from urllib.parse import parse_qsl, unquote

from recognizer.grammar.document import (
    Choice,
    Document,
    Expression,
    External,
    Name,
    Phrase,
    Repeat,
    Script,
    Series,
    Tagged,
    read_counts,
)
from recognizer.grammar.faults import Faults, nearest
from recognizer.grammar.meaning.tags import DIGITS, OUT
from recognizer.grammar.model import Tag
from recognizer.grammar.notations.reader import Reader
from recognizer.grammar.symbols import Position

# A scheme has two letters or more, or it would be a Windows drive.
_SCHEME = re.compile(r"[a-z][a-z0-9+.-]+:", re.IGNORECASE)
_THIS_MACHINE = re.compile(r"^file:(//(localhost)?(?=/|[a-z][:|]))?", re.IGNORECASE)
_DRIVE = re.compile(r"^/?([a-z])[:|]/", re.IGNORECASE)  # as in file:///C:/ (RFC 8089, E.2)
_DTMF_KEYS = {"star": "*", "pound": "#"}
# A probability only weighs a repeat: even 0 and 1 leave the counts as they are.
_LEAST_PROBABILITY = 0.001

_BUILTIN = "builtin:"
_BUILTIN_FILES = {mode: f"builtin/voicexml/{mode}" for mode in ("dtmf", "en", "ja")}
_BUILTIN_TYPES = ("boolean", "currency", "date", "digits", "number", "phone", "time")
_LENGTHS = ("length", "minlength", "maxlength")
_KEYS = {"y": "1", "n": "2"}
_BUILTIN_URI = re.compile(
    r"builtin:(?:(?P<mode>grammar|speech|voice|dtmf)/)?(?P<type>[^?]*)\??(?P<query>.*)", re.S
)


class SrgsReader(Reader):
    """Takes the declarations and expansions that the reader of either form finds."""

    naming = "${}"
    special_rules = ("NULL", "VOID", "GARBAGE")

    def __init__(self, document: Document, faults: Faults, text: str) -> None:
        super().__init__(document, faults, text)
        self._declared: dict[str, Phrase] = {}
        self._externals: dict[str, Position] = {}
        self._lexicons: list[Phrase] = []

    def _declare(self, keyword: str, value: str, position: Position) -> None:
        """Take a `language`, `mode`, `root`, `base`, `meta base`, `tag-format` or `lexicon`."""
        if keyword == "lexicon":
            self._lexicons.append(Phrase(value, position))
        elif keyword in self._declared:
            self.faults.error(position, f"the {keyword} is declared twice", "remove one")
        elif keyword == "mode" and value.lower() not in ("voice", "dtmf"):
            self.faults.error(position, f"there is no mode '{value}'", "write voice or dtmf")
        else:
            self._declared[keyword] = Phrase(value, position)
            self.document.is_dtmf = self._value("mode").lower() == "dtmf"
            self.tags.set_format(self._value("tag-format"))

    def _phrase(self, text: str, position: Position) -> Phrase:
        if self.document.is_dtmf:
            text = " ".join(_DTMF_KEYS.get(key, key) for key in text.split())
        return Phrase(text, position)

    def _rule_at(self, uri: str, position: Position) -> Expression:
        """Return the rule that `#rule`, `file#rule` or `file` means."""
        if uri.startswith("#"):
            return Name(unquote(uri[1:]), position)
        if uri.startswith(_BUILTIN):
            return self._builtin(uri, position)
        return self._external(uri, position)

    def _external(self, uri: str, position: Position) -> Name:
        self._externals.setdefault(uri, position)
        return Name(f"<{uri}>", position)

    def _series(self, items: Iterable[Expression], position: Position) -> Series:
        """Return a sequence with its tags read. A slot goes on the item before it, as in JSGF."""
        sequence: list[Expression] = []
        for item in items:
            if isinstance(item, Script) and item.code is None:
                item = self._read_tag(item, sequence)
            sequence.append(item)
        return Series(tuple(sequence), position)

    def _repeat(
        self, item: Expression, count: str, probability: str | None, position: Position
    ) -> Expression:
        if not (counts := read_counts(count)):
            self.faults.error(position, f"'{count}' is not a count", "write 3, 1-16 or 1-")
            return item
        least, most = counts
        match item:
            # The specification counts a repeated tag once.
            case Series([Script()]) if least:
                return item
        chance = 0.5 if probability is None else self._probability(probability, position)
        return Repeat(item, least, most, position, chance)

    def _finish(self, top: Position) -> None:
        """Complete the document. What is missing from it is reported at `top`."""
        document = self.document
        if language := self._declared.get("language"):
            self._set_language(language.text, language.position)
        elif not document.is_dtmf:
            fix = 'declare it: language en-US; in ABNF, or xml:lang="en-US" in XML'
            self.faults.error(top, "a voice grammar needs a language", fix)
        if root := self._declared.get("root"):
            document.root = root.text
            document.starts = [Name(root.text, root.position)]
        else:
            self._start_from_public()
        for uri, position in self._externals.items():
            self._link(uri, position)
        for lexicon in self._lexicons:
            self._add_lexicon(lexicon.text, lexicon.position)

    def _builtin(self, uri: str, position: Position) -> Expression:
        """Return a grammar of VoiceXML 2.0's appendix P. Its rules are `builtin:MODE#RULE`."""
        mode, kind, query = next(_BUILTIN_URI.finditer(uri)).groups()
        if kind not in _BUILTIN_TYPES:
            close = nearest(kind, _BUILTIN_TYPES)
            fix = f"did you mean {close}?" if close else f"use one of {', '.join(_BUILTIN_TYPES)}"
            self.faults.error(position, f"there is no built-in grammar '{kind}'", fix)
            return Series((), position)
        rules = _BUILTIN + (mode or ("dtmf" if self.document.is_dtmf else "voice"))
        known = {"boolean": tuple(_KEYS), "digits": _LENGTHS}.get(kind, ())
        parameters = dict(parse_qsl(query.replace(";", "&")))
        for name in [each for each in parameters if each not in known]:
            self.faults.warn(position, f"the parameter '{name}' is ignored", "write a rule for it")
            del parameters[name]
        if parameters and kind == "digits":
            return self._digits(rules, parameters, position)
        if parameters and rules.endswith("dtmf"):
            return self._boolean(rules, _KEYS | parameters, position)
        return self._external(f"{rules}#vxml-{kind}", position)

    def _digits(self, rules: str, parameters: dict[str, str], at: Position) -> Expression:
        counts = {}
        for name, value in parameters.items():
            if re.fullmatch("[0-9]{1,9}", value):
                counts[name] = int(value)
            else:
                self.faults.error(at, f"'{value}' is no count", f"write {name}=4, for example")
        # Lengths that conflict make no repeat, which is an error.
        least = max(1, counts.get("length", 0), counts.get("minlength", 0))
        most = min((counts[name] for name in counts if name != "minlength"), default=None)
        digits = Repeat(self._external(f"{rules}#vxml-digit", at), least, most, at)
        return Tagged(digits, replace(OUT, converter=DIGITS), at)

    def _boolean(self, rules: str, parameters: dict[str, str], at: Position) -> Expression:
        keys = {name: " ".join(value.strip()) for name, value in parameters.items()}
        if keys["y"] == keys["n"] or not re.fullmatch("[0-9A-D*# ]+", keys["y"] + keys["n"]):
            self.faults.error(at, "yes and no each need a key of their own", "write y=7;n=9")
        answers = (
            Series((Phrase(key, at), self._external(f"{rules}#vxml-{name}", at)), at)
            for name, key in keys.items()
        )
        return Tagged(Choice(tuple(answers), at), OUT, at)

    def _read_tag(self, script: Script, before: list[Expression]) -> Script:
        tag = self.tags.read(script.text, script.position)
        if not isinstance(tag, Tag):
            return tag
        spoken = [index for index, item in enumerate(before) if not isinstance(item, Script)]
        if spoken:
            before[spoken[-1]] = Tagged(before[spoken[-1]], tag, script.position)
        else:
            before.append(Tagged(Series((), script.position), tag, script.position))
        return script

    def _probability(self, text: str, position: Position) -> float:
        if not re.fullmatch(r"0?\.[0-9]+|0\.?|1(\.0*)?", text.strip()):
            self.faults.error(position, f"'{text}' is not a probability", "write 0 to 1")
            return 0.5
        return min(max(float(text), _LEAST_PROBABILITY), 1 - _LEAST_PROBABILITY)

    def _link(self, uri: str, position: Position) -> None:
        file, _, rule = uri.partition("#")
        if not uri.startswith(_BUILTIN):
            source, message = self._local_path(file), f"'{uri}' is not a local file"
            fix = "save the grammar beside this one and give its path, or name a shipped one"
        else:
            key = "dtmf" if file.endswith("dtmf") else self.document.language
            source, fix = _BUILTIN_FILES.get(key or "", ""), "write a rule in its place"
            message = "the built-in grammars are in English and Japanese only"
        self.document.links.append(External(f"<{uri}>", source, unquote(rule) or None, position))
        if not source:
            self.faults.error(position, message, fix)

    def _add_lexicon(self, uri: str, position: Position) -> None:
        path = self._local_path(uri)
        fix = "give the path of a dictionary with a word and its phonemes on each line"
        if not path:
            self.faults.warn(position, f"'{uri}' is not a local file, so it is not read", fix)
        elif path.lower().endswith((".pls", ".xml")):
            self.faults.error(position, "a lexicon in XML can't be read", fix)
        else:
            self.document.lexicons.append(Phrase(path, position))

    def _local_path(self, uri: str) -> str:
        """Return the path that a URI means, or "" if it is not on this machine."""
        base = self._value("base") or self._value("meta base")
        if not _SCHEME.match(uri) and not uri.startswith("/"):
            uri = base[: base.rfind("/") + 1] + uri
        path = _DRIVE.sub(r"\1:/", _THIS_MACHINE.sub("", unquote(uri).replace("\\", "/")))
        return "" if _SCHEME.match(path) or path.startswith("//") else path

    def _value(self, keyword: str) -> str:
        return self._declared[keyword].text if keyword in self._declared else ""
