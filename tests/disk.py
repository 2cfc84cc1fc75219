"""A disk that fills up."""

import contextlib
import os
import resource
from unittest import mock


@contextlib.contextmanager
def full_disk(size):
    """Fail every write past this size of a file, in child processes too.

    Python would keep the bytecode that it could only half write, so it writes none meanwhile.
    """
    before = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (size, before[1]))
    try:
        with (
            mock.patch("sys.dont_write_bytecode", True),
            mock.patch.dict(os.environ, PYTHONDONTWRITEBYTECODE="1"),
        ):
            yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, before)
