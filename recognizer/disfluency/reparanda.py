"""Which words a repair gives up.

Its words replace the reparandum: the end of what stood so far or, after an editing term, a stretch
inside it. Of the candidates that the grammar accepts, the one that loses least is taken. As in
Levelt's rule, a correction must be like its reparandum, and it must leave no slot empty. If that
leaves a choice, none is taken.
"""

import itertools
import operator
import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from recognizer.disfluency.wording import ARTICLES, Wording, Words
from recognizer.grammar.meaning.slots import Meaning
from recognizer.text.parser import Parse, TextParser

LEAST_PAUSE = 0.06  # seconds, to be evidence of a break
AT_ONCE = 0.8  # seconds, within which a sentence that is said again is still one sentence

_ANEW = 1.5  # seconds
_FURTHEST = 16  # words that a repair goes back, unless it starts afresh
_LONGEST_INNER = 6  # words, of a stretch that is replaced inside the sentence
_MOST_ADDED = 2  # words, by which such a stretch may grow
_CANDIDATES = 12  # that are followed up
_SHORTEST_RESTART = 3  # words of a sentence, which "no" then can't negate
_AFRESH = re.compile(r"\b(start|top|again)\b|最初")  # in an editing term that gives up all so far
_NAMING = re.compile(r"not$|instead of|rather than")  # a term that the mistake follows
# What counts against a candidate, in words given up:
_ANCHOR = -0.5  # the repair begins, or ends, as what it replaces does
_INNER = 0.25
_ADDED = 0.5  # each word by which a whole sentence grows
_UNLIKE = 2  # at most: one for each new word before the first that is like the first dropped one
_PART_OF_SLOT = 3.5  # a correction keeps the beginning of a slot's value
_CLEAR = 1.0  # the lead that settles how far back a repair goes
# What shows where a correction begins in a run of digits, in digits that are said again:
_AT_GROUP, _LEAST_SUPPORT = 1.5, 2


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
    Words that are given up are `lost`, or said again: `repeated` if at once, with no editing term.
    """

    kept: Words
    parse: Parse
    unmarked: int
    lost: int
    repeated: Words


class _Edit(NamedTuple):
    """The words `new` take the place of `dropped`, between `before` and `after`."""

    before: Words
    dropped: Words
    after: Words
    new: Words
    edited: bool


class _Candidate(NamedTuple):
    cost: float
    kept: Words
    edits: tuple[_Edit, ...] = ()
    denied: int = -1  # a word that was named with "not", and must yet be replaced


class Resolver:
    def __init__(self, parser: TextParser, repairs: Sequence[Repair]) -> None:
        self._repairs = repairs
        self._said = Wording(parser, [word for repair in repairs for word in repair.words])
        self._paused = [each for repair in repairs for each in repair.paused]

    def best(self) -> Resolution | None:
        """Return the sentence that was meant, or None if the repairs leave none, or several."""
        said, count = self._said, len(self._repairs[0].words)
        candidates = [_Candidate(0.0, tuple(range(count)))]
        for repair in self._repairs[1:]:
            new = tuple(range(count, count := count + len(repair.words)))
            if candidates and said.is_sentence(candidates[0].kept) and said.is_sentence(new):
                # A whole sentence is not read as half of one, to be given up more easily.
                candidates = [each for each in candidates if said.is_sentence(each.kept)]
            options = (each for old in candidates for each in self._repaired(old, new, repair))
            if count == len(self._paused):
                options = (each for each in options if said.is_sentence(each.kept))
            candidates = sorted(options)[:_CANDIDATES]
        sentences = [c for c in candidates if said.is_sentence(c.kept) and c.denied not in c.kept]
        if not (judged := sorted(filter(None, map(self._judged, sentences)))):
            return None
        best, *others = judged
        edits = [edit for edit in best.edits if not said.again(edit.dropped, edit.new)]
        unmarked = sum(not edit.edited for edit in edits)
        if unmarked > 1 or any(self._vies_with(best, other) for other in others):
            return None
        lasts = [each.edits[-1] for each in (best, *sentences) if each.edits and best.edits]
        lasts *= not (lasts and best.denied in lasts[0].dropped)
        if any(self._reaches_past(lasts[0], e) or self._splits_number(lasts[0], e) for e in lasts):
            return None
        lost = sum(sum(said.lost(edit.dropped, edit.new)) for edit in best.edits)
        repeats = (e.dropped[: said.again(e.dropped, e.new)] for e in best.edits if not e.edited)
        return Resolution(best.kept, said.parse(best.kept), unmarked, lost, sum(repeats, ()))

    def _repaired(self, old: _Candidate, new: Words, repair: Repair) -> Iterator[_Candidate]:
        """Yield each way to put the new words into a candidate that then begins a sentence."""
        said, kept = self._said, old.kept
        edited = bool(repair.term) or (old.denied in kept and repair.is_paused)
        if _NAMING.match(repair.term):
            yield from self._denied(old, new, repair)
            return
        if said.is_bare_negation(new):
            return
        # After so long a pause, a sentence that begins like the last one is a new try at it all.
        is_anew = (repair.pause or 0) > _ANEW and said.again(kept, new) >= _SHORTEST_RESTART
        is_anew = is_anew and edited and said.is_sentence(new) and not said.is_list(kept)
        if _AFRESH.search(repair.term) or is_anew:
            yield from [_Candidate(old.cost, new)] * (said.state(new) is not None)
            return
        resumes = bool(old.edits and old.edits[-1].after) and not edited and repair.is_paused
        adds = edited and repair.words[0] == "and" and said.is_sentence(kept)
        if (repair.cut_off or resumes or adds) and said.state(kept + new) is not None:
            yield old._replace(kept=kept + new, cost=old.cost + _ANCHOR * adds)
        for start, end in self._stretches(old, new, edited):
            edit = _Edit(kept[:start], kept[start:end], kept[end:], new, edited)
            whole = edit.before + new + edit.after
            if said.state(whole) is not None and self._is_marked(edit, repair):
                cost = old.cost + self._cost(edit)
                yield _Candidate(cost, whole, (*old.edits, edit), old.denied)

    def _denied(self, old: _Candidate, new: Words, repair: Repair) -> Iterator[_Candidate]:
        """Follow "three cokes, not three, two" and "a coke, not a sprite"."""
        if named := self._said.last_saying(new):
            yield old._replace(denied=named[0])
        elif self._is_alternative(old.kept, new):
            yield old
        elif (end := self._group(new)) < len(new):  # Digits run on into their correction.
            rest = Repair(repair.words[end:], repair.paused[end:])
            for word in self._said.last_saying(new[:end]):
                yield from self._repaired(old._replace(denied=word), new[end:], rest)

    def _group(self, words: Words) -> int:
        """Count the words up to the first pause among them."""
        return next((n for n in range(1, len(words)) if self._paused[words[n]]), len(words))

    def _is_alternative(self, kept: Words, new: Words) -> bool:
        """Tell whether words could stand in the place of the last ones. Digits might go on."""
        said, start = self._said, len(kept) - len(new)
        if start < 0 or said.is_list(new) or self._group(new) < len(new):
            return False
        edit = _Edit(kept[:start], kept[start:], (), new, True)
        is_like = said.is_sentence(edit.before + new) and not self._unlikeness(edit)
        return is_like and said.is_sentence(kept) and said.state(kept + new[:1]) != said.state(kept)

    def _cost(self, edit: _Edit) -> float:
        said, (before, dropped, after, new, edited) = self._said, edit
        again = said.again(dropped, new)
        anchors = bool(again) + (said.names(new, dropped) if edited else again >= _SHORTEST_RESTART)
        cost = sum(said.lost(dropped, new)) + _ANCHOR * anchors + _INNER * bool(after)
        if not after and said.is_sentence(before + dropped):
            cost += _ADDED * max(0, len(new) - len(dropped))
        return cost + (self._unlikeness(edit) if before or after else 0)

    def _unlikeness(self, edit: _Edit) -> int:
        """Count the new words up to one that leads where the first dropped word did."""
        said, (before, dropped, _, new, _) = self._said, edit
        first = said.state(before + dropped[:1])
        for count in range(min(len(new), _UNLIKE)):
            if said.again(dropped, new[count:]) or said.state(before + new[: count + 1]) == first:
                return count
        return _UNLIKE

    def _stretches(self, old: _Candidate, new: Words, edited: bool) -> Iterator[tuple[int, int]]:
        """Yield the start and end of each stretch that the new words might replace."""
        said, kept, count = self._said, old.kept, len(old.kept)
        starts = sorted({0, *range(max(0, count - _FURTHEST), count)}) if kept else []
        starts = [start for start in starts if said.state(kept[:start] + new) is not None]
        if edited and len(in_run := self._places_in_run(kept, new, starts)) > 1:
            yield from ((start, count) for start in self._likeliest(kept, new, in_run))
            return
        for start in starts:
            # "A coke and fries, no, give me a sprite" may give up both things, or only one.
            if start or len(new) >= count or not (said.is_sentence(new) and said.is_list(kept)):
                yield start, count
            shortest = max(1, len(new) - _MOST_ADDED)
            for end in range(start + shortest, min(start + _LONGEST_INNER + 1, count) * edited):
                dropped, after = kept[start:end], kept[end:]
                is_same = said.again(dropped, new) == len(dropped) == len(new)
                ends = [new] if said.names(new, dropped) else [new, new[:1]]
                splices = any(said.joins_numbers(each, after) for each in ends)
                splices &= dropped[-1] != old.denied
                if not (is_same or splices or said.is_list(new)):
                    yield start, end

    def _places_in_run(self, kept: Words, new: Words, starts: Sequence[int]) -> list[int]:
        """Return the starts in a closing run of words like the new ones, such as digits."""
        said, first = self._said, len(kept)
        if len(new) < 2 or said.state(kept[:-2] + new[:2]) != said.state(kept):
            return []
        while first and said.state(kept[: first - 1] + new[:1]) == said.state(kept[:first]):
            first -= 1
        is_last = new[-1] + 1 == len(self._paused)
        in_run = (start for start in starts if start >= first)
        return [start for start in in_run if not is_last or said.is_sentence(kept[:start] + new)]

    def _likeliest(self, kept: Words, new: Words, run: list[int]) -> list[int]:
        """Return the one place at which the new words are most like a run's, if one stands out."""
        said, group = self._said, self._group(new)
        if group == 1 and all(said.again(kept[start:], new) < 2 for start in run):
            return run[-1:]  # "Three six, sorry, seven, two eight"

        def support(start: int) -> float:
            dropped, again = kept[start:], said.again(kept[start:], new)
            if again < 2 and (len(dropped) > len(new) or again == len(dropped)):
                return 0  # It would lose words, or correct none.
            same = sum(map(operator.eq, said.texts(dropped), said.texts(new)))
            at_group = start == run[0] or self._paused[kept[start]]
            return same + bool(again) + (len(dropped) in (len(new), group)) + _AT_GROUP * at_group

        best, second, *_ = sorted(run, key=support, reverse=True)
        stands_out = support(best) >= max(_LEAST_SUPPORT, support(second) + _CLEAR)
        return [best] * (stands_out and len(kept) - best <= len(new) + 1)

    def _is_marked(self, edit: _Edit, repair: Repair) -> bool:
        """Tell whether the interruption is clear enough for what the repair would give up."""
        said, (before, dropped, after, new, edited) = self._said, edit
        kept, again = before + dropped + after, said.again(dropped, new)
        lost = said.lost(dropped, new)
        if said.is_bare_negation(dropped) and not again:
            return False
        if before and said.negates(new[:1]) > (said.negates(dropped) or said.names(new, dropped)):
            return False  # "With bacon, wait, no onions" adds to it.
        may_negate = repair.term.split()[-1:] in (["no"], ["non"]) and not repair.paused[0]
        if may_negate and said.language != "en":
            return False  # There it is "not" too, and may deny anything: "la luz, no la tele".
        if may_negate and not said.is_counted(new):  # "A hamburger, no milkshake"
            if 0 < again < min(len(dropped), len(new)):
                return True
            is_restart = not before and len(new) >= _SHORTEST_RESTART
            is_declined = said.names(kept, new[:1]) and not is_restart
            return not (is_declined or said.may_add(kept, new, whole=True))
        if edited or (repair.cut_off and before):
            return True
        is_fluent = not repair.cut_off and said.state(kept + new) is not None
        is_fluent &= not again == len(kept) == len(new) or said.is_sentence(kept + new)
        if is_fluent or not repair.is_paused or said.negates((*itertools.compress(dropped, lost),)):
            return False
        if not before and said.is_sentence(kept) and not repair.cut_off:
            # Unless it repeats, it is a second sentence. And "twenty, twenty three" may be a year.
            is_soon = repair.pause is None or LEAST_PAUSE < repair.pause < AT_ONCE
            is_longer_number = again < len(new) and said.joins_numbers(kept, new)
            return again == len(kept) and is_soon and not is_longer_number
        if not any(lost):
            return True
        if not before:
            return not any(said.is_sentence(kept[: last + 1]) for last in range(len(kept)))
        # With nothing but a pause, "a cheeseburger, fries" is a list.
        return not said.may_add(kept, new)

    def _judged(self, candidate: _Candidate) -> _Candidate | None:
        """Weigh a whole sentence's corrections by its slots. Return None if one is unlike."""
        said, kept, cost = self._said, candidate.kept, candidate.cost
        meant = said.meaning(kept)
        for edit in (each for each in candidate.edits if each.new[0] in kept):
            lost = said.lost(edit.dropped, edit.new)
            if not any(lost) and not self._unlikeness(edit):
                continue
            at = kept.index(edit.new[0])
            rests = edit.after, *(kept[rest:] for rest in range(at, len(kept) + 1))
            ways = (kept[:at] + edit.dropped + rest for rest in rests)
            was = next(map(said.meaning, filter(said.is_sentence, ways)), None)
            begun = {each.slot for each in meant.filled if each.first == at}
            slots = was.filled if was else ()
            is_same_slot = any(f.first == at and f.slot in begun for f in slots)
            unlike = 0 if is_same_slot else self._unlikeness(edit)
            if edit.before or edit.after:
                if not (self._is_like(edit, unlike, kept, at) and _refills(at, was, meant)):
                    return None
                # Without an editing term it changes one thing: a run of words, or a slot's value.
                is_value = any((f.first, f.end) == (at, at + len(lost)) for f in slots)
                if not (edit.edited or is_value) and sum(k for k, _ in itertools.groupby(lost)) > 1:
                    return None
                loops = said.state(kept[:at]) == said.state(kept[: at + 1])
                is_within = not loops and any(f.first < at < f.end for f in (*meant.filled, *slots))
                cost += _PART_OF_SLOT * is_within + unlike - self._unlikeness(edit)
            elif not self._may_restart(edit, unlike, was, meant):
                return None
        return candidate._replace(cost=cost)

    def _is_like(self, edit: _Edit, unlike: int, kept: Words, at: int) -> bool:
        """Words of another kind replace only one word by one, or the end of an unfinished start."""
        said, (before, dropped, after, new, _) = self._said, edit
        if unlike and not after and said.is_sentence(kept[:at] + dropped + kept[at:]):
            return False  # They lead up to the new ones: "with, no, sugar".
        is_unfinished = not (after or said.is_sentence(before + dropped))
        return unlike < _UNLIKE or is_unfinished or len(dropped) == len(new) == 1

    def _may_restart(self, edit: _Edit, unlike: int, was: Meaning | None, meant: Meaning) -> bool:
        """A value alone can't take the place of a command: "stop the, uh, sprinklers"."""
        said, texts = self._said, self._said.texts(edit.new)
        first = int(texts[0] in ARTICLES)
        is_bare = any(f.first <= first and f.end >= len(texts) for f in meant.filled)
        opens_with_slot = any(f.first <= first < f.end for f in meant.filled)
        if not is_bare and (unlike == _UNLIKE or not opens_with_slot):
            return True
        if not (was and said.is_sentence(edit.dropped)):
            return not (is_bare and unlike)
        is_same_kind = was.intent == meant.intent or not unlike
        return is_same_kind and _refills(0, was, meant)

    def _vies_with(self, best: _Candidate, other: _Candidate) -> bool:
        """Tell whether another meaning is as likely. Of like things, the last one is corrected."""
        is_at_end = all(
            c.edits and c.edits[-1].edited > len(c.edits[-1].after) for c in (best, other)
        )
        is_close = other.cost == best.cost or (is_at_end and other.cost < best.cost + _CLEAR)
        return is_close and not self._said.means_the_same(best.kept, other.kept)

    def _reaches_past(self, own: _Edit, other: _Edit) -> bool:
        """Tell whether a correction passes over a like thing, for one that it doesn't name."""
        is_later = not other.after and other.dropped[0] in own.after
        return (
            is_later and not self._unlikeness(other) and not self._said.names(own.new, own.dropped)
        )

    def _splits_number(self, own: _Edit, its: _Edit) -> bool:
        """Tell whether a number could replace more or less of another: "seventy two, no, three"."""
        said = self._said
        shorter, longer = sorted((own.dropped, its.dropped), key=len)
        is_tail = shorter != longer and longer[-len(shorter) :] == shorter
        is_one = is_tail and said.joins_numbers(longer[: -len(shorter)], shorter)
        is_sure = said.again(own.dropped, own.new) or 1 < len(own.new) == len(own.dropped)
        loops = said.state(own.before) == said.state(own.before + own.new[:1])
        return is_one and said.joins_numbers(own.new[:1], shorter) and not (is_sure or loops)


def _refills(at: int, was: Meaning | None, meant: Meaning) -> bool:
    """Tell whether the first dropped word's slots are still filled, and no fewer in all."""
    if was is None:
        return True
    first = {each.slot for each in was.filled if each.first <= at < each.end}
    return _values(was.slots) <= _values(meant.slots) and first <= {f.slot for f in meant.filled}


def _values(value: object) -> int:
    if isinstance(value, dict | list):
        return sum(map(_values, value.values() if isinstance(value, dict) else value))
    return value is not None
