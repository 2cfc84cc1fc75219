"""The slots that a sentence fills, read off its parse tree."""

import re

from recognizer.grammar.model import Tag
from recognizer.grammar.numbers import to_number
from recognizer.grammar.tags import NUMBER
from recognizer.grammar.tree import Tree

Value = str | int | float
Slots = dict[str, Value | list[Value]]

# Kana, kanji, and the marks that go with them, such as 々 and 〇.
_JAPANESE = "[\u3001-\u30ff\u3400-\u9fff\uf900-\ufaff\uff66-\uff9f\U00020000-\U0003ffff]"
_SPACE_IN_JAPANESE = f"(?<={_JAPANESE}) (?={_JAPANESE})"


def slots(tree: Tree) -> Slots:
    """Return each slot's value, or the list of its values, from left to right, if it has several.

    An item that matched no words fills its slot only if the tag has a fixed value.
    """
    filled: dict[str, list[Value]] = {}
    for node in tree.walk():
        if isinstance(node, Tree) and (tag := node.rule.tag):
            value = _value(tag, node)
            if value is not None:
                filled.setdefault(tag.slot, []).append(value)
    return {slot: values if len(values) > 1 else values[0] for slot, values in filled.items()}


def join_words(words: list[str]) -> str:
    """Join words with spaces, except between two in Japanese script."""
    return re.sub(_SPACE_IN_JAPANESE, "", " ".join(words))


def _value(tag: Tag, item: Tree) -> Value | None:
    text = (join_words(item.words()) or None) if tag.value is None else tag.value
    if text and tag.converter == NUMBER and (number := to_number(text)) is not None:
        return number
    return text
