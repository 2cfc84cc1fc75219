"""Numbers as English and Japanese spell them, cut into terms: values, scales and signs."""

import re
from dataclasses import dataclass
from enum import Enum

from recognizer.grammar.orthography import TO_HIRAGANA
from recognizer.runtime.text import fold


@dataclass(frozen=True, slots=True)
class Scale:
    """A word that multiplies what stands before it, such as hundred or 万."""

    factor: int


class Sign(Enum):
    MINUS = "minus"
    POINT = "point"


# A value is kept as its digits, since leading zeros count after a point and in a series.
Term = str | Scale | Sign

_CARDINALS = """zero one two three four five six seven eight nine ten eleven twelve thirteen
    fourteen fifteen sixteen seventeen eighteen nineteen
    twenty thirty forty fifty sixty seventy eighty ninety"""
ENGLISH_CARDINALS = dict(zip([*range(20), *range(20, 100, 10)], _CARDINALS.split(), strict=True))
_ENGLISH: dict[str, Term] = {
    **{word: str(number) for number, word in ENGLISH_CARDINALS.items()},
    **dict.fromkeys(["oh", "o", "nought"], "0"),
    "hundred": Scale(100),
    "thousand": Scale(10**3),
    "million": Scale(10**6),
    "billion": Scale(10**9),
    "trillion": Scale(10**12),
    "minus": Sign.MINUS,
    "negative": Sign.MINUS,
    "point": Sign.POINT,
}
IRREGULAR_ORDINALS = {
    "one": "first",
    "two": "second",
    "three": "third",
    "five": "fifth",
    "eight": "eighth",
    "nine": "ninth",
    "twelve": "twelfth",
}
_CARDINAL_OF = {ordinal: cardinal for cardinal, ordinal in IRREGULAR_ORDINALS.items()}
_DIGITS = r"[0-9]{1,3}(?:,[0-9]{3})+(?![0-9])|[0-9]+"

# Kanji, hiragana, and romaji in Hepburn and Kunrei spelling. A clipped form, as in ろっぴゃく,
# counts only before another term.
_JAPANESE: dict[str, Term] = {
    "[〇零]|ぜろ|れい|まる|zero|re[ie]|maru": "0",
    "[一壱]|いち|いっ(?=.)|ひとつ|i(?:chi|ti)|i(?:s(?=s)|t(?=[tc])|c(?=c))|hitots?u": "1",
    "[二弐]|にー?|ふたつ|ni|[fh]utats?u": "2",
    "[三参]|さん|みっつ|san|sam(?=[bm])|mitts?u": "3",
    "七|なな|しち|nana|sh?i(?:chi|ti)": "7",
    "四|よん|よっつ|し|yon|yotts?u|sh?i": "4",
    "五|ごー?|いつつ|go|its?uts?u": "5",
    "六|ろく|ろっ(?=.)|むっつ|roku|rop(?=p)|mutts?u": "6",
    "八|はち|はっ(?=.)|やっつ|ha(?:chi|ti)|ha(?:s(?=s)|p(?=p)|t(?=[tc])|c(?=c))|yatts?u": "8",
    "九|きゅ[うー]|く|ここのつ|ky(?:u[u:]?|[ūû])|ku|kokonots?u": "9",
    "[十拾]|じゅ[うー]|じゅ?っ(?=.)|(?:j|zy|jy)(?:[ui]t(?=[tc])|u[u:]?|[ūû])": Scale(10),
    "百|[ひびぴ]ゃく|[hbp]yaku": Scale(100),
    "千|[せぜ]ん|[sz]en": Scale(10**3),
    "[万萬]|まん|man": Scale(10**4),
    "億|おく|oku": Scale(10**8),
    "兆|ちょ[うー]|(?:ch|ty)(?:o[ou:]?|[ōô])": Scale(10**12),
    "[点.・]|てん|ten": Sign.POINT,
    "^(?:[-−]|まいなす|mainasu)": Sign.MINUS,
}
_JAPANESE_TERMS = list(_JAPANESE.values())
_JAPANESE_TERM = "|".join(f"({pattern})" for pattern in [*_JAPANESE, _DIGITS])
_JAPANESE_AFFIX = (
    r"^(?:第|だい|dai)|(?:番目?|ばんめ?|ba[nm]me|ban|つ目|(?<=[つu])(?:め|me)|(?<=[^ぁ-ん]|な)つ)$"
    r"|(?:[時日週]間|ぱーせんと|[個本枚人回円年月日時分秒])$"
)


def english_terms(text: str) -> list[Term] | None:
    """Return the terms of English number words and digits, or None if any word is neither."""
    text = " ".join(re.sub(r"(?<=[a-z])-(?=[a-z])", " ", fold(text)).split())
    for pattern, replacement in (
        (r"^the ", ""),
        (r"\ba (?=hundred|thousand|\w+illion)", "one "),
        (r"^[-−]", "minus "),
        (r"\.(?=[0-9])", " point "),
        (r" and a half$", " point five"),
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
    return [_japanese_term(match) for match in matches]


def _japanese_term(match: re.Match[str]) -> Term:
    for term, spelling in zip(_JAPANESE_TERMS, match.groups(), strict=False):
        if spelling:
            return term
    return match[0].replace(",", "")


def _as_cardinal(word: str) -> str:
    """Return the cardinal of an ordinal, and any other word as it is."""
    regular = re.sub(r"(?<=[0-9])(st|nd|rd)$|th$", "", re.sub("ieth$", "y", word))
    return _CARDINAL_OF.get(word, regular)
