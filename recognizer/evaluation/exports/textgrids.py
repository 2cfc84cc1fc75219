"""A TextGrid for each recording, to open in Praat beside its file."""

from pathlib import Path

from recognizer.evaluation.exports.names import identified
from recognizer.evaluation.stored import Run
from recognizer.manifest import Utterance
from recognizer.results import Timing
from recognizer.runtime.textgrid import Tiers, write_textgrid


def write_textgrids(run: Run, folder: Path) -> None:
    """Write each answer, with what it skipped or doubted."""
    (folder / "textgrids").mkdir()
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
        write_timing(folder / "textgrids" / f"{name}.TextGrid", utterance, length, answer, tiers)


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
