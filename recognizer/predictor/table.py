"""The generalised LR table. Every conflicting action is kept, and rows are built on demand.

The table is LR(0), with three refinements. An item is a left-hand side and the symbols after the
dot, so rules with a common suffix share states. Reductions belong to the move that completes an
item, so no state exists only to reduce. Reductions are right-nulled and moves skip nullable
symbols, so the parser never reduces an empty rule.
"""

from collections.abc import Iterator
from typing import NamedTuple

from recognizer.errors import GrammarError
from recognizer.predictor.productions import START, Interned, Production, Productions, grouped

MOST_STEPS = 3_000_000
STEPS_FOR_EACH_SYMBOL = 10  # more, so that a long list is not mistaken for an explosion

END = 0  # the remainder with nothing left to read


class ExplosionError(GrammarError):
    """A grammar's table and stacks have outgrown their budget."""


class Budget:
    """Counts the table's actions and the stacks' links, which ambiguity can make explode."""

    def __init__(self, productions: Productions) -> None:
        symbols = sum(len(production.rhs) for production in productions.all)
        self._source = productions.source
        self._steps = self._left = MOST_STEPS + STEPS_FOR_EACH_SYMBOL * symbols

    def has_spent(self, share: float = 0.5) -> bool:
        """Tell whether more than this share of the steps is spent. The share is capped at half."""
        return self._steps - self._left > min(share, 0.5) * self._steps

    def spend(self, steps: int) -> None:
        self._left -= steps
        if self._left < 0:
            raise ExplosionError(
                f"{self._source}the grammar is too ambiguous: its table and stacks are over the "
                f"limit of {MOST_STEPS:,} steps; look for repeats of parts that are optional or "
                "repeats themselves, and for rules such as <a> = <a> <a>"
            )


class Item(NamedTuple):
    lhs: int
    remainder: int


class Move(NamedTuple):
    """What reading one symbol does in one state: a shift (or goto), reductions, or both.

    A source is the item that read the symbol: its index in the state's kernel, or `~A` for a
    rule of the nonterminal `A` that begins here.
    """

    target: int | None
    shifts: tuple[tuple[int, int, float], ...]  # source, index in the target's kernel, weight
    reductions: tuple[tuple[int, float], ...]  # source, weight


class Table:
    """The rows of the table. State 0 is the initial one; `kernels` has each state's items."""

    def __init__(self, productions: Productions) -> None:
        self.productions = productions
        self.budget = Budget(productions)
        # Remainders are shared linked lists: a symbol, and the remainder after it.
        self._cells = Interned([(START, -1)])  # The first is END.
        self._empty_weights: list[float | None] = [0.0]
        self._rules = grouped((each.lhs, self._remainder(each)) for each in productions.all)
        sentence = self._prepend(START, END)
        self.kernels: Interned[tuple[Item, ...]] = Interned([(Item(~START, sentence),)])
        self._rows: dict[int, dict[int, Move]] = {}

    def row(self, state: int) -> dict[int, Move]:
        """Return the state's move for each symbol that it can read."""
        if state not in self._rows:
            steps = grouped(self._closure(self.kernels[state]))
            self._rows[state] = {symbol: self._move(steps[symbol]) for symbol in steps}
        return self._rows[state]

    def symbols(self, remainder: int) -> Iterator[int]:
        """Yield the symbols after an item's dot."""
        while remainder != END:
            symbol, remainder = self._cells[remainder]
            yield symbol

    def _remainder(self, production: Production) -> tuple[int, float]:
        remainder, weight = END, production.weight
        for symbol in reversed(production.rhs):
            if symbol < 0 or symbol in self.productions.audible:
                remainder = self._prepend(symbol, remainder)
            else:
                weight += self.productions.empty[symbol][0]
        return remainder, weight

    def _prepend(self, symbol: int, remainder: int) -> int:
        if (number := self._cells.number((symbol, remainder))) == len(self._empty_weights):
            head, tail = self.productions.empty.get(symbol), self._empty_weights[remainder]
            self._empty_weights.append(None if head is None or tail is None else head[0] + tail)
        return number

    def _closure(self, kernel: tuple[Item, ...]) -> Iterator[tuple[int, tuple[int, Item, float]]]:
        """Yield each step of a kernel's closure: the symbol, source, advanced item and weight."""
        pending = [(source, item, 0.0) for source, item in enumerate(kernel)]
        predicted = set()
        # Only listings need the left-hand sides. Without them, more states are one.
        named = self.productions.back_off is None
        while pending:
            source, (lhs, remainder), weight = pending.pop()
            while remainder != END:
                self.budget.spend(1)
                symbol, remainder = self._cells[remainder]
                yield symbol, (source, Item(lhs if named else START, remainder), weight)
                if symbol >= 0 and symbol not in predicted:
                    predicted.add(symbol)
                    pending += [(~symbol, Item(symbol, r), w) for r, w in self._rules[symbol]]
                if symbol not in self.productions.empty:
                    break
                weight += self.productions.empty[symbol][0]

    def _move(self, steps: list[tuple[int, Item, float]]) -> Move:
        kernel = tuple(sorted({item for _, item, _ in steps if item.remainder != END}))
        index = {item: number for number, item in enumerate(kernel)}
        shifts = tuple((source, index[item], w) for source, item, w in steps if item in index)
        reductions = tuple(
            (source, weight + rest)
            for source, item, weight in steps
            if (rest := self._empty_weights[item.remainder]) is not None
        )
        return Move(self.kernels.number(kernel) if kernel else None, shifts, reductions)
