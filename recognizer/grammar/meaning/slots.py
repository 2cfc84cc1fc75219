"""The slots that a sentence fills, read off its parse tree."""

import re
from typing import NamedTuple

from recognizer.grammar.meaning.clock import DATE_PARTS, TIME_PARTS, to_date, to_time
from recognizer.grammar.meaning.numbers import to_digits, to_number
from recognizer.grammar.meaning.tags import DATE, DIGITS, NUMBER, RULE_VALUE, TIME
from recognizer.grammar.model import Pause, Tag, Word
from recognizer.grammar.tree import Tree

Value = str | int | float
Slots = dict[str, Value | list[Value]]

# Kana, kanji, and the marks that go with them, such as 々 and 〇.
_JAPANESE = "[\u3001-\u30ff\u3400-\u9fff\uf900-\ufaff\uff66-\uff9f\U00020000-\U0003ffff]"
_SPACE_IN_JAPANESE = f"(?<={_JAPANESE}) (?={_JAPANESE})"
_FROM_WORDS = {NUMBER: to_number, DIGITS: to_digits}
_FROM_PARTS = {DATE: (to_date, DATE_PARTS), TIME: (to_time, TIME_PARTS)}


class _Filling(NamedTuple):
    """A tag's value, and how many words its item matched."""

    tag: Tag
    value: Value
    length: int


class _Open(NamedTuple):
    """A tagged item on the walk's stack, with the counts of words and fillings before it."""

    tag: Tag
    words: int
    fillings: int


def slots(tree: Tree) -> Slots:
    """Return each slot's value, or the list of its values, from left to right, if it has several.

    An item that matched no words fills its slot only if the tag has a fixed value.
    """
    filled: dict[str, list[Value]] = {}
    for tag, value, _ in _fillings(tree):
        filled.setdefault(tag.slot, []).append(value)
    return {slot: values if len(values) > 1 else values[0] for slot, values in filled.items()}


def join_words(words: list[str]) -> str:
    """Join words with spaces, except between two in Japanese script."""
    return re.sub(_SPACE_IN_JAPANESE, "", " ".join(words))


def _fillings(tree: Tree) -> list[_Filling]:
    words: list[str] = []
    fillings: list[_Filling] = []
    pending: list[Tree | Word | Pause | _Open] = [tree]
    while pending:
        match pending.pop():
            case Word(text):
                words.append(text)
            case Tree(rule, children):
                if rule.tag:
                    pending.append(_Open(rule.tag, len(words), len(fillings)))
                pending.extend(reversed(children))
            case _Open(tag, first_word, first):
                fillings[first:] = _fill(tag, words[first_word:], fillings[first:])
    return fillings


def _fill(tag: Tag, words: list[str], inner: list[_Filling]) -> list[_Filling]:
    """Return a tagged item's filling, then the nested fillings that it did not consume."""
    yielded = [each for each in inner if _is_handed_on(each, len(words))]
    rest = [each for each in inner if each not in yielded]
    text = (join_words(words) or None) if tag.value is None else tag.value
    value: Value | None = None
    if text and tag.converter in _FROM_WORDS:
        value = _FROM_WORDS[tag.converter](text)
        # The digits of a code are no slots of their own.
        rest = [each for each in rest if value is None or not each.tag.yields]
    elif tag.converter in _FROM_PARTS:
        convert, names = _FROM_PARTS[tag.converter]
        value = convert({each.tag.slot: each.value for each in inner})
        yielded = [each for each in yielded if each.tag.slot not in names]
        rest = [each for each in rest if each.tag.slot not in names]
    if value is None:
        value = yielded[-1].value if yielded and tag.value is None else text
    return rest if value is None else [_Filling(tag, value, len(words)), *rest]


def _is_handed_on(inner: _Filling, length: int) -> bool:
    return inner.tag.yields and (inner.length == length or inner.tag.slot == RULE_VALUE)
