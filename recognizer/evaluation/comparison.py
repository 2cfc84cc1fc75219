"""Is run B better than run A? Paired tests, and the recordings that changed."""

import math
from collections import Counter
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np

from recognizer.evaluation.edits import Errors, character_errors
from recognizer.evaluation.measures import Answer, error_rate
from recognizer.evaluation.normalising import spoken
from recognizer.evaluation.rates import Rate, percent
from recognizer.evaluation.stored import Run, RunError

HEADINGS = ("%", "A", "B", "B − A", "p", "p by speaker", "Better")
CHANGES = {"fixed": "Right in B only", "broken": "Right in A only", "changed": "Other changes"}

SIGNIFICANCE = 0.05


class Paired:
    """What runs A and B made of one recording, and its `numbers` in them, from 0."""

    def __init__(self, a: Answer, b: Answer, numbers: tuple[int, int], rank: int) -> None:
        self.a, self.b, self.numbers, self.utterance = a, b, numbers, b.utterance
        self.right = (a.rank or math.inf) <= rank, (b.rank or math.inf) <= rank
        self.gain = self.right[1] - self.right[0]
        self.change: str | None = None
        if self.gain:
            self.change = "fixed" if self.gain > 0 else "broken"
        elif spoken(a.text) != spoken(b.text):
            self.change = "changed"

    def has_one_reference(self) -> bool:
        sides = self.a.utterance, self.b.utterance
        a, b = ((spoken(said.text or ""), said.phones, said.slots) for said in sides)
        return a == b

    def to_json(self) -> dict[str, Any]:
        said = self.utterance
        sides = {
            name: {"text": side.text, "right": right, "errors": side.words.total}
            | {"cause": side.cause, "model_cause": side.model_cause}
            for name, side, right in zip("ab", (self.a, self.b), self.right, strict=True)
        }
        about = {"name": said.name, "speaker": said.speaker, "reference": said.text}
        return {"change": self.change, **about, **sides}


class Difference:
    """A rate in both runs, and the two-sided p-value of so large a difference.

    `p` takes recordings to be independent. `p_by_speaker` takes only speakers to be.
    """

    def __init__(self, a: Rate, b: Rate, gains: dict[Paired, int]) -> None:
        by_speaker: Counter[str | None] = Counter()
        for pair, gain in gains.items():
            by_speaker[pair.utterance.speaker] += gain
        named = len(by_speaker) > 1 and None not in by_speaker
        self.a, self.b, self.p = a, b, sign_flip_test(gains.values())
        self.p_by_speaker = sign_flip_test(by_speaker.values()) if named else None

    def cells(self, higher: str, lower: str) -> list[str]:
        """Write a row under `HEADINGS`. The run `higher` is the better if B's rate is higher."""
        a, b = self.a.exact, self.b.exact
        better = (higher if b > a else lower) if self.p < SIGNIFICANCE else "not shown"
        chances = ("" if p is None else f"{p:.2g}" for p in (self.p, self.p_by_speaker))
        return [percent(self.a), percent(self.b), f"{b - a:+.1f}", *chances, better]


