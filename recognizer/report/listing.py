"""A run's recordings, as the page's script reads them.

The browser unpacks a row for every recording when it opens, and the N-best lists a batch at a
time, when one is asked for. All of it is gzipped JSON in base64, which no text can break out of.

The audio is MP3: every browser plays it, and it encodes seven times as fast as Opus, for half as
many bytes again. The spectrogram is not stored, but computed from it in the browser.
"""

import base64
import gzip
import io
import itertools
import json
import os
from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from typing import Any, NamedTuple

import soundfile

from recognizer.audio import RATE
from recognizer.errors import AudioError
from recognizer.evaluation.edits import Pair
from recognizer.evaluation.matching import slot_errors
from recognizer.evaluation.measures import Tally, finest_causes, summarise
from recognizer.evaluation.normalising import characters, spoken
from recognizer.evaluation.outcome import Outcome
from recognizer.evaluation.stored import Run, file_checksum
from recognizer.manifest import Utterance
from recognizer.report.tradeoff import Tradeoff
from recognizer.results import Hypothesis
from recognizer.runtime.progress import track

AUDIO_MEGABYTES = 12  # which leaves a page small enough to mail
MOST_FAILURE_MEGABYTES = 150  # past which a browser is slow to open it
_LONGEST_MINUTES = 5
_COMPRESSION = 0.9  # about 27 kbit/s, and faithful up to 7 kHz

BATCH = 100
CONFUSIONS = 30


class Clip(NamedTuple):
    """A recording in base64, or why it can't be had."""

    number: int
    content: str
    problem: str = ""


class Clips:
    """The recordings of some runs. One that several runs share is there once."""

    def __init__(self) -> None:
        self._numbers: dict[tuple[object, str | None], int] = {}
        self._sources: dict[int, tuple[Utterance, str | None]] = {}
        self._failed: set[int] = set()

    def number(self, outcome: Outcome) -> int:
        utterance = outcome.utterance
        key = utterance.source, outcome.checksum
        number = self._numbers.setdefault(key, len(self._numbers))
        self._sources[number] = utterance, outcome.checksum
        if not outcome.correct:
            self._failed.add(number)
        return number

    def encoded(self, megabytes: float) -> Iterator[Clip]:
        """Yield the failures' clips, and then the others while there is room."""
        size = 0
        order = sorted(self._sources, key=lambda number: number not in self._failed)
        for number in track(order, "Embedding audio", len(order)):
            room = max(megabytes, MOST_FAILURE_MEGABYTES * (number in self._failed))
            if size < room * 1e6:
                clip = _clip(number, *self._sources[number])
                size += len(clip.content)
                yield clip


def _clip(number: int, utterance: Utterance, checksum: str | None) -> Clip:
    try:
        samples = utterance.samples(_LONGEST_MINUTES * 60)
    except AudioError:
        why = f"The file couldn't be read as sound, or lasts over {_LONGEST_MINUTES} minutes."
        return Clip(number, "", why)
    if checksum and checksum != file_checksum(utterance.audio):
        return Clip(number, "", "The file was changed after the run.")
    # A faint recording should be audible too.
    louder = samples * (0.9 / max(float(abs(samples).max()), 1e-3))
    encoded = io.BytesIO()
    soundfile.write(
        encoded, louder, RATE, format="MP3", compression_level=_COMPRESSION, bitrate_mode="VARIABLE"
    )
    return Clip(number, base64.b64encode(encoded.getvalue()).decode())


