"""`recognizer align`."""

from typing import Annotated

import typer

from recognizer.cli.options import (
    AUDIO_HELP,
    Channel,
    EncoderFolder,
    Json,
    Lexicons,
    ModelName,
    Overwrite,
    TextGridFile,
)
from recognizer.cli.output import ANSWER_IS_NO, print_json, report
from recognizer.errors import AudioError
from recognizer.runtime.files import check_replaceable


def align(
    audio: Annotated[str, typer.Argument(help=AUDIO_HELP)],
    text: Annotated[str, typer.Option(help="What is said.")],
    grammar: Annotated[
        str | None,
        typer.Option("--grammar", "-g", help="A rule set: its words, pronunciations and marks."),
    ] = None,
    model: ModelName = None,
    lexicon: Lexicons = None,
    encoder: EncoderFolder = None,
    channel: Channel = None,
    json: Json = False,
    textgrid: TextGridFile = None,
    overwrite: Overwrite = False,
) -> None:
    """Print when each word of a known text is spoken, and the pauses.

    Where the text doesn't fit the speech, say so and exit with 1.
    """
    from recognizer import api
    from recognizer.audio import RATE, read_audio
    from recognizer.runtime.textgrid import write_textgrid

    check_replaceable(textgrid, overwrite, ".TextGrid")
    samples = read_audio(audio, channel, api.LONGEST_TEXT_MINUTES * 60)
    try:
        if grammar is None:
            timing = api.align(
                samples, text, model, lexicon=lexicon or (), encoder=encoder, on_guess=report
            )
        else:
            recognizer = api.Recognizer(grammar, model, lexicon=lexicon or (), encoder=encoder)
            timing = recognizer.align(samples, text, on_guess=report)
            if recognizer.decoder.compiled.derivations.marks and not timing.words[0].mark:
                report(f"the text is not a sentence of {grammar}, so its words have no marks")
    except AudioError as error:
        raise AudioError(f"{audio}: {error}") from None
    if textgrid:
        write_textgrid(textgrid, len(samples) / RATE, timing.tiers())
    if json:
        print_json({"audio": audio, "text": timing.text, **timing.to_json()})
    else:
        rows = [(w.start, w.end, f"{w.word}  {w.marks}".rstrip()) for w in timing.words]
        rows += [(pause.start, pause.end, "<pause>") for pause in timing.pauses]
        for start, end, label in sorted(rows):
            print(f"{start:7.3f} {end:7.3f}  {label}")
    for misfit in timing.misfits:
        fault = f"'{misfit.word}' doesn't fit" if misfit.word else "the text has no word for"
        heard = f" (heard {misfit.heard})" if misfit.heard else ""
        report(f"{audio}: {fault} the speech at {misfit.start:.2f}–{misfit.end:.2f} s{heard}")
    raise typer.Exit(ANSWER_IS_NO if timing.misfits else 0)
