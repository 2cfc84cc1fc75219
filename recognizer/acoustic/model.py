"""An acoustic model: an emission scorer, the phonemes' HMMs, and weights that suit them."""

import itertools
import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import ClassVar, Protocol

import numpy as np

from recognizer.acoustic.hmms import Hmms, Topology, one_state, pack
from recognizer.acoustic.hybrid import HybridScorer, Memory
from recognizer.errors import ModelError
from recognizer.predictor.roles import GARBAGE, PAUSE, SPECIAL_UNITS
from recognizer.pronunciation import Lexicon, Phonemes
from recognizer.pronunciation.dictionary import NO_ENTRIES, Entries
from recognizer.pronunciation.lexicon import OWN_PHONEMES

_MOST_SKIPPED_VARIANTS = 64  # of one pronunciation


class Scorer(Protocol):
    """What turns an interpausal phrase into emission scores. Threads may share one."""

    @property
    def frame_seconds(self) -> float: ...

    def score(self, samples: np.ndarray) -> np.ndarray:
        """Return log likelihoods for float32 samples at 16 kHz, as frames by columns."""


@dataclass(frozen=True)
class Tuning:
    """How a model's scores are weighed against a grammar's, in natural-log units."""

    scale: float = 0.09  # of the acoustic log likelihoods
    word_cost: float = 1.0
    beam: float = 15.0
    least_gain: float = 0.0  # over the pause, for each frame of a word, for it to count as speech
    garbage_cost: float = 0.6  # for each frame of speech that is taken as any speech


@dataclass(frozen=True)
class Calibration:
    """What turns scores into confidence; see `recognizer.confidence.match`.

    The defaults suit any classic model that `train` makes. The first three are `en-gmm`'s. `word`
    and `gap` are set to catch only gross faults, as such a model's misfit says little of one word.
    """

    bias: float = 5.37
    weights: tuple[float, ...] = (20.51, 16.51, 0.97)
    temperature: float = 0.88
    word: tuple[float, ...] = (12.0, 1.0, 4.0, 5.0, 0, 1.0, -0.5)  # a bias, and then weights
    gap: tuple[float, ...] = (12.0, 4.0, 0, 0, 0)


@dataclass(frozen=True)
class Judge:
    """What turns both passes' scores into confidence, in place of a `Calibration`.

    `weight` is the second pass's in a sentence's score. A small network judges
    each word and gap: `hidden` has a row of a bias and weights for each unit, and `output` has a
    bias, and weights for the first `AGAINST` inputs and then the units.

    Where they hear badly, both passes prefer to leave a long word out or to break it up. So a
    sentence also scores `per_phoneme` and `per_word`.
    """

    weight: float
    temperature: float
    hidden: tuple[tuple[float, ...], ...]
    output: tuple[float, ...]
    per_phoneme: float = 0.0
    per_word: float = 0.0

    INPUTS: ClassVar[int] = 30
    AGAINST: ClassVar[int] = 14


