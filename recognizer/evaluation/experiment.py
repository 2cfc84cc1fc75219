"""Evaluate on a manifest: one recogniser in memory, or several set-ups, with their runs stored."""

import contextlib
import functools
import os
from collections.abc import Callable, Generator, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, TypeVar

from recognizer.api import Recognizer
from recognizer.errors import RecognizerError
from recognizer.evaluation.assessment import assess
from recognizer.evaluation.measures import RANKS, Measures, Tally, summarise
from recognizer.evaluation.outcome import Outcome, utterance_to_json
from recognizer.evaluation.setups import Setup, build, rebuild, warm_up
from recognizer.evaluation.stored import Run, RunError, file_checksum, open_journal, values_checksum
from recognizer.manifest import Utterance, read_references
from recognizer.runtime.progress import messages, track
from recognizer.runtime.recipes import Recipe
from recognizer.runtime.workers import in_parallel, in_processes, on_cluster

R = TypeVar("R")


@dataclass(frozen=True)
class Evaluation:
    """One grammar's outcomes on a manifest. Rates are percentages of all its recordings."""

    outcomes: Sequence[Outcome]

    def ranks(self, rejection: bool = True) -> list[float]:
        """Return the accuracy at ranks 1 to 5, with or without counting rejections as wrong."""
        rates = self._measures["ranks" if rejection else "ranks_without_rejection"]
        return [rate.exact for rate in rates]

    @property
    def wer(self) -> float | None:
        """The word error rate over the recordings that have a text, if that has words."""
        return None if (rate := self._measures["wer"]) is None else rate.exact

    @property
    def rejected(self) -> int:
        return self._measures["rejected"]

    @property
    def failures(self) -> list[RecognizerError]:
        return [outcome.failure for outcome in self.outcomes if outcome.failure]

    def to_json(self) -> Measures:
        """Return every measure, as a run's `summary.json` has them."""
        depth = max([RANKS, *(len(outcome.hypotheses) for outcome in self.outcomes)])
        return summarise(map(Tally, self.outcomes), depth)

    _measures = functools.cached_property(to_json)


def evaluate(recognizer: Recognizer, manifest: str | os.PathLike[str], jobs: int = 1) -> Evaluation:
    """Decode every recording of a manifest, and compare it with its reference."""
    rows, only = read_references(manifest), [("", recognizer)]
    return Evaluation(list(in_parallel(lambda row: assess(row, only)[0], rows, jobs)))


