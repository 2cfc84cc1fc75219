"""Different sentences that sound the same.

Whether a context-free grammar has any is undecidable, so this is a bounded search, nearest the
start first. From each parser state it reads two different words whose sounds begin alike, and
lets the reading that is behind catch up until both can end in the same way.
"""

from collections import defaultdict, deque
from collections.abc import Hashable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from recognizer.grammar import Grammar
from recognizer.grammar.slots import join_words
from recognizer.predictor.automaton import WordAutomaton
from recognizer.pronunciation import Phonemes, heard

Words = tuple[str, ...]

_SHARE = 20  # one pair of words may take up to this fraction of the steps
_STEPS_FOR_WHOLE_BUDGET = 30_000  # a shorter search gets less of the parser's budget
_MOST_WORDS = 20  # in an ambiguous grammar, each word more makes a step slower


@dataclass(frozen=True)
class Homophones:
    """Two runs of words that sound the same, and can both follow `before` in a sentence."""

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


class _Race(NamedTuple):
    """Two readings, of which the one ahead has said `lead` more."""

    ahead: _Reading
    behind: _Reading
    lead: Phonemes


class HomophoneSearch:
    """Finds what it can in `steps` steps. Afterwards, `complete` says if that was everything."""

    def __init__(
        self, grammar: Grammar, pronunciations: Mapping[str, Sequence[Phonemes]], steps: int
    ) -> None:
        self.complete = True
        self._steps_left, self._longest_race = steps, steps // _SHARE
        self._share = steps / _STEPS_FOR_WHOLE_BUDGET
        self._automaton = WordAutomaton(grammar)
        self._sounding: dict[Phonemes, list[_Entry]] = defaultdict(list)
        self._continuing: dict[Phonemes, list[_Entry]] = defaultdict(list)
        for group, words in enumerate(self._automaton.groups):
            for word in words:
                for sound in dict.fromkeys(map(heard, pronunciations[word])):
                    self._sounding[sound].append(_Entry(word, sound, group))
                    for length in range(1, len(sound)):
                        self._continuing[sound[:length]].append(_Entry(word, sound, group))
        self._clashes: dict[int, dict[int, list[tuple[_Entry, _Entry]]]] = defaultdict(dict)
        for entries in self._sounding.values():
            for longer in entries:
                for shorter in self._within(longer.sound):
                    if (longer.sound, longer.word) > (shorter.sound, shorter.word):
                        rivals = self._clashes[longer.group]
                        rivals.setdefault(shorter.group, []).append((longer, shorter))

    def run(self) -> list[Homophones]:
        """Return one example for each two words with which such runs begin."""
        found: dict[tuple[str, str], Homophones] = {}
        for state, before in self._states():
            for longer, shorter in self._clashes_at(state):
                if (longer.word, shorter.word) not in found:
                    start = _Reading(state, ())
                    if race := self._finish(self._begin(start, start, longer, shorter)):
                        found[longer.word, shorter.word] = _example(before, race)
        # Japanese is written without spaces, so another division is no other sentence.
        distinct = {(each.first, each.second): each for each in reversed(found.values())}
        return [each for runs, each in distinct.items() if len({*map(_written, runs)}) > 1][::-1]

    def _states(self) -> Iterator[tuple[int, Words]]:
        """Yield each state with the shortest words that lead to it."""
        automaton = self._automaton
        seen = {0}
        queue: deque[tuple[int, Words]] = deque([(0, ())] if self._clashes else [])
        while queue:
            state, before = queue.popleft()
            yield state, before
            if len(before) == _MOST_WORDS:
                self.complete = False
                continue
            for group in automaton.readable(state):
                if not self._take_step():
                    return
                if (target := automaton.after(state, group)) not in seen:
                    seen.add(target)
                    queue.append((target, (*before, automaton.groups[group][0])))

    def _clashes_at(self, state: int) -> Iterator[tuple[_Entry, _Entry]]:
        readable = self._automaton.readable(state)
        for group in readable:
            for rival, clashes in self._clashes.get(group, {}).items():
                if rival in readable:
                    yield from clashes

    def _finish(self, first: _Race) -> _Race | None:
        """Run a race on until its readings are level, and can end alike."""
        if self._is_tied(first):
            return first
        seen: set[Hashable] = set()
        queue = deque([first])
        while queue:
            for race in self._moves(queue.popleft()):
                if self._is_tied(race):
                    return race
                too_long = len(seen) > self._longest_race or len(race.ahead.words) > _MOST_WORDS
                if too_long or not self._take_step():
                    self.complete = False
                    return None
                if (key := (race.ahead.state, race.behind.state, race.lead)) not in seen:
                    seen.add(key)
                    queue.append(race)
        return None

    def _is_tied(self, race: _Race) -> bool:
        states = {race.ahead.state, race.behind.state}
        return not race.lead and (len(states) == 1 or all(map(self._automaton.is_final, states)))

    def _moves(self, race: _Race) -> Iterator[_Race]:
        ahead, behind, lead = race
        if not lead:
            yield from self._level_moves(ahead, behind)
            return
        readable = self._automaton.readable(behind.state)
        for entry in self._within(lead):
            if entry.group in readable:
                yield _Race(ahead, self._read(behind, entry), lead[len(entry.sound) :])
        for entry in self._continuing.get(lead, ()):
            if entry.group in readable:
                yield _Race(self._read(behind, entry), ahead, entry.sound[len(lead) :])

    def _level_moves(self, one: _Reading, other: _Reading) -> Iterator[_Race]:
        """Both read the same word, or two that clash."""
        readable = self._automaton.readable
        for group in readable(one.state):
            if group in readable(other.state):
                same = _Entry(self._automaton.groups[group][0], (), group)
                yield self._begin(one, other, same, same)
        for ahead, behind in (one, other), (other, one):
            for group in readable(ahead.state):
                for rival, clashes in self._clashes.get(group, {}).items():
                    if rival in readable(behind.state):
                        yield from (self._begin(ahead, behind, *clash) for clash in clashes)

    def _begin(self, ahead: _Reading, behind: _Reading, longer: _Entry, shorter: _Entry) -> _Race:
        lead = longer.sound[len(shorter.sound) :]
        return _Race(self._read(ahead, longer), self._read(behind, shorter), lead)

    def _read(self, reading: _Reading, entry: _Entry) -> _Reading:
        state = self._automaton.after(reading.state, entry.group)
        return _Reading(state, (*reading.words, entry.word))

    def _within(self, sound: Phonemes) -> Iterator[_Entry]:
        """Yield the entries that sound like the beginning of `sound`, or all of it."""
        for length in range(1, len(sound) + 1):
            yield from self._sounding.get(sound[:length], ())

    def _take_step(self) -> bool:
        self._steps_left = (
            -1 if self._automaton.budget.has_spent(self._share) else self._steps_left - 1
        )
        self.complete &= self._steps_left >= 0
        return self._steps_left >= 0


def _example(before: Words, race: _Race) -> Homophones:
    first, second = sorted([race.ahead.words, race.behind.words])
    while len(first) > 1 < len(second) and first[-1] == second[-1]:
        first, second = first[:-1], second[:-1]
    return Homophones(before, first, second)


def _written(words: Words) -> str:
    return join_words(list(words))
