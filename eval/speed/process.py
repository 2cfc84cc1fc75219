"""What a whole Python process costs. This needs Linux.

Run as a script, it starts a program and reports what that used. Linux counts a parent's memory
towards its child's peak, so the parent must be as small as this one.
"""

import os
import re
import resource
import subprocess
import sys
import time
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any, NamedTuple

RECOGNIZER = ["-m", "recognizer"]


class Cost(NamedTuple):
    cpu_seconds: float
    megabytes: float | None = None  # at the peak
    seconds: float = 0
    lines: Sequence[str] = ()  # that were printed


def measure(arguments: Sequence[str | Path], stdin: str | Path = os.devnull, **env: str) -> Cost:
    """Run Python with these arguments and these further environment variables."""
    with Path(stdin).open("rb") as fed:
        command = [sys.executable, "-I", __file__, *arguments]
        done = subprocess.run(
            command, stdin=fed, env=os.environ | env, capture_output=True, text=True
        )
    said, _, used = done.stderr.strip().rpartition("\n")
    if done.returncode:
        raise SystemExit(f"{' '.join(map(str, arguments[:4]))} failed:\n{said}")
    return Cost(*map(float, used.split()), done.stdout.splitlines())


def apart(function: Callable[..., Any], *arguments: object) -> Any:
    """Call a function in a new process."""
    from concurrent.futures import ProcessPoolExecutor
    from multiprocessing import get_context

    with ProcessPoolExecutor(1, get_context("spawn")) as pool:
        return pool.submit(function, *arguments).result()


def cost_of(task: Callable[[], object], pid: int = 0) -> Cost:
    """Return what a running process, by default this one, spends while a task is done."""
    clock = ~pid << 3 | 2  # what clock_getcpuclockid gives, which Python lacks
    began = time.clock_gettime(clock)
    task()
    return Cost(time.clock_gettime(clock) - began, peak_megabytes(pid))


def peak_megabytes(pid: int = 0) -> float:
    status = Path(f"/proc/{pid or 'self'}/status").read_text()
    return int(re.findall(r"VmHWM:\s*(\d+)", status)[0]) / 1024


if __name__ == "__main__":
    began = time.perf_counter()
    status = subprocess.call([sys.executable, *sys.argv[1:]])
    seconds, usage = time.perf_counter() - began, resource.getrusage(resource.RUSAGE_CHILDREN)
    print(
        f"\n{usage.ru_utime + usage.ru_stime} {usage.ru_maxrss / 1024} {seconds}", file=sys.stderr
    )
    sys.exit(status)
