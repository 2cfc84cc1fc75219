"""Typed text with fillers, asides and repairs, parsed to the sentence that was meant.

Like the search, this gives each stretch a role, and leaves the rest to `predictor.readings`.
Punctuation stands in for pauses, and a hyphen marks a word that is cut off.
"""

import functools
import itertools
import re
from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import replace

from recognizer.grammar import Alternative, Rule, Word
from recognizer.grammar.orthography import join_words
from recognizer.options import Options
from recognizer.predictor.asides import load_asides
from recognizer.predictor.parser import TextParser
from recognizer.predictor.parses import Parse, SkippedText
from recognizer.predictor.readings import read_turn
from recognizer.predictor.repairs import Resolution
from recognizer.predictor.role_search import RolePath, RoleSearch, Step, in_grammar
from recognizer.predictor.roles import BREAKS, SKIPPED_AS, Role
from recognizer.predictor.tokeniser import Line, Tokeniser
from recognizer.results import Reason

_FILLERS = {
    "en": "uh uhh um umm uhm er err erm ah ahh hm hmm mm mmm",
    "ja": "uh um えー えーと えーとー えっと えーっと えっとー あー あのー うーん んー",
}
# A pause as it may be typed, or else a hyphen that joins two words.
_MARK = re.compile(
    r"((?i:<pause>)|-P-|,(?![0-9])|[、，…‥—–―]|\.{2,}|-{2,}|-(?!\S))|(?<=[^\W\d])(-)(?=[^\W\d])"
)
_WEIGHT = 0.01  # of a token's own weight, which favours the spelling as typed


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
        if {step.role for step in path.steps} & {*BREAKS, Role.CANCELLING, Role.ABANDONING}:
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
        fillers = _FILLERS.get(language, "uh um").split()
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
