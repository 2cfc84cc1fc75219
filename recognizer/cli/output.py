"""What all commands print alike, and their exit statuses."""

import json
import sys
from typing import Any

ANSWER_IS_NO = 1
UNUSABLE_INPUT = 2
# As a shell reports SIGINT and SIGPIPE.
INTERRUPTED = 130
CLOSED_PIPE = 141


def report(problem: object) -> None:
    print(problem, file=sys.stderr)


def to_json(value: Any) -> str:
    return json.dumps(value, ensure_ascii=False)


def print_json(value: Any) -> None:
    print(to_json(value), flush=True)
