"""A Grammar as numbered productions over nonterminals and word classes, with log weights."""

import copy
import heapq
import itertools
import math
from collections import Counter, defaultdict
from collections.abc import Hashable, Iterable, Iterator
from functools import cached_property
from typing import Generic, NamedTuple, TypeVar

import networkx as nx

from recognizer.errors import GrammarError
from recognizer.grammar import Pause, Symbol, Word
from recognizer.grammar.analysis import reached, trim
from recognizer.grammar.model import Grammar, Rule
from recognizer.grammar.word_list import WordList

T = TypeVar("T", bound=Hashable)
V = TypeVar("V")

# Nonterminals count up from 0. The terminal for word class `c` is `~c`, a negative number.
START = 0
PAUSE_CLASS = 0
MOST_EMPTY_PARTS = 10_000
LARGE, MANY_USES = 100, 20  # productions and uses of a rule, for it to get a back-off arc

WordClass = tuple[tuple[str, float], ...]


class Interned(list[T], Generic[T]):
    """A list that gives each distinct value one number."""

    def __init__(self, first: Iterable[T] = ()) -> None:
        super().__init__(first)
        self._numbers = {value: number for number, value in enumerate(self)}

    def number(self, value: T) -> int:
        number = self._numbers.setdefault(value, len(self))
        if number == len(self):
            self.append(value)
        return number


def grouped(pairs: Iterable[tuple[T, V]]) -> defaultdict[T, list[V]]:
    """Return each key's values, in order."""
    groups = defaultdict(list)
    for key, value in pairs:
        groups[key].append(value)
    return groups


class Production(NamedTuple):
    lhs: int
    rhs: tuple[int, ...]
    weight: float


class ListedProduction(NamedTuple):
    """The productions of all of a long list's phrases, each with this weight."""

    lhs: int
    listed: WordList
    weight: float


def quantise(weight: float) -> float:
    """Round a log weight so that sums are exact, and equal stacks compare equal."""
    return round(weight * 2**20) / 2**20


