"""A grammar as states and arcs over word classes, worked out as the search reaches them."""

import math
import threading
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from recognizer.predictor.productions import (
    PAUSE_CLASS,
    Interned,
    Productions,
    WordClass,
    with_back_off_arcs,
)
from recognizer.predictor.stacks import StackGraph
from recognizer.predictor.table import Table

CACHE_LIMIT = 2_000_000

Arc = tuple[int, int, float]  # word class, target state, weight
_Tops = tuple[tuple[int, float], ...]


class Moves(NamedTuple):
    """A state's arcs, and the weight of ending the sentence there.

    The arcs of the `back_off` state are this one's too, with its weight added.
    """

    arcs: list[Arc]
    final: float
    back_off: tuple[int, float] | None = None


class ParserStates:
    """The LR parser's states. They hold no cost of the search, so all options share them.

    With `together`, stacks read as those of a self-embedding grammar do; see `moves`.
    """

    def __init__(self, productions: Productions, together: bool = False) -> None:
        self.productions = productions
        self.classes = productions.classes
        self._together = together or productions.is_self_embedding
        self._stacks = StackGraph(Table(with_back_off_arcs(productions)))
        self._steps: dict[_Tops, list[Arc]] = {}
        self._lock = threading.Lock()
        self.budget = self._stacks.table.budget

    def is_full(self, more: int) -> bool:
        """Tell whether the cache is over its limit, counting `more` items held elsewhere."""
        return len(self._stacks.nodes) + more >= CACHE_LIMIT or self.budget.has_spent()

    def fresh(self) -> "ParserStates":
        """Return the same grammar's states with an empty cache and a whole budget."""
        return ParserStates(self.productions, self._together)

    def moves(self, state: int) -> Moves:
        """Return a state's arcs.

        Stacks of a self-embedding grammar must read together, or their number could double with
        each word. Any other grammar has few stack nodes. These read apart, so that an arc's
        target doesn't depend on its neighbours and the search has less to keep apart.
        """
        with self._lock:
            tops, final = self._stacks.states[state]
            groups = [(tops, 0.0)] if self._together else [(((n, 0.0),), w) for n, w in tops]
            arcs = [(c, s, w + own) for group, own in groups for c, s, w in self._step(group)]
            further = self._stacks.back_off(tops)
            return Moves(arcs, final, self._stacks.settle(further) if further else None)

    def _step(self, tops: _Tops) -> list[Arc]:
        if tops not in self._steps:
            stacks = self._stacks
            readers = stacks.classes(tops).items()
            self._steps[tops] = [(c, *stacks.settle(stacks.read(own, c))) for c, own in readers]
        return self._steps[tops]


class SentenceStates:
    """Every way in which a grammar reads one string of words, with its pauses and its weights."""

    def __init__(self, grammar: ParserStates, words: Sequence[str]) -> None:
        self._grammar, self._words = grammar, words
        self.classes: list[WordClass] = [(), *(((word, 0.0),) for word in words)]
        # The words read, the grammar's state, and how many words must be read to be in it.
        self._places: Interned[tuple[int, int, int]] = Interned([(0, 0, 0)])

    def moves(self, state: int) -> Moves:
        read, inner, end = self._places[state]
        if read < end:
            return Moves([(read + 1, self._places.number((read + 1, inner, end)), 0.0)], -math.inf)
        offered, final, back_off = self._grammar.moves(inner)
        if back_off:
            back_off = self._places.number((read, back_off[0], read)), back_off[1]
        arcs = []
        for word_class, target, weight in offered:
            if word_class == PAUSE_CLASS:
                arcs.append((PAUSE_CLASS, self._places.number((read, target, read)), weight))
            for end, own in self._matches(word_class, read):
                arcs.append((read + 1, self._places.number((read + 1, target, end)), weight + own))
        return Moves(arcs, final if read == len(self._words) else -math.inf, back_off)

    def _matches(self, word_class: int, read: int) -> Iterator[tuple[int, float]]:
        """Yield the end and the weight of each word or phrase of a class that comes next."""
        ahead = self._words[read:]
        members = self._grammar.classes[word_class]
        yield from ((read + 1, own) for word, own in members if word in ahead[:1])
        if entry := self._grammar.productions.lists.get(word_class):
            yield from ((read + length, 0.0) for length in entry.listed.phrase_lengths(ahead))


WordStates = ParserStates | SentenceStates  # weighted automata over their `classes`, from state 0
