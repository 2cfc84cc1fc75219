"""Counts over outcomes, taken one at a time, and the rates that follow. Rates are percentages."""

import bisect
import itertools
import math
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping
from statistics import NormalDist
from typing import Any

from recognizer.evaluation.edits import Errors, character_errors
from recognizer.evaluation.matching import has_transcript, is_empty
from recognizer.evaluation.outcome import Cause, ModelCause, Outcome
from recognizer.evaluation.rates import Rate
from recognizer.results import Reason

RANKS = 5
Z_95 = NormalDist().inv_cdf(0.975)

_VERDICTS = ("accepted", "failed", "false_accept", "false_reject")
_COUNTED = (*_VERDICTS, "cause", "model_cause", "spelled_right", "slots_right", "in_grammar")


class Tally:
    """The measures of a set of recordings. Of each, it keeps only the reference and answer."""

    def __init__(self) -> None:
        self.recordings = self._oracle_errors = self._division = 0
        self._words = self._verbatim_words = self._phones = Errors()
        self._seen: Counter[tuple[str, object]] = Counter()  # each of `_COUNTED`, with its value
        self._ranks: Counter[tuple[int | None, bool]] = Counter()  # with rejection or not
        # Only the whole set shows whether characters are counted, which is slow.
        self._answers: list[tuple[str, str]] = []
        self._verbatim: list[tuple[str, str]] = []
        self._cpu_seconds = self._audio_seconds = 0.0

    def add(self, outcome: Outcome) -> None:
        self.recordings += 1
        self._seen.update((name, getattr(outcome, name)) for name in _COUNTED)
        self._ranks.update((outcome.right_from(on), on) for on in (True, False))
        self._division += outcome.division()
        self._phones = Errors.sum([self._phones, outcome.phone_errors or Errors()])
        if outcome.result and outcome.cpu_seconds is not None:
            self._cpu_seconds += outcome.cpu_seconds
            self._audio_seconds += outcome.result.end - outcome.result.start
        if has_transcript(outcome.utterance):
            self._add_errors(outcome)

    def _add_errors(self, outcome: Outcome) -> None:
        said, answer, heard = outcome.utterance.text or "", outcome.answer, outcome.verbatim
        words = outcome.word_errors()
        verbatim = words if heard == answer else outcome.word_errors(heard)
        self._words = Errors.sum([self._words, words])
        self._verbatim_words = Errors.sum([self._verbatim_words, verbatim])
        self._oracle_errors += outcome.oracle_errors(words.total)
        self._answers.append((said, answer))
        self._verbatim.append((said, heard))

    @property
    def rejected(self) -> int:
        return self._seen["accepted", False] - self._seen["failed", True]

    @property
    def wer(self) -> Rate | None:
        return self._word_rate(self._words.total, self._words)

    def right_within(self, depth: int, rejection: bool = True) -> list[int]:
        """Count the recordings with a right hypothesis among the first 1, 2, ... `depth`."""
        at_rank = (self._ranks[rank, rejection] for rank in range(1, depth + 1))
        return list(itertools.accumulate(at_rank))

    def ranks(self, rejection: bool = True) -> list[float]:
        return [100 * count / self.recordings for count in self.right_within(RANKS, rejection)]

    def to_json(self, depth: int = RANKS) -> dict[str, Any]:
        """Return every measure. One that the references don't allow is None."""
        curve = [
            {
                "rank": rank,
                "right": right,
                "rate": _percent(right, self.recordings),
                "interval": list(map(Rate, wilson_interval(right, self.recordings))),
            }
            for rank, right in enumerate(self.right_within(depth), 1)
        ]
        seen, seconds = self._seen, self._audio_seconds
        characters = Errors.sum(character_errors(self._answers))
        return {
            "utterances": self.recordings,
            "ranks": list(map(Rate, self.ranks())),
            "wer": self.wer,
            "rejected": self.rejected,
            "false_accepts": seen["false_accept", True],
            "false_rejects": seen["false_reject", True],
            "failed": seen["failed", True],
            "ranks_without_rejection": list(map(Rate, self.ranks(rejection=False))),
            "curve": curve,
            "word_errors": self._words._asdict(),
            "oracle_wer": self._word_rate(self._oracle_errors, self._words),
            "cer": _percent(characters.total, characters.length),
            "character_errors": characters._asdict(),
            "per": _percent(self._phones.total, self._phones.length),
            "phone_errors": self._phones._asdict(),
            "rank_1_by_spelling": self._share("spelled_right"),
            **self._verbatim_measures(),
            "slot_accuracy": self._share("slots_right"),
            "coverage": self._share("in_grammar"),
            "causes": {cause.value: seen["cause", cause] for cause in Cause},
            "model_causes": {cause.value: seen["model_cause", cause] for cause in ModelCause},
            "speed": round(self._cpu_seconds / seconds, 4) if seconds else None,
        }

    def _verbatim_measures(self) -> dict[str, Rate | None]:
        names = "verbatim_rank_1", "verbatim_wer", "verbatim_cer"
        heard, words = self._seen["cause", Cause.VERBATIM], self._verbatim_words
        if not self._words.length or (not heard and self._verbatim == self._answers):
            return dict.fromkeys(names)
        characters = Errors.sum(character_errors(self._verbatim))
        right = _percent(self.right_within(1)[0] + heard, self.recordings)
        rates = self._word_rate(words.total, words), _percent(characters.total, characters.length)
        return dict(zip(names, (right, *rates), strict=True))

    def _word_rate(self, errors: int, words: Errors) -> Rate | None:
        """Japanese references that are not divided into words give none."""
        return _percent(errors, words.length) if self._division >= 0 else None

    def _share(self, name: str) -> Rate | None:
        yes, no = self._seen[name, True], self._seen[name, False]
        return _percent(yes, yes + no)


