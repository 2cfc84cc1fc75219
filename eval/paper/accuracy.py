"""The paper's Table 5: how often the right sentence is among the first five, for each rule set."""

import hashlib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from recognizer.acoustic.model import Model, Scorer
from recognizer.api import Recognizer
from recognizer.evaluation.in_memory import Evaluation, Outcome, outcomes
from recognizer.evaluation.matching import is_right
from recognizer.manifest import read_references
from recognizer.options import Options
from recognizer.runtime.progress import track

# ja/spontaneous has these as words, and the references leave them out.
_FILLERS = frozenset({"あのー", "えーと"})


@dataclass(frozen=True)
class Experiment:
    """What the rule sets have in common when they are compared."""

    manifest: Path
    model: str | None
    options: Options
    jobs: int
    lexicons: Sequence[Path] = ()

    def run(self, grammars: Mapping[str, str]) -> dict[str, Evaluation]:
        """Decode the manifest with each named grammar, scoring each recording only once."""
        utterances = read_references(self.manifest)
        chosen = self._recognizer(next(iter(grammars.values())), self.model).model
        model = replace(chosen, scorer=_RememberingScorer(chosen.scorer))
        evaluations = {}
        for name, grammar in grammars.items():
            recognizer = self._recognizer(grammar, model)
            running = track(outcomes(recognizer, utterances, self.jobs), name, len(utterances))
            evaluations[name] = Evaluation([_without_fillers(o, recognizer) for o in running])
            if failures := evaluations[name].failures:
                raise failures[0]
        return evaluations

    def _recognizer(self, grammar: str, model: str | Model | None) -> Recognizer:
        return Recognizer(grammar, model, lexicon=self.lexicons, options=self.options)


def accuracy_column(evaluation: Evaluation) -> dict[str, str]:
    """Return the percentages right at ranks 1 to 5, and what rejection cost."""
    return {
        **{f"Rank {rank}": f"{rate:.1f}" for rank, rate in enumerate(evaluation.ranks(), 1)},
        "Rank 1 without rejection": f"{evaluation.ranks(rejection=False)[0]:.1f}",
        "Recordings rejected": str(evaluation.rejected),
    }


class _RememberingScorer:
    def __init__(self, scorer: Scorer) -> None:
        self._scorer = scorer
        self._scores: dict[bytes, np.ndarray] = {}
        self.frame_seconds = scorer.frame_seconds

    def score(self, samples: np.ndarray) -> np.ndarray:
        key = hashlib.sha256(samples.tobytes()).digest()
        if key not in self._scores:
            self._scores[key] = self._scorer.score(samples)
        return self._scores[key]


def _without_fillers(outcome: Outcome, recognizer: Recognizer) -> Outcome:
    """Judge the list again, so that a hypothesis isn't wrong for spelling out a filler."""
    for rank, hypothesis in enumerate(outcome.result.hypotheses if outcome.result else (), 1):
        words = tuple(word for word in hypothesis.words if word.word not in _FILLERS)
        if is_right(replace(hypothesis, words=words), outcome.reference, recognizer.lexicon):
            return replace(outcome, rank=rank)
    return outcome
