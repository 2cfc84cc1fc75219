"""Commands that recognise speech: `decode`, `listen` and `serve`."""

import contextlib
import functools
import itertools
import signal
import threading
import time
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, BadParameter, Exit, Option

from recognizer.cli import options as shared
from recognizer.cli.output import UNUSABLE_INPUT, Style, report, report_guesses
from recognizer.errors import AudioError, RecognizerError, ScriptError
from recognizer.results import Result

_STOPS = signal.SIGINT, signal.SIGTERM


def decode(
    audio: Annotated[list[str], Argument(help=shared.AUDIO_HELP)],
    grammar: shared.GrammarOption,
    source: shared.ModelOrScores,
    settings: shared.Decoding,
    channel: shared.Channel = None,
    jobs: shared.Jobs = 1,
    json: shared.Json = False,
    romaji: shared.Romaji = False,
) -> None:
    """Print an N-best list for each sentence of each recording."""
    from recognizer.api import Recognizer
    from recognizer.runtime.workers import in_parallel

    recognizer = Recognizer(grammar, source, **settings)
    report_guesses(recognizer.guesses)
    style, spot = Style(recognizer, json, romaji), recognizer.options.spot

    def entries(file: str) -> Iterator[str | RecognizerError]:
        try:
            turns = recognizer.decode_turns(file, channel=channel)
            opening = list(itertools.islice(turns, 0 if json else 2))
            if not (opening or json):
                yield f"{file}\nno sentence of the grammar was found"
            for result in itertools.chain(opening, turns):
                heading = _heading(file, result, timed=len(opening) > 1 or spot)
                yield style.text(result, file, heading)
                if result.best and result.best.error:
                    yield ScriptError(f"{file}: {result.best.error}")
        except RecognizerError as error:
            yield error if isinstance(error, AudioError) else RecognizerError(f"{file}: {error}")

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
    raise Exit(UNUSABLE_INPUT if failed else 0)


def _heading(file: str, result: Result, timed: bool) -> str:
    place = [f"channel {result.channel}"] * bool(result.channel)
    place += [f"{result.start:.1f}–{result.end:.1f} s"] * timed
    return f"{file} ({', '.join(place)})" if place else file


def listen(
    grammar: shared.GrammarOption,
    settings: shared.Decoding,
    source: Annotated[
        str | None,
        Argument(
            metavar="[-]",
            help="Read raw 16-bit little-endian mono samples instead.",
            show_default="the microphone",
        ),
    ] = None,
    model: shared.ModelName = None,
    device: Annotated[
        str | None,
        Option(help="A microphone's number, or a part of its name.", show_default="the system's"),
    ] = None,
    rate: Annotated[
        int | None, Option(help="Samples a second.", show_default="16000, or the device's")
    ] = None,
    partial: Annotated[
        bool, Option("--partial", help="Also print the words so far, as they change.")
    ] = False,
    json: shared.Json = False,
    romaji: shared.Romaji = False,
) -> None:
    """Listen to the microphone, and print each turn as it ends, and again if it changes."""
    from recognizer.audio import RATE, live
    from recognizer.audio.resampling import check_rate
    from recognizer.cli.listening import Display
    from recognizer.cli.reloading import Reloader

    if source not in (None, "-"):
        raise RecognizerError(f"{source}: `listen` takes only -; `decode` reads files")
    if source and device:
        raise RecognizerError("give either --device or -, not both")
    check_rate(RATE if rate is None else rate)
    audio = live.standard_input(rate or RATE) if source else live.microphone(device, rate)
    reloader = Reloader(grammar, model, **settings)
    stream = reloader.recognizer.stream(audio.rate)
    display = Display(Style(reloader.recognizer, json, romaji), source or "microphone", partial)
    with _on_interrupt(audio.close), audio, display:
        try:
            for chunk in audio:
                if changed := reloader.changed():
                    stream.use(changed.decoder)
                display.show(stream.feed(chunk))
                display.follow(chunk, stream)
        finally:
            display.show(stream.finish())


@contextlib.contextmanager
def _on_interrupt(stop: Callable[[], None]) -> Iterator[None]:
    """Call `stop` at the first Ctrl-C. A second one interrupts as usual."""

    def handle(*_: object) -> None:
        signal.signal(signal.SIGINT, before)
        stop()

    before = signal.signal(signal.SIGINT, handle)
    try:
        yield
    finally:
        signal.signal(signal.SIGINT, before)


def serve(
    settings: shared.Decoding,
    grammar: Annotated[str | None, shared.lettered("grammar", "Rules, or your sentences.")] = None,
    home_assistant: Annotated[
        str | None, Option(metavar="URL", help="Take its built-in sentences and exposed names.")
    ] = None,
    token_file: Annotated[
        Path | None, Option(help="Its access token.", show_default="$HOME_ASSISTANT_TOKEN")
    ] = None,
    language: Annotated[
        str | None, Option(help="Of those sentences.", show_default="Home Assistant's")
    ] = None,
    model: shared.ModelName = None,
    uri: Annotated[
        str, Option(help="Where to listen: tcp://HOST:PORT or unix://PATH.")
    ] = "tcp://127.0.0.1:10300",
    log_words: Annotated[bool, Option("--log-words", help="Log what is said, too.")] = False,
) -> None:
    """Turn speech into text for Home Assistant, by the Wyoming protocol."""
    import asyncio

    from recognizer.cli.reloading import CHECK_SECONDS, HomeReloader, Reloader

    if not (home_assistant or (grammar and not token_file and not language)):
        raise BadParameter("give --grammar alone, or --home-assistant and its options")
    try:
        from recognizer.server import Service, serving

        of_home: Any = functools.partial(HomeReloader, str(home_assistant), token_file, language)
        reloader = (of_home if home_assistant else Reloader)(grammar, model, **settings)
    except ModuleNotFoundError:
        raise RecognizerError(
            "the server needs an extra: pip install 'interpausal-recognizer[live]'"
        ) from None
    service = Service(reloader.recognizer, report, log_words)

    def follow() -> None:
        while True:
            time.sleep(CHECK_SECONDS)
            if changed := reloader.changed():
                service.use(changed)

    async def until_stopped() -> None:
        stopped, loop = asyncio.Event(), asyncio.get_running_loop()
        async with serving(service, uri):
            for number in _STOPS:
                signal.signal(number, lambda *_: loop.call_soon_threadsafe(stopped.set))
            threading.Thread(target=follow, daemon=True).start()
            report(f"Listening at {uri}")
            await stopped.wait()
            for number in _STOPS:  # A second signal doesn't wait for the requests under way.
                signal.signal(number, signal.SIG_DFL)

    asyncio.run(until_stopped())
