"""Prosodic features of words, and of the boundaries between them, as named columns."""

import numpy as np

from recognizer.prosody.contour import FRAME_SECONDS
from recognizer.prosody.spans import Spans
from recognizer.prosody.speech import Speech

Columns = dict[str, np.ndarray]

_SHORTEST_PAUSE = 0.02
_LEAST_SONORITY = 0.001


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
    pitch, energy = (Spans(c, *np.sort([boundary, two], 0)) for c in (speech.pitch, speech.energy))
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
        "pitch slope over 4": Spans(speech.pitch, *np.sort([boundary, four], 0)).slope,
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
        word = Spans(contour, edges[:-1], edges[1:])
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
        "voicing": Spans(speech.voiced, edges[:-1], edges[1:]).mean,
        "log sonority": np.log(mass),
        "sonorous pitch": np.add.reduceat(sonority * speech.pitch, edges[:-1]) / mass,
        "pitch slope": Spans(speech.pitch, edges[:-1], edges[1:]).slope,
    }


def in_context(columns: Columns) -> Columns:
    """Add the words before and after. At an edge of the utterance, a word stands in for those."""
    places = np.arange(len(columns["duration"]))
    wider = {**columns, "is first": places == 0, "is last": places == places[-1]}
    for prefix, step in (("previous", -1), ("next", 1)):
        neighbours = (places + step).clip(0, places[-1])
        wider |= prefixed(prefix, {name: column[neighbours] for name, column in columns.items()})
    return wider


def prefixed(prefix: str, columns: Columns) -> Columns:
    return {f"{prefix} {name}": column for name, column in columns.items()}
