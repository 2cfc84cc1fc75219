"""The whole LR table with LALR(1) lookaheads, its conflicts, and their listing for people.

The parser follows every action and needs no lookaheads. They serve to report only the conflicts
that one word of lookahead can't resolve.
"""

import itertools
from collections import defaultdict
from collections.abc import Iterable, Iterator
from operator import itemgetter
from typing import NamedTuple

from recognizer.predictor.productions import PAUSE_CLASS, START, Productions
from recognizer.predictor.table import Move, Table
from recognizer.runtime.text import some_of
from recognizer.text.tokeniser import PAUSE_TEXT
from recognizer.workbench.parsing import THE_END

# A set of lookaheads is an integer: bit 0 for the end, and bit `c + 1` for word class `c`.
END_OF_SENTENCE = 1
Source = tuple[int, int]  # a state, and a source of its moves

_CLASS_WORDS = 3
_LOOKAHEADS = 4
_SYMBOLS = 12


class Conflict(NamedTuple):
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
        self._productions, self._table = productions, Table(productions)
        self._paths: dict[int, tuple[int, ...]] = {0: ()}  # the end of the shortest to each state
        self._first: list[int] = []
        while len(self._first) < len(self._table.kernels) and most_actions > 0:
            most_actions -= self._add_row(len(self._first))
        self.size = len(self._first)
        self.complete = self.size == len(self._table.kernels)
        self._ahead = self._propagate()  # of each reduction

    def conflicts(self) -> Iterator[Conflict]:
        """Yield one conflict for each move that has any."""
        for state in range(self.size):
            for symbol, move in self._table.row(state).items():
                reducing = {source: self._ahead[state, source] for source, _ in move.reductions}
                shifting = taken = self._readable(move.target)
                clashing = 0
                for lookaheads in reducing.values():
                    clashing |= taken & lookaheads
                    taken |= lookaheads
                if clashing:
                    sources = tuple(s for s, ahead in reducing.items() if ahead & clashing)
                    yield Conflict(state, symbol, bool(shifting & clashing), sources, clashing)

    def _add_row(self, state: int) -> int:
        row = self._table.row(state)
        self._first.append(sum(2 << ~symbol for symbol in row if symbol < 0))
        for symbol, move in row.items():
            if move.target is not None:
                self._paths.setdefault(move.target, (*self._paths[state][-_SYMBOLS:], symbol))
        return sum(len(move.shifts) + len(move.reductions) for move in row.values())

    def _readable(self, state: int | None) -> int:
        return self._first[state] if state is not None and state < self.size else 0

    def _propagate(self) -> dict[Source, int]:
        """Compute the lookahead sets, by propagating them until none grows."""
        lookaheads: dict[Source, int] = defaultdict(int, {(0, 0): END_OF_SENTENCE})
        successors: dict[Source, list[Source]] = defaultdict(list)
        for state in range(self.size):
            for symbol, move in self._table.row(state).items():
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

    def state_lines(self, state: int) -> Iterator[str]:
        """Yield a state's items, and then its moves: on words first, and then on rules."""
        yield f"state {state}"
        for lhs, remainder in self._table.kernels[state]:
            left = self._symbols(self._table.symbols(remainder))
            yield f"  {self._rule(lhs)} -> {'... ' if state else ''}. {left}"
        row = self._table.row(state)
        for symbol in sorted(row, key=lambda symbol: (symbol >= 0, abs(symbol))):
            actions = "; ".join(self._actions(state, symbol, row[symbol]))
            yield f"    on {self._symbol(symbol)}: {actions}"

    def conflict_line(self, conflict: Conflict) -> str:
        path = [*self._paths[conflict.state], conflict.symbol]
        read = "... " * (len(path) > _SYMBOLS) + self._symbols(path[-_SYMBOLS:])
        reductions = (self._reduction(conflict.state, source) for source in conflict.sources)
        actions = " or ".join([*["shift"] * conflict.shifts, *reductions])
        return (
            f"state {conflict.state}, {conflict.kind}: after {read}, "
            f"before {self._lookaheads(conflict.lookaheads)}: {actions}"
        )

    def _actions(self, state: int, symbol: int, move: Move) -> Iterator[str]:
        if move.target is not None:
            yield f"{'shift to' if symbol < 0 else 'go to'} {move.target}"
        for source in dict.fromkeys(source for source, _ in move.reductions):
            lookaheads = self._lookaheads(self._ahead[state, source])
            yield self._reduction(state, source) + (lookaheads and f" before {lookaheads}")

    def _reduction(self, state: int, source: int) -> str:
        lhs = self._table.kernels[state][source].lhs if source >= 0 else ~source
        return "accept" if lhs == ~START else f"reduce {self._rule(lhs)}"

    def _lookaheads(self, lookaheads: int) -> str:
        bits = map(int, reversed(f"{lookaheads >> 1:b}"))
        words = (self._symbol(~each) for each in itertools.compress(itertools.count(), bits))
        return some_of([*[THE_END] * (lookaheads & END_OF_SENTENCE), *words], _LOOKAHEADS)

    def _symbols(self, symbols: Iterable[int]) -> str:
        listed = list(symbols)
        return " ".join(map(self._symbol, listed[:_SYMBOLS])) + " ..." * (len(listed) > _SYMBOLS)

    def _symbol(self, symbol: int) -> str:
        if symbol >= 0:
            return self._rule(symbol)
        if ~symbol == PAUSE_CLASS:
            return PAUSE_TEXT
        if entry := self._productions.lists.get(~symbol):
            count, texts = len(entry.listed), map(" ".join, entry.listed.phrases())
        else:
            words = self._productions.classes[~symbol]
            count, texts = len(words), map(itemgetter(0), words)
        listed = " | ".join(itertools.islice(texts, _CLASS_WORDS))
        more = f" | {count - _CLASS_WORDS:,} more" * (count > _CLASS_WORDS)
        return f"({listed}{more})" if count > 1 else listed

    def _rule(self, lhs: int) -> str:
        if lhs in (START, ~START):
            return "SENTENCE" if lhs == START else "INPUT"
        return f"<{self._productions.rules[lhs].name}>"
