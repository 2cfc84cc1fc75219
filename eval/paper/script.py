"""The model-written sentences in sentences/, which the shipped rule sets are measured on."""

from pathlib import Path
from typing import NamedTuple

_FOLDER = Path(__file__).with_name("sentences")


class Sentence(NamedTuple):
    """`text` has a space between bunsetsu, and no fillers. `topic` is the comment above it."""

    text: str
    topic: str


def read_sentences(part: str) -> list[Sentence]:
    """Return the sentences of `dev`, `test` or `spontaneous`."""
    sentences, topic = [], ""
    for line in (_FOLDER / f"{part}.txt").read_text("utf-8").splitlines():
        if line.startswith("#"):
            topic = line.lstrip("# ")
        elif line:
            phrases = (phrase for phrase in line.split() if not phrase.startswith("["))
            sentences.append(Sentence(" ".join(phrases), topic))
    return sentences
