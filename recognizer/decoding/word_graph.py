"""Word graphs, in the shape that n-gram tools need.

The backward search gives the fluent paths, with the scores that they have before any rescoring.
The listed sentences get paths of their own, with their final scores. Every link is a word that a
language model could know, and one word alone enters each node.
"""

import itertools
import operator
from collections import defaultdict
from collections.abc import Hashable, Iterable, Iterator, Sequence
from typing import NamedTuple

import numpy as np

from recognizer.decoding.decoder import Turn
from recognizer.grammar.model import GARBAGE, WILDCARDS
from recognizer.predictor.roles import Role
from recognizer.results import Hypothesis, Result
from recognizer.search.backward import SENTENCE_END, Step, joined_steps
from recognizer.search.candidates import Candidate
from recognizer.search.lattice import SENTENCE_START
from recognizer.search.verifier import silence_before

OPENING, CLOSING = "<s>", "</s>"  # the silences before and after the sentence
_WIDTH = 0.5  # by default, as a share of the search's beam
_LEAD = 0.02  # of the best path, so that rounding can't put a homophone before it


class Link(NamedTuple):
    """A word between two nodes, and the `gap` in seconds that follows it there.

    `language` is all of its score but the acoustics. Of that, `grammar` is from the grammar, the
    word cost and any language model, and `pause` is from gaps and repairs. Rescoring gave the rest.
    """

    start: int
    end: int
    word: str
    acoustic: float
    language: float
    grammar: float = 0.0
    pause: float = 0.0
    gap: float = 0.0


class WordGraph(NamedTuple):
    """Each node's time in seconds, and the links. They lead from node 0 up to the last."""

    times: list[float]
    links: list[Link]
    word_cost: float = 0.0


class _Node(NamedTuple):
    time: float
    place: Hashable
    word: str  # that enters it


_FIRST, _LAST = _Node(-np.inf, None, ""), _Node(np.inf, None, CLOSING)
_Scores = tuple[float, ...]  # the fields of a link, from `acoustic` on
_Links = dict[tuple[_Node, _Node], _Scores]


def word_graph(turn: Turn, result: Result, width: float | None = None) -> WordGraph:
    """Return a result's sentences, and the paths within `width` of the search's best.

    The best path is the first hypothesis. The result must have one.
    """
    decoder = turn.decoder
    frames, (lattice, fluent) = turn.frames, decoder.fluent(turn)
    silence, times = silence_before(lattice.hmms, lattice.emissions), frames.times
    best, links, gains = result.hypotheses[0], _Links(), []
    for each in result.hypotheses:
        curve = [(result.start, 0.0)]
        for found in fluent:
            sounds_same = abs(found.scores.acoustic - each.scores.acoustic) < _LEAD
            if sounds_same and found.path.steps and _has_words_of(found, each):
                gains.append((gain := each.score - found.path.score, gain - each.scores.rescoring))
                curve[1:] = _acoustic_curve(found.path.steps, times, silence)
        curve.append((result.end, each.scores.acoustic))
        score = min(each.score, best.score - _LEAD * (each is not best))
        for pair, scores in _own_path(each, score, curve):
            links.setdefault(pair, scores)
    if fluent:
        # The other sentences fare as the worst that was rescored, and stay below the best.
        room = (best.score - c.path.score - _LEAD * (not _has_words_of(c, best)) for c in fluent)
        worst, without_lm = np.min(gains or [(0.0, 0.0)], axis=0)
        gain, width = min(worst, *room), _WIDTH * decoder.searcher.beam if width is None else width
        floor = max(each.path.score for each in fluent) - width
        steps = joined_steps(lattice, decoder.model.phonemes, floor)
        of_lm = gain - without_lm if decoder.options.lm else 0.0
        links |= _word_links(steps, times.clip(result.start, result.end), silence, gain, of_lm)
    # Nodes are numbered by time. Those of one time are already in the order of their links.
    nodes = sorted(dict.fromkeys([_FIRST, *(end for _, end in links)]), key=lambda node: node.time)
    number = {node: index for index, node in enumerate(nodes)}
    numbered = (Link(number[a], number[b], b.word, *map(float, s)) for (a, b), s in links.items())
    inner, word_cost = (float(node.time) for node in nodes[1:-1]), decoder.model.tuning.word_cost
    return WordGraph([result.start, *inner, result.end], sorted(numbered), word_cost)


