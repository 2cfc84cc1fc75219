"""Accuracy against a setting, for runs that differ in nothing but numbers."""

from collections import defaultdict
from collections.abc import Sequence
from typing import Any, NamedTuple

from recognizer.evaluation.stored import Run
from recognizer.report.charts import Chart, Rated, accuracy_chart, steps_axis


class SweepChart(NamedTuple):
    setting: str
    held: str  # the chosen run's values of the other settings that vary
    chart: Chart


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


def sweep_charts(runs: Sequence[Run], chosen: int) -> list[SweepChart]:
    """Draw rank 1 against each swept setting, with a line for each combination of the others."""
    swept, own = swept_settings(runs), runs[chosen].settings.options
    charts = []
    for setting in swept:
        held = [name for name in swept if name != setting]
        groups: defaultdict[tuple[Any, ...], dict[float, Rated]] = defaultdict(dict)
        for run in sorted(runs, key=lambda run: run.settings.options[setting]):
            options = run.settings.options
            groups[tuple(options[name] for name in held)][options[setting]] = run.summary["curve"][
                0
            ]
        through = groups.pop(tuple(own[name] for name in held))
        if len(through) > 1:
            x = steps_axis(setting, {run.settings.options[setting] for run in runs})
            lines = [(chosen, through), *((None, rates) for rates in groups.values())]
            fixed = ", ".join(f"{name}={own[name]:g}" for name in held)
            charts.append(SweepChart(setting, fixed, accuracy_chart(x, lines, 0, own[setting])))
    return charts
