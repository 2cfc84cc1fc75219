"""Tuning of Python's garbage collector, for the command's own process and its workers only."""

import atexit
import gc


def collect_rarely() -> None:
    """Libraries and grammars are many small objects that stay, so collecting only rescans them."""
    gc.set_threshold(200_000, 100)
    atexit.register(gc.freeze)


def collect_between_tasks() -> None:
    """Collect now, and not again until the next call, so that no collection delays an answer.

    What outlives the first call is mostly libraries, which later calls need not scan.
    """
    gc.collect()
    if gc.isenabled():
        gc.disable()
        gc.freeze()
