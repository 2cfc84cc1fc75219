"""All of a grammar's sentences, each once however many derivations it has, and their number.

Sentences that differ only in pauses or letter case are one.
"""

from collections.abc import Iterator

import networkx as nx

from recognizer.errors import GrammarError
from recognizer.grammar import Grammar
from recognizer.predictor.automaton import WordAutomaton

MOST_STATES = 50_000
_TERMINAL = -1  # stands for every terminal, in the graph of which rule uses which


class Language:
    """The set of a grammar's sentences."""

    def __init__(self, grammar: Grammar) -> None:
        self._name = f"{grammar.files[0]}: " if grammar.files else ""
        self._automaton = WordAutomaton(grammar)

    def is_finite(self) -> bool:
        """Tell whether no rule can derive itself together with a word."""
        productions = self._automaton.productions.all
        uses = nx.DiGraph((p.lhs, max(symbol, _TERMINAL)) for p in productions for symbol in p.rhs)
        audible = nx.ancestors(uses, _TERMINAL) if _TERMINAL in uses else set()
        components = enumerate(nx.strongly_connected_components(uses))
        cycle = {rule: number for number, rules in components for rule in rules}
        for lhs, rhs, _ in productions:
            heard = [symbol for symbol in rhs if symbol < 0 or symbol in audible]
            if len(heard) > 1 and any(cycle[s] == cycle[lhs] for s in heard if s >= 0):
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
            arcs = self._arcs(state)
            if uncounted := {target for _, target in arcs} - counts.keys():
                pending += uncounted
            else:
                longer = sum(len(words) * counts[target] for words, target in arcs)
                counts[pending.pop()] = self._automaton.is_final(state) + longer
            if len(self._automaton) > MOST_STATES:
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
            if self._automaton.is_final(state):
                yield prefix
            arcs = self._arcs(state)
            pending += reversed([((*prefix, w), target) for words, target in arcs for w in words])

    def _arcs(self, state: int) -> list[tuple[list[str], int]]:
        automaton = self._automaton
        return [(automaton.groups[g], automaton.after(state, g)) for g in automaton.readable(state)]
