"""Alignment of every recording in a manifest. A row that fails leaves the others as they are."""

import functools
import os
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

from recognizer.acoustic.choice import ModelSource
from recognizer.acoustic.ctc import StoredScores
from recognizer.api import Recognizer
from recognizer.audio import RATE
from recognizer.decoding.aligner import Aligner
from recognizer.decoding.inputs import LONGEST_TEXT_MINUTES
from recognizer.errors import ManifestError, RecognizerError
from recognizer.evaluation.driver import recording
from recognizer.evaluation.exports.alignments import AlignedRow, export_alignments
from recognizer.evaluation.exports.names import identifier
from recognizer.grammar import Grammar
from recognizer.manifest import read_manifest
from recognizer.pronunciation import Guess
from recognizer.runtime.arguments import Source, checked
from recognizer.runtime.workers import PerProcess, in_parallel, in_processes

_TEXTS_SAMPLED = 200  # to choose a model by


@checked
def align_manifest(
    manifest: Source,
    model: ModelSource = None,
    *,
    grammar: Source | Grammar | None = None,
    lexicon: Source | Sequence[Source] = (),
    encoder: Source | None = None,
    channel: int | None = None,
    jobs: int = 1,
    output: Source | None = None,
    overwrite: bool = False,
) -> list[AlignedRow]:
    """Align each row with its text. `output` is a folder for TextGrids, CTM files and fit.csv.

    `channel` is for the rows that name none.
    """
    pending = read_rows(Path(manifest), channel)
    rows: list[AlignedRow] = []

    def aligned() -> Iterator[AlignedRow]:
        for row in align_rows(pending, grammar, model, lexicon, encoder, jobs):
            rows.append(row)
            yield row

    if output is None:
        return list(aligned())
    export_alignments(aligned(), Path(output), overwrite)
    return rows


def read_rows(manifest: Path, channel: int | None) -> list[AlignedRow]:
    """Return a manifest's rows, not yet aligned. The malformed ones have failed already."""
    malformed, identify = [], identifier()
    said = read_manifest(
        manifest, lambda line, why: malformed.append(AlignedRow(line, failure=why))
    )
    if not any(each.text for each in said):
        raise ManifestError(f"{manifest}: alignment needs a `text` column")
    rows = [AlignedRow(u.line, identify(u), replace(u, channel=u.channel or channel)) for u in said]
    return sorted(rows + malformed, key=lambda row: row.line)


def align_rows(
    rows: Sequence[AlignedRow],
    grammar: Source | Grammar | None,
    model: ModelSource,
    lexicon: Source | Sequence[Source],
    encoder: Source | None,
    jobs: int,
) -> Iterator[AlignedRow]:
    """Yield the rows in order. A bad model or grammar fails at once, and not for each row."""
    texts = [row.utterance.text for row in rows if row.utterance and row.utterance.text]
    sampled = texts[:: len(texts) // _TEXTS_SAMPLED + 1]
    build = functools.partial(aligner_for, sampled, grammar, model, lexicon, encoder)
    work = functools.partial(_aligned, PerProcess(build, build()))
    # A model that is loaded already can't be sent to another process.
    is_named = isinstance(model, str | os.PathLike | StoredScores | None)
    return (in_processes if is_named else in_parallel)(work, rows, min(jobs, len(rows)))


def aligner_for(
    texts: Sequence[str],
    grammar: Source | Grammar | None,
    model: ModelSource,
    lexicon: Source | Sequence[Source],
    encoder: Source | None,
) -> Aligner:
    """Return what aligns the texts: with a grammar's words and marks, if there is one."""
    if grammar is None:
        return Aligner.for_texts(texts, model, lexicon, encoder)
    return Recognizer(grammar, model, lexicon=lexicon, encoder=encoder).aligner


def _aligned(per_process: PerProcess[Aligner], row: AlignedRow) -> AlignedRow:
    if (said := row.utterance) is None:
        return row
    aligner, guesses = per_process.get(), list[Guess]()
    try:
        hearing = aligner.hear(recording(said, LONGEST_TEXT_MINUTES))
        timing = aligner.align(hearing, said.text or "", on_guess=guesses.append)
    except RecognizerError as failure:
        return replace(row, failure=str(failure))
    guessed = tuple(guess.word.text for guess in guesses)
    return replace(row, timing=timing, guessed=guessed, seconds=hearing.end / RATE)
