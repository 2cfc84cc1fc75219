"""Typed text with fillers, asides and repairs, parsed to the sentence that was meant.

As with speech, a beam search gives each stretch a role, and `disfluency.repairs` does the rest.
Punctuation stands in for pauses, and a hyphen marks a word that is cut off.
"""

import functools
import itertools
import re
from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import NamedTuple

from recognizer.disfluency.asides import load_asides
from recognizer.disfluency.repairs import Said, is_plain, read_turn, skips_too_much
from recognizer.disfluency.reparanda import Resolution
from recognizer.grammar import Alternative, Rule, Word
from recognizer.grammar.orthography import join_words
from recognizer.options import Options
from recognizer.predictor.roles import BREAKS, SKIPPED_AS, Outside, Role, departures
from recognizer.pronunciation.lexicon import OWN_PHONEMES
from recognizer.results import Reason
from recognizer.runtime.shipped import lexicon_table
from recognizer.text.parser import Parse, SkippedText, TextParser
from recognizer.text.tokeniser import Line, Tokeniser, terminal_of

_PAUSE_SECONDS = 0.2  # that a mark or a filler stands for
_PATHS = 32  # that are kept at each place
# The grammar's own use of a word is free, and any other aside costs 1.
_COSTS = {Role.WORD: 0.0, Role.ABANDONING: 0.5, Role.EDITING: 1.5, Role.INTERRUPTION: 2.0}

# A pause as it may be typed, or else a hyphen that joins two words.
_MARK = re.compile(
    r"((?i:<pause>)|-P-|,(?![0-9])|[、，…‥—–―]|\.{2,}|-{2,}|-(?!\S))|(?<=[^\W\d])(-)(?=[^\W\d])"
)
_WEIGHT = 0.01  # of a token's own weight, which favours the spelling as typed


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
            words = [w for state in in_grammar(path.states) for w in self._parser.expected(state)]
            if words and self._parser.tokeniser.begins_any(fragment, words):
                yield Step(Role.CUT_OFF, Word(f"{fragment}-"), min(hyphen + 1, len(self._line)))

    def _taking(self, path: RolePath, step: Step, after_pause: bool = False) -> RolePath | None:
        states = frozenset(self._targets(path, step))
        if not states:
            return None
        states |= path.held if Outside.INTERRUPTED in states else frozenset()
        is_apart = after_pause or (bool(path.steps) and path.steps[-1].role is Role.CUT_OFF)
        start = (path.said[-1].end if path.said else 0.0) + _PAUSE_SECONDS * is_apart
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
            after = (self._parser.after(s, terminal_of(step.word)) for s in in_grammar(path.states))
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