class Listing:
    """A run's packed rows and batches, its tallies, its causes, its confusions and its trade-off.

    Its measures are counted afresh, since a stored summary's are rounded already.
    """

    def __init__(self, run: Run, clips: Clips) -> None:
        options, self.tradeoff = run.settings.options, None
        if "threshold" in options:  # Lists that came as texts have none.
            # In runs of releases up to 0.3.0, which had no second pass, it was for the match.
            tested = "confidence" if "second_pass" in options else "match"
            self.tradeoff = Tradeoff(options["threshold"], tested, options.get("reject", True))
        self.tallies: list[Tally] = []
        self.batches: list[str] = []
        rows: list[dict[str, Any]] = []
        outcomes = run.outcomes()
        while batch := list(itertools.islice(outcomes, BATCH)):
            self.batches.append(packed([_details(outcome) for outcome in batch]))
            for outcome in batch:
                rows.append(_row(outcome) | {"clip": clips.number(outcome)})
                self.tallies.append(Tally(outcome))
                if self.tradeoff:
                    self.tradeoff.add(outcome)
        self.run = replace(run, summary=summarise(self.tallies, run.settings.n_best))
        self.causes = finest_causes(self.run.summary)
        _drop_shared_folder(rows)
        confused = Counter((a, b) for row in rows for a, b in row["pairs"] if a != b)
        self.confusions = confused.most_common(CONFUSIONS)
        timed = bool(run.settings.decoding)
        language = run.settings.language
        self.rows = packed({"rows": rows, "batch": BATCH, "timed": timed, "language": language})


def _drop_shared_folder(rows: list[dict[str, Any]]) -> None:
    """The folder that all recordings share tells nothing, and may be private."""
    names = [row["name"].replace("\\", "/") for row in rows]
    shared = os.path.commonprefix(names).rfind("/") + 1  # noqa: RUF071 (cut back to a folder)
    for row in rows:
        row["name"] = row["name"][shared:]


def _row(outcome: Outcome) -> dict[str, Any]:
    utterance, result = outcome.utterance, outcome.result
    words = outcome.alignment(split=characters if outcome.division() < 0 else spoken)
    slots = _slot_errors(outcome)
    errors = sum(said != heard for said, heard in words or slots)
    return {
        "name": utterance.name,
        "speaker": utterance.speaker or "",
        "reference": _reference(outcome),
        "first": outcome.hypotheses[0].text if outcome.hypotheses else "",
        "meant": outcome.meant,
        "accepted": outcome.accepted,
        "reason": result and result.reason,
        "skipped": sorted({each.kind for h in outcome.hypotheses[:1] for each in h.skipped}),
        "rank": outcome.rank,
        "cause": outcome.finest_cause,
        "errors": errors if words or outcome.accepted else None,
        "confidence": outcome.hypotheses[0].confidence if outcome.hypotheses else None,
        "seconds": result and round(result.end - result.start, 2),
        # A rejection confuses nothing, and nor does another spelling of the right sound.
        "pairs": (words or slots) if outcome.accepted and not outcome.correct else [],
        "ofSlots": not words,
    }


def _reference(outcome: Outcome) -> str:
    utterance = outcome.utterance
    slots = "; ".join(slot for slot, _ in slot_errors({}, utterance.slots or {}))
    return utterance.text or " ".join(utterance.phones or ()) or slots


def _slot_errors(outcome: Outcome) -> list[Pair]:
    expected = outcome.utterance.slots
    known = outcome.accepted and outcome.slots_right is not None and expected is not None
    return slot_errors(outcome.hypotheses[0].slots, expected or {}) if known else []


def _details(outcome: Outcome) -> dict[str, Any]:
    utterance = outcome.utterance
    return {
        "hypotheses": list(map(_entry, outcome.hypotheses, outcome.right)),
        "heard": " ".join(outcome.result.heard if outcome.result else ()),
        "doubt": outcome.result and outcome.result.doubt,
        "failure": outcome.failure and str(outcome.failure),
        "referenceScore": outcome.reference_score,
        "referenceAcoustic": outcome.reference_acoustic,
        "file": [utterance.audio.parent.name, utterance.audio.name],
        "checksum": (outcome.checksum or "")[:16],
        "stretch": utterance.stretch,
        "channel": utterance.channel,
    }


def _entry(hypothesis: Hypothesis, right: bool) -> dict[str, Any]:
    return vars(hypothesis) | {
        "right": right,
        "words": [(w.word, w.start, w.end, " ".join(w.phones)) for w in hypothesis.words],
        "pauses": [(pause.start, pause.end) for pause in hypothesis.pauses],
        "scores": vars(hypothesis.scores) | {"total": round(hypothesis.score, 3)},
    }


def packed(value: Any) -> str:
    text = json.dumps(value, separators=(",", ":"), default=vars)
    return base64.b64encode(gzip.compress(text.encode(), 6, mtime=0)).decode()
