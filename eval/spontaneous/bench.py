"""What the sets share: recordings, recognizers, and a store of what is slow to make."""

import functools
import hashlib
import pickle
import zlib
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

import numpy as np

from eval.near_misses import grammar_of
from eval.tasks import TASKS
from recognizer import Recognizer
from recognizer.acoustic.folder import load_model
from recognizer.acoustic.model import Model
from recognizer.audio import RATE
from recognizer.decoding.hearing import Hearing
from recognizer.manifest import Utterance, read_manifest
from recognizer.results import Hypothesis

T = TypeVar("T")
# Slots, text, phonemes, or an intent and its slots.
Meaning = dict[str, Any] | str | tuple[str, ...] | list[Any]


class Trial(NamedTuple):
    """A recording for one row of a table. If nothing is `meant`, it is to be rejected."""

    row: str
    recognizer: Recognizer
    hearing: Hearing
    meant: Meaning | None
    said: str = ""  # for the list of failures


class Order(NamedTuple):
    """A real coffee order, and a decoding of it that has the labelled slots."""

    samples: np.ndarray
    hearing: Hearing
    decoded: Hypothesis


@dataclass(frozen=True, eq=False)
class Bench:
    """`models` names a model for each language. `count` is the size of a row."""

    data: Path
    part: str
    count: int
    models: dict[str, str]
    work: Path

    def random(self, name: str) -> np.random.Generator:
        return np.random.default_rng(zlib.crc32(f"{self.part} {name}".encode()))

    def rows(self, manifest: str) -> list[Utterance]:
        """Return a manifest's rows in a seeded order. `{}` in its name stands for the part."""
        rows = read_manifest(self.data / manifest.format(self.part))
        return [rows[number] for number in self.random(manifest).permutation(len(rows))]

    def model(self, language: str = "en") -> Model:
        return _load(self.models[language])

    def recognizer(self, grammar: str, language: str = "en") -> Recognizer:
        """Compile a grammar's text, or a shipped grammar, once."""
        return _compile(grammar, self.model(language))

    def listing(
        self, sentences: Sequence[str], language: str = "en", lexicon: Sequence[str] = ()
    ) -> Recognizer:
        """Compile the grammar of just these sentences."""
        grammar = grammar_of([sentence.split() for sentence in sentences], language)
        return Recognizer(grammar, self.model(language), lexicon=[self.data / f for f in lexicon])

    def hear(self, samples: np.ndarray, language: str = "en") -> Hearing:
        """Score samples, unless the same acoustic model has scored them before."""
        model, samples = self.model(language), samples.astype(np.float32)
        key = _fingerprint(model) + samples.tobytes()
        phrases = self.stored(key, lambda: Hearing.of(samples, model).phrases)
        return Hearing(phrases, 0, len(samples), model, recording=samples)

    def stored(self, key: bytes, make: Callable[[], T]) -> T:
        path = self.work / f"{hashlib.sha256(key).hexdigest()[:24]}.pickle"
        if not path.exists():
            path.write_bytes(pickle.dumps(make()))
        return pickle.loads(path.read_bytes())

    @functools.cached_property
    def barista(self) -> str:
        return (self.data / TASKS["orders"].grammar).read_text("utf-8")

    @functools.cached_property
    def orders(self) -> list[Order]:
        """Those of twice `count` orders that decode to their labels, which gives their words."""
        recognizer = self.recognizer(self.barista)
        fluent = replace(recognizer.options, repairs=False, n_best=1)
        orders = []
        for row in self.rows(TASKS["orders"].parts)[: 2 * self.count]:
            hearing = self.hear(samples := row.samples())
            first = recognizer.decode(hearing, options=fluent).hypotheses[:1]
            orders += [Order(samples, hearing, each) for each in first if each.slots == row.slots]
        return orders


_load = functools.cache(load_model)
_compile = functools.cache(Recognizer)


@functools.cache
def _fingerprint(model: Model) -> bytes:
    """Tell acoustic models apart by how they score a sweep."""
    sweep = np.sin(np.arange(RATE // 4) ** 2 / RATE).astype(np.float32)
    return model.scorer.score(sweep).round(1).tobytes()
