"""Sweeps: a set-up for each combination of some settings' values."""

import itertools
import math
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

from recognizer.errors import RecognizerError
from recognizer.evaluation.setups import Setup
from recognizer.search.weights import Weights

MOST_POINTS = 100
_FARTHEST = 1e6

_COUNTS = ("most_tokens", "global_beam", "local_beam")
_OPTIONS = ("beam", *_COUNTS, "threshold", "pause_cost", "stray_pause_cost", "filler_cost")
_TUNING = ("scale", "word_cost")
_WEIGHTS = tuple(vars(Weights()))
_SEARCH_OF = {"most_tokens": "frame", "global_beam": "phoneme", "local_beam": "phoneme"}
NAMES = (*_OPTIONS, *_TUNING, *_WEIGHTS)

Point = Mapping[str, float]


def read_grid(axes: Sequence[str]) -> list[Point]:
    """Return every combination of axes such as `beam=10,15,20`. The last varies fastest."""
    grid = dict(map(_read_axis, axes))
    if len(grid) < len(axes):
        raise RecognizerError("a setting is varied twice; give all its values at once")
    if (size := math.prod(map(len, grid.values()))) > MOST_POINTS:
        raise RecognizerError(f"a sweep has at most {MOST_POINTS} combinations, not {size}")
    return [dict(zip(grid, values, strict=True)) for values in itertools.product(*grid.values())]


def varied(setup: Setup, point: Point) -> Setup:
    """Return the set-up with a point's values, named after them."""
    for name in point:
        if (search := _SEARCH_OF.get(name, setup.options.search)) != setup.options.search:
            raise RecognizerError(f"{name} does nothing without --search {search}")

    def among(names: Sequence[str]) -> dict[str, Any]:
        return {name: value for name, value in point.items() if name in names}

    weights = replace(setup.options.weights, **among(_WEIGHTS))
    return replace(
        setup,
        name=",".join(f"{name}={value:.15g}" for name, value in point.items()),
        options=replace(setup.options, weights=weights, **among(_OPTIONS)),
        tuning=setup.tuning | among(_TUNING),
    )


def _read_axis(axis: str) -> tuple[str, list[float]]:
    written, _, listed = axis.partition("=")
    name = written.strip().lower().replace("-", "_")
    if name not in NAMES:
        raise RecognizerError(f"{axis}: write NAME=VALUE,VALUE with one of {', '.join(NAMES)}")
    number = int if name in _COUNTS else float
    try:
        values: list[float] = [number(value) for value in listed.replace(",", " ").split()]
    except ValueError:
        values = []
    if not values or not all(abs(value) <= _FARTHEST for value in values):
        kind = "whole numbers" if number is int else "numbers"
        raise RecognizerError(f"{axis}: give {kind} of up to a million, as in {name}=5,10")
    if name == "scale" and min(values) <= 0:
        raise RecognizerError(f"{axis}: the scale must be above 0")
    return name, list(dict.fromkeys(values))
