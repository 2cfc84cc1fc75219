"""The model-written sentences in sentences/, which the synthesiser reads."""

import re
from dataclasses import dataclass
from pathlib import Path

_FOLDER = Path(__file__).with_name("sentences")
_CORRECTION = re.compile(r"\{(?P<written>.+?)\|(?P<spoken>.+?)\}")


@dataclass(frozen=True)
class Phrase:
    """A bunsetsu or a filler. `spoken` is spelled so that Open JTalk reads it rightly."""

    written: str
    spoken: str
    filler: bool


@dataclass(frozen=True)
class Sentence:
    """`topic` is the comment that the sentence stands under."""

    phrases: tuple[Phrase, ...]
    topic: str

    @property
    def text(self) -> str:
        """The reference, which has no fillers."""
        return " ".join(phrase.written for phrase in self.phrases if not phrase.filler)

    @property
    def question(self) -> bool:
        return self.text.endswith("か")


def read_sentences(part: str) -> list[Sentence]:
    """Return the sentences of `dev`, `test` or `spontaneous`."""
    sentences, topic = [], ""
    for line in (_FOLDER / f"{part}.txt").read_text("utf-8").splitlines():
        if line.startswith("#"):
            topic = line.lstrip("# ")
        elif line:
            sentences.append(Sentence(tuple(map(_phrase, line.split())), topic))
    return sentences


def _phrase(token: str) -> Phrase:
    bare = token.strip("[]")
    written, spoken = (_CORRECTION.sub(rf"\g<{side}>", bare) for side in ("written", "spoken"))
    return Phrase(written, spoken, filler=bare != token)
