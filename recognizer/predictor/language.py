"""All of a grammar's sentences, each once however many derivations it has, and their number.

Sentences that differ only in pauses or letter case are one. Parser states, read word by word,
form a deterministic automaton, so that each sentence is one path.
"""

import math
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace

import networkx as nx

from recognizer.errors import GrammarError
from recognizer.grammar import Alternative, Grammar, Pause
from recognizer.predictor.productions import Productions
from recognizer.predictor.stacks import StackGraph, Weights
from recognizer.predictor.table import Table
from recognizer.text import fold

MOST_STATES = 50_000


class UnweightedProductions(Productions):
    """Productions whose weights are all equal, so that weights keep no parser states apart."""

    def __init__(self, grammar: Grammar) -> None:
        super().__init__(grammar)
        self.all = [production._replace(weight=0.0) for production in self.all]
        self.empty = {lhs: (0.0, production) for lhs, (_, production) in self.empty.items()}


class Language:
    """The set of a grammar's sentences."""

    def __init__(self, grammar: Grammar) -> None:
        self._name = f"{grammar.files[0]}: " if grammar.files else ""
        self._productions = UnweightedProductions(_without_pauses(grammar))
        self._stacks = StackGraph(Table(self._productions))
        self._groups = _word_groups(self._productions)
        self._arcs: dict[int, list[tuple[list[str], int]]] = {}

    def is_finite(self) -> bool:
        """Tell whether no rule can derive itself together with a word."""
        productions = self._productions.all
        calls = nx.DiGraph((p.lhs, max(symbol, -1)) for p in productions for symbol in p.rhs)
        audible = nx.ancestors(calls, -1) if -1 in calls else set()
        cycle = {
            a: n for n, rules in enumerate(nx.strongly_connected_components(calls)) for a in rules
        }
        for lhs, rhs, _ in productions:
            heard = [symbol for symbol in rhs if symbol < 0 or symbol in audible]
            if len(heard) > 1 and any(cycle.get(s) == cycle[lhs] for s in heard if s >= 0):
                return False
        return True

    def count(self) -> int | None:
        """Return the number of sentences, or None if it is infinite."""
        if not self.is_finite():
            return None
        counts: dict[int, int] = {}
        pending = [0]
        while pending:
            state = pending[-1]
            arcs = self._arcs_from(state)
            if uncounted := [target for _, target in arcs if target not in counts]:
                pending += uncounted
            else:
                longer = sum(len(words) * counts[target] for words, target in arcs)
                counts[pending.pop()] = self._is_final(state) + longer
            if len(self._stacks.states) > MOST_STATES:
                raise GrammarError(
                    f"{self._name}the sentences are finite, but counting them takes more than "
                    f"{MOST_STATES:,} parser states"
                )
        return counts[0]

    def sentences(self) -> Iterator[tuple[str, ...]]:
        """Yield every sentence of a finite language."""
        if not self.is_finite():
            raise GrammarError(f"{self._name}the grammar has infinitely many sentences")
        pending: list[tuple[tuple[str, ...], int]] = [((), 0)]
        while pending:
            prefix, state = pending.pop()
            if self._is_final(state):
                yield prefix
            arcs = self._arcs_from(state)
            pending += reversed([((*prefix, w), target) for words, target in arcs for w in words])

    def _is_final(self, state: int) -> bool:
        return self._stacks.states[state].final > -math.inf

    def _arcs_from(self, state: int) -> list[tuple[list[str], int]]:
        if state not in self._arcs:
            stacks = self._stacks
            tops = stacks.states[state].tops
            after: dict[tuple[int, ...], Weights] = defaultdict(dict)
            words = {}
            for word_class in stacks.classes(tops):
                for classes, members in self._groups[word_class]:
                    after[classes] |= stacks.read(tops, word_class)
                    words[classes] = members
            self._arcs[state] = [(words[key], stacks.settle(after[key])[0]) for key in after]
        return self._arcs[state]


def _word_groups(productions: Productions) -> dict[int, list[tuple[tuple[int, ...], list[str]]]]:
    """Divide each class into groups of words that belong to just the same classes."""
    spellings: dict[str, str] = {}
    homes = defaultdict(list)
    for number, words in enumerate(productions.classes):
        for word, _ in words:
            homes[spellings.setdefault(fold(word), word)].append(number)
    members = defaultdict(list)
    for word, numbers in homes.items():
        members[tuple(dict.fromkeys(numbers))].append(word)
    groups = defaultdict(list)
    for classes, group in members.items():
        for number in classes:
            groups[number].append((classes, group))
    return groups


def _without_pauses(grammar: Grammar) -> Grammar:
    def spoken(alternative: Alternative) -> Alternative:
        return replace(alternative, symbols=tuple(s for s in alternative.symbols if s != Pause()))

    rules = {
        name: replace(rule, alternatives=tuple(map(spoken, rule.alternatives)))
        for name, rule in grammar.rules.items()
    }
    return replace(grammar, rules=rules)
