"""The best derivation of a sentence.

The stack graph forgets how it got anywhere, which is what lets its states merge. Trees come from
this weighted Earley chart, which runs only on finished sentences.
"""

import functools
import heapq
import itertools
import math
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import NamedTuple

from recognizer.grammar.model import Pause, Word
from recognizer.grammar.tree import Tree
from recognizer.predictor.productions import START, Production, Productions

Child = Tree | Word | Pause


class Token(NamedTuple):
    """One reading of the input between two positions, as a member of one word class.

    A whole tree may be a token too. Its class is then the complement of its nonterminal.
    """

    start: int
    end: int
    leaf: Child
    word_class: int
    weight: float = 0.0


class _Edge(NamedTuple):
    """A production, read from `origin` as far as it has children."""

    production: Production
    origin: int
    children: tuple[Child, ...]
    weight: float


class _Empties:
    """The best empty derivations without the barred rules, and the edges that begin with them."""

    def __init__(self, productions: Productions, barred: frozenset[int]) -> None:
        self.best: dict[int, tuple[Tree, float]] = {}
        usable = [p for p in productions.all if p.lhs in productions.empty and p.lhs not in barred]
        improved = True
        while improved:
            improved = False
            for production in usable:
                *_, edge = self.skipping(_Edge(production, 0, (), production.weight))
                _, known = self.best.get(production.lhs, (None, -math.inf))
                if len(edge.children) == len(production.rhs) and edge.weight > known:
                    tree = Tree(productions.rules[production.lhs], edge.children)
                    self.best[production.lhs], improved = (tree, edge.weight), True
        self.begun_by: dict[int, list[_Edge]] = defaultdict(list)
        for production in productions.all:
            for edge in self.skipping(_Edge(production, 0, (), production.weight)):
                if len(edge.children) < len(production.rhs):
                    self.begun_by[production.rhs[len(edge.children)]].append(edge)

    def skipping(self, edge: _Edge) -> Iterator[_Edge]:
        """Yield an edge, and then again past each of the empty rules that come next."""
        yield edge
        for symbol in edge.production.rhs[len(edge.children) :]:
            if symbol not in self.best:
                return
            tree, weight = self.best[symbol]
            edge = _Edge(edge.production, edge.origin, (*edge.children, tree), edge.weight + weight)
            yield edge


class ChartParser:
    """Finds trees for one grammar."""

    def __init__(self, productions: Productions) -> None:
        self._productions = productions
        self._empties = functools.cache(functools.partial(_Empties, productions))
        self._predict = functools.lru_cache(1024)(self._left_closure)
        self._left_corners: dict[int, set[int]] = defaultdict(set)
        for symbol, edges in self._empties(frozenset()).begun_by.items():
            for edge in edges if symbol >= 0 else ():
                self._left_corners[edge.production.lhs].add(symbol)

    def parse(self, tokens: Sequence[Token], length: int) -> tuple[Tree, float] | None:
        """Return the best tree over positions 0 to `length` and its weight, if there is one."""
        return self.parse_prefixes(tokens, {}).get(length)

    def parse_prefixes(
        self, tokens: Sequence[Token], not_empty: Mapping[int, frozenset[int]]
    ) -> dict[int, tuple[Tree, float]]:
        """Return the best tree and its weight for each position at which a sentence ends.

        `not_empty` has, for some positions, the nonterminals that may not be empty there.
        """

        def empties(position: int) -> _Empties:
            return self._empties(not_empty.get(position, frozenset()))

        ending_at = defaultdict(list)
        for token in tokens:
            ending_at[token.end].append(token)
        waiting: dict[int, dict[int, list[_Edge]]] = {0: {}}
        predicted = {0: self._predict(frozenset({START}))}
        sentences = {0: empties(0).best.get(START)}
        for end in sorted(ending_at):
            waiting[end], sentences[end] = self._fill(ending_at[end], waiting, predicted, empties)
            predicted[end] = self._predict(frozenset(waiting[end]))
        return {end: sentence for end, sentence in sentences.items() if sentence}

    def _fill(
        self,
        tokens: list[Token],
        waiting: dict[int, dict[int, list[_Edge]]],
        predicted: dict[int, set[int]],
        empties: Callable[[int], _Empties],
    ) -> tuple[dict[int, list[_Edge]], tuple[Tree, float] | None]:
        """Build the edges that end where `tokens` do, best first so that the first one stands."""
        agenda: list[tuple[float, int, _Edge]] = []
        order = itertools.count()
        skipping = empties(tokens[0].end).skipping

        def advance(symbol: int, start: int, child: Child, weight: float) -> None:
            expected = predicted.get(start, ())
            begun = [
                (production, start, children, before)
                for production, _, children, before in empties(start).begun_by.get(symbol, ())
                if production.lhs in expected
            ]
            for production, origin, children, before in (
                *waiting.get(start, {}).get(symbol, ()),
                *begun,
            ):
                longer = _Edge(production, origin, (*children, child), before + weight)
                for edge in skipping(longer):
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

    def _left_closure(self, symbols: frozenset[int]) -> set[int]:
        predicted, pending = set(symbols), list(symbols)
        while pending:
            new = self._left_corners.get(pending.pop(), set()) - predicted
            predicted |= new
            pending += new
        return predicted
