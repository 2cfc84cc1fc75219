"""Sweeps: a set-up for each combination of some settings' values."""

import itertools
import math
from collections.abc import Container, Mapping, Sequence
from dataclasses import replace
from typing import Any, get_type_hints

from recognizer.errors import RecognizerError
from recognizer.evaluation.setups import Setup
from recognizer.options import Options, Weights

MOST_POINTS = 100
_FARTHEST = 1e6


def _numeric_fields(settings: type) -> dict[str, type]:
    """Return each field of a dataclass that holds a number, with `int` or `float`."""
    return {
        name: number
        for name, hint in get_type_hints(settings).items()
        for number in (int, float)
        if hint in (number, number | None)
    }


# The length of the lists is no setting to vary: a run gives every rank already.
_OPTIONS = {name: kind for name, kind in _numeric_fields(Options).items() if name != "n_best"}
_WEIGHTS = _numeric_fields(Weights)
_KINDS = _OPTIONS | _WEIGHTS
_SEARCH_OF = {"most_tokens": "frame", "global_beam": "phoneme", "local_beam": "phoneme"}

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
    if "lm_weight" in point and not setup.options.lm:
        raise RecognizerError("lm_weight does nothing without --lm FILE")

    def among(names: Container[str]) -> dict[str, Any]:
        return {name: value for name, value in point.items() if name in names}

    weights = replace(setup.options.weights, **among(_WEIGHTS))
    return replace(
        setup,
        name=",".join(f"{name}={value:.15g}" for name, value in point.items()),
        options=replace(setup.options, weights=weights, **among(_OPTIONS)),
    )


def _read_axis(axis: str) -> tuple[str, list[float]]:
    written, _, listed = axis.partition("=")
    name = written.strip().lower().replace("-", "_")
    if name not in _KINDS:
        raise RecognizerError(f"{axis}: write NAME=VALUE,VALUE with one of {', '.join(_KINDS)}")
    number = _KINDS[name]
    try:
        values: list[float] = [number(value) for value in listed.replace(",", " ").split()]
    except ValueError:
        values = []
    if not values or not all(abs(value) <= _FARTHEST for value in values):
        kind = "whole numbers" if number is int else "numbers"
        raise RecognizerError(f"{axis}: give {kind} of up to a million, as in {name}=5,10")
    return name, list(dict.fromkeys(values))
