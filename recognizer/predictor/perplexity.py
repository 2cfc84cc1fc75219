"""Phoneme perplexity: the geometric mean of the number of phonemes predicted at each step.

A sentence takes a step for each phoneme of its words' first pronunciations, one for each pause,
and one for its end. The end counts as a phoneme wherever it may come, and so does the pause in a
grammar that says where pauses belong. Weights, fillers and stray pauses play no part.
"""

import itertools
import math
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass

from recognizer.grammar import Grammar, Pause, Word
from recognizer.grammar.analysis import without_words
from recognizer.grammar.generation import Sentence, random_sentences
from recognizer.grammar.model import GARBAGE
from recognizer.predictor.automaton import UnweightedProductions
from recognizer.predictor.parser import TextParser
from recognizer.predictor.phonemes import PAUSE, Costs, Predictor
from recognizer.predictor.productions import START
from recognizer.predictor.stacks import Interned
from recognizer.pronunciation import Phonemes

SAMPLE_STEPS = 20_000
# An ambiguous grammar's random sentences can be very long, and take cubic time to follow.
_LONGEST_SAMPLE = 150
_STEPS_FOR_WHOLE_BUDGET = 5_000  # a smaller sample gets less of the parser's budget


@dataclass(frozen=True)
class Perplexity:
    """The figure, and how much it was measured on. With no sentences it is not a number."""

    value: float
    sentences: int
    steps: int


class PerplexityMeter:
    """Measures one grammar's phoneme perplexity. `voicing.pronunciations_of` gives the words."""

    def __init__(self, grammar: Grammar, pronunciations: Mapping[str, Sequence[Phonemes]]) -> None:
        grammar = without_words(grammar, [w for w in pronunciations if not pronunciations[w]])
        self._grammar, self._pronunciations = grammar, pronunciations
        self._units: Interned[str] = Interned()
        self._predictor = Predictor.build(
            UnweightedProductions(grammar),
            pronunciations,
            lambda phonemes: [self._units.number(phoneme) for phoneme in phonemes],
            Costs(strict_pauses=True),
            nests=True,
        )

    def of_grammar(self, steps: int = SAMPLE_STEPS, seed: int = 0) -> Perplexity:
        """Estimate it on random sentences that follow the weights, until `steps` are taken."""
        predictor = self._predictor.fresh()
        share = steps / _STEPS_FOR_WHOLE_BUDGET
        sample: list[list[int]] = []
        for sentence in random_sentences(self._grammar, seed):
            sample.append([])
            for count in itertools.islice(self._branching(predictor, sentence), _LONGEST_SAMPLE):
                sample[-1].append(count)
                if predictor.budget.has_spent(share):
                    return _mean(sample)
            steps -= len(sample[-1])
            if steps <= 0:
                break
        return _mean(sample)

    def of_texts(self, texts: Iterable[str]) -> Perplexity:
        """Measure it on a test set. Texts outside the grammar are left out."""
        parses = map(TextParser(self._grammar).parse, texts)
        return self.of_sentences([parse.sentence for parse in parses if parse.accepted])

    def of_sentences(self, sentences: Sequence[Sentence]) -> Perplexity:
        """Measure it on sentences of the grammar."""
        words = {*self._grammar.words(), Word(GARBAGE), Pause()}
        return _mean([list(self.branching(each)) for each in sentences if words.issuperset(each)])

    def branching(self, sentence: Sentence) -> Iterator[int]:
        """Yield the number of phonemes predicted at each step through a sentence."""
        self._predictor = self._predictor.bounded()
        return self._branching(self._predictor, sentence)

    def _branching(self, predictor: Predictor, sentence: Sentence) -> Iterator[int]:
        productions = predictor.productions
        free_pause = None if productions.has_pause else self._units.number(PAUSE)
        place, may_be_empty = predictor.start(), START in productions.empty
        for phoneme in (*self._phonemes(sentence), None):
            outlook = predictor.follow(place)
            units = outlook.units.tolist()
            may_end = may_be_empty or bool(outlook.final > -math.inf)
            yield len(units) - (free_pause in units) + may_end
            if phoneme is not None:
                place = outlook.places[units.index(self._units.number(phoneme))]
                may_be_empty = False

    def _phonemes(self, sentence: Sentence) -> list[str]:
        sounds = (
            self._pronunciations[s.text][0] if isinstance(s, Word) else (PAUSE,) for s in sentence
        )
        return [phoneme for sound in sounds for phoneme in sound]


def _mean(branchings: list[list[int]]) -> Perplexity:
    logs = [math.log(count) for counts in branchings for count in counts]
    value = math.exp(math.fsum(logs) / len(logs)) if logs else math.nan
    return Perplexity(value, len(branchings), len(logs))
