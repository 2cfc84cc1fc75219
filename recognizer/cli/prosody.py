"""`recognizer prosody`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from recognizer.cli.options import (
    AUDIO_HELP,
    Channel,
    EncoderFolder,
    Json,
    Lexicons,
    ModelName,
    Overwrite,
    Start,
    TextGridFile,
    with_search_options,
)
from recognizer.cli.output import print_json, report, report_guesses
from recognizer.errors import RecognizerError
from recognizer.options import Options
from recognizer.runtime.files import check_replaceable

if TYPE_CHECKING:
    from recognizer.prosody.analysis import Prosody


@with_search_options
def prosody(
    options: Options,
    audio: Annotated[str, typer.Argument(help=AUDIO_HELP)],
    text: Annotated[str | None, typer.Option(help="What is said.")] = None,
    grammar: Annotated[
        str | None,
        typer.Option("--grammar", "-g", help="A rule set, to decode with if there is no --text."),
    ] = None,
    model: ModelName = None,
    lexicon: Lexicons = None,
    encoder: EncoderFolder = None,
    start: Start = None,
    channel: Channel = None,
    json: Json = False,
    textgrid: TextGridFile = None,
    plot: Annotated[Path | None, typer.Option(help="Also draw it all, in this .svg file.")] = None,
    overwrite: Overwrite = False,
) -> None:
    """Print each word's boundary and prominence, and the breaths, fillers and clicks."""
    from recognizer.api import Recognizer
    from recognizer.decoding.aligner import analyse_prosody
    from recognizer.report.prosody import write_plot
    from recognizer.runtime.textgrid import write_textgrid

    check_replaceable(textgrid, overwrite, ".TextGrid")
    check_replaceable(plot, overwrite, ".svg")
    if plot and plot.suffix.lower() not in (".svg", ""):
        raise RecognizerError(f"{plot}: the plot is SVG; name a file that ends in .svg")
    if grammar is not None:
        recognizer = Recognizer(
            grammar, model, lexicon=lexicon or (), start=start, options=options, encoder=encoder
        )
        if text is None:
            report_guesses(recognizer.guesses)
        found = recognizer.prosody(audio, text, channel=channel, on_guess=report)
    elif text is not None:
        found = analyse_prosody(
            audio,
            text,
            model,
            lexicon=lexicon or (),
            encoder=encoder,
            channel=channel,
            on_guess=report,
        )
    else:
        raise RecognizerError("give the words with --text, or a grammar to decode with -g")
    if not found.accepted:
        report(f"{audio}: rejected speech has no words; use --text, or --no-reject for the nearest")
    if json:
        print_json({"audio": audio, "text": found.text, **found.to_json()})
    else:
        print("  start     end  prominence  boundary  word", *_rows(found), sep="\n")
    if textgrid:
        write_textgrid(textgrid, found.end, found.tiers())
    if plot:
        write_plot(plot, found, audio)


def _rows(found: "Prosody") -> list[str]:
    rows = [(p.start, p.end, f"{'':22}[{p.kind}]") for p in found.particles]
    for word in found.words:
        level = word.prominence or 0.0
        bar = "#" * round(5 * level)
        boundary = "" if word.boundary == "B0" else word.boundary
        rows.append((word.start, word.end, f"{level:.2f} {bar:5}  {boundary:8}  {word.word}"))
    return [f"{start:7.3f} {end:7.3f}  {rest}" for start, end, rest in sorted(rows)]
