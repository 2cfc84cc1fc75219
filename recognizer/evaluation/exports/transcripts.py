"""Transcripts for NIST's sclite (trn, CTM and STM) and for Praat (TextGrids).

Each recording has a name that is safe in such files, and as a file's.
"""

import functools
import math
import re
import unicodedata
from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from recognizer.evaluation.edits import parse_alternations
from recognizer.evaluation.matching import has_transcript
from recognizer.evaluation.normalising import spoken
from recognizer.evaluation.outcome import Outcome
from recognizer.evaluation.stored import Run
from recognizer.manifest import Utterance
from recognizer.results import TimedWord, Timing
from recognizer.runtime.files import save_text

_LONGEST_NAME = 60  # characters, of up to four bytes each

_NO_WORD = "@"

Tiers = Mapping[str, Sequence[tuple[float, float, str]]]


class Names:
    """Hands out names that differ, even where case is ignored."""

    def __init__(self, unsafe: str, joint: str) -> None:
        self._unsafe, self._joint = re.compile(unsafe), joint
        self._taken: Counter[str] = Counter()

    def new(self, wanted: str) -> str:
        safe = self._unsafe.sub(self._joint, unicodedata.normalize("NFC", wanted))
        name = stem = safe.strip(".-")[-_LONGEST_NAME:] or "unnamed"
        while name.casefold() in self._taken:
            self._taken[stem.casefold()] += 1
            name = f"{stem}{self._joint}{self._taken[stem.casefold()]}"
        self._taken[name.casefold()] = 1
        return name


def identifier() -> Callable[[Utterance], str]:
    """Return a function that gives each recording its own id: Kaldi's, or else its file's stem."""
    names = Names(r"[^\w.-]+", "-")
    return lambda utterance: names.new(utterance.id or utterance.audio.stem)


def identities() -> Callable[[Utterance], tuple[str, str]]:
    """Likewise, with its speaker. sclite reads a speaker up to the first hyphen or underscore."""
    identify, speaker = identifier(), functools.cache(Names(r"[\W_]+", ".").new)
    return lambda utterance: (identify(utterance), speaker(utterance.speaker or "all"))


@dataclass(frozen=True, eq=False)
class Identified:
    """A recording of a run. Each format makes a text of it for each of its files, or none."""

    run: Run
    number: int
    outcome: Outcome
    id: str
    speaker: str

    @property
    def is_scored(self) -> bool:
        """Whether the word error rate counts it, or else counts none."""
        counted = self.run.summary["word_errors"]["length"]
        return has_transcript(self.outcome.utterance) or not counted


def identified(run: Run) -> Iterator[Identified]:
    names, outcomes = identities(), enumerate(run.outcomes())
    return (Identified(run, n, outcome, *names(outcome.utterance)) for n, outcome in outcomes)


def trn_texts(each: Identified) -> Iterator[str]:
    if each.is_scored:
        outcome = each.outcome
        for words in _reference(outcome), _words(outcome.answer), _words(outcome.verbatim):
            yield " ".join([*words, f"({each.speaker}-{each.id})\n"])


def ctm_texts(each: Identified) -> Iterator[str]:
    """To sclite each recording is a file of its own, with one segment."""
    if each.is_scored:
        outcome, end = each.outcome, each.outcome.result.end if each.outcome.result else 0
        # With a label there, a first word in angle brackets is not taken for one.
        segment = f"{each.id} 1 {each.speaker} 0.000 {end:.3f} <o>"
        yield " ".join([segment, *_reference(outcome)]) + "\n"
        kept, heard = list(outcome.hypotheses[0].words if outcome.accepted else ()), outcome.heard
        yield (text := _timed_words(each.id, kept))
        yield text if heard == kept else _timed_words(each.id, heard)


def _timed_words(name: str, words: Sequence[TimedWord]) -> str:
    """A word that is scored as several, such as `twenty-five`, shares its time among them.

    sclite takes words in order of time. So a correction that was said after the words that follow
    it stands in its place in the sentence, with no length.
    """
    lines, latest = [], math.inf
    for word in reversed(words):
        start, end, parts = min(word.start, latest), min(word.end, latest), _words(word.word)
        for index, part in reversed(list(enumerate(parts))):
            length = (end - start) / len(parts)
            times = f"{start + index * length:.3f} {length:.3f}"
            lines.append(f"{name} 1 {times} {part} {word.confidence or 0:.4f}\n")
        latest = start
    # sclite loses its place at a file that the CTM lacks.
    return "".join(reversed(lines)) or f"{name} 1 0.000 0.000 {_NO_WORD} 0.0000\n"


def _reference(outcome: Outcome) -> list[str]:
    if len(parts := parse_alternations(outcome.utterance.text or "")) == 1:
        return _words(parts[0])
    words = (word for part in parts for word in ([part] if part in {*"{/}"} else _words(part)))
    return re.sub("(?<=[{/]) (?=[/}])", f" {_NO_WORD} ", " ".join(words)).split()


def _words(text: str) -> list[str]:
    return ["＠" if word == _NO_WORD else word for word in spoken(text)]


def textgrid_texts(each: Identified) -> Iterator[str]:
    """Time the answer, with what it skipped or doubted."""
    if result := each.outcome.result:
        best, length, tiers = result.best, max(result.end, 0.001), {}
        if skipped := best and best.skipped:
            tiers["skipped"] = [(s.start, s.end, f"{s.kind}: {s.text or '…'}") for s in skipped]
        if doubt := result.doubt:
            tiers["doubt"] = [(doubt.start, doubt.end, doubt.word)]
        yield _textgrid(*_placed(each.outcome.utterance, length, best or Timing((), ()), tiers))


def write_timing(path: Path, said: Utterance, length: float, timing: Timing, more: Tiers) -> None:
    write_textgrid(path, *_placed(said, length, timing, more))


def write_textgrid(path: Path, end: float, tiers: Tiers) -> None:
    save_text(path, _textgrid(end, tiers), "the TextGrid")


def _placed(said: Utterance, length: float, timing: Timing, more: Tiers) -> tuple[float, Tiers]:
    """Return the end, and words, phones, pauses, `more` and the text. A stretch keeps its place."""
    pauses = [(pause.start, pause.end, "pause") for pause in timing.pauses]
    tiers = timing.tiers() | {"pauses": pauses, **more, "reference": [(0, length, said.text or "")]}
    offset = said.stretch[0] if said.stretch else 0
    return round(offset + length, 6), {
        tier: [(round(offset + a, 6), round(offset + b, 6), label) for a, b, label in intervals]
        for tier, intervals in tiers.items()
    }


def _textgrid(end: float, tiers: Tiers) -> str:
    """Lay interval tiers over a recording of `end` seconds. Praat allows no empty interval."""
    from praatio.utilities.textgrid_io import getTextgridAsStr  # slow to load

    span, listed = {"xmin": 0, "xmax": float(end)}, []
    for name, intervals in tiers.items():
        # A last frame may reach past the last sample.
        clipped = ((float(a), float(min(b, end)), label.strip()) for a, b, label in intervals)
        entries = [entry for entry in clipped if entry[0] < entry[1]]
        listed.append({"class": "IntervalTier", "name": name, "entries": entries, **span})
    return getTextgridAsStr({"tiers": listed, **span}, "long_textgrid", includeBlankSpaces=True)
