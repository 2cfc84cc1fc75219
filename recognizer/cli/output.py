"""What all commands print alike, and their exit statuses."""

import json
import sys
from collections.abc import Sequence
from typing import Any

ANSWER_IS_NO = 1
UNUSABLE_INPUT = 2
# As a shell reports SIGINT and SIGPIPE.
INTERRUPTED = 130
CLOSED_PIPE = 141

_GUESSES_SHOWN = 5


def report(problem: object) -> None:
    print(problem, file=sys.stderr)


def report_guesses(guesses: Sequence[object]) -> None:
    """Show only the first few, since a list of names may have thousands."""
    for guess in guesses[:_GUESSES_SHOWN]:
        report(guess)
    if len(guesses) > _GUESSES_SHOWN:
        report(
            f"These are {_GUESSES_SHOWN} of {len(guesses):,} guessed words; "
            "`recognizer check GRAMMAR`, with the same --lexicon, lists them all."
        )


def to_json(value: Any) -> str:
    return json.dumps(value, ensure_ascii=False)


def print_json(value: Any) -> None:
    print(to_json(value), flush=True)
