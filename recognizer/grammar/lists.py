"""Long lists of plain phrases, held as text and arrays in place of an object for each word."""

import bisect
import itertools
from array import array
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cached_property
from typing import TYPE_CHECKING, Any, NamedTuple

from recognizer.grammar.model import Alternative, Word
from recognizer.grammar.runs import Run

if TYPE_CHECKING:
    from recognizer.grammar.phrase_tree import PhraseTree

FEWEST_LISTED = 100  # phrases of a rule, for them to be kept as a list


Part = Alternative | Run


class _Numbered(NamedTuple):
    numbers: dict[str, int]  # of the words, in the order of their first use
    words: "array[int]"  # of all phrases in a row
    lengths: "array[int]"
    known: list[int]  # how many words there are after each run


class PhraseList:
    """The runs of one rule, with their vocabulary and prefix tree, which all variants share."""

    def __init__(self, runs: Sequence[Run]) -> None:
        self.runs, self._count = runs, sum(map(len, runs))
        self._last_read: tuple[Run | None, dict[str, Word]] = None, {}

    def __len__(self) -> int:
        return self._count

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
        if (run := self.runs[bisect.bisect_right(self._numbered.known, number)]) is not words[0]:
            words = self._last_read = run, run.words()
        return words[1][text]

    def after(self, node: int, word: str) -> int | None:
        """Return the node of the `tree` that a word leads to. The first is 0."""
        return self.tree.child(node, self.numbers[word]) if word in self.numbers else None

    def phrase_lengths(self, words: Iterable[str]) -> Iterator[int]:
        """Yield the length of each phrase with which these words begin."""
        node = 0
        for length, word in enumerate(words, 1):
            if (child := self.after(node, word)) is None:
                return
            if self.tree.is_end[node := child]:
                yield length

    def holds(self, words: Sequence[str]) -> bool:
        """Tell whether these words are one of the phrases."""
        return len(words) in self.phrase_lengths(words)

    def following(self, node: int) -> list[str]:
        """Return the words that may follow a node."""
        first, last = self.tree.first_child[node : node + 2]
        return [self.vocabulary[word] for word in self.tree.word[first:last].tolist()]

    @property
    def numbers(self) -> dict[str, int]:
        """Each spelling's number. They count up in the order of first use."""
        return self._numbered.numbers

    @cached_property
    def vocabulary(self) -> list[str]:
        return list(self.numbers)

    @cached_property
    def tree(self) -> "PhraseTree":
        from recognizer.grammar.phrase_tree import PhraseTree  # which is the first to need numpy

        return PhraseTree(self._numbered.words, self._numbered.lengths)

    @cached_property
    def _numbered(self) -> _Numbered:
        numbers: defaultdict[str, int] = defaultdict(itertools.count().__next__)
        words, lengths, known = array("i"), array("b"), []
        for phrases in map(Run.phrases, self.runs):
            words.extend(map(numbers.__getitem__, " ".join(phrases).split()))
            lengths.extend(map(len, map(str.split, phrases)))
            known.append(len(numbers))
        numbers.default_factory = None
        return _Numbered(numbers, words, lengths, known)


class LongList(Sequence[Alternative]):
    """A rule's alternatives, of which the `listed` ones become objects only when they are read."""

    def __init__(self, parts: Iterable[Part], listed: PhraseList) -> None:
        self.parts, self.listed = tuple(parts), listed
        self.others = tuple(part for part in self.parts if isinstance(part, Alternative))

    def changed(self, change: Callable[[Alternative], Alternative | None]) -> "LongList":
        """Return the list with its other alternatives changed, or dropped for None."""
        parts = (part if isinstance(part, Run) else change(part) for part in self.parts)
        return LongList(filter(None, parts), self.listed)

    def weights(self) -> Iterator[float]:
        for part in self.parts:
            yield from [1.0] * len(part) if isinstance(part, Run) else [part.weight]

    def __len__(self) -> int:
        return len(self.listed) + len(self.others)

    def __iter__(self) -> Iterator[Alternative]:
        return _spelled_out(self.parts)

    def __getitem__(self, index: Any) -> Any:
        wanted = range(len(self))[index]
        if isinstance(wanted, range):
            return tuple(self)[index]
        part = self.parts[at := bisect.bisect_right(self._firsts, wanted) - 1]
        if isinstance(part, Run):
            return next(part.alternatives_from(wanted - self._firsts[at]))
        return part

    def __eq__(self, other: object) -> bool:
        return (
            isinstance(other, tuple | LongList)
            and len(self) == len(other)
            and (*self,) == (*other,)
        )

    def __hash__(self) -> int:
        return hash(tuple(self))

    def __repr__(self) -> str:
        return repr(tuple(self))

    @cached_property
    def _firsts(self) -> list[int]:
        """The index of each part's first alternative."""
        sizes = (len(part) if isinstance(part, Run) else 1 for part in self.parts)
        return list(itertools.accumulate(sizes, initial=0))


def alternatives_of(parts: Sequence[Part]) -> tuple[Alternative, ...] | LongList:
    """Return a rule's alternatives, as a list if its runs are long enough."""
    runs = [part for part in parts if isinstance(part, Run)]
    if runs and len(listed := PhraseList(runs)) >= FEWEST_LISTED:
        return LongList(parts, listed)
    return tuple(_spelled_out(parts))


def _spelled_out(parts: Iterable[Part]) -> Iterator[Alternative]:
    for part in parts:
        if isinstance(part, Run):
            yield from part
        else:
            yield part
