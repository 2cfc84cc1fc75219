"""Commands on when and how words are spoken: `align` and `prosody`."""

from collections.abc import Iterable
from contextlib import closing
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Exit, Option

from recognizer.cli import options as shared
from recognizer.cli.output import ANSWER_IS_NO, UNUSABLE_INPUT, print_json, report, report_guesses
from recognizer.errors import ManifestError, RecognizerError
from recognizer.runtime.files import check_replaceable
from recognizer.runtime.text import counted, some_of

if TYPE_CHECKING:
    from recognizer.evaluation.aligning import AlignedRow
    from recognizer.prosody.analysis import Prosody
    from recognizer.results import Aligned

_MOST_LISTED = 8


def align(
    audio: Annotated[
        str,
        Argument(
            help="A manifest of audio and text. With --text: a recording, or - for standard input."
        ),
    ],
    text: Annotated[str | None, Option(help="What is said in one recording.")] = None,
    grammar: Annotated[
        str | None, shared.lettered("grammar", "A rule set: its words, pronunciations and marks.")
    ] = None,
    *,
    source: shared.ModelOrScores,
    lexicon: shared.Lexicons = None,
    encoder: shared.EncoderFolder = None,
    channel: shared.Channel = None,
    json: shared.Json = False,
    textgrid: shared.TextGridFile = None,
    output: Annotated[
        Path | None,
        shared.lettered("output", "A folder for a manifest's TextGrids, CTM files and fit.csv."),
    ] = None,
    overwrite: shared.Overwrite = False,
    jobs: shared.Jobs = 1,
) -> None:
    """Print when each word of a known text is spoken, and the pauses; or align a manifest.

    Where the text doesn't fit the speech, say so and exit with 1.
    """
    from recognizer.audio import RATE
    from recognizer.evaluation.aligning import AlignerSetup, align_rows, exported, read_rows
    from recognizer.evaluation.exports.transcripts import write_textgrid
    from recognizer.runtime.progress import track

    setup = AlignerSetup(grammar, source, lexicon or (), encoder)
    if text is None:
        if textgrid:
            raise RecognizerError("--textgrid needs --text; a manifest's go into the folder of -o")
        try:
            pending = read_rows(Path(audio), channel)
        except ManifestError as error:
            raise ManifestError(f"{error}\nIf this is one recording, add --text.") from None
        rows = align_rows(pending, setup, jobs)
        with closing(exported(track(rows, "Aligning", len(pending)), output, overwrite)) as passing:
            raise Exit(_tell_of_rows(audio, passing, json, output))
    if output:
        raise RecognizerError("-o is for a manifest; with --text, use --textgrid FILE")
    check_replaceable(textgrid, overwrite, ".TextGrid")
    aligner = setup.build([text])
    hearing = aligner.hear(audio, channel=channel)
    timing = aligner.align(hearing, text, on_guess=report)
    if aligner.derivations and aligner.derivations.marks and not timing.words[0].mark:
        report(f"the text is not a sentence of {grammar}, so its words have no marks")
    if textgrid:
        write_textgrid(textgrid, hearing.end / RATE, timing.tiers())
    if json:
        print_json({"audio": audio, "text": timing.text, **timing.to_json()})
    else:
        _print_times(timing)
    for misfit in timing.misfits:
        report(f"{audio}: {misfit}")
    raise Exit(ANSWER_IS_NO if timing.misfits else 0)


def _print_times(timing: "Aligned") -> None:
    rows = [(w.start, w.end, f"{w.word}  {w.marks}".rstrip()) for w in timing.words]
    rows += [(pause.start, pause.end, "<pause>") for pause in timing.pauses]
    for start, end, label in sorted(rows):
        print(f"{start:7.3f} {end:7.3f}  {label}")


