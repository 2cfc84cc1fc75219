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
    phrases: tuple[Phrase, ...]

    @property
    def text(self) -> str:
        """The reference, which has no fillers."""
        return " ".join(phrase.written for phrase in self.phrases if not phrase.filler)

    @property
    def question(self) -> bool:
        return self.text.endswith("か")


def read_sentences(part: str) -> list[Sentence]:
    """Return the sentences of `dev`, `test` or `spontaneous`."""
    lines = (_FOLDER / f"{part}.txt").read_text("utf-8").splitlines()
    return [
        Sentence(tuple(map(_phrase, line.split())))
        for line in lines
        if line and not line.startswith("#")
    ]


def _phrase(token: str) -> Phrase:
    bare = token.strip("[]")
    written, spoken = (_CORRECTION.sub(rf"\g<{side}>", bare) for side in ("written", "spoken"))
    return Phrase(written, spoken, filler=bare != token)
