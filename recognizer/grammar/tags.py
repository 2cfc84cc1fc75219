"""The text of a tag, as every notation writes it: `size`, `size=12`, `count:number`."""

import re

from recognizer.grammar.faults import Faults
from recognizer.grammar.model import Position, Tag

NUMBER = "number"

# A bare value has none of the punctuation of script code.
_TAG = re.compile(
    r"""(?P<slot>\w[^\s:=;.,(){}\[\]"'$+]*)
        (?:\s*:\s*(?P<converter>\w+))?
        (?:\s*=\s*(?:"(?P<quoted>[^"]*)" | '(?P<single>[^']*)' | (?P<bare>[^;=(){}"$\n]+?))
           (?::(?P<late>number))?)?""",
    re.VERBOSE,
)


def read_tag(text: str, position: Position, faults: Faults) -> Tag | None:
    """Return the slot that a tag fills, or None for any other text, such as script code."""
    found = _TAG.fullmatch(text.strip())
    if not found:
        return None
    slot, converter = found["slot"], found["converter"] or found["late"]
    if converter and converter.lower() != NUMBER:
        message = f"there is no converter '{converter}', so this fills no slot"
        faults.warn(position, message, f"write {slot}:{NUMBER}, or {slot}={converter} for a value")
        return None
    value = next((v for v in found.group("quoted", "single", "bare") if v is not None), None)
    return Tag(slot, value, converter and NUMBER)
