"""`recognizer train`."""

from pathlib import Path
from typing import Annotated

import typer

from recognizer.cli.options import CORES, EncoderFolder, Jobs, Lexicons, Overwrite, Scheduler
from recognizer.cli.output import UNUSABLE_INPUT, report


def train(
    manifest: Annotated[Path, typer.Argument(help="A table of audio, and text or phones.")],
    output: Annotated[Path, typer.Option("--output", "-o", help="A folder for the model.")],
    lexicon: Lexicons = None,
    language: Annotated[
        str | None, typer.Option(help="en, ja or another code.", show_default="by the text")
    ] = None,
    components: Annotated[
        int, typer.Option(min=1, max=256, help="The most Gaussians in a state.")
    ] = 32,
    hybrid: Annotated[
        bool, typer.Option("--hybrid", help="Train or adapt a hybrid model's head. Needs torch.")
    ] = False,
    model: Annotated[
        str | None,
        typer.Option(
            "--model",
            "-m",
            help="The hybrid model to start from.",
            show_default="en or ja, by language",
        ),
    ] = None,
    encoder: EncoderFolder = None,
    passes: Annotated[
        int, typer.Option(min=1, max=1000, help="How often --hybrid goes through the recordings.")
    ] = 3,
    overwrite: Overwrite = False,
    jobs: Jobs = CORES,
    scheduler: Scheduler = None,
) -> None:
    """Train GMM-HMMs, or a hybrid model's head, on a manifest's recordings."""
    from recognizer.training import run

    if model and not hybrid:
        raise typer.BadParameter("only --hybrid starts from a model", param_hint="--model")
    trained = run.train(
        manifest,
        output,
        lexicon=lexicon or (),
        language=language,
        components=components,
        hybrid=run.HybridTraining(model, encoder, passes) if hybrid else None,
        jobs=jobs,
        scheduler=scheduler,
        overwrite=overwrite,
    )
    corpus = trained.corpus
    for failure in trained.failures:
        report(failure)
    if corpus.unpronounceable:
        words = ", ".join(word for word, _ in corpus.unknown_words.most_common(10))
        report(
            f"Skipped {corpus.unpronounceable} utterances that are empty or can't be pronounced."
            + (f" The commonest unknown words, for --lexicon: {words}" if words else "")
        )
    used = len(corpus.examples) - len(trained.failures)
    phonemes = sum(not name.startswith("[") for name in trained.model.topologies)
    print(f"{output}: {phonemes} phonemes, trained on {used} utterances")
    raise typer.Exit(UNUSABLE_INPUT if trained.failures else 0)
