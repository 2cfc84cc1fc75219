"""Candidates: paths that are aligned with the speech, and read as the sentence that was meant."""

import itertools
import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from recognizer.acoustic.hmms import Hmms
from recognizer.acoustic.model import Model
from recognizer.grammar import Pause, Tree, Word
from recognizer.grammar.model import TEXT
from recognizer.predictor.derivations import Terminals
from recognizer.predictor.roles import PAUSE, Role
from recognizer.pronunciation.phonemes import SILENT_TOKENS
from recognizer.results import Scores, TimedWord
from recognizer.search.alignment import Alignment, Slot, align
from recognizer.search.backward import Path
from recognizer.search.pauses import Frames, speech_gain

_CLEAR_FILLER = 0.2  # seconds. A shorter one may be a part of the word beside it.


@dataclass(frozen=True)
class Candidate:
    """A sentence that a rescorer may judge, by its `words` and its `score`.

    `spoken` has a TimedWord for each step of the path, gaps and asides too. `kept` says which of
    those are the sentence's words, in its order.
    """

    path: Path
    alignment: Alignment  # the outer silences and the steps between them are its slots
    spoken: Sequence[TimedWord]
    kept: Sequence[int]
    leaves: Terminals
    scores: Scores
    also: tuple[str, ...] = ()
    tree: Tree | None = None  # where prosody or a free text has chosen one
    prosody: Mapping[str, float] = field(default_factory=dict)
    repeated: Sequence[int] = ()  # the steps that a repair gives up, only to say them again
    free: Sequence[int] = ()  # the kept steps that are words of a free text
    texts: Sequence[Sequence[int]] = ()  # the steps of each free text, kept or given up

    @property
    def words(self) -> tuple[TimedWord, ...]:
        return tuple(self.spoken[step] for step in self.kept)

    @property
    def score(self) -> float:
        return self.scores.total

    def has(self, *roles: Role) -> bool:
        return any(step.entry.role in roles for step in self.path.steps)

    def voiced(self, fillers: bool = True) -> list[int]:
        """Return the steps that are words or parts of words, and if wanted the clear fillers."""
        entries = [step.entry for step in self.path.steps]

        def is_clear(step: int) -> bool:
            is_long = self.spoken[step].end - self.spoken[step].start >= _CLEAR_FILLER
            return is_long or not any(e.is_speech for e in entries[max(0, step - 1) : step + 2])

        filled = [fillers and each.role is Role.FILLER for each in entries]
        return [
            n for n, each in enumerate(entries) if each.is_speech or (filled[n] and is_clear(n))
        ]

    def rescored(self, amount: float) -> "Candidate":
        """Return this with an amount added to the `rescoring` part of its score."""
        return self.adding(rescoring=amount)

    def adding(self, **amounts: float) -> "Candidate":
        sums = {part: getattr(self.scores, part) + amount for part, amount in amounts.items()}
        return replace(self, scores=replace(self.scores, **sums))


def aligned(path: Path, frames: Frames, model: Model, hmms: Hmms) -> Candidate:
    """Time the phonemes within a path's steps, and keep all of its words."""
    steps, entries = path.steps, [step.entry for step in path.steps]
    silence = Slot([model.units((PAUSE,)), ()])
    opening = silence._replace(end=steps[0].start) if steps else silence
    slots = (Slot([model.units(s.entry.phonemes)], None, s.start, s.end) for s in steps)
    alignment = align(hmms, frames.emissions, [opening, *slots, silence], math.inf)
    assert alignment is not None, "the search found this path"
    spoken = timed_slots(alignment, ["", *(e.word for e in entries), ""], frames.times, model)[1:-1]
    for n, (entry, _, _, start, end, *_) in enumerate(steps):
        if entry.word == TEXT:  # It scores as well as a pause in one, and takes those beside it in.
            gain = speech_gain(frames.emissions[start:end], model.scorer.frame_seconds)
            heard = start + np.flatnonzero(gain)
            first, last = frames.times[[heard[0], heard[-1] + 1] if len(heard) else [start, end]]
            spoken[n] = replace(spoken[n], start=first, end=last)
    sentence = [entry for entry in entries if entry.role in (Role.WORD, Role.PAUSE)]
    leaves = [Word(entry.word) if entry.role is Role.WORD else Pause() for entry in sentence]
    kept = [step for step, entry in enumerate(entries) if entry.role is Role.WORD]
    free = (Role.WORD, Role.PAUSE)
    pause = float(sum(step.weight for step in path.steps if step.entry.role not in free))
    scores = Scores(path.acoustic, path.weight - pause, pause)
    return Candidate(path, alignment, spoken, kept, leaves, scores)


def timed_slots(
    alignment: Alignment, labels: Sequence[str], times: np.ndarray, model: Model
) -> list[TimedWord]:
    """Return each slot of an alignment with its label, its phonemes and their times."""
    begins = np.flatnonzero(np.diff(alignment.segment, prepend=-1))
    phones = tuple(model.phonemes[unit] for unit in alignment.unit[begins].tolist())
    at = tuple(np.append(times[begins], times[-1]).round(3).tolist())
    bounds = np.searchsorted(alignment.slot[begins], np.arange(len(labels) + 1)).tolist()
    timed = []
    for label, (a, b) in zip(labels, itertools.pairwise(bounds), strict=True):
        own = [n for n in range(a, b) if phones[n] not in SILENT_TOKENS]
        said, starts = tuple(phones[n] for n in own), tuple(at[n] for n in own)
        timed.append(TimedWord(label, at[a], at[b], said, phone_starts=starts))
    return timed
