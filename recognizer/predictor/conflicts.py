"""The whole LR table with LALR(1) lookaheads, and its conflicts.

The parser follows every action and needs no lookaheads. They serve to report only the conflicts
that one word of lookahead can't resolve.
"""

import itertools
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass

from recognizer.predictor.productions import Productions
from recognizer.predictor.table import Table

# A set of lookaheads is an integer: bit 0 for the end, and bit `c + 1` for word class `c`.
END_OF_SENTENCE = 1
Source = tuple[int, int]  # a state, and a source of its moves


@dataclass(frozen=True)
class Conflict:
    """Several actions for the same lookaheads, after `symbol` is read in `state`."""

    state: int
    symbol: int
    shifts: bool
    sources: tuple[int, ...]  # of the reductions
    lookaheads: int

    @property
    def kind(self) -> str:
        return "shift/reduce" if self.shifts else "reduce/reduce"


class FullTable:
    """The table's first `size` states: all if `complete`, or as many as `most_actions` allow.

    The conflicts of an incomplete table are real, but there may be more.
    """

    def __init__(self, productions: Productions, most_actions: int) -> None:
        self.table = Table(productions)
        self._entered_by: dict[int, tuple[int, int]] = {}
        self._first: list[int] = []
        while len(self._first) < len(self.table.kernels) and most_actions > 0:
            most_actions -= self._add_row(len(self._first))
        self.size = len(self._first)
        self.complete = self.size == len(self.table.kernels)
        self._lookaheads = self._propagate()

    def lookaheads(self, state: int, source: int) -> int:
        """Return the lookahead set of a reduction."""
        return self._lookaheads[state, source]

    def path(self, state: int) -> list[int]:
        """Return the shortest sequence of symbols that leads to a state."""
        symbols = []
        while state:
            state, symbol = self._entered_by[state]
            symbols.append(symbol)
        return symbols[::-1]

    def conflicts(self) -> Iterator[Conflict]:
        """Yield one conflict for each move that has any."""
        for state in range(self.size):
            for symbol, move in self.table.row(state).items():
                reducing = {source: self.lookaheads(state, source) for source, _ in move.reductions}
                shifting = taken = self._readable(move.target)
                clashing = 0
                for lookaheads in reducing.values():
                    clashing |= taken & lookaheads
                    taken |= lookaheads
                if clashing:
                    sources = tuple(s for s, ahead in reducing.items() if ahead & clashing)
                    yield Conflict(state, symbol, bool(shifting & clashing), sources, clashing)

    def _add_row(self, state: int) -> int:
        row = self.table.row(state)
        self._first.append(sum(2 << ~symbol for symbol in row if symbol < 0))
        for symbol, move in row.items():
            if move.target is not None:
                self._entered_by.setdefault(move.target, (state, symbol))
        return sum(len(move.shifts) + len(move.reductions) for move in row.values())

    def _readable(self, state: int | None) -> int:
        return self._first[state] if state is not None and state < self.size else 0

    def _propagate(self) -> dict[Source, int]:
        """Compute the lookahead sets, by propagating them until none grows."""
        lookaheads: dict[Source, int] = defaultdict(int, {(0, 0): END_OF_SENTENCE})
        successors: dict[Source, list[Source]] = defaultdict(list)
        for state in range(self.size):
            for symbol, move in self.table.row(state).items():
                if move.target is not None:
                    for source, index, _ in move.shifts:
                        successors[state, source].append((move.target, index))
                if symbol >= 0:
                    lookaheads[state, ~symbol] |= self._readable(move.target)
                    for source, _ in move.reductions:
                        successors[state, source].append((state, ~symbol))
        changed = dict.fromkeys(lookaheads)
        while changed:
            grown, changed = changed, {}
            for origin in grown:
                for successor in successors[origin]:
                    if lookaheads[origin] & ~lookaheads[successor]:
                        lookaheads[successor] |= lookaheads[origin]
                        changed[successor] = None
        return lookaheads


def terminals(lookaheads: int) -> Iterator[int]:
    """Yield the terminals in a set of lookaheads, without the end."""
    bits = map(int, reversed(f"{lookaheads >> 1:b}"))
    return (~word_class for word_class in itertools.compress(itertools.count(), bits))
