"""What a tag is: a slot such as `size=12` or `count:number`, a literal, a script, or none."""

import functools
import re
from collections.abc import Iterable

from recognizer.grammar.document import Document, Script
from recognizer.grammar.faults import Edit, Faults, nearest
from recognizer.grammar.meaning.engine import Engine
from recognizer.grammar.model import Tag
from recognizer.grammar.symbols import Position
from recognizer.runtime.text import fold

CONVERTERS = ("number", "digits", "date", "time", "duration", "money", "letters", "object", "json")
NUMBER, DIGITS, DATE, TIME, DURATION, MONEY, LETTERS, OBJECT, JSON = CONVERTERS
# The value of a script, a range or a list's entry. The nearest slot round it takes it.
RULE_VALUE = "out"
SKIP_WORDS = "skip_words"  # the rule of a template's words that mean nothing
OUT = Tag(RULE_VALUE, yields=True)
RANGE = Tag(RULE_VALUE, converter=NUMBER, yields=True)

# A bare value has none of the punctuation of script code.
_TAG = re.compile(
    r"""(?P<yields>\^)?(?P<slot>\w[^\s:=;.,(){}\[\]"'$+]*)(?P<list>\[\])?
        (?:\s*:\s*(?P<converter>\w+))?
        (?:\s*=\s*(?:"(?P<quoted>[^"]*)" | '(?P<single>[^']*)' | (?P<bare>[^;=(){}"$\n]+?))
           (?::(?P<late>number))?)?""",
    re.VERBOSE,
)

SISR = "semantics/1.0"

_DECLARATION = re.compile(
    r"(?:\bvar|(?<=[{;])\s*let|\b(?:let|const)(?=\s+[\w$]+\s*=))\s+([^;{}<]+)"
    r"|\bfunction\s+([\w$]+)"
)
_DECLARED_NAME = re.compile(r"(?:^|,)\s*([\w$]+)")
_NAME = re.compile(r"[\w$]+")
_USES_SISR = re.compile(r"(?<![\w.])(out\s*[.=+\[-]|(rules|meta|this)[.\[]|var\s|function\b|\$)")
_ESCAPE_OR_QUOTE = re.compile(r'(\\.)|"')
_HAS_EFFECT = re.compile(r"[=(]|\+\+|--|\b(var|let|delete)\s")
_SETS_OUT = re.compile(r"\s*out\s*(\.\w+\s*)*\+?=")
_WORDS = re.compile(r"(?!(true|false|null|undefined)$|new )[^\W\d][\w -]*")
_STRING = re.compile(r"""\s*("(\\.|[^"\\\n])*"|'(\\.|[^'\\\n])*')\s*""")


def read_tag(text: str, position: Position, faults: Faults) -> Tag | None:
    """Return the slot that a tag fills, or None for any other text, such as script code."""
    tag = parse_tag(text)
    if tag and tag.converter and tag.converter not in CONVERTERS:
        message = f"there is no converter '{tag.converter}', so this fills no slot"
        close = nearest(tag.converter, CONVERTERS) or NUMBER
        fix = f"write {tag.slot}:{close}, or {tag.slot}={tag.converter} for a value"
        faults.warn(position, message, fix)
        return None
    if tag and (converted := re.fullmatch(r"(.+)!(?:int|float)", tag.slot)):
        message, new = "this is how Rhasspy writes a converter", f"{converted[1]}:{NUMBER}"
        faults.warn(position, message, f"write {new}", Edit(position, tag.slot, new))
    return tag


def parse_tag(text: str) -> Tag | None:
    """Return the tag that a text spells, whether or not its converter exists."""
    found = _TAG.fullmatch(text.strip())
    if not found:
        return None
    converter = found["converter"] or found["late"]
    value = next((v for v in found.group("quoted", "single", "bare") if v is not None), None)
    converter = converter and converter.lower()
    return Tag(found["slot"], value, converter, bool(found["yields"]), bool(found["list"]))


