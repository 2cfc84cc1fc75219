"""What `recognizer listen` shows."""

import numpy as np
from rich.console import Console
from rich.live import Live
from rich.text import Text

from recognizer.audio.resampling import as_floats
from recognizer.cli.output import Style, print_json, report
from recognizer.results import Result
from recognizer.turns.stream import Stream

_BAR, _DECIBELS = 12, 60  # the level meter's characters, and its range below full scale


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
