"""Packed forests of all derivations, and inside and outside passes over many of them at once.

Nodes are taken in levels, each of which needs only those below it. Empty and unit rules can make
cycles within a level. Newton's method gives their inside sums, and a linear system the outside.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import connected_components
from scipy.sparse.linalg import spsolve

from recognizer.grammar import Alternative, Grammar, Pause, Reference, Rule, Word
from recognizer.predictor.chart import NOTHING, ChartParser, ForestNode, tokens_of
from recognizer.predictor.productions import Production, Productions
from recognizer.runtime.text import fold

MOST_EDGES = 2_000_000  # for one sentence
START = ""  # the rule whose alternatives are the start rules

_MOST_NEWTON_STEPS = 60
_TOLERANCE = 1e-10
_RIDGE = 1e-12  # keeps a cycle solvable whose derivations barely end


class Forest(NamedTuple):
    """Edges that each build the node `head` from two others, and may complete an `alternative`.

    Node 0 stands for a word or for nothing, and has no edges. Node 1 is the sentence.
    """

    head: np.ndarray
    left: np.ndarray
    right: np.ndarray
    alternative: np.ndarray

    @property
    def nodes(self) -> int:
        return int(self.head[-1]) + 1

    @property
    def is_ambiguous(self) -> bool:
        return len(self.head) >= self.nodes


class ForestParser(Productions):
    """Parses with a production for each of the `alternatives`, which come with their rules' names.

    Words are folded. Pauses count as empty, since texts seldom show them.
    """

    def __init__(self, grammar: Grammar) -> None:
        self.alternatives: list[tuple[str, Alternative]] = []
        super().__init__(grammar)
        starts = (self.rules[rhs[0]].name for lhs, rhs, _ in self.all if not lhs)
        self.alternatives[:0] = [(START, Alternative((Reference(name),))) for name in starts]
        self._chart = ChartParser(self, MOST_EDGES)

    def parse(self, words: Sequence[str]) -> Forest | None:
        """Return the forest of some folded words, if they are a sentence."""
        tokens = [t for at, w in enumerate(words) for t in tokens_of(self, Word(w), at, at + 1)]
        found = self._chart.sentences(tokens).get(len(words))
        return _packed(found[0]) if found else None

    def _add_rule(self, lhs: int, rule: Rule, scale: float) -> None:
        for each in rule.spelled_out():
            symbols = (Word(fold(s.text)) if isinstance(s, Word) else s for s in each.symbols)
            rhs = tuple(self._number(s) for s in symbols if not isinstance(s, Pause))
            self.all.append(Production(lhs, rhs, 0.0))
            self.alternatives.append((rule.name, each))


def _packed(sentence: ForestNode) -> Forest:
    """Number the nodes that are a part of the sentence."""
    numbers, nodes, edges = {id(NOTHING): 0, id(sentence): 1}, [sentence], []
    for head, node in enumerate(nodes, 1):  # It grows on the way.
        for left, right, alternative in node:
            for part in (left, right):
                if id(part) not in numbers and isinstance(part, ForestNode):
                    numbers[id(part)] = len(numbers)
                    nodes.append(part)
            edges.append((head, numbers[id(left)], numbers.get(id(right), 0), alternative))
    return Forest(*np.array(edges, np.int32).T)


class _Level(NamedTuple):
    """Edges in the order of their heads. The edges of `nodes[n]` begin at `first[n]`."""

    nodes: np.ndarray
    first: np.ndarray
    row: np.ndarray  # of each edge's head, in `nodes`
    parts: np.ndarray  # each edge's two nodes
    alternative: np.ndarray
    in_cycle: np.ndarray  # which of the parts are of this level too
    exclusive: np.ndarray  # the edges that count only if they are their head's best


class Corpus:
    """Parsed sentences. The methods take the log probability of each of the alternatives.

    Of a rule's `exclusive` alternatives only the best counts, as a listed n-gram excludes back-off.
    """

    def __init__(self, forests: Sequence[Forest], exclusive: np.ndarray | None = None) -> None:
        offsets = np.cumsum([0, *(forest.nodes - 1 for forest in forests)])
        self._roots, self._size = offsets[:-1] + 1, int(offsets[-1]) + 1
        head, left, right, alternative = map(np.concatenate, zip(*forests, strict=True))
        alone = np.isin(alternative, [] if exclusive is None else np.flatnonzero(exclusive))
        shift = np.repeat(offsets[:-1], [len(forest.head) for forest in forests])
        head, parts = head + shift, np.stack([left, right], axis=1)
        parts = np.where(parts, parts + shift[:, None], 0)
        heights = _heights(head, parts, self._size)
        order = np.argsort(heights[head], kind="stable")
        self._levels = []
        for edges in np.split(order, np.flatnonzero(np.diff(heights[head[order]])) + 1):
            nodes, first, row = np.unique(head[edges], return_index=True, return_inverse=True)
            in_cycle = heights[parts[edges]] == heights[nodes[0]]
            own = parts[edges], alternative[edges], in_cycle, alone[edges]
            self._levels.append(_Level(nodes, first, row, *own))

    def log_probabilities(self, weights: np.ndarray) -> np.ndarray:
        """Return each sentence's log probability, summed over its derivations."""
        return self._inside(weights)[0][self._roots]

    def expected_counts(self, weights: np.ndarray, times: np.ndarray) -> tuple[np.ndarray, float]:
        """Return expected uses and the log likelihood, for sentences with the counts `times`."""
        inside, shares = self._inside(weights)
        visits, counts = np.zeros(self._size), np.zeros(len(weights) + 1)
        visits[self._roots] = times
        for level, share in zip(reversed(self._levels), reversed(shares), strict=True):
            own = visits[level.nodes]
            if level.in_cycle.any():
                own = np.maximum(spsolve(_feedback(level, share).T, own), 0)
            uses = own[level.row] * share
            np.add.at(visits, level.parts.ravel(), np.repeat(uses, 2))
            np.add.at(counts, level.alternative, uses)
        return counts[:-1], float(times @ inside[self._roots])

    def _inside(self, weights: np.ndarray) -> tuple[np.ndarray, list[np.ndarray]]:
        """Return each node's log probability, and each edge's share of its head's, by level."""
        weights = np.append(weights, 0.0)  # for the edges that complete no alternative
        inside, shares = np.full(self._size, -np.inf), []
        inside[0] = 0.0
        for level in self._levels:
            if level.in_cycle.any():
                _solve_cycles(level, weights, inside)
            scores, inside[level.nodes] = _sums(level, weights, inside)
            shares.append(np.exp(scores - inside[level.nodes][level.row]))
        return inside, shares


