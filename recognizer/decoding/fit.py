"""How well a sentence fits the speech, and which one word doesn't.

Frame by frame, a free phoneme loop's score less the sentence's is the sentence's misfit. An accent
or a noise spreads misfit over all words, while a wrong word has it in one place. So each word and
each gap is measured against the rest of its own sentence. Logistic regressions give the chance
that each is right, and that the whole is a sentence of the grammar. The match is their product.
"""

from collections.abc import Collection, Sequence
from typing import NamedTuple

import numpy as np

from recognizer.acoustic.model import Calibration, Model, column_of
from recognizer.decoding.candidates import Candidate
from recognizer.decoding.rivals import Rivals
from recognizer.predictor.roles import GARBAGE, INTERRUPTION, PAUSE
from recognizer.pronunciation import Phonemes
from recognizer.results import Misfit, TimedWord
from recognizer.runtime.kernels import kernel
from recognizer.search.alignment import Alignment
from recognizer.search.loop import phoneme_loop
from recognizer.search.pauses import Frames

_LOOP_COST = 1.0  # of each phoneme
_ALLOWANCE = 0.3  # of misfit in each frame, that adds nothing to a stretch
_ROOM = 7.0  # the misfit of a stretch, above which a repair or an aside could pay for itself
_LEAST_GAIN = 8.0  # over nothing but pause, for a sentence to have been spoken
_SQUEEZE = 1.35  # times a word's shortest duration
_SMOOTHING = 15  # frames of perfect fit added to each word, so that short ones aren't erratic
_OUTSIDE_SLOTS = 1.0  # log odds in favour of a word that fills no slot, in a sentence that has some
_RIVAL_MARGIN, _RIVAL_SLOPE = 2.0, 2.0  # the gain at which a named rival is as likely as the word
# Other talk offers countless chances of a like sound, so a sentence in it must fit more closely.
# Its misfit may be so much in each frame, less a sum that only a long sentence makes up for.
_IN_TALK, _IN_TALK_SUM, _IN_TALK_SLOPE = 0.3, 18.0, 0.5
_SHORT_SPOTTED, _SHORT_BY_GARBAGE = 0.07, 0.18  # in each frame, however short the sentence
_MISALIGNED = 0.03  # the chance of being right, below which `align` names a word or a gap

GAP, KEPT, SKIPPED, ANY = range(4)  # what a slot of an alignment holds


class Measures(NamedTuple):
    """The regressions' inputs. `words` and `gaps` have a row for every slot of the alignment.

    Their last column is the log of the other words' misfit in a frame.
    """

    sentence: np.ndarray
    words: np.ndarray
    gaps: np.ndarray
    kinds: np.ndarray
    audible: bool


class Fit(NamedTuple):
    """`steps` has each step's own match. `but_for_doubted` leaves the worst word out."""

    match: float
    steps: Sequence[float]
    audible: bool
    doubted: TimedWord | None
    but_for_doubted: float


class _Sums(NamedTuple):
    """For each slot of an alignment."""

    misfit: np.ndarray
    stretch: np.ndarray  # the largest over consecutive frames, less the allowance
    phoneme: np.ndarray  # the largest of one phoneme, for each frame
    frames: np.ndarray
    states: np.ndarray
    speech: np.ndarray  # frames in which the loop hears a phoneme
    faintness: np.ndarray  # of the loudest of those, in decibels below the speaker


