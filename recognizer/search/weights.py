"""The weights of the prosodic modules in the score, and the file that keeps them."""

import os
from dataclasses import asdict, dataclass
from pathlib import Path

from recognizer.errors import RecognizerError
from recognizer.runtime.files import save_text
from recognizer.runtime.records import read_record, record_text

FORMAT = 1
HEAVIEST = 100


@dataclass(frozen=True)
class Weights:
    """What each module's log likelihood is multiplied by. At zero, the module doesn't run."""

    boundaries: float = 1.0  # in a grammar with boundary marks
    prominence: float = 1.0  # in a grammar with emphasis marks
    phrase_ends: float = 0.0  # in a grammar with <pause> and no boundary marks
    durations: float = 0.0
    pauses: float = 0.0
    particles: float = 0.0

    def __post_init__(self) -> None:
        for name, weight in vars(self).items():
            if not isinstance(weight, int | float) or not 0 <= weight <= HEAVIEST:
                raise RecognizerError(
                    f"the weight of {name} must be a number from 0 to {HEAVIEST}, not {weight!r}"
                )

    @classmethod
    def all(cls, weight: float) -> "Weights":
        return cls(**dict.fromkeys(vars(cls()), weight))

    def used(self) -> dict[str, float]:
        return {name: weight for name, weight in vars(self).items() if weight}

    def save(self, path: Path) -> None:
        save_text(path, record_text({"weights": asdict(self)}, FORMAT, indent=2), "the weights")

    @classmethod
    def load(cls, path: str | os.PathLike[str]) -> "Weights":
        """Read a file of `recognizer tune`. A weight that it leaves out keeps its default."""
        complaint = "these are not weights, as `recognizer tune` writes them"
        return read_record(Path(path), _WeightsFile, FORMAT, RecognizerError, complaint).checked


@dataclass
class _WeightsFile:
    weights: dict[str, float]

    def __post_init__(self) -> None:
        known = vars(Weights())
        if unknown := self.weights.keys() - known.keys():
            raise RecognizerError(f"there is no weight '{min(unknown)}'; use {', '.join(known)}")
        self.checked = Weights(**self.weights)


NO_WEIGHTS = Weights.all(0.0)
