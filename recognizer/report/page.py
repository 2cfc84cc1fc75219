"""Evaluation runs as one page, which needs no network and no other file.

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
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import msgspec
import soundfile

from recognizer.audio import RATE
from recognizer.errors import AudioError
from recognizer.evaluation.comparison import CHANGES, HEADINGS, Comparison
from recognizer.evaluation.matching import slot_errors
from recognizer.evaluation.measures import Tally, finest_causes, summarise
from recognizer.evaluation.normalising import characters, division, spoken
from recognizer.evaluation.outcome import Outcome
from recognizer.evaluation.rates import Rate, percent
from recognizer.evaluation.stored import Run, file_checksum, open_run
from recognizer.manifest import Utterance
from recognizer.report import template
from recognizer.report.charts import rank_chart, sweep_charts, swept_settings
from recognizer.report.tradeoff import Tradeoff
from recognizer.results import Hypothesis
from recognizer.runtime.files import HTML, check_replaceable, create, draft_of, writing
from recognizer.runtime.progress import track

AUDIO_MEGABYTES = 12  # which leaves a page small enough to mail
MOST_FAILURE_MEGABYTES = 150  # past which a browser is slow to open it
_LONGEST_MINUTES = 5
_COMPRESSION = 0.9  # about 27 kbit/s, and faithful up to 7 kHz

BATCH = 100
CONFUSIONS = 30
_COLOURS = 6  # of the page's style sheet; more curves that cross can't be told apart

# A recording's number, its utterance and whether any run failed on it, by its source and checksum.
Sounds = dict[tuple[object, str | None], tuple[int, Utterance, bool]]


def write_report(
    folders: Iterable[str | os.PathLike[str]],
    path: str | os.PathLike[str],
    audio_megabytes: float | None = AUDIO_MEGABYTES,
    overwrite: bool = False,
) -> None:
    """Write the page for some finished runs.

    It holds the failures' audio, and others' until there are `audio_megabytes`; with None, none.
    Without `overwrite`, it replaces no file but an earlier page.
    """
    path = Path(path)
    check_replaceable(path, overwrite, *HTML)
    sounds = Sounds()
    listings = [Listing(run, sounds) for run in _told_apart(list(map(open_run, folders)))]
    shared = {"Rate": Rate, "packed": packed, "percent": lambda rate: percent(rate) or "–"}
    page = template("page.html", **shared).generate(
        listings=listings,
        changes=CHANGES,
        runs=[listing.run for listing in listings],
        pairings=_pairings(listings),
        panels=_panels(listings),
        clips=() if audio_megabytes is None else _clips(sounds, audio_megabytes),
    )
    with writing(path, "the report"):
        path.parent.mkdir(parents=True, exist_ok=True)
        with draft_of(path) as draft, create(draft) as file:
            file.writelines(page)


def _clips(sounds: Sounds, megabytes: float) -> Iterator[tuple[int, str, str]]:
    """Yield each number with its `_clip`: the failures', and then others while there is room."""
    size, listed = 0, [(*sound, checksum) for (_, checksum), sound in sounds.items()]
    listed.sort(key=lambda sound: not sound[2])
    for number, utterance, failed, checksum in track(listed, "Embedding audio", len(listed)):
        if size < max(megabytes, MOST_FAILURE_MEGABYTES * failed) * 1e6:
            content, problem = _clip(utterance, checksum)
            size += len(content)
            yield number, content, problem


def _clip(utterance: Utterance, checksum: str | None) -> tuple[str, str]:
    """Return a recording in base64, or else why it can't be had."""
    try:
        samples = utterance.samples(_LONGEST_MINUTES * 60)
    except AudioError:
        return "", f"The file couldn't be read as sound, or lasts over {_LONGEST_MINUTES} minutes."
    if checksum and checksum != file_checksum(utterance.audio):
        return "", "The file was changed after the run."
    # A faint recording should be audible too.
    louder = samples * (0.9 / max(float(abs(samples).max()), 1e-3))
    encoded = io.BytesIO()
    soundfile.write(
        encoded, louder, RATE, format="MP3", compression_level=_COMPRESSION, bitrate_mode="VARIABLE"
    )
    return base64.b64encode(encoded.getvalue()).decode(), ""


class Listing:
    """A run's packed rows and batches, its tallies, its causes, its confusions and its trade-off.

    Its measures are counted afresh, since a stored summary's are rounded already.
    """

    def __init__(self, run: Run, sounds: Sounds) -> None:
        options, self.tradeoff = run.settings.options, None
        # In runs of releases up to 0.3.0, which had no second pass, the threshold was the match's.
        is_old = "threshold" in options and "second_pass" not in options
        self.tested = "match" if is_old else "confidence"
        if "threshold" in options:  # Lists that came as texts have none.
            self.tradeoff = Tradeoff(options["threshold"], self.tested, options.get("reject", True))
        self.tallies: list[Tally] = []
        self.batches: list[str] = []
        rows: list[dict[str, Any]] = []
        outcomes = run.outcomes()
        while batch := list(itertools.islice(outcomes, BATCH)):
            self.batches.append(packed([_details(outcome) for outcome in batch]))
            for outcome in batch:
                key = outcome.utterance.source, outcome.checksum
                number, _, failed = sounds.get(key, (len(sounds), None, False))
                sounds[key] = number, outcome.utterance, failed or not outcome.correct
                rows.append(_row(outcome, self.tested) | {"clip": number})
                self.tallies.append(Tally(outcome))
                if self.tradeoff:
                    self.tradeoff.add(outcome)
        self.run = replace(run, summary=summarise(self.tallies, run.settings.n_best))
        self.causes = finest_causes(self.run.summary)
        _drop_shared_folder(rows)
        pairs = (pair for row in rows if row["accepted"] for pair in row["pairs"])
        self.confusions = Counter((a, b) for a, b in pairs if a != b).most_common(CONFUSIONS)
        self.rows = packed({"rows": rows, "batch": BATCH})