class Productions:
    """A trimmed grammar. The one-word alternatives of a rule become one terminal, a word class.

    `classes` holds each class's words, weighted relative to its likeliest. `rules` has the Rule
    behind each nonterminal. `empty` maps each nullable nonterminal to the weight and the first
    production of its best empty derivation.

    A long list is one terminal too. Its class is empty, and a key of `lists`.
    """

    source = ""  # the file's name, as the prefix of an error message
    back_off: int | None = None  # a word class that nobody says; see `with_back_off_arcs`

    def __init__(self, grammar: Grammar) -> None:
        grammar = trim(grammar)
        self.source = f"{grammar.files[0]}: " if grammar.files else ""
        self.rules = [Rule("", (), helper=True), *grammar.rules.values()]
        self._nonterminals = {name: number for number, name in enumerate(grammar.rules, 1)}
        self._classes: Interned[WordClass | WordList] = Interned([()])
        self.lists: dict[int, ListedProduction] = {}
        starts = [
            self._nonterminals[name] for name in grammar.starts if grammar.rules[name].alternatives
        ]
        share = quantise(-grammar.weight * math.log(len(starts) or 1))
        self.all = [Production(START, (s,), share) for s in starts]
        for name, rule in grammar.rules.items():
            self._add_rule(self._nonterminals[name], rule, grammar.weight)
        self.classes = [() if isinstance(each, WordList) else each for each in self._classes]
        self.empty = empty_derivations(self.all)
        self.has_pause = any(~PAUSE_CLASS in production.rhs for production in self.all)
        self._check_empty_trees()

    @cached_property
    def audible(self) -> set[int]:
        """The nonterminals that can derive a terminal. Prosodic marks, for example, can't."""
        # Only nullable nonterminals are in doubt. The node -1 stands for every other symbol.
        nullable = self.empty
        uses = (p for p in self.all if p.lhs in nullable)
        users = ((s if s in nullable else -1, lhs) for lhs, rhs, _ in uses for s in rhs)
        silent = nullable.keys() - reached(nx.from_edgelist(users, nx.DiGraph), [-1])
        return {production.lhs for production in self.all} - silent

    @cached_property
    def is_self_embedding(self) -> bool:
        """Whether some mutually recursive rules have symbols both left and right of a use."""
        uses = list(_recursive_uses(self.all))
        left = {group for group, _, index in uses if index > 0}
        return any(group in left and index < len(p.rhs) - 1 for group, p, index in uses)

    def is_finite(self) -> bool:
        """Tell whether the language is finite: no rule derives itself together with a word."""
        heard = [
            Production(lhs, tuple(s for s in rhs if s < 0 or s in self.audible), weight)
            for lhs, rhs, weight in self.all
        ]
        return all(len(production.rhs) == 1 for _, production, _ in _recursive_uses(heard))

    def classes_of(self, word: str) -> list[tuple[int, float]]:
        """Return a word's classes with its weights, and the lists in whose phrases it stands."""
        lists = [(c, 0.0) for c, each in self.lists.items() if word in each.listed.numbers]
        return self._memberships.get(word, []) + lists

    def words(self) -> Iterator[str]:
        """Yield the words of all classes and lists. One that is in a list may come again."""
        return itertools.chain(self._memberships, *(e.listed.numbers for e in self.lists.values()))

    @cached_property
    def _memberships(self) -> dict[str, list[tuple[int, float]]]:
        classes = enumerate(self.classes)
        return grouped((word, (c, weight)) for c, words in classes for word, weight in words)

    def _check_empty_trees(self) -> None:
        """Refuse huge empty derivations, whose trees can double in size with each level."""
        sizes: dict[int, int] = {}
        for lhs, (_, production) in self.empty.items():
            sizes[lhs] = 1 + sum(sizes[symbol] for symbol in production.rhs)
            if sizes[lhs] > MOST_EMPTY_PARTS:
                rule = self.rules[lhs]
                place = f"{rule.position}: " if rule.position else self.source
                raise GrammarError(
                    f"{place}with its repeats and rules spelled out, this has over "
                    f"{MOST_EMPTY_PARTS:,} optional parts in a row"
                )

    def _add_rule(self, lhs: int, rule: Rule, scale: float) -> None:
        listed, alternatives = rule.listed, rule.unlisted
        total = sum(alternative.weight for alternative in alternatives) + len(listed or ())
        total = 1.0 if rule.is_absolute else total

        def share(weight: float) -> float:
            return quantise(scale * (math.log(weight) - math.log(total)))

        if listed:
            terminal = ~self._classes.number(listed)
            self.lists[~terminal] = ListedProduction(lhs, listed, share(1))
            self.all.append(Production(lhs, (terminal,), share(1)))
        words: dict[str, float] = {}
        for alternative in alternatives:
            weight = share(alternative.weight)
            symbols = alternative.symbols
            if len(symbols) == 1 and isinstance(word := symbols[0], Word):
                words[word.text] = max(weight, words.get(word.text, weight))
            else:
                self.all.append(Production(lhs, tuple(map(self._number, symbols)), weight))
        if words:
            best = max(words.values())
            terminal = ~self._classes.number(tuple((text, w - best) for text, w in words.items()))
            self.all.append(Production(lhs, (terminal,), best))

    def _number(self, symbol: Symbol) -> int:
        if isinstance(symbol, Word):
            return ~self._classes.number(((symbol.text, 0.0),))
        return ~PAUSE_CLASS if isinstance(symbol, Pause) else self._nonterminals[symbol.name]


def empty_derivations(productions: list[Production]) -> dict[int, tuple[float, Production]]:
    """Find the best empty derivations, children first (Knuth's generalisation of Dijkstra)."""
    waiting = [len(production.rhs) for production in productions]
    uses = grouped((symbol, number) for number, p in enumerate(productions) for symbol in p.rhs)
    agenda = sorted((-p.weight, number) for number, p in enumerate(productions) if not p.rhs)
    empty: dict[int, tuple[float, Production]] = {}
    while agenda:
        cost, number = heapq.heappop(agenda)
        lhs = productions[number].lhs
        if lhs in empty:
            continue
        empty[lhs] = (-cost, productions[number])
        for user in uses[lhs]:
            waiting[user] -= 1
            if not waiting[user]:
                _, rhs, weight = productions[user]
                heapq.heappush(agenda, (-weight - sum(empty[s][0] for s in rhs), user))
    return empty


