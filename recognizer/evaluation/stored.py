"""Reading a run folder, and writing one so that no interruption loses a result that was saved.

`run.json` has the settings, and `results.jsonl` an outcome on each line, in the manifest's order.
`summary.json` has the measures. It is written last, so it marks a finished run.
"""

import contextlib
import functools
import hashlib
import json
import os
import shutil
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import msgspec

from recognizer.errors import RecognizerError
from recognizer.evaluation.measures import Measures, Tally, summarise
from recognizer.evaluation.outcome import Outcome
from recognizer.options import RETIRED_WEIGHTS, report_retired
from recognizer.runtime.files import is_draft, save_durably, stamp, writing
from recognizer.runtime.records import DAMAGE, checked, json_text, read_record, record_text
from recognizer.runtime.text import read_text

FORMAT = 1
SETTINGS, RESULTS, SUMMARY = "run.json", "results.jsonl", "summary.json"

_LOCK = ".lock"
_OTHERWISE = "name another folder, or replace that run with --overwrite"


class RunError(RecognizerError):
    """A run can't be read, written or resumed."""


@dataclass(frozen=True)
class Settings:
    """What a run is of. `decoding` is empty if its lists came from elsewhere, as texts alone.

    `decoding` and `manifest` say where things were; `options`, `versions` and `checksums` say what
    they were, and must be the same for a run to resume.
    """

    name: str
    manifest: Path  # absolute
    n_best: int
    language: str | None = None
    decoding: dict[str, Any] = field(default_factory=dict)
    options: dict[str, Any] = field(default_factory=dict)
    versions: dict[str, str] = field(default_factory=dict)
    checksums: dict[str, str] = field(default_factory=dict)

    @property
    def root(self) -> Path:
        """The folder from which the results name their audio."""
        return self.manifest.absolute().parent

    def differences(self, other: "Settings") -> list[str]:
        """Name what could make the other's results differ from these."""
        unstated = dict.fromkeys(RETIRED_WEIGHTS, 0) | {"grammar_weight": 1}
        ours, theirs = (unstated | each.options | each.versions for each in (self, other))
        files = self.checksums | other.checksums
        return [
            *(f"another {n}" for n in files if self.checksums.get(n) != other.checksums.get(n)),
            *(
                f"{name} {ours.get(name)}, not {theirs.get(name)}"
                for name in ours | theirs
                if ours.get(name) != theirs.get(name)
            ),
        ]


@dataclass(frozen=True)
class Run:
    """A finished run. `summary` has the measures, as `measures.summarise` gives them."""

    folder: Path
    settings: Settings
    summary: Measures

    def __len__(self) -> int:
        return self.summary["utterances"]

    def outcomes(self) -> Iterator[Outcome]:
        """Yield each recording's outcome in the manifest's order, reading one at a time."""
        path, count = self.folder / RESULTS, 0
        try:
            with contextlib.suppress(*DAMAGE), path.open("rb") as lines:
                for number, outcome in (parse_record(line, self.settings.root) for line in lines):
                    if number != count:
                        break
                    count += 1
                    yield outcome
        except OSError as cause:
            raise RunError(f"{path}: {cause.strerror}") from None
        if count != len(self):
            raise RunError(f"{path}:{count + 1}: this result is damaged or missing; run it again")


def open_run(folder: str | os.PathLike[str]) -> Run:
    """Open the folder of a finished run, given by its name or that of a file in it."""
    folder = Path(folder)
    if folder.name in (SETTINGS, RESULTS, SUMMARY):
        folder = folder.parent
    settings = read_settings(folder)
    if not (folder / SUMMARY).exists():
        advice = "repeat its command, without --overwrite, to resume it"
        raise RunError(f"{folder}: this run is not finished; {advice}")
    report_retired(settings.options, folder)
    with contextlib.suppress(*DAMAGE):
        summary = json.loads(read_text(folder / SUMMARY, RunError))
        if {"utterances", "curve", "speakers"} <= summary.keys():
            return Run(folder, settings, summary)
    raise RunError(f"{folder / SUMMARY}: this file is damaged; repeat the run's command")


def read_settings(folder: Path) -> Settings:
    path = folder / SETTINGS
    if not os.path.isfile(path):  # noqa: PTH113 (Path.is_file can raise)
        inner = ", ".join(sorted(str(each.parent) for each in folder.glob(f"*/{SETTINGS}")))
        hint = f"name one of {inner}" if inner else "`recognizer eval --run FOLDER` makes one"
        raise RunError(f"{folder}: this is not a run folder; {hint}")
    return read_record(path, Settings, FORMAT, RunError, "damaged, or not the settings of a run")


