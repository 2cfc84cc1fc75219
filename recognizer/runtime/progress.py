"""Progress bars and messages, on standard error."""

from collections.abc import Generator, Iterable
from typing import TypeVar

from rich.console import Console
from rich.progress import MofNCompleteColumn, Progress

T = TypeVar("T")

messages = Console(stderr=True, markup=False, highlight=False, emoji=False, soft_wrap=True)


def track(
    items: Iterable[T], description: str, total: int, done: int = 0
) -> Generator[T, None, None]:
    """Yield the items under a progress bar. A log file gets the finished bar alone.

    `done` is how many of the total were there before these.
    """
    columns = *Progress.get_default_columns(), MofNCompleteColumn()
    with Progress(*columns, console=messages, redirect_stdout=False) as progress:
        yield from progress.track(items, total, completed=done, description=description)
