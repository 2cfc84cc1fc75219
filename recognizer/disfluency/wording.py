"""What the grammar and the language say of any choice among a turn's words."""

import functools
import itertools
import operator
from collections import Counter
from collections.abc import Sequence

from recognizer.grammar import Word
from recognizer.grammar.meaning.slots import Meaning, meaning
from recognizer.grammar.orthography import negation
from recognizer.pronunciation.spoken import spoken_forms
from recognizer.text.parser import Parse, TextParser

Words = tuple[int, ...]  # by their numbers in the turn

ARTICLES = ("a", "an", "the", "my", "our")
_JOINERS = ("", "and", "with", "a", "and a")  # by which one more thing is asked for


class Wording:
    """The caller holds the parser's lock for as long as it uses this."""

    def __init__(self, parser: TextParser, said: Sequence[str]) -> None:
        self._parser, self._said, self.language = parser, said, parser.tokeniser.language
        self.parse = functools.cache(self._parse)

    def texts(self, words: Words) -> list[str]:
        return [self._said[number] for number in words]

    def state(self, words: Words, *more: str) -> int | None:
        """Return the parser's state after some words, or None if no sentence begins so."""
        return self._parser.state_after((*self.texts(words), *more))

    def is_sentence(self, words: Words) -> bool:
        return self._parser.is_final(self.state(words))

    def is_list(self, words: Words) -> bool:
        """Tell whether words hold two sentences in a row, with or without a word between."""
        ends = [end for end in range(1, len(words)) if self.is_sentence(words[:end])]
        ends = [end for end in ends if not self.joins_numbers(words[:end], words[end:])]
        seconds = (words[end + gap :] for end in ends for gap in (0, 1))
        return any(self.is_sentence(own[: n + 1]) for own in seconds for n in range(len(own)))

    def may_add(self, words: Words, new: Words, whole: bool = False) -> bool:
        """Tell whether new words begin one more thing to ask for, or are the `whole` of it."""
        joined = (self.state(words, *joiner.split(), *self.texts(new)) for joiner in _JOINERS)
        return any(state is not None and self._parser.is_final(state) >= whole for state in joined)

    def meaning(self, sentence: Words) -> Meaning:
        tree = self.parse(sentence).tree
        assert tree is not None, "the parser's states accepted these words"
        return meaning(tree)

    def means_the_same(self, sentence: Words, other: Words) -> bool:
        own, its = self.meaning(sentence), self.meaning(other)
        is_same = bool(own.slots) and (own.intent, own.slots) == (its.intent, its.slots)
        return is_same or self.texts(sentence) == self.texts(other)

    def again(self, dropped: Words, new: Words) -> int:
        """Count the words with which both begin."""
        same = map(operator.eq, self.texts(dropped), self.texts(new))
        return sum(itertools.takewhile(bool, same))

    def lost(self, dropped: Words, new: Words) -> list[bool]:
        """Tell of each dropped word whether the new ones lack it. A plural is the same word."""
        left, lost = Counter(self._stems(new)), []
        for stem in self._stems(dropped):
            left[stem] -= 1
            lost.append(left[stem] < 0)
        return lost

    def names(self, new: Words, dropped: Words) -> bool:
        """Tell whether the last dropped word, which mostly names the thing, is said again."""
        return not any(self.lost(dropped[-1:], new))

    def last_saying(self, words: Words) -> list[int]:
        """Return the last word of the latest stretch that these words say again, if any does."""
        texts, count = self.texts(words), len(words)
        ends = range(words[0], count - 1, -1)
        return [end - 1 for end in ends if self._said[end - count : end] == texts][:1]

    def negates(self, words: Words) -> bool:
        return any(map(negation(self.language).search, self.texts(words)))

    def is_bare_negation(self, words: Words) -> bool:
        """Tell whether words are just "no" or the like, and that is no sentence."""
        return len(words) == 1 and self.negates(words) and not self.is_sentence(words)

    def is_counted(self, words: Words) -> bool:
        """Tell whether words begin with an article or a number, which "no" can't negate."""
        return self._said[words[0]] in ARTICLES or self._said[words[0]] in _numbers()

    def joins_numbers(self, before: Words, after: Words) -> bool:
        """Tell whether one number may run on from some words into others."""
        last = [word for word in self.texts(before[-2:]) if word != "and"][-1:]
        first = [word for word in self.texts(after[:2]) if word != "and"][:1]
        return bool(last and first) and {*last, *first} <= _numbers()

    def _parse(self, words: Words) -> Parse:
        return self._parser.parse_words(list(map(Word, self.texts(words))))

    def _stems(self, words: Words) -> list[str]:
        return [word.removesuffix("s") for word in self.texts(words)]


@functools.cache
def _numbers() -> set[str]:
    numerals = list(map(str, range(100)))
    spoken = (form for numeral in numerals for form in spoken_forms(numeral, "en"))
    return {"hundred", "thousand", "million", *numerals, *spoken}
