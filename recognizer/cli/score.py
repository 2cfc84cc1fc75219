"""`recognizer score`."""

import tempfile
from pathlib import Path
from typing import Annotated

import typer

from recognizer.cli.experiments import BySpeaker, Report
from recognizer.cli.options import Json, Lexicons, Manifest, Overwrite, Start
from recognizer.cli.output import print_json
from recognizer.cli.tables import chosen, print_columns, print_rows
from recognizer.runtime.files import HTML, check_replaceable


def score(
    manifest: Manifest,
    lists: Annotated[
        Path,
        typer.Option("--lists", "-l", help="A table, JSON Lines, a .trn file or Kaldi's text."),
    ],
    grammar: Annotated[
        str | None, typer.Option("--grammar", "-g", help="Fill the texts' slots by this grammar.")
    ] = None,
    lexicon: Lexicons = None,
    start: Start = None,
    allow_missing: Annotated[
        bool, typer.Option("--allow-missing", help="Count a recording with no list as rejected.")
    ] = False,
    by_speaker: BySpeaker = False,
    run: Annotated[Path | None, typer.Option(help="Save the results in this folder.")] = None,
    overwrite: Overwrite = False,
    page: Report = None,
    json: Json = False,
) -> None:
    """Score another recogniser's N-best lists, as eval scores its own."""
    from recognizer.evaluation.external.scoring import score_lists
    from recognizer.grammar import load_grammar

    check_replaceable(page, overwrite, *HTML)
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
        measures = chosen(dict(scored.summary), by_speaker, speed=False)
        if json:
            print_json({"lists": str(lists), **measures})
        else:
            print_columns([scored.settings.name], [measures])
            if speakers := measures.get("speakers"):
                print()
                print_rows("Speaker", speakers, counts="utterances")
        if page:
            from recognizer.report.page import write_report

            write_report([scored.folder], page, overwrite=overwrite)
