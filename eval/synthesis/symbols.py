"""Phones in the symbols that Kokoro v1.0 was trained on, which are those of the misaki library."""

import re
from collections.abc import Sequence
from functools import cache

from eval.synthesis.reading import PAUSE, VOWELS
from recognizer.pronunciation import Lexicon
from recognizer.runtime.shipped import LEXICON

_CONSONANTS = {
    **{"g": "ɡ", "r": "ɾ", "w": "β", "y": "j", "f": "ɸ", "q": "ʔ", "z": "ʣ", "ts": "ʦ"},
    **{"sh": "ɕ", "ch": "ʨ", "j": "ʥ", "ny": "ɲ", "hy": "ç", "gy": "ɡʲ", "ry": "ɾʲ"},
    **{"ky": "kʲ", "by": "bʲ", "py": "pʲ", "my": "mʲ", "dy": "dʲ"},
}
_PALATALISED = {"k", "g", "n", "h", "b", "p", "m", "r", "t", "d", "f"}
_BEFORE_CENTRAL_U = {"s", "z", "ts", "sh", "ch", "j", *(f"{phone}y" for phone in _PALATALISED)}
_NASAL_BEFORE = {
    **dict.fromkeys("mpb", "m"),
    **dict.fromkeys("kɡ", "ŋ"),
    **dict.fromkeys("ɲʨʥ", "ɲ"),
    **dict.fromkeys("ntdɾz", "n"),
}

# Any other ARPAbet phone is its own letter in lower case.
_ARPABET = {
    **{"AA": "ɑ", "AE": "æ", "AH": "ʌ", "AH0": "ə", "AO": "ɔ", "AW": "W", "AY": "I", "EH": "ɛ"},
    **{"ER": "ɜɹ", "ER0": "əɹ", "EY": "A", "IH": "ɪ", "IY": "i", "OW": "O", "OY": "Y", "UH": "ʊ"},
    **{"UW": "u", "CH": "ʧ", "DH": "ð", "G": "ɡ", "HH": "h", "JH": "ʤ", "NG": "ŋ", "R": "ɹ"},
    **{"SH": "ʃ", "TH": "θ", "Y": "j", "ZH": "ʒ"},
}
_STRESS = {"1": "ˈ", "2": "ˌ"}


def japanese_symbols(words: Sequence[str]) -> str:
    """Spell words of JNAS phones. A pause becomes a comma."""
    spelled = " ".join(_japanese_word(word.split()) for word in words)
    return spelled.replace(" ʔ", "ʔ").replace("ʔ ", "ʔ").replace(" ,", ",")


def _japanese_word(phones: list[str]) -> str:
    spelled = ""
    # Backwards, because the moraic nasal takes its place from the sound that follows it.
    for previous, phone in reversed(list(zip(["", *phones], phones, strict=False))):
        if phone == PAUSE:
            symbol = ", " if spelled else ","
        elif phone == "N":
            symbol = _NASAL_BEFORE.get(spelled[:1], "ɴ")
        elif phone[0] in VOWELS:
            symbol = phone.replace("u", "ɨ" if previous in _BEFORE_CENTRAL_U else "ɯ")
        else:
            symbol = _consonant(phone, following=spelled[:1])
        spelled = symbol.replace(":", "ː") + spelled
    return spelled


def _consonant(phone: str, following: str) -> str:
    if phone == "z" and following == "ɨ":
        return "z"
    plain = _CONSONANTS.get(phone, phone)
    if following == "i" and phone in _PALATALISED:
        return _CONSONANTS.get(f"{phone}y", f"{plain}ʲ")
    return plain


def english_symbols(text: str) -> str:
    """Spell English words as the CMU dictionary first lists them, keeping the punctuation."""
    return re.sub(r"[\w']+", lambda word: arpabet_symbols(_look_up(word[0])), text)


def arpabet_symbols(phones: str) -> str:
    """Spell one word of ARPAbet phones, whose vowels may carry stress digits."""
    return "".join(map(_english_phone, phones.split()))


def _english_phone(phone: str) -> str:
    plain = phone.rstrip("012")
    return _STRESS.get(phone[-1], "") + _ARPABET.get(phone, _ARPABET.get(plain, plain.lower()))


def _look_up(word: str) -> str:
    """A word that the dictionary lacks is guessed, and stressed on its first vowel."""
    if listed := _cmu_dictionary().get(word.lower()):
        return listed
    lexicon = Lexicon("en")
    guessed = " ".join((lexicon.pronounce(word) or lexicon.guess(word))[0])
    return re.sub(r"\b[AEIOU]\w", r"\g<0>1", guessed, count=1)


@cache
def _cmu_dictionary() -> dict[str, str]:
    """Read the dictionary with its stress digits, which Kokoro needs."""
    lines = (LEXICON / "cmudict.dict").read_text("utf-8").splitlines()
    return dict(line.partition(" #")[0].split(maxsplit=1) for line in lines)
