"""Misfit: a free phoneme loop's score less a sentence's, frame by frame.

An accent or a noise spreads misfit over all words, while a wrong word has it in one place. So each
word and each gap is measured against the rest of its own sentence.
"""

import functools
from typing import NamedTuple

import numpy as np

from recognizer.acoustic.model import Model, column_of
from recognizer.confidence.confusions import ConfusionSets
from recognizer.grammar.model import WILDCARDS
from recognizer.predictor.roles import GARBAGE, INTERRUPTION, PAUSE, SPECIAL_UNITS
from recognizer.pronunciation import Phonemes
from recognizer.results import TimedWord
from recognizer.runtime.kernels import kernel
from recognizer.search.alignment import Alignment
from recognizer.search.candidates import Candidate
from recognizer.search.loop import phoneme_loop
from recognizer.search.pauses import Frames

_LOOP_COST = 1.0  # of each phoneme
_ALLOWANCE = 0.3  # of misfit in each frame, that adds nothing to a stretch
_ROOM = 7.0  # the misfit of a stretch, above which a repair or an aside could pay for itself
HOPELESS = 200.0  # the same, above which nothing could save the reading
_LEAST_MISFIT = 2.0  # of a word, for another to be worth trying
_LEAST_GAIN = 8.0  # over nothing but pause, for a sentence to have been spoken
_LONG_SENTENCE = 45  # HMM states. Noise seldom passes for so many, so they need gain only half.
_SQUEEZE = 1.35  # times a word's shortest duration
_SMOOTHING = 15  # frames of perfect fit added to each word, so that short ones aren't erratic
RIVAL_MARGIN = 2.0  # the gain at which a rival is as likely as the word

GAP, KEPT, SKIPPED, ANY = range(4)  # what a slot of an alignment holds


class Measures(NamedTuple):
    """The inputs of `match`'s regressions. `words` and `gaps` have a row for each aligned slot.

    Their last column is the log of the other words' misfit in a frame.
    """

    sentence: np.ndarray
    words: np.ndarray
    gaps: np.ndarray
    kinds: np.ndarray
    audible: bool
    dim: bool  # The words score little better than a pause would.
    clarity: float  # by how much they do, in each frame
    blur: float  # how little the best state of a frame stands out, whatever the sentence


class _Sums(NamedTuple):
    """For each slot of an alignment."""

    misfit: np.ndarray
    stretch: np.ndarray  # the largest over consecutive frames, less the allowance
    phoneme: np.ndarray  # the largest of one phoneme, for each frame
    frames: np.ndarray
    states: np.ndarray
    speech: np.ndarray  # frames in which the loop hears a phoneme
    faintness: np.ndarray  # of the loudest of those, in decibels below the speaker


