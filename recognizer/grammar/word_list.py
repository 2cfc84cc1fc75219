"""Long lists of plain phrases, held as text and arrays in place of an object for each word."""

import bisect
import itertools
import re
from array import array
from collections import defaultdict
from collections.abc import Callable, Container, Iterable, Iterator, Mapping, Set
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, NamedTuple

from recognizer.grammar.symbols import Alternative, Position, Word

if TYPE_CHECKING:
    from numpy import ndarray

ROOT = 0  # of a prefix tree
BLOCK = 32  # lines of a list's values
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

    @property
    def weight(self) -> float:
        return len(self)

    def __iter__(self) -> Iterator[Alternative]:
        return self.alternatives_from(0)

    def alternatives_from(self, first: int) -> Iterator[Alternative]:
        place, is_listed = self.places(), self.notation == "words"
        for phrase in itertools.islice(self._pattern.finditer(self.text), first, None):
            at, found = place(phrase.start()), _WORD.finditer(self.text, *phrase.span())
            words = (Word(w[0], at if is_listed else place(w.start()), is_listed) for w in found)
            yield Alternative(tuple(words), position=at)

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


class PrefixTree(NamedTuple):
    """A node for each beginning of a phrase. Words are numbers.

    A node's children are `first_child[node]` up to `first_child[node + 1]`, in the order of their
    `word`. `singles` lists the phrases of one word, and `joined` the words of all longer ones.
    """

    word: "ndarray"
    first_child: "ndarray"
    is_end: "ndarray"
    singles: "ndarray"
    joined: "ndarray"


class WordList:
    """The runs of one rule. `numbers` counts up their spellings, in the order of first use."""

    def __init__(self, runs: list[Run]) -> None:
        self.runs = runs
        self._last_read: tuple[Run | None, dict[str, Word]] = None, {}
        numbers: defaultdict[str, int] = defaultdict(itertools.count().__next__)
        self._words, self._lengths = array("i"), array("b")  # of all phrases in a row
        self._known = []  # how many words there are after each run
        for phrases in map(Run.phrases, runs):
            self._words.extend(map(numbers.__getitem__, " ".join(phrases).split()))
            self._lengths.extend(map(len, map(str.split, phrases)))
            self._known.append(len(numbers))
        numbers.default_factory = None
        self.numbers, self.vocabulary = numbers, list(numbers)

    def __len__(self) -> int:
        return len(self._lengths)

    def phrases(self) -> Iterator[list[str]]:
        return (phrase.split() for run in self.runs for phrase in run.phrases())

    @property
    def is_word_list(self) -> bool:
        return any(run.notation == "words" for run in self.runs)

    def words(self) -> Iterator[Word]:
        """Yield each spelling once, with the place where it first stands."""
        return map(self.first_use, range(len(self.numbers)))

    def first_use(self, number: int) -> Word:
        """Return a word, with its place. Reading the words in order is quickest."""
        text, words = self.vocabulary[number], self._last_read
        if (run := self.runs[bisect.bisect_right(self._known, number)]) is not words[0]:
            words = self._last_read = run, run.words()
        return words[1][text]

    def children(self, node: int) -> range:
        return range(*self.tree.first_child[node : node + 2].tolist())

    def following(self, node: int) -> list[str]:
        """Return the words that may follow a node."""
        return [self.vocabulary[word] for word in self.tree.word[self.children(node)].tolist()]

    def after(self, node: int, word: str) -> int | None:
        """Return the node that a word leads to."""
        nodes, words, number = self.children(node), self.tree.word, self.numbers.get(word, -1)
        at = bisect.bisect_left(words, number, nodes.start, nodes.stop)
        return at if at in nodes and words[at] == number else None

    def phrase_lengths(self, words: Iterable[str]) -> Iterator[int]:
        """Yield the length of each phrase with which these words begin."""
        node = ROOT
        for length, word in enumerate(words, 1):
            if (child := self.after(node, word)) is None:
                return
            if self.tree.is_end[node := child]:
                yield length

    @cached_property
    def tree(self) -> PrefixTree:
        """The tree, made a level at a time."""
        import numpy as np  # Commands that only read a grammar start quicker without it.

        words, lengths = np.asarray(self._words), np.asarray(self._lengths)
        starts = lengths.cumsum() - lengths
        singles = words[starts[lengths == 1]]
        singles = singles[np.sort(np.unique(singles, return_index=True)[1])]
        joined = np.flatnonzero(np.bincount(words[(lengths > 1).repeat(lengths)]))
        levels, ends, size = [np.zeros(1, np.int64)], [], 1
        places = np.full(len(starts), ROOT)
        for depth in range(lengths.max()):
            keys, nodes = np.unique(places << 32 | words[starts + depth], return_inverse=True)
            going_on = lengths > depth + 1
            levels.append(keys)
            ends.append(size + nodes[~going_on])
            places, starts, lengths = size + nodes[going_on], starts[going_on], lengths[going_on]
            size += len(keys)
        keys, is_end = np.concatenate(levels), np.zeros(size, bool)
        is_end[np.concatenate(ends)] = True
        first_child = np.r_[1, np.bincount(keys[1:] >> 32, minlength=size)].cumsum(dtype=np.int32)
        return PrefixTree(keys.astype(np.int32), first_child, is_end, singles, joined)


@dataclass(frozen=True, eq=False)
class ListValues(Mapping[str, str]):
    """The entries' values, in `blocks` of sorted lines: a line break, a key, a tab and a value."""

    blocks: tuple[str, ...] = ()

    @classmethod
    def of(cls, values: Mapping[str, str]) -> "ListValues":
        """Pack keys and values that hold no tab or line break."""
        lines = sorted(f"\n{key}\t{value}" for key, value in values.items())
        return cls(tuple("".join(lines[at : at + BLOCK]) for at in range(0, len(lines), BLOCK)))

    def __getitem__(self, key: str) -> str:
        # A line feed follows the tab in order, so the search ends just past this key's line.
        at = bisect.bisect(self.blocks, f"\n{key}\n")
        _, found, rest = "".join(self.blocks[at - 1 : at]).partition(f"\n{key}\t")
        if not found:
            raise KeyError(key)
        return rest.partition("\n")[0]

    def __iter__(self) -> Iterator[str]:
        return (key for block in self.blocks for key in re.findall("\n(.*)\t", block))

    def __len__(self) -> int:
        return sum(block.count("\n") for block in self.blocks)

    def __bool__(self) -> bool:
        return bool(self.blocks)
