"""Every setting of a decode. The command's options and `sweep`'s names are made from these."""

import os
import sys
from collections.abc import Mapping
from dataclasses import asdict, dataclass, field, fields
from numbers import Integral
from pathlib import Path
from typing import Any, Literal

from recognizer.errors import RecognizerError
from recognizer.runtime.files import save_text
from recognizer.runtime.records import read_record, record_text

MOST_HYPOTHESES = 1000
THRESHOLD = 0.5
WEIGHTS_FORMAT = 1
HEAVIEST = 100
RETIRED_WEIGHTS = ("phrase_ends", "particles")  # Files of releases up to 0.3.0 name them.


@dataclass(frozen=True)
class Weights:
    """What each module's log likelihood is multiplied by. At zero, the module doesn't run."""

    boundaries: float = 1.0  # in a grammar with boundary marks
    prominence: float = 1.0  # in a grammar with emphasis marks
    durations: float = 0.0
    pauses: float = 0.0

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
        save_text(
            path, record_text({"weights": asdict(self)}, WEIGHTS_FORMAT, indent=2), "the weights"
        )

    @classmethod
    def load(cls, path: str | os.PathLike[str]) -> "Weights":
        """Read a file of `recognizer tune`. A weight that it leaves out keeps its default."""
        complaint = "these are not weights, as `recognizer tune` writes them"
        stored = read_record(Path(path), _WeightsFile, WEIGHTS_FORMAT, RecognizerError, complaint)
        report_retired(stored.weights, path)
        return stored.checked


@dataclass
class _WeightsFile:
    weights: dict[str, float]

    def __post_init__(self) -> None:
        known = vars(Weights())
        if unknown := self.weights.keys() - {*known, *RETIRED_WEIGHTS}:
            raise RecognizerError(f"there is no weight '{min(unknown)}'; use {', '.join(known)}")
        self.checked = Weights(**known | {n: w for n, w in self.weights.items() if n in known})


def report_retired(stored: Mapping[str, Any], path: str | os.PathLike[str]) -> None:
    """Tell of each stored weight that once had an effect."""
    for name in filter(stored.get, RETIRED_WEIGHTS):
        print(f"{path}: decoding now ignores the weight {name}={stored[name]}", file=sys.stderr)


NO_WEIGHTS = Weights.all(0.0)


def _setting(default: Any, group: str, about: str, *flags: str) -> Any:
    """Return a field that is an option of the command too, under these flags or its own name."""
    return field(default=default, metadata={"group": group, "about": about, "flags": flags})


@dataclass(frozen=True)
class Options:
    """How to decode. Beams and costs are in natural-log units, like scores. None is the model's."""

    n_best: int = _setting(5, "Results", "How many sentences to list.", "--n-best", "-n")
    search: Literal["frame", "phoneme"] = _setting("frame", "Search", "Step by frame or phoneme.")
    beam: float | None = _setting(None, "Search", "Drop paths this far below the best.")
    most_tokens: int = _setting(4000, "Search", "Tokens that the frame search keeps in a frame.")
    global_beam: int = _setting(100, "Search", "Hypotheses that the phoneme search keeps.")
    local_beam: int = _setting(12, "Search", "Branches that it keeps of each hypothesis.")
    strict_pauses: bool = _setting(
        False, "Spontaneous speech", "Allow pauses only where the grammar does, up to 1.35 s."
    )
    fillers: bool = _setting(True, "Spontaneous speech", "Allow uh, um and the like in pauses.")
    reject: bool = _setting(True, "Results", "Reject speech outside the grammar.")
    threshold: float = _setting(THRESHOLD, "Results", "Reject below this confidence, from 0 to 1.")
    pause_cost: float = _setting(1.0, "Costs", "Of a pause, in a grammar without <pause>.")
    stray_pause_cost: float = _setting(4.0, "Costs", "Of a pause where the grammar has none.")
    filler_cost: float = _setting(6.0, "Costs", "Of a filler.")
    weights: Weights = field(default_factory=Weights)
    hard_marks: bool = True  # if not, a hard mark is like any other
    pause_model: str | None = _setting(
        None, "Prosody", "A model from `train-pauses`. Its weight is 1 without --weights."
    )
    pause_evidence: bool = True  # a pause's length counts as evidence of an interruption
    repairs: bool = _setting(True, "Spontaneous speech", "Follow repairs, and skip asides.")
    asides: str | None = _setting(None, "Spontaneous speech", "A rule file of asides.")
    spot: bool = _setting(False, "Results", "Find the grammar's sentences in running talk.")
    repair_cost: float = _setting(9.0, "Costs", "Of an interruption or an editing term.")
    aside_cost: float = _setting(6.0, "Costs", "Of an aside.")
    word_cost: float | None = _setting(None, "Costs", "Of each word.")
    scale: float | None = _setting(None, "Costs", "The weight of the acoustic scores.")
    grammar_weight: float = _setting(1.0, "Costs", "The weight of the grammar's log probability.")
    lm: str | None = _setting(None, "Language model", "An ARPA n-gram model to rescore with.")
    lm_weight: float = _setting(1.0, "Language model", "The weight of its log probability.")
    second_pass: bool = _setting(True, "Results", "Check the sentences with Whisper's decoder.")

    def __post_init__(self) -> None:
        for each in fields(self):  # "no" would pass for True, and 2.5 for a count.
            if each.type in (bool, int) and not isinstance(getattr(self, each.name), Integral):
                wanted = "True or False" if each.type is bool else "a whole number"
                raise RecognizerError(f"`{each.name}` must be {wanted}")
        if not 1 <= self.n_best <= MOST_HYPOTHESES:
            raise RecognizerError(f"N must be from 1 to {MOST_HYPOTHESES}, not {self.n_best}")
        if self.search not in ("frame", "phoneme"):
            raise RecognizerError(f"the search is 'frame' or 'phoneme', not {self.search!r}")
        for name in ("beam", "most_tokens", "global_beam", "local_beam", "scale"):
            if (value := getattr(self, name)) is not None and not value > 0:
                raise RecognizerError(f"the {name.replace('_', ' ')} must be above 0, not {value}")
        if not 0 <= self.threshold <= 1:
            raise RecognizerError(f"the threshold must be from 0 to 1, not {self.threshold}")
        for name in ("pause", "stray_pause", "filler", "repair", "aside"):
            if not getattr(self, f"{name}_cost") >= 0:
                raise RecognizerError(f"the {name.replace('_', ' ')} cost must not be negative")
        for name, weight in {"grammar": self.grammar_weight, "lm": self.lm_weight}.items():
            if not 0 <= weight <= HEAVIEST:
                raise RecognizerError(f"the {name} weight must be 0 to {HEAVIEST}, not {weight}")
        if not all(abs(value) <= 1e6 for value in self.tuning().values()):
            raise RecognizerError("the scale and the word cost must be within a million of 0")

    def tuning(self) -> dict[str, float]:
        """Return the values that take the place of the model's own."""
        given = {"scale": self.scale, "word_cost": self.word_cost}
        return {name: value for name, value in given.items() if value is not None}


NO_PROSODY: dict[str, Any] = {"weights": NO_WEIGHTS, "hard_marks": False, "pause_evidence": False}
PAPER = Options(
    search="phoneme",
    strict_pauses=True,
    fillers=False,
    reject=False,
    repairs=False,
    second_pass=False,
    **NO_PROSODY,
)
