"""A joint-sequence model of spelling and sound, and the beam search for a word's phonemes.

It is a back-off n-gram model of graphones, in flat arrays. A graphone here is one letter with the
none, one or two phonemes that it stands for.
"""

import itertools
import json
import math
import sys
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import numpy as np
from safetensors import safe_open

from recognizer.pronunciation.phonemes import Variants

BOUNDARY = 0  # the token before and after every sequence
ROOT = 0  # the node of the empty n-gram
COST_UNIT = 0.08  # nats; a cost fits in a byte
IMPOSSIBLE = 2**24

ARRAYS = ("keys", "costs", "backoffs")
_BEAM_SIZE = 16
_BEAM_WIDTH = round(8.0 / COST_UNIT)
_BATCH = 10_000  # words
_MOST_GUESSES = 4
_LEAST_ODDS = 0.25  # of a runner-up against the best guess
_END = "$"  # as a letter, for token 0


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


class GraphoneModel:
    """N-grams over a word's graphones, last letter first.

    Token `i + 1` is `graphones[i]`, and those are sorted.
    """

    def __init__(self, graphones: Sequence[tuple[str, Sequence[str]]], ngrams: Ngrams) -> None:
        self.graphones = graphones
        self.ngrams = ngrams
        letters = [_END, *(letter for letter, _ in graphones)]
        self._tokens = {
            c: range(letters.index(c), letters.index(c) + letters.count(c)) for c in letters
        }
        self._sounds = np.array(
            ["", *("".join(f"{p} " for p in said) for _, said in graphones)], object
        )

    def pronounce(self, words: Iterable[str]) -> dict[str, Variants]:
        """Return each word's best guess and its close runners-up; none for an unknown letter.

        Many words are searched side by side, which is quicker and gives the same results.
        """
        ranked: dict[str, Variants] = dict.fromkeys(words, ())
        letters = self._tokens.keys() - {_END}
        # Words that end alike share most of their histories.
        known = sorted(
            filter(letters.issuperset, ranked), key=lambda w: (_length_class(w), w[::-1])
        )
        for _, group in itertools.groupby(known, _length_class):
            while batch := list(itertools.islice(group, _BATCH)):
                ranked.update(zip(batch, map(self._rank, *self._search(batch)), strict=True))
        return ranked

    def _search(self, words: list[str]) -> tuple[np.ndarray, np.ndarray]:
        """Return the best paths and their costs. A short word's paths end in silent tokens."""
        steps = max(map(len, words)) + 1
        letters = np.array([[*(word[::-1] + _END).ljust(steps)] for word in words])
        costs = np.full((len(words), _BEAM_SIZE), IMPOSSIBLE, np.int32)
        costs[:, 0] = 0
        histories = np.tile(self.ngrams.start(), (*costs.shape, 1))
        paths = np.zeros((*costs.shape, letters.shape[1]), np.int16)
        for step, column in enumerate(letters.T):
            for letter in set(column.tolist()) - {" "}:
                rows = np.flatnonzero(column == letter)
                moved = self._step(histories[rows], costs[rows], self._tokens[letter])
                histories[rows], costs[rows], sources, tokens = moved
                paths[rows] = paths[rows[:, None], sources]
                paths[rows, :, step] = tokens
        return paths, costs

    def _step(
        self, histories: np.ndarray, costs: np.ndarray, tokens: range
    ) -> tuple[np.ndarray, ...]:
        """Read a letter. Return each beam's histories and costs, with their sources and tokens."""
        distinct, inverse = self.ngrams.distinct(histories.reshape(costs.size, -1))
        inverse = inverse.reshape(costs.shape)
        steps, longer = self.ngrams.extend(distinct, tokens)
        totals = (costs[:, :, None] + steps[inverse]).reshape(len(costs), -1)
        totals = np.minimum(totals - totals.min(axis=1, keepdims=True), _BEAM_WIDTH + 1)
        best = totals.astype(np.uint8).argsort(kind="stable")[:, :_BEAM_SIZE]
        rows = np.arange(len(costs))[:, None]
        kept = totals[rows, best] <= _BEAM_WIDTH
        # A place in the beam that stays empty copies the best, so it adds no history.
        sources, choices = np.divmod(np.where(kept, best, best[:, :1]), len(tokens))
        costs = np.where(kept, totals[rows, best], IMPOSSIBLE)
        return longer[inverse[rows, sources], choices], costs, sources, tokens.start + choices

    def _rank(self, paths: np.ndarray, costs: np.ndarray) -> Variants:
        weights: dict[str, float] = defaultdict(float)
        for sounds, cost in zip(self._sounds[paths[:, ::-1]].tolist(), costs.tolist(), strict=True):
            if cost < IMPOSSIBLE and (sound := "".join(sounds)):
                weights[sound] += math.exp(-cost * COST_UNIT)
        best = sorted(weights, key=weights.__getitem__, reverse=True)[:_MOST_GUESSES]
        close = (sound for sound in best if weights[sound] >= _LEAST_ODDS * weights[best[0]])
        return tuple(tuple(map(sys.intern, sound.split())) for sound in close)


def _length_class(word: str) -> int:
    """Every word of a batch takes the room of the longest, so very long ones go apart."""
    return len(word) // 16


@cache
def load_model(path: Path) -> GraphoneModel:
    with safe_open(path, "numpy") as file:
        header = json.loads(file.metadata()["guesser"])
        keys, costs, backoffs = map(file.get_tensor, ARRAYS)
    ngrams = Ngrams(keys, costs, backoffs, len(header["graphones"]) + 1, header["order"])
    return GraphoneModel(header["graphones"], ngrams)
