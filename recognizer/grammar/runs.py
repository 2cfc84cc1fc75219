"""Runs of plain alternatives, held as the rule file's text until one of them is read."""

import itertools
import re
from collections.abc import Callable, Container, Iterator, Set
from dataclasses import dataclass

from recognizer.grammar.model import Alternative, Position, Word

LONGEST_RUN = 250  # phrases, so that any one of them is quickly found
# A plain phrase is up to 32 words, none of which is a sign or a range in any notation.
_PLAIN_WORD = r"[^\W_][\w'’&-]*+(?:\.(?!\.)[\w'’&-]*+)*+"
PLAIN_PHRASE = rf"{_PLAIN_WORD}(?:\s++{_PLAIN_WORD}){{0,31}}+"
_WORD = re.compile(r"[^\s()]+")
_BETWEEN_BARS, _IN_BRACKETS = re.compile(r"([^\s|][^|]*)"), re.compile(r"\(([^()<]*)\)")


@dataclass(frozen=True, slots=True)
class Run:
    """Alternatives in a row that are plain phrases, as the text that begins at `position`.

    In the notation "rules" each is a whole statement. In "jsgf" and "words", bars divide them.
    """

    text: str
    position: Position | None
    notation: str

    def __len__(self) -> int:
        return self.text.count("<-->" if self.notation == "rules" else "|")

    def __iter__(self) -> Iterator[Alternative]:
        return self.alternatives_from(0)

    def alternatives_from(self, first: int) -> Iterator[Alternative]:
        place, is_listed = self.places(), self.notation == "words"
        for phrase in itertools.islice(self._pattern.finditer(self.text), first, None):
            position, words = place(phrase.start()), _WORD.finditer(self.text, *phrase.span())
            yield Alternative(
                tuple(
                    Word(w[0], position if is_listed else place(w.start()), is_listed)
                    for w in words
                ),
                position=position,
            )

    def words(self, known: Container[str] = ()) -> dict[str, Word]:
        """Return each spelling that is not `known`, with the place where it first stands."""
        first: dict[str, int] = {}
        for phrase in self._pattern.finditer(self.text):
            for word in _WORD.finditer(self.text, *phrase.span()):
                if word[0] not in known:
                    first.setdefault(word[0], word.start())
        place, is_listed = self.places(), self.notation == "words"
        return {text: Word(text, place(offset), is_listed) for text, offset in first.items()}

    def without(self, words: Set[str]) -> "Run":
        """Return the phrases that hold none of these words, without their positions."""
        kept = (phrase for phrase in self.phrases() if words.isdisjoint(phrase.split()))
        return Run("".join(map("|{}".format, kept)), None, "words")

    def phrases(self) -> list[str]:
        return self._pattern.findall(self.text)

    def places(self) -> Callable[[int], Position | None]:
        """Return a function that gives the positions of ascending offsets in the text."""
        if (first := self.position) is None:
            return lambda offset: None
        line, line_start, passed = first.line, 1 - first.column, 0

        def place(offset: int) -> Position:
            nonlocal line, line_start, passed
            if breaks := self.text.count("\n", passed, offset):
                line, line_start = line + breaks, self.text.rfind("\n", passed, offset) + 1
            passed = offset
            column = 1 if self.notation == "words" else offset - line_start + 1
            return Position(first.file, line, column)

        return place

    @property
    def _pattern(self) -> re.Pattern[str]:
        return _IN_BRACKETS if self.notation == "rules" else _BETWEEN_BARS
