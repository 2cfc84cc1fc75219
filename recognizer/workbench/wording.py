"""Lists, counts and rejections in words."""

from collections.abc import Sequence
from typing import Any

from recognizer.grammar.faults import nearest
from recognizer.predictor.parses import Parse

THE_END = "the end"


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'s' * (number != 1)}"


def some_of(items: Sequence[str], most: int) -> str:
    """List the first few items, and say how many more there are."""
    more = len(items) - most
    return ", ".join(items[:most]) + (f" and {more:,} more" if more > 0 else "")


def stop(parse: Parse) -> str:
    """Say how far a rejected text got."""
    if parse.cancelled:
        return f'"{parse.read}" is taken back'
    if not parse.rest:
        return f'"{parse.read}" is not finished'
    if not parse.read:
        return f'no sentence begins with "{parse.rest}"'
    return f'"{parse.read}" can\'t go on with "{parse.rest}"'


def expectation(parse: Parse, most: int) -> str:
    """List what could have come where a text stopped, the word likeliest to be meant first."""
    close = nearest(parse.rest.split()[0], parse.expected) if parse.rest else None
    words = sorted(parse.expected, key=lambda word: word != close)
    return some_of([THE_END] * parse.may_end + words, most)


def stop_to_json(parse: Parse) -> dict[str, Any]:
    names = "reason", "read", "rest", "expected", "may_end"
    return {name: getattr(parse, name) for name in names}
