"""What `recognizer listen` shows, and how it follows changes to the grammar."""

import time
from typing import Any

import numpy as np
from rich.console import Console
from rich.live import Live
from rich.text import Text

from recognizer.api import Recognizer
from recognizer.audio.resampling import as_floats
from recognizer.cli.grammars import Stamps, stamps
from recognizer.cli.output import Style, print_json, report, report_guesses
from recognizer.errors import RecognizerError
from recognizer.results import Result
from recognizer.turns.stream import Stream

_CHECK_SECONDS = 0.3
_BAR, _DECIBELS = 12, 60  # the level meter's characters, and its range below full scale


class Reloader:
    """Compiles a grammar again when one of its files changes. A faulty edit changes nothing."""

    def __init__(self, grammar: str, model: str | None, **settings: Any) -> None:
        self._grammar, self._settings = grammar, settings
        self.recognizer = Recognizer(grammar, model, **settings)
        report_guesses(self.recognizer.guesses)
        self._stamps, self._checked = self._stamp(), time.monotonic()

    def changed(self) -> Recognizer | None:
        """Return a new recognizer, if the files have changed and have no faults."""
        if time.monotonic() < self._checked + _CHECK_SECONDS:
            return None
        known, self._stamps, self._checked = self._stamps, self._stamp(), time.monotonic()
        if self._stamps == known:
            return None
        try:
            self.recognizer = Recognizer(self._grammar, self.recognizer.model, **self._settings)
        except RecognizerError as error:
            report(f"{error}\nThe grammar stays as it was.")
            return None
        # A file that changed again meanwhile keeps its earlier stamp.
        self._stamps = {path: self._stamps.get(path, now) for path, now in self._stamp().items()}
        report_guesses(self.recognizer.guesses)
        report(f"Reloaded {self._grammar}")
        return self.recognizer

    def _stamp(self) -> Stamps:
        grammar = self.recognizer.grammar
        return stamps([*grammar.files, *grammar.lexicons, *self._settings["lexicon"]])


class Display:
    """Prints the turns. At a terminal, a line below them has the level and the words so far."""

    def __init__(self, style: Style, source: str, partial: bool) -> None:
        self._style, self._source, self._partial = style, source, partial
        self._console = Console(stderr=True)
        self._status = Live(
            console=self._console, transient=True, auto_refresh=False, redirect_stdout=False
        )
        self._line, self._turn, self._words = Text(), 0, ""

    def __enter__(self) -> None:
        if self._console.is_terminal:
            report("Listening. Ctrl-C ends.")
            self._status.start()

    def __exit__(self, *_: object) -> None:
        self._status.stop()

    def show(self, results: list[Result]) -> None:
        for result in results:
            self._draw(Text())
            again = " again, in place of the above" * (result.turn == self._turn)
            heading = f"turn {result.turn}{again} ({result.start:.1f}–{result.end:.1f} s)"
            print(self._style.text(result, self._source, heading), flush=True)
            self._turn = result.turn
            if result.best and result.best.error:
                report(result.best.error)

    def follow(self, chunk: np.ndarray, stream: Stream) -> None:
        """Show how loud the latest chunk is, and the words of the open turn."""
        if self._partial and stream.partial != self._words:
            self._words = stream.partial
            self._draw(Text())
            if self._words and self._style.json:
                print_json({"partial": self._words})
            elif self._words:
                print(f"… {self._words}", flush=True)
        if self._console.is_terminal and len(chunk):
            decibels = 20 * np.log10(as_floats(chunk).std() + 1e-9)
            bar = "█" * round(np.interp(decibels, (-_DECIBELS, 0), (0, _BAR)))
            words = stream.partial[-max(1, self._console.width - _BAR - 2) :]
            self._draw(Text(f"{bar:·<{_BAR}} {words}", no_wrap=True, overflow="ellipsis"))

    def _draw(self, line: Text) -> None:
        if line != self._line:
            self._line = line
            self._status.update(line, refresh=True)
