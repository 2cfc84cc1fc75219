"""Times and prosody for every recording in a manifest. A row that fails loses no others.

They are exported as TextGrids, CTM files, a table of each recording's fit and one of its prosody.
"""

import functools
import os
from collections.abc import Generator, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, NamedTuple, TextIO

from recognizer.acoustic.ctc import StoredScores
from recognizer.acoustic.folder import ModelSource
from recognizer.api import Recognizer
from recognizer.audio import RATE
from recognizer.decoding.aligner import Aligner, OnGuess
from recognizer.decoding.inputs import LONGEST_TEXT_MINUTES, Audio, hearing_of
from recognizer.errors import ManifestError, RecognizerError
from recognizer.evaluation.assessment import recording
from recognizer.evaluation.exports.formats import exporting
from recognizer.evaluation.exports.tables import write_table
from recognizer.evaluation.exports.transcripts import identifier, write_timing
from recognizer.grammar import Grammar
from recognizer.manifest import Utterance, read_manifest
from recognizer.pronunciation import Guess
from recognizer.results import Aligned
from recognizer.runtime.files import Source, create
from recognizer.runtime.recipes import Recipe
from recognizer.runtime.workers import in_parallel, in_processes

_FILES = ("fit.csv", "textgrids", "words.ctm", "phones.ctm", "prosody.csv")
_COLUMNS = ("id", "line", "audio", "speaker", "text", "fit", "misfits", "guessed", "failure")
_OF_SOUNDS = ("start", "end", "kind", "word", "prominence", "boundary", "mark", "emphasis")

_TEXTS_SAMPLED = 200  # to choose a model by
Built = Aligner | Recognizer


class AlignerSetup(NamedTuple):
    """`settings` are the keywords of a `Recognizer`, and include `lexicon` and `encoder`.

    With `prosody`, words get that too, and a grammar decodes a recording that has no text.
    """

    grammar: Source | Grammar | None
    model: ModelSource
    settings: Mapping[str, Any]
    prosody: bool = False

    def build(self, texts: Sequence[str]) -> Built:
        grammar, model, settings, _ = self
        if grammar is None:
            return Aligner.for_texts(texts, model, settings["lexicon"], settings["encoder"])
        return Recognizer(grammar, model, **settings)

    def time(
        self, built: Built, audio: Audio, text: str | None, channel: int | None, on_guess: OnGuess
    ) -> tuple[Aligned, float]:
        """Return one recording's words, and its length in seconds."""
        hearing = hearing_of(audio, built.model, LONGEST_TEXT_MINUTES, channel=channel)
        if self.prosody:
            return (found := built.prosody(hearing, text, on_guess=on_guess)), found.end
        return built.align(hearing, text or "", on_guess=on_guess), hearing.end / RATE


@dataclass(frozen=True)
class AlignedRow:
    """A manifest's row, with its `timing` or else its `failure`. A malformed one has no utterance.

    `timing` is a `Prosody` where that was asked for. `guessed` has the words that no dictionary
    knows. `seconds` is the recording's length.
    """

    line: int
    id: str | None = None
    utterance: Utterance | None = None
    timing: Aligned | None = None
    failure: str | None = None
    guessed: tuple[str, ...] = ()
    seconds: float = 0.0

    def to_json(self) -> dict[str, Any]:
        said, timing = self.utterance, self.timing
        return {
            "id": self.id,
            "line": self.line,
            "audio": said and said.name,
            "speaker": said and said.speaker,
            "text": timing.text if timing else said and said.text,
            **(timing.to_json() if timing else {"misfits": [], "fit": None}),
            "guessed": list(self.guessed),
            "failure": self.failure,
        }


def faults_of(timing: Aligned) -> list[str]:
    """Say where the text doesn't fit, or that a grammar found no words for some speech."""
    rejected = "rejected speech has no words; give its text, or --no-reject for the nearest"
    return list(map(str, timing.misfits)) if getattr(timing, "accepted", True) else [rejected]


