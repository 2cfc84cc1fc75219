"""A disk that fills up."""

import contextlib
import resource


@contextlib.contextmanager
def full_disk(size):
    """Fail every write past this size of a file, in child processes too."""
    before = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (size, before[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, before)
