"""What decoding and alignment return. Times are in seconds."""

from recognizer.results.recognition import Doubt, Hypothesis, Reason, Result, Scores, Skipped, Span
from recognizer.results.timing import Aligned, Interval, Misfit, TimedWord, Timing, pauses_between

__all__ = [
    "Aligned",
    "Doubt",
    "Hypothesis",
    "Interval",
    "Misfit",
    "Reason",
    "Result",
    "Scores",
    "Skipped",
    "Span",
    "TimedWord",
    "Timing",
    "pauses_between",
]
