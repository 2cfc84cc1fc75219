"""What is counted of each recording, and the rates of a set of them. Rates are percentages."""

import itertools
import math
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from statistics import NormalDist
from typing import Any

from recognizer.evaluation.edits import Errors, character_errors
from recognizer.evaluation.matching import has_transcript
from recognizer.evaluation.normalising import division
from recognizer.evaluation.outcome import Cause, ModelCause, Outcome
from recognizer.evaluation.rates import Rate

RANKS = 5
Z_95 = NormalDist().inv_cdf(0.975)

_VERDICTS = ("accepted", "failed", "false_accept", "false_reject")
_FACTS = (*_VERDICTS, "cause", "model_cause", "spelled_right", "slots_right", "in_grammar")

Measures = dict[str, Any]


class Answer:
    """What a comparison needs of an outcome, which is itself too large to keep."""

    def __init__(self, outcome: Outcome) -> None:
        self.utterance, self.checksum = outcome.utterance, outcome.checksum
        self.reworded = outcome.meant is not None
        self.said = (outcome.utterance.text or "") if has_transcript(outcome.utterance) else None
        self.text, self.rank = outcome.answer, outcome.right_from()
        self.cause, self.model_cause = outcome.cause, outcome.model_cause
        self.words = outcome.word_errors()
        self.division = division(outcome.utterance.text or "", self.text)


class Tally(Answer):
    """All that the measures need of an outcome, which takes longer to count."""

    def __init__(self, outcome: Outcome) -> None:
        super().__init__(outcome)
        self.facts = {name: getattr(outcome, name) for name in _FACTS}
        self.rank_without_rejection = outcome.right_from(rejection=False)
        self.verbatim, self.verbatim_words = outcome.verbatim, self.words
        if self.verbatim != self.text:
            self.verbatim_words = outcome.word_errors(self.verbatim)
        self.oracle_errors = outcome.oracle_errors(self.words.total)
        self.phones = outcome.phone_errors or Errors()
        self.cpu_seconds = self.seconds = 0.0
        if outcome.result and outcome.cpu_seconds is not None:
            self.cpu_seconds = outcome.cpu_seconds
            self.seconds = outcome.result.end - outcome.result.start


def summarise(tallies: Iterable[Tally], depth: int = RANKS) -> Measures:
    """Return the measures of all the recordings, and under `speakers` each named speaker's."""
    tallies, speakers = list(tallies), defaultdict(list)
    for tally in tallies:
        if tally.utterance.speaker:
            speakers[tally.utterance.speaker].append(tally)
    by_speaker = {name: _measures(speakers[name], depth) for name in sorted(speakers)}
    return _measures(tallies, depth) | {"speakers": by_speaker}


def _measures(tallies: Sequence[Tally], depth: int) -> Measures:
    """Return every measure. One that the references don't allow is None."""
    size, seconds = len(tallies), sum(each.seconds for each in tallies)
    seen = Counter(fact for each in tallies for fact in each.facts.items())
    words, phones = Errors.sum(t.words for t in tallies), Errors.sum(t.phones for t in tallies)
    # Japanese references that are not divided into words give no word error rate.
    length = words.length if sum(each.division for each in tallies) >= 0 else 0
    characters = Errors.sum(character_errors((each.said, each.text) for each in tallies))
    heard = seen["cause", Cause.VERBATIM]
    skips = any(each.said is not None and each.verbatim != each.text for each in tallies)
    verbatim = tallies if words.length and (heard or skips) else []

    def right_within(depth: int, rejection: bool = True) -> list[int]:
        at_rank = Counter(t.rank if rejection else t.rank_without_rejection for t in tallies)
        return list(itertools.accumulate(at_rank[rank] for rank in range(1, depth + 1)))

    def share(fact: str) -> Rate | None:
        return _percent(seen[fact, True], seen[fact, True] + seen[fact, False])

    return {
        "utterances": size,
        "ranks": [_percent(right, size) for right in right_within(RANKS)],
        "wer": _percent(words.total, length),
        "rejected": seen["accepted", False] - seen["failed", True],
        "false_accepts": seen["false_accept", True],
        "false_rejects": seen["false_reject", True],
        "failed": seen["failed", True],
        "ranks_without_rejection": [_percent(right, size) for right in right_within(RANKS, False)],
        "curve": [_point(rank, right, size) for rank, right in enumerate(right_within(depth), 1)],
        "word_errors": words._asdict(),
        "oracle_wer": _percent(sum(each.oracle_errors for each in tallies), length),
        "cer": error_rate([characters]),
        "character_errors": characters._asdict(),
        "per": error_rate([phones]),
        "phone_errors": phones._asdict(),
        "rank_1_by_spelling": share("spelled_right"),
        "verbatim_rank_1": _percent(right_within(1)[0] + heard, len(verbatim)),
        "verbatim_wer": error_rate(each.verbatim_words for each in verbatim) if length else None,
        "verbatim_cer": error_rate(character_errors((t.said, t.verbatim) for t in verbatim)),
        "slot_accuracy": share("slots_right"),
        "coverage": share("in_grammar"),
        "causes": {cause.value: seen["cause", cause] for cause in Cause},
        "model_causes": {cause.value: seen["model_cause", cause] for cause in ModelCause},
        "speed": round(sum(each.cpu_seconds for each in tallies) / seconds, 4) if seconds else None,
    }


def _point(rank: int, right: int, size: int) -> dict[str, Any]:
    interval = list(map(Rate, wilson_interval(right, size)))
    return {"rank": rank, "right": right, "rate": _percent(right, size), "interval": interval}


def error_rate(errors: Iterable[Errors]) -> Rate | None:
    summed = Errors.sum(errors)
    return _percent(summed.total, summed.length)


def finest_causes(measures: Mapping[str, Any]) -> dict[str, int]:
    """Count each failure once. `model` keeps only those that could not be divided."""
    counts: dict[str, int] = {}
    for cause, count in measures["causes"].items():
        parts = measures["model_causes"] if cause == Cause.MODEL else {}
        counts |= parts | {cause: count - sum(parts.values())}
    return counts


def wilson_interval(count: int, total: int) -> tuple[float, float]:
    """Return the 95% score interval of a proportion. scipy.stats takes a second to import."""
    centre = count + Z_95**2 / 2
    reach = Z_95 * math.sqrt(count * (total - count) / total + Z_95**2 / 4)
    scale = 100 / (total + Z_95**2)
    return max(0.0, scale * (centre - reach)), min(100.0, scale * (centre + reach))


def _percent(count: int, total: int) -> Rate | None:
    return Rate(100 * count / total) if total else None
