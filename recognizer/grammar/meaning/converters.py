"""The value that a slot tag gives its item, from the words and the slots inside it.

Dates, times, durations, sums of money and spellings are put together from the slots of their parts.
"""

import datetime
import json
from collections.abc import Iterable, Iterator, Mapping
from fractions import Fraction
from typing import NamedTuple

from recognizer.grammar.meaning import numbers, tags
from recognizer.grammar.model import Tag, Value
from recognizer.grammar.orthography import join_words

Slots = dict[str, Value]

_DATE_PARTS = ("era", "year", "month", "day")
_LEAP_YEAR = 2000
_NOON = 12 * 60
_DUSK = 5 * 60

_SECONDS = {"weeks": 604_800, "days": 86_400, "hours": 3600, "minutes": 60, "seconds": 1}
_UNITS = {"thousands": Fraction(1000), "units": Fraction(1), "cents": Fraction(1, 100)}


class Filling(NamedTuple):
    """A tag's value, and the words `first` up to `end` of the sentence, which its item matched."""

    tag: Tag
    value: Value
    first: int
    end: int

    @property
    def is_rule_value(self) -> bool:
        return self.tag.yields and self.tag.slot == tags.RULE_VALUE


def fill(tag: Tag, words: list[str], first: int, inner: list[Filling]) -> list[Filling]:
    """Return a tagged item's filling, then the nested fillings that it did not consume."""
    end = first + len(words)
    if tag.converter == tags.OBJECT:
        return [Filling(tag, gather(spread(inner)), first, end)] if words or inner else []
    rest, yielded = list[Filling](), list[Filling]()
    for each in inner:
        is_whole = each.tag.yields and (each.first, each.end) == (first, end)
        (yielded if is_whole or each.is_rule_value else rest).append(each)
    text = (join_words(words) or None) if tag.value is None else tag.value
    value: Value = None
    if text and tag.converter in _FROM_WORDS:
        # A list's value may be what is converted, as with "dozen" for 12.
        texts = [str(each.value) for each in yielded if len(yielded) == 1 and tag.value is None]
        values = map(_FROM_WORDS[tag.converter], (text, *map(numbers.with_decimal_point, texts)))
        value = next((each for each in values if each is not None), None)
        # The digits of a code are no slots of their own.
        rest = [each for each in rest if value is None or not each.tag.yields]
    elif tag.converter in _FROM_PARTS:
        convert, names = _FROM_PARTS[tag.converter]
        value = convert(gather(inner))
        yielded = [each for each in yielded if each.tag.slot not in names]
        rest = [each for each in rest if each.tag.slot not in names]
    # Of two values side by side, neither stands for the item.
    if value is None and tag.value is None and len({each[2:] for each in yielded}) == 1:
        return [Filling(tag, yielded[-1].value, first, end), *rest]
    value = text if value is None else value
    return rest if value is None else [Filling(tag, value, first, end), *rest]


def spread(fillings: Iterable[Filling]) -> Iterator[Filling]:
    """Replace each rule value that is an object by a filling for each of its properties."""
    for each in fillings:
        if each.is_rule_value and isinstance(each.value, dict):
            yield from (Filling(Tag(k), v, each.first, each.end) for k, v in each.value.items())
        else:
            yield each


def gather(fillings: Iterable[Filling]) -> Slots:
    """Return each slot's value, or the list of its values if it has several or is a list."""
    values: dict[str, list[Value]] = {}
    lists = set()
    for tag, value, _, _ in fillings:
        values.setdefault(tag.slot, []).append(value)
        if tag.is_list or len(values[tag.slot]) > 1:
            lists.add(tag.slot)
    return {slot: found if slot in lists else found[0] for slot, found in values.items()}


def to_date(parts: Mapping[str, object]) -> str | None:
    """Return `2027-03-05`, `2027-03`, `--03-05`, `--03` or `---05`, or None for no such date."""
    era, year, month, day = (str(parts.get(name, "")) for name in _DATE_PARTS)
    try:
        full_year = int(era or 0) + int(year) if year else _LEAP_YEAR
        date = datetime.date(full_year, int(month or 1), int(day or 1))
    except (ValueError, OverflowError):
        return None
    if not (month or (day and not year)):
        return None
    said = [f"{date.year:04}" if year else "-", f"{date.month:02}" if month else ""]
    return "-".join([*said, f"{date.day:02}"] if day else said)


def to_time(parts: Mapping[str, object]) -> str | None:
    """Return `19:30`, or `7:30?` if the half of the day is open, or None for no such time."""
    try:
        hour = int(str(parts.get("hour")))
        minute, before = (int(str(parts.get(name, 0))) for name in ("minute", "before"))
    except ValueError:
        return None
    if not (0 <= hour <= 24 and 0 <= minute < 60 and 0 <= before < 60):
        return None
    # "Ten to twelve in the morning" is 11:50, so the period applies after the subtraction.
    minutes = hour * 60 + minute - before
    on_dial = minutes % _NOON
    match parts.get("period") if hour <= 12 else "24h":
        case None if hour:
            return f"{on_dial // 60 or 12}:{on_dial % 60:02}?"
        case "am" | "pm" as period if not hour:
            minutes += _NOON * (period == "pm")
        case "am":
            minutes = on_dial
        case "pm":
            minutes = on_dial + _NOON
        case "night":
            minutes = on_dial + _NOON * (on_dial >= _DUSK)
        case str() as period if period != "24h":
            return None
    return f"{minutes // 60 % 24:02}:{minutes % 60:02}"


def to_money(parts: Mapping[str, Value]) -> dict[str, Value] | None:
    """Return the `amount`, and the `currency`, which is None unless one was said."""
    if (amount := _total(parts, _UNITS)) is None:
        return None
    currencies = _listed(parts, "currency")
    return {"amount": amount, "currency": currencies[0] if currencies else None}


def to_letters(parts: Mapping[str, Value]) -> str | None:
    """Return the letters as one word."""
    return "".join(map(str, _listed(parts, "letter"))) or None


def _json(text: str) -> Value:
    try:
        return json.loads(text)
    except (ValueError, RecursionError):
        return None


def _total(parts: Mapping[str, Value], sizes: Mapping[str, int | Fraction]) -> int | float | None:
    """Add up the parts. One may be there twice, as "an hour and a half" has 1 and 0.5 hours."""
    try:
        terms = [
            Fraction(str(n)) * size for name, size in sizes.items() for n in _listed(parts, name)
        ]
    except (ValueError, ZeroDivisionError):
        return None
    return numbers.plain_number(sum(terms)) if terms else None


def _listed(parts: Mapping[str, Value], name: str) -> list[Value]:
    value = parts.get(name, [])
    return value if isinstance(value, list) else [value]


_FROM_WORDS = {tags.NUMBER: numbers.to_number, tags.DIGITS: numbers.to_digits, tags.JSON: _json}
_FROM_PARTS = {
    tags.DATE: (to_date, _DATE_PARTS),
    tags.TIME: (to_time, ("hour", "minute", "before", "period")),
    tags.DURATION: (lambda parts: _total(parts, _SECONDS), tuple(_SECONDS)),
    tags.MONEY: (to_money, (*_UNITS, "currency")),
    tags.LETTERS: (to_letters, ("letter",)),
}
