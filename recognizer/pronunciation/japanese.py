"""Japanese words in kana, romaji or numerals, as the phonemes of the JNAS models.

Romaji is read in Kunrei, Hepburn and the paper's mix of them, and written in the paper's.
"""

import re
import unicodedata
from collections.abc import Iterable, Iterator

from recognizer.grammar.orthography import KANJI_DIGITS, TO_HIRAGANA
from recognizer.pronunciation.english import NUMBER
from recognizer.pronunciation.phonemes import (
    SHORT_VOWELS,
    Phonemes,
    Variants,
    concatenate,
    distinct,
    heard,
    variants,
)
from recognizer.runtime.shipped import lexicon_table
from recognizer.runtime.text import is_silent

_JA = lexicon_table("ja")
CONSONANTS = frozenset(_JA["syllabary"]) - {""}
PHONEMES = CONSONANTS | SHORT_VOWELS | {f"{vowel}:" for vowel in SHORT_VOWELS} | {"N", "q"}

_MORAS = {
    mora: f"{consonant} {vowel}"
    for consonant, rows in _JA["syllabary"].items()
    for row in rows
    for mora, vowel in zip(row.split(), "aiueo", strict=True)
    if mora != "."
} | {"ん": "N", "っ": "q"}
_MORA = re.compile("|".join(mora for mora in _MORAS if len(mora) == 2) + "|.")
_LENGTH_MARKS = {"ー", "〜", "~"}
_PARTICLES = {"は": "w a", "へ": "e"}

_ONSETS = {consonant: consonant for consonant in _JA["syllabary"]} | _JA["onsets"]
_ROMAJI_MORA = re.compile(
    rf"""(?P<open> (?P<onset>{"|".join(_ONSETS)}) (?P<vowel>[aiueo]) )
       | (?P<nasal> nn(?![aiueoy])'? | n'? | m(?=[bpm]) )
       | (?P<geminate> (?P<doubled>[bcdfghjkprstvwyz])(?=(?P=doubled)) | t(?=ch) | q(?!u) )
       | .""",
    re.VERBOSE,
)
_MARKED_LONG = re.compile("([aiueo])[\N{COMBINING MACRON}\N{COMBINING CIRCUMFLEX ACCENT}:]")

_WORDS = {particle: [sound] for particle, sound in _PARTICLES.items()} | _JA["words"]
# A run of Latin letters, or of anything else but the punctuation that is not spoken.
_RUN = re.compile(
    r"""(?P<latin>[A-Za-zÀ-ſ][A-Za-zÀ-ſ':]*)|[^A-Za-zÀ-ſ\s\-_.,!?"()、。・「」『』]+"""
)
_MEANINGFUL = "':~〜-.,\u3099\u309a"  # in romaji, kana or numerals
LENGTHENERS = {("o", "u"), ("e", "i")}  # pairs that may be said as one long vowel

_TO_KANJI, _TO_KANA = str.maketrans("0123456789", KANJI_DIGITS), str.maketrans(_JA["numerals"])
_LAST_DIGIT = re.compile(f"(?:{'|'.join(_JA['last-digits'])})$")
_KANJI_SCALES = {10**12: "兆", 10**8: "億", 10**4: "万", 1000: "千", 100: "百", 10: "十"}
_CARDINAL_DIGITS = 16


def pronounce(word: str) -> Variants:
    """Return a word's variants, or none if it is written in none of kana, romaji and digits."""
    if readings := numeral_readings(unicodedata.normalize("NFKC", word)):
        return distinct(variant for reading in readings for variant in read(reading))
    return variants(*_WORDS.get(word, ())) or read(with_signs_read(word))


def with_signs_read(word: str) -> str:
    """Return a word with its spoken signs in katakana, and spaces for the silent ones."""
    return "".join(
        " " if is_silent(c) and c not in _MEANINGFUL else _JA["signs"].get(c, c)
        for c in unicodedata.normalize("NFKC", word).replace("’", "'").replace("−", "-")
    )


def read(reading: str) -> Variants:
    """Return the variants of a reading, with no regard to which word it may spell."""
    text = unicodedata.normalize("NFKC", reading).replace("’", "'")
    runs = (
        _long_vowel_variants(romaji_moras(run[0]) if run["latin"] else moras(run[0]))
        for run in _RUN.finditer(text)
    )
    spoken = concatenate(mora for run in runs for mora in run)
    return distinct(map(_join_long_vowels, spoken))


def read_within(before: str, kana: str) -> Variants:
    """Return the variants of kana as the rest of a word, in which は may be a particle or not."""
    _, *own = _long_vowel_variants(moras(before[-1] + kana))
    return distinct(map(_join_long_vowels, concatenate(own)))


def is_punctuation(text: str) -> bool:
    """Say whether text has nothing in it that is spoken."""
    return not _RUN.search(unicodedata.normalize("NFKC", text).replace("−", "-"))


def moras(word: str) -> Iterator[Variants]:
    """Yield the variants of each mora, and none for a character that is not kana."""
    last = ""
    for match in _MORA.finditer(word.translate(TO_HIRAGANA)):
        if match[0] in _LENGTH_MARKS and last:
            yield variants(last if last in SHORT_VOWELS else "")
        elif sound := _MORAS.get(match[0]):
            yield _with_particle(word, match.start(), sound)
            last = sound[-1]
        else:
            yield ()


