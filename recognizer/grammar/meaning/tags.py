"""The text of a tag, as every notation writes it: `size`, `size=12`, `count:number`."""

import re

from recognizer.grammar.faults import Faults, nearest
from recognizer.grammar.model import Position, Tag

NUMBER, DIGITS, DATE, TIME = CONVERTERS = ("number", "digits", "date", "time")
# SRGS scripts give a rule's value this name. It stands for the whole rule wherever it is set.
RULE_VALUE = "out"

# A bare value has none of the punctuation of script code.
_TAG = re.compile(
    r"""(?P<yields>\^)?(?P<slot>\w[^\s:=;.,(){}\[\]"'$+]*)
        (?:\s*:\s*(?P<converter>\w+))?
        (?:\s*=\s*(?:"(?P<quoted>[^"]*)" | '(?P<single>[^']*)' | (?P<bare>[^;=(){}"$\n]+?))
           (?::(?P<late>number))?)?""",
    re.VERBOSE,
)


def read_tag(text: str, position: Position, faults: Faults) -> Tag | None:
    """Return the slot that a tag fills, or None for any other text, such as script code."""
    tag = parse_tag(text)
    if tag and tag.converter and tag.converter not in CONVERTERS:
        message = f"there is no converter '{tag.converter}', so this fills no slot"
        close = nearest(tag.converter, CONVERTERS) or NUMBER
        fix = f"write {tag.slot}:{close}, or {tag.slot}={tag.converter} for a value"
        faults.warn(position, message, fix)
        return None
    return tag


def parse_tag(text: str) -> Tag | None:
    """Return the tag that a text spells, whether or not its converter exists."""
    found = _TAG.fullmatch(text.strip())
    if not found:
        return None
    converter = found["converter"] or found["late"]
    value = next((v for v in found.group("quoted", "single", "bare") if v is not None), None)
    return Tag(found["slot"], value, converter and converter.lower(), bool(found["yields"]))
