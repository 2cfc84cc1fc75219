"""Prosodic features of words and boundaries, as named columns, and a regression over them.

Wavelets find the peaks and troughs of pitch, energy and word length, at scales from a syllable to
a phrase. A prominent word is a peak at several scales, and a boundary is a trough.
"""

import functools
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from recognizer.errors import ModelError
from recognizer.prosody.contour import FRAME_SECONDS
from recognizer.prosody.speech import MODELS, Speech
from recognizer.runtime.records import read_record

Columns = dict[str, np.ndarray]

_SHORTEST_PAUSE = 0.02
_LEAST_SONORITY = 0.001

_SCALES = (6, 12, 24, 48)  # in frames
_REACH = 4  # in scales

FORMAT = 1
_FURTHEST = 4  # deviations; what is unlike all the training data must not outvote the rest


class Stretches:
    """The values of a contour from each of `firsts` up to each of `ends`. None may be empty.

    Places are counted in frames from the start of the contour.
    """

    def __init__(self, contour: np.ndarray, firsts: np.ndarray, ends: np.ndarray) -> None:
        self._counts = ends - firsts
        steps = np.arange(self._counts.max())
        self._inside = steps < self._counts[:, None]
        self._centred = (steps - (self._counts[:, None] - 1) / 2) * self._inside
        # Short rows repeat their last value, which changes no extreme.
        self._values = contour[np.minimum(firsts[:, None] + steps, ends[:, None] - 1)]
        self.onset, self.offset = self._values[:, 0], self._values[:, -1]
        self.minimum, self.maximum = self._values.min(axis=1), self._values.max(axis=1)
        self.place_of_minimum = firsts + self._values.argmin(axis=1)
        self.place_of_maximum = firsts + self._values.argmax(axis=1)

    @property
    def mean(self) -> np.ndarray:
        return (self._values * self._inside).sum(axis=1) / self._counts

    @property
    def slope(self) -> np.ndarray:
        """The regression coefficient, for each frame."""
        spread = np.maximum((self._centred**2).sum(axis=1), 0.5)
        return (self._values * self._centred).sum(axis=1) / spread


def batliner_features(speech: Speech) -> Columns:
    """Return Batliner et al.'s 31 features, for each boundary between two words."""
    last = speech.word_syllables[1:-1] - 1
    nucleus = speech.nuclei[last]
    return {
        "pause": speech.pauses[:-1],
        "syllable duration": np.diff(speech.syllable_edges)[last] * FRAME_SECONDS,
        "syllable lengthening": speech.mean_lengthening(speech.syllable_phones)[last],
        "nucleus duration": np.diff(speech.phone_edges)[nucleus] * FRAME_SECONDS,
        "nucleus lengthening": speech.lengthening[nucleus],
        "nucleus mean": speech.usual[0, nucleus],
        "nucleus deviation": speech.usual[1, nucleus],
        **prefixed("left", _beside_boundaries(speech, -1)),
        **prefixed("right", _beside_boundaries(speech, 1)),
    }


def _beside_boundaries(speech: Speech, direction: int) -> Columns:
    """Describe the two syllables on one side of each boundary. Places are distances from it."""
    edges, following = speech.syllable_edges, speech.word_syllables[1:-1]
    boundary = edges[following]
    two, four = (edges.take(following + direction * count, mode="clip") for count in (2, 4))
    pitch, energy = (
        Stretches(c, *np.sort([boundary, two], 0)) for c in (speech.pitch, speech.energy)
    )
    places = {
        "energy maximum": energy.place_of_maximum,
        "pitch minimum": pitch.place_of_minimum,
        "pitch maximum": pitch.place_of_maximum,
        "far end": two,
    }
    return {
        "energy maximum": energy.maximum,
        "energy mean": energy.mean,
        "pitch slope over 2": pitch.slope,
        "pitch slope over 4": Stretches(speech.pitch, *np.sort([boundary, four], 0)).slope,
        "pitch onset": pitch.onset,
        "pitch minimum": pitch.minimum,
        "pitch maximum": pitch.maximum,
        "pitch offset": pitch.offset,
        **{f"place of {name}": abs(at - boundary) * FRAME_SECONDS for name, at in places.items()},
    }


def nenkova_features(speech: Speech) -> Columns:
    """Return Nenkova and Jurafsky's ten acoustic features, for each word."""
    edges = speech.word_edges
    columns = {"duration": np.diff(edges) * FRAME_SECONDS, "pause": speech.pauses}
    for name, contour in (("pitch", speech.pitch), ("energy", speech.energy)):
        word = Stretches(contour, edges[:-1], edges[1:])
        columns |= {
            f"{name} minimum": word.minimum,
            f"{name} maximum": word.maximum,
            f"{name} range": word.maximum - word.minimum,
            f"{name} mean": word.mean,
        }
    return columns


