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
        return self.extend(empty, range(BOUNDARY, BOUNDARY + 1))[1][0]

    def extend(self, histories: np.ndarray, tokens: range) -> tuple[np.ndarray, np.ndarray]:
        """Return the cost of each [history, token] in units, and the history that it leads to."""
        missing = len(self.keys) - 1
        backoffs = self.backoffs[histories].cumsum(axis=1, dtype=np.int32)
        rows, lengths = np.nonzero(histories != missing)
        forgetting = backoffs[rows, -1] - backoffs[rows, lengths]
        parents, nodes, columns = self._children(histories[rows, lengths], tokens)
        cells = rows[parents] * len(tokens) + columns
        costs = np.full(len(histories) * len(tokens), IMPOSSIBLE, np.int32)
        # The model is interpolated, so the longest n-gram found is also the cheapest.
        np.minimum.at(costs, cells, self.costs[nodes] + forgetting[parents])
        longer = np.full((len(costs), self.order + 1), missing, np.int32)
        longer[:, 0], longer[cells, lengths[parents] + 1] = ROOT, nodes
        shape = len(histories), len(tokens)
        return costs.reshape(shape), longer.reshape(*shape, -1)[:, :, :-1]

    def distinct(self, histories: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Return each history once, and where among those each of the given ones is."""
        longest = (histories % (len(self.keys) - 1)).max(axis=1)
        _, first, inverse = np.unique(longest, return_index=True, return_inverse=True)
        return histories[first], inverse

    def _children(self, parents: np.ndarray, tokens: range) -> tuple[np.ndarray, ...]:
        """Return each child's index in `parents`, its node, and its index in `tokens`."""
        lowest = (parents * self.tokens + tokens.start + 1).astype(self.keys.dtype)
        first = self.keys.searchsorted(lowest)
        counts = self.keys.searchsorted(lowest + len(tokens)) - first
        owners = np.arange(len(parents)).repeat(counts)
        nodes = np.arange(len(owners)) + (first + counts - counts.cumsum())[owners]
        return owners, nodes, self.keys[nodes] - lowest[owners]
