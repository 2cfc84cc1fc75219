"""Word graphs: the search's word ends, joined by links with exact scores.

A node is a predictor state at a frame boundary, so every path is a sentence of the grammar. The
graph grows from the end. A word gets one start for each word that may precede it: the best (Ney's
word-pair approximation). That could cost a runner-up its best times, so the N best sentences are
also entered as they align.
"""

import functools
import heapq
import itertools
import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from recognizer.acoustic.hmms import reverse
from recognizer.acoustic.model import Model
from recognizer.audio import RATE
from recognizer.decoding.candidates import Candidate
from recognizer.decoding.decoder import Decoder
from recognizer.decoding.hearing import Hearing
from recognizer.predictor.roles import PAUSE, Role
from recognizer.search.lattice import SENTENCE_START, Lattice
from recognizer.search.verifier import Evidence, Span, silence_before, verify_all

OPENING, CLOSING = "<s>", "</s>"  # the silences before and after the sentence
WIDTH = 0.5  # by default, as a share of the search's beam
_START, _END = -1, -2  # in place of a state


class Link(NamedTuple):
    """A word or a pause between two nodes. `language` is all of its score but the acoustics."""

    start: int
    end: int
    word: str
    acoustic: float
    language: float


class WordGraph(NamedTuple):
    """Each node's time in seconds, and the links. They lead from node 0 up to the last."""

    times: list[float]
    links: list[Link]


class _Node(NamedTuple):
    time: int
    state: int


_Links = dict[tuple[_Node, _Node, str], tuple[float, float]]  # to acoustic and language score


def word_graph(decoder: Decoder, hearing: Hearing, width: float | None = None) -> WordGraph | None:
    """Return the fluent sentences of the list and the paths within `width` of the best, if any."""
    if not hearing.phrases:
        return None
    frames = decoder.frames(hearing)
    lattice, fluent = decoder.fluent(frames)
    if not fluent:
        return None
    builder = _Builder(lattice, decoder.model)
    for candidate in fluent:
        builder.add_sentence(candidate)
    floor = fluent[0].score - (WIDTH * decoder.searcher.beam if width is None else width)
    _Pass(builder, lattice, floor).run()
    return builder.graph(frames.times, hearing.first / RATE, hearing.end / RATE)


class _Builder:
    """The links found so far for one recording."""

    def __init__(self, lattice: Lattice, model: Model) -> None:
        self.predictor, self.model = lattice.predictor, model
        self.hmms, self.emissions = lattice.hmms, lattice.emissions
        self.silence = silence_before(self.hmms, self.emissions)
        self.first, self.last = _Node(0, _START), _Node(len(self.emissions), _END)
        self.arcs = functools.cache(self._arcs)
        self._links: _Links = {}

    def add(self, start: _Node, end: _Node, word: str, acoustic: float, language: float) -> None:
        """Of two pronunciations between the same nodes, keep the better."""
        if acoustic + language > sum(self._links.get((start, end, word), (-math.inf,))):
            self._links[start, end, word] = acoustic, language

    def add_sentence(self, candidate: Candidate) -> None:
        """Enter a sentence as it aligns."""
        steps, slot = candidate.path.steps, candidate.alignment.slot
        times = np.searchsorted(slot, np.arange(1, len(steps) + 2)).tolist()
        nodes = list(map(_Node, times, [0, *(step.state for step in steps)]))
        self.add(self.first, nodes[0], OPENING, self.silence[times[0]], 0.0)
        for step, (start, end) in zip(steps, itertools.pairwise(nodes), strict=True):
            frames = self.emissions[start.time : end.time]
            evidence = Evidence(self.hmms, frames, np.zeros(len(frames) + 1))
            phonemes = np.array(self.model.units(step.entry.phonemes), np.int32)
            acoustic = verify_all(evidence, phonemes, Span(0, np.zeros(1)), -np.inf).scores[-1]
            self.add(start, end, step.entry.word or PAUSE, acoustic, step.weight)
        rest = self.silence[-1] - self.silence[times[-1]]
        self.add(nodes[-1], self.last, CLOSING, rest, self.arcs(nodes[-1].state)[_END, _END])

    def graph(self, times: np.ndarray, opening: float, closing: float) -> WordGraph:
        """Number the nodes in order of time, leaving out any that the start doesn't lead to."""
        reached = {self.first: None}
        links = sorted(self._links, key=lambda link: (link[0] != self.first, link[0].time))
        for start, end, _ in links:
            if start in reached:
                reached.setdefault(end)
        nodes = sorted(reached, key=lambda node: (node == self.last, node.time))
        number = {node: index for index, node in enumerate(nodes)}
        return WordGraph(
            [opening, *(float(times[node.time]) for node in nodes[1:-1]), closing],
            sorted(
                Link(number[start], number[end], word, float(acoustic), float(language))
                for (start, end, word), (acoustic, language) in self._links.items()
                if start in number
            ),
        )

    def _arcs(self, state: int) -> dict[tuple[int, int], float]:
        """Return the weight for each word class and target. The sentence's end is one more."""
        arcs = self.predictor.expand([state])
        classes, targets, weights = (column.tolist() for column in arcs.out_of(state))
        keys = zip(classes, targets, strict=True)
        weighted = sorted(zip(keys, weights, strict=True), key=lambda a: a[1])
        return dict(weighted) | {(_END, _END): float(arcs.final[state])}


