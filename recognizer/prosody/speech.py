"""An aligned utterance, normalised for its speaker: what boundaries and prominence are read from.

A file's result depends on that file alone, so the utterance itself stands for the speaker.
"""

import itertools
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from recognizer.prosody.contour import FRAME_SECONDS, Contour
from recognizer.results import TimedWord
from recognizer.runtime.shipped import read_table

# Vowels' names begin with these in ARPAbet, in romaji, and in most phone sets made from IPA.
_VOWEL_LETTERS = frozenset("aeiou@æøœɐɑɒɔəɘɚɛɜɝɤɨɪɯɵʉʊʌʏ")

MODELS = Path(__file__).parent / "models"
DURATIONS_FILE = "durations.json"

Durations = Mapping[str, Sequence[float]]  # each phone's mean and deviation, in log seconds

_LONGEST_PAUSE = 1.0  # a longer one says no more
_ENERGY_RANGE = 40  # decibels; anything fainter depends on the room
_PITCH_RANGE = 12  # semitones either way; anything further is creak or an error
_USUAL_RATE_PHONES = 5  # so that a short utterance's lengthening isn't all put down to its rate


def is_vowel(phone: str) -> bool:
    return phone[:1].lower() in _VOWEL_LETTERS


def shipped_durations(language: str) -> Durations:
    """Return a language's table, or else one that knows only vowels and consonants."""
    tables = read_table(MODELS / DURATIONS_FILE)["languages"]
    return tables.get(language) or {kind: tables["en"][kind] for kind in ("<vowel>", "<consonant>")}


def phone_kind(phone: str) -> str:
    return "<vowel>" if is_vowel(phone) else "<consonant>"


@dataclass(frozen=True, eq=False)
class Speech:
    """Contours, phones, syllables and words, on a time axis from which the pauses are cut out.

    Each `edges` array has the frame at which each unit starts, and then the number of frames.
    """

    pitch: np.ndarray  # semitones from the median, interpolated where unvoiced
    voiced: np.ndarray
    energy: np.ndarray  # decibels from the level of loud vowels
    phone_edges: np.ndarray
    usual: np.ndarray  # the mean and the deviation of each phone's log duration
    lengthening: np.ndarray  # deviations by which each phone outlasts the usual, at this rate
    syllable_phones: np.ndarray  # each syllable's first phone, and then the number of phones
    nuclei: np.ndarray
    word_syllables: np.ndarray  # each word's first syllable, and then the number of syllables
    pauses: np.ndarray  # seconds after each word; the longest after the last

    @classmethod
    def of(cls, contour: Contour, words: Sequence[TimedWord], durations: Durations) -> "Speech":
        frames, lengths = _phone_frames(words)
        frames = frames.clip(0, len(contour.energy) - 1)
        pitch, energy = contour.pitch[frames], contour.energy[frames]
        phones = [phone for word in words for phone in word.phones]
        usual = np.array([durations.get(p) or durations[phone_kind(p)] for p in phones]).T
        gaps = np.subtract([w.start for w in words[1:]], [w.end for w in words[:-1]])
        return cls(
            _relative_pitch(pitch),
            ~np.isnan(pitch),
            np.maximum(energy - np.percentile(energy, 90), -_ENERGY_RANGE),
            np.cumsum([0, *lengths]),
            usual,
            _lengthening(lengths * FRAME_SECONDS, *usual),
            *syllabify(word.phones for word in words),
            np.append(gaps, _LONGEST_PAUSE).clip(0, _LONGEST_PAUSE),
        )

    @property
    def syllable_edges(self) -> np.ndarray:
        return self.phone_edges[self.syllable_phones]

    @property
    def word_edges(self) -> np.ndarray:
        return self.syllable_edges[self.word_syllables]

    def mean_lengthening(self, first_phones: np.ndarray) -> np.ndarray:
        """Average over the stretches of phones that these edges bound."""
        return np.add.reduceat(self.lengthening, first_phones[:-1]) / np.diff(first_phones)


def _phone_frames(words: Sequence[TimedWord]) -> tuple[np.ndarray, np.ndarray]:
    """Return the frames of all the phones in a row, and how many each has: one at least."""
    starts, ends = [], []
    for word in words:
        times = word.phone_starts or np.linspace(word.start, word.end, len(word.phones) + 1)[:-1]
        starts += [*times]
        ends += [*times[1:], word.end]
    first, end = np.rint(np.array([starts, ends]) / FRAME_SECONDS).astype(int)
    lengths = np.maximum(end - first, 1)
    skipped = first - (np.cumsum(lengths) - lengths)
    return np.arange(lengths.sum()) + np.repeat(skipped, lengths), lengths


def _relative_pitch(pitch: np.ndarray) -> np.ndarray:
    voiced = np.flatnonzero(~np.isnan(pitch))
    if not len(voiced):
        return np.zeros(len(pitch))
    relative = (pitch[voiced] - np.median(pitch[voiced])).clip(-_PITCH_RANGE, _PITCH_RANGE)
    return np.interp(np.arange(len(pitch)), voiced, relative)


def _lengthening(seconds: np.ndarray, means: np.ndarray, deviations: np.ndarray) -> np.ndarray:
    excess = np.log(seconds) - means
    slowness = excess.sum() / (len(excess) + _USUAL_RATE_PHONES)
    return (excess - slowness) / deviations


def syllabify(words: Iterable[Sequence[str]]) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Return `syllable_phones`, `nuclei` and `word_syllables`, as `Speech` has them.

    Each vowel has a syllable, and a word without any, such as `N` or `hmm`, has one. Of the
    consonants between two vowels, the later half begins the second syllable.
    """
    edges, nuclei, word_syllables = [0], list[int](), [0]
    for phones in words:
        first = edges[-1]
        vowels = [at for at, phone in enumerate(phones, first) if is_vowel(phone)]
        edges += [(left + right + 1) // 2 for left, right in itertools.pairwise(vowels)]
        edges.append(first + len(phones))
        nuclei += vowels or [first + len(phones) // 2]
        word_syllables.append(len(nuclei))
    return np.array(edges), np.array(nuclei), np.array(word_syllables)
