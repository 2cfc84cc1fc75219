"""A back-off n-gram model in flat arrays."""

from dataclasses import dataclass

import numpy as np

BOUNDARY = 0  # the token before and after every sequence
ROOT = 0  # the node of the empty n-gram
COST_UNIT = 0.08  # nats; a cost fits in a byte
IMPOSSIBLE = 2**24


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
        """Return the cost of each [history, token] in units, and the history that it leads to."""
        missing = len(self.keys) - 1
        costs = np.full((len(histories), len(tokens)), IMPOSSIBLE, np.int32)
        longer = np.full((self.order + 1, *costs.shape), missing, np.int32)
        longer[0] = ROOT
        for length, parents in enumerate(histories.T, 1):
            costs += self.backoffs[parents, None]
            known = np.flatnonzero(parents != missing)
            wanted = (parents[known, None] * self.tokens + tokens + 1).astype(self.keys.dtype)
            nodes = self.keys.searchsorted(wanted)
            rows, columns = np.nonzero(self.keys[nodes] == wanted)
            found = known[rows], columns
            longer[length][found] = nodes = nodes[rows, columns]
            # The model is interpolated, so the longest n-gram found is also the cheapest.
            costs[found] = np.minimum(costs[found], self.costs[nodes])
        return costs, longer[:-1].transpose(1, 2, 0)

    def distinct(self, histories: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Return each history once, and where among those each of the given ones is."""
        longest = (histories % (len(self.keys) - 1)).max(axis=1)
        _, first, inverse = np.unique(longest, return_index=True, return_inverse=True)
        return histories[first], inverse