def _with_particle(word: str, index: int, sound: str) -> Variants:
    """Add the particle's sound to a は or へ that may be one, as in こんにちは."""
    particle = _PARTICLES.get(word[index])
    if particle is None or index == 0:
        return variants(sound)
    return variants(particle, sound) if index == len(word) - 1 else variants(sound, particle)


def romaji_moras(word: str) -> Iterator[Variants]:
    """Yield the variants of each mora, and none for a letter that belongs to no mora."""
    for match in _ROMAJI_MORA.finditer(_plain_spelling(word)):
        if match["open"]:
            regular = f"{_ONSETS[match['onset']]} {match['vowel']}"
            yield variants(*_JA["irregular-romaji"].get(match["open"], [regular]))
        elif match["nasal"]:
            yield variants("N")
        else:
            yield variants("q") if match["geminate"] else ()


def to_romaji(phonemes: Iterable[str]) -> str:
    """Spell Japanese phonemes as the paper does: aNnaisyo, omochi, desu."""
    spelling = "".join(heard(phonemes))
    spelling = re.sub("sh(?!i)", "sy", spelling).replace("qch", "tch")
    return re.sub("q(?=([bdfghjkpstz]))", r"\1", spelling).replace("q", "Q")


def _plain_spelling(word: str) -> str:
    """Return the word in lower case, with n' for the paper's N and long vowels doubled."""
    if not word.isupper():
        word = word[:1] + word[1:].replace("N", "n'")
    return _MARKED_LONG.sub(r"\1\1", unicodedata.normalize("NFD", word.lower()))


def _long_vowel_variants(series: Iterable[Variants]) -> Iterator[Variants]:
    """Offer both sounds of おう and えい: one long vowel in とうけい, two vowels in おもう."""
    last = ""
    for mora in series:
        sound = mora[0] if mora else ()
        yield ((last,), sound) if (last, *sound) in LENGTHENERS else mora
        last = sound[-1] if sound else ""


def _join_long_vowels(phonemes: Phonemes) -> Phonemes:
    joined: list[str] = []
    for phoneme in phonemes:
        if phoneme in SHORT_VOWELS and joined[-1:] == [phoneme]:
            joined[-1] += ":"
        else:
            joined.append(phoneme)
    return tuple(joined)


def numeral_readings(numeral: str) -> list[str]:
    """Return the katakana of "137" or "-2.5", commonest first; none for other text."""
    number = NUMBER.fullmatch(numeral)
    if not number or not number["whole"]:
        return []
    found = _whole(number["whole"])
    if fraction := number["fraction"]:
        wholes = ["レー", "ゼロ"] if number["whole"] == "0" else found[:1]
        found = [f"{whole}テン{digits}" for whole in wholes for digits in _digits(fraction)]
    sign = "マイナス" if number["minus"] else ""
    return list(dict.fromkeys(sign + _with_sound_changes(reading) for reading in found))


def in_kanji(numeral: str) -> list[str]:
    """Return "137" as 百三十七 and as 一三七; text that is no numeral stays as it is."""
    number = NUMBER.fullmatch(numeral)
    if not number or not number["whole"]:
        return [numeral]
    digits = number["whole"].replace(",", "")
    wholes = [digits.translate(_TO_KANJI)]
    if not digits.startswith("0") and len(digits) <= _CARDINAL_DIGITS:
        wholes.insert(0, _kanji_cardinal(int(digits)))
    sign = "マイナス" if number["minus"] else ""
    fraction = f"点{number['fraction'].translate(_TO_KANJI)}" if number["fraction"] else ""
    return list(dict.fromkeys(sign + whole + fraction for whole in wholes))


def _kanji_cardinal(number: int) -> str:
    for scale, name in _KANJI_SCALES.items():
        count, rest = divmod(number, scale)
        if count:
            head = "" if count == 1 and scale <= 1000 else _kanji_cardinal(count)
            return head + name + _kanji_cardinal(rest)
    return KANJI_DIGITS[number] if number else ""


def _whole(written: str) -> list[str]:
    digits = written.replace(",", "")
    if (digits.startswith("0") and digits != "0") or len(digits) > _CARDINAL_DIGITS:
        return _digits(digits)
    # A thousand myriads is イッセンマン, though a thousand alone is セン.
    kanji = re.sub("(?<![二三四五六七八九])千(?=[万億兆])", "一千", _kanji_cardinal(int(digits)))
    cardinal = (kanji or "〇").translate(_TO_KANA)
    other = _LAST_DIGIT.sub(lambda digit: _JA["last-digits"][digit[0]], cardinal)
    return [cardinal, other, *(_digits(digits) if len(digits) > 2 and "," not in written else [])]


def _digits(digits: str) -> list[str]:
    """Read as telephone and room numbers are, where 2 and 5 are often drawn out."""
    reading = digits.translate(_TO_KANJI).translate(_TO_KANA)
    drawn_out = re.sub("[ニゴ]", r"\g<0>ー", reading)
    return [reading, drawn_out, drawn_out.replace("ゼロ", "マル"), reading.replace("ゼロ", "レー")]


def _with_sound_changes(reading: str) -> str:
    for plain, changed in _JA["sound-changes"].items():
        reading = re.sub(plain, changed, reading)
    return reading
