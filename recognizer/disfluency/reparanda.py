"""Which words a repair gives up.

Its words replace the reparandum: the end of what stood so far or, after an editing term, a stretch
inside it. Of the candidates that the grammar accepts, the one that loses least is taken. As in
Levelt's rule, a correction must be like its reparandum. If that leaves a choice, none is taken.
"""

import functools
import itertools
import operator
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from recognizer.grammar import Word
from recognizer.grammar.meaning.slots import meaning
from recognizer.grammar.orthography import NEGATION
from recognizer.pronunciation.spoken import spoken_forms
from recognizer.text.parser import Parse, TextParser

LEAST_PAUSE = 0.06  # seconds, to be evidence of a break
AT_ONCE = 0.8  # seconds, within which a sentence that is said again is still one sentence

_FURTHEST = 16  # words that a repair goes back, unless it starts afresh
_LONGEST_INNER = 6  # words, of a stretch that is replaced inside the sentence
_MOST_ADDED = 2  # words, by which such a stretch may grow
_CANDIDATES = 8  # that are followed up
_SHORTEST_RESTART = 3  # words of a sentence, which "no" then can't negate
# What counts against a candidate, in words given up:
_ANCHOR = -0.5  # the repair begins by saying again what it replaces
_INNER = 0.25
_MOST_UNLIKE = 2  # one for each new word before the first that is like the first dropped one
_PART_OF_SLOT = 3.5  # a correction keeps the beginning of a slot's value
# What shows where a correction begins in a run of digits, in digits that are said again:
_AT_GROUP, _LEAST_SUPPORT = 1.5, 2
_JOINERS = ("", "and", "with", "a", "and a")  # by which one more thing is asked for
_AFRESH = re.compile(r"\bstart\b|\btop\b|最初")  # in an editing term that gives up all so far


class Repair(NamedTuple):
    """Words and the interruption before them, if any. `pause` is None if its length is unknown."""

    words: tuple[str, ...] = ()
    paused: tuple[bool, ...] = ()  # before each word
    term: str = ""  # its last editing term
    cut_off: bool = False  # it broke a word off
    runs_on: bool = False  # nothing shows that the cut-off word ended
    pause: float | None = None

    @property
    def is_paused(self) -> bool:
        return self.pause is None or self.pause >= LEAST_PAUSE


class Resolution(NamedTuple):
    """The sentence's words, as numbers among those of all repairs, and its parse.

    `unmarked` counts the corrections that have neither an editing term nor a repeated word.
    `lost` is about the number of words that were given up and not said again.
    """

    kept: tuple[int, ...]
    parse: Parse
    unmarked: int
    lost: float


class _Reparandum(NamedTuple):
    first: int  # the new repair's first word
    dropped: tuple[int, ...]
    corrects: bool  # it doesn't begin as the dropped words do
    edited: bool
    inner: bool
    unlike: int


class _Candidate(NamedTuple):
    cost: float
    kept: tuple[int, ...]
    reparanda: tuple[_Reparandum, ...] = ()
    denied: int | None = None  # a word that was named with "not", and must yet be replaced