class FreeLoop:
    """The best path through one turn with no grammar, and a sentence's misfit beside it.

    A `spotted` turn was cut out of running talk.
    """

    def __init__(
        self,
        model: Model,
        frames: Frames,
        spotted: bool = False,
        confusions: ConfusionSets | None = None,
    ) -> None:
        self.spotted = spotted
        self.model, self.frames, emissions = model, frames, frames.emissions
        loop = phoneme_loop(model.hmms, emissions, _LOOP_COST)
        self._scores = emissions[np.arange(len(emissions)), loop.columns]
        is_phoneme = np.array([p != PAUSE and not p.startswith("[") for p in model.phonemes])
        self.speech = is_phoneme[loop.units]
        begins = np.flatnonzero(loop.begins & self.speech)
        self._starts = frames.times[begins]
        self.heard: Phonemes = tuple(model.phonemes[u] for u in loop.units[begins].tolist())
        self._best = loop.scores
        self.confusions = confusions or ConfusionSets(model)
        self._rivals: dict[tuple[Phonemes, int, int], float] = {}

    @functools.cached_property
    def _blur(self) -> float:
        scores = self.frames.emissions[self.speech, : -len(SPECIAL_UNITS)][::3]
        behind = (scores - scores.max(axis=1, keepdims=True)) / self.model.tuning.scale
        return float(np.log(np.exp(behind).sum(axis=1)).sum() / max(1, len(scores)))

    @property
    def hears_speech(self) -> bool:
        """Whether its phonemes stand out from a pause as words do, however a sentence fares."""
        gains = (self._scores - self.frames.emissions[:, column_of(PAUSE)])[self.speech]
        least = self.model.tuning.least_gain
        is_clear = least > 0 and gains.sum() > max(_LEAST_GAIN, least * len(gains) / 2)
        return bool(is_clear or len(self.heard) > self.model.most_stray_units)

    def heard_in(self, stretch: TimedWord) -> str:
        """Return the phonemes that the loop hears begin within a stretch."""
        first, end = np.searchsorted(self._starts, [stretch.start - 1e-3, stretch.end - 1e-3])
        return " ".join(self.heard[first:end])

    def leaves_room(self, candidate: Candidate) -> bool:
        """Tell whether a sentence leaves enough unexplained for a repair or an aside to gain."""
        in_wildcard = any(self.heard_in(word) for word in candidate.words if word.word in WILDCARDS)
        return in_wildcard or self.worst_stretch(candidate) > _ROOM

    def worst_stretch(self, candidate: Candidate) -> float:
        misfit = self._misfit(candidate.alignment)
        return _largest_rise(np.cumsum(np.append(0, misfit - _ALLOWANCE)))

    def largest_lead(self, scores: np.ndarray) -> float:
        """Return the most that the loop gains over any stretch on a search's best scores."""
        lead = self._best - scores - _ALLOWANCE * np.arange(len(scores))
        return _largest_rise(lead[np.isfinite(self._best)])

    def step_misfits(self, candidate: Candidate) -> tuple[np.ndarray, np.ndarray]:
        """Return the misfit of each step of a path, and its number of frames."""
        slot, slots = candidate.alignment.slot, len(candidate.spoken) + 2
        misfit = np.bincount(slot, self._misfit(candidate.alignment), slots)
        return misfit[1:-1], np.bincount(slot, minlength=slots)[1:-1]

    def misfitting(self, candidate: Candidate) -> set[int]:
        """Return the steps on which, with the gaps beside them, other words could gain much.

        Any step without a word is one. A hopeless reading has none, since no word would save it.
        """
        if self.worst_stretch(candidate) >= HOPELESS:
            return set()
        own = np.bincount(candidate.alignment.slot, self._misfit(candidate.alignment))
        own = np.pad(own, (0, len(candidate.spoken) + 2 - len(own))).clip(0)
        gaps = own * (kinds_of(candidate) == GAP)
        is_loose = own[1:-1] + gaps[:-2] + gaps[2:] > _LEAST_MISFIT
        return {n for n, each in enumerate(candidate.spoken) if is_loose[n] or not each.word}

    def measure(self, alignment: Alignment, kinds: np.ndarray) -> Measures:
        """Describe the misfit of a whole alignment, and of each of its slots."""
        misfit, faintness = self._misfit(alignment), self.frames.faintness
        where = alignment.slot, alignment.segment, alignment.state
        sums = _Sums(*np.zeros((len(_Sums._fields), len(kinds))))
        _sum_slots(misfit, self.speech, faintness, *where, sums)
        spoken = (kinds == KEPT) | (kinds == SKIPPED)
        rates = _compress(sums.misfit / (sums.frames + _SMOOTHING))
        squeezed = sums.misfit * (sums.frames <= _SQUEEZE * sums.states) * spoken
        count, speech = max(1, spoken.sum()), np.where(spoken, sums.frames, sums.speech).sum()
        overall = sums.misfit.sum() / (speech + _SMOOTHING)
        sentence = [_compress(overall), rates @ spoken / count, _compress(squeezed.sum() / count)]
        own, length = np.maximum(sums.misfit, 0) * spoken, sums.frames * spoken
        rest = np.log(0.05 + (own.sum() - own + 3) / (length.sum() - length + 30))
        words = _compress(sums.misfit), _compress(sums.phoneme), rates, np.log1p(sums.states)
        gaps = _compress(sums.stretch), _compress(sums.speech), np.minimum(sums.faintness, 20) / 10
        gain = alignment.score - self.frames.emissions[:, -1].sum()
        least = self.model.tuning.least_gain * length.sum()
        dim, is_long = bool(gain < least), sums.states[kinds == KEPT].sum() >= _LONG_SENTENCE
        least = max(_LEAST_GAIN, least / 2 if is_long else least)
        audible = bool(self.heard and (kinds != GAP).any() and gain > least)
        tables = np.column_stack([*words, kinds == SKIPPED, rest]), np.column_stack([*gaps, rest])
        clarity = float(_compress(gain / (length.sum() + _SMOOTHING)))
        return Measures(np.array(sentence), *tables, kinds, audible, dim, clarity, self._blur)

    def rival_gains(self, candidate: Candidate, measures: Measures) -> np.ndarray:
        """Return what each slot's confusion set gains, if it may win, allowing for an accent."""
        alignment, kept = candidate.alignment, measures.kinds == KEPT
        path = np.cumsum(np.append(0, self._path_scores(alignment)), dtype=float)
        loop = np.cumsum(np.append(0, self._scores), dtype=float)
        bounds = np.searchsorted(alignment.slot, np.arange(len(kept) + 1))
        slots, gains = np.flatnonzero(kept), np.full(len(kept), -np.inf)
        # A rival may also take what lies between the word and its neighbours.
        reach = ConfusionSets.REACH
        firsts = np.maximum(np.append(0, bounds[slots[:-1] + 1]), bounds[slots] - reach)
        ends = np.minimum(np.append(bounds[slots[1:]], bounds[-1]), bounds[slots + 1] + reach)
        for slot, first, end in zip(slots.tolist(), firsts.tolist(), ends.tolist(), strict=False):
            own = path[end] - path[first]
            if loop[end] - loop[first] - own > RIVAL_MARGIN / 2:  # No rival beats the loop.
                word, frames = candidate.spoken[slot - 1], self.frames.emissions[first:end]
                if (key := (word.phones, first, end)) not in self._rivals:
                    self._rivals[key] = self.confusions.best(word, frames)
                gain = self._rivals[key] - own
                gains[slot] = gain / accent_in(measures, slot)
        return gains

    def _misfit(self, alignment: Alignment) -> np.ndarray:
        """Garbage has none, and nor has a pause that passes over a voice in the background."""
        misfit = self._scores - self._path_scores(alignment)
        garbage, pause = self.model.units((GARBAGE, PAUSE))
        passed_over = (alignment.unit == pause) & self.frames.background
        return np.where((alignment.unit == garbage) | passed_over, 0, misfit)

    def _path_scores(self, alignment: Alignment) -> np.ndarray:
        """An interruption sounds like a pause. What it costs beside that is no misfit."""
        columns = self.model.hmms.column[alignment.unit, alignment.state]
        columns[columns == column_of(INTERRUPTION)] = column_of(PAUSE)
        return self.frames.emissions[np.arange(len(columns)), columns]


