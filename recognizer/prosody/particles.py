"""Pause-internal particles, after Elmers: what is heard in the gaps between words.

The detector hears a row of features for every 20 ms of the telephone band.
"""

import functools
import itertools
import json
from collections.abc import Iterator, Mapping
from dataclasses import dataclass

import numpy as np
import safetensors
import soxr
from scipy import fft
from scipy.special import logsumexp

from recognizer.acoustic.features import HOP, log_mel
from recognizer.acoustic.graphs import Weights
from recognizer.acoustic.model import Model
from recognizer.audio import RATE
from recognizer.prosody.speech import MODELS
from recognizer.results import Timing

CLASSES = ("speech", "silence", "inhalation", "exhalation", "uh", "um", "click")
# A family is detected as one, and then its likelier member is named.
FAMILIES = {"filler": ("uh", "um"), "click": ("click",), "breath": ("inhalation", "exhalation")}
DILATIONS = (1, 2, 4, 8)
FILE = "particles.safetensors"

_SHORTEST = {"filler": 4, "click": 1, "breath": 4}  # rows
_EDGE = 2.0  # a particle lasts until its log odds fall this far below the threshold
_CERTAIN = 10.0  # a logit

ROW = 2 * HOP
ROW_SECONDS = ROW / RATE
BANDS = 15  # of four mel bands each, up to 3.7 kHz; they are the first columns of a spectral row

