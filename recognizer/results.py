"""What decoding and alignment return. Times are in seconds."""

import itertools
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from enum import StrEnum
from typing import TYPE_CHECKING, Any

from recognizer.grammar.orthography import spaced
from recognizer.grammar.tree import EMPHASIS, NO_BOUNDARY
from recognizer.pronunciation import Phonemes
from recognizer.runtime.records import checked

if TYPE_CHECKING:
    from recognizer.grammar import Tree
else:
    Tree = Any  # msgspec follows the annotations, and no tree is stored.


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


class Reason(StrEnum):
    """Why a turn was rejected."""

    NO_SPEECH = "no-speech"
    UNKNOWN_SPEECH = "unknown-speech"
    DOUBTFUL_WORD = "doubtful-word"
    INCOMPLETE = "incomplete"
    CANCELLED = "cancelled"
    CORRECTION = "correction"  # of a turn that is already settled


@dataclass(frozen=True)
class Doubt:
    """The one word that doesn't fit the speech, and the slot that it would have filled.

    `alternatives` are the grammar's other words or values that are nearly as likely there, best
    first. `heard` is what the second pass preferred, where no listed sentence has it.
    """

    word: str
    slot: str | None
    start: float
    end: float
    alternatives: tuple[Any, ...] = ()
    heard: str | None = None


@dataclass(frozen=True)
class Skipped:
    """Speech that is no part of the sentence. `kind` is repair, aside or garbage."""

    kind: str
    text: str | None
    start: float
    end: float


def pauses_between(
    words: Sequence[TimedWord], others: Sequence[TimedWord | Skipped]
) -> tuple[Interval, ...]:
    """Return the stretches between the first word and the last that hold no speech."""
    first, last = min((w.start for w in words), default=0), max((w.end for w in words), default=0)
    spoken = sorted((s.start, s.end) for s in (*words, *others) if first <= s.start < last)
    return tuple(Interval(a, b) for (_, a), (b, _) in itertools.pairwise(spoken) if a < b)


@dataclass(frozen=True)
class Span:
    """A filled slot. One with a fixed value and no words has neither times nor a confidence."""

    slot: str
    value: Any
    text: str
    start: float | None
    end: float | None
    confidence: float | None


@dataclass(frozen=True)
class Scores:
    """The parts of a hypothesis's score."""

    acoustic: float
    grammar: float
    pause: float
    prosody: float = 0.0
    rescoring: float = 0.0
    second_pass: float = 0.0

    @property
    def total(self) -> float:
        return sum(vars(self).values())

    def to_json(self) -> dict[str, float]:
        """Round the parts so that they add up to the rounded total."""
        parts = {name: round(part, 3) for name, part in vars(self).items()}
        rounding = round(self.total, 3) - sum(parts.values())
        return parts | {"acoustic": round(parts["acoustic"] + rounding, 3)}


@dataclass(frozen=True)
class Hypothesis(Timing):
    """One sentence of the grammar. `also` has other spellings of the same sound.

    `match` is the chance that the list holds what was said. `confidence` is the chance that this
    sentence's meaning was meant, and decides rejection. `prosody` has each
    module's share of that part of the score. JSON keeps the `tree` only as the text `parse`.
    """

    scores: Scores
    confidence: float
    match: float
    tree: Tree | None = field(compare=False)  # `parse` stands for it
    slots: dict[str, Any]
    also: tuple[str, ...]
    parse: str = ""
    prosody: Mapping[str, float] = field(default_factory=dict)
    intent: str | None = None  # the start rule that matched
    skipped: tuple[Skipped, ...] = ()
    spans: tuple[Span, ...] = ()
    error: str | None = None  # why there are no slots, if a script failed

    @property
    def score(self) -> float:
        return self.scores.total

    def to_json(self) -> dict[str, Any]:
        return {
            "text": self.text,
            "phones": " ".join(self.phones),
            "score": round(self.score, 3),
            "confidence": round(self.confidence, 4),
            "match": round(self.match, 4),
            "intent": self.intent,
            "slots": self.slots,
            "spans": list(map(vars, self.spans)),
            "skipped": list(map(vars, self.skipped)),
            "also": list(self.also),
            **super().to_json(),
            "scores": self.scores.to_json(),
            "prosody": {module: round(share, 3) for module, share in self.prosody.items()},
            "parse": self.parse,
            **({"error": self.error} if self.error else {}),
        }

    @classmethod
    def from_json(cls, stored: Mapping[str, Any]) -> "Hypothesis":
        words = list(map(TimedWord.from_json, stored["words"]))
        return checked({**stored, "words": words, "tree": None}, cls)


@dataclass(frozen=True)
class Result:
    """The N-best list for one stretch of a recording, and the phonemes that a free loop heard."""

    start: float
    end: float
    accepted: bool
    hypotheses: tuple[Hypothesis, ...]
    heard: Phonemes
    reason: Reason | None = None  # why it was rejected
    doubt: Doubt | None = None
    channel: int | None = None  # where channels were decoded apart
    decided: float | None = None  # the seconds that a stream had read when it gave this
    turn: int = 1  # A later result with the same number replaces this one.

    @property
    def best(self) -> Hypothesis | None:
        """The first hypothesis, unless the recording was rejected."""
        return self.hypotheses[0] if self.accepted else None

    def to_json(self) -> dict[str, Any]:
        return vars(self) | {
            "hypotheses": [hypothesis.to_json() for hypothesis in self.hypotheses],
            "heard": " ".join(self.heard),
            "reason": self.reason and self.reason.value,
            "doubt": self.doubt and vars(self.doubt),
        }

    @classmethod
    def from_json(cls, stored: Mapping[str, Any]) -> "Result":
        """Read what `to_json` or `decode --json` wrote."""
        hypotheses = list(map(Hypothesis.from_json, stored["hypotheses"]))
        return checked({**stored, "hypotheses": hypotheses, "heard": stored["heard"].split()}, cls)
