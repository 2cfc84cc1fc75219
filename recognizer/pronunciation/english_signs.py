"""The words that English speakers say for signs, and for numerals among signs or letters."""

import re

from recognizer.pronunciation import english_numerals
from recognizer.pronunciation.phonemes import Variants, concatenate, variants
from recognizer.runtime.words import is_silent

# An empty reading is silence, which only a sign inside a word may have.
_SIGNS = {
    "&": ("and",),
    "+": ("plus", "and"),
    "@": ("at",),
    "%": ("percent",),
    "=": ("equals",),
    "×": ("times", "by"),
    "÷": ("divided by",),
    "°": ("degrees",),
    "#": ("pound", "hash", "number"),
    "*": ("star", ""),
    "/": ("", "slash", "or"),
    ".": ("dot", "", "point", "period"),
    "-": ("", "dash", "minus"),
    ",": ("", "comma"),
}
_ALONE = {
    "?": ("question mark",),
    "!": ("exclamation mark",),
    ":": ("colon",),
    ";": ("semicolon",),
    "$": ("dollars", "dollar"),
    "£": ("pounds", "pound"),
    "€": ("euros", "euro"),
    "¥": ("yen", "yen"),
}
_FRACTIONS = {
    "1/2": ("half", "a half", "one half"),
    "1/3": ("a third", "one third"),
    "2/3": ("two thirds",),
    "1/4": ("a quarter", "one quarter", "quarter"),
    "3/4": ("three quarters",),
}
PERIODS = {"am": ("am", "a m", "a.m"), "pm": ("pm", "p m", "p.m")}
_UNITS = {
    **PERIODS,
    "°c": ("degrees celsius", "degrees", "degrees c"),
    "°f": ("degrees fahrenheit", "degrees", "degrees f"),
}
_PIECE = re.compile(
    r"""(?P<hour>[0-2]?[0-9]):(?P<minute>[0-5][0-9])(?![0-9])
      | (?P<currency>[$£€¥])(?P<whole>[0-9]+(?:,[0-9]{3})*)(?:\.(?P<cents>[0-9]{2}))?(?!\.?[0-9])
      | (?P<fraction>(?:1/[234]|2/3|3/4)(?![0-9/]))
      | (?P<number>[0-9]+(?:st|nd|rd|th)(?![a-z])
                 | (?:^[-−])?(?:^\.)?[0-9]+(?:,[0-9]{3})*(?:\.[0-9]+)?)
      | (?P<unit>(?:(?<=[0-9])[ap]m|°[cf])(?![a-z]))
      | (?P<numbered>\#(?=[0-9]))
      | (?P<sharp>(?<=[a-z])\#)
      | (?P<letters>[^\W\d_]+(?:'[^\W\d_]+)*)
      | .""",
    re.VERBOSE | re.IGNORECASE,
)
_SIGN = re.compile(r"[^\w']")
_DOTTED = re.compile(r"(?:[A-Za-z]\.)+[A-Za-z]?")


def has_sign(word: str) -> bool:
    """Tell whether a word has a sign to be read. The dots of an initialism are none."""
    return bool(_SIGN.search(word)) and not _DOTTED.fullmatch(word)


def readings(word: str) -> list[str]:
    """Return the readings of "$5", "7:30", "R&D" or "5pm", commonest first, or none if it has none.

    Runs of letters are kept as they are.
    """
    if names := _ALONE.get(word) or _SIGNS.get(word):
        return list(filter(None, names))
    return [" ".join(words) for words in concatenate(map(_said, _PIECE.finditer(word)))]


def _said(piece: re.Match[str]) -> Variants:
    text = piece[0]
    if piece["hour"]:
        return concatenate([_number(str(int(piece["hour"]))), _minutes(piece["minute"])])
    if piece["currency"]:
        return _money(piece["currency"], piece["whole"], int(piece["cents"] or 0))
    if piece["number"]:
        return _number(text.lower())
    if piece["numbered"]:
        return variants("number", "")
    if piece["sharp"]:
        return variants("sharp")
    if piece["letters"]:
        return variants(text)
    if names := _FRACTIONS.get(text) or _UNITS.get(text.lower()) or _SIGNS.get(text):
        return variants(*names)
    # A colon inside a word is the notation of another program, and must not pass in silence.
    return variants("") if is_silent(text) and text != ":" else ()


def _number(numeral: str) -> Variants:
    return variants(*english_numerals.readings(numeral))


def _minutes(digits: str) -> Variants:
    return variants("o'clock", "", "hundred") if digits == "00" else _number(digits)[::-1]


def _money(currency: str, whole: str, cents: int) -> Variants:
    unit = variants(_ALONE[currency][whole == "1"])
    if not cents:
        return concatenate([_number(whole), unit])
    small = ("pence",) if currency == "£" else ("cent" if cents == 1 else "cents",)
    amount, part = _number(whole), _number(str(cents))
    if whole == "0":
        return concatenate([part, (small,)])
    in_full = concatenate([amount, unit, variants("and", ""), part, (small, ())])
    return in_full + concatenate([amount, _minutes(f"{cents:02}")])