_TELEPHONE_RATE = 8000
_BURSTS = 8  # in a row, since a click lasts a few milliseconds
_PERIODS = slice(_TELEPHONE_RATE // 400, _TELEPHONE_RATE // 60)
_VOICING_WINDOW = 320
_BLOCK = 1000  # rows analysed at a time, so that a long recording takes little memory
_BACKGROUND = 15  # the percentile that stands for it


@dataclass(frozen=True)
class Particle:
    """`kind` is silence, inhalation, exhalation, uh, um or click. Times are in seconds."""

    kind: str
    start: float
    end: float


@functools.cache
def detector() -> tuple[Weights, dict[str, float]]:
    """Return a small convolutional network, and the log odds at which each family is heard."""
    with safetensors.safe_open(MODELS / FILE, "numpy") as file:
        weights = {key: file.get_tensor(key).astype(np.float32) for key in file.keys()}  # noqa: SIM118
        return weights, json.loads(file.metadata()["detector"])["thresholds"]


def hear(samples: np.ndarray) -> np.ndarray:
    """Return the logits of `CLASSES` for every 20 ms."""
    rows = whole_rows(samples).reshape(-1, ROW)
    logits = np.tile([_CERTAIN * (kind == "silence") for kind in CLASSES], (len(rows), 1))
    # Digital silence is cut out, or the true background would stand out from it like a breath.
    if (audible := np.ptp(rows, axis=1) > 0).any():
        narrow = telephone_band(rows[audible].ravel())
        logits[audible] = _network(spectral_rows(narrow))
    return logits


def _network(rows: np.ndarray) -> np.ndarray:
    weights, _ = detector()

    def layer(inputs: np.ndarray, name: str) -> np.ndarray:
        return inputs @ weights[f"{name}.weight"].T + weights[f"{name}.bias"]

    # Beyond the recording's ends, the network hears the mean row.
    hidden = np.pad(layer(rows, "input"), ((sum(DILATIONS),) * 2, (0, 0)))
    for block, step in enumerate(DILATIONS):
        around = np.hstack([hidden[: -2 * step], hidden[step:-step], hidden[2 * step :]])
        hidden = hidden[step:-step] + np.maximum(layer(around, f"blocks.{block}"), 0)
    return layer(hidden, "output")


def detect(samples: np.ndarray, timing: Timing, model: Model) -> list[Particle]:
    """Divide all the time outside the words into particles, in order and without holes.

    `samples` are at 16 kHz, and the words' times count from the first of them. An English `model`
    that has HMMs for uh and um finds the fillers itself.
    """
    _, thresholds = detector()
    logits, fillers = hear(samples), filler_logits(samples, model)
    edges = [0.0, *(time for word in timing.words for time in (word.start, word.end))]
    edges.append(round(len(samples) / RATE, 3))
    particles: list[Particle] = []
    for start, end in zip(edges[::2], edges[1::2], strict=True):
        if start < end:
            gap = slice(round(start / ROW_SECONDS), round(end / ROW_SECONDS))
            own = None if fillers is None else fillers[gap]
            kinds = kinds_of_rows(logits[gap], thresholds, own) or ["silence"]
            changes = [row for row in range(1, len(kinds)) if kinds[row] != kinds[row - 1]]
            times = [start, *(round((gap.start + row) * ROW_SECONDS, 3) for row in changes), end]
            particles += map(Particle, (kinds[row] for row in (0, *changes)), times, times[1:])
    return particles


def filler_logits(samples: np.ndarray, model: Model) -> np.ndarray | None:
    """Return a model's own logits of `CLASSES`, in which all that is no filler counts as speech."""
    hmms = {kind: model.topologies.get(f"[{kind}]") for kind in FAMILIES["filler"]}
    columns = {CLASSES.index(kind): list(hmm.columns) for kind, hmm in hmms.items() if hmm}
    # Other languages' models have the HMMs too, but no transcripts with fillers to learn from.
    if model.language != "en" or not columns:
        return None
    padded = whole_rows(samples)
    centres = (np.arange(len(padded) // ROW) + 0.5) * ROW_SECONDS / model.scorer.frame_seconds
    scores = model.scorer.score(padded).take(centres.astype(int), axis=0, mode="clip")
    logits = np.full((len(scores), len(CLASSES)), -np.inf)
    logits[:, CLASSES.index("speech")] = _rest(scores, [*itertools.chain(*columns.values())])
    for kind, own in columns.items():
        logits[:, kind] = logsumexp(scores[:, own], axis=1)
    return logits


def kinds_of_rows(
    logits: np.ndarray, thresholds: Mapping[str, float], fillers: np.ndarray | None = None
) -> list[str]:
    """Label the rows of one gap. Where families overlap, the earlier in `FAMILIES` has the rows.

    `fillers` are a model's logits for the same rows. They decide that family, at even odds.
    """
    evidence = {family: (logits, threshold) for family, threshold in thresholds.items()}
    if fillers is not None:
        evidence["filler"] = fillers, 0.0
    kinds = ["silence"] * len(logits)
    for family, (heard, threshold) in evidence.items():
        for first, end, kind in stretches(heard, family, threshold):
            kinds[first:end] = [kind if old == "silence" else old for old in kinds[first:end]]
    return kinds


def stretches(logits: np.ndarray, family: str, threshold: float) -> Iterator[tuple[int, int, str]]:
    members = [CLASSES.index(kind) for kind in FAMILIES[family]]
    odds = np.logaddexp.reduce(logits[:, members], axis=1) - _rest(logits, members)
    changes = np.flatnonzero(np.diff(odds > threshold - _EDGE, prepend=False, append=False))
    for first, end in changes.reshape(-1, 2).tolist():
        if end - first >= _SHORTEST[family] and odds[first:end].max() > threshold:
            yield first, end, FAMILIES[family][logits[first:end, members].sum(axis=0).argmax()]


def _rest(logits: np.ndarray, columns: list[int]) -> np.ndarray:
    """Sum each row's other columns, in the log domain."""
    return np.logaddexp.reduce(np.delete(logits, columns, axis=1), axis=1)


def whole_rows(samples: np.ndarray) -> np.ndarray:
    """Pad to a whole number of rows, and to one at least."""
    return np.pad(samples, (0, -len(samples) % ROW if len(samples) else ROW))


def telephone_band(samples: np.ndarray) -> np.ndarray:
    """Drop what the training calls lack, and pad to a whole number of rows."""
    narrow = soxr.resample(whole_rows(samples), RATE, _TELEPHONE_RATE)
    return soxr.resample(narrow, _TELEPHONE_RATE, RATE)


def spectral_rows(samples: np.ndarray) -> np.ndarray:
    """Return the spectrum above the background and below the peak, bursts, and voicing."""
    mel = 4 * log_mel(samples)[: 4 * BANDS].T  # in powers of ten
    bands = np.log10((10**mel).reshape(-1, 2, BANDS, 4).mean(axis=(1, 3)))
    change = np.diff(samples, prepend=samples[:1]).reshape(len(bands), _BURSTS, -1) ** 2
    power = change.mean(axis=2)
    bursts = np.log10(power + 1e-7 * power.max() + 1e-20)
    columns = [
        bands - np.percentile(bands, _BACKGROUND, axis=0),
        (bands - bands.max()) / 2 + 2,
        np.sort(bursts, axis=1)[:, [0, _BURSTS // 2, -1]] - np.percentile(bursts, _BACKGROUND),
        np.diff(bursts.ravel(), prepend=bursts[0, 0]).reshape(bursts.shape).max(axis=1),
        4 * _voicing(samples[:: RATE // _TELEPHONE_RATE]) - 1,
    ]
    return np.column_stack(columns).astype(np.float32)


def _voicing(narrow: np.ndarray) -> np.ndarray:
    """Return the height of the autocorrelation's peak at a voice's period."""
    hop = ROW * _TELEPHONE_RATE // RATE
    padded = np.pad(narrow, (_VOICING_WINDOW - hop) // 2)
    frames = np.lib.stride_tricks.sliding_window_view(padded, _VOICING_WINDOW)[::hop]
    peaks = []
    for at in range(0, len(frames), _BLOCK):
        correlation = fft.irfft(np.abs(fft.rfft(frames[at : at + _BLOCK], 512)) ** 2)
        peaks.append(correlation[:, _PERIODS].max(axis=1) / (correlation[:, 0] + 1e-12))
    return np.concatenate(peaks)