class Comparison:
    """The recordings that two runs share by name, judged right or wrong at one rank."""

    def __init__(self, a: Sequence[Answer], b: Sequence[Answer], rank: int = 1) -> None:
        numbers = {key: number for number, key in enumerate(_keys(a))}
        shared = [(numbers[key], number) for number, key in enumerate(_keys(b)) if key in numbers]
        self.rank, self.unpaired = rank, len(a) + len(b) - 2 * len(shared)
        self.pairs = [Paired(a[i], b[j], (i, j), rank) for i, j in shared]
        sums = ((pair.a.checksum, pair.b.checksum) for pair in self.pairs)
        self.other_audio = sum(bool(x and y and x != y) for x, y in sums)  # under the same name

    @property
    def accuracy(self) -> Difference:
        rights = zip(*(pair.right for pair in self.pairs), strict=True)
        a, b = (Rate(100 * sum(right) / len(right)) for right in rights)
        return Difference(a, b, {pair: pair.gain for pair in self.pairs})

    @property
    def wer(self) -> Difference | None:
        divided = sum(pair.a.division + pair.b.division for pair in self.pairs) >= 0
        a, b = [pair.a.words for pair in self.pairs], [pair.b.words for pair in self.pairs]
        return _error_difference(self.pairs, a, b) if divided else None

    @property
    def cer(self) -> Difference | None:
        pairs = [pair for pair in self.pairs if pair.b.said is not None]
        a = character_errors((pair.b.said, pair.a.text) for pair in pairs)
        b = character_errors((pair.b.said, pair.b.text) for pair in pairs)
        return _error_difference(pairs, a, b)

    def changed(self, change: str) -> list[Paired]:
        return [pair for pair in self.pairs if pair.change == change]

    def table(self) -> list[list[str]]:
        """Return a row for each rate that the references allow."""
        errors = {"Word error rate": self.wer, "Character error rate": self.cer}
        return [
            [f"Rank {self.rank}", *self.accuracy.cells(higher="B", lower="A")],
            *([label, *d.cells(higher="A", lower="B")] for label, d in errors.items() if d),
        ]

    def remarks(self) -> list[str]:
        """Say what is compared."""
        remarks = {
            "recordings are compared": len(self.pairs),
            "more are in one run only, and are left out": self.unpaired,
            "have different audio in the two runs": self.other_audio,
            "were judged by release 0.3.0, on what it took the reference to mean": sum(
                pair.a.reworded or pair.b.reworded for pair in self.pairs
            ),
        }
        return [f"{count} {remark}." for remark, count in remarks.items() if count]

    def to_json(self) -> dict[str, Any]:
        wer, cer = self.wer, self.cer
        return {
            "utterances": len(self.pairs),
            "unpaired": self.unpaired,
            "other_audio": self.other_audio,
            "rank": self.rank,
            "accuracy": vars(self.accuracy),
            "wer": wer and vars(wer),
            "cer": cer and vars(cer),
            "fixed": len(self.changed("fixed")),
            "broken": len(self.changed("broken")),
            "changes": [pair.to_json() for pair in self.pairs if pair.change],
        }


def _keys(run: Iterable[Answer]) -> Iterable[tuple[str, int]]:
    """A manifest may name a recording more than once, so count its turns."""
    seen: Counter[str] = Counter()
    for name in (each.utterance.name for each in run):
        seen[name] += 1
        yield name, seen[name]


def _error_difference(pairs: list[Paired], a: list[Errors], b: list[Errors]) -> Difference | None:
    first, second = error_rate(a), error_rate(b)
    gains = {pair: x.total - y.total for pair, x, y in zip(pairs, a, b, strict=True)}
    return None if first is None or second is None else Difference(first, second, gains)


def compare(a: Run, b: Run, rank: int = 1) -> Comparison:
    """Pair two runs' recordings by name. Their references must be the same."""
    for run in (a, b):
        if rank > run.settings.n_best:
            raise RunError(f"{run.folder}: its lists end at rank {run.settings.n_best}")
    compared = Comparison(list(map(Answer, a.outcomes())), list(map(Answer, b.outcomes())), rank)
    if not compared.pairs:
        raise RunError(f"{a.folder} and {b.folder} have no recording of the same name")
    for pair in compared.pairs:
        if not pair.has_one_reference():
            name = pair.utterance.name
            raise RunError(f"{name} has one reference in {a.folder}, another in {b.folder}")
    return compared


def chance_of_gain(gains: Iterable[int]) -> float:
    """Return the chance of so large a sum, if each gain took its sign by a toss.

    This is Fisher's paired randomisation test, exactly. On gains of 1 and -1 it is the sign test.
    """
    nonzero = list(filter(None, gains))
    chances = np.ones(1)  # of each total of the losses
    for size in map(abs, nonzero):
        chances = (np.pad(chances, (0, size)) + np.pad(chances, (size, 0))) / 2
    lost = -sum(gain for gain in nonzero if gain < 0)
    return float(chances[: lost + 1].sum())


def sign_flip_test(differences: Iterable[int]) -> float:
    """Return the chance of a sum so far from 0, on either side. For accuracy, that is McNemar's."""
    gains = list(differences)
    direction = -1 if sum(gains) < 0 else 1
    return min(1.0, 2 * chance_of_gain(direction * gain for gain in gains))