def _recursive_uses(productions: list[Production]) -> Iterator[tuple[int, Production, int]]:
    """Yield each recursive use of a rule: its component, the production and the index there."""
    uses = [(p, index, s) for p in productions for index, s in enumerate(p.rhs) if s >= 0]
    # Most rules use no other, so they lie on no cycle and can stay out of the graph.
    users = {production.lhs for production, _, _ in uses}
    uses = [(production, index, used) for production, index, used in uses if used in users]
    graph = nx.from_edgelist(((production.lhs, used) for production, _, used in uses), nx.DiGraph)
    components = enumerate(nx.strongly_connected_components(graph))
    groups = {symbol: group for group, symbols in components for symbol in symbols}
    for production, index, used in uses:
        if groups[used] == groups[production.lhs]:
            yield groups[used], production, index


def with_back_off_arcs(productions: Productions) -> Productions:
    """Return productions of the same language and weights, in which `back_off` may be a class.

    In a back-off n-gram every word's rule leads into the rule of all words. Each state would repeat
    that rule's actions, so the table would be quadratic. Here the large rule first reads a terminal
    that nobody says, and all those states share the one state after it.
    """
    sizes = Counter(production.lhs for production in productions.all)
    large = {lhs for lhs, size in sizes.items() if size >= LARGE}
    uses = Counter(s for p in productions.all for s in p.rhs if s in large) if large else {}
    shared = {lhs for lhs, count in uses.items() if count >= MANY_USES}
    # A back-off chain is shared link by link, or a long one of small rules would be repeated.
    absolute = (p.rhs for p in productions.all if productions.rules[p.lhs].is_absolute)
    shared.update(rhs[0] for rhs in absolute if len(rhs) == 1 and rhs[0] >= 0)
    if not shared or not (shared := shared - _left_recursive(productions)):
        return productions
    changed = copy.copy(productions)
    changed.back_off = len(productions.classes)
    changed.all, inner = _divided(productions, shared, ~changed.back_off)
    changed.audible = productions.audible | inner
    return changed


def _divided(
    productions: Productions, shared: set[int], back_off: int
) -> tuple[list[Production], set[int]]:
    """Move each shared rule's productions to an inner rule. Return all, and the inner rules.

    What may be empty stays behind, so that no chain of back-offs is endless. Where one shared rule
    backs off to another, the first's inner rule backs off to the second's, and is no copy of it.
    """
    offset, own = len(productions.rules), grouped((p.lhs, p) for p in productions.all)
    inner: dict[int, list[Production]] = defaultdict(list)
    backing_off = nx.empty_graph(sorted(shared), nx.DiGraph)
    backing_off.add_edges_from(
        (rhs[0], lhs) for a in shared for lhs, rhs, _ in own[a] if _is_one_of(rhs, shared)
    )
    for rule in nx.topological_sort(backing_off):
        for lhs, rhs, weight in own.pop(rule):
            if _is_one_of(rhs, shared):
                own[lhs] += [Production(lhs, p.rhs, weight + p.weight) for p in own[rhs[0]]]
                if rhs[0] in inner:
                    inner[lhs].append(Production(offset + lhs, (back_off, offset + rhs[0]), weight))
            elif all(symbol in productions.empty for symbol in rhs):
                own[lhs].append(Production(lhs, rhs, weight))
            else:
                inner[lhs].append(Production(offset + lhs, rhs, weight))
    entries = [Production(lhs, (back_off, offset + lhs), 0.0) for lhs in inner]
    every = itertools.chain(*own.values(), *inner.values(), entries)
    return list(every), {offset + lhs for lhs in inner}


def _is_one_of(symbols: tuple[int, ...], rules: set[int]) -> bool:
    return len(symbols) == 1 and symbols[0] in rules


def _left_recursive(productions: Productions) -> set[int]:
    corners = []
    for lhs, rhs, weight in productions.all:
        empty = sum(1 for _ in itertools.takewhile(productions.empty.__contains__, rhs))
        corners.append(Production(lhs, rhs[: empty + 1], weight))
    return {production.lhs for _, production, _ in _recursive_uses(corners)}
