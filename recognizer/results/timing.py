"""Timed words and the pauses between them, which alignments and hypotheses share."""

import itertools
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, Protocol

from recognizer.grammar.orthography import spaced
from recognizer.grammar.tree import EMPHASIS, NO_BOUNDARY
from recognizer.pronunciation import Phonemes
from recognizer.runtime.records import checked


@dataclass(frozen=True)
class Misfit:
    """Where an aligned text doesn't fit: at a `word`, or at speech that the text lacks."""

    word: str | None
    start: float
    end: float
    heard: str

    def __str__(self) -> str:
        fault = f"'{self.word}' doesn't fit" if self.word else "the text has no word for"
        heard = f" (heard {self.heard})" if self.heard else ""
        return f"{fault} the speech at {self.start:.2f}–{self.end:.2f} s{heard}"


@dataclass(frozen=True)
class Interval:
    start: float
    end: float


@dataclass(frozen=True)
class TimedWord:
    word: str
    start: float
    end: float
    phones: Phonemes
    confidence: float | None = None  # None where the word was given and not recognised
    phone_starts: tuple[float, ...] = ()
    mark: str | None = None  # the boundary after it, as the grammar has it
    emphasis: bool | None = None  # likewise
    boundary: str | None = None  # after it, as heard
    prominence: float | None = None

    @property
    def marks(self) -> str:
        """The grammar's marks, as they are written."""
        written = [EMPHASIS if self.emphasis else None, self.mark]
        return " ".join(mark for mark in written if mark and mark != NO_BOUNDARY)

    def shifted(self, seconds: float) -> "TimedWord":
        if not seconds:
            return self
        start, end, *starts = (
            round(t + seconds, 3) for t in (self.start, self.end, *self.phone_starts)
        )
        return replace(self, start=start, end=end, phone_starts=tuple(starts))

    def to_json(self) -> dict[str, Any]:
        fields = {
            **vars(self),
            "phones": " ".join(self.phones),
            "phone_starts": list(self.phone_starts),
        }
        return {name: value for name, value in fields.items() if value is not None}

    @classmethod
    def from_json(cls, stored: Mapping[str, Any]) -> "TimedWord":
        return checked({**stored, "phones": stored["phones"].split()}, cls)


class _Timed(Protocol):
    @property
    def start(self) -> float: ...

    @property
    def end(self) -> float: ...


def pauses_between(words: Sequence[TimedWord], others: Sequence[_Timed]) -> tuple[Interval, ...]:
    """Return the stretches between the first word and the last that hold no speech."""
    first, last = min((w.start for w in words), default=0), max((w.end for w in words), default=0)
    spoken = sorted((s.start, s.end) for s in (*words, *others) if first <= s.start < last)
    return tuple(Interval(a, b) for (_, a), (b, _) in itertools.pairwise(spoken) if a < b)


@dataclass(frozen=True)
class Timing:
    """Words, and the pauses between them. A pause includes any filler in it."""

    words: tuple[TimedWord, ...]
    pauses: tuple[Interval, ...]

    @property
    def text(self) -> str:
        return spaced(word.word for word in self.words)

    @property
    def phones(self) -> Phonemes:
        return tuple(phone for word in self.words for phone in word.phones)

    def notation(self) -> str:
        """Write the sentence as the paper does: `kaigi-no-P-aNnaisyo`."""
        paused = {pause.start for pause in self.pauses}
        inner = [f"{w.word}-P" if w.end in paused else w.word for w in self.words[:-1]]
        return "-".join([*inner, *(word.word for word in self.words[-1:])])

    def tiers(self) -> dict[str, list[tuple[float, float, str]]]:
        """Return the intervals of a TextGrid."""
        words = sorted(self.words, key=lambda word: word.start)
        phones = [
            interval
            for w in words
            for interval in zip(w.phone_starts, (*w.phone_starts[1:], w.end), w.phones, strict=True)
        ]
        tiers = {"words": [(w.start, w.end, w.word) for w in words], "phones": phones}
        marks = [(w.start, w.end, w.marks) for w in words if w.mark]
        return tiers | ({"marks": marks} if marks else {})

    def to_json(self) -> dict[str, Any]:
        return {
            "words": [word.to_json() for word in self.words],
            "pauses": [vars(pause) for pause in self.pauses],
        }


@dataclass(frozen=True)
class Aligned(Timing):
    """A known text with its times, which mean little near any of the `misfits`.

    `fit` is the chance that the worst word or gap is right, or the whole text if that is lower.
    """

    misfits: tuple[Misfit, ...] = ()
    fit: float = 1.0

    def to_json(self) -> dict[str, Any]:
        return super().to_json() | {"misfits": list(map(vars, self.misfits)), "fit": self.fit}
