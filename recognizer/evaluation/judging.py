"""Compare an N-best list with its reference, and find the cause of a failure."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any

from recognizer.errors import AudioError, RecognizerError, ScriptError
from recognizer.evaluation.matching import is_empty, is_right, slot_errors
from recognizer.evaluation.outcome import UNSCORED, Cause, Outcome, meaning
from recognizer.manifest import Utterance
from recognizer.pronunciation import Lexicon
from recognizer.results import Hypothesis, Result, TimedWord


def judge(
    utterance: Utterance,
    result: Result | RecognizerError,
    lexicon: Lexicon,
    meant: str | None = None,
) -> Outcome:
    """Say which hypotheses are right, and as much of a failure's cause as the list shows.

    `meant` takes the place of the utterance's text.
    """
    if meant is not None:
        outcome = judge(meaning(utterance, meant), result, lexicon)
        return replace(outcome, utterance=utterance, meant=meant)
    slots_right = None if utterance.slots is None else False
    if isinstance(result, RecognizerError):
        cause = Cause.AUDIO if isinstance(result, AudioError) else Cause.UNKNOWN
        return Outcome(utterance, None, result, cause=cause, slots_right=slots_right)
    if utterance.slots is not None:
        best = result.best
        slots_right = not slot_errors(best.slots, utterance.slots) if best else is_empty(utterance)
    right = tuple(is_right(hypothesis, utterance, lexicon) for hypothesis in result.hypotheses)
    rank = right.index(True) + 1 if any(right) else None
    outcome = Outcome(utterance, result, None, rank, right, None, slots_right)
    return outcome if outcome.correct else replace(outcome, cause=_cause(outcome))


def _cause(wrong: Outcome) -> Cause:
    if wrong.false_accept:
        return Cause.ACCEPTANCE
    if wrong.rank is None:
        return Cause.UNKNOWN
    return Cause.REJECTION if wrong.rank == 1 else Cause.MODEL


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
        return Hypothesis(words, (), UNSCORED, 0.0, 0.0, None, slots, ())

    try:
        result = Result(0.0, 0.0, accepted and bool(texts), tuple(map(hypothesis, texts)), ())
    except ScriptError as failure:
        return judge(utterance, failure, lexicon)
    outcome = judge(utterance, result, lexicon)
    return outcome if slots_of else replace(outcome, slots_right=None)