def _tell_of_rows(name: str, rows: Iterable["AlignedRow"], json: bool, folder: Path | None) -> int:
    """Tell of the rows as they come, sum up, and return the exit status."""
    from recognizer.runtime.progress import messages

    fits, guessed, failed, misfitting = [], dict[str, None](), 0, 0
    for row in rows:
        if row.utterance and row.timing:
            fits.append(f"{row.timing.fit:5.3f}  {row.utterance.name}")
            guessed |= dict.fromkeys(row.guessed)
            misfitting += bool(row.timing.misfits)
            for misfit in row.timing.misfits:
                messages.print(f"{name}:{row.line}: {row.utterance.name}: {misfit}")
        else:
            messages.print(f"{name}:{row.line}: {row.failure}")
            failed += 1
        if json and row.utterance:  # so that the lines are a manifest too
            print_json(row.to_json())
    if not (folder or json):
        print("  Fit  Recording", *fits, sep="\n")
    if guessed:
        report(f"In no dictionary, so guessed: {some_of([*guessed], _MOST_LISTED)}")
    aligned = f"{len(fits):,} of {counted(len(fits) + failed, 'recording')}"
    report(f"Aligned {aligned}; {misfitting:,} with a text that doesn't fit")
    if not json:
        report(f"Wrote {folder}" if folder else "For the times, add -o FOLDER or --json")
    return UNUSABLE_INPUT if failed else ANSWER_IS_NO if misfitting else 0


def prosody(
    audio: Annotated[str, Argument(help=shared.AUDIO_HELP)],
    settings: shared.Decoding,
    text: Annotated[str | None, Option(help="What is said.")] = None,
    grammar: Annotated[
        str | None, shared.lettered("grammar", "A rule set, to decode with if there is no --text.")
    ] = None,
    model: shared.ModelName = None,
    channel: shared.Channel = None,
    json: shared.Json = False,
    textgrid: shared.TextGridFile = None,
    plot: Annotated[Path | None, Option(help="Also draw it all, in this .svg file.")] = None,
    overwrite: shared.Overwrite = False,
) -> None:
    """Print each word's boundary and prominence, and the breaths, fillers and clicks."""
    from recognizer.api import Recognizer
    from recognizer.decoding.aligner import analyse_prosody
    from recognizer.evaluation.exports.transcripts import write_textgrid
    from recognizer.report.prosody import write_plot

    check_replaceable(textgrid, overwrite, ".TextGrid")
    check_replaceable(plot, overwrite, ".svg")
    if plot and plot.suffix.lower() not in (".svg", ""):
        raise RecognizerError(f"{plot}: the plot is SVG; name a file that ends in .svg")
    if grammar is not None:
        recognizer = Recognizer(grammar, model, **settings)
        if text is None:
            report_guesses(recognizer.guesses)
        found = recognizer.prosody(audio, text, channel=channel, on_guess=report)
    elif text is not None:
        lexicon, encoder = settings["lexicon"], settings["encoder"]
        found = analyse_prosody(
            audio, text, model, lexicon=lexicon, encoder=encoder, channel=channel, on_guess=report
        )
    else:
        raise RecognizerError("give the words with --text, or a grammar to decode with -g")
    if not found.accepted:
        report(f"{audio}: rejected speech has no words; use --text, or --no-reject for the nearest")
    if json:
        print_json({"audio": audio, "text": found.text, **found.to_json()})
    else:
        print("  start     end  prominence  boundary  word", *_prosody_rows(found), sep="\n")
    if textgrid:
        write_textgrid(textgrid, found.end, found.tiers())
    if plot:
        write_plot(plot, found, audio)


def _prosody_rows(found: "Prosody") -> list[str]:
    rows = [(p.start, p.end, f"{'':22}[{p.kind}]") for p in found.particles]
    for word in found.words:
        level = word.prominence or 0.0
        bar = "#" * round(5 * level)
        boundary = "" if word.boundary == "B0" else word.boundary
        rows.append((word.start, word.end, f"{level:.2f} {bar:5}  {boundary:8}  {word.word}"))
    return [f"{start:7.3f} {end:7.3f}  {rest}" for start, end, rest in sorted(rows)]
