"""A weighted Earley parser, which finds a finished sentence's best tree, or all its derivations.

The graph-structured stack keeps no derivations, so that its states can merge. Trees therefore come
from this second parser.
"""

import functools
import itertools
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence, Set
from heapq import heappop, heappush
from types import MappingProxyType
from typing import Any, NamedTuple

import networkx as nx

from recognizer.errors import GrammarError
from recognizer.grammar import Pause, Word
from recognizer.grammar.analysis import reached
from recognizer.grammar.tree import Tree
from recognizer.predictor.productions import PAUSE_CLASS, START, Productions, empty_derivations

NO_PRODUCTION = -1

Child = Tree | Word | Pause
_Words = tuple[tuple[Child, ...], float]  # and their weight


class Token(NamedTuple):
    """A word or a pause between two input positions, as a member of one word class.

    A token may also be a whole tree of the nonterminal `A`. Its `word_class` is then `~A`.
    """

    start: int
    end: int
    leaf: Child
    word_class: int
    weight: float = 0.0

    @property
    def text(self) -> str:
        return self.leaf.text if isinstance(self.leaf, Word) else ""


def tokens_of(
    productions: Productions, leaf: Word | Pause, start: int, end: int, weight: float = 0.0
) -> list[Token]:
    """Return a token for each class of a word or a pause."""
    classes = productions.classes_of(leaf.text) if isinstance(leaf, Word) else [(PAUSE_CLASS, 0.0)]
    return [Token(start, end, leaf, word_class, own + weight) for word_class, own in classes]


class ForestNode(list[tuple["ForestNode", Any, int]]):
    """An item or a rule over one span, in a packed forest: the edges that build it, best first.

    An item's edge has the item before its last symbol, and that symbol's node or leaf. A rule's
    has a complete item, `NOTHING`, and the number of the production.
    """


NOTHING = ForestNode()


class _Item:
    """A dot after the same symbols, in numbered right-hand sides of one rule and one weight.

    It is taken earlier by the `gain` of passing over a rule, if `gaining` has that rule as empty.
    """

    def __init__(self, lhs: int, dot: int, sides: list[Any], gaining: dict[int, float]) -> None:
        self.lhs, self.dot, self.sides, self._gaining = lhs, dot, sides, gaining
        self.complete = tuple([number for number, rhs in sides if len(rhs) == dot])
        self.symbols = tuple({rhs[dot]: None for _, rhs in sides if len(rhs) > dot})
        self.rules = tuple([symbol for symbol in self.symbols if symbol >= 0])
        self.gain = sum(gaining.get(rule, 0.0) for rule in self.rules) if gaining else 0.0

    @functools.cached_property
    def steps(self) -> dict[int, "_Item"]:
        """The item after each symbol that may follow."""
        groups = defaultdict(list)
        for side in self.sides:
            if len(side[1]) > self.dot:
                groups[side[1][self.dot]].append(side)
        return {s: _Item(self.lhs, self.dot + 1, own, self._gaining) for s, own in groups.items()}


_Begun = tuple[_Item, int, ForestNode, float]  # with its origin, its node and its weight


class _Nullables:
    """The `empty` node and weight of each nullable nonterminal, where those `barred` may not be.

    `begun_by` has, for each symbol and left-hand side, the items that expect the symbol after
    nullable symbols alone.
    """

    def __init__(self, productions: Productions, roots: list[_Begun], barred: Set[int]) -> None:
        usable = [p for p in productions.all if p.lhs in productions.empty and p.lhs not in barred]
        best = empty_derivations(usable)
        self.empty = {lhs: (ForestNode(), weight) for lhs, (weight, _) in best.items()}
        self.begun_by: dict[int, dict[int, list[_Begun]]] = defaultdict(dict)
        pending = roots[::-1]
        while pending:
            item, _, node, weight = begun = pending.pop()
            for number in item.complete if item.lhs in best else ():
                edges = self.empty[item.lhs][0]
                at = 0 if productions.all[number] is best[item.lhs][1] else len(edges)
                edges.insert(at, (node, NOTHING, number))
            for symbol in item.symbols:
                self.begun_by[symbol].setdefault(item.lhs, []).append(begun)
                if symbol in best:
                    child, own = self.empty[symbol]
                    passed = ForestNode([(node, child, NO_PRODUCTION)])
                    pending.append((item.steps[symbol], 0, passed, weight + own))


class _Column(NamedTuple):
    """The items that end at one position, and the rules that may begin there."""

    waiting: list[_Begun]
    predicted: set[int]
    nullables: _Nullables


