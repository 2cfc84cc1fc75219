"""Compare an N-best list with its reference, and find the cause of a failure."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any

from recognizer.errors import AudioError
from recognizer.evaluation.matching import is_right
from recognizer.evaluation.outcome import Cause, Outcome
from recognizer.manifest import Utterance
from recognizer.pronunciation import Lexicon
from recognizer.results import Hypothesis, Result, Scores, TimedWord


def judge(utterance: Utterance, result: Result | AudioError, lexicon: Lexicon) -> Outcome:
    """Say which hypotheses are right, and as much of a failure's cause as the list shows."""
    slots_right = None if utterance.slots is None else False
    if isinstance(result, AudioError):
        return Outcome(utterance, None, result, cause=Cause.AUDIO, slots_right=slots_right)
    if result.best and utterance.slots is not None:
        slots_right = is_right(result.best, replace(utterance, text=None, phones=None), lexicon)
    right = tuple(is_right(hypothesis, utterance, lexicon) for hypothesis in result.hypotheses)
    rank = right.index(True) + 1 if any(right) else None
    if rank == 1:
        cause = None if result.accepted else Cause.REJECTION
    else:
        cause = Cause.MODEL if rank else Cause.UNKNOWN
    return Outcome(utterance, result, None, rank, right, cause, slots_right)


def judge_texts(
    utterance: Utterance,
    texts: Sequence[str],
    lexicon: Lexicon,
    accepted: bool = True,
    slots_of: Callable[[str], dict[str, Any]] | None = None,
) -> Outcome:
    """Judge a list that has texts only. Its times and scores are 0, and no list is a rejection."""

    def hypothesis(text: str) -> Hypothesis:
        words = tuple(TimedWord(word, 0.0, 0.0, ()) for word in text.split())
        slots = slots_of(text) if slots_of else {}
        return Hypothesis(words, (), Scores(0.0, 0.0, 0.0), 0.0, 0.0, None, slots, ())

    result = Result(0.0, 0.0, accepted and bool(texts), tuple(map(hypothesis, texts)), ())
    outcome = judge(utterance, result, lexicon)
    return outcome if slots_of else replace(outcome, slots_right=None)
