"""The phonemes' HMM topologies, as arrays that the kernels read."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from recognizer.predictor.trees import NO_PIECES, Pieces


class Hmms(NamedTuple):
    """Left-to-right HMMs, padded to one size, with log transition weights.

    The last is the pause: one state that may last up to `longest_pause` frames.
    """

    size: np.ndarray  # [unit]
    column: np.ndarray  # [unit, state], into the matrix of emission scores
    enter: np.ndarray  # [unit, state]
    step: np.ndarray  # [unit, from state, to state]
    leave: np.ndarray  # [unit, state]
    longest_pause: int
    pieces: Pieces = NO_PIECES


UNLIMITED = 1 << 30


class Topology(NamedTuple):
    """One HMM: its states' columns, and HTK's transition matrix with entry and exit states."""

    columns: Sequence[int]
    transitions: np.ndarray


def left_to_right(columns: Sequence[int], stay: Sequence[float] | np.ndarray) -> Topology:
    """Return the HMM whose states each loop with probability `stay`, or else move to the next."""
    loops = np.array([0.0, *stay])
    return Topology(columns, np.diag([*loops, 0.0]) + np.diag(1 - loops, k=1))


def one_state(column: int, loops: bool) -> Topology:
    """Return an HMM that costs nothing, and takes one frame or, if it `loops`, any number."""
    return Topology([column], np.array([[0, 1, 0], [0, loops, 1], [0, 0, 0]]))


def pack(units: Sequence[Topology], scale: float = 1.0) -> Hmms:
    """Pack HMMs, the pause's last, with their transitions scaled like the emissions."""
    size = np.array([len(unit.columns) for unit in units], np.int32)
    shape = (len(units), size.max())
    column = np.zeros(shape, np.int32)
    enter, leave = np.full(shape, -np.inf), np.full(shape, -np.inf)
    step = np.full((*shape, shape[1]), -np.inf)
    for unit, (columns, transitions) in enumerate(units):
        own = slice(len(columns))
        with np.errstate(divide="ignore"):
            weights = scale * np.log(transitions)
        column[unit, own] = columns
        enter[unit, own], leave[unit, own] = weights[0, 1:-1], weights[1:-1, -1]
        step[unit, own, own] = weights[1:-1, 1:-1]
    return Hmms(size, column, enter, step, leave, UNLIMITED)


def reverse(hmms: Hmms) -> Hmms:
    """Return the HMMs that give time-reversed emissions the same scores."""
    states = np.arange(hmms.column.shape[1])
    size = hmms.size[:, None]
    mirror = np.where(states < size, size - 1 - states, states)
    units = np.arange(len(size))[:, None]
    return hmms._replace(
        column=hmms.column[units, mirror],
        enter=hmms.leave[units, mirror],
        step=np.ascontiguousarray(hmms.step[units[..., None], mirror[:, None], mirror[..., None]]),
        leave=hmms.enter[units, mirror],
        pieces=hmms.pieces._replace(lengths=-hmms.pieces.lengths),
    )
