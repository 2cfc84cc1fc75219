"""A grammar's language as a deterministic automaton over words, built from the parser's states.

Each sentence is one path, however many derivations it has. Weights, pauses and letter case are
ignored. A recursive grammar may have infinitely many states.
"""

import itertools
import math
from collections.abc import Collection, Iterable, Iterator, Mapping
from dataclasses import replace
from typing import NamedTuple

import networkx as nx

from recognizer.errors import GrammarError
from recognizer.grammar import Grammar, Word
from recognizer.predictor.chart import Token, tokens_of
from recognizer.predictor.productions import PAUSE_CLASS, START, Interned, Productions, grouped
from recognizer.predictor.stacks import StackGraph, Weights, keep_best
from recognizer.predictor.table import Table
from recognizer.runtime.text import fold

MOST_STATES = 50_000
MOST_WORDS = 10_000
_LONGEST_LISTED = 100  # words
_MOST_DERIVATIONS = 10  # for each sentence, before counting is given up


class _Phrase(NamedTuple):
    """A phrase that has begun: its list's class, its node, and the stacks after its end."""

    word_class: int
    node: int
    after: frozenset[tuple[int, float]]


class _State(NamedTuple):
    stacks: int | None
    phrases: frozenset[_Phrase]


class Prefixes:
    """Maps each prefix of a sentence to a parser state. State 0 is that of the empty prefix."""

    def __init__(self, productions: Productions) -> None:
        self.productions = productions
        self._stacks = StackGraph(Table(productions))
        self.budget = self._stacks.table.budget
        self._states: Interned[_State] = Interned([_State(0, frozenset())])

    def __len__(self) -> int:
        """Return the number of states met so far."""
        return len(self._states)

    def after(self, steps: Iterable[tuple[int, Token]]) -> int | None:
        """Return the state after any of these tokens, each read in its state, if one may follow."""
        tops: Weights = {}
        phrases = set()
        for state, token in steps:
            read = self._stacks.read(self._readers(state), token.word_class)
            if not (entry := self.productions.lists.get(token.word_class)):
                keep_best(tops, read.items(), 0.0)
                continue
            begun = [each for each in self._states[state].phrases if each[0] == token.word_class]
            begun += [_Phrase(token.word_class, 0, frozenset(read.items()))] * bool(read)
            for phrase in begun:
                if node := entry.listed.after(phrase.node, token.text):
                    if entry.listed.tree.is_end[node]:
                        keep_best(tops, phrase.after, 0.0)
                    if entry.listed.children(node):
                        phrases.add(phrase._replace(node=node))
        if not tops and not phrases:
            return None
        stacks = self._stacks.settle(tops)[0] if tops else None
        return self._states.number(_State(stacks, frozenset(phrases)))

    def read(self, state: int | None, spellings: Iterable[str]) -> int | None:
        """Return the state after a word with any of these spellings, if it may follow."""
        tokens = (t for each in spellings for t in tokens_of(self.productions, Word(each), 0, 0))
        return None if state is None else self.after((state, token) for token in tokens)

    def is_final(self, state: int) -> bool:
        stacks = self._states[state].stacks
        return stacks is not None and self._stacks.states[stacks].final > -math.inf

    def expected(self, state: int) -> tuple[list[str], bool]:
        """Return the words that may follow, and whether a pause may."""
        classes, lists = self.classes(state), self.productions.lists
        words = []
        for each in classes:
            words += [word for word, _ in self.productions.classes[each]]
            words += lists[each].listed.following(0) if each in lists else ()
        return words + self.continuations(state), PAUSE_CLASS in classes

    def classes(self, state: int) -> Collection[int]:
        """Return the word classes and lists that may follow."""
        return self._stacks.classes(self._readers(state))

    def continuations(self, state: int) -> list[str]:
        """Return the words with which the phrases that have begun go on."""
        lists, begun = self.productions.lists, sorted(p[:2] for p in self._states[state].phrases)
        return [word for each, node in begun for word in lists[each].listed.following(node)]

    def _readers(self, state: int) -> list[tuple[int, float]]:
        stacks = self._states[state].stacks
        return [] if stacks is None else self._stacks.readers(stacks)


