"""`recognizer tune`."""

from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from recognizer.cli.options import (
    GRAMMAR_HELP,
    EncoderFolder,
    Jobs,
    Lexicons,
    ModelName,
    Start,
    with_search_options,
)
from recognizer.cli.output import UNUSABLE_INPUT, report
from recognizer.errors import AudioError, RecognizerError
from recognizer.search.options import Options
from recognizer.search.weights import Weights

if TYPE_CHECKING:
    from recognizer.evaluation.tuning import Trial


@with_search_options
def tune(
    options: Options,
    manifest: Annotated[Path, typer.Argument(help="A table of audio, and text, phones or slots.")],
    grammar: Annotated[str, typer.Option("--grammar", "-g", help=GRAMMAR_HELP)],
    output: Annotated[Path, typer.Option("--output", "-o", help="A JSON file, for --weights.")],
    model: ModelName = None,
    lexicon: Lexicons = None,
    encoder: EncoderFolder = None,
    start: Start = None,
    jobs: Jobs = 1,
) -> None:
    """Tune the weights of prosody on your own recordings."""
    from recognizer.api import Recognizer
    from recognizer.evaluation import tuning
    from recognizer.evaluation.rivals import Rival, is_within, rivals
    from recognizer.evaluation.run import read_references
    from recognizer.manifest import Utterance
    from recognizer.parallel import in_parallel
    from recognizer.progress import track

    _check_output(output)
    utterances = read_references(manifest)
    recognizer = Recognizer(
        grammar, model, lexicon=lexicon or (), start=start, options=options, encoder=encoder
    )
    for guess in recognizer.guesses:
        report(guess)

    def attempt(utterance: Utterance) -> list[Rival] | None:
        try:
            return rivals(recognizer, utterance)
        except AudioError as error:
            report(error)
            return None

    attempts = list(track(in_parallel(attempt, utterances, jobs), "Decoding", len(utterances)))
    recordings = [drawn for drawn in attempts if drawn is not None]
    if not any(rival.right for drawn in recordings for rival in drawn):
        raise RecognizerError(f"{manifest}: no reference was recognised, so nothing can be tuned")
    # A pause model of one's own has to earn its weight too.
    initial = replace(options.weights, pauses=0.0) if options.pause_model else options.weights
    weights, trials = tuning.tune(recordings, initial)
    weights.save(output)
    print(
        f"{'Module':12} Weight  Fixed  Broken  Chance",
        *(_row(t, weights) for t in trials),
        sep="\n",
    )
    before, after = (sum(is_within(1, r, w) for r in recordings) for w in (initial, weights))
    print(f"Right at rank 1, of {len(recordings)}: {before} before, {after} with {output}")
    raise typer.Exit(UNUSABLE_INPUT if None in attempts else 0)


def _check_output(path: Path) -> None:
    """Fail before the long run, and replace nothing but weights."""
    if not path.parent.is_dir():
        raise RecognizerError(f"{path}: there is no folder {path.parent}")
    try:
        if path.exists():
            Weights.load(path)
    except RecognizerError:
        raise RecognizerError(f"{path}: this would replace something other than weights") from None


def _row(trial: "Trial", weights: Weights) -> str:
    verdict = "kept" if trial.kept else f"stays at {getattr(weights, trial.module):g}"
    counts = f"{trial.weight:6g} {trial.fixed:6} {trial.broken:7} {trial.chance:7.3f}"
    return f"{trial.module:12} {counts}  {verdict}"
