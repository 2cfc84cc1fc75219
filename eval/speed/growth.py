"""The table of what features cost on a small input and on one ten times as large."""

from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

from eval.speed.inputs import Inputs
from eval.speed.process import Cost


class Timing(NamedTuple):
    feature: str
    size: str  # of the small input
    cost: Cost


# Times those of an interface's features whose names pass a test.
Interface = Callable[[Inputs, Callable[[str], object]], Iterator[Timing]]


def rows(
    interface: Interface, inputs: Sequence[Inputs], wanted: Callable[[str], object]
) -> Iterator[list[str]]:
    yield ["Feature", "Small input", "CPU s", "Large", "Growth", "Peak MB", "Large"]
    for small, large in zip(*(interface(each, wanted) for each in inputs), strict=True):
        costs = small.cost, large.cost
        yield [
            small.feature,
            small.size,
            *(f"{cost.cpu_seconds:.{2 if cost.cpu_seconds > 0.1 else 3}f}" for cost in costs),
            f"{large.cost.cpu_seconds / small.cost.cpu_seconds:.1f}",
            *(f"{cost.megabytes:.0f}" if cost.megabytes else "" for cost in costs),
        ]
