"""Evaluate one recogniser, and keep the outcomes in memory."""

import os
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from recognizer.api import Recognizer
from recognizer.errors import RecognizerError
from recognizer.evaluation.driver import Driver, Reader, recording
from recognizer.evaluation.measures import RANKS, Summary, Tally
from recognizer.evaluation.outcome import Outcome
from recognizer.manifest import Utterance, read_references
from recognizer.runtime.arguments import checked


@dataclass(frozen=True)
class Evaluation:
    """One grammar's outcomes on a manifest. Rates are percentages of all its recordings."""

    outcomes: Sequence[Outcome]

    def ranks(self, rejection: bool = True) -> list[float]:
        """Return the accuracy at ranks 1 to 5, with or without counting rejections as wrong."""
        return self._tally.ranks(rejection)

    @property
    def wer(self) -> float | None:
        """The word error rate over the recordings that have a text, if that has words."""
        return self._tally.words.rate if self._tally.scored_words else None

    @property
    def rejected(self) -> int:
        return self._tally.rejected

    @property
    def failures(self) -> list[RecognizerError]:
        return [outcome.failure for outcome in self.outcomes if outcome.failure]

    def to_json(self) -> dict[str, Any]:
        """Return every measure, as a run's `summary.json` has them."""
        depth = max([RANKS, *(len(outcome.hypotheses) for outcome in self.outcomes)])
        return Summary(self.outcomes).to_json(depth)

    @cached_property
    def _tally(self) -> Tally:
        return Tally(self.outcomes)


@checked
def evaluate(recognizer: Recognizer, manifest: str | os.PathLike[str], jobs: int = 1) -> Evaluation:
    """Decode every recording of a manifest, and compare it with its reference."""
    return Evaluation(list(outcomes(recognizer, read_references(manifest), jobs, causes=True)))


def outcomes(
    recognizer: Recognizer,
    utterances: Sequence[Utterance],
    jobs: int,
    audio: Reader = recording,
    causes: bool = False,
) -> Iterator[Outcome]:
    """Yield each utterance's outcome, in order. `audio` may alter the recordings."""
    return Driver([recognizer]).map(
        lambda driver, each: driver.assess(each, read=audio, causes=causes)[0], utterances, jobs
    )
