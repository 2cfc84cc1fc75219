"""The best derivation of a sentence.

The stack graph forgets how it got anywhere, which is what lets its states merge. Trees come from
this weighted Earley chart, which runs only on finished sentences.
"""

import heapq
import itertools
from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from recognizer.grammar.model import Pause, Word
from recognizer.grammar.tree import Tree
from recognizer.predictor.productions import START, Production, Productions

Child = Tree | Word | Pause


class Token(NamedTuple):
    """One reading of the input between two positions, as a member of one word class."""

    start: int
    end: int
    leaf: Word | Pause
    word_class: int
    weight: float = 0.0


class _Edge(NamedTuple):
    """A production, read from `origin` as far as it has children."""

    production: Production
    origin: int
    children: tuple[Child, ...]
    weight: float


class ChartParser:
    """Finds trees for one grammar."""

    def __init__(self, productions: Productions) -> None:
        self._productions = productions
        self._empty_trees: dict[int, Tree] = {}
        for lhs, (_, production) in productions.empty.items():
            children = tuple(self._empty_trees[symbol] for symbol in production.rhs)
            self._empty_trees[lhs] = Tree(productions.rules[lhs], children)
        self._begun_by: dict[int, list[_Edge]] = defaultdict(list)
        self._left_corners: dict[int, set[int]] = defaultdict(set)
        for production in productions.all:
            for edge in self._skipping_empty(_Edge(production, 0, (), production.weight)):
                if len(edge.children) < len(production.rhs):
                    symbol = production.rhs[len(edge.children)]
                    self._begun_by[symbol].append(edge)
                    if symbol >= 0:
                        self._left_corners[production.lhs].add(symbol)

    def parse(self, tokens: Sequence[Token], length: int) -> tuple[Tree, float] | None:
        """Return the best tree over positions 0 to `length` and its weight, if there is one."""
        if length == 0:
            empty = self._productions.empty.get(START)
            return (self._empty_trees[START], empty[0]) if empty else None
        ending_at = defaultdict(list)
        for token in tokens:
            ending_at[token.end].append(token)
        waiting: dict[int, dict[int, list[_Edge]]] = {0: {}}
        predicted = {0: self._predict([START])}
        sentence = None
        for end in sorted(ending_at):
            waiting[end], sentence = self._fill(ending_at[end], waiting, predicted)
            predicted[end] = self._predict(list(waiting[end]))
        return sentence if length in ending_at else None

    def _fill(
        self,
        tokens: list[Token],
        waiting: dict[int, dict[int, list[_Edge]]],
        predicted: dict[int, set[int]],
    ) -> tuple[dict[int, list[_Edge]], tuple[Tree, float] | None]:
        """Build the edges that end where `tokens` do, best first so that the first one stands."""
        agenda: list[tuple[float, int, _Edge]] = []
        order = itertools.count()

        def advance(symbol: int, start: int, child: Child, weight: float) -> None:
            begun = [
                edge._replace(origin=start)
                for edge in self._begun_by.get(symbol, ())
                if edge.production.lhs in predicted.get(start, ())
            ]
            for production, origin, children, before in (
                *waiting.get(start, {}).get(symbol, ()),
                *begun,
            ):
                longer = _Edge(production, origin, (*children, child), before + weight)
                for edge in self._skipping_empty(longer):
                    heapq.heappush(agenda, (-edge.weight, next(order), edge))

        for token in tokens:
            advance(~token.word_class, token.start, token.leaf, token.weight)
        expecting = defaultdict(list)
        sentence = None
        seen = set()
        while agenda:
            edge = heapq.heappop(agenda)[2]
            lhs, left = edge.production.lhs, edge.production.rhs[len(edge.children) :]
            if (lhs, left, edge.origin) in seen:
                continue
            seen.add((lhs, left, edge.origin))
            if left:
                expecting[left[0]].append(edge)
                continue
            tree = Tree(self._productions.rules[lhs], edge.children)
            advance(lhs, edge.origin, tree, edge.weight)
            if lhs == START:
                sentence = (tree, edge.weight)
        return expecting, sentence

    def _skipping_empty(self, edge: _Edge) -> Iterator[_Edge]:
        yield edge
        for symbol in edge.production.rhs[len(edge.children) :]:
            if symbol not in self._empty_trees:
                return
            edge = edge._replace(
                children=(*edge.children, self._empty_trees[symbol]),
                weight=edge.weight + self._productions.empty[symbol][0],
            )
            yield edge

    def _predict(self, pending: list[int]) -> set[int]:
        predicted = set(pending)
        while pending:
            new = self._left_corners.get(pending.pop(), set()) - predicted
            predicted |= new
            pending += new
        return predicted