@dataclass(frozen=True, eq=False)
class Model:
    """What the search needs of a model, whatever its kind.

    The pause model scores a frame by the best of `pause_columns`.
    """

    scorer: Scorer
    topologies: Mapping[str, Topology]
    pause_columns: Sequence[int]
    language: str | None
    tuning: Tuning = Tuning()
    calibration: Calibration = Calibration()
    # A free loop that hears more units than this has heard speech, however badly a sentence fits.
    most_stray_units: float = math.inf
    judge: Judge | None = None  # Only a model with one has a second pass.

    has_lengths: ClassVar[bool] = True  # Its units last as long as their sounds, as prosody needs.
    # A CTC model works these three out from its tokens.
    spells = False  # Whether its units are letters, or phonemes that no shipped dictionary has.
    closing = np.empty((0, 0))  # the scores of any frames that follow each phrase, and take no time
    lag = 0.0  # by how many seconds a word's first unit shows in the scores after its sound begins

    @property
    def has_prosody(self) -> bool:
        """Whether the prosodic modules can measure its units, and were trained for its language."""
        return self.has_lengths and self.language in (*OWN_PHONEMES, None)

    @cached_property
    def hmms(self) -> Hmms:
        special = [one_state(column_of(u), loops=u in (GARBAGE, PAUSE)) for u in SPECIAL_UNITS]
        return pack([*self.topologies.values(), *special], self.tuning.scale)

    @cached_property
    def phonemes(self) -> list[str]:
        """The name of each HMM. Those of fillers are in square brackets."""
        return [*self.topologies, *SPECIAL_UNITS]

    @cached_property
    def unit_of(self) -> dict[str, int]:
        return {phoneme: unit for unit, phoneme in enumerate(self.phonemes)}

    def lexicon(self, files: Sequence[Path] = (), entries: Entries = NO_ENTRIES) -> Lexicon:
        """Return what pronounces words in this model's units."""
        return Lexicon(self.language, files, entries)

    def hear(self, samples: np.ndarray) -> tuple[np.ndarray, Sequence[Memory]]:
        """Return the scores, and what the second pass reads. The scorer may be a user's own."""
        if self.judge and isinstance(self.scorer, HybridScorer):
            return self.scorer.hear(samples)
        scores = checked_scores(self.scorer.score(samples), "the scorer's output")
        if scores.shape[1] <= (last := max(self.hmms.column.max(), *self.pause_columns)):
            raise ModelError(f"the scorer gives {scores.shape[1]} columns, not {last + 1}")
        return scores, ()

    def units(self, phonemes: Phonemes) -> list[int]:
        """Return the HMMs for a pronunciation."""
        return [self.unit_of[phoneme] for phoneme in phonemes]

    def variants(self, pronunciations: Iterable[Phonemes]) -> tuple[Phonemes, ...]:
        """Add the variants that tee transitions allow: fewest skips first, and never all phonemes.

        The search spends a frame or more in each HMM, so it can't take such a transition itself.
        """
        if not self._skippable:
            return tuple(pronunciations)
        variants = dict.fromkeys(pronunciations)
        for phonemes in list(variants):
            places = [at for at, phoneme in enumerate(phonemes) if phoneme in self._skippable]
            skips = (c for n in range(1, len(phonemes)) for c in itertools.combinations(places, n))
            for skipped in itertools.islice(skips, _MOST_SKIPPED_VARIANTS):
                variants[tuple(p for at, p in enumerate(phonemes) if at not in skipped)] = None
        return tuple(variants)

    def identity(self) -> str:
        """Return a text that differs between any two models whose `variants` or `units` do."""
        return repr((type(self).__name__, self.phonemes, sorted(self._skippable)))

    def emissions(self, scores: np.ndarray) -> np.ndarray:
        """Scale the scorer's output, and add a column for each special unit.

        Garbage scores as the best state less a cost, or as a pause. `search.pauses` fills in
        the columns that depend on a pause's length.
        """
        emissions = np.full((len(scores), scores.shape[1] + len(SPECIAL_UNITS)), -np.inf, "f4")
        scaled = np.multiply(scores, self.tuning.scale, out=emissions[:, : scores.shape[1]])
        pause = emissions[:, column_of(PAUSE)] = scaled[:, self.pause_columns].max(axis=1)
        speech = scaled.max(axis=1) - self.tuning.garbage_cost
        emissions[:, column_of(GARBAGE)] = np.maximum(pause, speech)
        return emissions

    @cached_property
    def _skippable(self) -> set[str]:
        return {name for name, hmm in self.topologies.items() if hmm.transitions[0, -1] > 0}


def checked_scores(scores: np.ndarray, name: str) -> np.ndarray:
    """Return frames by columns as float32. Each frame needs a best score that is a number."""
    scores = np.asarray(scores)
    if scores.ndim != 2 or not scores.size or scores.dtype.kind not in "fiu":
        raise ModelError(
            f"{name} must be numbers, frames by columns, not {scores.dtype} of shape {scores.shape}"
        )
    with np.errstate(over="ignore"):
        scores = scores.astype(np.float32, copy=False)
    if not (usable := np.isfinite(scores.max(axis=1))).all():
        raise ModelError(f"{name} has a score that is no number in frame {usable.argmin()}")
    return scores


def column_of(special_unit: str) -> int:
    """Return a special unit's column of the emissions, counted from their end."""
    return SPECIAL_UNITS.index(special_unit) - len(SPECIAL_UNITS)