class Reference:
    """What the free loop hears in one turn, and how sentences fit beside that."""

    def __init__(self, model: Model, frames: Frames, spotted: bool = False) -> None:
        self._spotted = spotted
        self.model, self._frames, emissions = model, frames, frames.emissions
        loop = phoneme_loop(model.hmms, emissions, _LOOP_COST)
        self._scores = emissions[np.arange(len(emissions)), loop.columns]
        is_phoneme = np.array([p != PAUSE and not p.startswith("[") for p in model.phonemes])
        self._speech = is_phoneme[loop.units]
        begins = np.flatnonzero(loop.begins & self._speech)
        self._starts = frames.times[begins]
        self.heard: Phonemes = tuple(model.phonemes[u] for u in loop.units[begins].tolist())
        self._rivals = Rivals(model, emissions)

    def heard_in(self, stretch: TimedWord) -> str:
        """Return the phonemes that the loop hears begin within a stretch."""
        first, end = np.searchsorted(self._starts, [stretch.start - 1e-3, stretch.end - 1e-3])
        return " ".join(self.heard[first:end])

    def leaves_room(self, candidate: Candidate) -> bool:
        """Tell whether a sentence leaves enough unexplained for a repair or an aside to gain."""
        sums = np.cumsum(np.append(0, self._misfit(candidate.alignment) - _ALLOWANCE))
        in_garbage = any(self.heard_in(word) for word in candidate.words if word.word == GARBAGE)
        return in_garbage or bool((sums - np.minimum.accumulate(sums)).max() > _ROOM)

    def step_misfits(self, candidate: Candidate) -> tuple[np.ndarray, np.ndarray]:
        """Return the misfit of each step of a path, and its number of frames."""
        slot, slots = candidate.alignment.slot, len(candidate.spoken) + 2
        misfit = np.bincount(slot, self._misfit(candidate.alignment), slots)
        return misfit[1:-1], np.bincount(slot, minlength=slots)[1:-1]

    def fit(self, candidate: Candidate, in_slots: Collection[int]) -> Fit:
        """Judge a sentence. `in_slots` are the steps whose words fill a slot."""
        measures = self.measure(candidate.alignment, kinds_of(candidate))
        whole, odds = log_odds(measures, self.model.calibration)
        for step in candidate.kept:
            odds[step + 1] += _OUTSIDE_SLOTS * (bool(in_slots) and step not in in_slots)
        for slot, gain in self._rival_gains(candidate, measures):
            odds[slot] = min(odds[slot], _RIVAL_SLOPE * (_RIVAL_MARGIN - gain))
        chances, sentence = _chance(odds), float(_chance(whole)) * measures.audible
        if self._spotted or ANY in measures.kinds:
            sentence *= self._chance_in_talk(candidate, measures.kinds[1:-1] == KEPT)
        worst = int(odds.argmin())
        others = sentence * float(np.delete(chances, worst).prod())
        doubted = candidate.spoken[worst - 1] if measures.kinds[worst] == KEPT else None
        steps = (sentence * chances[1:-1]).tolist()
        return Fit(others * float(chances[worst]), steps, measures.audible, doubted, others)

    def misfits(
        self, alignment: Alignment, slots: Sequence[TimedWord]
    ) -> tuple[tuple[Misfit, ...], float]:
        """Return where an aligned text is clearly not what was said, and its least chance."""
        kinds = np.array([{"": GAP, GARBAGE: ANY}.get(slot.word, KEPT) for slot in slots])
        whole, odds = log_odds(self.measure(alignment, kinds), self.model.calibration)
        failing = np.flatnonzero(_chance(odds) < _MISALIGNED).tolist()
        if _chance(whole) < _MISALIGNED:
            failing = failing or [int(odds.argmin())]
        found = (slots[number] for number in failing)
        misfits = tuple(Misfit(s.word or None, s.start, s.end, self.heard_in(s)) for s in found)
        return misfits, float(_chance(min(whole, odds.min())))

    def measure(self, alignment: Alignment, kinds: np.ndarray) -> Measures:
        """Describe the misfit of a whole alignment, and of each of its slots."""
        misfit, faintness = self._misfit(alignment), self._frames.faintness
        where = alignment.slot, alignment.segment, alignment.state
        sums = _Sums(*np.zeros((len(_Sums._fields), len(kinds))))
        _sum_slots(misfit, self._speech, faintness, *where, sums)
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
        gain = alignment.score - self._frames.emissions[:, -1].sum()
        least = max(_LEAST_GAIN, self.model.tuning.least_gain * length.sum())
        audible = bool(self.heard and (kinds != GAP).any() and gain > least)
        tables = np.column_stack([*words, kinds == SKIPPED, rest]), np.column_stack([*gaps, rest])
        return Measures(np.array(sentence), *tables, kinds, audible)

    def _chance_in_talk(self, candidate: Candidate, words: np.ndarray) -> float:
        misfit, frames = (each[words].sum() for each in self.step_misfits(candidate))
        short = _SHORT_SPOTTED if self._spotted else _SHORT_BY_GARBAGE
        allowed = max(short * frames, _IN_TALK * frames - _IN_TALK_SUM)
        return float(_chance(_IN_TALK_SLOPE * (allowed - misfit))) if frames else 1.0

    def _misfit(self, alignment: Alignment) -> np.ndarray:
        """Garbage has none, and nor has a pause that passes over a voice in the background."""
        misfit = self._scores - self._path_scores(alignment)
        garbage, pause = self.model.units((GARBAGE, PAUSE))
        passed_over = (alignment.unit == pause) & self._frames.background
        return np.where((alignment.unit == garbage) | passed_over, 0, misfit)

    def _path_scores(self, alignment: Alignment) -> np.ndarray:
        """An interruption sounds like a pause. What it costs beside that is no misfit."""
        columns = self.model.hmms.column[alignment.unit, alignment.state]
        columns[columns == column_of(INTERRUPTION)] = column_of(PAUSE)
        return self._frames.emissions[np.arange(len(columns)), columns]

    def _rival_gains(self, candidate: Candidate, measures: Measures) -> list[tuple[int, float]]:
        """Return the slots whose named rivals may win, and their gains, allowing for an accent."""
        alignment, kept = candidate.alignment, measures.kinds == KEPT
        path = np.cumsum(np.append(0, self._path_scores(alignment)), dtype=float)
        loop = np.cumsum(np.append(0, self._scores), dtype=float)
        bounds = np.searchsorted(alignment.slot, np.arange(len(kept) + 1))
        slots, gains = np.flatnonzero(kept), []
        # A rival may also take what lies between the word and its neighbours.
        firsts = np.maximum(np.append(0, bounds[slots[:-1] + 1]), bounds[slots] - Rivals.REACH)
        ends = np.minimum(
            np.append(bounds[slots[1:]], bounds[-1]), bounds[slots + 1] + Rivals.REACH
        )
        for slot, first, end in zip(slots.tolist(), firsts.tolist(), ends.tolist(), strict=False):
            own = path[end] - path[first]
            if loop[end] - loop[first] - own > _RIVAL_MARGIN / 2:  # No rival beats the loop.
                gain = self._rivals.best(candidate.spoken[slot - 1], first, end) - own
                gains.append((slot, gain / max(1, 10 * np.exp(measures.words[slot, -1]))))
        return gains


def kinds_of(candidate: Candidate) -> np.ndarray:
    """Say what each slot of a candidate's alignment holds."""
    kinds = np.full(len(candidate.spoken) + 2, GAP)
    kinds[1:-1] = [SKIPPED if step.entry.is_speech else GAP for step in candidate.path.steps]
    for step in candidate.kept:
        kinds[step + 1] = ANY if candidate.spoken[step].word == GARBAGE else KEPT
    return kinds


def log_odds(measures: Measures, calibration: Calibration) -> tuple[float, np.ndarray]:
    """Return the log odds that the whole is in the grammar, and that each slot is right."""
    whole = calibration.bias - float(measures.sentence @ calibration.weights)
    words = calibration.word[0] - measures.words @ calibration.word[1:]
    gaps = calibration.gap[0] - measures.gaps @ calibration.gap[1:]
    return whole, np.where(measures.kinds == GAP, gaps, np.where(measures.kinds == ANY, 50, words))


def _chance(odds: np.ndarray | float) -> np.ndarray:
    return np.exp(-np.logaddexp(0, -odds))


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