def _drop_shared_folder(rows: list[dict[str, Any]]) -> None:
    """The folder that all recordings share tells nothing, and may be private."""
    names = [row["name"].replace("\\", "/") for row in rows]
    shared = os.path.commonprefix(names).rfind("/") + 1  # noqa: RUF071 (cut back to a folder)
    for row in rows:
        row["name"] = row["name"][shared:]


def _row(outcome: Outcome, tested: str) -> dict[str, Any]:
    """A rejection's `errors` are the whole reference, but its `pairs` are its first entry's."""
    utterance, result = outcome.utterance, outcome.result
    lenient = replace(outcome, result=result and replace(result, accepted=bool(result.hypotheses)))
    unit = characters if division(utterance.text or "", lenient.answer) < 0 else spoken
    words, slots = outcome.alignment(split=unit), []
    if lenient.accepted and outcome.slots_right is not None and utterance.slots is not None:
        slots = slot_errors(outcome.hypotheses[0].slots, utterance.slots)
    errors = sum(said != heard for said, heard in words or slots)
    # Another spelling of the right sound is no mistake.
    is_mistaken = lenient.accepted and not (outcome.correct or lenient.correct)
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
        "confidence": getattr(outcome.hypotheses[0], tested) if outcome.hypotheses else None,
        "seconds": result and round(result.end - result.start, 2),
        "pairs": (lenient.alignment(split=unit) or slots) if is_mistaken else [],
        "ofSlots": not words,
    }


def _reference(outcome: Outcome) -> str:
    utterance = outcome.utterance
    slots = "; ".join(slot for slot, _ in slot_errors({}, utterance.slots or {}))
    return utterance.text or " ".join(utterance.phones or ()) or slots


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
    try:
        text = msgspec.json.encode(value)
    except UnicodeEncodeError:  # A file name that is not UTF-8 holds lone surrogates.
        text = json.dumps(value, separators=(",", ":"), default=vars).encode()
    return base64.b64encode(gzip.compress(text, 6, mtime=0)).decode()


def _told_apart(runs: list[Run]) -> list[Run]:
    """Runs are named after their grammars, so add the folders where that is not enough."""
    if len({run.settings.name for run in runs}) == len(runs):
        return runs
    shared = os.path.commonpath([run.folder.resolve() for run in runs])
    names = (f"{run.settings.name} in {run.folder.resolve().relative_to(shared)}" for run in runs)
    return [replace(run, settings=replace(run.settings, name=next(names))) for run in runs]


def _panels(listings: list[Listing]) -> list[dict[str, Any]]:
    """Return each run's charts, in which the other runs are drawn too."""
    runs = [listing.run for listing in listings]
    curves = [run.summary["curve"] for run in runs]
    tradeoffs = {
        number: listing.tradeoff
        for number, listing in enumerate(listings)
        if listing.tradeoff and all(listing.tradeoff.sizes)
    }
    drawn = tradeoffs.items() if len(runs) <= _COLOURS else ()
    return [
        {
            "ranks": rank_chart(curves, number),
            "sweeps": list(sweep_charts(runs, number)),
            "rejection": (own := tradeoffs.get(number)) and (own, own.chart(number, drawn)),
        }
        for number in range(len(runs))
    ]


class Pairing:
    """The runs numbered `a` and `b`, of which A is the baseline."""

    def __init__(self, a: int, b: int, comparison: Comparison) -> None:
        self.a, self.b, self._pairs = a, b, comparison.pairs
        self.table = [dict(zip(HEADINGS, row, strict=True)) for row in comparison.table()]
        self.remarks = comparison.remarks()
        self.changes = {change: len(comparison.changed(change)) for change in CHANGES}

    def beside(self, run: int) -> dict[str, Any]:
        """Return the other run, and for each row that the two share, its row and any change."""
        own, other = (0, 1) if run == self.a else (1, 0)
        rows = {p.numbers[own]: (p.numbers[other], p.change) for p in self._pairs}
        return {"run": (self.a, self.b)[other], "isA": run == self.a, "rows": rows}


def _pairings(listings: Sequence[Listing]) -> dict[int, Pairing]:
    """Pair each run with the first, or in a sweep with the best, if they share recordings.

    The baseline itself is shown beside the first run that is paired with it.
    """
    runs, baseline = [listing.run for listing in listings], 0
    if swept_settings(runs):
        baseline = max(range(len(runs)), key=lambda run: runs[run].summary["curve"][0]["right"])
    paired: dict[int, Pairing] = {}
    for number in (number for number in range(len(runs)) if number != baseline):
        compared = Comparison(listings[baseline].tallies, listings[number].tallies)
        if compared.pairs and all(pair.has_one_reference() for pair in compared.pairs):
            paired[number] = Pairing(baseline, number, compared)
            paired.setdefault(baseline, paired[number])
    return paired
