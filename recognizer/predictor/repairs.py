"""Repairs: which of the words that a speaker said make up the sentence that was meant.

Each interruption begins a new attempt. Its words replace the end of what stood so far or, after an
editing term, a stretch inside it. Of the readings that the grammar accepts, the one that gives up
least is taken. As in Levelt's rule, a correction must be of the same kind as what it corrects.
"""

import functools
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from recognizer.grammar import Word
from recognizer.grammar.meaning.slots import meaning
from recognizer.predictor.parser import TextParser
from recognizer.predictor.parses import Parse

LEAST_PAUSE = 0.08  # seconds, before a correction that has no editing term
AT_ONCE = 0.8  # seconds, within which a sentence that is said again is still one sentence

_FURTHEST = 16  # words that an attempt goes back, unless it starts afresh
_LONGEST_INNER = 6  # words, of a stretch that is replaced inside the sentence
_READINGS = 8  # that are followed up
# What counts against a reading, in words given up:
_ANCHOR = -0.5  # the attempt begins by saying again what it replaces
_INNER = 0.25
_PART_OF_SLOT = 3.5  # a correction keeps the beginning of a slot's value


class Attempt(NamedTuple):
    """Words, and the interruption before them. `pause` is None where its length is unknown."""

    words: tuple[str, ...]
    edited: bool = False  # it has an editing term
    cut_off: bool = False  # it broke a word off
    pause: float | None = None


class Resolution(NamedTuple):
    """The sentence's words, as numbers among those of all attempts, and its parse.

    `unmarked` counts the corrections that have neither an editing term nor a repeated word.
    `lost` is about the number of words that were given up and not said again.
    """

    kept: tuple[int, ...]
    parse: Parse
    unmarked: int
    lost: float


class _Repair(NamedTuple):
    first: int  # the new attempt's first word
    dropped: tuple[int, ...]
    corrects: bool  # it doesn't begin as the dropped words do
    edited: bool
    inner: bool


class _Reading(NamedTuple):
    cost: float
    kept: tuple[int, ...]
    repairs: tuple[_Repair, ...] = ()


def resolve(parser: TextParser, attempts: Sequence[Attempt]) -> Resolution | None:
    """Return the sentence that was meant, or None if the attempts are no repair of any."""
    with parser.lock:
        parser.refresh()
        return _Resolver(parser, attempts).best()


