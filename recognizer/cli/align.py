"""`recognizer align`."""

from pathlib import Path
from typing import Annotated

import typer

from recognizer.cli.options import EncoderFolder, Json, Lexicons, ModelName, Overwrite, TextGridFile
from recognizer.cli.output import print_json, report
from recognizer.runtime.files import check_replaceable


def align(
    audio: Annotated[str, typer.Argument(help="A WAV, FLAC, MP3 or Ogg file.")],
    text: Annotated[str, typer.Option(help="What is said.")],
    grammar: Annotated[
        str | None,
        typer.Option("--grammar", "-g", help="A rule set: its words, pronunciations and marks."),
    ] = None,
    model: ModelName = None,
    lexicon: Lexicons = None,
    encoder: EncoderFolder = None,
    json: Json = False,
    textgrid: TextGridFile = None,
    overwrite: Overwrite = False,
) -> None:
    """Print when each word of a known text is spoken, and the pauses."""
    from recognizer import api
    from recognizer.audio import RATE, read_audio
    from recognizer.runtime.textgrid import write_textgrid

    check_replaceable(textgrid, overwrite, ".TextGrid")
    if grammar is None:
        timing = api.align(
            audio, text, model, lexicon=lexicon or (), encoder=encoder, on_guess=report
        )
    else:
        recognizer = api.Recognizer(grammar, model, lexicon=lexicon or (), encoder=encoder)
        timing = recognizer.align(audio, text, on_guess=report)
        if recognizer.decoder.derivations.marks and not timing.words[0].mark:
            report(f"the text is not a sentence of {grammar}, so its words have no marks")
    if textgrid:
        write_textgrid(textgrid, len(read_audio(Path(audio))) / RATE, timing.tiers())
    if json:
        print_json({"audio": audio, "text": timing.text, **timing.to_json()})
        return
    rows = [(word.start, word.end, f"{word.word}  {word.marks}".rstrip()) for word in timing.words]
    rows += [(pause.start, pause.end, "<pause>") for pause in timing.pauses]
    for start, end, label in sorted(rows):
        print(f"{start:7.3f} {end:7.3f}  {label}")
