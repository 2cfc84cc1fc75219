"""The prefix tree of a list's phrases, as flat arrays."""

from array import array

import numpy as np

ROOT = 0


class PhraseTree:
    """A node for each beginning of a phrase. Words are numbers.

    A node's children are `first_child[node]` up to `first_child[node + 1]`, in the order of their
    `word`. `singles` lists the phrases of one word, and `joined` the words of all longer ones.
    """

    def __init__(self, all_words: "array[int]", phrase_lengths: "array[int]") -> None:
        words, lengths = np.asarray(all_words), np.asarray(phrase_lengths)
        starts = lengths.cumsum() - lengths
        singles = words[starts[lengths == 1]]
        self.singles = singles[np.sort(np.unique(singles, return_index=True)[1])]
        self.joined = np.flatnonzero(np.bincount(words[(lengths > 1).repeat(lengths)]))
        levels, ends, size = [np.zeros(1, np.int64)], [], 1
        places = np.full(len(starts), ROOT)
        for depth in range(lengths.max()):
            keys, nodes = np.unique(places << 32 | words[starts + depth], return_inverse=True)
            going_on = lengths > depth + 1
            levels.append(keys)
            ends.append(size + nodes[~going_on])
            places, starts, lengths = size + nodes[going_on], starts[going_on], lengths[going_on]
            size += len(keys)
        keys = np.concatenate(levels)
        self.word = keys.astype(np.int32)
        children = np.bincount(keys[1:] >> 32, minlength=size)
        self.first_child = np.concatenate([[1], children]).cumsum(dtype=np.int32)
        self.is_end = np.zeros(size, bool)
        self.is_end[np.concatenate(ends)] = True

    def child(self, node: int, word: int) -> int | None:
        first, last = self.first_child[node : node + 2].tolist()
        at = first + int(self.word[first:last].searchsorted(np.int32(word)))
        return at if at < last and self.word[at] == word else None

    def goes_on(self, node: int) -> bool:
        return bool(self.first_child[node] < self.first_child[node + 1])

    def children(self, node: int) -> tuple[np.ndarray, np.ndarray]:
        """Return the children at which a phrase of several words ends, and those that go on."""
        nodes = np.arange(*self.first_child[node : node + 2])
        ends = self.is_end[nodes] & (node != ROOT)
        return nodes[ends], nodes[self.first_child[nodes] < self.first_child[nodes + 1]]
