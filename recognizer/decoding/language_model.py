"""Rescoring with an n-gram: a second search, among the words that the first left in its lattice.

Its states remember the last words, so its lattice and its list are the best by the whole score.
"""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import replace

import numpy as np

from recognizer.decoding.candidates import Candidate
from recognizer.decoding.searching import Searcher
from recognizer.errors import GrammarError
from recognizer.predictor.ngrams import NgramStates, load_ngrams
from recognizer.predictor.roles import Role
from recognizer.predictor.unrolled import UnrolledStates
from recognizer.runtime.text import fold
from recognizer.search.backward import Path
from recognizer.search.lattice import Lattice
from recognizer.search.pauses import Frames

_WORDS_IN_A_SECOND, _FEWEST_WORDS = 30, 60  # of the lattice's best, that are searched again


class LanguageModel:
    """An ARPA model, whose log probability times `weight` is a sentence's `rescoring` score."""

    def __init__(self, file: str, weight: float, searcher: Searcher) -> None:
        self._ngrams, self._weight, self._searcher = load_ngrams(file), weight, searcher
        words = searcher.compiled.productions.words()
        if self._ngrams.numbers.keys().isdisjoint(map(fold, words)):
            raise GrammarError(f"{file}: the language model has none of the grammar's words")

    def lattice(
        self, first: Lattice, paths: Iterable[Path], frames: Frames, widening: float
    ) -> Lattice:
        """Search again among the best words of a lattice, and all those of its best paths."""
        trees, members = first.predictor.trees, defaultdict[int, dict[str, float]](dict)
        seconds = len(frames.emissions) * self._searcher.model.scorer.frame_seconds
        found = [(step.word_class, step.entry) for path in paths for step in path.steps]
        for node in _best_nodes(first)[: _FEWEST_WORDS + round(_WORDS_IN_A_SECOND * seconds)]:
            found += [(int(trees.leaves.word_class[node]), e) for e in trees.entries_at(node)]
        for word_class, entry in found:
            if entry.role is Role.WORD:
                members[word_class][entry.word] = entry.weight
        grammar = UnrolledStates(first.predictor.states, trees.lists, members)
        states = NgramStates(grammar, members, self._ngrams, self._weight)
        # A heavy weight spreads the scores, so the beam must grow by that much more.
        beam = first.beam * (1 + (widening - 1) * max(1, self._weight))
        return self._searcher.lattice_of_states(frames, states, beam)

    def rescored(self, candidate: Candidate) -> Candidate:
        """Add the model's score to a candidate of any other search."""
        return candidate.rescored(self._score(candidate))

    def set_apart(self, candidate: Candidate) -> Candidate:
        """Move the model's score out of the `grammar` part of a candidate of its own lattice."""
        scores, own = candidate.scores, self._score(candidate)
        return replace(
            candidate, scores=replace(scores, grammar=scores.grammar - own, rescoring=own)
        )

    def _score(self, candidate: Candidate) -> float:
        return self._weight * self._ngrams.sentence(word.word for word in candidate.words)


def _best_nodes(lattice: Lattice) -> list[int]:
    """Return the tree nodes at which words end, those nearest to the best path first."""
    first, node, _, score = lattice.ends
    below = np.repeat(lattice.ceiling, np.diff(first)) - score[: first[-1]]
    ranked = node[np.argsort(below, kind="stable")]
    return list(
        dict.fromkeys(ranked[(ranked >= 0) & (ranked < len(lattice.predictor.nodes.unit))].tolist())
    )
