"""English words: those in the CMU dictionary, those made from known words, numerals, and guesses.

The guesses are at what no dictionary has: names, initialisms and product codes.
"""

import re
import unicodedata
from collections.abc import Callable, Iterable
from functools import cache

from recognizer.grammar.meaning.numbers import ENGLISH_CARDINALS
from recognizer.pronunciation import cmu
from recognizer.pronunciation.phonemes import Variants, concatenate, distinct, in_turn, variants
from recognizer.runtime.shipped import LEXICON, lexicon_table
from recognizer.runtime.text import fold, is_silent

JOINER = re.compile(r"[-‐–—_\s]+")

# Signs that are spoken, as in "$5", "c#" and ".5", are not among these.
_OPENING = "\"'“„«([¿¡"
_CLOSING = "\"'”»)].,;:!?"
_ACCENT = re.compile("[\u0300-\u036f]")
_S_AFTER: dict[str, tuple[str, ...]] = dict.fromkeys(("P", "T", "K", "F", "TH"), ("S",))
_S_AFTER |= dict.fromkeys(("S", "Z", "SH", "ZH", "CH", "JH"), ("IH", "Z"))
# Many sound the l of "palm", and flap the t of "forty". The dictionary seldom has that.
_SHIFTS = dict.fromkeys(("forty", "seventy", "eighty", "ninety"), ("T IY", "D IY"))
_SHIFTS["alm"] = "AA M", "AA L M"

_Pronounce = Callable[[str], Variants]

GUESSER = LEXICON / "english-guesser.safetensors"

_SHORT_CAPITALS = 3  # up to here capitals are likelier spelled than said
_LONG_CAPITALS = 6  # from here they are a word, as in a transcript that is all in capitals
_LIGATURES = {"æ": "ae", "œ": "oe", "ø": "o", "ł": "l", "đ": "d", "ð": "th", "þ": "th", "ı": "i"}
_PLAIN = str.maketrans(
    {**_LIGATURES, **{k.upper(): v.title() for k, v in _LIGATURES.items()}, "ß": "ss", "ẞ": "SS"}
    | dict.fromkeys("’‘ʼ", "'")
)
_PIECE = re.compile(
    r"""[0-9]+(?:st|nd|rd|th|(?<=0)s)(?![a-z])      # 21st, 80s
      | [0-9]+(?:,[0-9]{3})*(?:\.[0-9]+)?
      | [A-Z]{2,}s(?![a-z])                       # GPUs
      | [A-Z]+(?:'[A-Z]+)*(?![a-z])(?!'[a-z])     # the XML of XMLFile
      | (?:Ma?c(?=[A-Z][a-z])|[A-Z]')?[A-Z]?[a-z]+(?:'[a-z]+)*
      | [^']""",
    re.VERBOSE,
)
_DOTTED = re.compile(r"(?:[A-Za-z]\.)+[A-Za-z]")
_PLURAL = re.compile("(?:[A-Z]{2,}|[0-9]+)s")
_VOWEL = re.compile("[aeiouy]", re.IGNORECASE)
_FIRST_SYLLABLE = re.compile("(?:S?[CKPT]?H?|S?[MNQ]|[BDFGJVXZ]|[GWZ]H|KN|TS)[LRW]?[AEIOUY]")

_SCALES = {10**9: "billion", 10**6: "million", 1000: "thousand", 100: "hundred"}
_CARDINAL_DIGITS = 12

_WHOLE = r"[0-9]{1,3}(?:,[0-9]{3})+|[0-9]+"
NUMBER = re.compile(rf"(?P<minus>[-−])?(?P<whole>{_WHOLE})?(?:\.(?P<fraction>[0-9]+))?")
_ORDINAL = re.compile(r"([1-9][0-9]{0,8})(?:st|nd|rd|th)")

