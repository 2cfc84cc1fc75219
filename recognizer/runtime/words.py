"""The words of a typed sentence."""

import unicodedata

_SPOKEN_PUNCTUATION = "#%&@"
_SPOKEN_SIGNS = _SPOKEN_PUNCTUATION + "*+=×÷°$£€¥"


def words_of(text: str) -> list[str]:
    """Split text at white space and Japanese punctuation, and drop the punctuation round words."""
    spaced = text.translate(str.maketrans(dict.fromkeys("、。，！？「」", " ")))
    return [word for token in spaced.split() if (word := bare(token))]


def bare(token: str) -> str:
    """Return a word without the punctuation round it."""
    marks = (c for c in token if unicodedata.category(c)[0] == "P" and c not in _SPOKEN_PUNCTUATION)
    return token.strip("".join(marks))


def is_silent(token: str) -> bool:
    """Tell whether a token has only signs that need not be said, such as a dash or an emoji."""
    if token[:1].isalnum():
        return False
    signs = unicodedata.normalize("NFKC", "".join(token.strip("™℠").split()))
    kinds = ("P", "S", "M", "Cf")  # the last two are parts of emoji
    return all(unicodedata.category(c).startswith(kinds) and c not in _SPOKEN_SIGNS for c in signs)