def accent_in(measures: Measures, slot: int) -> float:
    """Return how many times worse than clear speech the other words fit, or else 1."""
    return max(1.0, 10 * np.exp(measures.words[slot, -1]))


def kinds_of(candidate: Candidate) -> np.ndarray:
    """Say what each slot of a candidate's alignment holds."""
    kinds = np.full(len(candidate.spoken) + 2, GAP)
    kinds[1:-1] = [SKIPPED if step.entry.is_speech else GAP for step in candidate.path.steps]
    for step in candidate.kept:
        kinds[step + 1] = ANY if candidate.spoken[step].word in WILDCARDS else KEPT
    return kinds


def _largest_rise(values: np.ndarray) -> float:
    return float((values - np.minimum.accumulate(values)).max())


def _compress(values: np.ndarray) -> np.ndarray:
    return np.log1p(np.maximum(values, 0))


@kernel
def _sum_slots(
    misfit: np.ndarray,
    speech: np.ndarray,
    faintness: np.ndarray,
    slot: np.ndarray,
    segment: np.ndarray,
    state: np.ndarray,
    sums: _Sums,
) -> None:
    stretch = phoneme = length = 0.0
    for frame in range(len(misfit)):
        own, begins = slot[frame], frame == 0 or segment[frame] != segment[frame - 1]
        if begins:
            phoneme = length = 0.0
        stretch = max(0.0, stretch * (sums.frames[own] > 0) + misfit[frame] - _ALLOWANCE)
        phoneme, length = phoneme + misfit[frame], length + 1
        sums.misfit[own] += misfit[frame]
        sums.stretch[own] = max(sums.stretch[own], stretch)
        if frame + 1 == len(misfit) or segment[frame + 1] != segment[frame]:
            sums.phoneme[own] = max(sums.phoneme[own], phoneme / length)
        sums.frames[own] += 1
        sums.states[own] += begins or state[frame] != state[frame - 1]
        if speech[frame]:
            least = sums.faintness[own] if sums.speech[own] else np.inf
            sums.faintness[own] = max(0.0, min(least, faintness[frame]))
            sums.speech[own] += 1
