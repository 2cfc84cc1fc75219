"""Several recognisers that decode the same recording from one scoring of its audio."""

import threading
import time
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np

from recognizer.api import Recognizer
from recognizer.audio import RATE
from recognizer.errors import RecognizerError
from recognizer.evaluation.fingerprints import file_checksum
from recognizer.evaluation.outcome import Outcome
from recognizer.evaluation.run import outcome_of, recording
from recognizer.evaluation.setups import Setup, build
from recognizer.evaluation.stored import RunError
from recognizer.manifest import Utterance
from recognizer.search.hearing import Hearing

Task = tuple[Utterance, Sequence[int]]  # and the set-ups that are to decode it

_building = threading.Lock()


class Panel:
    """A copy in another process builds its own recognisers, and checks that they are the same."""

    def __init__(self, setups: Sequence[Setup], manifest: Path) -> None:
        self.recognizers = _ready(setups)
        self.settings = [
            setup.settings(recognizer, manifest)
            for setup, recognizer in zip(setups, self.recognizers, strict=True)
        ]
        self._setups = [setup.anchored() for setup in setups]

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"recognizers": []}

    def __call__(self, task: Task) -> list[Outcome]:
        with _building:
            self.recognizers = self.recognizers or self._rebuilt()
        utterance, wanted = task
        checksum = file_checksum(utterance.audio)
        hearings: dict[str, _Heard] = {}
        outcomes = []
        for index in wanted:
            model = self.settings[index].checksums["model"]
            heard = hearings.setdefault(model, _Heard(utterance))
            outcome = heard.decoded_by(self.recognizers[index])
            outcomes.append(_without_trees(replace(outcome, checksum=checksum)))
        return outcomes

    def _rebuilt(self) -> list[Recognizer]:
        advice = "every worker needs the same files at the same paths, and the same versions"
        try:
            recognizers = _ready(self._setups)
        except RecognizerError as error:
            raise RunError(f"on a worker: {error}\n{advice}") from None
        for setup, recognizer, wanted in zip(self._setups, recognizers, self.settings, strict=True):
            if differences := setup.settings(recognizer, wanted.manifest).differences(wanted):
                raise RunError(f"a worker has {'; '.join(differences)}: {advice}")
        return recognizers


class _Heard:
    """One model's scores for a recording. Each recogniser that uses them is charged their time."""

    def __init__(self, utterance: Utterance) -> None:
        self._utterance = utterance
        self._first: Hearing | None = None
        self._seconds = 0.0

    def decoded_by(self, recognizer: Recognizer) -> Outcome:
        spared = self._seconds
        outcome = outcome_of(self._utterance, recognizer, lambda: self._hear(recognizer))
        seconds = outcome.cpu_seconds
        return (
            outcome if seconds is None else replace(outcome, cpu_seconds=round(seconds + spared, 5))
        )

    def _hear(self, recognizer: Recognizer) -> Hearing:
        if first := self._first:
            known = _KnownScores(first.scores, recognizer.model.scorer.frame_seconds)
            return Hearing.of(first.samples, replace(recognizer.model, scorer=known), first.name)
        began = time.thread_time()
        self._first = recognizer.hear(recording(self._utterance))
        self._seconds = time.thread_time() - began
        return self._first


@dataclass(frozen=True)
class _KnownScores:
    scores: np.ndarray
    frame_seconds: float

    def score(self, samples: np.ndarray) -> np.ndarray:
        return self.scores


def _ready(setups: Sequence[Setup]) -> list[Recognizer]:
    """Decode a little noise, so that no recording is charged for loading the kernels."""
    recognizers = list(build(setups))
    recognizers[0].decode(np.random.default_rng(0).normal(0, 0.01, RATE // 4))
    return recognizers


def _without_trees(outcome: Outcome) -> Outcome:
    """A tree refers to whole rules, which are too large to send back. Its text is in `parse`."""
    hypotheses = tuple(replace(hypothesis, tree=None) for hypothesis in outcome.hypotheses)
    return replace(
        outcome, result=outcome.result and replace(outcome.result, hypotheses=hypotheses)
    )
