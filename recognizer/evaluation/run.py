"""Evaluate one recogniser, and keep the outcomes in memory."""

import os
import time
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any

from recognizer.api import Audio, Recognizer
from recognizer.errors import AudioError, ManifestError
from recognizer.evaluation.diagnosis import diagnose
from recognizer.evaluation.judging import judge
from recognizer.evaluation.measures import RANKS, Summary, Tally
from recognizer.evaluation.outcome import Outcome
from recognizer.manifest import Utterance, read_manifest
from recognizer.runtime.workers import in_parallel
from recognizer.search.hearing import Hearing


@dataclass(frozen=True)
class Evaluation:
    """One grammar's outcomes on a manifest. Rates are percentages of all its recordings."""

    outcomes: Sequence[Outcome]

    def ranks(self, rejection: bool = True) -> list[float]:
        """Return the accuracy at ranks 1 to 5, with or without counting rejections as wrong."""
        return self._tally.ranks(rejection)

    @property
    def wer(self) -> float | None:
        """The word error rate over the recordings that have a text, if any has."""
        return self._tally.words.rate

    @property
    def rejected(self) -> int:
        return self._tally.rejected

    @property
    def failures(self) -> list[AudioError]:
        return [outcome.failure for outcome in self.outcomes if outcome.failure]

    def to_json(self) -> dict[str, Any]:
        """Return every measure, as a run's `summary.json` has them."""
        depth = max([RANKS, *(len(outcome.hypotheses) for outcome in self.outcomes)])
        return Summary(self.outcomes).to_json(depth)

    @cached_property
    def _tally(self) -> Tally:
        return Tally(self.outcomes)


def evaluate(recognizer: Recognizer, manifest: str | os.PathLike[str], jobs: int = 1) -> Evaluation:
    """Decode every recording of a manifest, and compare it with its reference."""
    utterances = read_references(Path(manifest))
    return Evaluation(list(outcomes(recognizer, utterances, jobs, causes=True)))


def read_references(manifest: Path) -> list[Utterance]:
    """Read a manifest that has something to compare with."""
    utterances = read_manifest(manifest)
    if not any(u.text or u.phones or u.slots is not None for u in utterances):
        raise ManifestError(f"{manifest}: evaluation needs a `text`, `phones` or `slots` column")
    return utterances


def recording(utterance: Utterance) -> Audio:
    """Return a whole file as its path, so that messages can name it."""
    return utterance.samples() if utterance.stretch else utterance.audio


def outcomes(
    recognizer: Recognizer,
    utterances: Sequence[Utterance],
    jobs: int,
    audio: Callable[[Utterance], Audio] = recording,
    causes: bool = False,
) -> Iterator[Outcome]:
    """Yield each utterance's outcome, in order. `audio` may alter the recordings.

    Without `causes`, a failure whose cause would take another search is left as unknown.
    """

    def outcome(utterance: Utterance) -> Outcome:
        return outcome_of(utterance, recognizer, lambda: recognizer.hear(audio(utterance)), causes)

    return in_parallel(outcome, utterances, jobs)


def outcome_of(
    utterance: Utterance, recognizer: Recognizer, hear: Callable[[], Hearing], causes: bool = True
) -> Outcome:
    """Hear, decode, judge and diagnose one recording. Only the first two count as its time."""
    began = time.thread_time()
    try:
        hearing = hear()
        result = recognizer.decode(hearing)
    except AudioError as failure:
        return diagnose(judge(utterance, failure, recognizer.lexicon), recognizer, None)
    seconds = time.thread_time() - began
    judged = replace(judge(utterance, result, recognizer.lexicon), cpu_seconds=seconds)
    return diagnose(judged, recognizer, hearing if causes else None)
