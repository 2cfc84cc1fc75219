"""The N best sentences of a lattice, by an A* search from the end (Soong and Huang's tree-trellis).

A path grows backwards a word at a time. The verifiers score it exactly from every start frame, and
the lattice knows the best way to reach each of those. So whole sentences come out best first.
"""

import heapq
import itertools
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np

from recognizer.acoustic.hmms import Hmms, reverse
from recognizer.predictor.phonemes import Arcs, Predictor
from recognizer.predictor.trees import Entry
from recognizer.pronunciation import Phonemes, heard
from recognizer.runtime.kernels import inner_kernel, kernel
from recognizer.runtime.text import fold
from recognizer.search.lattice import SENTENCE_START, Lattice, WordEnds
from recognizer.search.verifier import Evidence, Span, Visited, silence_before, verify_all

MOST_SPELLINGS = 4  # of one sound, that are followed up
_SENTENCE_END = -1  # in place of a word class
_CACHE = 1024
_PREDECESSOR = np.dtype([("score", float), ("node", int), ("state", int), ("weight", float)])


class Step(NamedTuple):
    """A word, a pause or a filler, and the word class that it was read as."""

    word_class: int
    entry: Entry


class Sentence(NamedTuple):
    """A whole path, the two parts of its score, and other spellings of the same sound."""

    steps: tuple[Step, ...]
    weight: float
    acoustic: float
    also: list[tuple[str, ...]]


class _Tail(NamedTuple):
    """The end of a sentence, with its score from each start frame, in reversed time."""

    steps: tuple[Step, ...]
    words: tuple[str, ...]
    sound: Phonemes
    weight: float
    span: Span
    acoustic: float = 0.0  # once it is a whole sentence


def best_sentences(paths: Iterator[_Tail], count: int, size: float) -> tuple[list[Sentence], bool]:
    """Take paths, best first, until `count` differ both in their words and in their sound.

    Also tell whether the list is full. It is too once all `size` sentences of the grammar are seen.
    """
    sentences: dict[Phonemes, Sentence] = {}
    seen = set()
    for path in paths:
        if path.words in seen:
            continue
        seen.add(path.words)
        if path.sound not in sentences:
            if len(sentences) == count:
                break
            sentences[path.sound] = Sentence(path.steps, path.weight, path.acoustic, [])
        elif len(also := sentences[path.sound].also) < MOST_SPELLINGS - 1:
            also.append(tuple(step.entry.word for step in path.steps if step.entry.word))
        if len(seen) == size:
            break
    return list(sentences.values()), len(sentences) == count or len(seen) == size


