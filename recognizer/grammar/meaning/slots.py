"""The slots that a sentence fills, read off its parse tree."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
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


@dataclass(frozen=True, slots=True)
class Filled:
    """One value of a slot, and the words `first` up to `end` of the sentence, which gave it."""

    slot: str
    value: Value
    text: str
    first: int
    end: int


@dataclass(frozen=True, slots=True)
class Meaning:
    """What a sentence means. `intent` is the start rule that matched."""

    slots: Slots
    intent: str
    filled: tuple[Filled, ...]


class _Filling(NamedTuple):
    """A tag's value, and the words that its item matched."""

    tag: Tag
    value: Value
    first: int
    end: int


class _Open(NamedTuple):
    """A tagged item on the walk's stack, with the counts of words and fillings before it."""

    tag: Tag
    words: int
    fillings: int


def meaning(tree: Tree, texts: Sequence[str] | None = None) -> Meaning:
    """Return the meaning of a sentence. `texts` replaces the tree's words, one for one.

    A slot with several values holds their list, from left to right. An item that matched no words
    fills its slot only if the tag has a fixed value.
    """
    words = tree.words() if texts is None else list(texts)
    filled = tuple(
        Filled(tag.slot, value, join_words(words[first:end]), first, end)
        for tag, value, first, end in _fillings(tree, words)
    )
    values: dict[str, list[Value]] = {}
    for each in filled:
        values.setdefault(each.slot, []).append(each.value)
    found: Slots = {slot: all if len(all) > 1 else all[0] for slot, all in values.items()}
    return Meaning(found, tree.rule.name, filled)


def slots(tree: Tree) -> Slots:
    """Return the slots that a sentence fills."""
    return meaning(tree).slots


def join_words(words: list[str]) -> str:
    """Join words with spaces, except between two in Japanese script."""
    return re.sub(_SPACE_IN_JAPANESE, "", " ".join(words))


def _fillings(tree: Tree, words: list[str]) -> list[_Filling]:
    done = 0
    fillings: list[_Filling] = []
    pending: list[Tree | Word | Pause | _Open] = [tree]
    while pending:
        match pending.pop():
            case Word():
                done += 1
            case Tree(rule, children):
                if rule.tag:
                    pending.append(_Open(rule.tag, done, len(fillings)))
                pending.extend(reversed(children))
            case _Open(tag, first_word, first):
                fillings[first:] = _fill(tag, words[first_word:done], first_word, fillings[first:])
    return fillings


def _fill(tag: Tag, words: list[str], first: int, inner: list[_Filling]) -> list[_Filling]:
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
    return rest if value is None else [_Filling(tag, value, first, first + len(words)), *rest]


def _is_handed_on(inner: _Filling, length: int) -> bool:
    return inner.tag.yields and (inner.end - inner.first == length or inner.tag.slot == RULE_VALUE)
