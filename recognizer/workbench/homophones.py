"""Different sentences that sound the same.

The question is undecidable for a context-free grammar, so this is a bounded breadth-first search.
From each parser state it reads two different words, one of whose pronunciations is a prefix of the
other's. It then extends the word sequence with fewer phonemes, until both have the same phonemes
and reach the same state or a sentence's end.
"""

import bisect
import functools
from collections import defaultdict, deque
from collections.abc import Hashable, Iterator, Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

from recognizer.grammar import Grammar, Position, Symbol, Word
from recognizer.grammar.orthography import join_words
from recognizer.predictor.language import Language, Prefixes
from recognizer.predictor.productions import Productions, grouped
from recognizer.pronunciation import Phonemes, heard
from recognizer.runtime.text import fold

Words = tuple[str, ...]

_SHARE = 20  # one pair of words may take up to this fraction of the steps
_STEPS_FOR_WHOLE_BUDGET = 30_000  # a shorter search gets less of the parser's budget
_MOST_WORDS = 20  # in an ambiguous grammar, each word more makes a step slower


class Homophones(NamedTuple):
    """Two word sequences that sound the same, and can both follow `before` in a sentence."""

    before: Words
    first: Words
    second: Words


class _Entry(NamedTuple):
    word: str
    sound: Phonemes
    group: int


class _Reading(NamedTuple):
    state: int
    words: Words


class _Pair(NamedTuple):
    """Two word sequences with the same phonemes, but that `ahead` has `lead` in addition."""

    ahead: _Reading
    behind: _Reading
    lead: Phonemes


class HomophoneSearch:
    """A search of at most `steps` steps. Afterwards, `complete` says if it was exhaustive."""

    def __init__(
        self, grammar: Grammar, pronunciations: Mapping[str, Sequence[Phonemes]], steps: int
    ) -> None:
        self.complete = True
        self._steps_left, self._steps_per_pair = steps, steps // _SHARE
        self._share = steps / _STEPS_FOR_WHOLE_BUDGET
        self._automaton = Language(grammar)
        self._pronunciations = pronunciations
        groups = range(len(self._automaton.groups))
        self._sounding = grouped((e.sound, e) for group in groups for e in self._entries(group))
        self._sounds = sorted(self._sounding)
        self._clashes = functools.cache(self._find_clashes)
        self._continuing = functools.cache(self._find_continuing)

    def run(self) -> list[Homophones]:
        """Return one example for each pair of first words."""
        found: dict[tuple[str, str], Homophones] = {}
        for state, before in self._states():
            for longer, shorter in self._clashes_at(state, state):
                if (longer.word, shorter.word) not in found:
                    start = _Reading(state, ())
                    if pair := self._finish(self._begin(start, start, longer, shorter)):
                        found[longer.word, shorter.word] = _example(before, pair)
        # Japanese is written without spaces, so another division is no other sentence.
        distinct = {(each.first, each.second): each for each in reversed(found.values())}
        return [h for (a, b), h in distinct.items() if join_words([*a]) != join_words([*b])][::-1]

    def _states(self) -> Iterator[tuple[int, Words]]:
        """Yield each state with the shortest words that lead to it."""
        automaton = self._automaton
        seen = {0}
        has_clashes = any(map(self._clashes, range(len(automaton.groups))))
        queue: deque[tuple[int, Words]] = deque([(0, ())] if has_clashes else [])
        while queue:
            state, before = queue.popleft()
            yield state, before
            if len(before) == _MOST_WORDS:
                self.complete = False
                continue
            for group in automaton.readable(state):
                if not self._take_step():
                    return
                if (target := automaton.target(state, group)) not in seen:
                    seen.add(target)
                    queue.append((target, (*before, automaton.groups[group][0])))

    def _clashes_at(self, state: int, other: int) -> Iterator[tuple[_Entry, _Entry]]:
        """Yield a word after each state, in pairs of which the second sounds like a prefix."""
        rivals = self._automaton.readable(other)
        for group in self._automaton.readable(state):
            for rival, clashes in self._clashes(group).items():
                if rival in rivals:
                    yield from clashes

    def _finish(self, first: _Pair) -> _Pair | None:
        """Extend a pair until it is a pair of homophones, or return None."""
        if self._is_homophone(first):
            return first
        seen: set[Hashable] = set()
        queue = deque([first])
        while queue:
            for pair in self._moves(queue.popleft()):
                if self._is_homophone(pair):
                    return pair
                too_long = len(seen) > self._steps_per_pair or len(pair.ahead.words) > _MOST_WORDS
                if too_long or not self._take_step():
                    self.complete = False
                    return None
                if (key := (pair.ahead.state, pair.behind.state, pair.lead)) not in seen:
                    seen.add(key)
                    queue.append(pair)
        return None

    def _is_homophone(self, pair: _Pair) -> bool:
        states = {pair.ahead.state, pair.behind.state}
        return not pair.lead and (len(states) == 1 or all(map(self._automaton.is_final, states)))

    def _moves(self, pair: _Pair) -> Iterator[_Pair]:
        ahead, behind, lead = pair
        if not lead:
            yield from self._level_moves(ahead, behind)
            return
        readable = self._automaton.readable(behind.state)
        for entry in self._prefixes_of(lead):
            if entry.group in readable:
                yield _Pair(ahead, self._read(behind, entry), lead[len(entry.sound) :])
        for entry in self._continuing(lead):
            if entry.group in readable:
                yield _Pair(self._read(behind, entry), ahead, entry.sound[len(lead) :])

    def _level_moves(self, one: _Reading, other: _Reading) -> Iterator[_Pair]:
        """Extend two sequences of equal sound by the same word, or by two words that clash."""
        readable = self._automaton.readable
        for group in readable(one.state):
            if group in readable(other.state):
                same = _Entry(self._automaton.groups[group][0], (), group)
                yield self._begin(one, other, same, same)
        for ahead, behind in (one, other), (other, one):
            for clash in self._clashes_at(ahead.state, behind.state):
                yield self._begin(ahead, behind, *clash)

    def _begin(self, ahead: _Reading, behind: _Reading, longer: _Entry, shorter: _Entry) -> _Pair:
        lead = longer.sound[len(shorter.sound) :]
        return _Pair(self._read(ahead, longer), self._read(behind, shorter), lead)

    def _read(self, reading: _Reading, entry: _Entry) -> _Reading:
        state = self._automaton.target(reading.state, entry.group)
        return _Reading(state, (*reading.words, entry.word))

    def _entries(self, group: int) -> Iterator[_Entry]:
        for word in self._automaton.groups[group]:
            for sound in dict.fromkeys(map(heard, self._pronunciations[word])):
                yield _Entry(word, sound, group)

    def _find_clashes(self, group: int) -> dict[int, list[tuple[_Entry, _Entry]]]:
        """Pair a group's entries with those that sound like their prefixes, by their groups."""
        rivals = defaultdict(list)
        for longer in self._entries(group):
            for shorter in self._prefixes_of(longer.sound):
                if (longer.sound, longer.word) > (shorter.sound, shorter.word):
                    rivals[shorter.group].append((longer, shorter))
        return rivals

    def _find_continuing(self, lead: Phonemes) -> list[_Entry]:
        """Return the entries whose pronunciation begins with `lead`, and is longer."""
        first = bisect.bisect_right(self._sounds, lead)
        last = bisect.bisect_right(self._sounds, lead, first, key=lambda sound: sound[: len(lead)])
        return [entry for sound in self._sounds[first:last] for entry in self._sounding[sound]]

    def _prefixes_of(self, sound: Phonemes) -> Iterator[_Entry]:
        """Yield the entries whose pronunciation is a prefix of `sound`, or all of it."""
        for length in range(1, len(sound) + 1):
            yield from self._sounding.get(sound[:length], ())

    def _take_step(self) -> bool:
        is_spent = self._automaton.budget.has_spent(self._share)
        self._steps_left = -1 if is_spent else self._steps_left - 1
        self.complete &= self._steps_left >= 0
        return self._steps_left >= 0


