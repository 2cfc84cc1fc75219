"""A word graph that agrees with a result, in the shape that n-gram tools need.

The search's graph has fluent sentences alone, scored before prosody and the rescorers. Here the
listed sentences get their final scores, and those with repairs or asides get paths of their own.
Every link is a word that a language model could know, and one word alone enters each node.
"""

import itertools
import math
from collections import defaultdict
from collections.abc import Collection, Hashable, Iterator
from typing import NamedTuple

import networkx as nx

from recognizer.decoding.word_graph import CLOSING, OPENING, Link, WordGraph
from recognizer.predictor.roles import GARBAGE, PAUSE
from recognizer.results import Hypothesis, Result

Sentence = tuple[str, ...]  # from OPENING to CLOSING

_LEAD = 0.02  # of the best path, so that rounding can't put a homophone before it
_ROUNDING = 0.005


class _Node(NamedTuple):
    """`words` have led here, unless they begin none of the sentences that are kept apart."""

    time: float
    place: Hashable
    word: str
    words: Sentence | None = None


class _Link(NamedTuple):
    start: _Node
    end: _Node
    acoustic: float
    language: float


def result_graph(searched: WordGraph | None, result: Result) -> WordGraph:
    """Return a graph whose best path is the first hypothesis. The result must have one."""
    graph = without_pauses(searched) if searched else WordGraph([result.start, result.end], [])
    listed = {(OPENING, *(w.word for w in h.words), CLOSING): h for h in result.hypotheses}
    found = _best_paths(_split(graph, listed))
    # A sentence with a repair may also be in the graph, as a worse reading of the same speech.
    fluent = {
        words: each.score - found[words][0]
        for words, each in listed.items()
        if words in found and abs(found[words][1] - each.scores.acoustic) < _LEAD
    }
    best, second = next(iter(listed)), result.hypotheses[0].score - _LEAD
    scores = {w: each.score if w == best else min(each.score, second) for w, each in listed.items()}
    # The other sentences were not rescored, so they fare as the worst that was.
    others = min([*fluent.values()] or [0.0])
    others = min(others, second - found.get(None, (-math.inf,))[0])
    added = {words: scores[words] - found[words][0] for words in listed if words in found}
    added |= {words: min(others, added[words] - _LEAD) for words in added.keys() - fluent.keys()}
    apart = {words: each for words, each in added.items() if abs(each - others) > _ROUNDING}
    links = [
        link._replace(language=link.language + apart.get(link.end.words or (), others))
        if link.end.word == CLOSING
        else link
        for link in _split(graph, apart)
    ]
    for words, each in listed.items():
        links += [] if words in fluent else _own_path(each, words, scores[words], graph)
    return _numbered(links)


def without_pauses(graph: WordGraph) -> WordGraph:
    """Make pauses, fillers and garbage a part of the word before them, as HTK's `sp` is."""
    # For each node, the best scores of the ways to later nodes that pass no word.
    onward = [{node: (0.0, 0.0)} for node in range(len(graph.times))]
    words: dict[tuple[int, int, str], tuple[float, float]] = {}
    for start, end, word, acoustic, language in sorted(graph.links, reverse=True):
        for last, (more_acoustic, more_language) in onward[end].items():
            scores = acoustic + more_acoustic, language + more_language
            if word in (PAUSE, GARBAGE):
                onward[start][last] = max(scores, onward[start].get(last, scores), key=sum)
            else:
                key = start, last, word
                words[key] = max(scores, words.get(key, scores), key=sum)
    return WordGraph(graph.times, sorted(Link(*key, *scores) for key, scores in words.items()))


def _split(graph: WordGraph, apart: Collection[Sentence]) -> Iterator[_Link]:
    """Copy each node for each word that enters it, and each beginning of a sentence kept apart."""
    beginnings = {words[:length] for words in apart for length in range(1, len(words) + 1)}
    copies: defaultdict[int, dict[_Node, None]] = defaultdict(dict)
    copies[0][_first(graph)] = None
    for link in graph.links:
        for start in copies[link.start]:
            words = None if start.words is None else (*start.words, link.word)
            words = words if words in beginnings else None
            end = _Node(graph.times[link.end], link.end, link.word, words)
            copies[link.end][end] = None
            yield _Link(start, end, link.acoustic, link.language)


def _first(graph: WordGraph) -> _Node:
    return _Node(graph.times[0], 0, "", ())


def _best_paths(links: Iterator[_Link]) -> dict[Sentence | None, tuple[float, float]]:
    """Return the best score and its acoustic part for each sentence kept apart, and the rest."""
    best: dict[_Node, tuple[float, float]] = {}
    for start, end, acoustic, language in links:
        score, heard = best.get(start, (0.0, 0.0))
        offer = score + acoustic + language, heard + acoustic
        best[end] = max(offer, best.get(end, offer))
    return {node.words: scores for node, scores in best.items() if node.word == CLOSING}


def _own_path(said: Hypothesis, words: Sentence, score: float, graph: WordGraph) -> list[_Link]:
    """Share a hypothesis's acoustic score by time. The rest of its score goes on the last link."""
    first, last = graph.times[0], graph.times[-1]
    ends = [*(word.start for word in said.words), max((w.end for w in said.words), default=first)]
    # A correction that was said after the sentence stands in its place there, with no length.
    times = [*itertools.accumulate([last, *reversed(ends)], min)][::-1]
    nodes = [_Node(max(first, t), (words, n), words[n]) for n, t in enumerate(times)]
    rate, rest = said.scores.acoustic / (last - first), score - said.scores.acoustic
    return [
        _Link(start, end, rate * (end.time - start.time), rest * (end.word == CLOSING))
        for start, end in itertools.pairwise([_first(graph), *nodes])
    ]


def _numbered(links: list[_Link]) -> WordGraph:
    """Join the ends into one node, drop what doesn't lead there, and number the rest by time."""
    last = _Node(max(link.end.time for link in links), None, CLOSING)
    links = [link._replace(end=last) if link.end.word == CLOSING else link for link in links]
    joined = nx.from_edgelist((link[:2] for link in links), nx.DiGraph)
    alive = nx.ancestors(joined, last) | {last}
    ordered = sorted((n for n in nx.topological_sort(joined) if n in alive), key=lambda n: n.time)
    number = {node: index for index, node in enumerate(ordered)}
    kept = (Link(number[a], number[b], b.word, *scores) for a, b, *scores in links if b in alive)
    return WordGraph([node.time for node in ordered], sorted(kept))
