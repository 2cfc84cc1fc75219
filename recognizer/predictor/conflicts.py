"""The LR table in full, with lookaheads, and the conflicts that they leave.

The parser itself needs no lookaheads: it follows every action. They are computed here, as LALR(1)
does, to tell the places where one word more decides from those where the stack really splits.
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
    """The first `size` states: all of them if `complete`, or else as many as `most_actions` allow.

    Where it is not complete, the conflicts found are real, but there may be more.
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
        """Return what may follow a reduction."""
        return self._lookaheads[state, source]

    def path(self, state: int) -> list[int]:
        """Return the fewest symbols that lead to a state."""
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
                contested = 0
                for lookaheads in reducing.values():
                    contested |= taken & lookaheads
                    taken |= lookaheads
                if contested:
                    sources = tuple(s for s, ahead in reducing.items() if ahead & contested)
                    yield Conflict(state, symbol, bool(shifting & contested), sources, contested)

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
        lookaheads: dict[Source, int] = defaultdict(int, {(0, 0): END_OF_SENTENCE})
        heirs: dict[Source, list[Source]] = defaultdict(list)
        for state in range(self.size):
            for symbol, move in self.table.row(state).items():
                if move.target is not None:
                    for source, index, _ in move.shifts:
                        heirs[state, source].append((move.target, index))
                if symbol >= 0:
                    lookaheads[state, ~symbol] |= self._readable(move.target)
                    for source, _ in move.reductions:
                        heirs[state, source].append((state, ~symbol))
        changed = dict.fromkeys(lookaheads)
        while changed:
            givers, changed = changed, {}
            for giver in givers:
                for heir in heirs[giver]:
                    if lookaheads[giver] & ~lookaheads[heir]:
                        lookaheads[heir] |= lookaheads[giver]
                        changed[heir] = None
        return lookaheads


def terminals(lookaheads: int) -> Iterator[int]:
    """Yield the terminals in a set of lookaheads, without the end."""
    bits = map(int, reversed(f"{lookaheads >> 1:b}"))
    return (~word_class for word_class in itertools.compress(itertools.count(), bits))