def _has_words_of(candidate: Candidate, said: Hypothesis) -> bool:
    return [w.word for w in candidate.words if w.word != GARBAGE] == [w.word for w in said.words]


def _acoustic_curve(
    steps: Sequence[Step], times: np.ndarray, silence: np.ndarray
) -> Iterator[tuple[float, float]]:
    """Return the time of each boundary of a path, with the acoustic score up to there."""
    bounds = [steps[0].start, *(step.end for step in steps)]
    scores = itertools.accumulate((step.acoustic for step in steps), initial=silence[bounds[0]])
    return zip(times[bounds].round(3), scores, strict=True)


def _own_path(
    said: Hypothesis, score: float, curve: list[tuple[float, float]]
) -> Iterator[tuple[tuple[_Node, _Node], _Scores]]:
    """Share a sentence's acoustic score by a curve. The rest of its score goes on the last link."""
    words, parts = (OPENING, *(word.word for word in said.words)), said.scores
    ends = [*(w.start for w in said.words), max((w.end for w in said.words), default=0)]
    # A correction that was said after the sentence stands in its place there, with no length.
    times = np.minimum.accumulate(ends[::-1])[::-1].clip(curve[0][0], curve[-1][0])
    so_far = np.interp(times, [time for time, _ in curve], [heard for _, heard in curve]).round(4)
    # Sentences share their nodes for as long as they agree.
    nodes = (_Node(t, (words[:n], so_far[n]), words[n]) for n, t in enumerate(times))
    *heard, closing = np.diff([0.0, *so_far, parts.acoustic])
    gaps = (times[1:] - [word.end for word in said.words]).clip(0, np.diff(times))
    scores = [(acoustic, 0, 0, 0, gap) for acoustic, gap in zip(heard, [0, *gaps], strict=True)]
    last = closing, score - parts.acoustic, parts.grammar + parts.rescoring, parts.pause, 0
    return zip(itertools.pairwise([_FIRST, *nodes, _LAST]), [*scores, last], strict=True)


def _word_links(
    steps: Iterable[Step], times: np.ndarray, silence: np.ndarray, gain: float, of_lm: float
) -> _Links:
    """Make pauses, fillers and garbage a part of the word before them, as HTK's `sp` is.

    Each path ends with the `gain`, of which `of_lm` is a language model's.
    """
    # At each boundary and state, the words that may have just ended and the nodes where they began.
    ending = defaultdict[tuple[int, int], dict[tuple[_Node, str], _Scores]](dict)
    links = _Links()
    for entry, state, before, start, end, weight, acoustic in sorted(steps, key=lambda s: s.start):
        if before == SENTENCE_START:
            ending[start, before][_FIRST, OPENING] = silence[start], 0, 0, 0, 0
        onward, pause = ending[end, state], weight * (entry.role not in (Role.WORD, Role.PAUSE))
        for (origin, word), so_far in ending[start, before].items():
            node = _Node(times[start], (start, before), word)
            if state == SENTENCE_END:
                links[origin, node] = so_far
                links[node, _LAST] = acoustic, weight + gain, weight + of_lm, 0, 0
                continue
            if entry.role is Role.WORD and entry.word not in WILDCARDS:
                links[origin, node], key = so_far, (node, entry.word)
                scores: _Scores = acoustic, weight, weight, 0, 0
            else:
                gap = acoustic, weight, weight - pause, pause, times[end] - times[start]
                key, scores = (origin, word), tuple(map(operator.add, so_far, gap))
            onward[key] = max(scores, onward.get(key, scores), key=lambda s: s[0] + s[1])
    return links
