"""The settings of a search."""

from dataclasses import dataclass, field
from typing import Literal

from recognizer.errors import RecognizerError
from recognizer.search.weights import NO_WEIGHTS, Weights

MOST_HYPOTHESES = 1000
LONGEST_PAUSE_SECONDS = 150 * 0.009


@dataclass(frozen=True)
class Options:
    """How to search. Beams and costs are in natural-log units, like scores."""

    n_best: int = 5
    search: Literal["frame", "phoneme"] = "frame"
    beam: float | None = None  # the model's own if None
    most_tokens: int = 4000  # in a frame of the frame search
    global_beam: int = 100  # of the phoneme search
    local_beam: int = 12
    strict_pauses: bool = False
    fillers: bool = True
    reject: bool = True
    threshold: float = 0.35  # the least match that is accepted
    pause_cost: float = 1.0  # in a grammar without <pause>
    stray_pause_cost: float = 4.0
    filler_cost: float = 6.0
    weights: Weights = field(default_factory=Weights)
    hard_marks: bool = True  # if not, a hard mark is like any other
    pause_model: str | None = None  # a file; the language's own if None

    def __post_init__(self) -> None:
        if not 1 <= self.n_best <= MOST_HYPOTHESES:
            raise RecognizerError(f"N must be from 1 to {MOST_HYPOTHESES}, not {self.n_best}")
        if self.search not in ("frame", "phoneme"):
            raise RecognizerError(f"the search is 'frame' or 'phoneme', not {self.search!r}")
        for name in ("beam", "most_tokens", "global_beam", "local_beam"):
            if (value := getattr(self, name)) is not None and not value > 0:
                raise RecognizerError(f"the {name.replace('_', ' ')} must be above 0, not {value}")
        if not 0 <= self.threshold <= 1:
            raise RecognizerError(f"the threshold must be from 0 to 1, not {self.threshold}")
        if not all(c >= 0 for c in (self.pause_cost, self.stray_pause_cost, self.filler_cost)):
            raise RecognizerError("the costs of pauses and fillers must not be negative")

    def accepts(self, match: float) -> bool:
        return not self.reject or match > self.threshold


PAPER = Options(
    search="phoneme",
    strict_pauses=True,
    fillers=False,
    reject=False,
    weights=NO_WEIGHTS,
    hard_marks=False,
)
