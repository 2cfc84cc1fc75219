"""Decode a manifest, and count."""

import os
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import kaldialign

from recognizer.api import Audio, Recognizer
from recognizer.errors import AudioError, ManifestError
from recognizer.evaluation.matching import is_right, spoken
from recognizer.manifest import Utterance, read_manifest
from recognizer.parallel import in_parallel
from recognizer.search.results import Result

RANKS = 5


@dataclass(frozen=True)
class Outcome:
    """One recording's result or failure, and the rank of its first right hypothesis, from 1."""

    utterance: Utterance
    result: Result | None
    failure: AudioError | None = None
    rank: int | None = None

    @property
    def accepted(self) -> bool:
        return self.result is not None and self.result.accepted

    def word_errors(self) -> int:
        best = self.result.best if self.result else None
        reference = spoken(self.utterance.text or "")
        hypothesis = spoken(best.text) if best else []
        return int(kaldialign.edit_distance(reference, hypothesis)["total"])


@dataclass(frozen=True)
class Evaluation:
    """One grammar's outcomes on a manifest. Rates are percentages of all its recordings."""

    outcomes: Sequence[Outcome]

    def ranks(self, rejection: bool = True) -> list[float]:
        """Return the accuracy at ranks 1 to 5, with or without counting rejections as wrong."""
        found = [o.rank for o in self.outcomes if o.rank and (o.accepted or not rejection)]
        within = (sum(rank <= k for rank in found) for k in range(1, RANKS + 1))
        return [100 * count / len(self.outcomes) for count in within]

    @property
    def wer(self) -> float | None:
        """The word error rate over the recordings that have a text, if any has."""
        transcribed = [outcome for outcome in self.outcomes if spoken(outcome.utterance.text or "")]
        words = sum(len(spoken(outcome.utterance.text or "")) for outcome in transcribed)
        return 100 * sum(map(Outcome.word_errors, transcribed)) / words if words else None

    @property
    def rejected(self) -> int:
        return sum(o.result is not None and not o.accepted for o in self.outcomes)

    @property
    def failures(self) -> list[AudioError]:
        return [outcome.failure for outcome in self.outcomes if outcome.failure]

    def to_json(self) -> dict[str, Any]:
        return {
            "utterances": len(self.outcomes),
            "ranks": [round(rate, 2) for rate in self.ranks()],
            "wer": None if self.wer is None else round(self.wer, 2),
            "rejected": self.rejected,
            "failed": len(self.failures),
            "ranks_without_rejection": [round(rate, 2) for rate in self.ranks(rejection=False)],
        }


def evaluate(recognizer: Recognizer, manifest: str | os.PathLike[str], jobs: int = 1) -> Evaluation:
    """Decode every recording of a manifest, and compare it with its reference."""
    return Evaluation(list(outcomes(recognizer, read_references(Path(manifest)), jobs)))


def read_references(manifest: Path) -> list[Utterance]:
    """Read a manifest that has something to compare with."""
    utterances = read_manifest(manifest)
    if not any(u.text or u.phones or u.slots is not None for u in utterances):
        raise ManifestError(f"{manifest}: evaluation needs a `text`, `phones` or `slots` column")
    return utterances


def outcomes(
    recognizer: Recognizer,
    utterances: Sequence[Utterance],
    jobs: int,
    audio: Callable[[Utterance], Audio] = lambda utterance: utterance.audio,
) -> Iterator[Outcome]:
    """Yield each utterance's outcome, in order. `audio` may alter the recordings."""

    def judge(utterance: Utterance) -> Outcome:
        try:
            result = recognizer.decode(audio(utterance))
        except AudioError as failure:
            return Outcome(utterance, None, failure)
        right = [is_right(h, utterance, recognizer.lexicon) for h in result.hypotheses]
        return Outcome(utterance, result, rank=right.index(True) + 1 if any(right) else None)

    return in_parallel(judge, utterances, jobs)
