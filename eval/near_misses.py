"""Program-made near misses: a sentence with one word swapped for a like one, dropped or added."""

import functools
import itertools
import re
from collections import defaultdict
from collections.abc import Sequence

from numpy.random import Generator

from recognizer.grammar import Alternative, Grammar, Reference, Rule, Word
from recognizer.pronunciation import Phonemes, heard
from recognizer.pronunciation.vocabulary import lexicon_of
from recognizer.runtime.shipped import LEXICON

Choices = list[list[str]]  # for each place of a sentence, the words that may stand there

KINDS = {
    "rhyme": 0.27,
    "like": 0.27,
    "unlike": 0.14,
    "dropped": 0.14,
    "added": 0.08,
    "opposite": 0.1,
}
_MOST_CHOICES = 5
_MINOR = {"a", "an", "the"}
# Speakers blur these, so words that differ only so are no near misses.
_BLURRED = {"AO": "AA", "IH": "AH", "ER": "AH", "EH": "AH", "Z": "S"}
_BLURRED |= {"ɛ": "e", "ə": "e", "ɔ": "o", "ɪ": "i", "ʊ": "u", "ɐ": "a"}
_ENDINGS = {"S", "T", "D"}


class Vocabulary:
    """The words that may stand in for a spoken one."""

    def __init__(self, words: Sequence[str], language: str) -> None:
        lexicon = lexicon_of(grammar_of([], language))
        known = lexicon.look_up(words)
        self._variants = functools.cache(
            lambda word: known.get(word) or lexicon.pronounce(word) or lexicon.guess(word)
        )
        self._words = sorted({word for word in words if self._variants(word)} - _MINOR)
        self._near = defaultdict[Phonemes, list[str]](list)
        for word in self._words:
            for shorter in _less_one(self._sounds(word)[0]):
                self._near[shorter].append(word)
        listed = (LEXICON / f"{language}-rivals.txt").read_text("utf-8")
        groups = re.sub(r"/\S+", "", listed).splitlines()[1:]
        self._opposites = {word: group.split() for group in groups for word in group.split()}

    def near_miss(self, words: Sequence[str], random: Generator) -> tuple[str, Choices] | None:
        """Return a kind of near miss and its grammar, unless the sentence has no word for it."""
        kind = str(random.choice(list(KINDS), p=list(KINDS.values())))
        places = [n for n, word in enumerate(words) if word not in _MINOR and self._variants(word)]
        places = [n for n in places if kind != "opposite" or words[n] in self._opposites]
        if not places or (kind == "dropped" and len(words) == 1):
            return None
        # Long words carry more of the meaning.
        lengths = [min(5, len(self._sounds(words[n])[0])) ** 2 for n in places]
        at = int(random.choice(places, p=[length / sum(lengths) for length in lengths]))
        choices = [[word] for word in words]
        if kind == "dropped":
            del choices[at]
        elif kind == "added":
            choices.insert(at + random.integers(2), self._others(words[at], "like", random))
        else:
            choices[at] = self._others(words[at], kind, random)
        return (kind, choices) if all(choices) else None

    def _others(self, word: str, kind: str, random: Generator) -> list[str]:
        """A rhyme is one phoneme away, or has one moved. A like word is a rhyme's rhyme."""
        found = self._opposites.get(word, []) if kind == "opposite" else self._rhymes(word)
        if kind == "like":
            found = sorted({far for near in found[:20] for far in self._rhymes(near)} - {*found})
        if kind == "unlike" or (kind == "like" and not found):
            own = self._sounds(word)[0]
            sample = (self._words[n] for n in random.integers(len(self._words), size=100))
            found = sorted(sample, key=lambda other: len({*own} ^ {*self._sounds(other)[0]}))[:20]
        found = [other for other in found if not self._sounds_like(word, other)]
        return list(map(str, random.permutation(found)[: random.integers(_MOST_CHOICES) + 1]))

    def _rhymes(self, word: str) -> list[str]:
        return sorted(
            {w for key in _less_one(self._sounds(word)[0]) for w in self._near.get(key, ())}
        )

    def _sounds(self, word: str) -> list[Phonemes]:
        return list(map(heard, self._variants(word)))

    def _sounds_like(self, word: str, other: str) -> bool:
        own, others = (
            {tuple(_BLURRED.get(p, p) for p in sound) for sound in self._sounds(each)}
            for each in (word, other)
        )
        stems = [{sound[:-1] for sound in each if sound[-1] in _ENDINGS} for each in (own, others)]
        return bool(own & others or own & stems[1] or others & stems[0])


def _less_one(sound: Phonemes) -> set[Phonemes]:
    return {sound, *(sound[:n] + sound[n + 1 :] for n in range(len(sound)) if len(sound) > 1)}


def grammar_of(sentences: Sequence[Sequence[str]], language: str) -> Grammar:
    """Return the grammar of just these sentences."""
    return Grammar({"s": _rule("s", sentences)}, ("s",), language)


def grammar_of_choices(choices: Choices, language: str) -> Grammar:
    rules = {
        f"w{n}": _rule(f"w{n}", [[w] for w in own]) for n, own in enumerate(choices) if own[1:]
    }
    places = (Reference(f"w{n}") if own[1:] else Word(own[0]) for n, own in enumerate(choices))
    return Grammar(rules | {"s": Rule("s", (Alternative(tuple(places)),))}, ("s",), language)


def grammar_of_pairs(sentences: Sequence[Sequence[str]], language: str) -> Grammar:
    """Return the grammar of any string whose pairs of words these sentences have."""
    following: dict[str, dict[Alternative, None]] = {}
    for words in sentences:
        for before, word in itertools.pairwise(["^", *words, None]):
            symbols = (Word(word), Reference(word)) if word else ()
            following.setdefault(before, {})[Alternative(symbols)] = None
    rules = {name: Rule(name, tuple(alternatives)) for name, alternatives in following.items()}
    return Grammar(rules, ("^",), language)


def _rule(name: str, sentences: Sequence[Sequence[str]]) -> Rule:
    return Rule(name, tuple(Alternative(tuple(map(Word, words))) for words in sentences))
