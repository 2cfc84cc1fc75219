"""`recognizer decode`."""

import itertools
from collections.abc import Iterable, Iterator
from typing import Annotated

import typer

from recognizer.cli.describing import describe, in_romaji, with_hyphens
from recognizer.cli.options import (
    AUDIO_HELP,
    Channel,
    Frame,
    GrammarOption,
    Jobs,
    Json,
    ModelName,
    Romaji,
    Settings,
    Tokens,
    model_or_scores,
    with_settings,
)
from recognizer.cli.output import UNUSABLE_INPUT, report, report_guesses, to_json
from recognizer.errors import AudioError, RecognizerError, ScriptError
from recognizer.results import Result


@with_settings
def decode(
    settings: Settings,
    audio: Annotated[list[str], typer.Argument(help=AUDIO_HELP)],
    grammar: GrammarOption,
    model: ModelName = None,
    tokens: Tokens = None,
    frame: Frame = 0.02,
    channel: Channel = None,
    jobs: Jobs = 1,
    json: Json = False,
    romaji: Romaji = False,
) -> None:
    """Print an N-best list for each sentence of each recording."""
    from recognizer.api import Recognizer
    from recognizer.runtime.workers import in_parallel

    source = model_or_scores(model, tokens, frame)
    recognizer = Recognizer(grammar, source, **settings)
    report_guesses(recognizer.guesses)
    hyphens, spot = with_hyphens(recognizer, romaji), recognizer.options.spot

    def entries(file: str) -> Iterator[str | RecognizerError]:
        failures: list[RecognizerError] = []
        try:
            results = _noting(recognizer.decode_turns(file, channel=channel), file, failures)
            spelled = (in_romaji(result) if romaji else result for result in results)
            lines = (to_json({"audio": file, **result.to_json()}) for result in spelled)
            yield from lines if json else _entries(file, spelled, hyphens, spot)
        except RecognizerError as error:
            yield error if isinstance(error, AudioError) else RecognizerError(f"{file}: {error}")
        yield from failures

    def work(file: str) -> Iterable[str | RecognizerError]:
        # Files that are decoded side by side must wait to be printed. Otherwise no turn does.
        return entries(file) if jobs == 1 or len(audio) == 1 else list(entries(file))

    failed = False
    for entry in itertools.chain.from_iterable(in_parallel(work, audio, jobs)):
        if isinstance(entry, RecognizerError):
            report(entry)
            failed = True
        else:
            print(entry, flush=True)
    raise typer.Exit(UNUSABLE_INPUT if failed else 0)


def _noting(
    results: Iterator[Result], file: str, failures: list[RecognizerError]
) -> Iterator[Result]:
    """Pass the results on, and collect the failures of the accepted sentences' scripts."""
    for result in results:
        if result.best and result.best.error:
            failures.append(ScriptError(f"{file}: {result.best.error}"))
        yield result


def _entries(file: str, results: Iterator[Result], hyphens: bool, spot: bool) -> Iterator[str]:
    opening = list(itertools.islice(results, 2))
    if not opening:
        yield f"{file}\nno sentence of the grammar was found"
    for result in itertools.chain(opening, results):
        place = [f"channel {result.channel}"] * bool(result.channel)
        place += [f"{result.start:.1f}–{result.end:.1f} s"] * (len(opening) > 1 or spot)
        heading = f"{file} ({', '.join(place)})" if place else file
        yield "\n".join([heading, *describe(result, hyphens)])
