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

    `language` is all of its score but the acoustics. Of that, `grammar` is the grammar's and any
    language model's, `insertion` the word cost's and `pause` the pauses'. Rescoring gave the rest.
    """

    start: int
    end: int
    word: str
    acoustic: float
    language: float
    grammar: float = 0.0
    insertion: float = 0.0
    pause: float = 0.0
    gap: float = 0.0


class WordGraph(NamedTuple):
    """Each node's time in seconds, and the links. They lead from node 0 up to the last."""

    times: list[float]
    links: list[Link]


class _Node(NamedTuple):
    time: float
    place: Hashable
    word: str  # that enters it


_Scores = tuple[float, ...]  # the fields of a link, from `acoustic` on
_Links = dict[tuple[_Node, _Node], _Scores]


def word_graph(turn: Turn, result: Result, width: float | None = None) -> WordGraph:
    """Return a result's sentences, and the paths within `width` of the search's best.

    The best path is the first hypothesis. The result must have one.
    """
    decoder = turn.decoder
    frames, (lattice, fluent) = turn.frames, decoder.fluent(turn)
    first, last = _Node(result.start, None, ""), _Node(result.end, None, CLOSING)
    silence, times = silence_before(lattice.hmms, lattice.emissions), frames.times
    best, links, gains = result.hypotheses[0], _Links(), []
    insertion = -decoder.model.tuning.word_cost
    for each in result.hypotheses:
        curve = [(first.time, 0.0)]
        for found in fluent:
            sounds_same = abs(found.scores.acoustic - each.scores.acoustic) < _LEAD
            if sounds_same and found.path.steps and _has_words_of(found, each):
                gained = each.score - found.path.score
                gains.append((gained, gained - each.scores.rescoring))
                curve[1:] = _acoustic_curve(found.path.steps, times, silence)
        curve.append((last.time, each.scores.acoustic))
        score = min(each.score, best.score - _LEAD * (each is not best))
        for pair, scores in _own_path(each, score, insertion, curve, first, last):
            links.setdefault(pair, scores)
    if fluent:
        # The other sentences fare as the worst that was rescored, and stay below the best.
        room = (best.score - c.path.score - _LEAD * (not _has_words_of(c, best)) for c in fluent)
        worst, without_lm = np.min(gains or [(0.0, 0.0)], axis=0)
        closing = (gain := min(worst, *room)), (gain - without_lm) * bool(decoder.options.lm)
        width = _WIDTH * decoder.searcher.beam if width is None else width
        floor = max(each.path.score for each in fluent) - width
        steps = joined_steps(lattice, decoder.model.phonemes, floor)
        times = times.clip(first.time, last.time)
        links |= _word_links(steps, times, silence, insertion, closing, first, last)
    return _numbered(links, first, last)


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
    said: Hypothesis,
    score: float,
    insertion: float,
    curve: list[tuple[float, float]],
    first: _Node,
    last: _Node,
) -> Iterator[tuple[tuple[_Node, _Node], _Scores]]:
    """Share a sentence's acoustic score by a curve. All but the word cost is on the last link."""
    words = (OPENING, *(word.word for word in said.words))
    ends = [*(w.start for w in said.words), max((w.end for w in said.words), default=first.time)]
    # A correction that was said after the sentence stands in its place there, with no length.
    times = np.minimum.accumulate(ends[::-1])[::-1].clip(first.time, last.time)
    so_far = np.interp(times, [time for time, _ in curve], [heard for _, heard in curve]).round(4)
    # Sentences share their nodes for as long as they agree.
    nodes = [
        first,
        *(_Node(t, (words[:n], so_far[n]), words[n]) for n, t in enumerate(times)),
        last,
    ]
    heard = np.diff([0.0, *so_far, said.scores.acoustic])
    gaps = (times[1:] - [word.end for word in said.words]).clip(0, np.diff(times))
    inserted, parts = insertion * len(said.words), said.scores
    language, grammar = score - parts.acoustic, parts.grammar + parts.rescoring
    scores = [
        (heard[0], 0, 0, 0, 0, 0),
        *((a, insertion, 0, insertion, 0, gap) for a, gap in zip(heard[1:], gaps, strict=False)),
        (heard[-1], language - inserted, grammar - inserted, 0, parts.pause, 0),
    ]
    return zip(itertools.pairwise(nodes), scores, strict=True)


def _word_links(
    steps: Iterable[Step],
    times: np.ndarray,
    silence: np.ndarray,
    insertion: float,
    closing: tuple[float, float],
    first: _Node,
    last: _Node,
) -> _Links:
    """Make pauses, fillers and garbage a part of the word before them, as HTK's `sp` is.

    The last links get `closing`: what stands for rescoring, and a language model's share of that.
    """
    # At each boundary and state, the words that may have just ended and the nodes where they began.
    ending = defaultdict[tuple[int, int], dict[tuple[_Node, str], _Scores]](dict)
    links = _Links()
    for entry, state, before, start, end, weight, acoustic in sorted(steps, key=lambda s: s.start):
        if before == SENTENCE_START:
            ending[start, before][first, OPENING] = silence[start], 0, 0, 0, 0, 0
        is_word = entry.role is Role.WORD and entry.word not in WILDCARDS
        pause = weight * (entry.role not in (Role.WORD, Role.PAUSE))
        onward, gap = ending[end, state], times[end] - times[start]
        for (origin, word), so_far in ending[start, before].items():
            node = _Node(times[start], (start, before), word)
            if state == SENTENCE_END:
                links[origin, node] = so_far
                links[node, last] = acoustic, weight + closing[0], weight + closing[1], 0, 0, 0
                continue
            if is_word:
                links[origin, node], key = so_far, (node, entry.word)
                scores: _Scores = acoustic, weight, weight - insertion, insertion, 0, 0
            else:
                added = acoustic, weight, weight - pause, 0, pause, gap
                key, scores = (origin, word), tuple(map(operator.add, so_far, added))
            onward[key] = max(scores, onward.get(key, scores), key=lambda s: s[0] + s[1])
    return links


def _numbered(links: _Links, first: _Node, last: _Node) -> WordGraph:
    """Number the nodes by time. Those of one time are already in the order of their links."""
    inner = dict.fromkeys(end for _, end in links if end != last)
    nodes = [first, *sorted(inner, key=lambda node: node.time), last]
    number = {node: index for index, node in enumerate(nodes)}
    found = (Link(number[a], number[b], b.word, *map(float, s)) for (a, b), s in links.items())
    return WordGraph([float(node.time) for node in nodes], sorted(found))
