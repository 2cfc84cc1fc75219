"""Durations, sums of money and spellings, put together from the slots that hold their parts."""

from collections.abc import Mapping
from fractions import Fraction

from recognizer.grammar.meaning.numbers import plain_number
from recognizer.grammar.model import Value

_SECONDS = {"weeks": 604_800, "days": 86_400, "hours": 3600, "minutes": 60, "seconds": 1}
_UNITS = {"units": Fraction(1), "cents": Fraction(1, 100)}

DURATION_PARTS = tuple(_SECONDS)
MONEY_PARTS = (*_UNITS, "currency")
LETTER_PARTS = ("letter",)


def to_duration(parts: Mapping[str, Value]) -> int | float | None:
    """Return a duration in seconds."""
    return _total(parts, _SECONDS)


def to_money(parts: Mapping[str, Value]) -> dict[str, Value] | None:
    """Return the `amount`, and the `currency`, which is None unless one was said."""
    if (amount := _total(parts, _UNITS)) is None:
        return None
    currencies = _listed(parts, "currency")
    return {"amount": amount, "currency": currencies[0] if currencies else None}


def to_letters(parts: Mapping[str, Value]) -> str | None:
    """Return the letters as one word."""
    return "".join(map(str, _listed(parts, "letter"))) or None


def _total(parts: Mapping[str, Value], sizes: Mapping[str, int | Fraction]) -> int | float | None:
    """Add up the parts. One may be there twice, as "an hour and a half" has 1 and 0.5 hours."""
    try:
        terms = [
            Fraction(str(n)) * size for name, size in sizes.items() for n in _listed(parts, name)
        ]
    except (ValueError, ZeroDivisionError):
        return None
    return plain_number(sum(terms)) if terms else None


def _listed(parts: Mapping[str, Value], name: str) -> list[Value]:
    value = parts.get(name, [])
    return value if isinstance(value, list) else [value]
