"""Phrases, scored once by an acoustic model."""

import copy
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

import numpy as np

from recognizer.acoustic.hybrid import Memory
from recognizer.acoustic.model import Model
from recognizer.audio import RATE
from recognizer.decoding.phrases import Phrase, phrases_of
from recognizer.search.pauses import Stretch, speech_gain

_CONTEXT_SECONDS, _MEMORY_SECONDS = 0.6, 8.0
_FAINTER, _SOFTEST = 2.0, 16.0  # decibels below recent speech
_CLEAR, _CLEAR_EACH = 20.0, 1.0  # what clear speech gains over a pause, in all and in each frame


class ScoredPhrase(NamedTuple):
    """A phrase's first sample, its samples, and each frame's log likelihoods and level.

    `memories` are for the second pass.
    """

    first: int
    samples: np.ndarray
    scores: np.ndarray
    levels: np.ndarray
    memories: Sequence[Memory] = ()

    @property
    def end(self) -> int:
        return self.first + len(self.samples)


class PhraseScorer:
    """Scores a recording's phrases in order.

    A scorer brings whatever it hears to one level, and so would take a faint noise or a distant
    voice for the speaker. A phrase that is fainter than recent speech is therefore heard after
    that speech's loudest moment. That would hide a soft "no, wait", so one that comes out of quiet
    is first heard alone, and taken so if it is clearly speech.
    """

    def __init__(self, model: Model) -> None:
        self._model, self._hop = model, round(model.scorer.frame_seconds * RATE)
        self._context, self._level, self._until = np.empty(0, np.float32), -np.inf, 0
        self._end = 0  # of the last phrase

    def score(self, phrase: Phrase) -> ScoredPhrase:
        phrase = phrase._replace(samples=phrase.samples - phrase.samples.mean())
        levels = phrase.levels(max(1, len(phrase.samples) // self._hop))
        below = self._level - levels.max() if phrase.first < self._until else -np.inf
        is_apart, self._end = phrase.first > self._end, phrase.end
        scores, first = None, phrase.first
        if below <= _FAINTER or (below <= _SOFTEST and is_apart):
            scores, memories = self._model.hear(phrase.samples)
            gain = speech_gain(self._model.emissions(scores), self._model.scorer.frame_seconds)
            if below <= _FAINTER and gain.any():
                self._remember(phrase, levels)
            elif gain.any() and not (gain.sum() > _CLEAR and gain[gain > 0].mean() > _CLEAR_EACH):
                scores = None
        if scores is None:
            heard, memories = self._model.hear(np.concatenate([self._context, phrase.samples]))
            scores, first = heard[len(self._context) // self._hop :], first - len(self._context)
        memories = [memory.shifted(first) for memory in memories]
        return ScoredPhrase(*phrase, scores, np.resize(levels, len(scores)), memories)

    def preview(self, phrase: Phrase) -> ScoredPhrase:
        """Score a phrase that is still under way, and remember nothing of it."""
        return copy.copy(self).score(phrase)

    def _remember(self, phrase: Phrase, levels: np.ndarray) -> None:
        frames = min(len(levels), round(_CONTEXT_SECONDS * RATE / self._hop))
        first = int(np.convolve(levels, np.ones(frames), "valid").argmax()) * self._hop
        loudest = phrase.samples[first : first + frames * self._hop]
        fading = np.minimum(1, np.linspace(8, 0, len(loudest), dtype=np.float32))
        self._context, self._level = loudest * fading, levels.max()
        self._until = phrase.end + round(_MEMORY_SECONDS * RATE)


@dataclass(frozen=True, eq=False)
class Hearing:
    """The scored phrases of the samples from `first` up to `end` of a recording."""

    phrases: Sequence[ScoredPhrase]
    first: int
    end: int
    model: Model = field(repr=False)
    name: str = ""  # what a message about it begins with
    recording: np.ndarray | None = field(default=None, repr=False)  # all of it, where it is held

    @classmethod
    def of(cls, samples: np.ndarray, model: Model, name: str = "") -> "Hearing":
        phrases = list(map(PhraseScorer(model).score, phrases_of([samples])))
        return cls(phrases, 0, len(samples), model, name, samples)

    @classmethod
    def of_phrases(cls, phrases: Sequence[ScoredPhrase], model: Model) -> "Hearing":
        """Hold the phrases alone, which are all that a stream keeps of a recording."""
        return cls(phrases, *((phrases[0].first, phrases[-1].end) if phrases else (0, 0)), model)

    @cached_property
    def samples(self) -> np.ndarray:
        """The samples at 16 kHz. Unless the recording is held, those between phrases are zero."""
        if self.recording is not None:
            return self.recording[self.first : self.end]
        samples = np.zeros(self.end - self.first, np.float32)
        for first, own, *_ in self.phrases:
            samples[first - self.first :][: len(own)] = own
        return samples

    @property
    def phrase_seconds(self) -> float:
        return sum(len(phrase.samples) for phrase in self.phrases) / RATE

    def stretches(self) -> list[Stretch]:
        return [Stretch(each.first / RATE, each.scores, each.levels) for each in self.phrases]

    def memories(self) -> list[Memory]:
        """Return the second pass's memories. Each speaks only for what its phrase has of it."""
        return [
            memory._replace(start=max(memory.start, each.first), end=min(memory.end, each.end))
            for each in self.phrases
            for memory in each.memories
            if memory.start < each.end and each.first < memory.end
        ]

    def between(self, first: int, end: int) -> "Hearing":
        """Return the phrases between two samples. A phrase is cut between two frames."""
        hop, parts = round(self.model.scorer.frame_seconds * RATE), []
        for phrase in self.phrases:
            start, samples, scores, levels, memories = phrase
            a, b = np.clip([-((start - first) // hop), (end - start) // hop], 0, len(scores))
            if first <= start and phrase.end <= end:
                parts.append(phrase)
            elif a < b and first < phrase.end:
                first_sample, own = int(start + a * hop), samples[a * hop : b * hop]
                parts.append(ScoredPhrase(first_sample, own, scores[a:b], levels[a:b], memories))
        return Hearing.of_phrases(parts, self.model)

    def joint(self, earliest: float, latest: float) -> float:
        """Return where to cut a pause between two times: at a phrase's end, or in its middle."""
        ends = (phrase.end / RATE for phrase in self.phrases)
        return next((end for end in ends if earliest <= end <= latest), (earliest + latest) / 2)
