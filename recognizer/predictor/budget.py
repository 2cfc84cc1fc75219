"""A bound on the work of following a grammar, whose table or stacks may explode."""

from recognizer.errors import GrammarError
from recognizer.predictor.productions import Productions

MOST_STEPS = 3_000_000
STEPS_FOR_EACH_SYMBOL = 10  # more, so that a long list is not mistaken for an explosion


class ExplosionError(GrammarError):
    """A grammar's table and stacks have outgrown their budget."""


class Budget:
    """A step is an action of the table, or a link of the stack graph."""

    def __init__(self, productions: Productions) -> None:
        symbols = sum(len(production.rhs) for production in productions.all)
        self._source = productions.source
        self._steps = self._left = MOST_STEPS + STEPS_FOR_EACH_SYMBOL * symbols

    def has_spent(self, share: float = 0.5) -> bool:
        """Tell whether it is time to stop or start afresh. Half the budget always is."""
        return self._steps - self._left > min(share, 0.5) * self._steps

    def spend(self, steps: int) -> None:
        self._left -= steps
        if self._left < 0:
            raise ExplosionError(
                f"{self._source}the grammar is too ambiguous: its table and stacks are over the "
                f"limit of {MOST_STEPS:,} steps; look for repeats of parts that are optional or "
                "repeats themselves, and for rules such as <a> = <a> <a>"
            )
