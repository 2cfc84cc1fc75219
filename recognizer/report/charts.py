"""Line charts as plain values, which one template draws. Positions run from 0 to 1.

Those here show accuracy by rank, or against a swept setting.
"""

import math
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from typing import Any, NamedTuple

from recognizer.evaluation.rates import percent
from recognizer.evaluation.stored import Run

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


class Chart(NamedTuple):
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


def swept_settings(runs: Sequence[Run]) -> list[str]:
    """Return the settings that vary, if the runs share their files and all their other options."""
    first, *others = (run.settings for run in runs)
    if any(each.checksums != first.checksums for each in others):
        return []
    options = [run.settings.options for run in runs]
    names = dict.fromkeys(name for each in options for name in each if name != "n_best")
    varied = [name for name in names if any(o.get(name) != options[0].get(name) for o in options)]
    numeric = all(type(each.get(name)) in (int, float) for each in options for name in varied)
    return varied if numeric else []


def sweep_charts(runs: Sequence[Run], chosen: int) -> Iterator[tuple[str, str, Chart]]:
    """Draw rank 1 against each swept setting, with a line for each combination of the others.

    Yield the setting, the chosen run's values of the others, and the chart.
    """
    swept, own = swept_settings(runs), runs[chosen].settings.options
    for setting in swept:
        held = [name for name in swept if name != setting]
        groups: defaultdict[tuple[Any, ...], dict[float, Rated]] = defaultdict(dict)
        for run in sorted(runs, key=lambda run: run.settings.options[setting]):
            options, first = run.settings.options, run.summary["curve"][0]
            groups[tuple(options[name] for name in held)][options[setting]] = first
        through = groups.pop(tuple(own[name] for name in held))
        if len(through) > 1:
            x = steps_axis(setting, {run.settings.options[setting] for run in runs})
            lines = [(chosen, through), *((None, rates) for rates in groups.values())]
            fixed = ", ".join(f"{name}={own[name]:g}" for name in held)
            yield setting, fixed, accuracy_chart(x, lines, 0, own[setting])
