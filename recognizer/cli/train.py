"""`recognizer train`."""

import os
from pathlib import Path
from typing import Annotated

import typer

from recognizer.cli.options import Jobs, Lexicons
from recognizer.cli.output import UNUSABLE_INPUT, report


_CORES = os.cpu_count() or 1


def train(
    manifest: Annotated[Path, typer.Argument(help="A table of audio, and text or phones.")],
    output: Annotated[Path, typer.Option("--output", "-o", help="A new folder for the model.")],
    lexicon: Lexicons = None,
    language: Annotated[
        str | None, typer.Option(help="en, ja or another code.", show_default="by the text")
    ] = None,
    components: Annotated[
        int, typer.Option(min=1, max=256, help="The most Gaussians in a state.")
    ] = 32,
    jobs: Jobs = _CORES,
) -> None:
    """Train GMM-HMMs on a manifest's recordings."""
    from recognizer.training import run
    from recognizer.training.gmm import GmmTraining

    settings = GmmTraining(components, jobs)
    trained = run.train(
        manifest, output, lexicon=lexicon or (), language=language, settings=settings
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
    print(f"{output}: {len(trained.model.topologies)} phonemes, trained on {used} utterances")
    raise typer.Exit(UNUSABLE_INPUT if trained.failures else 0)
