"""The ways in which English speakers read numerals aloud."""

import re

from recognizer.grammar.meaning.numerals import ENGLISH_CARDINALS, IRREGULAR_ORDINALS

_SCALES = {10**9: "billion", 10**6: "million", 1000: "thousand", 100: "hundred"}
_CARDINAL_DIGITS = 12

_WHOLE = r"[0-9]{1,3}(?:,[0-9]{3})+|[0-9]+"
NUMBER = re.compile(rf"(?P<minus>[-−])?(?P<whole>{_WHOLE})?(?:\.(?P<fraction>[0-9]+))?")
_ORDINAL = re.compile(r"([1-9][0-9]{0,8})(?:st|nd|rd|th)")


def readings(numeral: str) -> list[str]:
    """Return the readings of "137", "-2.5" or "21st", commonest first; none for other text."""
    if ordinal := _ORDINAL.fullmatch(numeral):
        return list(dict.fromkeys(map(_ordinal, _cardinals(int(ordinal[1])))))
    number = NUMBER.fullmatch(numeral)
    if not number or not (number["whole"] or number["fraction"]):
        return []
    found = _whole(number["whole"]) if number["whole"] else [""]
    if fraction := number["fraction"]:
        found = [
            f"{whole} point {digits}" for whole in found for digits in digit_by_digit(fraction)
        ]
    if number["minus"]:
        found = [f"{sign} {reading}" for sign in ("minus", "negative") for reading in found]
    return list(dict.fromkeys(reading.strip() for reading in found))


def _whole(written: str) -> list[str]:
    digits = written.replace(",", "")
    if digits.startswith("0") or len(digits) > _CARDINAL_DIGITS:
        return digit_by_digit(digits)
    number = int(digits)
    if number < 100 or "," in written:
        return _cardinals(number)
    return _cardinals(number) + _in_pairs(number) + digit_by_digit(digits)


def digit_by_digit(digits: str) -> list[str]:
    """Read as codes are: "four zero two" or "four oh two"."""
    reading = " ".join(ENGLISH_CARDINALS[int(digit)] for digit in digits)
    return [reading, reading.replace("zero", "oh")]


def _cardinals(number: int) -> list[str]:
    plain, with_and = _cardinal(number, " "), _cardinal(number, " and ")
    return [plain, with_and, re.sub("^one ", "a ", with_and), re.sub("^one ", "a ", plain)]


def _cardinal(number: int, before_tens: str = " ") -> str:
    if number in ENGLISH_CARDINALS:
        return ENGLISH_CARDINALS[number]
    if number < 100:
        return f"{ENGLISH_CARDINALS[number - number % 10]} {ENGLISH_CARDINALS[number % 10]}"
    scale = next(scale for scale in _SCALES if scale <= number)
    count, rest = divmod(number, scale)
    head = f"{_cardinal(count, before_tens)} {_SCALES[scale]}"
    if rest == 0:
        return head
    return head + (before_tens if rest < 100 else " ") + _cardinal(rest, before_tens)


def _in_pairs(number: int) -> list[str]:
    """Read as years and room numbers are: "nineteen oh five", "one thirty seven"."""
    if number >= 10_000 or number % 1000 == 0:
        return []
    head, tail = divmod(number, 100)
    if tail == 0:
        return [f"{_cardinal(head)} hundred"]
    return [f"{_cardinal(head)} {'oh ' if tail < 10 else ''}{_cardinal(tail)}"]


def _ordinal(cardinal: str) -> str:
    *head, last = cardinal.split()
    return " ".join([*head, IRREGULAR_ORDINALS.get(last) or re.sub("y$", "ie", last) + "th"])