def exported(
    rows: Iterable[AlignedRow], folder: Path | None, overwrite: bool
) -> Generator[AlignedRow, None, None]:
    """Pass the rows on. Any folder gets all of their files or none, and is checked first."""
    if folder is None:
        yield from rows
        return
    table, sounds = [], list[dict[str, Any]]()
    with exporting(folder, [folder / name for name in _FILES], None, overwrite) as scratch:
        (textgrids := scratch / "textgrids").mkdir()
        with create(scratch / "words.ctm") as words, create(scratch / "phones.ctm") as phones:
            for row in rows:
                yield row
                cells = row.to_json() | {"guessed": " ".join(row.guessed)}
                cells["misfits"] = ", ".join(faults_of(row.timing) if row.timing else ())
                table.append({name: cells[name] for name in _COLUMNS})
                sounds += _sounds(cells) if "particles" in cells else ()
                _write_times(row, textgrids, {"words": words, "phones": phones})
        if not any(textgrids.iterdir()):
            raise ManifestError("no row could be aligned, so nothing is written")
        write_table(scratch / "fit.csv", _COLUMNS, table)
        if sounds:
            write_table(scratch / "prosody.csv", ("id", "speaker", *_OF_SOUNDS), sounds)


def _sounds(row: dict[str, Any]) -> Iterator[dict[str, Any]]:
    """Yield a recording's words and particles, in order of time."""
    for each in sorted([*row["words"], *row["particles"]], key=lambda each: each["start"]):
        own = {name: each[name] for name in _OF_SOUNDS if name in each}
        yield {"id": row["id"], "speaker": row["speaker"], "kind": "word", **own}


def _write_times(row: AlignedRow, textgrids: Path, ctms: dict[str, TextIO]) -> None:
    if row.utterance and row.timing:
        marked = [(m.start, m.end, m.word or f"heard {m.heard}") for m in row.timing.misfits]
        path, more = textgrids / f"{row.id}.TextGrid", {"misfits": marked} if marked else {}
        write_timing(path, row.utterance, row.seconds, row.timing, more)
        tiers = row.timing.tiers()
        for tier, file in ctms.items():
            for start, end, label in tiers[tier]:
                times = f"{start:.3f} {end - start:.3f}"
                print(row.id, 1, times, "_".join(label.split()), file=file)


def align_manifest(
    manifest: Source,
    model: ModelSource = None,
    *,
    grammar: Source | Grammar | None = None,
    lexicon: Source | Sequence[Source] = (),
    encoder: Source | None = None,
    prosody: bool = False,
    channel: int | None = None,
    jobs: int = 1,
    output: Source | None = None,
    overwrite: bool = False,
) -> list[AlignedRow]:
    """Align each row with its text. `output` is a folder for TextGrids, CTM files and fit.csv.

    `prosody` adds that, and prosody.csv. `channel` is for the rows that name none.
    """
    setup = AlignerSetup(grammar, model, {"lexicon": lexicon, "encoder": encoder}, prosody)
    rows = align_rows(read_rows(Path(manifest), setup, channel), setup, jobs)
    return list(exported(rows, None if output is None else Path(output), overwrite))


def read_rows(manifest: Path, setup: AlignerSetup, channel: int | None) -> list[AlignedRow]:
    """Return a manifest's rows, not yet aligned. The malformed ones have failed already."""
    malformed, identify = [], identifier()
    said = read_manifest(
        manifest, lambda line, why: malformed.append(AlignedRow(line, failure=why))
    )
    if not (any(each.text for each in said) or (setup.prosody and setup.grammar)):
        raise ManifestError(f"{manifest}: alignment needs a `text` column")
    rows = [AlignedRow(u.line, identify(u), replace(u, channel=u.channel or channel)) for u in said]
    return sorted(rows + malformed, key=lambda row: row.line)


def align_rows(rows: Sequence[AlignedRow], setup: AlignerSetup, jobs: int) -> Iterator[AlignedRow]:
    """Yield the rows in order. A bad model or grammar fails at once, and not for each row."""
    texts = [row.utterance.text for row in rows if row.utterance and row.utterance.text]
    build = functools.partial(setup.build, texts[:: len(texts) // _TEXTS_SAMPLED + 1])
    work = functools.partial(_aligned, Recipe(build, build()), setup)
    # A model that is loaded already can't be sent to another process.
    is_named = isinstance(setup.model, str | os.PathLike | StoredScores | None)
    return (in_processes if is_named else in_parallel)(work, rows, min(jobs, len(rows)))


def _aligned(built: Recipe[Built], setup: AlignerSetup, row: AlignedRow) -> AlignedRow:
    if (said := row.utterance) is None:
        return row
    aligner, guesses = built.get(), list[Guess]()
    try:
        audio = recording(said, LONGEST_TEXT_MINUTES)
        timing, seconds = setup.time(aligner, audio, said.text or None, None, guesses.append)
    except RecognizerError as failure:
        return replace(row, failure=str(failure))
    guessed = tuple(guess.word.text for guess in guesses)
    return replace(row, timing=timing, guessed=guessed, seconds=seconds)
