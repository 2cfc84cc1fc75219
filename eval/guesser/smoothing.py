"""Estimating and saving n-grams: interpolated Kneser-Ney with three discounts, and pruning."""

import json
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path

import numpy as np
from safetensors.numpy import save

from recognizer.pronunciation.graphones import (
    ARRAYS,
    BOUNDARY,
    COST_UNIT,
    GraphoneModel,
    Ngrams,
)

_BYTE = np.iinfo(np.uint8).max


@dataclass(frozen=True, slots=True)
class _Level:
    """The n-grams of one length. `prefixes` and `suffixes` index those of the length before."""

    prefixes: np.ndarray
    suffixes: np.ndarray
    last_tokens: np.ndarray
    occurrences: np.ndarray
    initial: np.ndarray  # whether the n-gram begins its sequence


def estimate(
    sequences: Sequence[Sequence[int]], order: int, discounts: Sequence[float], least_gain: float
) -> Ngrams:
    """Model sequences of tokens from 1 up; `discounts` are for counts of 1, 2, and 3 or more.

    An n-gram is kept if it adds `least_gain` nats to the sequences' likelihood.
    """
    levels = list(_count(sequences, order))
    everything = [np.ones(len(level.prefixes), bool) for level in levels]
    probabilities, _ = _smooth(levels, everything, discounts)
    kept = _prune(levels, probabilities, least_gain)
    return _pack(levels, kept, *_smooth(levels, kept, discounts))


def _count(sequences: Sequence[Sequence[int]], order: int) -> Iterator[_Level]:
    text = np.array([token for each in sequences for token in (BOUNDARY, *each, BOUNDARY)])
    places = np.array([place for each in sequences for place in range(len(each) + 2)])
    tokens = text.max() + 1
    ending_at = np.zeros(len(text), int)
    for length in range(1, order + 1):
        ends = np.flatnonzero(places >= length - 1)
        keys, firsts, numbers, occurrences = np.unique(
            ending_at[ends - 1] * tokens + text[ends], True, True, True
        )
        initial = (places[ends[firsts]] == length - 1) & (length > 1)
        yield _Level(keys // tokens, ending_at[ends[firsts]], keys % tokens, occurrences, initial)
        ending_at[ends] = numbers


def _kneser_ney_counts(levels: list[_Level]) -> Iterator[np.ndarray]:
    """Count the different tokens that precede an n-gram, wherever a longer one can tell."""
    for level, longer in pairwise(levels):
        predecessors = np.bincount(longer.suffixes, minlength=len(level.prefixes))
        yield np.where(level.initial, level.occurrences, predecessors)
    yield levels[-1].occurrences


def _smooth(
    levels: list[_Level], kept: list[np.ndarray], discounts: Sequence[float]
) -> tuple[list[np.ndarray], list[np.ndarray]]:
    """Return each n-gram's probability and each prefix's back-off weight, from the root up."""
    probabilities, weights = [np.array([1 / len(levels[0].prefixes)])], []
    for level, counts, keep in zip(levels, _kneser_ney_counts(levels), kept, strict=True):
        shorter = probabilities[-1]
        totals = np.bincount(level.prefixes, counts, len(shorter))
        discounted = counts - np.array(discounts)[counts.clip(max=len(discounts)) - 1]
        own = keep * discounted / totals[level.prefixes]
        weights.append(1 - np.bincount(level.prefixes, own, len(shorter)))
        probabilities.append(own + weights[-1][level.prefixes] * shorter[level.suffixes])
    return probabilities, [*weights, np.ones_like(probabilities[-1])]


def _prune(
    levels: list[_Level], probabilities: list[np.ndarray], least_gain: float
) -> list[np.ndarray]:
    """Choose the n-grams that gain enough, and the shorter ones within those."""
    kept = [
        level.occurrences * np.log(own / shorter[level.suffixes]) >= least_gain
        for level, (shorter, own) in zip(levels, pairwise(probabilities), strict=True)
    ]
    kept[0][:] = True
    for index in range(len(levels) - 1, 0, -1):
        kept[index - 1][levels[index].prefixes[kept[index]]] = True
        kept[index - 1][levels[index].suffixes[kept[index]]] = True
    return kept


def _pack(
    levels: list[_Level],
    kept: list[np.ndarray],
    probabilities: list[np.ndarray],
    weights: list[np.ndarray],
) -> Ngrams:
    tokens = len(levels[0].prefixes)
    keys, nodes = [np.array([0])], np.array([0])
    for level, keep in zip(levels, kept, strict=True):
        keys.append((nodes[level.prefixes] * tokens + level.last_tokens + 1)[keep])
        nodes = nodes[-1] + keep.cumsum()
    all_keys = np.concatenate([*keys, [np.iinfo(np.uint32).max]]).astype(np.uint32)
    return Ngrams(all_keys, _costs(probabilities, kept), _costs(weights, kept), tokens, len(levels))


def _costs(probabilities: list[np.ndarray], kept: list[np.ndarray]) -> np.ndarray:
    root, *others = probabilities
    chosen = (level[keep] for level, keep in zip(others, kept, strict=True))
    costs = -np.log(np.concatenate([root, *chosen, [1]])) / COST_UNIT
    return costs.round().clip(0, _BYTE).astype(np.uint8)


def save_model(model: GraphoneModel, path: Path) -> None:
    header = {"order": model.ngrams.order, "graphones": model.graphones}
    arrays = {name: getattr(model.ngrams, name) for name in ARRAYS}
    path.write_bytes(save(arrays, {"guesser": json.dumps(header)}))
