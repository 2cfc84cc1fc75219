"""Evaluate several set-ups on one manifest, a recording at a time, and store the runs if asked."""

import contextlib
from collections.abc import Generator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from recognizer.evaluation.fingerprints import file_checksum, values_checksum
from recognizer.evaluation.journal import OTHERWISE, Journal, open_journal
from recognizer.evaluation.measures import Summary
from recognizer.evaluation.outcome import Outcome, utterance_to_json
from recognizer.evaluation.panel import Panel
from recognizer.evaluation.run import read_references
from recognizer.evaluation.setups import Setup
from recognizer.evaluation.stored import Run, RunError, read_settings
from recognizer.runtime.progress import messages, track
from recognizer.runtime.workers import in_processes, on_cluster


class Experiment:
    """Set-ups and a manifest, loaded and checked. `jobs` processes or a Dask cluster decode.

    `failures` gathers the messages for the recordings that turn out to be unreadable.
    """

    def __init__(
        self, setups: Sequence[Setup], manifest: Path, jobs: int = 1, scheduler: str | None = None
    ) -> None:
        rows = read_references(manifest)
        self._utterances = [replace(row, audio=row.audio.absolute()) for row in rows]
        self._panel = Panel(setups, manifest.absolute())
        self._jobs, self._scheduler = jobs, scheduler
        self.guesses = list(
            dict.fromkeys(str(g) for r in self._panel.recognizers for g in r.guesses)
        )
        self.failures: dict[int, str] = {}

    def measure(self) -> list[dict[str, Any]]:
        """Return each set-up's measures, and store nothing."""
        settings = self._panel.settings
        summaries = [Summary() for _ in settings]
        wanted = dict.fromkeys(range(len(self._utterances)), range(len(settings)))
        with on_cluster(self._scheduler):
            for index, _, outcome in self._decode(wanted):
                summaries[index].add(outcome)
        return [each.to_json(s.n_best) for each, s in zip(summaries, settings, strict=True)]

    def store(self, folders: Sequence[Path], overwrite: bool = False) -> list[Run]:
        """Run each set-up into its folder, or resume there. Only `overwrite` replaces a run."""
        root = self._panel.settings[0].root
        rows = (utterance_to_json(u, root) | {"line": None} for u in self._utterances)
        references = {"manifest": values_checksum(rows)}
        with contextlib.ExitStack() as stack:
            journals = [
                stack.enter_context(
                    open_journal(folder, replace(s, checksums=s.checksums | references))
                )
                for folder, s in zip(folders, self._panel.settings, strict=True)
            ]
            for journal in journals:
                if journal.has_results() and not overwrite:
                    self._resume(journal)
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

    def _resume(self, journal: Journal) -> None:
        folder = journal.folder
        if differences := read_settings(folder).differences(journal.settings):
            raise RunError(f"{folder}: the run here has {'; '.join(differences)}\n{OTHERWISE}")
        for number, outcome in journal.recover():
            if number not in range(len(self._utterances)):
                raise RunError(f"{folder}: the results are not of this manifest\n{OTHERWISE}")
            audio = self._utterances[number].audio
            if outcome.checksum != file_checksum(audio):
                raise RunError(f"{folder}: {audio} has changed or gone since that run\n{OTHERWISE}")

    def _decode(
        self, wanted: Mapping[int, Sequence[int]]
    ) -> Generator[tuple[int, int, Outcome], None, None]:
        """Decode numbered recordings under numbered set-ups; yield set-up, recording, outcome."""
        tasks = ((self._utterances[number], indices) for number, indices in wanted.items())
        decoding = in_processes(self._panel, tasks, max(1, min(self._jobs, len(wanted))))
        total = len(self._utterances)
        running = track(decoding, "Decoding", total, total - len(wanted))
        with contextlib.closing(decoding), contextlib.closing(running):
            for (number, indices), outcomes in zip(wanted.items(), running, strict=True):
                for index, outcome in zip(indices, outcomes, strict=True):
                    self._check(number, outcome)
                    yield index, number, outcome

    def _check(self, number: int, outcome: Outcome) -> None:
        audio = outcome.utterance.audio
        if outcome.checksum != file_checksum(audio):
            raise RunError(f"{audio}: this changed during the run, or a worker sees another file")
        if outcome.failure:
            self.failures[number] = str(outcome.failure)