class Language(Prefixes):
    """The set of a grammar's sentences, as an automaton. State 0 is the initial one.

    Its input symbols are indices into `groups`. A group lists the words that belong to exactly the
    same word classes. A word of a long list's longer phrases has a group to itself.
    """

    def __init__(self, grammar: Grammar) -> None:
        super().__init__(Productions(replace(grammar.without_pauses(), weight=0)))
        spellings = grouped((fold(word), word) for word in dict.fromkeys(self.productions.words()))
        self.groups: list[list[str]] = []
        self._spellings: list[list[str]] = []  # of each group's first word
        self._group_of: dict[str, int] = {}
        self._divide(spellings.values())
        self._groups_in = [
            self._groups(word for word, _ in words) for words in self.productions.classes
        ]
        for word_class, (_, listed, _) in self.productions.lists.items():
            self._groups_in[word_class] = self._groups(listed.following(0))
        self._targets: dict[int, dict[int, int | None]] = {}

    def readable(self, state: int) -> Mapping[int, int | None]:
        """Return the groups that may follow, each with its target if that is known yet."""
        if state not in self._targets:
            beginning = (self._groups_in[each] for each in self.classes(state))
            going_on = self._groups(self.continuations(state))
            self._targets[state] = dict.fromkeys(itertools.chain(*beginning, going_on))
        return self._targets[state]

    def target(self, state: int, group: int) -> int:
        """Return the state after a word of a readable group."""
        if (target := self.readable(state)[group]) is None:
            target = self._targets[state][group] = self.read(state, self._spellings[group])
            assert target is not None, "the group is readable"
        return target

    def count(self) -> int | None:
        """Return the number of sentences, or None if it is infinite."""
        if not self.productions.is_finite():
            return None
        state, successors = 0, nx.empty_graph(1, nx.DiGraph)
        most = MOST_STATES + sum(len(each.listed) for each in self.productions.lists.values())
        while state < len(self):  # It grows on the way.
            successors.add_edges_from((state, target) for _, target in self._arcs(state))
            state += 1
            if len(self) > most:
                raise GrammarError(
                    f"{self.productions.source}the sentences are finite, but counting them takes "
                    f"more than {MOST_STATES:,} parser states"
                )
        counts: dict[int, int] = {}
        for state in nx.dfs_postorder_nodes(successors, 0):
            longer = sum(len(words) * counts[target] for words, target in self._arcs(state))
            counts[state] = self.is_final(state) + longer
        return counts[0]

    def sentences(self) -> Iterator[tuple[str, ...]]:
        """Yield every sentence of a finite language."""
        source = self.productions.source
        if not self.productions.is_finite():
            raise GrammarError(f"{source}the grammar has infinitely many sentences")
        pending: list[tuple[tuple[str, ...], int]] = [((), 0)]
        while pending:
            prefix, state = pending.pop()
            if self.is_final(state):
                yield prefix
            if len(prefix) > MOST_WORDS:
                raise GrammarError(f"{source}a sentence has over {MOST_WORDS:,} words")
            arcs = self._arcs(state)
            pending += reversed([((*prefix, w), target) for words, target in arcs for w in words])

    def _arcs(self, state: int) -> list[tuple[list[str], int]]:
        return [(self.groups[g], self.target(state, g)) for g in self.readable(state)]

    def _groups(self, words: Iterable[str]) -> list[int]:
        return sorted(set(map(self._group_of.__getitem__, words)))

    def _divide(self, words: Iterable[list[str]]) -> None:
        """Put each word, given by all its spellings, into a group."""
        lists = (each.listed for each in self.productions.lists.values())
        joined = {each.vocabulary[at] for each in lists for at in each.tree.joined.tolist()}
        shared: dict[frozenset[int], int] = {}
        for spellings in words:
            group = len(self.groups)
            if joined.isdisjoint(spellings):
                homes = (c for each in spellings for c, _ in self.productions.classes_of(each))
                group = shared.setdefault(frozenset(homes), group)
            if group == len(self.groups):
                self.groups.append([])
                self._spellings.append(spellings)
            self.groups[group].append(spellings[0])
            self._group_of |= dict.fromkeys(spellings, group)


def size_if_small(productions: Productions, limit: int) -> float:
    """Count the sentences if there is no recursion and they are few and short, or return inf."""
    lists = {c: each.listed for c, each in productions.lists.items()}
    if max([*map(len, productions.classes), *map(len, lists.values())]) > limit:
        return math.inf
    texts: dict[int, set[tuple[str, ...]]] = {
        ~c: {(fold(w),) for w, _ in words} or {()} for c, words in enumerate(productions.classes)
    }
    texts |= {~c: {tuple(map(fold, p)) for p in listed.phrases()} for c, listed in lists.items()}
    sides = grouped((lhs, rhs) for lhs, rhs, _ in productions.all)
    users = ((s, lhs) for lhs, rhs, _ in productions.all for s in rhs if s >= 0)
    try:
        order = list(nx.topological_sort(nx.from_edgelist(users, nx.DiGraph)))
    except nx.NetworkXUnfeasible:
        return math.inf
    for lhs in order:
        texts[lhs] = set()
        for rhs in sides[lhs]:
            heads: set[tuple[str, ...]] = {()}
            for symbol in rhs:
                if len(heads) * len(texts[symbol]) > _MOST_DERIVATIONS * limit:
                    return math.inf
                heads = {head + tail for head in heads for tail in texts[symbol]}
                if max(map(len, heads)) > _LONGEST_LISTED:
                    return math.inf
            texts[lhs] |= heads
            if len(texts[lhs]) > limit:
                return math.inf
    return len(texts.get(START, ()))
