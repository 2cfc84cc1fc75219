"""The value of a spoken number, for slots with the converter `number` or `digits`.

Its English or Japanese words are first cut into terms: values, scales and signs.
"""

import re
from fractions import Fraction

from recognizer.grammar.orthography import TO_HIRAGANA
from recognizer.runtime.shipped import lexicon_table
from recognizer.runtime.text import fold

# Anything longer is an identifier at best, and beyond what a float can hold.
_MOST_DIGITS = 100
_TENS = {str(value) for value in range(20, 100, 10)}
_UNITS = set("123456789")
_LONGEST_NUMBER = 20  # terms
# In a code, "eight hundred five" is 800 and then 5, unlike "eight hundred and five".
_AFTER_ZEROS = re.compile(
    r"(?:(?<=hundred) |(?<=thousand) (?!\w+ hundred))"
    r"(?=(?:zero|oh?|one|two|three|four|five|six|seven|eight|nine|double|triple)\b)"
)
# 3,50 and 1.200,50, but not the thousands of 1,200.
_DECIMAL_COMMA = re.compile(r"(?!-?[1-9]\d{0,2},\d{3}$)-?\d+([. ]\d{3})*,\d+")


# A value is kept as its digits, since leading zeros count after a point and in a series. An integer
# is a scale, such as hundred or 万, which multiplies what stands before it.
Term = str | int
_MINUS, _POINT = "minus", "point"

_EN, _JAPANESE = lexicon_table("en"), lexicon_table("ja")["terms"]
ENGLISH_CARDINALS: dict[int, str] = {int(n): word for n, word in _EN["cardinals"].items()}
_ENGLISH: dict[str, Term] = {word: n for n, word in _EN["cardinals"].items()} | _EN["terms"]
_CARDINAL_OF = {ordinal: cardinal for cardinal, ordinal in _EN["ordinals"].items()}
_DIGITS = r"[0-9]{1,3}(?:,[0-9]{3})+(?![0-9])|[0-9]+"
_JAPANESE_TERMS = dict(enumerate(_JAPANESE.values(), 1))  # under their groups' numbers
_JAPANESE_TERM = "|".join(f"({pattern})" for pattern in [*_JAPANESE, _DIGITS])
_JAPANESE_AFFIX = (
    r"^(?:第|だい|dai)|(?:番目?|ばんめ?|ba[nm]me|ban|つ目|(?<=[つu])(?:め|me)|(?<=[^ぁ-ん]|な)つ)$"
    r"|(?:[時日週]間|ぱーせんと|[個本枚台人名歳回円年月日時分秒])$"
)


def english_terms(text: str) -> list[Term] | None:
    """Return the terms of English number words and digits, or None if any word is neither."""
    text = " ".join(re.sub(r"(?<=[a-z])-(?=[a-z])", " ", fold(text)).split())
    for pattern, replacement in (
        (r"^the ", ""),
        (r"\ba (?=hundred|thousand|\w+illion)", "one "),
        (r"^[-−]", "minus "),
        (r"\.(?=[0-9])", " point "),
        (r"(?<!illion) and a half\b", " point five"),
        (r"(hundred|thousand|illion),? and ", r"\1 "),
        (r"\bdouble (\w+)", r"\1 \1"),
        (r"\btriple (\w+)", r"\1 \1 \1"),
        (r"\w+$", lambda last: _as_cardinal(last[0])),
    ):
        text = re.sub(pattern, replacement, text)
    terms: list[Term] = []
    for word in text.split():
        term = word.replace(",", "") if re.fullmatch(_DIGITS, word) else _ENGLISH.get(word)
        if term is None:
            return None
        terms.append(term)
    return terms


def japanese_terms(text: str) -> list[Term] | None:
    """Return the terms of a number in kanji, kana, romaji or digits, or None for other text."""
    text = re.sub(r"[\s']|(?<=[a-zūōûô])-", "", fold(text).translate(TO_HIRAGANA))
    text = re.sub(_JAPANESE_AFFIX, "", text)
    matches = list(re.finditer(_JAPANESE_TERM, text))
    if sum(len(match[0]) for match in matches) < len(text):
        return None
    return [_JAPANESE_TERMS.get(m.lastindex or 0) or m[0].replace(",", "") for m in matches]