class Resolver:
    """Words go by their numbers among those of all the repairs."""

    def __init__(self, parser: TextParser, repairs: Sequence[Repair]) -> None:
        self._parser, self._repairs = parser, repairs
        self._said = [word for repair in repairs for word in repair.words]
        self._paused = [each for repair in repairs for each in repair.paused]
        self._after = functools.cache(parser.after)

    def best(self) -> Resolution | None:
        """Return the sentence that was meant, or None if the repairs leave none."""
        count = len(self._repairs[0].words)
        candidates = [_Candidate(0.0, tuple(range(count)))]
        for repair in self._repairs[1:]:
            new = tuple(range(count, count := count + len(repair.words)))
            if candidates and self._is_sentence(candidates[0].kept) and self._is_sentence(new):
                # A whole sentence is not read as half of one, to be given up more easily.
                candidates = [each for each in candidates if self._is_sentence(each.kept)]
            options = (each for old in candidates for each in self._repaired(old, new, repair))
            if count == len(self._said):
                options = (candidate for candidate in options if self._is_sentence(candidate.kept))
            candidates = sorted(options)[:_CANDIDATES]
        sentences = [each for each in candidates if self._is_sentence(each.kept)]
        judged = [(*found, each) for each in sentences if (found := self._judged(each))]
        if not judged:
            return None
        _, resolution, best = min(judged, key=lambda each: each[0])
        return None if any(self._vies_with(best, other) for *_, other in judged) else resolution

    def _repaired(
        self, old: _Candidate, new: tuple[int, ...], repair: Repair
    ) -> Iterator[_Candidate]:
        """Yield each way to put the new words into a candidate that then begins a sentence."""
        kept = old.kept
        edited = bool(repair.term) or (old.denied in kept and repair.is_paused)
        if repair.term == "not":  # "Three cokes, not three, two"; "two cokes, not three"
            yield from (old._replace(denied=n) for n in self._last_saying(new))
            return
        if self._is_bare_negation(new):
            return
        resumes = bool(old.reparanda) and old.reparanda[-1].inner and not edited
        goes_on = repair.cut_off or (resumes and repair.is_paused)
        if goes_on and self._state(kept + new) is not None:
            yield old._replace(kept=kept + new)
        is_afresh = bool(_AFRESH.search(repair.term))
        for start, end in [(0, len(kept))] if is_afresh else self._stretches(kept, new, edited):
            dropped, whole = kept[start:end], kept[:start] + new + kept[end:]
            again, inside = self._again(dropped, new), end < len(kept)
            if self._state(whole) is None or (inside and again == len(dropped) == len(new)):
                continue
            if self._is_bare_negation(dropped) and not self._again(dropped, new):
                continue
            unlike = self._unlikeness(kept[:start], dropped, new) if start or inside else 0
            if inside and unlike == _MOST_UNLIKE and len(new) > _MOST_UNLIKE:
                continue
            if is_afresh or self._is_marked(kept, start, again, repair, edited):
                reparandum = _Reparandum(new[0], dropped, not again, edited, inside, unlike)
                lost = (self._stems(dropped) - self._stems(new)).total() * (not is_afresh)
                cost = lost + _ANCHOR * bool(again) + _INNER * inside + unlike
                yield _Candidate(old.cost + cost, whole, (*old.reparanda, reparandum), old.denied)

    def _stretches(
        self, kept: tuple[int, ...], new: tuple[int, ...], edited: bool
    ) -> Iterator[tuple[int, int]]:
        """Yield the start and end of each stretch that the new words might replace."""
        count = len(kept)
        starts = sorted({0, *range(max(0, count - _FURTHEST), count)}) if kept else []
        starts = [start for start in starts if self._state(kept[:start] + new) is not None]
        if edited and len(in_run := self._places_in_run(kept, new, starts)) > 1:
            yield from ((start, count) for start in self._likeliest(kept, new, in_run))
            return
        for start in starts:
            is_restart = start == 0 and self._is_sentence(new)
            # "A coke and fries, no, give me a sprite" may give up both things, or only one.
            if not (is_restart and len(new) < count and self._is_list(kept)):
                yield start, count
            shortest = max(1, len(new) - _MOST_ADDED)
            for end in range(start + shortest, min(start + _LONGEST_INNER + 1, count) * edited):
                if not is_restart or self._is_first_item(kept, end, new):
                    yield start, end

    def _last_saying(self, words: tuple[int, ...]) -> list[int]:
        """Return the last word of the latest stretch that these words say again, if any does."""
        said, count = self._words(words), len(words)
        ends = range(words[0], count - 1, -1)
        return [end - 1 for end in ends if self._said[end - count : end] == said][:1]

    def _is_bare_negation(self, words: tuple[int, ...]) -> bool:
        """Tell whether words are just "no" or the like, and that is no sentence."""
        is_one = len(words) == 1 and NEGATION.search(self._said[words[0]])
        return bool(is_one) and not self._is_sentence(words)

    def _unlikeness(
        self, before: tuple[int, ...], dropped: tuple[int, ...], new: tuple[int, ...]
    ) -> int:
        """Count the new words up to one that leads where the first dropped word did."""
        first = self._state(before + dropped[:1])
        for count in range(min(len(new), _MOST_UNLIKE)):
            if self._again(dropped, new[count:]) or self._state(before + new[: count + 1]) == first:
                return count
        return _MOST_UNLIKE

    def _places_in_run(
        self, kept: tuple[int, ...], new: tuple[int, ...], starts: Sequence[int]
    ) -> list[int]:
        """Return the starts in a closing run of words like the new ones, such as digits."""
        if len(new) < 2 or self._state(kept[:-2] + new[:2]) != self._state(kept):
            return []
        first = len(kept)
        while first and self._state(kept[: first - 1] + new[:1]) == self._state(kept[:first]):
            first -= 1
        is_last = new[-1] + 1 == len(self._said)
        in_run = (start for start in starts if start >= first)
        return [start for start in in_run if not is_last or self._is_sentence(kept[:start] + new)]

    def _likeliest(self, kept: tuple[int, ...], new: tuple[int, ...], run: list[int]) -> list[int]:
        """Return the one place at which the new words are most like a run's, if one stands out."""
        group = next((n for n in range(1, len(new)) if self._paused[new[n]]), len(new))
        if group == 1:  # "Three six, sorry, seven, two eight"
            return run[-1:]

        def support(start: int) -> float:
            dropped, again = kept[start:], self._again(kept[start:], new)
            if again < 2 and (len(dropped) > len(new) or again == len(dropped)):
                return 0  # It would lose words, or correct none.
            same = sum(map(operator.eq, self._words(dropped), self._words(new)))
            at_group = start == run[0] or self._paused[kept[start]]
            return same + bool(again) + (len(dropped) in (len(new), group)) + _AT_GROUP * at_group

        best, second, *_ = sorted(run, key=support, reverse=True)
        return [best] * (support(best) >= _LEAST_SUPPORT and support(best) > support(second))

    def _is_list(self, kept: tuple[int, ...]) -> bool:
        """Tell whether words hold two sentences in a row, with or without a word between."""
        ends = [end for end in range(1, len(kept)) if self._is_sentence(kept[:end])]
        seconds = (kept[end + gap :] for end in ends for gap in (0, 1))
        return any(self._is_sentence(own[: n + 1]) for own in seconds for n in range(len(own)))

    def _is_first_item(self, kept: tuple[int, ...], end: int, new: tuple[int, ...]) -> bool:
        """Tell whether a whole sentence corrects only the first item of a list, which it names."""
        is_list = any(self._is_sentence(kept[rest:]) for rest in range(end, len(kept)))
        return is_list and self._names(new, kept[:end])

    def _vies_with(self, best: _Candidate, other: _Candidate) -> bool:
        """Tell whether a correction that reaches back could as well replace the last words."""
        if not (best.reparanda and other.reparanda):
            return False
        own, last = best.reparanda[-1], other.reparanda[-1]
        is_like = own.inner and not last.inner and len(own.dropped) == len(last.dropped)
        return is_like and not self._names(tuple(range(own.first, len(self._said))), own.dropped)

    def _is_marked(
        self, kept: tuple[int, ...], start: int, again: int, repair: Repair, edited: bool
    ) -> bool:
        """Tell whether the interruption is clear enough for what the repair would give up."""
        if repair.term == "no" and not (again or repair.paused[0]):
            # "A hamburger, no milkshake" may be a correction, or may not.
            is_restart = start == 0 and len(repair.words) >= _SHORTEST_RESTART
            return is_restart or not self._may_add(kept, repair.words)
        if edited or repair.cut_off:
            return True
        if start == 0 and self._is_sentence(kept):  # Unless it repeats, it is a second sentence.
            # And "twenty, twenty three" may be a year.
            is_number = again < len(repair.words) and {*self._words(kept)} <= _determiners()
            is_soon = repair.pause is None or LEAST_PAUSE < repair.pause < AT_ONCE
            return again == len(kept) and is_soon and not is_number
        return repair.is_paused

    def _may_add(self, kept: tuple[int, ...], words: tuple[str, ...]) -> bool:
        """Tell whether words name one more thing that could be asked for, and so be declined."""
        if words[0] in _determiners():
            return False
        states = (self._state(kept, *joiner.split(), *words) for joiner in _JOINERS)
        return any(state is not None and self._parser.is_final(state) for state in states)

    def _judged(self, candidate: _Candidate) -> tuple[float, Resolution] | None:
        """Weigh a whole sentence's corrections by its slots. Return None if one is unlike."""
        kept, cost = candidate.kept, candidate.cost
        if candidate.denied in kept:
            return None
        parse = self._parse(kept)
        assert parse.tree is not None, "the parser's states accepted these words"
        filled = meaning(parse.tree).filled
        corrections = [each for each in candidate.reparanda if each.corrects]
        for first, dropped, *_, unlike in (each for each in corrections if each.first in kept):
            at = kept.index(first)
            slots = self._slots_of(kept, at, dropped)
            if at and not {slot for slot, _ in slots} <= {each.slot for each in filled}:
                return None
            if not slots and self._leads_up(kept, at, dropped):
                return None
            loops = self._state(kept[:at]) == self._state(kept[: at + 1])
            cost += _PART_OF_SLOT * (not loops and any(f.first < at < f.end for f in filled))
            # Words are alike, too, if they begin the same slot.
            cost -= unlike * any(f.first == at and (f.slot, at) in slots for f in filled)
        unmarked = sum(not each.edited for each in corrections)
        return cost, Resolution(kept, parse, unmarked, max(0.0, cost))

    def _leads_up(self, kept: tuple[int, ...], at: int, dropped: tuple[int, ...]) -> bool:
        """Tell whether the dropped words are of another kind, and come before: "with no sugar"."""
        unlike = self._state(kept[:at] + dropped[:1]) != self._state(kept[: at + 1])
        return unlike and self._is_sentence(kept[:at] + dropped + kept[at:])

    def _slots_of(
        self, kept: tuple[int, ...], at: int, dropped: tuple[int, ...]
    ) -> set[tuple[str, int]]:
        """Return the slots that the first dropped word would have filled, and their starts."""
        for rest in range(at, len(kept) + 1):
            if self._is_sentence(uncorrected := kept[:at] + dropped + kept[rest:]):
                tree = self._parse(uncorrected).tree
                filled = meaning(tree).filled if tree else ()
                return {(each.slot, each.first) for each in filled if each.first <= at < each.end}
        return set()

    def _parse(self, numbers: tuple[int, ...]) -> Parse:
        return self._parser.parse_words(list(map(Word, self._words(numbers))))

    def _is_sentence(self, numbers: tuple[int, ...]) -> bool:
        return (state := self._state(numbers)) is not None and self._parser.is_final(state)

    def _state(self, numbers: tuple[int, ...], *more: str) -> int | None:
        state: int | None = 0
        for word in (*self._words(numbers), *more):
            if (state := self._after(state, word)) is None:
                break
        return state

    def _words(self, numbers: tuple[int, ...]) -> list[str]:
        return [self._said[number] for number in numbers]

    def _stems(self, numbers: tuple[int, ...]) -> Counter[str]:
        return Counter(word.removesuffix("s") for word in self._words(numbers))

    def _names(self, new: tuple[int, ...], dropped: tuple[int, ...]) -> bool:
        return self._stems(dropped[-1:]) <= self._stems(new)

    def _again(self, dropped: tuple[int, ...], new: tuple[int, ...]) -> int:
        """Count the words with which both begin."""
        same = map(operator.eq, self._words(dropped), self._words(new))
        return sum(itertools.takewhile(bool, same))


@functools.cache
def _determiners() -> set[str]:
    """Return the words that can't follow a "no" which negates."""
    numerals = list(map(str, range(100)))
    spoken = (form for numeral in numerals for form in spoken_forms(numeral, "en"))
    return {"a", "an", "the", "my", *numerals, *spoken}
