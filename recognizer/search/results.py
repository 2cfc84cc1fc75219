"""What decoding and alignment return. Times are in seconds."""

from dataclasses import dataclass
from typing import Any

from recognizer.grammar import Tree
from recognizer.pronunciation import Phonemes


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


@dataclass(frozen=True)
class Timing:
    """Words, and the pauses between them. A pause includes any filler in it."""

    words: tuple[TimedWord, ...]
    pauses: tuple[Interval, ...]

    @property
    def text(self) -> str:
        return " ".join(word.word for word in self.words)

    @property
    def phones(self) -> Phonemes:
        return tuple(phone for word in self.words for phone in word.phones)

    def notation(self) -> str:
        """Write the sentence as the paper does: `kaigi-no-P-aNnaisyo`."""
        items = [(w.start, w.word) for w in self.words] + [(p.start, "P") for p in self.pauses]
        return "-".join(text for _, text in sorted(items))

    def to_json(self) -> dict[str, Any]:
        return {
            "words": [{**vars(word), "phones": " ".join(word.phones)} for word in self.words],
            "pauses": [vars(pause) for pause in self.pauses],
        }


@dataclass(frozen=True)
class Scores:
    """The parts of a hypothesis's score."""

    acoustic: float
    grammar: float
    pause: float

    @property
    def total(self) -> float:
        return sum(vars(self).values())


@dataclass(frozen=True)
class Hypothesis(Timing):
    """One sentence of the grammar. `also` has other spellings of the same sound."""

    scores: Scores
    confidence: float
    tree: Tree
    slots: dict[str, Any]
    also: tuple[str, ...]

    @property
    def score(self) -> float:
        return self.scores.total

    def to_json(self) -> dict[str, Any]:
        return {
            "text": self.text,
            "phones": " ".join(self.phones),
            "score": round(self.score, 3),
            "confidence": round(self.confidence, 4),
            "slots": self.slots,
            "also": list(self.also),
            **super().to_json(),
            "scores": {name: round(part, 3) for name, part in vars(self.scores).items()},
            "parse": str(self.tree),
        }


@dataclass(frozen=True)
class Result:
    """The N-best list for one stretch of a recording."""

    start: float
    end: float
    accepted: bool
    hypotheses: tuple[Hypothesis, ...]

    @property
    def best(self) -> Hypothesis | None:
        """The first hypothesis, unless the recording was rejected."""
        return self.hypotheses[0] if self.accepted else None

    def to_json(self) -> dict[str, Any]:
        return {**vars(self), "hypotheses": [h.to_json() for h in self.hypotheses]}
