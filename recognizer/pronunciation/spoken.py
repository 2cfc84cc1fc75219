"""Numerals and signs written out as they are said, so that text can be matched like speech."""

import functools
import re
from collections.abc import Iterator
from decimal import Decimal
from typing import TYPE_CHECKING, NamedTuple

from recognizer.pronunciation import english, japanese, kanji
from recognizer.runtime.shipped import lexicon_table
from recognizer.runtime.text import fold

if TYPE_CHECKING:
    from unicode_rbnf import RbnfEngine

# 21, -5, 1.000 and 3,5, with any unit after it. A point before one or two digits is a comma.
_NUMERAL = re.compile(
    r"([-−]?)(0|[1-9][0-9]{0,2}(?:\.[0-9]{3}){1,3}|[1-9][0-9]{0,11})(?:[,.]([0-9]{1,6}))?([^0-9]*)"
)
_PLAIN = str.maketrans({"ё": "е", "œ": "oe"})  # as they are often typed
_SAID_OTHERWISE = re.compile(r"[0-9]|[^\w\s'.-]|^[.-]$")
_JAPANESE_NUMERAL = re.compile(
    r"(?<![0-9])[-−]?[0-9]+(?:[,.][0-9]+)*|[〇一二三四五六七八九十百千万億]+"
)
_JAPANESE_TIME = re.compile(r"(?<![0-9])0?([0-9]{1,2}):0?([0-9]{1,2})(?![0-9])")
_JAPANESE_SIGNS = lexicon_table("ja")["typed-signs"]
_AFTER_MONTH = re.compile(
    r"\b(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]* (?:the )?([1-3]?[0-9])(?!\S)"
)
_COUNTER = re.compile("[一-鿿つヶか]*")
_LONGEST_AFFIXES = 1, 3  # characters before and after a Japanese numeral, as in 第三 and 三か月間


class Reading(NamedTuple):
    """Another spelling of a line from `start` to `end`. The commonest has `rank` 0."""

    start: int
    end: int
    text: str
    rank: int


def spoken_forms(word: str, language: str) -> list[str]:
    """Return the other spellings of a folded word: "twenty five" for 25, and 二十五度 for 25度."""
    if language not in ("en", "ja"):
        forms = [word, *(fold(form).replace("-", " ") for form in in_words(word, language))]
        return [f for f in dict.fromkeys(forms + [f.translate(_PLAIN) for f in forms]) if f != word]
    if periods := lexicon_table("en")["periods"].get(word.replace(".", "")):
        return [each for each in periods if each != word]
    if not _SAID_OTHERWISE.search(word):
        return []
    if language == "ja":
        return [_JAPANESE_NUMERAL.sub(lambda found: japanese.in_kanji(found[0])[0], word)]
    digits = english.digit_by_digit(word) if word.isascii() and word.isdigit() else []
    return list(dict.fromkeys([*english.sign_readings(word), *digits]))


def in_words(numeral: str, language: str) -> list[str]:
    """Return a numeral in each case and gender that CLDR has for a language, the plainest first."""
    if not (found := _NUMERAL.fullmatch(numeral)):
        return []
    sign, whole, decimals, unit = found.groups()
    number = Decimal("-" * bool(sign) + whole.replace(".", "") + f".{decimals}" * bool(decimals))
    ending, forms = fold(unit).lstrip(".-"), list[str]()  # as in 1er, 2-й, 1.º and 3.
    for engine in _engines(language):
        ordinals = _spelled(engine, number, "ORDINAL") if unit and not decimals else []
        forms += (form for form in ordinals if form.endswith(ending))
        forms += (f"{form} {unit}".strip() for form in _cardinals(engine, number))
    return list(dict.fromkeys(forms))


def _cardinals(engine: "RbnfEngine", number: Decimal) -> list[str]:
    forms = _spelled(engine, number)
    if number % 1:  # Only the plainest way is right in every language.
        return sorted(forms, key=len)[:1]
    if 1100 <= number < 2000:
        forms += _spelled(engine, number, "YEAR")[:1]
    if 100 <= number < 200 or 1000 <= number < 2000:  # "hundert", beside "einhundert"
        ones = sorted(_spelled(engine, Decimal(1)), key=len, reverse=True)
        forms += [next((f[len(o) :] for o in ones if f.startswith(o)), f) for f in forms]
    return forms


def _spelled(engine: "RbnfEngine", number: Decimal, purpose: str = "CARDINAL") -> list[str]:
    from unicode_rbnf import FormatPurpose
    from unicode_rbnf.engine import RbnfError

    try:
        result = engine.format_number(number, FormatPurpose[purpose])
    except (ValueError, RbnfError):  # Some languages have no rule for it.
        return []
    return [result.text, *result.text_by_ruleset.values()]


@functools.cache
def _engines(language: str) -> list["RbnfEngine"]:
    """A region may have numbers of its own, such as "septante"."""
    from unicode_rbnf import RbnfEngine

    codes = (c for c in RbnfEngine.get_supported_languages() if c.split("_")[0] == language)
    return list(map(RbnfEngine.for_language, sorted(codes)))


def readings_in(line: str, language: str) -> Iterator[Reading]:
    """Yield the readings of the numerals and signs in a folded line."""
    if language == "ja":
        for numeral in _JAPANESE_NUMERAL.finditer(line):
            yield from _japanese_readings(line, *numeral.span())
        for time in _JAPANESE_TIME.finditer(line):
            minutes = "" if time[2] == "0" else f"{japanese.in_kanji(time[2])[0]}分"
            yield Reading(*time.span(), f"{japanese.in_kanji(time[1])[0]}時{minutes}", 0)
        for sign in re.finditer("|".join(map(re.escape, _JAPANESE_SIGNS)), line):
            yield Reading(*sign.span(), _JAPANESE_SIGNS[sign[0]], 0)
        return
    for day in _AFTER_MONTH.finditer(line) if language == "en" else ():
        yield from (Reading(*day.span(1), t, 0) for t in english.numeral_readings(f"{day[1]}th"))
    for word in re.finditer(r"\S+", line):
        for rank, text in enumerate(spoken_forms(word[0], language)):
            yield Reading(*word.span(), text, rank)


def _japanese_readings(line: str, first: int, last: int) -> Iterator[Reading]:
    """Read a numeral alone and with its neighbours, since a grammar's word may hold both."""
    numeral, (before, after) = line[first:last], _LONGEST_AFFIXES
    spellings = [*japanese.in_kanji(numeral), *japanese.numeral_readings(numeral)]
    for start in range(max(first - before, 0), first + 1):
        for end in range(last, min(last + after, len(line)) + 1):
            head, tail = line[start:first], line[last:end]
            if " " in head or tail.endswith(" "):
                continue
            texts = [head + spelling + tail for spelling in spellings]
            counter = tail.lstrip()
            if not head and _COUNTER.fullmatch(counter):
                texts.append(kanji.reading(numeral + counter))
            yield from (Reading(start, end, text, rank) for rank, text in enumerate(texts) if text)