class _Pass:
    """One walk through a lattice from its end, along the paths that score above `floor`."""

    def __init__(self, builder: _Builder, lattice: Lattice, floor: float) -> None:
        self._builder, self._ends, self._floor = builder, lattice.ends, floor
        self._trees = builder.predictor.trees
        backwards = builder.emissions[::-1].copy()
        self._evidence = Evidence(reverse(builder.hmms), backwards, -lattice.ceiling[::-1])
        self._remaining = {builder.last: 0.0}  # the best score from each node to the end
        self._agenda: list[tuple[int, int, _Node]] = []

    def run(self) -> None:
        builder = self._builder
        closing = Span(0, builder.silence[-1] - builder.silence[::-1])
        self._link(builder.last, _END, closing, [(CLOSING, 0.0)])
        while self._agenda:
            self._enter(heapq.heappop(self._agenda)[-1])

    def _enter(self, node: _Node) -> None:
        """Link up the words that end at a node, and the best of the pauses and fillers that do."""
        builder, ends, remaining = self._builder, self._ends, self._remaining[node]
        here = np.arange(ends.first[node.time], ends.first[node.time + 1])
        here = here[(ends.state[here] == node.state) & (ends.score[here] + remaining > self._floor)]
        ranked = here[np.argsort(-ends.score[here], kind="stable")]
        leaves = {self._kind(leaf): leaf for leaf in reversed(ends.node[ranked].tolist())}
        for leaf in leaves.values():
            if leaf == SENTENCE_START:
                builder.add(builder.first, node, OPENING, builder.silence[node.time], 0.0)
                continue
            entries = self._trees.entries_at(leaf)
            units = np.array(builder.model.units(entries[0].phonemes)[::-1], np.int32)
            end = Span(builder.last.time - node.time, np.zeros(1))
            span = verify_all(self._evidence, units, end, self._floor - remaining)
            words = [(entry.word or PAUSE, entry.weight) for entry in entries]
            self._link(node, int(self._trees.leaves.word_class[leaf]), span, words)

    def _link(
        self, end: _Node, word_class: int, span: Span, words: list[tuple[str, float]]
    ) -> None:
        """Link words of one sound, whose acoustic scores `span` has in reversed time."""
        for start, before, acoustic, weight in self._starts(end, word_class, span, words[0][1]):
            for word, own in words:
                remaining = self._remaining[end] + acoustic + weight + own
                if before + remaining > self._floor:
                    self._builder.add(start, end, word, acoustic, weight + own)
                    if start not in self._remaining:
                        heapq.heappush(self._agenda, (-start.time, len(self._remaining), start))
                    self._remaining[start] = max(remaining, self._remaining.get(start, remaining))

    def _starts(
        self, end: _Node, word_class: int, span: Span, own: float
    ) -> Iterator[tuple[_Node, float, float, float]]:
        """Yield where a word best starts, with the score up to there, its own and its arc's."""
        builder, ends = self._builder, self._ends
        latest = builder.last.time - span.first
        bounds = ends.first[latest - len(span.scores) + 1 : latest + 2]
        within = slice(bounds[0], bounds[-1])
        steps = np.repeat(np.arange(len(span.scores))[::-1], np.diff(bounds))
        states, of_end = np.unique(ends.state[within], return_inverse=True)
        arc = word_class, end.state
        weights = np.array([builder.arcs(state).get(arc, -np.inf) for state in states.tolist()])
        totals = ends.score[within] + weights[of_end] + span.scores[steps]
        kept = np.flatnonzero(totals + own + self._remaining[end] > self._floor)
        seen: set[tuple[int | None, int]] = set()
        for at in kept[np.argsort(-totals[kept], kind="stable")].tolist():
            index, step = within.start + at, int(steps[at])
            kind, state = self._kind(int(ends.node[index])), int(ends.state[index])
            if (kind, state) not in seen:
                # After the best way in, a gap would add nothing but other times.
                seen |= {(kind, state), (None, state)}
                start = _Node(latest - step, state)
                yield start, ends.score[index], span.scores[step], weights[of_end[at]]

    def _kind(self, leaf: int) -> int | None:
        """Make the opening silence, optional pauses and fillers all one kind: None."""
        if leaf == SENTENCE_START or self._trees.entries_at(leaf)[0].role in (
            Role.GAP,
            Role.FILLER,
        ):
            return None
        return leaf
