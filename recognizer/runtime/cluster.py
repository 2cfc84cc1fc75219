"""A connection to a Dask scheduler, whose troubles come out as plain errors."""

import contextlib
import importlib.util
import logging
import warnings
from collections.abc import Callable, Iterator
from concurrent.futures import CancelledError
from dataclasses import dataclass
from typing import Any

from recognizer.errors import RecognizerError
from recognizer.runtime.progress import messages

_CONNECT_SECONDS = 10


class ClusterError(RecognizerError):
    """A cluster can't be reached or used."""


@dataclass(frozen=True)
class Cluster:
    client: Any

    def submit(self, function: Callable[..., Any], *arguments: Any) -> Any:
        return self.client.submit(function, *arguments, pure=False)

    def share(self, content: bytes) -> Any:
        """Send data once, as a task's result. Scattered data would be lost with its workers."""
        with warnings.catch_warnings(action="ignore"):  # Dask warns of a large task.
            return self.submit(bytes, content)

    def threads(self) -> int:
        """Count the workers' threads, or raise what a future raises if the scheduler is lost."""
        with contextlib.suppress(OSError):
            if self.client.status == "running":
                return sum(self.client.nthreads().values())
        raise CancelledError


@contextlib.contextmanager
def connect(address: str) -> Iterator[Cluster]:
    try:
        import distributed
    except ImportError:
        raise ClusterError(
            "--scheduler needs Dask: install the package's `cluster` extra"
        ) from None
    # The client logs a traceback for a lost connection, which is reported below.
    logging.getLogger("distributed.client").setLevel(logging.CRITICAL)
    try:
        # A client with a malformed address would hang when it is cleared away.
        distributed.comm.get_address_host_port(address, strict=False)
        client = distributed.Client(address, timeout=_CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError, NotImplementedError) as cause:
        raise ClusterError(f"{address}: no Dask scheduler can be reached there: {cause}") from None
    try:
        _check_installed(client, address)
        if not Cluster(client).threads():
            messages.print(f"Waiting for a worker to join {address}")
        yield Cluster(client)
    except distributed.KilledWorker:
        raise ClusterError(f"{address}: one task killed several workers; see their logs") from None
    except (CancelledError, distributed.comm.CommClosedError, distributed.client.ClosedClientError):
        raise ClusterError(f"{address}: the scheduler was lost") from None
    finally:
        client.close()


def _check_installed(client: Any, address: str) -> None:
    def installed() -> bool:  # local, so that it travels as code and needs no import
        return importlib.util.find_spec("recognizer") is not None

    found = {
        address: client.run_on_scheduler(installed),
        **client.run(installed, on_error="ignore"),
    }
    if lacking := [place for place, has in found.items() if not has]:
        raise ClusterError(f"{', '.join(lacking)}: this package must be installed there too")
