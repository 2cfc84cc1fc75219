"""Keeping Python's garbage collector out of the way."""

import atexit
import contextlib
import gc
from collections.abc import Iterator


def collect_rarely() -> None:
    """For a process of our own. The libraries load many objects that stay, and scans are slow."""
    gc.set_threshold(200_000)
    atexit.register(gc.freeze)


@contextlib.contextmanager
def collector_paused() -> Iterator[None]:
    """For work that makes many small objects that stay. Collecting would only rescan them."""
    was_enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if not gc.get_freeze_count():
            # This puts them in the oldest generation, without a scan for each younger one.
            gc.freeze()
            gc.unfreeze()
        if was_enabled:
            gc.enable()
