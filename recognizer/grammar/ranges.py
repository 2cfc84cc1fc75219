"""Number ranges such as `(1..250)`, as rules for the ways to say them.

In English and Japanese, a range is cut at each scale into a first part, whole blocks and a last
part. Equal parts share a rule, so the size grows with the number of digits.
"""

import functools
import math
import re
from collections.abc import Callable, Iterator
from itertools import pairwise

from recognizer.grammar.faults import Faults
from recognizer.grammar.meaning.numbers import ENGLISH_CARDINALS
from recognizer.grammar.orthography import KANJI_DIGITS
from recognizer.grammar.symbols import Alternative, Position, Reference, Symbols, Word
from recognizer.runtime.text import fold

LARGEST = 999_999_999
MOST_STEPS = 1000
MOST_LISTED = 10_001  # numbers, in any other language

NewRule = Callable[[list[Alternative]], Reference]
_Way = tuple[Symbols, float]

_NUMBER = r"-?(?:[0-9]{1,3}(?:,[0-9]{3})+|[0-9]{1,30})"
_RANGE = re.compile(rf"\(?({_NUMBER})\.\.({_NUMBER})(?:,([1-9][0-9]{{0,8}}))?\)?")
_LIKE_A_RANGE = re.compile(r"\d\.\.(?!\.)|\d\.\.\.-?\d|(?<!\.)\.\.-?\d|^(\.\.|[a-z]\.\.[a-z])$")
_RARER = 0.2  # the weight of another way to say a number, beside the plainest


def read_range(word: str) -> range | None:
    """Return the numbers of `1..250`, or of `0..100,5`, which goes in steps of five."""
    if not (found := _RANGE.fullmatch(fold(word))):
        return None
    first, last, step = found.groups()
    # The 100 of 0..500,100 is a step, unlike the 999 of 1..9,999.
    top, _, rest = last.rpartition(",")
    if not step and top.isdigit() and 100 <= int(rest) < int(top) - int(first.replace(",", "")):
        last, step = top, rest
    low, high = sorted(int(each.replace(",", "")) for each in (first, last))
    return range(low, high + 1, int(step or 1))


def numbers_of(word: str, position: Position, faults: Faults) -> range:
    """Return the numbers of a word that is meant as a range, or just 0 after reporting it."""
    if (numbers := read_range(word)) is None:
        fix = "write whole numbers and no spaces, as in (1..9) or (0..100,5); for halves, put "
        fix += "an optional 'point five' after the range, and a slot such as t:number round both"
        faults.error(position, f"'{word}' is no range of whole numbers", fix)
    elif max(-numbers[0], numbers[-1]) > LARGEST or (numbers.step > 1 and numbers[MOST_STEPS:]):
        fix = f"keep it within {LARGEST:,}, and to {MOST_STEPS:,} numbers if it has a step"
        faults.error(position, "this range is too large", fix)
    else:
        return numbers
    return range(1)


def as_range(word: str) -> str | None:
    """Return `1..5` for `1-5` or `1〜5`, which may as well be a room's number or a score."""
    found = word[0].isdigit() and re.fullmatch("([0-9]{1,2})[-–~〜]([0-9]{1,4})", fold(word))
    return f"{found[1]}..{found[2]}" if found and int(found[1]) < int(found[2]) else None


def is_meant_as_range(word: str) -> bool:
    return not word.isalnum() and bool(_LIKE_A_RANGE.search(fold(word)))


class _Numerals:
    """Builds one language's rules. `new_rule` defines a rule and returns a reference to it."""

    zeros: tuple[str, ...]
    minuses: tuple[str, ...]

    def __init__(self, new_rule: NewRule, position: Position) -> None:
        self._new_rule, self._position = new_rule, position
        self._rule = functools.cache(self._make_rule)

    def alternatives(self, numbers: range) -> list[Alternative]:
        spans = [(numbers[0], numbers[-1])] if numbers.step == 1 else [(n, n) for n in numbers]
        return self._weighted(way for span in spans for way in self._signed(*span))

    def _signed(self, low: int, high: int) -> Iterator[_Way]:
        if low < 0:
            span = max(1, -high), -low
            for minus in self.minuses:
                yield (*self._words(minus), *self._rule(self._whole, *span)), _size(*span) / 2
        if low <= 0 <= high:
            yield from ((self._words(zero), 1.0) for zero in self.zeros)
        if high > 0:
            yield self._rule(self._whole, max(1, low), high), _size(max(1, low), high)

    def _whole(self, low: int, high: int) -> Iterator[_Way]:
        raise NotImplementedError

    def _make_rule(self, ways: Callable[..., Iterator[_Way]], *arguments: int) -> Symbols:
        options = self._weighted(ways(*arguments))
        return options[0].symbols if len(options) == 1 else (self._new_rule(options),)

    def _weighted(self, ways: Iterator[_Way]) -> list[Alternative]:
        weights = dict(ways)
        return [Alternative(each, round(weights[each], 3), self._position) for each in weights]

    def _words(self, text: str) -> Symbols:
        return tuple(Word(word, self._position) for word in text.split())


