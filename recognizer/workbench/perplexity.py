"""Phoneme perplexity: the geometric mean of the number of phonemes predicted at each step.

A sentence takes a step for each phoneme of its words' first pronunciations, one for each pause,
and one for its end. The end counts as a phoneme wherever it may come, and so does the pause in a
grammar that says where pauses belong. Weights, fillers and stray pauses play no part.
"""

import itertools
import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace

from recognizer.grammar import Grammar, Pause, Word
from recognizer.grammar.analysis import without_words
from recognizer.grammar.generation import Sentence, random_sentences
from recognizer.grammar.model import GARBAGE, WILDCARDS
from recognizer.predictor.phonemes import Costs, Position, Predictor
from recognizer.predictor.productions import Productions
from recognizer.predictor.roles import PAUSE
from recognizer.predictor.states import ParserStates
from recognizer.predictor.trees import Trees
from recognizer.pronunciation import Phonemes
from recognizer.pronunciation.phonemes import Packed

SAMPLE_STEPS = 20_000
_FREE = Costs(0.0, {})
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
    """Measures one grammar's phoneme perplexity. `pronunciations_of` gives the words."""

    def __init__(self, grammar: Grammar, pronunciations: Mapping[str, Sequence[Phonemes]]) -> None:
        grammar = without_words(grammar, [w for w in pronunciations if not pronunciations[w]])
        productions = Productions(replace(grammar, weight=0))
        words = {**pronunciations, **dict.fromkeys(WILDCARDS, ((GARBAGE,),))}
        self._grammar, self._pronunciations = grammar, words
        sounds = (sound for each in words.values() for sound in each)
        phonemes = dict.fromkeys([PAUSE, *itertools.chain.from_iterable(sounds)])
        self._unit_of = {phoneme: unit for unit, phoneme in enumerate(phonemes)}
        lists = {
            word_class: (listed, Packed.of(map(words.__getitem__, listed.numbers), self._unit_of))
            for word_class, (_, listed, _) in productions.lists.items()
        }
        self._trees = Trees.build(productions.classes, words, [], self._unit_of, lists)
        self._states = ParserStates(productions, together=True)
        self._start_afresh()

    def of_grammar(self, steps: int = SAMPLE_STEPS, seed: int = 0) -> Perplexity:
        """Estimate it on random sentences that follow the weights, until `steps` are taken."""
        self._start_afresh()
        share = steps / _STEPS_FOR_WHOLE_BUDGET
        sample: list[list[int]] = []
        for sentence in random_sentences(self._grammar, seed):
            sample.append([])
            for count in itertools.islice(self.branching(sentence), _LONGEST_SAMPLE):
                sample[-1].append(count)
                if self._states.budget.has_spent(share):
                    return _mean(sample)
            steps -= len(sample[-1])
            if steps <= 0:
                break
        return _mean(sample)

    def of_sentences(self, sentences: Sequence[Sentence]) -> Perplexity:
        """Measure it on sentences of the grammar."""
        words = {*map(Word, self._grammar.spellings()), *map(Word, WILDCARDS), Pause()}
        return _mean([list(self.branching(each)) for each in sentences if words.issuperset(each)])

    def branching(self, sentence: Sentence) -> Iterator[int]:
        """Yield the number of phonemes predicted at each step through a sentence."""
        if self._states.is_full(len(self._predictor)):
            self._start_afresh()
        predictor, known = self._predictor, self._pronunciations
        position, states = predictor.start(), [0]
        sounds = (known[s.text][0] if isinstance(s, Word) else (PAUSE,) for s in sentence)
        for phoneme in (*itertools.chain(*sounds), None):
            if position not in self._choices:
                units, _, positions, word_ends = predictor.follow(position)
                states += [state for _, state, _ in word_ends]
                count = len(units) + any(predictor.arcs.final[s] > -math.inf for s in states)
                self._choices[position] = count, dict(zip(units.tolist(), positions, strict=True))
            count, onward = self._choices[position]
            yield count
            if phoneme is not None:
                position, states = onward[self._unit_of[phoneme]], []

    def _start_afresh(self) -> None:
        self._states = self._states.fresh()
        self._predictor = Predictor(self._states, self._trees, _FREE)
        self._choices: dict[Position, tuple[int, dict[int, Position]]] = {}


def _mean(branchings: list[list[int]]) -> Perplexity:
    logs = [math.log(count) for counts in branchings for count in counts]
    value = math.exp(math.fsum(logs) / len(logs)) if logs else math.nan
    return Perplexity(value, len(branchings), len(logs))
