"""Writing a run folder, so that whatever interrupts it loses no result that was saved."""

import contextlib
import os
import shutil
from collections.abc import Iterable, Iterator
from pathlib import Path

import filelock

from recognizer.evaluation.measures import Summary
from recognizer.evaluation.outcome import Outcome
from recognizer.evaluation.stored import (
    FORMAT,
    RESULTS,
    SETTINGS,
    SUMMARY,
    Run,
    RunError,
    Settings,
    parse_record,
    read_settings,
)
from recognizer.runtime.files import is_draft, save_durably, writing
from recognizer.runtime.records import DAMAGE, json_text, record_text

_LOCK = ".lock"
OTHERWISE = "name another folder, or replace that run with --overwrite"


class Journal:
    """A locked run folder. Results are appended in any order, and sorted when all are there."""

    def __init__(self, folder: Path, settings: Settings) -> None:
        self.folder, self.settings = folder, settings
        self._results = folder / RESULTS
        self._offsets: dict[int, int] = {}
        self._lines = 0
        self._summary = Summary()

    def has_results(self) -> bool:
        return self._results.exists() and self._results.stat().st_size > 0

    def recover(self) -> Iterator[tuple[int, Outcome]]:
        """Yield the saved outcomes with their numbers, but for damaged ones and failures."""
        with self._writing(), self._results.open("a+b") as file:
            offset = file.seek(0)
            for line in file:
                if not line.endswith(b"\n"):
                    file.truncate(offset)
                    break
                with contextlib.suppress(*DAMAGE):
                    number, outcome = parse_record(line, self.settings.root)
                    if outcome.result and number not in self._offsets:
                        self._count(number, outcome, offset)
                        yield number, outcome
                self._lines += 1
                offset += len(line)

    def begin(self, afresh: bool) -> None:
        """Mark the run as unfinished. Old results go before new settings come."""
        with self._writing():
            (self.folder / SUMMARY).unlink(missing_ok=True)
            for draft in filter(is_draft, self.folder.iterdir()):
                shutil.rmtree(draft)
            if afresh:
                self._results.unlink(missing_ok=True)
            settings = record_text(vars(self.settings), FORMAT, indent=2)
            save_durably(self.folder / SETTINGS, [_encode(settings)])

    def add(self, number: int, outcome: Outcome) -> None:
        line = _encode(json_text({"number": number, **outcome.to_json(self.settings.root)}))
        with self._writing(), self._results.open("ab") as file:
            self._count(number, outcome, file.tell())
            self._lines += 1
            file.write(line)

    def finish(self) -> Run:
        with self._writing():
            offsets = [self._offsets[number] for number in sorted(self._offsets)]
            if self._lines != len(offsets) or offsets != sorted(offsets):
                save_durably(self._results, self._lines_at(offsets))
            with self._results.open("ab") as file:
                os.fsync(file.fileno())
            summary = self._summary.to_json(self.settings.n_best)
            save_durably(self.folder / SUMMARY, [_encode(json_text(summary, indent=2))])
        return Run(self.folder, self.settings, summary)

    def __contains__(self, number: int) -> bool:
        return number in self._offsets

    def _writing(self) -> contextlib.AbstractContextManager[None]:
        return writing(self.folder, "the run", RunError)

    def _count(self, number: int, outcome: Outcome, offset: int) -> None:
        self._summary.add(outcome)
        self._offsets[number] = offset

    def _lines_at(self, offsets: list[int]) -> Iterator[bytes]:
        with self._results.open("rb") as file:
            for offset in offsets:
                file.seek(offset)
                yield file.readline()


@contextlib.contextmanager
def open_journal(folder: Path, settings: Settings) -> Iterator[Journal]:
    """Lock a folder that is new, empty or a run's. The lock ends with its process."""
    lock = filelock.FileLock(folder / _LOCK, blocking=False)
    with writing(folder, "the run", RunError):
        if folder.is_file():
            raise RunError(f"{folder}: this is a file, and a run needs a folder")
        folder.mkdir(parents=True, exist_ok=True)
        if (folder / SETTINGS).exists():
            read_settings(folder)
        elif any(path.name != _LOCK and not is_draft(path) for path in folder.iterdir()):
            raise RunError(f"{folder}: this folder is not a run's, nor empty; name a new one")
        try:
            lock.acquire()
        except filelock.Timeout:
            raise RunError(f"{folder}: another process is writing this run") from None
    try:
        yield Journal(folder, settings)
    finally:
        lock.release()


def write_run(
    folder: Path, settings: Settings, outcomes: Iterable[Outcome], overwrite: bool = False
) -> Run:
    """Store outcomes that were made elsewhere, at least one, as a finished run."""
    with open_journal(folder, settings) as journal:
        if journal.has_results() and not overwrite:
            raise RunError(f"{folder}: there is a run here already; {OTHERWISE}")
        journal.begin(afresh=True)
        for number, outcome in enumerate(outcomes):
            journal.add(number, outcome)
        return journal.finish()


def _encode(text: str) -> bytes:
    # A file name that is not UTF-8 holds lone surrogates, which this leaves as JSON's escapes.
    return text.encode("utf-8", "backslashreplace")