def _example(before: Words, pair: _Pair) -> Homophones:
    first, second = sorted([pair.ahead.words, pair.behind.words])
    while len(first) > 1 < len(second) and first[-1] == second[-1]:
        first, second = first[:-1], second[:-1]
    return Homophones(before, first, second)


def places_of(grammar: Grammar, found: Sequence[Homophones]) -> Iterator[list[Position]]:
    """Yield, for each example, the uses of its first words that can follow the words before.

    Each use of such a word gets a spelling of its own, so that the parser tells them apart.
    """
    firsts = {run[0] for each in found for run in (each.first, each.second)}
    uses: dict[str, dict[str, Position | None]] = {fold(word): {} for word in firsts}
    for listed in grammar.lists():
        for word in (listed.first_use(n) for w, n in listed.numbers.items() if w in firsts):
            uses[fold(word.text)].setdefault(word.text, word.position)

    def respelled(symbol: Symbol) -> tuple[Word] | None:
        if not isinstance(symbol, Word) or (key := fold(symbol.text)) not in uses:
            return None
        uses[key][spelling := f"{key}\0{symbol.position}"] = symbol.position
        return (Word(spelling),)

    grammar = replace(grammar.replacing(respelled), weight=0)
    prefixes, spellings = Prefixes(Productions(grammar.without_pauses())), defaultdict(set)
    for text in prefixes.productions.words():
        spellings[fold(text.partition("\0")[0])].add(text)

    def read(state: int | None, words: Words) -> int | None:
        return functools.reduce(prefixes.read, (spellings[fold(word)] for word in words), state)

    def places(before: Words, run: Words) -> Iterator[Position]:
        own = uses[fold(run[0])]
        start = read(0, before) if len(own) > 1 else None
        for spelling, place in own.items():
            goes_on = len(own) == 1 or read(prefixes.read(start, [spelling]), run[1:]) is not None
            if place and goes_on:
                yield place

    for each in found:
        yield [*places(each.before, each.first), *places(each.before, each.second)]
