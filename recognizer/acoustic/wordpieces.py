"""Whisper's tokens, as far as they spell spoken words: no digits, punctuation or symbols."""

import functools
import itertools
import re
import unicodedata
from collections.abc import Sequence

import numpy as np

from recognizer.grammar.orthography import ELIDED

END, START, TRANSCRIBE, NO_TIMES = (
    b"<|endoftext|>",
    b"<|startoftranscript|>",
    b"<|transcribe|>",
    b"<|notimestamps|>",
)
_UNSPACED = ("ja", "zh", "th")
# Whisper's tokeniser cuts text into these before it merges bytes.
_CHUNK = re.compile(r"'(?:[stmd]|re|ve|ll)| ?[^ ']+| ?'+")


def is_spoken(character: str) -> bool:
    return character == "'" or unicodedata.category(character)[0] in "LM"


class Wordpieces:
    """`pieces` are the tokens' bytes in the order of their merges, and then the control tokens."""

    def __init__(self, pieces: Sequence[bytes]) -> None:
        self.pieces, self._numbers = pieces, dict(zip(pieces, itertools.count()))
        self.end = self._numbers[END]
        self.alike = functools.lru_cache(4096)(self._alike)
        self._shortest = functools.lru_cache(4096)(self._merged_in_any_case)

    def knows(self, language: str) -> bool:
        return f"<|{language}|>".encode() in self._numbers

    def is_spaced(self, language: str) -> bool:
        return language not in _UNSPACED

    def begins_word(self, token: int) -> bool:
        """Whether a token can't go on with the word before it."""
        return token == self.end or self.pieces[token].startswith(b" ")

    def prompt(self, language: str) -> list[int]:
        named = START, f"<|{language}|>".encode(), TRANSCRIBE, NO_TIMES
        return [self._numbers[piece] for piece in named]

    def spell(self, words: Sequence[str], language: str) -> tuple[list[int], list[int]]:
        """Return the tokens of some words, and the number of the word in which each begins."""
        space = " " * self.is_spaced(language)
        texts = [space + space.join(_letters(word).split()) for word in words]
        texts = [text if text != space else "" for text in texts]
        if language != "en":
            pairs = itertools.pairwise(texts)
            texts[1:] = [b.lstrip() if ELIDED.fullmatch(a[1:]) else b for a, b in pairs]
        ends = np.cumsum([len(text.encode()) for text in texts])
        tokens, starts, at = list[int](), list[int](), 0
        for chunk in _CHUNK.findall("".join(texts)):
            own = self._shortest(chunk)
            sizes = [len(self.pieces[token]) for token in own]
            starts += list(itertools.accumulate(sizes, initial=at))[:-1]
            tokens, at = tokens + own, at + len(chunk.encode())
        owners = np.minimum(np.searchsorted(ends, starts, "right"), len(words) - 1)
        return tokens, owners.tolist()

    def text(self, tokens: Sequence[int]) -> str:
        return b"".join(self.pieces[t] for t in tokens if t < self.end).decode(errors="ignore")

    def _alike(self, token: int) -> np.ndarray:
        """Return the tokens that differ from this one only in letter case or a leading space."""
        text = self.pieces[token].decode(errors="surrogateescape").strip(" ")
        cases = {text, text.lower(), text.capitalize(), text.upper()}
        forms = (
            (space + case).encode(errors="surrogateescape") for case in cases for space in ("", " ")
        )
        return np.array(sorted({token, *(self._numbers.get(form, token) for form in forms)}))

    def _merged_in_any_case(self, chunk: str) -> list[int]:
        """A name has fewer tokens with its capital, and the decoder expects those."""
        cases = [chunk, chunk.title(), chunk.upper()] if chunk.startswith(" ") else [chunk]
        return min(map(self._merged, cases), key=len)

    def _merged(self, chunk: str) -> list[int]:
        """Byte-pair encoding: join the pair whose token is the earliest, for as long as any is."""
        parts = [bytes([byte]) for byte in chunk.encode()]
        ranks = self._ranks(parts)
        while (number := min(ranks, default=self.end)) < self.end:
            at = ranks.index(number)
            parts[at : at + 2], first = [self.pieces[number]], max(at - 1, 0)
            ranks[first : at + 2] = self._ranks(parts[first : at + 2])
        return [self._numbers[part] for part in parts]

    def _ranks(self, parts: Sequence[bytes]) -> list[int]:
        return [self._numbers.get(a + b, self.end) for a, b in itertools.pairwise(parts)]


@functools.lru_cache(4096)
def _letters(word: str) -> str:
    word = unicodedata.normalize("NFKC", word).lower().replace("’", "'")
    return "".join(character if is_spoken(character) else " " for character in word)
