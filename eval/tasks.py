"""The real test sets, each with its grammar, and the decoding of one."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from recognizer import Options, Recognizer
from recognizer.evaluation.assessment import Reader, assess, recording
from recognizer.evaluation.outcome import Outcome
from recognizer.manifest import Utterance
from recognizer.runtime.workers import in_parallel


class Task(NamedTuple):
    parts: str  # the manifest, with a place for `dev` or `test`
    grammar: str
    lexicon: tuple[str, ...] = ()

    def manifest(self, data: Path, part: str) -> Path:
        return data / self.parts.format(part)

    def recognizer(
        self, data: Path, model: str | None = None, options: Options | None = None
    ) -> Recognizer:
        lexicon = [data / name for name in self.lexicon]
        return Recognizer(data / self.grammar, model, lexicon=lexicon, options=options or Options())


TASKS = {
    "orders": Task("barista/{}.tsv", "barista/barista.gram"),
    "calls": Task("calls/sentences-{}.tsv", "calls/pairs.rules"),
    "words": Task("calls/words-{}.tsv", "calls/words.gram"),
    "japanese": Task(
        "ja-sentences/{}.tsv", "ja-sentences/phrases.rules", ("ja-sentences/words.dict",)
    ),
}


def outcomes(
    recognizer: Recognizer,
    utterances: Sequence[Utterance],
    jobs: int,
    audio: Reader = recording,
    causes: bool = False,
) -> Iterator[Outcome]:
    """Yield each utterance's outcome, in order. `audio` may alter the recordings."""
    only = [("", recognizer)]
    return in_parallel(lambda each: assess(each, only, audio, causes)[0], utterances, jobs)
