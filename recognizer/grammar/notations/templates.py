"""Home Assistant's sentence templates: hassil's YAML, from one file or several.

An intent is a start rule, a list is a slot, and a wildcard is `<TEXT>`. As in Home Assistant, the
files are merged, and may use the built-in lists and expansion rules of their language.
"""

import math
import re
from collections import ChainMap
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, Required, TypedDict, cast

import hassil
import home_assistant_intents
import msgspec
import yaml

from recognizer.grammar.document import Document, Expression, Series
from recognizer.grammar.faults import Faults
from recognizer.grammar.lowering import DEEPEST_NESTING
from recognizer.grammar.notations.detection import read_rule_text
from recognizer.grammar.notations.reader import Reader
from recognizer.grammar.notations.template_rules import Block, Definitions, TemplateError
from recognizer.grammar.symbols import Position
from recognizer.runtime.records import DAMAGE

MOST_CHARACTERS = 4_000_000  # of a file, with its aliases written out
# Only an instance can fill these.
_HOME: Any = {"lists": {name: {"values": []} for name in ("name", "area", "floor")}}
_NO_FILE = Path("Home Assistant")
_LOADER: Any = getattr(yaml, "CSafeLoader", yaml.SafeLoader)
_ODD_SPACE = re.compile(r"^ *(?:- *)?[\t\xa0\u3000]|:[\xa0\u3000]", re.MULTILINE)


class _Scope(TypedDict, total=False):
    expansion_rules: dict[str, str]
    lists: dict[str, dict[str, Any]]


class _Data(_Scope, total=False):
    sentences: Required[list[str]]
    slots: dict[str, Any]
    requires_context: dict[str, Any]
    excludes_context: dict[str, Any]


class _Intent(TypedDict):
    data: list[_Data]


class _File(_Scope, total=False):
    language: str
    intents: dict[str, _Intent]
    skip_words: list[str]
    settings: dict[str, Any]


def built_in(language: str) -> dict[str, Any]:
    """Return the templates that Home Assistant has for a language such as `de` or `pt-BR`."""
    known = {code.lower(): code for code in home_assistant_intents.get_languages()}
    code = known.get(language.lower()) or known.get(language[:2].lower())
    return (code and home_assistant_intents.get_intents(code)) or {}


def read_templates(paths: Sequence[Path], faults: Faults, base: Any = None) -> Document:
    """Read some files as one, on top of the templates of `base`."""
    faults.add_file(_NO_FILE, "")
    main = _NO_FILE if base else paths[0]
    document = Document(main, main.stem, "templates", companions=[p for p in paths if p != main])
    texts = {path: read_rule_text(path, faults, may_be_empty=True) for path in paths}
    TemplateReader(document, faults, "").merge(texts, base)
    return document


class TemplateReader(Reader):
    def read(self) -> None:
        self.merge({self.document.path: self.text})

    def merge(self, texts: Mapping[Path, str], base: Any = None) -> None:
        whole, self._places = base or {}, dict[str, Position]()
        for path, text in texts.items():
            known = whole.get("language")
            self._merge_file(whole, path, text)
            if known and (own := whole["language"])[:2] != known[:2]:
                message = f"the templates before these are in '{known}'"
                self.faults.error(self._places[own], message, "give the folder of one language")
        if at := self._places.get("required_keywords"):
            message = "required_keywords is ignored here, but hassil refuses a sentence with none"
            self.faults.doubt(at, message, "make a keyword part of each template, and remove this")
        language = whole.get("language", "en")
        shared = Definitions(whole, language, lambda text: self._places.get(text, self._line(1)))
        self._set_language(language, shared.place(language))
        scopes = whole, built_in(language), _HOME
        for name, intent in whole.get("intents", {}).items():
            found = (s for data in intent["data"] for s in self._sentences(shared, data, *scopes))
            self._add(name, dict.fromkeys(found), shared.place(name))
        self._start_from_public()
        for (_, options), rule in shared.names.items():
            self._add(rule.text, options, rule.position, public=False)

    def _sentences(self, shared: Definitions, data: Any, *outer: Any) -> Iterator[Expression]:
        """A block's own rules and lists hide those of the outer scopes."""
        kinds = ("expansion_rules", "lists")
        seen = {kind: ChainMap(*(each.get(kind, {}) for each in (data, *outer))) for kind in kinds}
        block = Block(data | seen, shared)
        for text in (text for text in data["sentences"] if shared.budget >= 0):
            try:
                yield block.sentence(text)
            except TemplateError as error:
                message, fix, culprit = (*error.args, text)[:3]
                self.faults.error(shared.place(culprit), message, fix)
                yield Series((), shared.place(text))  # so that the checks can go on

    def _merge_file(self, whole: dict[str, Any], path: Path, text: str) -> None:
        """Add what a file holds, unless it is faulty, and note where each text stands."""

        def place(mark: Any) -> Position:
            return Position(path, min(mark.line, last) + 1, mark.column + 1)

        last, fix = text.count("\n"), 'put templates, and words such as "on", in quotation marks'
        text = re.sub("(?m)^```.*", "", text)  # the fence round text copied from a README
        if odd := _ODD_SPACE.search(text):
            line = text.count("\n", 0, odd.end()) + 1
            fix = f"line {line} has a tab, or a no-break or wide space; write plain spaces"
        try:
            self._places |= {each.value: place(each.start_mark) for each in _scalars(text)[::-1]}
            msgspec.convert(content := yaml.load(text, _LOADER) or {}, _File)
            hassil.merge_dict(whole, content)
        except TemplateError as error:
            self.faults.error(place(error.args[2]), *error.args[:2])
        except yaml.MarkedYAMLError as error:
            message = f"this is no YAML: {error.problem}"
            self.faults.error(place(error.problem_mark), message, f"check the indents; {fix}")
        except (yaml.YAMLError, AssertionError, *DAMAGE) as error:
            self.faults.error(Position(path, 1, 1), f"these are no templates: {error}", fix)


def _scalars(text: str) -> list[yaml.ScalarEvent]:
    """Return a file's scalars. Loading one that is past the limits could take the whole process."""
    scalars, opened, sizes, added = [], [], dict[Any, float](), 0.0
    for event in yaml.parse(text, _LOADER):
        added += sizes.get(event.anchor, 0) if isinstance(event, yaml.AliasEvent) else 0
        size = cast(yaml.Mark, event.end_mark).index + added
        if isinstance(event, yaml.ScalarEvent):
            scalars.append(event)
            sizes[event.anchor] = len(event.value)
        elif isinstance(event, yaml.CollectionStartEvent):
            opened.append((event.anchor, size))
            sizes[event.anchor] = math.inf  # for an alias inside it
        elif isinstance(event, yaml.CollectionEndEvent):
            anchor, before = opened.pop()
            sizes[anchor] = size - before
        if len(text) + added > MOST_CHARACTERS or len(opened) > DEEPEST_NESTING:
            limits = f"{MOST_CHARACTERS:,} characters or {DEEPEST_NESTING} levels"
            message = f"with any aliases written out, this is over the limit of {limits}"
            raise TemplateError(message, "divide the file, or nest less", event.start_mark)
    return scalars