def parse_record(line: bytes, root: Path) -> tuple[int, Outcome]:
    """Return a line's place in the manifest, from 0, and its outcome; or raise one of DAMAGE."""
    try:
        stored = msgspec.json.decode(line)
    except msgspec.DecodeError:  # It is twice as fast, but refuses NaN and lone surrogates.
        stored = json.loads(line)
    return checked(stored["number"], int), Outcome.from_json(stored, root)


def file_checksum(path: Path) -> str | None:
    """Return a file's SHA-256, or None if it is no readable file."""
    try:
        return _read_checksum(path.absolute(), stamp(path)) if path.is_file() else None
    except OSError:
        return None


def values_checksum(values: Iterable[Any]) -> str:
    text = "".join(json.dumps(value, sort_keys=True) for value in values)
    return hashlib.sha256(text.encode()).hexdigest()


@functools.lru_cache(256)
def _read_checksum(path: Path, state: object) -> str:
    """`state` is for the cache alone, which spares reading a long file for each stretch of it."""
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


class Journal:
    """A locked run folder. Results are added in order. A resumed run's are sorted at its end."""

    def __init__(self, folder: Path, settings: Settings) -> None:
        self.folder, self.settings = folder, settings
        self._results = folder / RESULTS
        self._saved: dict[int, tuple[int, Tally]] = {}  # each number's offset and tally
        self._is_resumed = False

    def has_results(self) -> bool:
        return self._results.exists() and self._results.stat().st_size > 0

    def resume(self, recordings: Sequence[Path]) -> None:
        """Take up the saved results, unless the settings or their recordings have changed."""
        if differences := read_settings(self.folder).differences(self.settings):
            raise self._refusal(f"the run here has {'; '.join(differences)}")
        for number, outcome in self.recover():
            if number not in range(len(recordings)):
                raise self._refusal("the results are not of this manifest")
            if outcome.checksum != file_checksum(recordings[number]):
                raise self._refusal(f"{recordings[number]} has changed or gone since that run")

    def recover(self) -> Iterator[tuple[int, Outcome]]:
        """Yield the saved outcomes with their numbers, but for damaged ones and failures."""
        self._is_resumed = True
        with self._writing(), self._results.open("a+b") as file:
            offset = file.seek(0)
            for line in file:
                if not line.endswith(b"\n"):
                    file.truncate(offset)
                    break
                with contextlib.suppress(*DAMAGE):
                    number, outcome = parse_record(line, self.settings.root)
                    if outcome.result and number not in self:
                        self._saved[number] = offset, Tally(outcome)
                        yield number, outcome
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
            save_durably(self.folder / SETTINGS, [encoded(settings)])

    def add(self, number: int, outcome: Outcome) -> None:
        line = encoded(json_text({"number": number, **outcome.to_json(self.settings.root)}))
        with self._writing(), self._results.open("ab") as file:
            self._saved[number] = file.tell(), Tally(outcome)
            file.write(line)

    def finish(self) -> Run:
        offsets, tallies = zip(*(self._saved[n] for n in sorted(self._saved)), strict=True)
        summary = summarise(tallies, self.settings.n_best)
        with self._writing():
            if self._is_resumed:
                save_durably(self._results, self._lines_at(offsets))
            with self._results.open("ab") as file:
                os.fsync(file.fileno())
            save_durably(self.folder / SUMMARY, [encoded(json_text(summary, indent=2))])
        return Run(self.folder, self.settings, summary)

    def __contains__(self, number: int) -> bool:
        return number in self._saved

    def _refusal(self, cause: str) -> RunError:
        return RunError(f"{self.folder}: {cause}\n{_OTHERWISE}")

    def _writing(self) -> contextlib.AbstractContextManager[None]:
        return writing(self.folder, "the run", RunError)

    def _lines_at(self, offsets: Iterable[int]) -> Iterator[bytes]:
        with self._results.open("rb") as file:
            for offset in offsets:
                file.seek(offset)
                yield file.readline()


@contextlib.contextmanager
def open_journal(folder: Path, settings: Settings) -> Iterator[Journal]:
    """Lock a folder that is new, empty or a run's. The lock ends with its process."""
    import filelock  # slow to load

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
            held = lock.acquire()
        except filelock.Timeout:
            raise RunError(f"{folder}: another process is writing this run") from None
    with held:
        yield Journal(folder, settings)


def write_run(
    folder: Path, settings: Settings, outcomes: Iterable[Outcome], overwrite: bool = False
) -> Run:
    """Store outcomes that were made elsewhere, at least one, as a finished run."""
    with open_journal(folder, settings) as journal:
        if journal.has_results() and not overwrite:
            raise RunError(f"{folder}: there is a run here already; {_OTHERWISE}")
        journal.begin(afresh=True)
        for number, outcome in enumerate(outcomes):
            journal.add(number, outcome)
        return journal.finish()


def encoded(text: str) -> bytes:
    # A file name that is not UTF-8 holds lone surrogates, which this leaves as JSON's escapes.
    return text.encode("utf-8", "backslashreplace")
