"""What a model from a file must satisfy. Each check raises ValueError with the cause.

The kernels check no bounds, and rely on scores that are finite and small enough to take a beam
from. The ranges are far wider than any trained model's.
"""

from collections.abc import Sequence
from dataclasses import asdict
from typing import Any

import numpy as np

from recognizer.acoustic.features import FrontEnd
from recognizer.acoustic.gmm import Mixture
from recognizer.acoustic.hmms import Topology
from recognizer.acoustic.model import Calibration, Judge, Model
from recognizer.audio.resampling import MIN_RATE, RATE
from recognizer.predictor.roles import PAUSE

MOST_STATES = 32  # of one HMM

_LARGEST_FEATURE = 100
_LARGEST_DISTANCE = 1e12  # of any frame from a Gaussian, squared
_RANGES = {
    "frame_seconds": (0.002, 0.025),
    "cepstra": (1, 63),
    "rate": (MIN_RATE, 96_000),
    "preemphasis": (0, 1),
    "lifter": (0, 1000),
    "energy_scale": (0.001, 10),
    "energy_floor": (0, 1000),
    **dict.fromkeys(("delta_window", "acceleration_window", "third_window"), (1, 10)),
    "derivatives": (0, 3),
    "scale": (0.001, 10),
    "beam": (0.1, 1e6),
    "word_cost": (-100, 100),
    "temperature": (0.001, 1e6),
    "weight": (0, 100),
    "garbage_cost": (0, 100),
}


def check_range(name: str, values: Any, least: float = -1e6, most: float = 1e6) -> None:
    array = np.asarray(values, float)
    if not ((least <= array) & (array <= most)).all():
        raise ValueError(f"'{name}' must be from {least:g} to {most:g}")


def check_model(model: Model, width: int) -> None:
    """Check all but the scorer, which gives `width` columns."""
    _check_settings(asdict(model.tuning) | asdict(model.calibration))
    for name in ("weights", "word", "gap"):
        if len(getattr(model.calibration, name)) != (size := len(getattr(Calibration, name))):
            raise ValueError(f"the calibration's '{name}' must be {size} numbers")
    if model.judge:
        _check_judge(model.judge)
    if not isinstance(model.language, str | None):
        raise ValueError("the language must be a code such as 'en', or null")
    if not model.topologies or PAUSE in model.topologies:
        raise ValueError(f"it needs phonemes, and none may be named {PAUSE}")
    _check_columns(model.pause_columns, width)
    for name, topology in model.topologies.items():
        _check_columns(topology.columns, width)
        _check_topology(name, topology)


def check_front_end(front_end: FrontEnd) -> None:
    settings = asdict(front_end)
    _check_settings(settings.pop("analysis") | settings)
    analysis = front_end.analysis
    check_range("filters", front_end.filters, front_end.cepstra + 1, 64)
    check_range("window_seconds", analysis.window_seconds, front_end.frame_seconds, 0.1)
    if analysis.highest < 0:  # Recordings are heard at 16 kHz, so nothing above 8 kHz is left.
        check_range("rate", analysis.rate, MIN_RATE, RATE)
    check_range("highest", analysis.band[1], 1000, min(analysis.rate, RATE) / 2)
    check_range("lowest", analysis.lowest, most=analysis.band[1] - 500)


def check_mixtures(mixtures: Sequence[Mixture]) -> None:
    weights, means, variances = (np.concatenate(a) for a in zip(*mixtures, strict=True))
    check_range("weights", weights, 1e-38, 1e6)
    check_range("means", means)
    check_range("variances", variances, 1e-12, 1e30)
    if ((np.abs(means) + _LARGEST_FEATURE) ** 2 / variances).sum(axis=1).max() > _LARGEST_DISTANCE:
        raise ValueError("some variances are too small for their means")


def _check_judge(judge: Judge) -> None:
    shapes = {*map(len, judge.hidden)}, len(judge.output)
    if shapes != ({1 + judge.INPUTS}, 1 + judge.AGAINST + len(judge.hidden)):
        raise ValueError(f"the judge's layers must take {judge.INPUTS} inputs")
    _check_settings(asdict(judge))


def _check_settings(settings: dict[str, Any]) -> None:
    for name, value in settings.items():
        check_range(name, value, *_RANGES.get(name, ()))


def _check_columns(columns: Sequence[int], width: int) -> None:
    if not columns or not all(type(column) is int and 0 <= column < width for column in columns):
        raise ValueError(f"the columns {columns!r:.60} are not among the scorer's {width}")


def _check_topology(name: str, topology: Topology) -> None:
    columns, transitions = topology
    if len(columns) > MOST_STATES:
        raise ValueError(f"the HMM {name} has {len(columns)} states; the limit is {MOST_STATES}")
    if transitions.shape != (len(columns) + 2,) * 2:
        raise ValueError(f"the transitions of the HMM {name} don't fit its states")
    if not ((transitions >= 0) & (transitions <= 1.001)).all():
        raise ValueError(f"the transitions of the HMM {name} are not probabilities")
    if np.tril(transitions, -1).any():
        raise ValueError(f"the HMM {name} is not left-to-right")
    steps = transitions[1:-1, 1:-1] + np.eye(len(columns)) > 0
    within = np.linalg.matrix_power(steps, len(columns))
    if not (transitions[0, 1:-1] > 0) @ within @ (transitions[1:-1, -1] > 0):
        raise ValueError(f"no path leads through the HMM {name}")
