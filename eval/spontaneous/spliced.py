"""Repairs spliced from real recordings, which are cut at their program-made word times."""

import itertools
from collections.abc import Iterator, Sequence

import numpy as np
from numpy.random import Generator

from eval.spontaneous.bench import Bench, Meaning, Order, Trial
from eval.tasks import TASKS, Task
from recognizer import Recognizer
from recognizer.audio import RATE
from recognizer.results import Span, TimedWord
from recognizer.training.noise import loudest_power

_PAUSES = (0.15, 0.35)  # seconds
_MARGIN = 0.3  # seconds kept before and after the sentence
_FADE = 80  # samples
_QUIETEST = 2400  # samples of a recording that stand for its background
_LEAST_WORDS, _MOST_WORDS = 4, 12


class Tape:
    """A recording with timed words, to cut pieces from."""

    def __init__(self, samples: np.ndarray, words: Sequence[TimedWord], random: Generator) -> None:
        self.samples, self.words, self.random = samples, words, random
        self.start, self.end = max(0, words[0].start - _MARGIN), words[-1].end + _MARGIN

    def cut(self, start: float, end: float) -> np.ndarray:
        piece = self.samples[round(start * RATE) : round(end * RATE)]
        edge = np.minimum(np.arange(len(piece)), np.arange(len(piece))[::-1])
        return piece * np.minimum(1, edge / _FADE)

    def pause(self) -> np.ndarray:
        """Return some of the recording's own background."""
        blocks = self.samples[: len(self.samples) // _QUIETEST * _QUIETEST].reshape(-1, _QUIETEST)
        quietest = blocks[blocks.std(axis=1).argmin()]
        length = round(self.random.uniform(*_PAUSES) * RATE)
        return np.resize(np.concatenate([quietest, quietest[::-1]]), length)

    def going_back(self, stop: float, resume: float) -> np.ndarray:
        return np.concatenate(
            [self.cut(self.start, stop), self.pause(), self.cut(resume, self.end)]
        )

    def disfluent(self) -> dict[str, np.ndarray]:
        """Return the recording with a repeat, with a word cut off, and with a restart."""
        words, random = self.words, self.random
        first = int(random.integers(1, len(words) - 1))
        last = first + int(random.integers(2))
        longest = sorted(words, key=lambda word: len(word.phones))[-2:][random.integers(2)]
        half = longest.phone_starts[len(longest.phones) // 2]
        stop = words[int(random.integers(1, min(6, len(words) - 1)))].end
        return {
            "repeat": self.going_back(words[last].end, words[first].start),
            "cut-off": self.going_back(half, longest.start),
            "restart": self.going_back(stop, words[0].start),
        }

    def corrected(self, span: Span, wrong: np.ndarray, lead: float) -> np.ndarray:
        """Put a wrong value in a slot's place, and then go on from `lead` with the right one."""
        pieces = self.cut(self.start, span.start or 0), wrong, self.pause()
        return np.concatenate([*pieces, self.cut(lead, self.end)])


def orders(bench: Bench) -> Iterator[Trial]:
    """Coffee orders with each kind of repair. A wrong value comes from another order."""
    recognizer = bench.recognizer(bench.barista)
    for number, order in enumerate(bench.orders[: bench.count]):
        decoded, random = order.decoded, bench.random(f"order {number}")
        tape = Tape(order.samples, decoded.words, random)
        spliced = tape.disfluent()
        *inner, last = sorted(decoded.spans, key=lambda span: span.start or 0)
        spans = {"correction inside": inner[random.integers(len(inner))]} if inner else {}
        for kind, span in (spans | {"correction after": last}).items():
            if (wrong := _other_value(span, order, bench.orders[number:])) is not None:
                spliced[kind] = tape.corrected(span, wrong, span.start or 0)
        yield from _trials(bench, "Orders", recognizer, spliced, decoded.slots, decoded.text)


def calls(bench: Bench) -> Iterator[Trial]:
    return _sentences(bench, "Calls", TASKS["calls"], "en")


def japanese(bench: Bench) -> Iterator[Trial]:
    return _sentences(bench, "Japanese", TASKS["japanese"], "ja")


def _sentences(bench: Bench, name: str, task: Task, language: str) -> Iterator[Trial]:
    """Disfluent sentences, for the grammar that lists all of their part's."""
    rows = bench.rows(task.parts)
    rows = [row for row in rows if _LEAST_WORDS <= len((row.text or "").split()) <= _MOST_WORDS]
    recognizer = bench.listing([row.text or "" for row in rows], language, task.lexicon)
    for row in rows[: bench.count // 2]:
        samples, text = row.samples(), row.text or ""
        words = recognizer.align(bench.hear(samples, language), text).words
        spliced = Tape(samples, words, bench.random(text)).disfluent()
        yield from _trials(bench, name, recognizer, spliced, text, text)


def _trials(
    bench: Bench,
    name: str,
    recognizer: Recognizer,
    spliced: dict[str, np.ndarray],
    meant: Meaning,
    text: str,
) -> Iterator[Trial]:
    for kind, samples in spliced.items():
        hearing = bench.hear(samples, recognizer.model.language or "")
        yield Trial(f"{name}, spliced: {kind}", recognizer, hearing, meant, text)


def _other_value(span: Span, order: Order, donors: Sequence[Order]) -> np.ndarray | None:
    """Cut another value of the slot from the first order that has one, at this level.

    After "brown sugar", "sugar" could as well be a repeat, so no such value is taken.
    """
    for donor, other in itertools.chain(*([(d, s) for s in d.decoded.spans] for d in donors)):
        if other.slot == span.slot and not other.text.endswith(span.text):
            tape = Tape(donor.samples, donor.decoded.words, np.random.default_rng(0))
            gain = (loudest_power(order.samples) / loudest_power(donor.samples)) ** 0.5
            return gain * tape.cut(other.start or 0, other.end or 0)
    return None
