"""The LR table and its conflicts, for people to read."""

import itertools
from collections.abc import Iterable, Iterator
from operator import itemgetter

from recognizer.predictor.conflicts import END_OF_SENTENCE, Conflict, FullTable, terminals
from recognizer.predictor.parses import PAUSE_TEXT
from recognizer.predictor.productions import PAUSE_CLASS, START
from recognizer.predictor.table import Move
from recognizer.workbench.wording import THE_END, some_of

_CLASS_WORDS = 3
_LOOKAHEADS = 4
_SYMBOLS = 12


class Listing:
    """Writes the parts of one table."""

    def __init__(self, full: FullTable) -> None:
        self._full, self._table = full, full.table
        self._productions = full.table.productions

    def state(self, state: int) -> Iterator[str]:
        """Yield a state's items, and then its moves: on words first, and then on rules."""
        yield f"state {state}"
        for lhs, remainder in self._table.kernels[state]:
            left = self._symbols(self._table.symbols(remainder))
            yield f"  {self._rule(lhs)} -> {'... ' if state else ''}. {left}"
        row = self._table.row(state)
        for symbol in sorted(row, key=lambda symbol: (symbol >= 0, abs(symbol))):
            actions = "; ".join(self._actions(state, symbol, row[symbol]))
            yield f"    on {self._symbol(symbol)}: {actions}"

    def conflict(self, conflict: Conflict) -> str:
        path = [*self._full.path(conflict.state), conflict.symbol]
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
            lookaheads = self._lookaheads(self._full.lookaheads(state, source))
            yield self._reduction(state, source) + (lookaheads and f" before {lookaheads}")

    def _reduction(self, state: int, source: int) -> str:
        lhs = self._table.kernels[state][source].lhs if source >= 0 else ~source
        return "accept" if lhs == ~START else f"reduce {self._rule(lhs)}"

    def _lookaheads(self, lookaheads: int) -> str:
        words = map(self._symbol, terminals(lookaheads))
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