class BackwardSearch:
    """The paths through one lattice. Iterating gives them best first."""

    def __init__(
        self,
        predictor: Predictor,
        lattice: Lattice,
        evidence: tuple[Hmms, np.ndarray],
        units: Callable[[Phonemes], Sequence[int]],
        beam: float,
    ) -> None:
        hmms, emissions = evidence
        self._trees, self._arcs, self._ends = predictor.trees, predictor.arcs, lattice.ends
        self._units, self._beam = units, beam
        self._evidence = Evidence(reverse(hmms), emissions[::-1].copy(), -lattice.ceiling[::-1])
        self._agenda: list[tuple[float, int, np.ndarray, int, int, _Tail]] = []
        self._order = itertools.count()
        self._visited = Visited()
        self._spellings: dict[tuple[int, int, Phonemes], set[tuple[str, ...]]] = defaultdict(set)

    def __iter__(self) -> Iterator[_Tail]:
        silence = Span(0, silence_before(self._evidence.hmms, self._evidence.emissions))
        self._offer(_Tail((), (), (), 0.0, silence), _SENTENCE_END, 0)
        while self._agenda:
            cost, _, before, row, choice, tail = heapq.heappop(self._agenda)
            _, node, state, weight = before[row].item()
            if choice == 0:
                self._push(before, row + 1, 0, tail)
            if node == SENTENCE_START:
                weight += tail.weight
                yield tail._replace(weight=weight, acoustic=-cost - weight)
                continue
            entries = self._trees.entries[node]
            if choice + 1 < len(entries):
                self._push(before, row, choice + 1, tail)
            step = Step(int(self._trees.word_class[node]), entries[choice])
            self._extend(tail, step, state, weight, -cost)

    def _offer(self, tail: _Tail, word_class: int, target: int) -> None:
        """Put the best word that may stand before `tail` on the agenda. Each brings the next."""
        self._push(_predecessors(self._ends, self._arcs, word_class, target, tail.span), 0, 0, tail)

    def _push(self, before: np.ndarray, row: int, choice: int, tail: _Tail) -> None:
        if row == len(before):
            return
        score, node, _, _ = before[row].item()
        if choice:
            score += self._trees.entries[node][choice].weight - self._trees.entries[node][0].weight
        # Among equals the latest goes first, which finishes one path before the next.
        rank = (-round(score, 6), -next(self._order))
        heapq.heappush(self._agenda, (*rank, before, row, choice, tail))

    def _extend(self, tail: _Tail, step: Step, target: int, weight: float, score: float) -> None:
        word, phonemes, word_weight = step.entry
        words, sound = tail.words, tail.sound
        if word is not None:
            words, sound = (fold(word), *words), heard(phonemes) + sound
        spellings = self._spellings[step.word_class, target, sound]
        if len(spellings) == MOST_SPELLINGS and words not in spellings:
            return
        spellings.add(words)
        weight += word_weight
        units = np.array(self._units(phonemes)[::-1], np.int32)
        entry = Span(tail.span.first, tail.span.scores + weight)
        span = verify_all(self._evidence, units, entry, score - self._beam)
        if self._visited.keep_improvements((step.word_class, target, words), span):
            longer = _Tail((step, *tail.steps), words, sound, tail.weight + weight, span)
            self._offer(longer, step.word_class, target)


@kernel
def _predecessors(
    ends: WordEnds, arcs: Arcs, word_class: int, target: int, span: Span
) -> np.ndarray:
    """Find the word ends from which an arc leads into a tail.

    Return, best first, each one's best whole score, node and state, and the arc's weight.
    """
    # Few states have such an arc, so their weights are remembered in a direct-mapped cache.
    states, weights = np.full(_CACHE, -1), np.empty(_CACHE)
    best = {(-1, -1): (-np.inf, 0.0)}
    for step in range(len(span.scores)):
        if span.scores[step] == -np.inf:
            continue
        time = len(ends.first) - 2 - (span.first + step)
        for end in range(ends.first[time], ends.first[time + 1]):
            state: Any = np.int64(ends.state[end])
            slot = state // 2 % _CACHE
            if states[slot] != state:
                states[slot], weights[slot] = state, _arc_weight(arcs, state, word_class, target)
            score = ends.score[end] + weights[slot] + span.scores[step]
            key: Any = (np.int64(ends.node[end]), state)
            if score > -np.inf and (key not in best or score > best[key][0]):
                best[key] = score, weights[slot]
    del best[-1, -1]
    found = np.empty(len(best), _PREDECESSOR)
    for row, ((node, state), (score, weight)) in enumerate(best.items()):
        own = found[row]
        own.score, own.node, own.state, own.weight = score, node, state, weight
    return found[np.argsort(found["score"], kind="mergesort")[::-1]]


@inner_kernel
def _arc_weight(arcs: Arcs, state: int, word_class: int, target: int) -> float:
    if word_class == _SENTENCE_END:
        return arcs.final[state]
    best = -np.inf
    for arc in range(arcs.first[state], arcs.last[state]):
        if arcs.word_class[arc] == word_class and arcs.target[arc] == target:
            best = max(best, arcs.weight[arc])
    return best
