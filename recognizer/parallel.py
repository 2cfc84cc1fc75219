"""Work on several cores."""

from collections.abc import Callable, Iterable, Iterator
from typing import TypeVar

import joblib
import threadpoolctl

T = TypeVar("T")
R = TypeVar("R")


def in_parallel(function: Callable[[T], R], items: Iterable[T], jobs: int) -> Iterator[R]:
    """Map over the items on `jobs` threads, in order. The kernels and numpy release the GIL.

    Matrix products are held to one thread each: that is faster here, and their sums then don't
    depend on the number of jobs.
    """
    with threadpoolctl.threadpool_limits(1):
        run = joblib.Parallel(jobs, backend="threading", return_as="generator")
        yield from run(joblib.delayed(function)(item) for item in items)
