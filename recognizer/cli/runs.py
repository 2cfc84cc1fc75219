"""Commands on stored runs: `compare`, `score`, `export` and `report`."""

import tempfile
from pathlib import Path
from typing import Annotated, Literal

from typer import Argument, Option

from recognizer.cli import options as shared
from recognizer.cli.output import chosen, print_columns, print_json, print_table
from recognizer.grammar import load_grammar
from recognizer.runtime.files import check_page


def compare(
    a: Annotated[Path, Argument(help="A folder from `eval --run`.")],
    b: Annotated[Path, Argument(help="Another, of the same recordings.")],
    rank: Annotated[int, Option(min=1, help="Count a recording as right down to here.")] = 1,
    most: Annotated[int, Option(min=0, help="How many changes of a kind to list.")] = 20,
    json: shared.Json = False,
) -> None:
    """Test whether two runs really differ, and list the recordings that changed."""
    from recognizer.evaluation import comparison
    from recognizer.evaluation.stored import open_run

    first, second = open_run(a), open_run(b)
    compared = comparison.compare(first, second, rank)
    differences = first.settings.differences(second.settings)
    if json:
        print_json({"a": str(a), "b": str(b), "differences": differences, **compared.to_json()})
        return
    print(f"A: {a}\nB: {b}")
    if differences and first.settings.decoding and second.settings.decoding:
        print(f"A has {'; '.join(differences)}.")
    print(*compared.remarks(), "", sep="\n")
    print_table(comparison.HEADINGS, compared.table())
    for change, heading in comparison.CHANGES.items():
        pairs = compared.changed(change)
        print(f"\n{heading}: {len(pairs)}")
        for pair in pairs[:most]:
            said = pair.utterance
            print(f"  {said.name}: {said.text}" if said.text else f"  {said.name}")
            for letter, side in ("A", pair.a), ("B", pair.b):
                cause = side.model_cause or side.cause
                print(f"    {letter}: {side.text or 'no answer'}{f'  [{cause}]' if cause else ''}")
        if len(pairs) > most > 0:
            print(f"  and {len(pairs) - most} more; --most {len(pairs)} lists all")


def score(
    manifest: shared.Manifest,
    lists: Annotated[
        Path, shared.lettered("lists", "A table, JSON Lines, a .trn file or Kaldi's text.")
    ],
    grammar: Annotated[
        str | None, shared.lettered("grammar", "Fill the texts' slots by this grammar.")
    ] = None,
    lexicon: shared.Lexicons = None,
    start: shared.Start = None,
    allow_missing: Annotated[
        bool, Option("--allow-missing", help="Count a recording with no list as rejected.")
    ] = False,
    by_speaker: shared.BySpeaker = False,
    run: Annotated[Path | None, Option(help="Save the results in this folder.")] = None,
    overwrite: shared.Overwrite = False,
    page: shared.Report = None,
    json: shared.Json = False,
) -> None:
    """Score another recogniser's N-best lists, as eval scores its own."""
    from recognizer.evaluation.external import score_lists

    check_page(page, run, overwrite)
    with tempfile.TemporaryDirectory() as scratch:
        scored = score_lists(
            lists,
            manifest,
            run or Path(scratch),
            grammar=load_grammar(grammar, start) if grammar else None,
            lexicons=lexicon or (),
            allow_missing=allow_missing,
            overwrite=overwrite,
        )
        measures = chosen(scored.summary, by_speaker, speed=False)
        if json:
            print_json({"lists": str(lists), **measures})
        else:
            print_columns([scored.settings.name], [measures])
        if page:
            from recognizer.report.page import write_report

            write_report([scored.folder], page, overwrite=overwrite)


def export(
    run: Annotated[Path, Argument(help="A folder that --run has filled.")],
    formats: Annotated[
        list[Literal["trn", "ctm", "csv", "jsonl", "textgrid", "lattice"]] | None,
        Option(
            "--format",
            "-f",
            case_sensitive=False,
            help="May be repeated.",
            show_default="all but lattice",
        ),
    ] = None,
    output: Annotated[
        Path | None, shared.lettered("output", "The folder to write in.", "RUN/export")
    ] = None,
    overwrite: shared.Overwrite = False,
    lattice_beam: Annotated[
        float | None,
        Option(
            min=0,
            help="Keep paths this far below the best, besides the N best.",
            show_default="half the search's beam",
        ),
    ] = None,
    jobs: shared.Jobs = 1,
) -> None:
    """Write a run for sclite, spreadsheets, scripts, Praat, HTK, OpenFST or Kaldi."""
    from recognizer.evaluation.exports.formats import export
    from recognizer.evaluation.stored import open_run

    stored = open_run(run)
    folder = output or stored.folder / "export"
    written = export(
        stored, folder, formats or (), overwrite=overwrite, lattice_beam=lattice_beam, jobs=jobs
    )
    print(*written, sep="\n")


def write_page(
    runs: Annotated[list[Path], Argument(help="Folders that --run has filled.")],
    output: Annotated[Path, shared.lettered("output", "The .html file to write.")],
    audio: Annotated[bool, Option("--audio/--no-audio", help="Put recordings in the page.")] = True,
    audio_mb: Annotated[
        float | None,
        Option(
            min=0,
            help="After the failures, add right recordings until there is this much audio.",
            show_default="12",
        ),
    ] = None,
    overwrite: shared.Overwrite = False,
) -> None:
    """Write the HTML page for stored runs."""
    from recognizer.report.page import AUDIO_MEGABYTES, write_report

    megabytes = AUDIO_MEGABYTES if audio_mb is None else audio_mb
    write_report(runs, output, megabytes if audio else None, overwrite)