class English(_Numerals):
    zeros = ("zero",)
    minuses = ("minus", "negative")
    _SCALES = (("million", 10**6), ("thousand", 1000), ("hundred", 100))

    def _whole(self, low: int, high: int) -> Iterator[_Way]:
        yield from self._plain(low, high)
        for word, scale in self._SCALES:
            for _, _, *rest in _blocks(max(low, scale), min(high, 2 * scale - 1), scale):
                after = self._rule(self._after_scale, *rest)
                yield (*self._words(f"a {word}"), *after), _size(*rest)
                yield (*self._words(word), *after), _RARER * _size(*rest)
        for first, last, least, most in _blocks(max(low, 100), min(high, 9999), 100):
            weight = _RARER * _size(first, last) * _size(least, most)
            if most:  # two fifty, nineteen oh five
                rest_of_pair = self._rule(self._two_digits, max(1, least), most)
                yield (*self._rule(self._plain, first, last), *rest_of_pair), weight
            if last > 10:  # fifteen hundred
                count = self._rule(self._plain, max(11, first), last)
                after = self._rule(self._after_scale, least, most)
                yield (*count, *self._words("hundred"), *after), weight
        for length in 3, 4:  # one three seven
            if (first := max(low, 10 ** (length - 1))) <= (last := min(high, 10**length - 1)):
                yield self._rule(self._digits, first, last, length), _RARER * _size(first, last)

    def _plain(self, low: int, high: int) -> Iterator[_Way]:
        for number in range(low, min(high, 19) + 1):
            yield self._words(ENGLISH_CARDINALS[number]), 1
        for first, last, least, most in _blocks(max(low, 20), min(high, 99), 10):
            tens = self._rule(self._places, first, last, 10)
            yield (*tens, *self._rule(self._places, least, most, 1)), (last - first + 1) * 2
        for word, scale in self._SCALES:
            top = min(high, 999 if scale == 100 else scale * 1000 - 1)
            for first, last, least, most in _blocks(max(low, scale), top, scale):
                count = self._rule(self._count, first, last)
                after = self._rule(self._after_scale, least, most)
                weight = min((last - first + 1) * (most - least + 1), 30)
                yield (*count, *self._words(word), *after), weight

    def _count(self, low: int, high: int) -> Iterator[_Way]:
        """Yield the ways to say how many hundreds, thousands or millions there are."""
        yield from self._plain(low, high)
        for _, _, *rest in _blocks(max(low, 100), min(high, 199), 100):
            yield (*self._words("a hundred"), *self._rule(self._after_scale, *rest)), _size(*rest)

    def _places(self, low: int, high: int, scale: int) -> Iterator[_Way]:
        """Yield the words for some tens or units. Nothing is said for 0."""
        words = (ENGLISH_CARDINALS[n * scale] if n else "" for n in range(low, high + 1))
        return ((self._words(word), 1) for word in words)

    def _after_scale(self, low: int, high: int) -> Iterator[_Way]:
        if not low:
            yield (), 1
        if high:
            yield self._rule(self._plain, max(1, low), high), 1
        if high and low < 100:
            yield (*self._words("and"), *self._rule(self._plain, max(1, low), min(high, 99))), 1

    def _two_digits(self, low: int, high: int) -> Iterator[_Way]:
        if low < 10:
            yield (*self._words("oh"), *self._rule(self._plain, low, min(high, 9))), 1
        if high > 9:
            yield self._rule(self._plain, max(low, 10), high), 9

    def _digits(self, low: int, high: int, length: int) -> Iterator[_Way]:
        if length == 1:
            words = [ENGLISH_CARDINALS[n] for n in range(low, high + 1)] + ["oh"] * (not low)
            yield from ((self._words(word), 1) for word in words)
            return
        for first, last, *rest in _blocks(low, high, 10 ** (length - 1)):
            head = self._rule(self._digits, first, last, 1)
            yield (*head, *self._rule(self._digits, *rest, length - 1)), last - first + 1


class Japanese(_Numerals):
    """The words are those of `ja/numbers`, where 三百 is one word because its sound changes."""

    zeros = ("ゼロ", "零")
    minuses = ("マイナス",)
    _SCALES = (("億", 10**8), ("万", 10**4), ("千", 1000), ("百", 100), ("十", 10), ("", 1))

    def _whole(self, low: int, high: int) -> Iterator[_Way]:
        if not low:
            yield (), 3
        for (_, above), (word, scale) in pairwise((("", 10**12), *self._SCALES)):
            for first, last, *rest in _blocks(max(low, scale), min(high, above - 1), scale):
                if scale >= 10**4:
                    head = (*self._rule(self._whole, first, last), *self._words(word))
                else:
                    head = self._rule(self._multiples, first, last, scale)
                yield (*head, *self._rule(self._whole, *rest)), _size(first, last)

    def _multiples(self, low: int, high: int, scale: int) -> Iterator[_Way]:
        word = {1: "", 10: " 十", 100: "百", 1000: "千"}[scale]
        for n in range(low, high + 1):
            yield self._words(word if n == 1 and word else KANJI_DIGITS[n] + word), 1
        if (low, scale) == (1, 1000):
            yield self._words("一千"), _RARER


class Listed(_Numerals):
    """Each number is one word, in digits. How that is said is left to the pronunciations."""

    def alternatives(self, numbers: range) -> list[Alternative]:
        return self._weighted((self._words(str(n)), 1) for n in numbers[:MOST_LISTED])


NUMERALS = {"en": English, "ja": Japanese}


def _blocks(low: int, high: int, scale: int) -> Iterator[tuple[int, int, int, int]]:
    """Cut a range into parts, each a range of quotients by a range of remainders."""
    while low <= high:
        first, least = divmod(low, scale)
        if not least and high - low >= scale - 1:
            last, most = (high + 1) // scale - 1, scale - 1
        else:
            last, most = first, min(high - first * scale, scale - 1)
        yield first, last, least, most
        low = (last + 1) * scale


def _size(low: int, high: int) -> float:
    """Weigh a range by less than its count, since people say small numbers more often."""
    return min(math.sqrt(high - low + 1), 10)
