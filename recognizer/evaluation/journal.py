"""Writing a run folder, so that whatever interrupts it loses no result that was saved."""

import contextlib
import json
import os
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

import filelock

from recognizer.evaluation.measures import Summary
from recognizer.evaluation.outcome import Outcome
from recognizer.evaluation.stored import (
    RESULTS,
    SETTINGS,
    SUMMARY,
    Run,
    RunError,
    Settings,
    parse_record,
    read_settings,
)
from recognizer.runtime.files import writing
from recognizer.runtime.records import DAMAGE

_LOCK, _DRAFT = ".lock", ".draft"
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
            if afresh:
                self._results.unlink(missing_ok=True)
            self._replace(SETTINGS, [_encode(self.settings.to_json(), indent=2)])

    def add(self, number: int, outcome: Outcome) -> None:
        line = _encode({"number": number, **outcome.to_json(self.settings.root)})
        with self._writing(), self._results.open("ab") as file:
            self._count(number, outcome, file.tell())
            self._lines += 1
            file.write(line)

    def finish(self) -> Run:
        with self._writing():
            offsets = [self._offsets[number] for number in sorted(self._offsets)]
            if self._lines != len(offsets) or offsets != sorted(offsets):
                self._replace(RESULTS, self._lines_at(offsets))
            with self._results.open("ab") as file:
                os.fsync(file.fileno())
            summary = self._summary.to_json(self.settings.n_best)
            self._replace(SUMMARY, [_encode(summary, indent=2)])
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

    def _replace(self, name: str, lines: Iterable[bytes]) -> None:
        """Under the lock, one name will do for every draft, so kills leave no more than one."""
        draft = self.folder / _DRAFT
        try:
            with draft.open("wb") as file:
                file.writelines(lines)
                file.flush()
                os.fsync(file.fileno())
            draft.replace(self.folder / name)
        finally:
            draft.unlink(missing_ok=True)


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
        elif {path.name for path in folder.iterdir()} - {_LOCK, _DRAFT}:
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


def _encode(value: Any, indent: int | None = None) -> bytes:
    # A file name that is not UTF-8 holds lone surrogates, which this leaves as JSON's escapes.
    text = json.dumps(value, ensure_ascii=False, indent=indent) + "\n"
    return text.encode("utf-8", "backslashreplace")