_EN = lexicon_table("en")
_NAMED = _EN["fractions"] | _EN["periods"] | _EN["units"] | _EN["signs"]  # within a word
_SIGNED = re.compile(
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
_INITIALISM = re.compile(r"(?:[A-Za-z]\.)+[A-Za-z]?")


def pronounce(word: str, pronounce_part: _Pronounce) -> Variants:
    """Return a folded word's variants, asking `pronounce_part` about the words within it."""
    if found := cmu.look_up(word):
        return _with_shifts(word, found)
    if readings := numeral_readings(word):
        return _in_any_reading(readings, pronounce_part)
    if len(word) == 1 and has_sign(word):
        return _in_any_reading(sign_readings(word), pronounce_part)
    if (plain := bare(without_accents(word))) != word:
        return pronounce_part(plain)
    if len(parts := JOINER.split(word)) > 1:
        return concatenate(pronounce_part(part) for part in parts if part)
    if word.endswith("'s"):
        return _with_s(pronounce_part(word.removesuffix("'s")))
    if has_sign(word):
        return _in_any_reading(sign_readings(word), pronounce_part)
    return ()


def _with_shifts(word: str, found: Variants) -> Variants:
    for old, new in (change for part, change in _SHIFTS.items() if part in word):
        changed = (tuple(" ".join(variant).replace(old, new).split()) for variant in found)
        found = distinct((*found, *changed))
    return found


def bare(word: str) -> str:
    """Return a word without the silent punctuation round it."""
    return word.lstrip(_OPENING).rstrip(_CLOSING)


def without_accents(word: str) -> str:
    return unicodedata.normalize("NFC", _ACCENT.sub("", unicodedata.normalize("NFD", word)))


def _with_s(stems: Variants) -> Variants:
    """Add the ending of a plural or a possessive."""
    return tuple((*stem, *_S_AFTER.get(stem[-1], ("Z",))) for stem in stems)


def _in_any_reading(readings: list[str], pronounce_part: _Pronounce) -> Variants:
    return in_turn(concatenate(map(pronounce_part, reading.split())) for reading in readings)


def guess(words: Iterable[str], known: _Pronounce) -> dict[str, Variants]:
    """Return each word's likeliest readings, taking from `known` any part of it that is known."""
    parts = {word: _parts(word) for word in words}
    guesser = _Guesser(known, (part for each in parts.values() for part in each))
    return {word: concatenate(map(guesser.part, each)) for word, each in parts.items()}


def _parts(word: str) -> list[str]:
    plain = without_accents(unicodedata.normalize("NFKC", word)).translate(_PLAIN)
    return [part for part in map(bare, JOINER.split(plain)) if not is_silent(part)]


class _Guesser:
    """Reads the parts of words. The model is far quicker when it is asked about all at once."""

    def __init__(self, known: _Pronounce, parts: Iterable[str]) -> None:
        self._known = cache(known)
        pieces = (piece for part in parts for piece in _PIECE.findall(part.removesuffix("'s")))
        unknown = [p.lower() for p in pieces if _VOWEL.search(p) and not self._known(p)]
        self._guesses = _modelled(unknown) if unknown else {}

    def part(self, part: str) -> Variants:
        if found := self._known(part):
            return found
        if fold(part).endswith("'s"):
            return _with_s(self.part(part[:-2]))
        if _DOTTED.fullmatch(part):
            return _spelled(part.replace(".", ""))
        if has_sign(part):
            return _in_any_reading(sign_readings(part), self.part)
        pieces = _PIECE.findall(part)
        return concatenate(self._piece(piece, alone=len(pieces) == 1) for piece in pieces)

    def _piece(self, piece: str, alone: bool) -> Variants:
        if _PLURAL.fullmatch(piece):
            return _with_s(self._piece(piece[:-1], alone))
        if not piece[0].isalpha() or not piece.isascii():
            return self._known(piece)
        if len(piece) == 1:
            return _spelled(piece)
        if not _VOWEL.search(piece):
            return distinct(_spelled(piece) + self._known(piece))
        if piece.isupper() and piece.isalpha() and len(piece) < _LONG_CAPITALS:
            return self._acronym(piece)
        said = self._said(piece)
        return distinct(_spelled(piece) + said) if alone and len(piece) == 2 else said

    def _acronym(self, capitals: str) -> Variants:
        spelled = _spelled(capitals)
        if not _FIRST_SYLLABLE.match(capitals):
            return distinct(spelled + self._known(capitals))
        said = self._said(capitals)
        return distinct(spelled + said if len(capitals) <= _SHORT_CAPITALS else said + spelled)

    def _said(self, piece: str) -> Variants:
        letters = piece.lower()
        return self._known(piece) or self._guesses.get(letters) or _modelled([letters])[letters]


def _spelled(letters: str) -> Variants:
    # The dictionary has each letter's name under "a.", "b." and so on.
    return concatenate(cmu.look_up(f"{letter}.")[:1] for letter in letters.lower() if letter != "'")


def _modelled(words: list[str]) -> dict[str, Variants]:
    # Importing numpy would slow down every run that has no unknown word.
    from recognizer.pronunciation.graphones import load_model

    return load_model(GUESSER).pronounce(words)


def numeral_readings(numeral: str) -> list[str]:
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
    return " ".join([*head, _EN["ordinals"].get(last) or re.sub("y$", "ie", last) + "th"])


def has_sign(word: str) -> bool:
    """Tell whether a word has a sign to be read. The dots of an initialism are none."""
    return bool(_SIGN.search(word)) and not _INITIALISM.fullmatch(word)


def sign_readings(word: str) -> list[str]:
    """Return the readings of "$5", "7:30", "R&D" or "5pm", commonest first, or none if it has none.

    Runs of letters are kept as they are.
    """
    if names := _EN["lone-signs"].get(word) or _EN["signs"].get(word):
        return list(filter(None, names))
    return [" ".join(words) for words in concatenate(map(_said, _SIGNED.finditer(word)))]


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
    if names := _NAMED.get(text.lower()):
        return variants(*names)
    # A colon inside a word is the notation of another program, and must not pass in silence.
    return variants("") if is_silent(text) and text != ":" else ()


def _number(numeral: str) -> Variants:
    return variants(*numeral_readings(numeral))


def _minutes(digits: str) -> Variants:
    return variants("o'clock", "", "hundred") if digits == "00" else _number(digits)[::-1]


def _money(currency: str, whole: str, cents: int) -> Variants:
    unit = variants(_EN["lone-signs"][currency][whole == "1"])
    if not cents:
        return concatenate([_number(whole), unit])
    small = ("pence",) if currency == "£" else ("cent" if cents == 1 else "cents",)
    amount, part = _number(whole), _number(str(cents))
    if whole == "0":
        return concatenate([part, (small,)])
    in_full = concatenate([amount, unit, variants("and", ""), part, (small, ())])
    return in_full + concatenate([amount, _minutes(f"{cents:02}")])
