"""Stored runs with made-up lists, for the tests of what reads runs."""

from dataclasses import replace

from recognizer.errors import AudioError
from recognizer.evaluation.outcome import judge
from recognizer.evaluation.stored import Settings, file_checksum, write_run
from recognizer.manifest import Utterance
from recognizer.pronunciation import Lexicon
from recognizer.results import Hypothesis, Interval, Result, Scores, TimedWord

SECONDS = 2.0


def hypothesis(text, rank):
    """Its words take 0.1 s each from 0.5 s, with a pause as long after the first."""
    starts = [round(0.5 + 0.1 * (n + bool(n)), 3) for n in range(len(text.split()))]
    words = tuple(
        TimedWord(word, start, round(start + 0.1, 3), ("x",), 0.9, (start,))
        for word, start in zip(text.split(), starts, strict=True)
    )
    pauses = (Interval(0.6, 0.7),) if len(words) > 1 else ()
    scores = Scores(-100.0 - rank, -5.0, -1.0)
    return Hypothesis(words, pauses, scores, 0.5 / rank, 0.9, None, {}, (), f"(<S> (<W> {text}))")


def outcome(audio, said, texts, speaker=None, accepted=True, stretch=None):
    """With no `texts`, the recording was unreadable."""
    utterance = Utterance(audio, said, None, None, speaker, 2, {"audio": audio.name}, stretch)
    listed = tuple(hypothesis(text, rank) for rank, text in enumerate(texts, 1))
    result = Result(0.0, SECONDS, accepted, listed, ()) if texts else AudioError(f"{audio}: empty")
    return replace(judge(utterance, result, Lexicon(None)), checksum=file_checksum(audio))


def awkward_outcomes(folder):
    """Recordings whose names and words mean something to some format."""
    return [
        outcome(folder / "a/take 1.wav", "Twenty-five, please.", ["twenty-five teas"], "Ann B"),
        outcome(folder / "b/Take 1.wav", "<b> { x / y } (z) @ ;; *", ["x @", "y"], "Ann-B"),
        outcome(folder / "take-1-2.wav", "会議 です", ["会議 です"], accepted=False),
        outcome(folder / "(gone).wav", "yes", []),
        outcome(folder / "-.wav", "", ["no"]),
        outcome(folder / "long.wav", "go on", ["go on"], stretch=(60.0, 62.0)),
    ]


def with_first(outcome, **fields):
    """Change the first hypothesis, and judge again."""
    first, *rest = outcome.hypotheses
    result = replace(outcome.result, hypotheses=(replace(first, **fields), *rest))
    return judge(outcome.utterance, result, Lexicon(None))


def with_match(outcome, match):
    """Give the first hypothesis this match, and all of it as confidence."""
    first, *rest = outcome.hypotheses
    result = replace(
        outcome.result, hypotheses=(replace(first, match=match, confidence=match), *rest)
    )
    return replace(outcome, result=result)


def store(folder, outcomes, **options):
    decoding = {"model": "made up"}
    settings = Settings(folder.name, folder.parent / "set.tsv", 5, "en", decoding, options)
    return write_run(folder, settings, outcomes)
