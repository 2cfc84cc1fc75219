"""Line charts as plain values, which one template draws. Positions run from 0 to 1."""

import math
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from recognizer.evaluation.rates import percent

_MOST_TICKS = 10

Point = tuple[float, float]
Rated = Mapping[str, Any]  # a point of a summary's `curve`, with its `rate` and `interval`


class Axis(NamedTuple):
    title: str
    ticks: Sequence[tuple[float, str]]
    place: Callable[[float], float]


class Line(NamedTuple):
    run: int | None  # whose colour it has
    points: Sequence[Point]


class Mark(NamedTuple):
    point: Point
    label: str
    own: bool = False  # whether it is the setting of the chosen run


@dataclass(frozen=True)
class Chart:
    """A `chosen` line with its marks and its `band`, over the `others`."""

    x: Axis
    y: Axis
    chosen: Line
    others: Sequence[Line]
    marks: Sequence[Mark]
    description: str  # for those who can't see it
    band: Sequence[Point] = ()


def rank_chart(curves: Sequence[Sequence[Rated]], chosen: int) -> Chart:
    """Draw each run's accuracy by rank."""
    x = steps_axis("Right within rank", range(1, max(map(len, curves)) + 1))
    lines = [(run, dict(enumerate(curve, 1))) for run, curve in enumerate(curves)]
    return accuracy_chart(x, lines, chosen)


def accuracy_chart(
    x: Axis,
    lines: Sequence[tuple[int | None, Mapping[Any, Rated]]],
    chosen: int,
    own: float | None = None,
) -> Chart:
    """Draw lines of rates, each with a run's colour, and the interval of the `chosen` one."""
    y = _rate_axis([rated for _, rates in lines for rated in rates.values()])
    drawn = [
        Line(run, [(x.place(at), y.place(rated["rate"])) for at, rated in rates.items()])
        for run, rates in lines
    ]
    rates, ticked = lines[chosen][1], {place for place, _ in x.ticks}
    low, high = (
        [(x.place(at), y.place(rated["interval"][side])) for at, rated in rates.items()]
        for side in (0, 1)
    )
    marks = [
        Mark(point, percent(rated["rate"]) if point[0] in ticked else "", at == own)
        for point, (at, rated) in zip(drawn[chosen].points, rates.items(), strict=True)
        if point[0] in ticked or at == own
    ]
    said = (f"{percent(rated['rate'])}% at {at:g}" for at, rated in rates.items())
    description = f"{x.title}: {', '.join(said)}"
    return Chart(x, y, drawn.pop(chosen), drawn, marks, description, low + high[::-1])


def steps_axis(title: str, values: Iterable[float]) -> Axis:
    """Space values evenly, so that 1, 10 and 100 are as easy to read as 1, 2 and 3."""
    ordered = sorted(values)
    places = {value: step / max(1, len(ordered) - 1) for step, value in enumerate(ordered)}
    ticked = ordered[:: math.ceil(len(ordered) / _MOST_TICKS)]
    return Axis(title, [(places[value], f"{value:g}") for value in ticked], places.__getitem__)


def root_axis(title: str) -> Axis:
    """Place percentages by their square root, which spreads the small ones and still has a 0."""

    def place(rate: float) -> float:
        return math.sqrt(rate / 100)

    return Axis(title, [(place(rate), f"{rate}%") for rate in (0, 2, 10, 25, 50, 100)], place)


def _rate_axis(rates: Sequence[Rated]) -> Axis:
    """Span every interval in five round steps at most."""
    lows, highs = zip(*(rated["interval"] for rated in rates), strict=True)
    for step in 1, 2, 5, 10, 20:
        first, last = math.floor(min(lows) / step), math.ceil(max(highs) / step)
        if last - first <= 5:
            break

    def place(rate: float) -> float:
        return (rate / step - first) / (last - first)

    ticks = range(first * step, last * step + 1, step)
    return Axis("", [(place(rate), f"{rate}%") for rate in ticks], place)
