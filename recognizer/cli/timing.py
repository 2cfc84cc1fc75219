"""Commands on when and how words are spoken: `align` and `prosody`."""

from contextlib import closing
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, cast

from typer import Argument, Exit, Option

from recognizer.cli import options as shared
from recognizer.cli.output import ANSWER_IS_NO, UNUSABLE_INPUT, print_json, report, report_guesses
from recognizer.errors import ManifestError, RecognizerError
from recognizer.manifest.reading import is_manifest
from recognizer.runtime.files import check_replaceable
from recognizer.runtime.text import counted, some_of

if TYPE_CHECKING:
    from recognizer.evaluation.aligning import AlignerSetup
    from recognizer.prosody.analysis import Prosody
    from recognizer.results import Aligned

_MOST_LISTED = 8


@dataclass(frozen=True)
class _Request:
    """What both commands take: the speech, and where the results go."""

    audio: Annotated[
        str, Argument(help="A manifest of audio and text, or one recording; - is standard input.")
    ]
    text: Annotated[str | None, Option(help="What is said in one recording.")] = None
    channel: shared.Channel = None
    json: shared.Json = False
    textgrid: shared.TextGridFile = None
    output: Annotated[
        Path | None,
        shared.lettered("output", "A folder for a manifest's TextGrids, CTM files and tables."),
    ] = None
    overwrite: shared.Overwrite = False
    jobs: shared.Jobs = 1


def align(
    asked: Annotated[_Request, shared.Group(_Request)],
    source: shared.ModelOrScores,
    grammar: Annotated[
        str | None, shared.lettered("grammar", "A rule set: its words, pronunciations and marks.")
    ] = None,
    lexicon: shared.Lexicons = None,
    encoder: shared.EncoderFolder = None,
) -> None:
    """Print when each word of a known text is spoken, and the pauses; or align a manifest.

    Where the text doesn't fit the speech, say so and exit with 1.
    """
    from recognizer.evaluation.aligning import AlignerSetup

    setup = AlignerSetup(grammar, source, {"lexicon": lexicon or (), "encoder": encoder})
    raise Exit(_time_rows(asked, setup) if asked.text is None else _time_one(asked, setup))


def prosody(
    asked: Annotated[_Request, shared.Group(_Request)],
    settings: shared.Decoding,
    grammar: Annotated[
        str | None, shared.lettered("grammar", "A rule set, to decode with where there is no text.")
    ] = None,
    model: shared.ModelName = None,
    plot: Annotated[Path | None, Option(help="Also draw it all, in this .svg file.")] = None,
) -> None:
    """Print each word's boundary and prominence, and the breaths, fillers and clicks.

    It takes one recording or a manifest, and exits with 1 where the text doesn't fit the speech.
    """
    from recognizer.evaluation.aligning import AlignerSetup

    setup = AlignerSetup(grammar, model, settings, prosody=True)
    if asked.text is None and (grammar is None or is_manifest(Path(asked.audio))):
        raise Exit(_time_rows(asked, setup, plot))
    raise Exit(_time_one(asked, setup, plot))


def _time_one(asked: _Request, setup: "AlignerSetup", plot: Path | None = None) -> int:
    """Print and write one recording's words, and return the exit status."""
    from recognizer.api import Recognizer
    from recognizer.evaluation.aligning import faults_of
    from recognizer.evaluation.exports.transcripts import write_textgrid

    if asked.output:
        raise RecognizerError("-o is for a manifest; for one recording, use --textgrid FILE")
    check_replaceable(asked.textgrid, asked.overwrite, ".TextGrid")
    check_replaceable(plot, asked.overwrite, ".svg")
    if plot and plot.suffix.lower() not in (".svg", ""):
        raise RecognizerError(f"{plot}: the plot is SVG; name a file that ends in .svg")
    built = setup.build([asked.text or ""])
    timing, seconds = setup.time(built, asked.audio, asked.text, asked.channel, report)
    if isinstance(built, Recognizer):
        if asked.text is None:
            report_guesses(built.guesses)
        elif built.decoder.compiled.derivations.marks and not timing.words[0].mark:
            report(f"the text is not a sentence of {setup.grammar}, so its words have no marks")
    if asked.textgrid:
        write_textgrid(asked.textgrid, seconds, timing.tiers())
    if plot:
        from recognizer.report.prosody import write_plot

        write_plot(plot, cast("Prosody", timing), asked.audio)
    if asked.json:
        print_json({"audio": asked.audio, "text": timing.text, **timing.to_json()})
    else:
        print(_table(timing, setup.prosody))
    report(*(f"{asked.audio}: {fault}" for fault in faults_of(timing)))
    return ANSWER_IS_NO if timing.misfits else 0


