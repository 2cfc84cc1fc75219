"""The three corpora of pauses, as timed words with marks. Each has one reader and no audio."""

import csv
import gzip
import itertools
import re
from collections.abc import Iterator
from pathlib import Path

import kaldialign

from recognizer.pronunciation import Lexicon
from recognizer.pronunciation.japanese import moras
from recognizer.prosody.word_classes import is_bound
from recognizer.results import TimedWord
from recognizer.training.pauses import Sentence, mark_of

_HIRAGANA = {code: code - 0x60 for code in range(ord("ァ"), ord("ヶ") + 1)}
# Enough of German spelling and SAMPA to find which phones belong to which word.
_SPELLINGS = {"sch": "S", "ch": "x", "ie": "i", "ei": "ai", "eu": "oi", "äu": "oi", "ck": "k"}
_SPELLINGS |= {"ng": "n", "z": "ts", "v": "f", "w": "v", "ß": "s", "ä": "e", "ü": "y"}
_SAMPA = {"S": "S", "C": "x", "z": "s", "@": "e", "6": "r", "2": "ö", "9": "ö", "OY": "oi", "?": ""}

Phone = tuple[str, float, float]
Corpus = Iterator[tuple[str, Sentence]]  # each with the key by which it is put in a part


def english(data: Path) -> Corpus:
    lexicon = Lexicon("en", [])
    for name, group in itertools.groupby(_rows(data, "en-ljspeech"), lambda row: row["sentence"]):
        rows = list(group)
        words = [
            TimedWord(row["word"], float(row["start"]), float(row["end"]), _phones(row, lexicon))
            for row in rows
        ]
        yield name, Sentence(words, [mark_of(row["punctuation"]) for row in rows])


def japanese(data: Path) -> Corpus:
    """Accent phrases, with their particles split off. `_` and `#` are read alike."""
    for row in _rows(data, "ja-jsut"):
        phrases = re.split("[#_]", re.sub(r"[][^$?]", "", row["kana"]).translate(_HIRAGANA))
        words, now = [], 0.0
        for phrase, timed in zip(phrases, row["phones"].split("|"), strict=True):
            phones = _timed_phones(timed, now)
            now = phones[-1][2]
            spoken = [phone for phone in phones if phone[0] not in ("sil", "pau")]
            words += _split_particle(phrase, spoken)
        yield row["sentence"], Sentence(words, [None] * len(words))


def german(data: Path) -> Corpus:
    """The labels don't divide words, so the letters are aligned with the phones."""
    for row in _rows(data, "de-pavoque"):
        tokens = re.findall(r"(\w[\w'-]*)(\W*)", row["text"])
        phones = [p for p in _timed_phones(row["phones"], 0.0) if p[0] not in ("_", "H#")]
        own = _phones_by_word([word for word, _ in tokens], phones)
        if all(own):
            words = [_word(word, part) for (word, _), part in zip(tokens, own, strict=True)]
            # The four styles share sentences.
            yield row["text"], Sentence(words, [mark_of(after) for _, after in tokens])


def _rows(data: Path, name: str) -> Iterator[dict[str, str]]:
    with gzip.open(data / "pauses" / f"{name}.tsv.gz", "rt", encoding="utf-8") as file:
        yield from csv.DictReader(file, delimiter="\t", quoting=csv.QUOTE_NONE)


def _phones(row: dict[str, str], lexicon: Lexicon) -> tuple[str, ...]:
    """Only syllables are counted, so an unknown word's groups of vowels will do."""
    known = lexicon.pronounce(row["word"])
    return known[0] if known else tuple(re.findall("[aeiou]+", row["word"].lower()))


def _timed_phones(labels: str, start: float) -> list[Phone]:
    names, ends = zip(*(label.split("=") for label in labels.split()), strict=True)
    seconds = [int(end) / 1000 for end in ends]
    return list(zip(names, [start, *seconds], seconds, strict=False))


def _word(text: str, phones: list[Phone]) -> TimedWord:
    return TimedWord(text, phones[0][1], phones[-1][2], tuple(name for name, _, _ in phones))


def _split_particle(phrase: str, phones: list[Phone]) -> list[TimedWord]:
    for cut in range(1, len(phrase)):
        if is_bound(phrase[cut:]):
            size = sum(len(mora[0]) for mora in moras(phrase[cut:]) if mora)
            if 0 < size < len(phones):
                return [_word(phrase[:cut], phones[:-size]), _word(phrase[cut:], phones[-size:])]
    return [_word(phrase, phones)]


def _phones_by_word(words: list[str], phones: list[Phone]) -> list[list[Phone]]:
    def respell(word: str) -> str:
        single = re.sub(r"(.)\1", r"\1", word.lower())
        return re.sub("|".join(_SPELLINGS), lambda match: _SPELLINGS[match[0]], single)

    # A space matches a pause, which draws pauses to the ends of words.
    written = " ".join(map(respell, words))
    said = []
    for index, (name, start, _) in enumerate(phones):
        said += [(" ", index)] * (index > 0 and start > phones[index - 1][2])
        said += [
            (letter, index) for letter in _SAMPA.get(name.rstrip(":~"), name.rstrip(":~").lower())
        ]
    owner: dict[int, int] = {}
    word, sounds = 0, iter(said)
    for letter, sound in kaldialign.align(written, [letter for letter, _ in said], "*"):
        word += letter == " "
        if sound != "*":
            _, index = next(sounds)
            if sound != " ":
                owner.setdefault(index, word)
    own: list[list[Phone]] = [[] for _ in words]
    for index in reversed(range(len(phones))):
        word = owner.get(index, word)  # a glottal stop goes with the vowel after it
        own[word].insert(0, phones[index])
    return own
