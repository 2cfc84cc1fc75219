"""Confidence and rejection, by comparing a sentence with what a free phoneme loop hears.

Frame by frame, the loop's emission score less the sentence's is the sentence's misfit. A logistic
regression on three measures of it gives the match: the chance that the speech is in the grammar at
all. Confidence is the match times the sentence's share of the likelihood of its rivals.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy.special import expit

from recognizer.acoustic.model import Calibration, Model
from recognizer.pronunciation import Phonemes
from recognizer.results import TimedWord
from recognizer.runtime.text import fold
from recognizer.search.alignment import Alignment
from recognizer.search.loop import phoneme_loop

RIVALS = 5  # the sentences that share the likelihood, however long the list is
_LOOP_COST = 1.0
_LEAST_GAIN = 8.0  # over nothing but pause, for a sentence to have been spoken
_SQUEEZE = 1.35  # times a word's shortest duration
_SMOOTHING = 15  # frames of perfect fit added to each word, so that short ones aren't erratic


class Misfit(NamedTuple):
    """How much worse than the loop a sentence fits, each measure as `log(1 + x)`."""

    overall: float  # for each frame of speech, including any that the sentence passes over
    word: float  # for each frame of the average word
    squeezed: float  # for each word, in words so short that they were probably never said


class Fit(NamedTuple):
    misfit: Misfit
    match: float
    word_matches: list[float]


class Listener:
    """What the free loop hears in one recording, and how sentences fit beside that."""

    def __init__(self, model: Model, emissions: np.ndarray) -> None:
        self._model, self._emissions = model, emissions
        loop = phoneme_loop(model.hmms, emissions, _LOOP_COST)
        self._scores = emissions[np.arange(len(emissions)), loop.columns]
        self._silence = emissions[:, -1].sum()
        is_phoneme = np.array([phoneme not in model.hesitations for phoneme in model.phonemes])
        self._speech = is_phoneme[loop.units]
        self.heard: Phonemes = tuple(
            model.phonemes[unit] for unit in loop.units[loop.begins & self._speech]
        )

    def fit(self, alignment: Alignment, words: Sequence[str | None]) -> Fit:
        """Measure an aligned sentence. `words` has each slot's word, or None for a gap."""
        columns = self._model.hmms.column[alignment.unit, alignment.state]
        behind = self._scores - self._emissions[np.arange(len(columns)), columns]
        totals = np.bincount(alignment.slot, behind, len(words))
        lengths = np.bincount(alignment.slot, minlength=len(words))
        spoken = np.array([word is not None for word in words])
        speech = np.count_nonzero(self._speech | spoken[alignment.slot])
        rates = _compress(totals[spoken] / (lengths[spoken] + _SMOOTHING))
        overall = float(_compress(totals.sum() / (speech + _SMOOTHING)))
        moves = np.diff([alignment.segment, alignment.state], prepend=-1).any(axis=0)
        shortest = np.bincount(alignment.slot, moves, len(words))
        squeezed = (totals * (lengths <= _SQUEEZE * shortest))[spoken]
        count = max(1, len(rates))
        misfit = Misfit(overall, rates.sum() / count, float(_compress(squeezed.sum() / count)))
        calibration = self._model.calibration
        least = max(_LEAST_GAIN, self._model.tuning.least_gain * lengths[spoken].sum())
        audible = self.heard and len(rates) and alignment.score > self._silence + least
        # A word is judged by its sentence's fit and by its own.
        of_words = [
            Misfit(overall, (misfit.word + rate) / 2, own)
            for rate, own in zip(rates, _compress(squeezed), strict=True)
        ]
        return Fit(
            misfit,
            match(misfit, calibration) if audible else 0.0,
            [match(own, calibration) for own in of_words],
        )


def match(misfit: Misfit, calibration: Calibration) -> float:
    return float(expit(calibration.bias - np.dot(calibration.weights, misfit)))


def shares(scores: Sequence[float], calibration: Calibration) -> list[float]:
    """Return each sentence's likelihood, as a share of all sentences'.

    Those beyond the rivals count as `unlisted` times the last rival.
    """
    odds = np.exp((np.array(scores) - max(scores, default=0)) / calibration.temperature)
    total = odds[:RIVALS].sum() + calibration.unlisted * odds[RIVALS - 1 : RIVALS].sum()
    return (odds / total).tolist()


def word_share(word: TimedWord, rivals: Sequence[tuple[Sequence[TimedWord], float]]) -> float:
    """Return the part of the rivals' likelihood that has this word at this time.

    Unlisted sentences are left out: they have most words in common with the listed ones.
    """
    middle = (word.start + word.end) / 2

    def same(other: TimedWord) -> bool:
        return other.phones == word.phones or fold(other.word) == fold(word.word)

    first = rivals[:RIVALS]
    agreeing = (
        share
        for words, share in first
        if any(same(other) for other in words if other.start <= middle <= other.end)
    )
    return sum(agreeing) / sum(share for _, share in first)


def _compress(values: np.ndarray) -> np.ndarray:
    return np.log1p(np.maximum(values, 0))
