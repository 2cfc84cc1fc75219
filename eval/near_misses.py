"""Program-made near misses: a sentence with one word swapped for a like one, dropped or added."""

import functools
from collections.abc import Sequence

import kaldialign
from numpy.random import Generator

from recognizer.grammar import Alternative, Grammar, Rule, Word
from recognizer.pronunciation import Lexicon, heard

_SAMPLED = 200  # words, among which a like one is looked for


class Vocabulary:
    """The words that may stand in for a spoken one."""

    def __init__(self, words: Sequence[str], language: str) -> None:
        self._sound = functools.cache(Lexicon(language).pronounce)
        self._words = sorted({word for word in words if self._sound(word)})

    def like(self, word: str, random: Generator) -> str:
        """Return a word that differs by two phonemes or more: as like as any, or of like length."""
        sounds = [heard(sound) for sound in self._sound(word)] or [()]
        by_length = random.random() < 0.4

        def unlikeness(other: str) -> float:
            pairs = [(own, heard(sound)) for own in sounds for sound in self._sound(other)]
            edits = min(
                kaldialign.edit_distance(*pair)["total"] if pair[0] else 9 for pair in pairs
            )
            return (
                99
                if edits < 2
                else abs(len(pairs[0][0]) - len(pairs[0][1]))
                if by_length
                else edits
            )

        sample = random.integers(len(self._words), size=20 if by_length else _SAMPLED)
        return min((self._words[number] for number in sample), key=unlikeness)

    def near_miss(self, words: Sequence[str], random: Generator) -> list[str] | None:
        """Change one word of three phonemes or more, if there is one."""
        long = [n for n, word in enumerate(words) if len(next(iter(self._sound(word)), ())) >= 3]
        if not long:
            return None
        at, kind = int(random.choice(long)), random.random()
        like = self.like(words[at], random)
        new = [like] if kind < 0.7 or len(words) == 1 else [] if kind < 0.88 else [words[at], like]
        return [*words[:at], *new, *words[at + 1 :]]


def grammar_of(sentences: Sequence[Sequence[str]], language: str) -> Grammar:
    """Return the grammar of just these sentences."""
    alternatives = tuple(Alternative(tuple(map(Word, words))) for words in sentences)
    return Grammar({"s": Rule("s", alternatives)}, ("s",), language)
