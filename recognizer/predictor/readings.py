"""Dividing a turn, heard or typed, into attempts, and resolving their repairs or rejecting it."""

import itertools
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from recognizer.grammar import Word
from recognizer.predictor.parser import TextParser
from recognizer.predictor.repairs import Attempt, Resolution, resolve
from recognizer.predictor.roles import BREAKS, Role
from recognizer.results import Reason


class Said(NamedTuple):
    """One step of a turn. Times are in seconds."""

    role: Role
    word: str
    start: float
    end: float


def read_turn(
    parser: TextParser, steps: Sequence[Said], timed: bool = True
) -> Resolution | Reason | None:
    """Return the sentence that the repairs leave, or else any reason to reject the turn.

    Unless `timed`, the lengths of pauses are no evidence.
    """
    roles = {step.role for step in steps}
    if Role.CANCELLING in roles:
        return Reason.CANCELLED
    attempts = list(_attempts(steps, timed))
    if len(attempts) > 1 and not attempts[-1].words and attempts.pop().edited:
        return Reason.CANCELLED
    if len(attempts) == 1:
        return Reason.INCOMPLETE
    if resolution := resolve(parser, attempts):
        return resolution
    if Role.ABANDONING in roles:
        return Reason.INCOMPLETE
    # Left open, two sentences would give way to a reading that hears a break between them.
    if Role.EDITING in roles or any(_is_sentence(parser, each) for each in attempts[1:]):
        return Reason.UNKNOWN_SPEECH
    return None


def _is_sentence(parser: TextParser, attempt: Attempt) -> bool:
    return parser.parse_words(list(map(Word, attempt.words))).accepted


def _attempts(steps: Sequence[Said], timed: bool) -> Iterator[Attempt]:
    """Divide the words at the interruptions."""
    attempt, end = Attempt(()), 0.0
    telling = (step for step in steps if step.role is Role.WORD or step.role in BREAKS)
    for is_word, group in itertools.groupby(telling, lambda step: step.role is Role.WORD):
        run = list(group)
        if is_word:
            pause = run[0].start - end if timed else None
            attempt = attempt._replace(words=tuple(step.word for step in run), pause=pause)
            end = run[-1].end
        else:
            yield attempt
            roles = [step.role for step in run]
            attempt = Attempt((), Role.EDITING in roles, roles[0] is Role.CUT_OFF)
    yield attempt
