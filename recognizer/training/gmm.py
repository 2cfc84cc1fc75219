"""Training of GMM-HMMs: a flat start, then rounds of alignment and re-estimation.

Each phoneme's HMM is estimated from its segments by Baum-Welch, with hmmlearn.
"""

from collections import defaultdict
from collections.abc import Sequence
from itertools import chain
from typing import Any, NamedTuple

import numpy as np
from hmmlearn.base import BaseHMM

from recognizer.acoustic.features import FrontEnd
from recognizer.acoustic.gmm import GmmScorer, Mixture, moments
from recognizer.acoustic.hmms import left_to_right
from recognizer.acoustic.model import Model
from recognizer.audio import RATE
from recognizer.errors import ModelError
from recognizer.predictor.roles import PAUSE
from recognizer.runtime.progress import track
from recognizer.runtime.workers import in_parallel
from recognizer.search.alignment import Part, align_transcript
from recognizer.training.noise import background

_FEWEST_FRAMES = 8.0  # that a component needs to stay
_SPLIT_DISTANCE = 0.2  # in standard deviations

STATES = 3
_SINGLE_GAUSSIAN_ROUNDS = 5
_VARIANCE_FLOOR = 0.05  # of the variance of all frames
_FRAMES_PER_COMPONENT = 60
_NOISE_SHARE = 0.06  # of the recordings' length
_BATCH = 16  # recordings in a task: one alone is quicker to align than to send to a cluster

Segments = dict[str, list[np.ndarray]]


class Phone(NamedTuple):
    """A left-to-right HMM: each state's mixture, and its chance of lasting another frame."""

    mixtures: list[Mixture]
    stay: np.ndarray


def reestimate(
    phone: Phone, segments: Sequence[np.ndarray], floor: np.ndarray, rounds: int
) -> Phone:
    """Fit the HMM to segments that each pass through it once. Variances keep above `floor`."""
    frames = moments(np.concatenate(segments))
    sequence = np.insert(frames, np.cumsum([0, *map(len, segments)]), 0, axis=0)
    hmm = _SegmentHmm(phone, floor, rounds).fit(sequence)
    return Phone(hmm.mixtures, np.clip(np.diag(hmm.transmat_)[:-1], 0.05, 0.98))


def split(mixture: Mixture, size: int) -> Mixture:
    """Grow a mixture towards `size` by splitting its heaviest components in two."""
    weights, means, variances = (array.copy() for array in mixture)
    heavy = np.argsort(-weights, kind="stable")[: max(0, size - len(weights))]
    signs = np.random.default_rng(len(weights)).choice([-1, 1], means[heavy].shape)
    shift = _SPLIT_DISTANCE * signs * np.sqrt(variances[heavy])
    weights[heavy] /= 2
    means[heavy] += shift
    return Mixture(
        np.concatenate([weights, weights[heavy]]),
        np.concatenate([means, means[heavy] - 2 * shift]),
        np.concatenate([variances, variances[heavy]]),
    )


class _SegmentHmm(BaseHMM):
    """A phoneme's HMM for hmmlearn, which has no exit state and is slow on many short sequences.

    All segments are one sequence of `moments`, with a row of zeros before and after each. Only an
    extra last state emits that row, so every segment enters from that state and leaves through it.
    """

    def __init__(self, phone: Phone, floor: np.ndarray, rounds: int) -> None:
        size = len(phone.mixtures) + 1
        super().__init__(
            size, n_iter=rounds, tol=0, params="t", init_params="", implementation="scaling"
        )
        self.mixtures, self._floor = list(phone.mixtures), floor
        self.startprob_ = np.eye(size)[-1]
        self.transmat_ = left_to_right([], phone.stay).transitions[1:, 1:]
        self.transmat_[-1, 0] = 1
        # The likelihoods below are relative to each frame's best, so their total says nothing.
        self.monitor_.report = lambda _: None

    def _get_n_fit_scalars_per_param(self) -> dict[str, int]:
        return {"t": 0}

    def _compute_likelihood(self, rows: np.ndarray) -> np.ndarray:
        self._shares, totals = [], []
        for mixture in self.mixtures:
            densities = mixture.coefficients().T @ rows.T
            best = densities.max(axis=0)
            shares = np.exp(np.maximum(densities - best, -30))
            total = shares.sum(axis=0)
            self._shares.append(shares / total)
            totals.append(best + np.log(total))
        scores = np.column_stack(totals).astype(float)
        relative = np.exp(np.maximum(scores - scores.max(axis=1, keepdims=True), -40))
        return np.column_stack([relative * rows[:, :1], 1 - rows[:, 0]])

    def _accumulate_sufficient_statistics(
        self, stats: dict[str, Any], rows: np.ndarray, lattice: Any, posteriors: Any, *rest: Any
    ) -> None:
        super()._accumulate_sufficient_statistics(stats, rows, lattice, posteriors, *rest)
        occupancy = np.maximum(posteriors.T, 1e-12).astype(np.float32)
        stats["moments"] = [(shares * occupancy[s]) @ rows for s, shares in enumerate(self._shares)]

    def _do_mstep(self, stats: dict[str, Any]) -> None:
        super()._do_mstep(stats)
        self.mixtures = [self._mixture(sums.astype(float)) for sums in stats["moments"]]

    def _mixture(self, sums: np.ndarray) -> Mixture:
        sums = sums[sums[:, 0] >= min(_FEWEST_FRAMES, sums[:, 0].max())]
        counts = sums[:, :1]
        means, squares = np.hsplit(sums[:, 1:] / counts, 2)
        # The floor also acts as a prior, which widens components that have few frames.
        variances = np.maximum(squares - means**2, self._floor) + 10 * self._floor / counts
        return Mixture(counts[:, 0] / counts.sum(), means, variances)


