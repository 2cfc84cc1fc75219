"""Rescoring: more than N sentences are drawn from the lattice, and prosody ranks them."""

import functools
import math
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

from recognizer.grammar import Tree
from recognizer.grammar.marks import HARD
from recognizer.options import Options
from recognizer.results import TimedWord, Timing
from recognizer.search.alignment import Alignment
from recognizer.search.confidence import Fit
from recognizer.search.derivations import Derivation, Derivations, Leaves
from recognizer.search.nbest import Sentence, Step, best_sentences
from recognizer.search.weights import Weights

MORE_DRAWN = 15
_REFUSALS = 20  # for each sentence wanted, before a draw gives up


class Reading(NamedTuple):
    """Each module's weighted share of the score, and the derivation if prosody chose one."""

    shares: Mapping[str, float]
    derivation: Derivation | None


# None means that a hard mark rules the sentence out.
Rescorer = Callable[[Leaves, Sequence[TimedWord]], Reading | None]
Paths = Iterator[Any]  # as the backward search yields them


class Candidate(NamedTuple):
    """A sentence, aligned with the recording."""

    sentence: Sentence
    alignment: Alignment
    timing: Timing
    fit: Fit
    tree: Tree | None = None  # where prosody has chosen one
    prosody: Mapping[str, float] = {}

    @property
    def score(self) -> float:
        return self.sentence.weight + self.alignment.score + sum(self.prosody.values())


class Draw:
    """The sentences drawn for one recording. `judge` rescores a path, or refuses it with None."""

    def __init__(
        self, judge: Callable[[tuple[Step, ...], float, float], Candidate | None], wanted: int
    ) -> None:
        self._judge, self._wanted = functools.cache(judge), wanted
        self._drawn: dict[tuple[str, ...], tuple[Candidate, Any]] = {}

    def admitted(self, paths: Paths) -> Paths:
        """Yield each sentence's best path, unless it is refused.

        Its other paths get no hearing: they could slip a pause in or out to please a hard mark.
        """
        seen, refused = set(), 0
        for path in paths:
            if path.words in seen:
                continue
            seen.add(path.words)
            if candidate := self._judge(path.steps, path.weight, path.acoustic):
                self._drawn[path.words] = candidate, path
                yield path
            elif (refused := refused + 1) > _REFUSALS * self._wanted:
                return

    def ranked(self) -> list[Candidate]:
        """Return the best first. Prosody also says which spelling of one sound leads."""
        drawn = sorted(self._drawn.values(), key=lambda each: -round(each[0].score, 6))
        sentences, _ = best_sentences((path for _, path in drawn), len(drawn), math.inf)
        also = {sentence.steps: sentence.also for sentence in sentences}
        return [
            candidate._replace(sentence=candidate.sentence._replace(also=also[path.steps]))
            for candidate, path in drawn
            if path.steps in also
        ]


def applicable(weights: Weights, derivations: Derivations) -> Weights:
    """Set to zero the weights of the modules for which a grammar predicts nothing."""
    return replace(
        weights,
        boundaries=weights.boundaries * derivations.marks_boundaries,
        prominence=weights.prominence * derivations.marks_emphasis,
        phrase_ends=weights.phrase_ends * derivations.phrased_by_pauses,
    )


def hard_marks(options: Options, derivations: Derivations) -> set[str]:
    return {mark for mark in derivations.marks if options.hard_marks and mark.endswith(HARD)}
