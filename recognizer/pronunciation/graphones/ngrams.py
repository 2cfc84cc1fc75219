"""A back-off n-gram model in flat arrays."""

from dataclasses import dataclass

import numpy as np

BOUNDARY = 0  # the token before and after every sequence
ROOT = 0  # the node of the empty n-gram
COST_UNIT = 0.08  # nats; a cost fits in a byte


@dataclass(frozen=True, slots=True)
class Ngrams:
    """A trie of n-grams. A history is a row of nodes: those of its last 0, 1, 2 ... tokens.

    Node `i` has the key `parent * tokens + token` in `keys[i]`, and the keys ascend. The root's key
    is 0, so tokens count from 1 within keys. The last node stands for every n-gram not in the trie.
    """

    keys: np.ndarray
    costs: np.ndarray  # of an n-gram's last token, after the others
    backoffs: np.ndarray  # the cost of forgetting an n-gram's first token
    tokens: int
    order: int

    def start(self) -> np.ndarray:
        """Return the one history that sequences begin with."""
        empty = np.full((1, self.order), len(self.keys) - 1)
        empty[:, 0] = ROOT
        return self.extend(empty, np.array([BOUNDARY]))[1][0]

    def extend(self, histories: np.ndarray, tokens: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Return the cost of each [history, token], and the history that it leads to."""
        missing = len(self.keys) - 1
        wanted = (histories[:, :, None] * self.tokens + tokens + 1).astype(self.keys.dtype)
        nodes = self.keys.searchsorted(wanted)
        found = self.keys[nodes] == wanted
        nodes[~found] = missing
        backoffs = self.backoffs[histories].astype(int)
        forgetting = backoffs.sum(axis=1, keepdims=True) - backoffs.cumsum(axis=1)
        # The model is interpolated, so the longest n-gram found is also the cheapest.
        costs = np.where(found, self.costs[nodes] + forgetting[:, :, None], np.inf).min(axis=1)
        longer = np.roll(nodes, 1, axis=1)
        longer[:, 0] = ROOT
        return costs * COST_UNIT, longer.transpose(0, 2, 1)
