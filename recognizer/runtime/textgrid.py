"""Praat's TextGrid files."""

from collections.abc import Mapping, Sequence
from pathlib import Path

from praatio import textgrid

from recognizer.runtime.files import draft_of, writing

Tiers = Mapping[str, Sequence[tuple[float, float, str]]]


def write_textgrid(path: Path, end: float, tiers: Tiers) -> None:
    """Write interval tiers over a recording of `end` seconds. Praat allows no empty interval."""
    grid = textgrid.Textgrid(0, end)
    for name, intervals in tiers.items():
        # A last frame may reach past the last sample.
        clipped = [(a, min(b, end), label) for a, b, label in intervals if a < min(b, end)]
        grid.addTier(textgrid.IntervalTier(name, clipped, 0, end))
    with writing(path, "the TextGrid"), draft_of(path) as draft:
        grid.save(str(draft), "long_textgrid", includeBlankSpaces=True)
