"""A beam search that gives each stretch of a typed line a role: word, filler, aside or break."""

import functools
from collections.abc import Iterator, Mapping
from typing import NamedTuple

from recognizer.grammar import Word
from recognizer.predictor.departures import Outside, departures
from recognizer.predictor.parser import TextParser
from recognizer.predictor.parses import terminal_of
from recognizer.predictor.readings import Said
from recognizer.predictor.roles import Role
from recognizer.predictor.tokeniser import Line

_PAUSE_SECONDS = 0.2  # that a mark or a filler stands for
_PATHS = 32  # that are kept at each place
# The grammar's own use of a word is free, and any other aside costs 1.
_COSTS = {Role.WORD: 0.0, Role.ABANDONING: 0.5, Role.EDITING: 1.5, Role.INTERRUPTION: 2.0}


class Step(NamedTuple):
    role: Role
    word: Word
    end: float  # in the line
    cost: float = 0.0


class RolePath(NamedTuple):
    """Steps and the `states` that they may lead to. A repair may return to any state in `held`."""

    cost: float
    steps: tuple[Step, ...]
    said: tuple[Said, ...]
    states: frozenset[int | Outside]
    held: frozenset[int]


class RoleSearch:
    """Searches one line, given the places of its pauses and hyphens."""

    def __init__(
        self, parser: TextParser, line: Line, pauses: set[int], hyphens: set[int], repairs: bool
    ) -> None:
        self._parser, self._line, self._pauses = parser, line.text, pauses
        self._hyphens, self._repairs = sorted(hyphens), repairs
        self._after = functools.cache(parser.after)

    def run(self, steps: Mapping[float, list[Step]]) -> dict[float, list[RolePath]]:
        """Return the paths that reach each place."""
        paths = {0.0: [RolePath(0.0, (), (), frozenset({0}), frozenset({0}))]}
        ends = (step.end for each in steps.values() for step in each)
        for at in sorted({0, *ends, *(hyphen + 1 for hyphen in self._hyphens)}):
            for path in _best(paths.get(at, [])):
                for start in self._with_silent_breaks(path, at):
                    for step in (*steps.get(at, ()), *self._cut_offs(start, at)):
                        if longer := self._taking(start, step, at in self._pauses):
                            paths.setdefault(step.end, []).append(longer)
        return paths

    def finished(self, paths: list[RolePath]) -> list[RolePath]:
        """Return those of the paths that can end, best first."""
        ended = (each for path in paths for each in self._with_silent_breaks(path, len(self._line)))
        return _best([path for path in ended if any(self._final(s) == 0 for s in path.states)])

    def _with_silent_breaks(self, path: RolePath, at: float) -> Iterator[RolePath]:
        """Yield a path, and the same after each break that isn't written."""
        yield path
        if self._repairs and path.steps:
            interruption = Step(Role.INTERRUPTION, Word(""), at, at not in self._pauses)
            abandoning = Step(Role.ABANDONING, Word(""), at)
            yield from filter(None, (self._taking(path, s) for s in (interruption, abandoning)))

    def _cut_offs(self, path: RolePath, at: float) -> Iterator[Step]:
        """Yield the text up to the next hyphen, if it begins a word that may come here."""
        hyphen = next((hyphen for hyphen in self._hyphens if hyphen > at), None)
        if self._repairs and hyphen and at == int(at):
            fragment = self._line[int(at) : hyphen]
            if any(self._parser.may_begin(state, fragment) for state in in_grammar(path.states)):
                yield Step(Role.CUT_OFF, Word(f"{fragment}-"), min(hyphen + 1, len(self._line)))

    def _taking(self, path: RolePath, step: Step, after_pause: bool = False) -> RolePath | None:
        states = frozenset(self._targets(path, step))
        if not states:
            return None
        states |= path.held if Outside.INTERRUPTED in states else frozenset()
        start = (path.said[-1].end if path.said else 0.0) + _PAUSE_SECONDS * after_pause
        end = start + _PAUSE_SECONDS * (step.role in (Role.FILLER, Role.HESITATION))
        return RolePath(
            path.cost + step.cost + _COSTS.get(step.role, 1.0),
            (*path.steps, step),
            (*path.said, Said(step.role, terminal_of(step.word), start, end)),
            states,
            path.held.union(in_grammar(states)),
        )

    def _targets(self, path: RolePath, step: Step) -> Iterator[int | Outside]:
        if step.role is Role.CUT_OFF:
            yield Outside.CUT_OFF
        elif step.role is Role.WORD:
            after = (
                self._after(state, terminal_of(step.word)) for state in in_grammar(path.states)
            )
            yield from (state for state in after if state is not None)
        else:
            allowed = (departures(state, self._final(state)) for state in path.states)
            yield from (each[step.role][0] for each in allowed if step.role in each)

    def _final(self, state: int | Outside) -> float:
        ends = state is Outside.OVER or (isinstance(state, int) and self._parser.is_final(state))
        return 0.0 if ends else float("-inf")


def _best(paths: list[RolePath]) -> list[RolePath]:
    return sorted(paths, key=lambda path: path.cost)[:_PATHS]


def in_grammar(states: frozenset[int | Outside]) -> list[int]:
    return [state for state in states if isinstance(state, int)]
