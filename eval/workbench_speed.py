"""Time the workbench as whole processes: `python -m eval.workbench_speed`.

The status is 1 if some command takes a second of CPU or more.
"""

import resource
import shlex
import statistics
import subprocess
import sys

RUNS = 5
LIMIT_SECONDS = 1.0
COMMANDS = [
    ["check", "ja/pause"],
    ["parse", "ja/pause", "会議の案内書はお持ちですか"],
    ["parse", "ja/pause", "kaigi no aNnaisyo wa omochi desu ka"],
]


def cpu_seconds(arguments: list[str]) -> float:
    """Run a command, and return its user and system time."""
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    subprocess.run(
        [sys.executable, "-m", "recognizer", *arguments], check=True, capture_output=True
    )
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime


def main() -> int:
    medians = []
    for arguments in COMMANDS:
        medians.append(statistics.median(cpu_seconds(arguments) for _ in range(RUNS)))
        print(f"{medians[-1]:.2f} s  recognizer {shlex.join(arguments)}", flush=True)
    return int(max(medians) >= LIMIT_SECONDS)


if __name__ == "__main__":
    sys.exit(main())
