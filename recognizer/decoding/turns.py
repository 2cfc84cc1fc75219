"""Turns: a recording of any length, divided into its sentences and the speech between them.

Phrases are held until `division` has settled where their turns end.
"""

from collections.abc import Iterable, Iterator
from dataclasses import replace

from recognizer.audio import RATE, Track
from recognizer.decoding.decoder import Decoder
from recognizer.decoding.division import DIVIDING, WINDOW, Part, decoded_part, divided, spotted
from recognizer.decoding.hearing import Hearing, PhraseScorer, ScoredPhrase
from recognizer.decoding.phrases import PhraseDetector
from recognizer.results import Result

# In seconds:
_DIVIDING_LATER = 1.5  # of pause, to divide what could be one sentence or two
_LATER = 60.0  # into the recording, from when that holds
_UNSETTLED = 10.0  # at the end of the held phrases, where what comes next may yet change a cut
LONGEST_TURN = 120.0  # of phrases


class Turns:
    """Holds scored phrases, and divides them into turns, in bounded memory.

    Together the turns cover the recording. With the option `spot` they are just its sentences.
    `live` audio has one limit on a pause in a turn, however long it has gone on.
    """

    def __init__(self, decoder: Decoder, live: bool = False) -> None:
        self.decoder, self._live = decoder, live
        self.held = Hearing([], 0, 0, decoder.model)
        self._due = WINDOW

    def take(self, phrases: Iterable[ScoredPhrase]) -> list[Part]:
        """Return the turns that are settled once these phrases are heard."""
        parts = []
        for phrase in phrases:
            self.held = replace(self.held, phrases=[*self.held.phrases, phrase], end=phrase.end)
            if self.held.phrase_seconds >= self._due:
                parts += self._settle()
        return parts

    def parts(self, end: int | None = None) -> list[Part]:
        """Return the turns that are held, as they would be if the recording had `end` samples."""
        held = replace(self.held, end=end or self.held.end)
        if self.decoder.options.spot:
            return spotted(self.decoder, held)
        later = held.end > _LATER * RATE and not self._live
        return divided(self.decoder, held, _DIVIDING_LATER if later else DIVIDING)

    def release(self, sample: int) -> None:
        """Let go of what lies before a sample."""
        self.held = self.held.between(max(sample, self.held.first), self.held.end)
        self._due = self.held.phrase_seconds + WINDOW

    def as_asked(self, results: Iterable[Result]) -> list[Result]:
        """Apply the options `reject` and `spot`."""
        lenient = map(self.decoder.as_asked, results)
        return [result for result in lenient if result.accepted or not self.decoder.options.spot]

    def _settle(self) -> list[Part]:
        held, spot = self.held, self.decoder.options.spot
        latest = _sample_before_end(held, _UNSETTLED)
        parts = [part for part in self.parts() if part.hearing.end <= latest]
        if not (parts or spot) and held.phrase_seconds >= LONGEST_TURN - WINDOW:
            parts = [
                decoded_part(self.decoder, held, held.first, _longest_pause(self.decoder, held))
            ]
        passed = latest - round(WINDOW * RATE) if spot else held.first
        self.release(max([passed, *(part.hearing.end for part in parts)]))
        return parts


def turns_of_tracks(decoder: Decoder, tracks: Iterable[Track]) -> Iterator[Result]:
    for track in tracks:
        detector = PhraseDetector()
        phrases = map(PhraseScorer(decoder.model).score, detector.phrases(track.blocks()))
        for result in _turns(decoder, phrases, detector):
            yield replace(result, channel=track.channel)


def turns_of_hearing(decoder: Decoder, hearing: Hearing) -> Iterator[Result]:
    return _turns(decoder, hearing.phrases, hearing)


def _turns(
    decoder: Decoder, phrases: Iterable[ScoredPhrase], source: Hearing | PhraseDetector
) -> Iterator[Result]:
    turns = Turns(decoder)
    for phrase in phrases:
        yield from turns.as_asked(part.result for part in turns.take([phrase]))
    yield from turns.as_asked(part.result for part in turns.parts(source.end))


def _longest_pause(decoder: Decoder, hearing: Hearing) -> int:
    """Return a sample in the longest pause of the second half."""
    frames = decoder.frames(hearing)
    half = len(frames.paused) // 2
    frame = half + int(frames.paused[half:-1].argmax())
    return round((frames.times[frame + 1] - frames.paused[frame] / 2) * RATE)


def _sample_before_end(hearing: Hearing, seconds: float) -> int:
    """Return the sample after which there are so many seconds of phrases."""
    left = round(seconds * RATE)
    for first, samples, *_ in reversed(hearing.phrases):
        if (left := left - len(samples)) <= 0:
            return first - left
    return hearing.first