def word_features(speech: Speech) -> Columns:
    """Return Nenkova and Jurafsky's features, and more on each word's length, shape and voice."""
    edges, first_syllables = speech.word_edges, speech.word_syllables
    first_phones = speech.syllable_phones[first_syllables]
    of_syllables = speech.mean_lengthening(speech.syllable_phones)
    sonority = speech.voiced * 10 ** (speech.energy / 20) + _LEAST_SONORITY
    mass = np.add.reduceat(sonority, edges[:-1])
    return nenkova_features(speech) | {
        "log pause": np.log(speech.pauses + _SHORTEST_PAUSE),
        "log duration": np.log(np.diff(edges)),
        "log syllables": np.log(np.diff(first_syllables)),
        "log phones": np.log(np.diff(first_phones)),
        "lengthening": speech.mean_lengthening(first_phones),
        "first syllable lengthening": of_syllables[first_syllables[:-1]],
        "last syllable lengthening": of_syllables[first_syllables[1:] - 1],
        "first phone lengthening": speech.lengthening[first_phones[:-1]],
        "last phone lengthening": speech.lengthening[first_phones[1:] - 1],
        "voicing": Stretches(speech.voiced, edges[:-1], edges[1:]).mean,
        "log sonority": np.log(mass),
        "sonorous pitch": np.add.reduceat(sonority * speech.pitch, edges[:-1]) / mass,
        "pitch slope": Stretches(speech.pitch, edges[:-1], edges[1:]).slope,
    }


def acoustic_features(speech: Speech) -> Columns:
    """Describe each word and those beside it. At an edge of the utterance, it stands for those."""
    columns = word_features(speech)
    places = np.arange(len(columns["duration"]))
    wider = {**columns, "is first": places == 0, "is last": places == places[-1]}
    for prefix, step in (("previous", -1), ("next", 1)):
        neighbours = (places + step).clip(0, places[-1])
        wider |= prefixed(prefix, {name: column[neighbours] for name, column in columns.items()})
    return wider | wavelet_features(speech)


def prefixed(prefix: str, columns: Columns) -> Columns:
    return {f"{prefix} {name}": column for name, column in columns.items()}


def wavelet_features(speech: Speech) -> Columns:
    """Return each word's peak, the level at its end, and the trough up to the next one's middle."""
    edges = speech.word_edges
    middles = (edges[:-1] + edges[1:]) // 2
    # Each signal has about unit variance in read speech, so that they can be added.
    signals = {
        "pitch": speech.pitch / 3,
        "energy": 10 ** (speech.energy / 40) / 0.3,
        "length": np.interp(np.arange(len(speech.pitch)), middles, np.log(np.diff(edges))) / 0.4,
    }
    signals["sum"] = np.sum([*signals.values()], axis=0)
    columns: Columns = {}
    for name, signal in signals.items():
        for scale in _SCALES:
            band = _transform(signal, scale)
            columns |= {
                f"{name} peak at {scale}": np.maximum.reduceat(band, edges[:-1]),
                f"{name} end at {scale}": band[edges[1:] - 1],
                f"{name} trough at {scale}": np.minimum.reduceat(band, middles),
            }
    return columns


def _transform(signal: np.ndarray, scale: int) -> np.ndarray:
    """Convolve with a Ricker wavelet. Beyond its edges, the signal stays at its mean."""
    reach = _REACH * scale
    time = np.arange(-reach, reach + 1) / scale
    ricker = (1 - time**2) * np.exp(-(time**2) / 2) / scale
    return np.convolve(signal - signal.mean(), ricker)[reach:-reach]


@dataclass(frozen=True)
class Logistic:
    """A trained logistic regression, applied without scikit-learn.

    It gives posteriors under equal priors. `priors` has the classes' shares of its training.
    """

    features: dict[str, list[float]]  # each one's mean, its deviation, and a weight for each class
    biases: list[float]
    priors: list[float]

    def __post_init__(self) -> None:
        if self._table.shape[1:] != (2 + len(self.biases),) or len(self.priors) != len(self.biases):
            raise ValueError("the weights, biases and priors are not for the same classes")

    @staticmethod
    def load(path: str | Path) -> "Logistic":
        complaint = "this is no prosody model, or it is damaged"
        return read_record(Path(path), Logistic, FORMAT, ModelError, complaint)

    @staticmethod
    @functools.cache
    def shipped(name: str) -> "Logistic":
        return Logistic.load(MODELS / name)

    def posteriors(self, columns: Columns) -> np.ndarray:
        if unknown := self.features.keys() - columns.keys():
            raise ModelError(f"the model is for another task: it needs '{min(unknown)}'")
        means, deviations, weights = self._table[:, 0], self._table[:, 1], self._table[:, 2:]
        rows = np.array([columns[name] for name in self.features]).T
        scores = standardised(rows, means, deviations) @ weights + self.biases
        odds = np.exp(scores - scores.max(axis=1, keepdims=True))
        return odds / odds.sum(axis=1, keepdims=True)

    @functools.cached_property
    def _table(self) -> np.ndarray:
        return np.array([*self.features.values()])


def standardised(rows: np.ndarray, means: np.ndarray, deviations: np.ndarray) -> np.ndarray:
    return ((rows - means) / deviations).clip(-_FURTHEST, _FURTHEST)
