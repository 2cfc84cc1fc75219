"""Sharing out each word's phonemes among its letters, by expectation maximisation."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from recognizer.pronunciation.phonemes import Phonemes

_SPANS = (0, 1, 2)  # how many phonemes a letter may stand for
_ITERATIONS = 8


class Graphone(NamedTuple):
    letter: str
    phonemes: Phonemes


def align(entries: Sequence[tuple[str, Phonemes]]) -> list[list[Graphone]]:
    """Return the likeliest graphones of every entry that has at most two phonemes a letter."""
    shapes = defaultdict(list)
    for word, phonemes in entries:
        if len(phonemes) <= _SPANS[-1] * len(word):
            shapes[len(word), len(phonemes)].append((word, phonemes))
    letters = sorted({letter for word, _ in entries for letter in word})
    sounds = ["", *sorted({phoneme for _, phonemes in entries for phoneme in phonemes})]
    batches = [_lattices(batch, letters, sounds) for batch in shapes.values()]
    weights = np.ones(len(letters) * len(sounds) ** 2)
    for _ in range(_ITERATIONS):
        counts = np.sum([_expected_counts(batch, weights) for batch in batches], axis=0)
        weights = counts / counts.sum()
    return [
        _graphones(word, phonemes, ends)
        for batch, lattices in zip(shapes.values(), batches, strict=True)
        for (word, phonemes), ends in zip(batch, _best_ends(lattices, weights), strict=True)
    ]


def _lattices(
    batch: Sequence[tuple[str, Phonemes]], letters: list[str], sounds: list[str]
) -> list[np.ndarray]:
    """Number the graphones of entries of one shape: for each span, [letter, start, entry]."""
    spelled = np.array([list(map(letters.index, word)) for word, _ in batch]).T
    said = np.array([list(map(sounds.index, phonemes)) for _, phonemes in batch]).T
    silent = np.zeros((len(said) + 1, len(batch)), int)
    chunks = (silent, said, said[:-1] * len(sounds) + said[1:])
    return [spelled[:, None] * len(sounds) ** 2 + chunk for chunk in chunks]


def _forward(arcs: list[np.ndarray], combine: np.ufunc) -> np.ndarray:
    """Return the weight of reaching [letters read, phonemes read, entry]."""
    length, positions, size = arcs[0].shape
    reached = np.zeros((length + 1, positions, size))
    reached[0, 0] = 1
    for letter in range(length):
        for span in _SPANS:
            target = reached[letter + 1, span:]
            combine(target, reached[letter, : positions - span] * arcs[span][letter], out=target)
    return reached


def _expected_counts(lattices: list[np.ndarray], weights: np.ndarray) -> np.ndarray:
    arcs = [weights[lattice] for lattice in lattices]
    forward = _forward(arcs, np.add)
    backward = _forward([arc[::-1, ::-1] for arc in arcs], np.add)[::-1, ::-1]
    counts = np.zeros_like(weights)
    for span, lattice, arc in zip(_SPANS, lattices, arcs, strict=True):
        posterior = forward[:-1, : arc.shape[1]] * arc * backward[1:, span:] / forward[-1, -1]
        counts += np.bincount(lattice.ravel(), posterior.ravel(), len(weights))
    return counts


def _best_ends(lattices: list[np.ndarray], weights: np.ndarray) -> Iterator[list[int]]:
    """Yield, for each entry, how many phonemes its best path has read at each letter boundary."""
    # Paths that only swap graphones, as for "ll", tie. A slight tilt settles all of them one way.
    tilts = 1 + 1e-6 * np.arange(len(lattices[0]))[:, None, None]
    arcs = [weights[lattice] / tilts**span for span, lattice in zip(_SPANS, lattices, strict=True)]
    best = _forward(arcs, np.maximum)
    length, positions, size = arcs[0].shape
    ends = np.full((length + 1, size), positions - 1)
    for letter in reversed(range(length)):
        arrivals = np.zeros((len(_SPANS), positions, size))
        for span in _SPANS:
            arrivals[span, span:] = best[letter, : positions - span] * arcs[span][letter]
        ends[letter] = ends[letter + 1] - arrivals[:, ends[letter + 1], np.arange(size)].argmax(0)
    yield from ends.T.tolist()


def _graphones(word: str, phonemes: Phonemes, ends: list[int]) -> list[Graphone]:
    return [Graphone(letter, phonemes[ends[at] : ends[at + 1]]) for at, letter in enumerate(word)]