def _as_cardinal(word: str) -> str:
    """Return the cardinal of an ordinal, and any other word as it is."""
    regular = re.sub(r"(?<=[0-9])(st|nd|rd)$|th$", "", re.sub("ieth$", "y", word))
    return _CARDINAL_OF.get(word, regular)


def to_number(text: str) -> int | float | None:
    """Return the number that English or Japanese words spell, or None if they spell none."""
    terms = english_terms(text) or japanese_terms(text)
    if not terms or sum(len(t) if isinstance(t, str) else 1 for t in terms) > _MOST_DIGITS:
        return None
    # 万 and 億 never stand alone, and "man" and "oku" are also plain words.
    if terms[0] in (10**4, 10**8):
        return None
    negative = terms[0] == _MINUS
    value = _unsigned(terms[1:] if negative else terms)
    return None if value is None else plain_number(-value if negative else value)


def with_decimal_point(value: str) -> str:
    """Respell a list's value that has a decimal comma or a currency sign."""
    value = value.strip("$€£¥ ")
    return value.replace(".", "").replace(",", ".") if _DECIMAL_COMMA.fullmatch(value) else value


def plain_number(value: Fraction | int) -> int | float:
    return int(value) if value.denominator == 1 else float(value)


def to_digits(text: str) -> str | None:
    """Return a spoken code with its leading zeros, or None if the words spell none."""
    english = [english_terms(part) for part in _AFTER_ZEROS.split(fold(text))]
    # Japanese says の for the hyphen of a telephone number.
    parts = english if all(english) else map(japanese_terms, re.split("の(?!つ)", text))
    codes = [_code(terms or []) for terms in parts]
    return "".join(codes) if all(codes) else None


def _code(terms: list[Term]) -> str:
    """Join digits and numbers: one eight hundred is 1800. Any sign gives the empty string."""
    code = ""
    while scales := [at for at, term in enumerate(terms) if isinstance(term, int)]:
        before = terms[: scales[0]]
        groups = _groups(before)
        number = [*groups[-1:], *terms[scales[0] :]]
        ends = range(min(len(number), _LONGEST_NUMBER), 0, -1)
        end = next(end for end in ends if _scaled(number[:end]) is not None)
        if before and not groups:
            return ""
        code, terms = code + "".join(groups[:-1]) + str(_scaled(number[:end])), number[end:]
    return "" if terms and not _groups(terms) else code + "".join(_groups(terms))


def _unsigned(terms: list[Term]) -> Fraction | int | None:
    """Read a whole number, or a decimal that may end in a scale: one point five million."""
    if _POINT not in terms:
        return _whole(terms)
    point = terms.index(_POINT)
    before, after, factor = terms[:point], terms[point + 1 :], 1
    if after and isinstance(last := after[-1], int) and last > 10:
        after, factor = after[:-1], last
    whole, decimals = _whole(before) if before else 0, "".join(_groups(after))
    if whole is None or not decimals:
        return None
    return Fraction(f"{whole}.{decimals}") * factor


def _whole(terms: list[Term]) -> int | None:
    """Read a series of groups, as in years and codes, or else a number with scales."""
    return int("".join(groups)) if (groups := _groups(terms)) else _scaled(terms)


def _scaled(terms: list[Term]) -> int | None:
    """Split at the largest scale: what is before it is multiplied, and what follows is added."""
    factor = max((term for term in terms if isinstance(term, int)), default=None)
    if factor is None:
        groups = _groups(terms)
        return int(groups[0]) if len(groups) == 1 else None
    index = terms.index(factor)
    before, after = terms[:index], terms[index + 1 :]
    count, rest = _scaled(before) if before else 1, _scaled(after) if after else 0
    if count is None or rest is None or max(count, rest) >= factor:
        return None
    return count * factor + rest


def _groups(terms: list[Term]) -> list[str]:
    """Join tens with their units: 19, 60, 5 gives 19, 65. Any other term gives no groups."""
    groups: list[str] = []
    for term in terms:
        if not isinstance(term, str) or not term.isdigit():
            return []
        if groups and groups[-1] in _TENS and term in _UNITS:
            groups[-1] = groups[-1][0] + term
        else:
            groups.append(term)
    return groups
