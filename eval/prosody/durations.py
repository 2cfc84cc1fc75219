"""Estimating how long phones usually last."""

import json
from collections import defaultdict
from collections.abc import Iterable
from pathlib import Path

import numpy as np

from recognizer.prosody.speech import DURATIONS_FILE, MODELS, Durations, phone_kind
from recognizer.runtime.shipped import read_table

FORMAT = 1

_FEWEST_EXAMPLES = 20


def estimate_durations(examples: Iterable[tuple[str, float]]) -> Durations:
    """Estimate from phones and their lengths. Rare phones count only as vowels or consonants."""
    lengths = defaultdict(list)
    for phone, seconds in examples:
        lengths[phone].append(seconds)
        lengths[phone_kind(phone)].append(seconds)
    logs = {phone: np.log(some) for phone, some in lengths.items() if len(some) >= _FEWEST_EXAMPLES}
    return {phone: (round(v.mean(), 3), round(v.std(), 3)) for phone, v in sorted(logs.items())}


def save_durations(language: str, durations: Durations, folder: Path) -> None:
    """Write the shipped tables, with this one in the place of its language's."""
    languages = read_table(MODELS / DURATIONS_FILE)["languages"] | {language: durations}
    (folder / DURATIONS_FILE).write_text(
        json.dumps({"format": FORMAT, "languages": languages}) + "\n"
    )