class SpontaneousParser:
    """Parses text with the fillers and repairs that `options` allow. A fluent parse comes first."""

    def __init__(self, fluent: TextParser, options: Options = Options()) -> None:  # noqa: B008
        self.fluent, self._options = fluent, options
        if options.asides:
            _ = self._asides  # A bad file fails now.

    def parse(self, text: str) -> Parse:
        parse = self.fluent.parse(text)
        if parse.accepted or not (self._options.repairs or self._options.fillers):
            return parse
        with self.fluent.lock:
            return self._reparse(text, parse)

    def _reparse(self, text: str, parse: Parse) -> Parse:
        """Return the sentence that was meant, or else the fluent `parse` or a rejection."""
        line, pauses, hyphens = self._line(text)
        search = RoleSearch(self.fluent, line, pauses, hyphens, self._options.repairs)
        paths = search.run(self._steps(line))
        parse = self._furthest(parse, line, paths)
        for number, path in enumerate(search.finished(paths.get(len(line.text), []))):
            meant = self._meant(path)
            if isinstance(meant, Parse):
                return meant
            if meant is Reason.CANCELLED and number == 0:
                return Parse(None, line.text, "", (), False, cancelled=True)
        return parse

    def _furthest(self, parse: Parse, line: Line, paths: Mapping[float, list[RolePath]]) -> Parse:
        """Move a rejection past any asides and fillers, which are not what went wrong."""
        at, path = max(
            ((int(at), path) for at in paths for path in paths[at] if _is_unbroken(path, at)),
            key=lambda each: each[0],
        )
        further = len(line.text[:at].strip()) > len(parse.read)
        return self.fluent.stopped(line.text, at, in_grammar(path.states)[0]) if further else parse

    def _meant(self, path: RolePath) -> Parse | Reason | None:
        words = [number for number, step in enumerate(path.steps) if step.role is Role.WORD]
        if skips_too_much(self.fluent, path.said):
            return None
        if not is_plain(path.said):
            meant = read_turn(self.fluent, path.said)
            if not isinstance(meant, Resolution):
                return meant
            words = [words[number] for number in meant.kept]
        parse = self.fluent.parse_words([path.steps[number].word for number in words])
        return replace(parse, skipped=tuple(_skipped(path.steps, set(words))))

    def _line(self, text: str) -> tuple[Line, set[int], set[int]]:
        """Return the line without its marks, and where the pauses and the hyphens were."""
        line, pauses, hyphens = Line("", ()), set(), set()
        pieces = _MARK.split(text)
        for piece, pause, hyphen in itertools.zip_longest(pieces[::3], pieces[1::3], pieces[2::3]):
            more = self.fluent.tokeniser.line_of(piece)
            line = Line(f"{line.text} {more.text}".strip(), line.typed + more.typed)
            if (hyphen or pause in ("-", "--", "—")) and piece[-1:].isalpha():
                hyphens.add(len(line.text))
            if pause:
                pauses.add(len(line.text) + 1)
        return line, pauses, hyphens

    def _steps(self, line: Line) -> Mapping[float, list[Step]]:
        """Return the words and the asides that begin at each place."""
        asides, roles = self._asides
        steps = defaultdict(list)
        for start, end, word, weight in self.fluent.tokeniser.words_in(line):
            steps[start].append(Step(Role.WORD, word, end, -_WEIGHT * weight))
        for start, end, word, weight in asides.words_in(line):
            steps[start] += [Step(role, word, end, -_WEIGHT * weight) for role in roles[word.text]]
        return steps

    @functools.cached_property
    def _asides(self) -> tuple[Tokeniser, Mapping[str, list[Role]]]:
        """A tokeniser whose words are the asides and fillers, and the roles that each may have."""
        options, language = self._options, self.fluent.tokeniser.language
        asides = load_asides(language, options.asides)
        fillers = lexicon_table(language if language in OWN_PHONEMES else "ipa")["fillers"]
        roles = defaultdict(list, {filler: [Role.FILLER] * options.fillers for filler in fillers})
        for role, phrases in asides.phrases.items() if options.repairs else ():
            for phrase in phrases:
                roles[join_words(list(phrase))].append(role)
        rule = Rule("aside", tuple(Alternative((Word(phrase),)) for phrase in roles))
        grammar = replace(asides.grammar, rules={"aside": rule}, starts=("aside",))
        return TextParser(replace(grammar, language=language)).tokeniser, roles


def _is_unbroken(path: RolePath, at: float) -> bool:
    broken = any(step.role in BREAKS for step in path.steps)
    return at == int(at) and not broken and bool(in_grammar(path.states))


def _skipped(steps: tuple[Step, ...], kept: set[int]) -> Iterator[SkippedText]:
    """A repair runs on to the next word that is kept. Fillers count as pauses."""
    listed = (
        (None if number in kept else SKIPPED_AS[step.role], step.word.text)
        for number, step in enumerate(steps)
        if step.role in SKIPPED_AS
    )
    for kind, run in itertools.groupby(listed, lambda each: each[0]):
        if kind:
            yield SkippedText(kind, join_words([text for _, text in run]))