class Recording(NamedTuple):
    features: np.ndarray
    parts: Sequence[Part]


def mixture_sizes(components: int) -> list[int]:
    """Return the mixture size for each round."""
    doublings = np.arange(1, 2 * np.log2(components) + 1) / 2
    growing = [min(components, round(2**step + 0.3)) for step in doublings]
    return [1] * _SINGLE_GAUSSIAN_ROUNDS + growing + [components]


def train_gmm(
    recordings: Sequence[Recording],
    language: str | None,
    components: int,
    jobs: int,
    noises: Sequence[np.ndarray] = (),
) -> Model:
    """Train a three-state HMM for each phoneme of the recordings, and the pause.

    A state with little data gets fewer than `components`.
    """
    sample = np.concatenate([r.features for r in recordings[:: 1 + len(recordings) // 500]])
    floor = _VARIANCE_FLOOR * sample.var(axis=0) + 1e-6
    flat = Mixture(np.ones(1), sample.mean(axis=0)[None], sample.var(axis=0)[None] + floor)
    variants = (v for r in recordings for part in r.parts for v in part.pronunciations)
    names = sorted({phoneme for variant in variants for phoneme in variant})
    phones = {name: Phone([flat] * STATES, np.full(STATES, 0.6)) for name in names}
    phones[PAUSE] = Phone([flat], np.full(1, 0.9))
    segments, no_speech = _even_segments(recordings), _noise_alone(recordings, noises)
    sizes = mixture_sizes(components)
    for number, size in enumerate(track(sizes, "Training", len(sizes))):
        if number:
            segments = _aligned_segments(_model(phones, language), recordings, jobs)
        if segments.keys() <= {PAUSE}:
            raise ModelError("every recording is too short for its transcript")
        segments[PAUSE] += no_speech
        tasks = [(phones[n], segments[n], size * (6 if n == PAUSE else 1), floor) for n in segments]
        refit = in_parallel(lambda task: _refit(*task), tasks, jobs)
        phones.update(zip(segments, refit, strict=True))
    return _model(phones, language)


def _noise_alone(recordings: Sequence[Recording], noises: Sequence[np.ndarray]) -> list[np.ndarray]:
    """Features are relative to their recording, so the pause must learn noise without speech."""
    random, front_end = np.random.default_rng(0), FrontEnd()
    seconds = _NOISE_SHARE * sum(len(r.features) for r in recordings) * front_end.frame_seconds
    lengths = random.integers(RATE, 3 * RATE, round(seconds / 2)).tolist()
    return [front_end.features(background(length, noises, (), random)) for length in lengths]


def _refit(phone: Phone, segments: list[np.ndarray], size: int, floor: np.ndarray) -> Phone:
    frames = sum(map(len, segments)) // len(phone.mixtures)
    size = min(size, frames // _FRAMES_PER_COMPONENT)
    grown = phone._replace(mixtures=[split(mixture, size) for mixture in phone.mixtures])
    return reestimate(grown, segments, floor, rounds=3)


def _even_segments(recordings: Sequence[Recording]) -> Segments:
    """Take the quiet ends of each recording as pause, and share the rest evenly."""
    segments = defaultdict(list)
    for features, parts in recordings:
        energy = features[:, FrontEnd().cepstra]
        loud = np.flatnonzero(energy >= np.mean(np.percentile(energy, [5, 95])))
        before, speech, after = np.split(features, [loud[0], loud[-1] + 1])
        phonemes = [phoneme for part in parts for phoneme in part.pronunciations[0]]
        if len(speech) >= STATES * len(phonemes):
            for phoneme, piece in zip(phonemes, np.array_split(speech, len(phonemes)), strict=True):
                segments[phoneme].append(piece)
            for silence in filter(len, (before, after)):
                segments[PAUSE].append(silence)
    return segments


def _aligned_segments(model: Model, recordings: Sequence[Recording], jobs: int) -> Segments:
    scorer = model.scorer
    assert isinstance(scorer, GmmScorer)

    def cuts(recording: Recording) -> list[tuple[int, int, int]]:
        """Return each phoneme's HMM, first frame and end."""
        emissions = model.emissions(scorer.log_likelihoods(recording.features))
        alignment = align_transcript(model, emissions, recording.parts)
        if alignment is None:
            return []
        starts = np.flatnonzero(np.diff(alignment.segment, prepend=-1)).tolist()
        ends = [*starts[1:], len(emissions)]
        return list(zip(alignment.unit[starts].tolist(), starts, ends, strict=True))

    batches = (recordings[at : at + _BATCH] for at in range(0, len(recordings), _BATCH))
    aligned = in_parallel(lambda batch: list(map(cuts, batch)), batches, jobs)
    segments = defaultdict(list)
    for recording, phonemes in zip(recordings, chain.from_iterable(aligned), strict=True):
        for unit, start, end in phonemes:
            segments[model.phonemes[unit]].append(recording.features[start:end])
    return segments


def _model(phones: dict[str, Phone], language: str | None) -> Model:
    mixtures: list[Mixture] = []
    topologies = {}
    for name, phone in phones.items():
        columns = range(len(mixtures), len(mixtures) + len(phone.mixtures))
        topologies[name] = left_to_right(columns, phone.stay)
        mixtures += phone.mixtures
    pause = topologies.pop(PAUSE)
    return Model(GmmScorer(FrontEnd(), mixtures), topologies, list(pause.columns), language)
