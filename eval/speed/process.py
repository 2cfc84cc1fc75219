"""What a whole Python process costs. Its peak memory counts its parent's too, so stay small."""

import os
import subprocess
import sys
import time
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple


class Cost(NamedTuple):
    cpu_seconds: float
    seconds: float
    megabytes: float
    lines: list[str]


def measure(arguments: Sequence[str | Path]) -> Cost:
    began = time.perf_counter()
    with subprocess.Popen([sys.executable, *arguments], stdout=subprocess.PIPE, text=True) as child:
        lines = child.stdout.read().splitlines()
        _, status, usage = os.wait4(child.pid, 0)
    if status:
        raise SystemExit("decoding failed")
    cpu_seconds = usage.ru_utime + usage.ru_stime
    return Cost(cpu_seconds, time.perf_counter() - began, usage.ru_maxrss / 1024, lines)
