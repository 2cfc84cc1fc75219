"""`recognizer export` and `recognizer report`."""

from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

from recognizer.cli.options import Jobs, Overwrite


class Format(StrEnum):
    TRN = "trn"
    CTM = "ctm"
    CSV = "csv"
    JSONL = "jsonl"
    TEXTGRID = "textgrid"
    LATTICE = "lattice"


def export(
    run: Annotated[Path, typer.Argument(help="A folder that --run has filled.")],
    formats: Annotated[
        list[Format] | None,
        typer.Option(
            "--format",
            "-f",
            case_sensitive=False,
            help="May be repeated.",
            show_default="all but lattice",
        ),
    ] = None,
    output: Annotated[
        Path | None,
        typer.Option("--output", "-o", help="The folder to write in.", show_default="RUN/export"),
    ] = None,
    overwrite: Overwrite = False,
    lattice_beam: Annotated[
        float | None,
        typer.Option(
            min=0,
            help="Keep paths this far below the best, besides the N best.",
            show_default="half the search's beam",
        ),
    ] = None,
    jobs: Jobs = 1,
) -> None:
    """Write a run for sclite, spreadsheets, scripts, Praat or HTK's lattice tools."""
    from recognizer.evaluation.exports.formats import export
    from recognizer.evaluation.stored import open_run

    stored = open_run(run)
    folder = output or stored.folder / "export"
    written = export(
        stored, folder, formats or (), overwrite=overwrite, lattice_beam=lattice_beam, jobs=jobs
    )
    print(*written, sep="\n")


def report(
    runs: Annotated[list[Path], typer.Argument(help="Folders that --run has filled.")],
    output: Annotated[Path, typer.Option("--output", "-o", help="The .html file to write.")],
    audio: Annotated[
        bool, typer.Option("--audio/--no-audio", help="Put recordings in the page.")
    ] = True,
    audio_mb: Annotated[
        float | None,
        typer.Option(
            min=0,
            help="After the failures, add right recordings until there is this much audio.",
            show_default="12",
        ),
    ] = None,
    overwrite: Overwrite = False,
) -> None:
    """Write the HTML page for stored runs."""
    from recognizer.report.page import AUDIO_MEGABYTES, write_report

    megabytes = AUDIO_MEGABYTES if audio_mb is None else audio_mb
    write_report(runs, output, megabytes if audio else None, overwrite)
