"""`recognizer train-pauses`."""

from pathlib import Path
from typing import Annotated

import typer

from recognizer.cli.options import CORES, EncoderFolder, Jobs, Lexicons, ModelName, Overwrite
from recognizer.cli.output import UNUSABLE_INPUT, report
from recognizer.errors import ModelError
from recognizer.runtime.files import check_folder_of, check_replaceable, save_text


def train_pauses(
    alignments: Annotated[
        Path, typer.Argument(help="The lines of `align --json`, or a manifest to align.")
    ],
    output: Annotated[Path, typer.Option("--output", "-o", help="A JSON file for the model.")],
    language: Annotated[
        str | None,
        typer.Option(help="en, ja or de, for word classes.", show_default="by the phones"),
    ] = None,
    model: ModelName = None,
    lexicon: Lexicons = None,
    encoder: EncoderFolder = None,
    overwrite: Overwrite = False,
    jobs: Jobs = CORES,
) -> None:
    """Learn where your speakers pause and for how long, for --pause-model."""
    from recognizer.prosody.word_classes import language_code
    from recognizer.training import pause_data, pauses

    check_replaceable(output, overwrite)
    check_folder_of(output)
    sentences, failures = pause_data.read_sentences(alignments, model, lexicon or (), encoder, jobs)
    for failure in failures:
        report(failure)
    language = language_code(language) or pause_data.spoken_language(sentences)
    try:
        trained = pauses.train_pauses(sentences, language)
    except ModelError as error:
        raise ModelError(f"{alignments}: {error}") from None
    save_text(output, trained.to_json(), "the model")
    print(
        f"{output}: trained on {len(sentences)} sentences; language {language or 'unknown'}; "
        f"marks {', '.join(trained.marks) or 'none'}"
    )
    raise typer.Exit(UNUSABLE_INPUT if failures else 0)
