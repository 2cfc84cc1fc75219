"""Keeping Python's garbage collector out of the way."""

import contextlib
import gc
from collections.abc import Iterator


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
