"""The slots that SRGS tags fill. No script is ever run: plain assignments are read as slots."""

import re

from recognizer.grammar.document import Expression, Name, Repeat, Script, Series, Tagged
from recognizer.grammar.faults import Faults
from recognizer.grammar.meaning.tags import NUMBER, RULE_VALUE, read_tag
from recognizer.grammar.model import Tag

# The simplest statements of W3C's Semantic Interpretation for Speech Recognition.
_ASSIGNMENT = re.compile(
    r"""\s* out (?:\.(?P<slot>\w+))? \s*=\s*
        (?: (?P<quote>["']) (?P<string>(?:(?!(?P=quote))[^\\\n])*) (?P=quote)
          | (?P<number>-?[0-9]+(?:\.[0-9]+)?) | (?P<truth>true|false)
          | rules\.(?P<rule>latest\(\)|\w+)
          | new\ Object\(\) | \{\} )
        \s* (?:;\s*|\Z)""",
    re.VERBOSE,
)
_SCRIPT = re.compile(r"\s*out\s*[.=+]")


def with_slots(items: list[Expression], literal: bool, faults: Faults) -> list[Expression]:
    """Return a sequence with the slots that its tags fill. `literal` tags are plain values."""
    sequence: list[Expression] = []
    for item in items:
        if isinstance(item, Script):
            if literal:
                value = Tag(RULE_VALUE, " ".join(item.text.split()), yields=True)
                sequence.append(_constant(value, item))
            elif not _assign(sequence, item) and not _tag_last(sequence, item, faults):
                fix = 'write a slot such as size or size=12, or out.size="big" or out.size=rules.x'
                faults.warn(item.position, "scripts are not run, so this tag fills no slot", fix)
        sequence.append(item)
    return sequence


def _tag_last(sequence: list[Expression], script: Script, faults: Faults) -> bool:
    """Put a tag such as `size` on the item before it, as JSGF does."""
    tag = None if _SCRIPT.match(script.text) else read_tag(script.text, script.position, faults)
    if tag is None:
        return False
    spoken = [index for index, item in enumerate(sequence) if not isinstance(item, Script)]
    if spoken:
        sequence[spoken[-1]] = Tagged(sequence[spoken[-1]], tag, script.position)
    else:
        sequence.append(_constant(tag, script))
    return True


def _assign(sequence: list[Expression], script: Script) -> bool:
    """Add the slots of a script's assignments, if it has nothing else."""
    changed, done = list(sequence), 0
    while done < len(script.text):
        found = _ASSIGNMENT.match(script.text, done)
        if not found:
            return False
        done = found.end()
        slot, yields = found["slot"] or RULE_VALUE, not found["slot"]
        value = found["number"] or found["truth"] or found["string"]
        if value is not None:
            tag = Tag(slot, value, NUMBER if found["number"] else None, yields)
            changed.append(_constant(tag, script))
        elif found["rule"]:
            uses = [at for at, item in enumerate(changed) if _refers_to(item, found["rule"])]
            if not uses:
                return False
            changed[uses[-1]] = Tagged(changed[uses[-1]], Tag(slot, yields=yields), script.position)
    sequence[:] = changed
    return True


def _refers_to(item: Expression, rule: str) -> bool:
    """Tell whether an item is one reference to a rule, which may be optional or in another file."""
    while not isinstance(item, Name):
        match item:
            case Series([inner]) | Repeat(inner, _, 1):
                item = inner
            case _:
                return False
    return rule in ("latest()", item.text) or item.text.endswith(f"#{rule}>")


def _constant(tag: Tag, script: Script) -> Tagged:
    return Tagged(Series((), script.position), tag, script.position)
