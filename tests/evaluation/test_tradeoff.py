"""The estimated trade-off, against decoding at each threshold."""

from dataclasses import replace
from pathlib import Path

from recognizer import Options, Recognizer
from recognizer.audio import RATE, read_audio
from recognizer.evaluation.outcome import judge
from recognizer.manifest import Utterance
from recognizer.report.tradeoff import Tradeoff
from recognizer.results import Reason
from tests.runs import outcome, with_match

COFFEE = Path(__file__).parents[2] / "samples/coffee.flac"


def test_one_run_gives_the_counts_of_runs_at_other_thresholds():
    grammar = "#JSGF V1.0; grammar g; public <s> = can i | have a | large | latte | oat milk;"
    recognizer = Recognizer(grammar, "en-gmm", options=Options(repairs=False))
    samples = read_audio(COFFEE)
    starts = range(0, len(samples) - RATE // 2, RATE // 5)
    hearings = [recognizer.hear(samples[start : start + RATE // 2]) for start in starts]
    rows = [
        Utterance(COFFEE, "large" * (n % 2), None, None, None, n, {}) for n in range(len(starts))
    ]

    def outcomes(threshold):
        options = replace(recognizer.options, threshold=threshold)
        results = (recognizer.decode(hearing, options=options) for hearing in hearings)
        return [judge(*pair, recognizer.lexicon) for pair in zip(rows, results, strict=True)]

    tradeoff = Tradeoff(0.35)
    for each in outcomes(0.35):
        tradeoff.add(each)
    counts = {}
    for threshold in 0.001, 0.35, 0.9, 1:
        found = outcomes(threshold)
        counts[threshold] = sum(o.false_reject for o in found), sum(o.false_accept for o in found)
    assert {threshold: tradeoff.errors(threshold) for threshold in counts} == counts
    assert len(set(counts.values())) > 2


def test_without_empty_references_wrong_answers_stand_against_right_ones():
    cancelled = with_match(outcome(COFFEE, "go", ["no"], accepted=False), 0.2)
    cancelled = replace(cancelled, result=replace(cancelled.result, reason=Reason.CANCELLED))
    right, wrong = (outcome(COFFEE, "go", [text]) for text in ("go", "no"))
    tradeoff = Tradeoff(0.35)
    for each in with_match(right, 0.9), with_match(wrong, 0.5), cancelled, outcome(COFFEE, "a", []):
        tradeoff.add(each)
    assert (tradeoff.of_empty_references, tradeoff.sizes) == (False, (1, 2))
    assert [tradeoff.errors(t) for t in tradeoff.thresholds()] == [(0, 1), (0, 0), (1, 0), (1, 0)]
