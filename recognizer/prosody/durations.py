"""How long phones usually last."""

import functools
import json
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path

import numpy as np

from recognizer.prosody.syllables import is_vowel

MODELS = Path(__file__).parent / "models"
FILE = "durations.json"
FORMAT = 1

Durations = Mapping[str, Sequence[float]]  # each phone's mean and deviation, in log seconds

_FEWEST_EXAMPLES = 20


def estimate_durations(examples: Iterable[tuple[str, float]]) -> Durations:
    """Estimate from phones and their lengths. Rare phones count only as vowels or consonants."""
    lengths = defaultdict(list)
    for phone, seconds in examples:
        lengths[phone].append(seconds)
        lengths[_kind(phone)].append(seconds)
    logs = {phone: np.log(some) for phone, some in lengths.items() if len(some) >= _FEWEST_EXAMPLES}
    return {phone: (round(v.mean(), 3), round(v.std(), 3)) for phone, v in sorted(logs.items())}


def usual_durations(phones: Iterable[str], durations: Durations) -> np.ndarray:
    """Return a row of means and a row of deviations."""
    return np.array([durations.get(phone) or durations[_kind(phone)] for phone in phones]).T


def save_durations(language: str, durations: Durations, folder: Path) -> None:
    """Write the shipped tables, with this one in the place of its language's."""
    languages = _shipped() | {language: durations}
    (folder / FILE).write_text(json.dumps({"format": FORMAT, "languages": languages}) + "\n")


def shipped_durations(language: str) -> Durations:
    """Return a language's table, or else one that knows only vowels and consonants."""
    languages = _shipped()
    return languages.get(language) or {kind: languages["en"][kind] for kind in map(_kind, "at")}


@functools.cache
def _shipped() -> dict[str, Durations]:
    return json.loads((MODELS / FILE).read_bytes())["languages"]


def _kind(phone: str) -> str:
    return "<vowel>" if is_vowel(phone) else "<consonant>"
