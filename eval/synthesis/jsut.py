"""Readings from the accent labels of the JSUT corpus, cut at pauses to a few seconds each."""

import csv
import gzip
import re
from collections.abc import Iterator
from pathlib import Path

from eval.synthesis.reading import PAUSE_WORD, Reading, Word, count_moras

# The pause models are tested on every tenth sentence.
_HELD_OUT_EVERY = 10
# At about seven moras a second, these are two and seven seconds.
_FEWEST_MORAS, _MOST_MORAS = 12, 48
_DEVOICED = re.compile(
    "([キクシスチツヒフピプ])(?=[カキクケコサシスセソタチツテトパピプペポ])|(?<=[デマ])ス$"
)


def jsut_readings(path: Path) -> list[Reading]:
    """Return the pieces of the sentences that are not held out."""
    with gzip.open(path, "rt", encoding="utf-8") as file:
        rows = list(csv.DictReader(file, delimiter="\t", quoting=csv.QUOTE_NONE))
    return [
        _reading(piece)
        for index, row in enumerate(rows)
        if index % _HELD_OUT_EVERY
        for piece in _pieces(row["kana"].strip("^$"))
        if _FEWEST_MORAS <= count_moras(piece) <= _MOST_MORAS and not re.search("[a-z]", piece)
    ]


def _pieces(sentence: str) -> Iterator[str]:
    """Halve a sentence at its most central pause until the pieces are short enough."""
    pauses = [match.start() for match in re.finditer("_", sentence)]
    if count_moras(sentence) <= _MOST_MORAS or not pauses:
        yield sentence
        return
    cut = min(pauses, key=lambda position: abs(position - len(sentence) / 2))
    yield from _pieces(sentence[:cut])
    yield from _pieces(sentence[cut + 1 :])


def _reading(piece: str) -> Reading:
    words: list[Word] = []
    for phrase in re.findall("_|[^_#]+", piece):
        words += [PAUSE_WORD] if phrase == "_" else _words(phrase)
    text = re.sub(r"[][?]", "", piece).replace("#", " ").replace("_", "、")
    return Reading(text, tuple(words), question=piece.endswith("?"))


def _words(phrase: str) -> list[Word]:
    """Split an accent phrase before the particle ヲ, which is not part of a long vowel."""
    before_fall, fall, _ = phrase.partition("]")
    accent = count_moras(before_fall) if fall else 0
    kana = _DEVOICED.sub(r"\g<0>’", re.sub(r"[][?]", "", phrase))
    parts = re.split("(?<=.)(?=ヲ)", kana)
    return [Word(part, accent, starts_phrase=index == 0) for index, part in enumerate(parts)]