def _time_rows(asked: _Request, setup: "AlignerSetup", plot: Path | None = None) -> int:
    """Tell of a manifest's rows as they come, sum up, and return the exit status."""
    from recognizer.evaluation.aligning import align_rows, exported, faults_of, read_rows
    from recognizer.runtime.progress import messages, track

    name, folder, words = asked.audio, asked.output, "--text" + " or -g" * setup.prosody
    if asked.textgrid or plot:
        option = "--plot" if plot else "--textgrid"
        raise RecognizerError(f"{option} needs {words} and one recording; a manifest takes -o")
    try:
        pending = read_rows(Path(name), setup, asked.channel)
    except ManifestError as error:
        hint = "" if is_manifest(Path(name)) else f"\nIf this is one recording, add {words}."
        raise ManifestError(f"{error}{hint}") from None
    rows = track(align_rows(pending, setup, asked.jobs), "Aligning", len(pending))
    fits, guessed, misfitting = [], dict[str, None](), 0
    with closing(exported(rows, folder, asked.overwrite)) as passing:
        for row in passing:
            if (said := row.utterance) and row.timing:
                fits.append(f"{row.timing.fit:5.3f}  {said.name}")
                guessed |= dict.fromkeys(row.guessed)
                misfitting += bool(row.timing.misfits)
                for fault in faults_of(row.timing):
                    messages.print(f"{name}:{row.line}: {said.name}: {fault}")
                if setup.prosody and not (folder or asked.json):
                    print(said.name, _table(row.timing, setup.prosody), "", sep="\n")
            else:
                messages.print(f"{name}:{row.line}: {row.failure}")
            if asked.json and said:  # so that the lines are a manifest too
                print_json(row.to_json())
    if not (folder or asked.json):
        print("  Fit  Recording", *fits, sep="\n")
    if guessed:
        report(f"In no dictionary, so guessed: {some_of([*guessed], _MOST_LISTED)}")
    aligned = f"{len(fits):,} of {counted(len(pending), 'recording')}"
    report(f"Aligned {aligned}; {misfitting:,} with a text that doesn't fit")
    if not asked.json and (folder or not setup.prosody):
        report(f"Wrote {folder}" if folder else "For the times, add -o FOLDER or --json")
    return UNUSABLE_INPUT if len(fits) < len(pending) else ANSWER_IS_NO if misfitting else 0


def _table(timing: "Aligned", with_prosody: bool) -> str:
    """List the words, and either the pauses or the particles, in order of time."""
    if with_prosody:
        lines = ["  start     end  prominence  boundary  word"]
        rows = [(p.start, p.end, f"{'':22}[{p.kind}]") for p in cast("Prosody", timing).particles]
        for w in timing.words:
            level, boundary = w.prominence or 0.0, "" if w.boundary == "B0" else w.boundary
            bar = "#" * round(5 * level)
            rows.append((w.start, w.end, f"{level:.2f} {bar:5}  {boundary:8}  {w.word}"))
    else:
        lines, rows = [], [(pause.start, pause.end, "<pause>") for pause in timing.pauses]
        rows += [(w.start, w.end, f"{w.word}  {w.marks}".rstrip()) for w in timing.words]
    return "\n".join(lines + [f"{a:7.3f} {b:7.3f}  {rest}" for a, b, rest in sorted(rows)])
