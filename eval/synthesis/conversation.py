"""Everyday Japanese sentences, drawn from model-written templates and word lists."""

import re
import tomllib
from pathlib import Path

import numpy as np

_TEMPLATES = Path(__file__).with_suffix(".toml")


class Conversation:
    """The lists of `conversation.toml`, where {name} stands for any entry of that list."""

    def __init__(self) -> None:
        lists = tomllib.loads(_TEMPLATES.read_text("utf-8"))
        self._lists = {name: entries.split() for name, entries in lists.items()}

    def sentence(self, rng: np.random.Generator) -> str:
        return self._expand("sentence", rng)

    def _expand(self, name: str, rng: np.random.Generator) -> str:
        """Draw from a list, or from a range of numbers such as `1-12`."""
        if name[0].isdigit():
            low, high = map(int, name.split("-"))
            return str(rng.integers(low, high, endpoint=True))
        entry = str(rng.choice(self._lists[name]))
        return re.sub(r"\{(.+?)\}", lambda slot: self._expand(slot[1], rng), entry)
