"""The backward pass: the best paths through a lattice, or the steps of all the good ones."""

import functools
import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from recognizer.acoustic.hmms import UNLIMITED, reverse
from recognizer.predictor.roles import PAUSE, SPECIAL_UNITS, Role
from recognizer.predictor.trees import Entry, Trees
from recognizer.pronunciation import heard
from recognizer.search import tree_trellis
from recognizer.search.lattice import RETURN, Lattice
from recognizer.search.tree_trellis import NO_ENTRY, SENTENCE_END, Limits, Task
from recognizer.search.verifier import Observations, silence_before

MOST_SPELLINGS = 4  # of one sound, that are followed up

_SILENCE = Entry("", (PAUSE,), role=Role.GAP)


class Step(NamedTuple):
    """A word, a gap or an aside between two frame boundaries, and between two states.

    `weight` is its entry's and its arc's together. The state before the first is SENTENCE_START.
    """

    entry: Entry
    state: int
    before: int
    start: int
    end: int
    weight: float
    acoustic: float


class Path(NamedTuple):
    """A whole path. `meaning` and `sound` are equal for paths with the same words or phonemes."""

    steps: tuple[Step, ...]
    weight: float  # of the steps, and of ending after them
    acoustic: float
    meaning: int
    sound: int

    @property
    def score(self) -> float:
        return self.weight + self.acoustic


def best_paths(
    lattice: Lattice,
    phonemes: list[str],
    count: int,
    size: float,
    floor: float = -math.inf,
    depth: float = math.inf,
) -> list[Path]:
    """Return the best path of each meaning, best first. `phonemes` names the HMMs.

    The paths have up to `count` different sounds, number up to `size`, and score above `floor`
    and within `depth` of the best.
    """
    limits = Limits(count, MOST_SPELLINGS, float(size), float(floor), float(depth), joins=False)
    silence, paths = silence_before(lattice.hmms, lattice.emissions), []
    steps: list[Step] = []
    for step, *keys in _steps(lattice, phonemes, limits):
        if not steps:
            opening, (meaning, sound) = float(silence[step.start]), keys
        steps.append(step)
        if step.state == SENTENCE_END:
            weight, acoustic = sum(s.weight for s in steps), sum(s.acoustic for s in steps)
            own = tuple(each for each in steps[:-1] if each.entry.phonemes)
            paths.append(Path(own, weight, opening + acoustic, meaning, sound))
            steps = []
    return paths


def joined_steps(lattice: Lattice, phonemes: list[str], floor: float) -> list[Step]:
    """Return the steps of all paths that score above `floor`, the closing silences too."""
    limits = Limits(UNLIMITED, 1, math.inf, float(floor), math.inf, joins=True)
    return [step for step, _, _ in _steps(lattice, phonemes, limits)]


def _steps(
    lattice: Lattice, phonemes: list[str], limits: Limits
) -> Iterator[tuple[Step, int, int]]:
    """Search, and yield each link as a step, with the meaning and sound from there on."""
    predictor, backwards = lattice.predictor, lattice.emissions[::-1].copy()
    observed = Observations(reverse(lattice.hmms), backwards, -lattice.frame_best[::-1])
    task = Task(
        lattice.ends,
        lattice.arcs,
        predictor.nodes,
        predictor.trees.leaves,
        observed,
        silence_before(observed.hmms, backwards),
        Observations(lattice.hmms, lattice.emissions, lattice.frame_best),
        _sounds(tuple(phonemes)),
        float(lattice.slack if lattice.beam < math.inf else math.inf),
        predictor.trees.class_of.get(Role.GAP, len(predictor.nodes.root)),
        predictor.trees.class_of.get(Role.FILLER, len(predictor.nodes.root)),
        float(predictor.costs.roles.get(Role.CUT_OFF, 0)),
        predictor.cut_off,
        predictor.interrupted,
    )
    entry_of = functools.cache(functools.partial(_entry, predictor.trees))
    for head, before, start, end, *scores in tree_trellis.search(task, limits):
        entry = _SILENCE if head.state == SENTENCE_END else entry_of(head.node, head.entry)
        yield Step(entry, head.state, before, start, end, *scores), head.meaning, head.sound


@functools.cache
def _sounds(phonemes: tuple[str, ...]) -> np.ndarray:
    parts = (() if phoneme in SPECIAL_UNITS else heard([phoneme]) for phoneme in phonemes)
    return np.array([[*map(hash, each), 0, 0][:2] for each in parts], np.int64)


def _entry(trees: Trees, node: int, number: int) -> Entry:
    if number != NO_ENTRY:
        return trees.entry(node, number)
    return Entry("", () if node == RETURN else trees.phonemes_to(node), role=Role.CUT_OFF)
