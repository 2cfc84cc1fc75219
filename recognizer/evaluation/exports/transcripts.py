"""Transcripts for NIST's sclite (trn, CTM and STM) and for Praat (TextGrids).

Each recording has a name that is safe in such files, and as a file's.
"""

import functools
import re
import unicodedata
from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from pathlib import Path

from recognizer.evaluation.edits import parse_alternations
from recognizer.evaluation.matching import Heard, has_transcript, kept_words
from recognizer.evaluation.normalising import spoken
from recognizer.evaluation.outcome import Outcome
from recognizer.evaluation.stored import Run
from recognizer.manifest import Utterance
from recognizer.results import Timing
from recognizer.runtime.files import create, draft_of, writing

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


def speaker_names() -> Callable[[Utterance], str]:
    """sclite takes the speaker from a trn file's id, up to its first hyphen or underscore."""
    name = functools.cache(Names(r"[\W_]+", ".").new)
    return lambda utterance: name(utterance.speaker or "all")


def identified(run: Run) -> Iterator[tuple[str, Outcome]]:
    identify = identifier()
    return ((identify(outcome.utterance), outcome) for outcome in run.outcomes())


def write_trn(run: Run, ref: Path, hyp: Path, whole: Path) -> None:
    with create(ref) as references, create(hyp) as answers, create(whole) as verbatim:
        for name, speaker, outcome in _scored(run):
            print(*_reference(outcome), f"({speaker}-{name})", file=references)
            print(*_words(outcome.answer), f"({speaker}-{name})", file=answers)
            print(*_words(outcome.verbatim), f"({speaker}-{name})", file=verbatim)


def write_ctm(run: Run, ref: Path, hyp: Path, whole: Path) -> None:
    """Write each recording as a file of its own, with one segment."""
    with create(ref) as references, create(hyp) as answers, create(whole) as verbatim:
        for name, speaker, outcome in _scored(run):
            end = outcome.result.end if outcome.result else 0
            # With a label there, a first word in angle brackets is not taken for one.
            print(name, 1, speaker, f"0.000 {end:.3f} <o>", *_reference(outcome), file=references)
            answer = kept_words(outcome.hypotheses[0]) if outcome.accepted else []
            for file, heard in ((answers, answer), (verbatim, outcome.heard)):
                # sclite loses its place at a file that the CTM lacks.
                for line in list(_timed_words(heard)) or [f"0.000 0.000 {_NO_WORD} 0.0000"]:
                    print(name, 1, line, file=file)


def _scored(run: Run) -> Iterator[tuple[str, str, Outcome]]:
    """Yield id, speaker and outcome of what the word error rate counts; of all, if it is none."""
    speaker = speaker_names()
    for name, outcome in identified(run):
        if has_transcript(outcome.utterance) or not run.summary["word_errors"]["length"]:
            yield name, speaker(outcome.utterance), outcome


def _timed_words(words: list[Heard]) -> Iterator[str]:
    """A word that is scored as several, such as `twenty-five`, shares its time among them.

    sclite takes words in order of time. So a correction that was said after the words that follow
    it stands in its place in the sentence, with no length.
    """
    for at, word in enumerate(words):
        latest = min((later.start for later in words[at + 1 :]), default=word.end)
        start, end, parts = min(word.start, latest), min(word.end, latest), _words(word.text)
        for index, part in enumerate(parts):
            length = (end - start) / len(parts)
            yield f"{start + index * length:.3f} {length:.3f} {part} {word.confidence:.4f}"


def _reference(outcome: Outcome) -> list[str]:
    if len(parts := parse_alternations(outcome.utterance.text or "")) == 1:
        return _words(parts[0])
    words = (word for part in parts for word in ([part] if part in {*"{/}"} else _words(part)))
    return re.sub("(?<=[{/]) (?=[/}])", f" {_NO_WORD} ", " ".join(words)).split()


def _words(text: str) -> list[str]:
    return ["＠" if word == _NO_WORD else word for word in spoken(text)]


def write_textgrids(run: Run, folder: Path) -> None:
    """Write each answer, with what it skipped or doubted."""
    folder.mkdir()
    for name, outcome in identified(run):
        if outcome.result is None:
            continue
        utterance, length = outcome.utterance, max(outcome.result.end, 0.001)
        answer = outcome.result.best or Timing((), ())
        tiers = {}
        if (best := outcome.result.best) and best.skipped:
            tiers["skipped"] = [
                (s.start, s.end, f"{s.kind}: {s.text or '…'}") for s in best.skipped
            ]
        if doubt := outcome.result.doubt:
            tiers["doubt"] = [(doubt.start, doubt.end, doubt.word)]
        write_timing(folder / f"{name}.TextGrid", utterance, length, answer, tiers)


def write_timing(
    path: Path, utterance: Utterance, length: float, timing: Timing, more: Tiers
) -> None:
    """Write words, phones, pauses, `more` and the reference. A stretch keeps its place."""
    pauses = [(pause.start, pause.end, "pause") for pause in timing.pauses]
    reference = [(0, length, utterance.text or "")]
    tiers = {**timing.tiers(), "pauses": pauses, **more, "reference": reference}
    offset = utterance.stretch[0] if utterance.stretch else 0
    moved = {
        tier: [(round(offset + a, 6), round(offset + b, 6), label) for a, b, label in intervals]
        for tier, intervals in tiers.items()
    }
    write_textgrid(path, round(offset + length, 6), moved)


def write_textgrid(path: Path, end: float, tiers: Tiers) -> None:
    """Write interval tiers over a recording of `end` seconds. Praat allows no empty interval."""
    from praatio import textgrid  # slow to load

    grid = textgrid.Textgrid(0, end)
    for name, intervals in tiers.items():
        # A last frame may reach past the last sample.
        clipped = [(a, min(b, end), label) for a, b, label in intervals if a < min(b, end)]
        grid.addTier(textgrid.IntervalTier(name, clipped, 0, end))
    with writing(path, "the TextGrid"), draft_of(path) as draft:
        grid.save(str(draft), "long_textgrid", includeBlankSpaces=True)