class ChartParser:
    """Parses with one grammar. It keeps only each node's best edge, or else up to `most_edges`."""

    def __init__(self, productions: Productions, most_edges: int = 0) -> None:
        self._productions, self._most_edges = productions, most_edges
        # Best first needs weights that never gain. Where some do, shorter spans go first.
        self._gains = any(production.weight > 0 for production in productions.all)
        gaining = {lhs: weight for lhs, (weight, _) in productions.empty.items() if weight > 0}
        sides = defaultdict(list)
        for number, (lhs, rhs, weight) in enumerate(productions.all):
            weight -= tag.cost if (tag := productions.rules[lhs].tag) else 0
            sides[lhs, weight, number if gaining else 0].append((number, rhs))
        roots = [(_Item(a, 0, own, gaining), 0, NOTHING, w) for (a, w, _), own in sides.items()]
        self._nullables = functools.cache(functools.partial(_Nullables, productions, roots))
        begun_by = self._nullables(frozenset()).begun_by
        corners = ((lhs, s) for s in begun_by if s >= 0 for lhs in begun_by[s])
        left_corners = nx.from_edgelist(corners, nx.DiGraph)
        self._predict = functools.lru_cache(1024)(functools.partial(reached, left_corners))

    def parse(self, tokens: Sequence[Token], length: int) -> tuple[Tree, float] | None:
        """Return the best tree over positions 0 to `length` and its weight, if there is one."""
        found = self.sentences(tokens).get(length)
        return (self.tree(found[0]), found[1]) if found else None

    def sentences(
        self,
        tokens: Sequence[Token],
        not_empty: Mapping[int, Set[int]] = MappingProxyType({}),
    ) -> dict[int, tuple[ForestNode, float]]:
        """Return the node and the best weight for each position at which a sentence ends.

        `not_empty` has, for some positions, the nonterminals that may not be empty there.
        """
        ending_at = defaultdict(list)
        for token in self._with_phrases(tokens):
            ending_at[token.end].append(token)
        nullables = self._nullables(not_empty.get(0, frozenset()))
        chart = {0: _Column([], self._predict(frozenset({START})), nullables)}
        sentences, steps = {0: nullables.empty.get(START)}, itertools.count()
        for end in sorted(ending_at):
            nullables = self._nullables(not_empty.get(end, frozenset()))
            waiting, sentences[end] = self._fill(chart, ending_at[end], nullables, steps)
            expected = frozenset([rule for begun in waiting for rule in begun[0].rules])
            chart[end] = _Column(waiting, self._predict(expected), nullables)
            if self._most_edges and next(steps) > self._most_edges:
                raise GrammarError(f"its parses have over {self._most_edges:,} parts; shorten it")
        return {end: sentence for end, sentence in sentences.items() if sentence}

    def tree(self, root: ForestNode) -> Tree:
        """Return the best tree of a rule's node."""
        nodes, found = [root], []
        for node in nodes:  # It grows on the way.
            before, children = node[0][0], []
            while before:
                before, child, _ = before[0]
                children.append(child)
            found.append((node, children[::-1]))
            nodes += [child for child in children if isinstance(child, ForestNode)]
        trees: dict[int, Tree] = {}
        for node, children in reversed(found):
            rule = self._productions.rules[self._productions.all[node[0][2]].lhs]
            trees[id(node)] = Tree(rule, tuple([trees.get(id(each), each) for each in children]))
        return trees[id(root)]

    def _with_phrases(self, tokens: Sequence[Token]) -> Iterator[Token]:
        """Replace the tokens of long lists' words by a tree for each phrase that they make."""
        lists, rules = self._productions.lists, self._productions.rules
        yield from (token for token in tokens if token.word_class not in lists)
        # The best words for each start and node, under the class and the end.
        begun: dict[tuple[int, int], dict[tuple[int, int], _Words]] = defaultdict(dict)
        for token in sorted((t for t in tokens if t.word_class in lists), key=lambda t: t.end):
            lhs, listed, own = lists[token.word_class]
            earlier = {(token.start, 0): ((), own), **begun[token.word_class, token.start]}
            for (start, node), (words, weight) in earlier.items():
                if child := listed.after(node, token.text):
                    longer = (*words, token.leaf), weight + token.weight
                    here = begun[token.word_class, token.end]
                    if (start, child) not in here or longer[1] > here[start, child][1]:
                        here[start, child] = longer
                        if listed.tree.is_end[child]:
                            tree = Tree(rules[lhs], longer[0])
                            yield Token(start, token.end, tree, ~lhs, longer[1])

    def _fill(
        self, chart: dict[int, _Column], tokens: list[Token], here: _Nullables, steps: Iterator[int]
    ) -> tuple[list[_Begun], tuple[ForestNode, float] | None]:
        """Complete the items that end where `tokens` do, best first, and of equals the earliest."""
        agenda: list[tuple[int, float, int, int, _Item, int, ForestNode, Any]] = []
        nodes: dict[tuple[_Item | int, int], ForestNode] = {}
        waiting, sentence, gains = [], None, self._gains

        def advance(symbol: int, start: int, child: ForestNode | Child, weight: float) -> None:
            items, predicted, nullables = chart[start]
            users = nullables.begun_by.get(symbol, {})
            if rules := users.keys() & predicted:
                items = items + [(i, start, n, w) for a in sorted(rules) for i, _, n, w in users[a]]
            for item, origin, node, own in items:
                if longer := item.steps.get(symbol):
                    rank = -origin * gains, -own - weight - longer.gain, next(steps), 0
                    heappush(agenda, (*rank, longer, origin, node, child))

        def if_new(key: tuple[_Item | int, int], edge: Any) -> ForestNode | None:
            if key not in nodes:
                return nodes.setdefault(key, ForestNode((edge,)))
            if self._most_edges:
                nodes[key].append(edge)
            return None

        for token in tokens:
            if token.start in chart:
                advance(~token.word_class, token.start, token.leaf, token.weight)
        while agenda:
            span, cost, step, _, item, origin, before, child = heappop(agenda)
            if not (node := if_new((item, origin), (before, child, NO_PRODUCTION))):
                continue
            weight = -cost - item.gain
            if item.symbols:
                waiting.append((item, origin, node, weight))
            for symbol in item.rules:
                if symbol in here.empty:
                    (child, own), longer = here.empty[symbol], item.steps[symbol]
                    rank = span, -own - weight - longer.gain, step, next(steps)
                    heappush(agenda, (*rank, longer, origin, node, child))
            for number in item.complete:
                if rule := if_new((item.lhs, origin), (node, NOTHING, number)):
                    advance(item.lhs, origin, rule, weight)
                    sentence = (rule, weight) if item.lhs == START else sentence
        return waiting, sentence
