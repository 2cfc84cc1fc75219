"""`recognizer decode`."""

import itertools
from collections.abc import Iterable, Iterator
from typing import Annotated

import typer

from recognizer.cli.options import (
    EncoderFolder,
    GrammarOption,
    Jobs,
    Json,
    Lexicons,
    ModelName,
    Start,
    with_search_options,
)
from recognizer.cli.output import UNUSABLE_INPUT, report, report_guesses, to_json
from recognizer.errors import AudioError, RecognizerError
from recognizer.options import Options
from recognizer.results import Result


@with_search_options
def decode(
    options: Options,
    audio: Annotated[list[str], typer.Argument(help="WAV, FLAC, MP3 or Ogg files.")],
    grammar: GrammarOption,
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
    from recognizer.runtime.workers import in_parallel

    recognizer = Recognizer(
        grammar, model, lexicon=lexicon or (), start=start, options=options, encoder=encoder
    )
    report_guesses(recognizer.guesses)
    if romaji and recognizer.model.language != "ja":
        raise RecognizerError("--romaji needs a Japanese model")

    def entries(file: str) -> Iterator[str | AudioError]:
        try:
            results = (r.in_romaji() if romaji else r for r in recognizer.decode_turns(file))
            yield from _entries(file, results, json)
        except AudioError as error:
            yield error

    def work(file: str) -> Iterable[str | AudioError]:
        # Files that are decoded side by side must wait to be printed. Otherwise no turn does.
        return entries(file) if jobs == 1 or len(audio) == 1 else list(entries(file))

    failed = False
    for entry in itertools.chain.from_iterable(in_parallel(work, audio, jobs)):
        if isinstance(entry, AudioError):
            report(entry)
            failed = True
        else:
            print(entry, flush=True)
    raise typer.Exit(UNUSABLE_INPUT if failed else 0)


def _entries(file: str, results: Iterator[Result], json: bool) -> Iterator[str]:
    opening = list(itertools.islice(results, 2))
    for result in itertools.chain(opening, results):
        if json:
            yield to_json({"audio": file, **result.to_json()})
        else:
            times = f" ({result.start:.1f}–{result.end:.1f} s)" if len(opening) > 1 else ""
            yield "\n".join([file + times, *_describe(result)])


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