class Summary(Tally):
    """A tally of all recordings, with one for each named speaker."""

    def __init__(self, outcomes: Iterable[Outcome] = ()) -> None:
        super().__init__()
        self._speakers: defaultdict[str, Tally] = defaultdict(Tally)
        for outcome in outcomes:
            self.add(outcome)

    def add(self, outcome: Outcome) -> None:
        super().add(outcome)
        if outcome.utterance.speaker:
            self._speakers[outcome.utterance.speaker].add(outcome)

    def to_json(self, depth: int = RANKS) -> dict[str, Any]:
        speakers = {name: self._speakers[name].to_json(depth) for name in sorted(self._speakers)}
        return super().to_json(depth) | {"speakers": speakers}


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


class Tradeoff:
    """The first hypotheses' confidences, for recordings that ought to be accepted and for others.

    A rejection that the run's `threshold` didn't cause is taken to stand at every threshold.
    `tested` is the field that the threshold was for.
    """

    def __init__(self, threshold: float, tested: str = "confidence") -> None:
        self.threshold, self._tested = threshold, tested
        self._right: list[float] = []
        self._wrong: list[float] = []
        self._empty: list[float] = []

    def add(self, outcome: Outcome) -> None:
        if outcome.result is None:
            return
        match = getattr(outcome.hypotheses[0], self._tested) if outcome.hypotheses else -math.inf
        overruled = not outcome.accepted and match > self.threshold
        if overruled or outcome.result.reason is Reason.CANCELLED:
            match = -math.inf
        if not is_empty(outcome.reference):
            bisect.insort(self._right if outcome.rank == 1 else self._wrong, match)
        else:  # A sentence of no words is no false accept.
            bisect.insort(self._empty, -math.inf if outcome.rank == 1 else match)

    @property
    def of_empty_references(self) -> bool:
        """Without these there are no false accepts, so wrong answers stand against right ones."""
        return bool(self._empty)

    @property
    def sizes(self) -> tuple[int, int]:
        """How many recordings ought to be accepted, and how many rejected."""
        if self.of_empty_references:
            return len(self._right) + len(self._wrong), len(self._empty)
        return len(self._right), len(self._wrong)

    def errors(self, threshold: float) -> tuple[int, int]:
        """Count those that would be rejected and ought not, and accepted and ought not."""
        right, wrong, empty = (
            bisect.bisect_right(matches, threshold)
            for matches in (self._right, self._wrong, self._empty)
        )
        if self.of_empty_references:
            return right + wrong, len(self._empty) - empty
        return right, len(self._wrong) - wrong

    def thresholds(self) -> list[float]:
        """Return those from 0 to 1 at which a count may change."""
        return sorted({0, 1, *(max(0, m) for m in (*self._right, *self._wrong, *self._empty))})
