"""Commands that make a model: `train` and `train-pauses`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, BadParameter, Exit, Option

from recognizer.cli import options as shared
from recognizer.cli.output import UNUSABLE_INPUT, report
from recognizer.errors import ModelError
from recognizer.runtime.files import check_folder_of, check_replaceable, save_text


def train(
    manifest: Annotated[Path, Argument(help="A table of audio, and text or phones.")],
    output: Annotated[Path, shared.lettered("output", "A folder for the model.")],
    lexicon: shared.Lexicons = None,
    language: Annotated[
        str | None, Option(help="en, ja or another code.", show_default="by the text")
    ] = None,
    components: Annotated[int, Option(min=1, max=256, help="The most Gaussians in a state.")] = 32,
    hybrid: Annotated[
        bool, Option("--hybrid", help="Train or adapt a hybrid model's head. Needs torch.")
    ] = False,
    model: Annotated[
        str | None,
        shared.lettered("model", "The hybrid model to start from.", "en or ja, by language"),
    ] = None,
    encoder: shared.EncoderFolder = None,
    passes: Annotated[
        int, Option(min=1, max=1000, help="How often --hybrid goes through the recordings.")
    ] = 3,
    overwrite: shared.Overwrite = False,
    jobs: shared.Jobs = shared.CORES,
    scheduler: shared.Scheduler = None,
) -> None:
    """Train GMM-HMMs, or a hybrid model's head, on a manifest's recordings."""
    from recognizer.training import run

    if model and not hybrid:
        raise BadParameter("only --hybrid starts from a model", param_hint="--model")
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
    report(*trained.failures)
    if corpus.unpronounceable:
        words = ", ".join(word for word, _ in corpus.unknown_words.most_common(10))
        report(
            f"Skipped {corpus.unpronounceable} utterances that are empty or can't be pronounced."
            + (f" The commonest unknown words, for --lexicon: {words}" if words else "")
        )
    used = len(corpus.examples) - len(trained.failures)
    phonemes = sum(not name.startswith("[") for name in trained.model.topologies)
    print(f"{output}: {phonemes} phonemes, trained on {used} utterances")
    raise Exit(UNUSABLE_INPUT if trained.failures else 0)


def train_pauses(
    alignments: Annotated[
        Path, Argument(help="The lines of `align --json`, or a manifest to align.")
    ],
    output: Annotated[Path, shared.lettered("output", "A JSON file for the model.")],
    language: Annotated[
        str | None, Option(help="en, ja or de, for word classes.", show_default="by the phones")
    ] = None,
    model: shared.ModelName = None,
    lexicon: shared.Lexicons = None,
    encoder: shared.EncoderFolder = None,
    overwrite: shared.Overwrite = False,
    jobs: shared.Jobs = shared.CORES,
) -> None:
    """Learn where your speakers pause and for how long, for --pause-model."""
    from recognizer.evaluation.aligning import AlignerSetup
    from recognizer.prosody.word_classes import language_code
    from recognizer.training import pauses

    check_replaceable(output, overwrite)
    check_folder_of(output)
    setup = AlignerSetup(None, model, {"lexicon": lexicon or (), "encoder": encoder})
    sentences, failures = pauses.read_sentences(alignments, setup, jobs)
    report(*failures)
    language = language_code(language) or pauses.spoken_language(sentences)
    try:
        trained = pauses.train_pauses(sentences, language)
    except ModelError as error:
        raise ModelError(f"{alignments}: {error}") from None
    save_text(output, trained.to_json(), "the model")
    print(
        f"{output}: trained on {len(sentences)} sentences; language {language or 'unknown'}; "
        f"marks {', '.join(trained.marks) or 'none'}"
    )
    raise Exit(UNUSABLE_INPUT if failures else 0)
