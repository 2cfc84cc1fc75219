"""The predictor's states inside a long list's phrases. To the LR table, a list is one terminal."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from recognizer.grammar.phrase_tree import PhraseTree


class ListClasses(NamedTuple):
    """The word classes of a list.

    Its own class holds the phrases of one word. Each word of the others has a class to itself,
    from `first` on.
    """

    tree: PhraseTree
    first: int

    def of(self, nodes: np.ndarray) -> np.ndarray:
        """Return the classes of the words that lead to these nodes."""
        return self.first + self.tree.joined.searchsorted(self.tree.word[nodes])


@dataclass(frozen=True, eq=False)
class PrefixStates:
    """Consecutive predictor states, from `first` on, for some `nodes` of a list's prefix tree.

    A list may have a million of them, so none is an object of its own.
    """

    classes: ListClasses
    nodes: np.ndarray
    first: int
    after: int  # the predictor's state after the whole phrase


@dataclass(frozen=True)
class WithinPhrase:
    """One of those states: a phrase has begun, and is not finished."""

    prefixes: PrefixStates
    state: int

    @property
    def node(self) -> int:
        return int(self.prefixes.nodes[self.state - self.prefixes.first])