class _Resolver:
    def __init__(self, parser: TextParser, attempts: Sequence[Attempt]) -> None:
        self._parser, self._attempts = parser, attempts
        self._said = [word for attempt in attempts for word in attempt.words]
        self._after = functools.cache(parser.after)

    def best(self) -> Resolution | None:
        count = len(self._attempts[0].words)
        readings = [_Reading(0.0, tuple(range(count)))]
        for attempt in self._attempts[1:]:
            new = tuple(range(count, count := count + len(attempt.words)))
            if readings and self._is_sentence(readings[0].kept) and self._is_sentence(new):
                # A whole sentence is not read as half of one, to be given up more easily.
                readings = [each for each in readings if self._is_sentence(each.kept)]
            options = (each for old in readings for each in self._repaired(old, new, attempt))
            if count == len(self._said):
                options = (reading for reading in options if self._is_sentence(reading.kept))
            readings = sorted(options)[:_READINGS]
        judged = [self._judged(r) for r in readings if self._is_sentence(r.kept)]
        return min(filter(None, judged), key=lambda each: each[0], default=(0, None))[1]

    def _repaired(
        self, old: _Reading, new: tuple[int, ...], attempt: Attempt
    ) -> Iterator[_Reading]:
        """Yield each way to put the new words into a reading so that a sentence begins with it."""
        kept = old.kept
        resumes = bool(old.repairs) and old.repairs[-1].inner and not attempt.edited
        if (attempt.cut_off or resumes) and self._state(kept + new) is not None:
            yield old._replace(kept=kept + new)
        for start in {0, *range(max(0, len(kept) - _FURTHEST), len(kept))} if kept else ():
            if self._state(kept[:start] + new) is None:
                continue
            inner = attempt.edited and not (start == 0 and self._is_sentence(new))
            ends = range(start + 1, min(start + _LONGEST_INNER + 1, len(kept))) if inner else ()
            for end in (len(kept), *ends):
                dropped, whole = kept[start:end], kept[:start] + new + kept[end:]
                again = _common_length(self._words(dropped), self._words(new))
                if self._state(whole) is not None and self._is_marked(kept, start, again, attempt):
                    repair = _Repair(new[0], dropped, not again, attempt.edited, end < len(kept))
                    cost = len(dropped) - again + _ANCHOR * bool(again) + _INNER * repair.inner
                    yield _Reading(old.cost + cost, whole, (*old.repairs, repair))

    def _is_marked(self, kept: tuple[int, ...], start: int, again: int, attempt: Attempt) -> bool:
        """Tell whether the interruption is clear enough for what the attempt would give up."""
        if attempt.edited or attempt.cut_off:
            return True
        repeats = again == len(kept) - start
        if start == 0 and self._is_sentence(kept):  # Otherwise it is a second sentence.
            return repeats and (attempt.pause or 0) < AT_ONCE
        return again > 0 or attempt.pause is None or attempt.pause >= LEAST_PAUSE

    def _judged(self, reading: _Reading) -> tuple[float, Resolution] | None:
        """Weigh a whole sentence's corrections by its slots. Return None if one is unlike."""
        kept, cost = reading.kept, reading.cost
        parse = self._parse(kept)
        assert parse.tree is not None, "the parser's states accepted these words"
        filled = meaning(parse.tree).filled
        corrections = [repair for repair in reading.repairs if repair.corrects]
        for first, dropped, *_ in (repair for repair in corrections if repair.first in kept):
            at = kept.index(first)
            slots = self._slots_of(kept, at, dropped)
            if at and not slots <= {each.slot for each in filled}:
                return None
            if not slots and self._leads_up(kept, at, dropped):
                return None
            loops = self._state(kept[:at]) == self._state(kept[: at + 1])
            cost += _PART_OF_SLOT * (not loops and any(f.first < at < f.end for f in filled))
        unmarked = sum(not repair.edited for repair in corrections)
        return cost, Resolution(kept, parse, unmarked, max(0.0, cost))

    def _leads_up(self, kept: tuple[int, ...], at: int, dropped: tuple[int, ...]) -> bool:
        """Tell whether the dropped words are of another kind, and come before: "with no sugar"."""
        unlike = self._state(kept[:at] + dropped[:1]) != self._state(kept[: at + 1])
        return unlike and self._is_sentence(kept[:at] + dropped + kept[at:])

    def _slots_of(self, kept: tuple[int, ...], at: int, dropped: tuple[int, ...]) -> set[str]:
        """Return the slots that the first dropped word would have filled."""
        for rest in range(at, len(kept) + 1):
            if self._is_sentence(uncorrected := kept[:at] + dropped + kept[rest:]):
                tree = self._parse(uncorrected).tree
                filled = meaning(tree).filled if tree else ()
                return {each.slot for each in filled if each.first <= at < each.end}
        return set()

    def _parse(self, numbers: tuple[int, ...]) -> Parse:
        return self._parser.parse_words(list(map(Word, self._words(numbers))))

    def _is_sentence(self, numbers: tuple[int, ...]) -> bool:
        return (state := self._state(numbers)) is not None and self._parser.is_final(state)

    def _state(self, numbers: tuple[int, ...]) -> int | None:
        state: int | None = 0
        for word in self._words(numbers):
            if (state := self._after(state, word)) is None:
                break
        return state

    def _words(self, numbers: tuple[int, ...]) -> list[str]:
        return [self._said[number] for number in numbers]


def _common_length(some: list[str], others: list[str]) -> int:
    differing = (n for n, (a, b) in enumerate(zip(some, others, strict=False)) if a != b)
    return next(differing, min(len(some), len(others)))