class Experiment:
    """Set-ups and a manifest, loaded and checked. `jobs` processes or a Dask cluster decode.

    `failures` gathers the messages for the recordings that could not be decoded.
    """

    def __init__(
        self,
        setups: Sequence[Setup],
        manifest: str | os.PathLike[str],
        jobs: int = 1,
        scheduler: str | None = None,
    ) -> None:
        rows = read_references(manifest)
        self._utterances = [replace(row, audio=row.audio.absolute()) for row in rows]
        recognizers = list(build(setups))
        self._settings = [
            setup.settings(recognizer, Path(manifest))
            for setup, recognizer in zip(setups, recognizers, strict=True)
        ]
        warm_up(recognizers)
        anchored = [setup.anchored() for setup in setups]
        self._built = Recipe(functools.partial(rebuild, anchored, self._settings), recognizers)
        self._jobs, self._scheduler = jobs, scheduler
        self.guesses = list(dict.fromkeys(str(g) for r in recognizers for g in r.guesses))
        self.failures: dict[int, str] = {}

    def measure(self) -> list[Measures]:
        """Return each set-up's measures, and store nothing."""
        settings = self._settings
        tallies: list[list[Tally]] = [[] for _ in settings]
        wanted = dict.fromkeys(range(len(self._utterances)), range(len(settings)))
        with on_cluster(self._scheduler):
            for index, _, outcome in self._decode(wanted):
                tallies[index].append(Tally(outcome))
        return [summarise(each, s.n_best) for each, s in zip(tallies, settings, strict=True)]

    def store(
        self, folders: Sequence[str | os.PathLike[str]], overwrite: bool = False
    ) -> list[Run]:
        """Run each set-up into its folder, or resume there. Only `overwrite` replaces a run."""
        root = self._settings[0].root
        rows = (utterance_to_json(u, root) | {"line": None} for u in self._utterances)
        references = {"manifest": values_checksum(rows)}
        with contextlib.ExitStack() as stack:
            journals = [
                stack.enter_context(
                    open_journal(Path(folder), replace(s, checksums=s.checksums | references))
                )
                for folder, s in zip(folders, self._settings, strict=True)
            ]
            for journal in journals:
                if journal.has_results() and not overwrite:
                    journal.resume([each.audio for each in self._utterances])
            stack.enter_context(on_cluster(self._scheduler))
            for journal in journals:
                journal.begin(afresh=overwrite)
            wanted = {
                number: lacking
                for number in range(len(self._utterances))
                if (lacking := [i for i, journal in enumerate(journals) if number not in journal])
            }
            if done := len(self._utterances) - len(wanted):
                messages.print(f"{done} of {len(self._utterances)} recordings are done already.")
            decoded = stack.enter_context(contextlib.closing(self._decode(wanted)))
            for index, number, outcome in decoded:
                journals[index].add(number, outcome)
            return [journal.finish() for journal in journals]

    def collect(self, work: Callable[[Recognizer, Utterance], R]) -> list[R]:
        """Return what `work` makes of each recording with the first set-up, but for failures."""

        def attempt(recognizers: list[Recognizer], utterance: Utterance) -> R | RecognizerError:
            try:
                return work(recognizers[0], utterance)
            except RecognizerError as failure:
                return failure

        collected = []
        with on_cluster(self._scheduler):
            for number, found in enumerate(self._run(attempt, self._utterances)):
                if isinstance(found, RecognizerError):
                    self._fail(number, found)
                else:
                    collected.append(found)
        return collected

    def _decode(
        self, wanted: Mapping[int, Sequence[int]]
    ) -> Generator[tuple[int, int, Outcome], None, None]:
        """Decode numbered recordings under numbered set-ups; yield set-up, recording, outcome."""
        tasks = [(self._utterances[number], indices) for number, indices in wanted.items()]
        work = functools.partial(_assess, [each.checksums["model"] for each in self._settings])
        with contextlib.closing(self._run(work, tasks)) as running:
            for (number, indices), outcomes in zip(wanted.items(), running, strict=True):
                audio = self._utterances[number].audio
                if outcomes[0].checksum != file_checksum(audio):
                    raise RunError(
                        f"{audio}: this changed during the run, or a worker sees another file"
                    )
                for index, outcome in zip(indices, outcomes, strict=True):
                    if outcome.failure:
                        self._fail(number, outcome.failure)
                    yield index, number, outcome

    def _run(
        self, work: Callable[[list[Recognizer], Any], R], tasks: Sequence[Any]
    ) -> Generator[R, None, None]:
        """Yield the results of the recordings that remain, under a progress bar."""
        total, jobs = len(self._utterances), max(1, min(self._jobs, len(tasks)))
        built = self._built  # If a worker can't build it, the run fails.
        results = in_processes(lambda task: work(built.get(), task), tasks, jobs)
        with contextlib.closing(results):
            yield from track(results, "Decoding", total, total - len(tasks))

    def _fail(self, number: int, failure: RecognizerError) -> None:
        audio, message = self._utterances[number].audio, str(failure)
        self.failures[number] = message if str(audio) in message else f"{audio}: {message}"


def _assess(
    models: list[str], recognizers: list[Recognizer], task: tuple[Utterance, Sequence[int]]
) -> list[Outcome]:
    """Return a recording's outcomes under some set-ups, in the form that a run stores."""
    utterance, wanted = task
    checksum = file_checksum(utterance.audio)
    outcomes = []
    for each in assess(utterance, ((models[index], recognizers[index]) for index in wanted)):
        # A tree refers to whole rules, which are too large to send back. Its text is in `parse`.
        listed = tuple(replace(hypothesis, tree=None) for hypothesis in each.hypotheses)
        result = each.result and replace(each.result, hypotheses=listed)
        outcomes.append(replace(each, result=result, checksum=checksum))
    return outcomes