def _sums(level: _Level, weights: np.ndarray, inside: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return the log probability of each edge, and of each node."""
    scores = inside[level.parts[:, 0]] + inside[level.parts[:, 1]] + weights[level.alternative]
    if level.exclusive.any():
        beaten = level.exclusive.copy()
        beaten[np.lexsort((level.alternative, -scores, level.row))[level.first]] = False
        scores[beaten] = -np.inf
    return scores, np.logaddexp.reduceat(scores, level.first)


def _solve_cycles(level: _Level, weights: np.ndarray, inside: np.ndarray) -> None:
    """Raise a level's sums to their least fixed point. They are convex, so no step passes it."""
    while np.isinf(inside[level.nodes]).any():
        inside[level.nodes] = _sums(level, weights, inside)[1]
    for _ in range(_MOST_NEWTON_STEPS):
        scores, sums = _sums(level, weights, inside)
        if (gain := sums - inside[level.nodes]).max() < _TOLERANCE:
            return
        inside[level.nodes] += spsolve(_feedback(level, np.exp(scores - sums[level.row])), gain)


def _feedback(level: _Level, share: np.ndarray) -> sparse.csr_array:
    """Return the identity less the derivative of a level's log sums by themselves."""
    edge, side = np.nonzero(level.in_cycle)
    columns, size = np.searchsorted(level.nodes, level.parts[edge, side]), len(level.nodes)
    derivative = sparse.csr_array((share[edge], (level.row[edge], columns)), (size, size))
    return (1 + _RIDGE) * sparse.eye_array(size, format="csr") - derivative


def _heights(head: np.ndarray, parts: np.ndarray, size: int) -> np.ndarray:
    """Return the length of the longest way down from each node. A cycle counts as one node."""
    below, above = parts.ravel(), np.repeat(head, 2)
    graph = sparse.csr_array((np.ones(len(below), bool), (below, above)), (size, size))
    count, cycle = connected_components(graph, connection="strong")
    below, above = cycle[below], cycle[above]
    leaves = below != above
    users = sparse.csr_array((leaves[leaves], (below[leaves], above[leaves])), (count, count))
    waiting, heights = np.bincount(users.indices, minlength=count), np.zeros(count, int)
    ready, height = np.flatnonzero(waiting == 0), 0
    while len(ready):
        heights[ready], height = height, height + 1
        freed, times = np.unique(users[ready].indices, return_counts=True)
        waiting[freed] -= times
        ready = freed[waiting[freed] == 0]
    return heights[cycle]