def tag_head(tag: Tag) -> str:
    """Return a tag's text up to its value, without any `^`."""
    return tag.slot + "[]" * tag.is_list + (f":{tag.converter}" if tag.converter else "")


def list_key(words: Iterable[str]) -> str:
    """Return the key of a word list's entry in `Rule.values`."""
    return fold(" ".join(words))


class TagReader:
    """Reads the tags of one file, whose whole `text` shows which names are variables."""

    def __init__(self, document: Document, faults: Faults, text: str) -> None:
        self._document, self._faults, self._text = document, faults, text
        self._format = ""

    def set_format(self, name: str) -> None:
        """Take a `tag-format`, such as SISR's `semantics/1.0` or `semantics/1.0-literals`."""
        if "semantics" in name:
            self._format = "literals" if name.endswith("-literals") else "scripts"
            self._document.is_sisr = True

    def read(self, text: str, position: Position) -> Tag | Script:
        """Return the slot that a tag fills, or else the tag with any code that it stands for."""
        if self._format == "literals":
            return self.literal(text, position)
        if (tag := parse_tag(text)) and not self._is_assignment(tag, text):
            return read_tag(text, position, self._faults) or Script(text, position)
        if _STRING.fullmatch(text) and not self._format:
            return self.literal(text.strip()[1:-1], position, text)
        return self.script(text, position)

    def literal(self, value: str, position: Position, text: str | None = None) -> Script:
        """Return a tag that makes a string the rule's value. It has ECMAScript's escapes."""
        self._document.is_sisr = True
        string = _ESCAPE_OR_QUOTE.sub(lambda found: found[1] or r"\"", " ".join(value.split()))
        code = f'out = "{string}";'
        if "\\" in value and self._engine.syntax_error(code):
            self._faults.error(position, "this tag has a malformed escape", "double the backslash")
        return Script(text or value, position, code)

    def header(self, text: str, position: Position) -> None:
        """Take a tag outside the rules. It declares what all the file's scripts share."""
        if self._format != "literals" and (script := self.script(text, position)).code:
            self._document.header.append(script)

    def script(self, text: str, position: Position) -> Script:
        """Return a tag with its code, or without any after reporting why it can't be run."""
        if not text.strip():
            return Script(text, position)
        if self._format or self._looks_like_sisr(text):
            if not (cause := self._engine.syntax_error(text)):
                self._document.is_sisr = True
                return Script(text, position, text)
            if self._format or _SETS_OUT.match(text):
                self._faults.error(position, f"this script is malformed: {cause}", "mend it")
                return Script(text, position)
        fix = 'write a slot such as size or size=12, or a script such as out.size="big"'
        self._faults.warn(position, "this tag is no slot or script, so it does nothing", fix)
        return Script(text, position)

    def _looks_like_sisr(self, text: str) -> bool:
        """Tell a script from the tags that other programs define, such as `light.on` or `$5`."""
        has_variable = _USES_SISR.search(text) or self._variables & {*_NAME.findall(text)}
        return bool(has_variable and _HAS_EFFECT.search(text))

    def _is_assignment(self, tag: Tag, text: str) -> bool:
        """Tell `out=40` and `total=rules.n` from slots with a value, such as `size=12`."""
        value = text.partition("=")[2].strip()
        if tag.converter or tag.yields or tag.is_list:
            return False
        if tag.value is None:
            return tag.slot.endswith("--")
        # JSGF has no tag-format, and its slots stay what they are beside a header.
        if self._format and self._document.notation != "jsgf":
            return True
        if tag.slot == RULE_VALUE:
            return bool(self._format) or value in self._variables or not _WORDS.fullmatch(value)
        return tag.slot in self._variables or value.startswith(("rules.", "rules[", "meta."))

    @functools.cached_property
    def _variables(self) -> set[str]:
        declared = (names or function for names, function in _DECLARATION.findall(self._text))
        return {name for names in declared for name in _DECLARED_NAME.findall(names)}

    @functools.cached_property
    def _engine(self) -> Engine:
        return Engine()
