"""Names for recordings that are safe in files, and as files."""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterator

from recognizer.evaluation.outcome import Outcome
from recognizer.evaluation.stored import Run

_LONGEST = 60  # characters, of up to four bytes each


class Names:
    """Hands out names that differ, even where case is ignored."""

    def __init__(self, unsafe: str, joint: str) -> None:
        self._unsafe, self._joint = re.compile(unsafe), joint
        self._taken: Counter[str] = Counter()

    def new(self, wanted: str) -> str:
        safe = self._unsafe.sub(self._joint, unicodedata.normalize("NFC", wanted))
        name = stem = safe.strip(".-")[-_LONGEST:] or "unnamed"
        while name.casefold() in self._taken:
            self._taken[stem.casefold()] += 1
            name = f"{stem}{self._joint}{self._taken[stem.casefold()]}"
        self._taken[name.casefold()] = 1
        return name


def identified(run: Run) -> Iterator[tuple[str, Outcome]]:
    """Yield each outcome with its id: Kaldi's, or else its file's stem."""
    names = Names(r"[^\w.-]+", "-")
    for outcome in run.outcomes():
        yield names.new(outcome.utterance.id or outcome.utterance.audio.stem), outcome
