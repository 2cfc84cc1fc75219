"""A deterministic automaton over words, built on demand from the parser's states.

Each sentence is one path. Weights, pauses and letter case are ignored. A recursive grammar may have
infinitely many states.
"""

import math
from collections import defaultdict
from collections.abc import Collection

from recognizer.grammar import Grammar
from recognizer.predictor.productions import Productions
from recognizer.predictor.stacks import StackGraph, Top, Weights
from recognizer.predictor.table import Table
from recognizer.runtime.text import fold


class UnweightedProductions(Productions):
    """Productions with all weights zero, so that states that differ only in weight merge."""

    def __init__(self, grammar: Grammar) -> None:
        super().__init__(grammar)
        self.all = [production._replace(weight=0.0) for production in self.all]
        self.empty = {lhs: (0.0, production) for lhs, (_, production) in self.empty.items()}


class WordAutomaton:
    """The automaton of one grammar. State 0 is the initial one.

    Its input symbols are indices into `groups`. A group lists the words that belong to exactly the
    same word classes.
    """

    def __init__(self, grammar: Grammar) -> None:
        self.productions = UnweightedProductions(grammar.with_pauses_as())
        self._stacks = StackGraph(Table(self.productions))
        self.budget = self._stacks.table.budget
        grouped = _by_classes(self.productions)
        self.groups, self._classes_of = list(grouped.values()), list(grouped)
        self._groups_in = defaultdict(list)
        for group, classes in enumerate(self._classes_of):
            for word_class in classes:
                self._groups_in[word_class].append(group)
        self._readers: dict[int, dict[int, list[Top]]] = {}
        self._targets: dict[int, dict[int, int | None]] = {}

    def __len__(self) -> int:
        """Return the number of states met so far."""
        return len(self._stacks.states)

    def is_final(self, state: int) -> bool:
        return self._stacks.states[state].final > -math.inf

    def readable(self, state: int) -> Collection[int]:
        """Return the groups that may follow."""
        return self._row(state)

    def after(self, state: int, group: int) -> int:
        """Return the state after a word of a readable group."""
        target = self._row(state)[group]
        if target is None:
            tops: Weights = {}
            for word_class in self._classes_of[group]:
                tops |= self._stacks.read(self._readers[state].get(word_class, ()), word_class)
            target = self._targets[state][group] = self._stacks.settle(tops)[0]
        return target

    def _row(self, state: int) -> dict[int, int | None]:
        if state not in self._targets:
            classes = self._readers[state] = self._stacks.classes(self._stacks.states[state].tops)
            self._targets[state] = dict.fromkeys(g for c in classes for g in self._groups_in[c])
        return self._targets[state]


def _by_classes(productions: Productions) -> dict[tuple[int, ...], list[str]]:
    spellings: dict[str, str] = {}
    homes = defaultdict(list)
    for number, words in enumerate(productions.classes):
        for word, _ in words:
            homes[spellings.setdefault(fold(word), word)].append(number)
    groups = defaultdict(list)
    for word, numbers in homes.items():
        groups[tuple(dict.fromkeys(numbers))].append(word)
    return groups
