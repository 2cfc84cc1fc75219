"""A back-off n-gram model."""

import functools
import math
from array import array
from collections.abc import Iterable
from pathlib import Path

import numpy as np

from recognizer.errors import GrammarError
from recognizer.grammar.model import WILDCARDS
from recognizer.grammar.notations.arpa import CLOSING, NEVER, OPENING, UNKNOWN, read_ngrams
from recognizer.runtime.files import stamp
from recognizer.runtime.text import fold, read_text

MOST_MEGABYTES = 256

_BASE, _MASK = 0x9E3779B97F4A7C15, 2**64 - 1  # of the hash of a row of word numbers
_REMEMBERED = 1 << 14  # n-grams: a turn's sentences have most in common


class Ngrams:
    """Natural log probabilities, under hashes of the n-grams in sorted arrays.

    Words match in any case. One that the model lacks is `<unk>`, or else as likely as the rarest.
    """

    def __init__(self, path: Path) -> None:
        self.numbers: dict[str, int] = {UNKNOWN: 1}
        number = functools.cache(
            lambda word: self.numbers.setdefault(fold(word), len(self.numbers) + 1)
        )
        keys, values, rarest, self._order = array("Q"), array("f"), 0.0, 1
        for ngram in read_ngrams(read_text(path, GrammarError, MOST_MEGABYTES), path):
            keys.append(_key(map(number, ngram.words)))
            values.extend(ngram[1:3])
            self._order = max(self._order, len(ngram.words) + bool(ngram.back_off))
            if len(ngram.words) == 1 and ngram.probability > NEVER:
                rarest = min(rarest, ngram.probability)
        self._rarest = rarest * math.log(10)
        table, hashes = np.reshape(values, (-1, 2)), np.array(keys, np.uint64)
        order = np.lexsort((-table[:, 0], hashes))  # Of two spellings, the likelier is found.
        self._keys = hashes[order]
        self._probability, self._back_off = table[order].T * np.float32(math.log(10))
        self._last_word = functools.lru_cache(_REMEMBERED)(self._last_word_of)

    def sentence(self, words: Iterable[str]) -> float:
        """Return the log probability of the words and the sentence's end. Garbage is left out."""
        said = (word for word in (OPENING, *words, CLOSING) if word not in WILDCARDS)
        row = [self.numbers.get(fold(word), 1) for word in said]
        ngrams = (row[max(0, end - self._order) : end] for end in range(2, len(row) + 1))
        return sum(self._last_word(tuple(ngram)) for ngram in ngrams)

    def _last_word_of(self, ngram: tuple[int, ...]) -> float:
        """Return the log probability of an n-gram's last word after its others."""
        if not ngram:
            return self._rarest
        if (row := self._find(ngram)) is not None:
            return float(self._probability[row])
        row = self._find(ngram[:-1])
        return (0.0 if row is None else float(self._back_off[row])) + self._last_word(ngram[1:])

    def _find(self, ngram: tuple[int, ...]) -> int | None:
        key = np.uint64(_key(ngram))
        row = int(self._keys.searchsorted(key))
        return row if row < len(self._keys) and self._keys[row] == key else None


def load_ngrams(file: str) -> Ngrams:
    """Return a model, which is read again only if its file has changed."""
    return _loaded(Path(file), stamp(Path(file)))


@functools.lru_cache(2)
def _loaded(path: Path, state: object) -> Ngrams:
    return Ngrams(path)


def _key(words: Iterable[int]) -> int:
    key = 0
    for word in words:
        key = key * _BASE + word & _MASK
    return key
