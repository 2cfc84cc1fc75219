"""`recognizer decode`."""

from typing import Annotated

import typer

from recognizer.cli.options import (
    GRAMMAR_HELP,
    EncoderFolder,
    Jobs,
    Json,
    Lexicons,
    ModelName,
    Start,
    with_search_options,
)
from recognizer.cli.output import UNUSABLE_INPUT, print_json, report, to_json
from recognizer.errors import AudioError, RecognizerError
from recognizer.search.options import Options
from recognizer.search.results import Result


@with_search_options
def decode(
    options: Options,
    audio: Annotated[list[str], typer.Argument(help="WAV, FLAC, MP3 or Ogg files.")],
    grammar: Annotated[str, typer.Option("--grammar", "-g", help=GRAMMAR_HELP)],
    model: ModelName = None,
    lexicon: Lexicons = None,
    encoder: EncoderFolder = None,
    start: Start = None,
    jobs: Jobs = 1,
    json: Json = False,
    romaji: Annotated[
        bool, typer.Option("--romaji", help="Write Japanese in the paper's romaji.")
    ] = False,
) -> None:
    """Print each recording's N-best list."""
    from recognizer.api import Recognizer
    from recognizer.parallel import in_parallel

    recognizer = Recognizer(
        grammar, model, lexicon=lexicon or (), start=start, options=options, encoder=encoder
    )
    for guess in recognizer.guesses:
        report(guess)
    if romaji and recognizer.model.language != "ja":
        raise RecognizerError("--romaji needs a Japanese model")

    def turns(file: str) -> list[Result] | AudioError:
        try:
            return [r.in_romaji() if romaji else r for r in recognizer.decode_turns(file)]
        except AudioError as error:
            return error

    failed = False
    for file, results in zip(audio, in_parallel(turns, audio, jobs), strict=True):
        if isinstance(results, AudioError):
            report(results)
            failed = True
            continue
        for result in results:
            if json:
                print_json({"audio": file, **result.to_json()})
            else:
                times = f" ({result.start:.1f}–{result.end:.1f} s)" if len(results) > 1 else ""
                print(file + times, *_describe(result), sep="\n", flush=True)
    raise typer.Exit(UNUSABLE_INPUT if failed else 0)


def _describe(result: Result) -> list[str]:
    lines = [f"{rank}: {h.notation()}" for rank, h in enumerate(result.hypotheses, 1)]
    if (best := result.best) is None:
        if not result.heard:
            return ["rejected: no speech was heard"]
        nearest = ["nearest in the grammar:", *lines] if lines else []
        return [f"rejected: heard {' '.join(result.heard)}", *nearest]
    if best.also:
        lines.append(f"sounds the same as 1: {', '.join(best.also)}")
    if best.slots:
        lines.append(f"slots: {to_json(best.slots)}")
    return [*lines, f"confidence: {best.confidence:.2f}"]
