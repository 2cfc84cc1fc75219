"""A limit on the parser's work, since an ambiguous grammar's table or stacks may explode."""

from recognizer.errors import GrammarError
from recognizer.predictor.productions import Productions

MOST_STEPS = 3_000_000
STEPS_FOR_EACH_SYMBOL = 10  # more, so that a long list is not mistaken for an explosion


class ExplosionError(GrammarError):
    """A grammar's table and stacks have outgrown their budget."""


class Budget:
    """Counts steps: actions of the LR table, and links of the graph-structured stack."""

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
