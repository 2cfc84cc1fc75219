"""The one Grammar that every notation is read into: a weighted context-free grammar."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from itertools import chain
from pathlib import Path
from typing import Any

from recognizer.grammar.symbols import Alternative, Pause, Position, Symbol, Symbols, Word
from recognizer.grammar.word_list import Run, WordList

FEWEST_LISTED = 100  # plain phrases of a rule, for them to stay in their runs
# The texts of two built-in words. One matches any speech, and the other any words, which it keeps.
GARBAGE, TEXT = WILDCARDS = "<GARBAGE>", "<TEXT>"

Value = str | int | float | bool | list[Any] | dict[str, Any] | None
"""What a slot holds: anything that JSON can."""


@dataclass(frozen=True, slots=True)
class Tag:
    """A slot that a rule fills: with a fixed value, or else with the words that it matched.

    A tag that `yields` gives its value to an enclosing slot over the same words, if there is one.
    So an imported rule can fill a slot that the importing grammar names. A slot that `is_list`
    holds a list even of one value. `cost` counts only between the parses of one sentence.
    """

    slot: str
    value: str | None = None
    converter: str | None = None
    yields: bool = False
    is_list: bool = False
    cost: float = field(default=0.0, compare=False)


@dataclass(frozen=True, slots=True)
class Code:
    """A script in ECMAScript, and the scripts of its file's header, which run before it."""

    source: str
    position: Position = field(compare=False)
    header: tuple["Code", ...] = ()


@dataclass(frozen=True, slots=True)
class Rule:
    """A nonterminal and its alternatives. With none, it matches nothing.

    A helper stands for a group, an option, a repeat, a tag or a prosodic mark, and is left out
    of parse trees. A mark is a helper with one empty alternative. So is a `script`, the text of a
    tag as trees show it, which may have `code` to run. The alternatives that are single words form
    a word class, so a list is replaced by replacing its rule. A list keeps its entries' `values`
    under their folded words. `is_sisr` marks the rules of a file that has scripts. The weights of
    a rule that `is_absolute` are probabilities as they stand, whatever their sum.

    A few plain phrases become ordinary alternatives. Many stay in their runs, and `listed` has
    their words. A copy with the same runs shares it.
    """

    name: str
    alternatives: tuple[Alternative | Run, ...]
    position: Position | None = field(default=None, compare=False)
    helper: bool = False
    tag: Tag | None = None
    mark: str | None = None
    script: str | None = None
    code: Code | None = None
    values: Mapping[str, Value] | None = field(default=None, hash=False)
    is_sisr: bool = False
    is_absolute: bool = False
    listed: WordList | None = field(default=None, compare=False, repr=False)

    def __post_init__(self) -> None:
        runs = [each for each in self.alternatives if isinstance(each, Run)]
        if runs and sum(map(len, runs)) < FEWEST_LISTED:
            object.__setattr__(self, "alternatives", tuple(self.spelled_out()))
            runs = []
        if runs != (self.listed.runs if self.listed else []):
            object.__setattr__(self, "listed", WordList(runs) if runs else None)

    @property
    def unlisted(self) -> list[Alternative]:
        return [each for each in self.alternatives if isinstance(each, Alternative)]

    @property
    def is_garbage(self) -> bool:
        """Whether this is the helper that `<GARBAGE>` is lowered to: any speech, or none."""
        return self.alternatives == (Alternative((Word(GARBAGE),)), Alternative(()))

    def spelled_out(self) -> Iterator[Alternative]:
        """Yield every alternative in the order written, the listed ones too."""
        for each in self.alternatives:
            yield from each if isinstance(each, Run) else (each,)

    def keeping(self, is_kept: Callable[[Alternative], bool]) -> "Rule":
        """Return the rule with its runs, and those of its other alternatives that pass a test."""
        kept = tuple(each for each in self.alternatives if isinstance(each, Run) or is_kept(each))
        return self if len(kept) == len(self.alternatives) else replace(self, alternatives=kept)


@dataclass(frozen=True)
class Grammar:
    """Rules, and the names of those that a sentence may start from, all equally likely.

    `pronunciations` holds what the rule files themselves say, as phonemes under the folded word.
    `files` lists every file that was read, the main one first.
    `lexicons` lists the dictionaries that those files ask for.
    `weight` multiplies each alternative's log probability. At 0, the grammar is a plain one.
    """

    rules: Mapping[str, Rule]
    starts: tuple[str, ...]
    language: str | None = None
    pronunciations: Mapping[str, tuple[tuple[str, ...], ...]] = field(default_factory=dict)
    files: tuple[Path, ...] = ()
    lexicons: tuple[Path, ...] = ()
    weight: float = 1.0

    def lists(self) -> list[WordList]:
        return [rule.listed for rule in self.rules.values() if rule.listed]

    def words(self, listed: bool = True) -> list[Word]:
        """Return each spelling once, with the place where it first stands. A wildcard is none."""
        first: dict[str, Word] = {}
        for rule in self.rules.values():
            for part in rule.alternatives if listed else rule.unlisted:
                if isinstance(part, Run):
                    first |= part.words(known=first)
                    continue
                for symbol in part.symbols:
                    if isinstance(symbol, Word) and symbol.text not in WILDCARDS:
                        first.setdefault(symbol.text, symbol)
        return list(first.values())

    def has_wildcard(self, text: str) -> bool:
        word = Word(text)
        return any(word in each.symbols for rule in self.rules.values() for each in rule.unlisted)

    def spellings(self) -> list[str]:
        """Return the words' texts, which is quicker. Those of different lists may repeat."""
        texts = [word.text for word in self.words(listed=False)]
        for each in self.lists():
            texts += each.vocabulary
        return texts

    def without_pauses(self) -> "Grammar":
        return self.replacing(lambda symbol: () if isinstance(symbol, Pause) else None)

    def replacing(self, change: Callable[[Symbol], Symbols | None]) -> "Grammar":
        """Return a grammar with the symbols that `change` gives, if any, in the place of each."""

        def changed(part: Alternative | Run) -> Alternative | Run:
            if isinstance(part, Run):
                return part
            parts = ((s,) if (new := change(s)) is None else new for s in part.symbols)
            symbols = tuple(chain.from_iterable(parts))
            return part if symbols == part.symbols else replace(part, symbols=symbols)

        rules = {
            name: replace(rule, alternatives=tuple(map(changed, rule.alternatives)))
            for name, rule in self.rules.items()
        }
        return replace(self, rules=rules)
