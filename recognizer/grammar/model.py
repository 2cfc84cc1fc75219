"""The one Grammar that every notation is read into: a weighted context-free grammar."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from recognizer.grammar.lists import LongList, Part, PhraseList

GARBAGE = "<GARBAGE>"  # the text of the word that matches any speech

Value = str | int | float | bool | list[Any] | dict[str, Any] | None
"""What a slot holds: anything that JSON can."""


@dataclass(frozen=True, slots=True)
class Position:
    """A place in a rule file. Lines and columns count from 1."""

    file: Path
    line: int
    column: int

    def __str__(self) -> str:
        return f"{self.file}:{self.line}:{self.column}"


@dataclass(frozen=True, slots=True)
class Word:
    """A terminal, spelled as its author wrote it."""

    text: str
    position: Position | None = field(default=None, compare=False)
    is_listed: bool = field(default=False, compare=False)  # in a word list, not in a rule


@dataclass(frozen=True, slots=True)
class Reference:
    """A nonterminal: the key of a rule in `Grammar.rules`."""

    name: str
    position: Position | None = field(default=None, compare=False)


@dataclass(frozen=True, slots=True)
class Pause:
    """The built-in terminal `<pause>`."""


Symbol = Word | Reference | Pause
Symbols = tuple[Symbol, ...]


@dataclass(frozen=True, slots=True)
class Alternative:
    """One right-hand side. Its probability is its weight over the sum of its rule's weights."""

    symbols: tuple[Symbol, ...]
    weight: float = 1.0
    position: Position | None = field(default=None, compare=False)


@dataclass(frozen=True, slots=True)
class Tag:
    """A slot that a rule fills: with a fixed value, or else with the words that it matched.

    A tag that `yields` gives its value to an enclosing slot over the same words, if there is one.
    So an imported rule can fill a slot that the importing grammar names. A slot that `is_list`
    holds a list even of one value.
    """

    slot: str
    value: str | None = None
    converter: str | None = None
    yields: bool = False
    is_list: bool = False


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
    """

    name: str
    alternatives: "tuple[Alternative, ...] | LongList"
    position: Position | None = field(default=None, compare=False)
    helper: bool = False
    tag: Tag | None = None
    mark: str | None = None
    script: str | None = None
    code: Code | None = None
    values: Mapping[str, Value] | None = field(default=None, hash=False)
    is_sisr: bool = False
    is_absolute: bool = False

    @property
    def listed(self) -> "PhraseList | None":
        """The alternatives that are plain phrases, if there are many."""
        return None if isinstance(self.alternatives, tuple) else self.alternatives.listed

    @property
    def unlisted(self) -> tuple[Alternative, ...]:
        """All other alternatives."""
        alternatives = self.alternatives
        return alternatives if isinstance(alternatives, tuple) else alternatives.others

    @property
    def parts(self) -> "tuple[Part, ...]":
        """The alternatives in the order written, with the listed ones in runs."""
        alternatives = self.alternatives
        return alternatives if isinstance(alternatives, tuple) else alternatives.parts

    def changed(self, change: Callable[[Alternative], Alternative | None]) -> "Rule":
        """Return the rule with its unlisted alternatives changed, or dropped for None."""
        if isinstance(self.alternatives, tuple):
            return replace(self, alternatives=tuple(filter(None, map(change, self.alternatives))))
        return replace(self, alternatives=self.alternatives.changed(change))


@dataclass(frozen=True)
class Grammar:
    """Rules, and the names of those that a sentence may start from, all equally likely.

    `pronunciations` holds what the rule files themselves say, as phonemes under the folded word.
    `files` lists every file that was read, the main one first.
    `lexicons` lists the dictionaries that those files ask for.
    Unless it is `weighted`, every alternative scores 0, as in a plain context-free grammar.
    """

    rules: Mapping[str, Rule]
    starts: tuple[str, ...]
    language: str | None = None
    pronunciations: Mapping[str, tuple[tuple[str, ...], ...]] = field(default_factory=dict)
    files: tuple[Path, ...] = ()
    lexicons: tuple[Path, ...] = ()
    weighted: bool = True

    def lists(self) -> "list[PhraseList]":
        return [rule.listed for rule in self.rules.values() if rule.listed]

    def symbols(self, listed: bool = True) -> Iterator[Symbol]:
        """Yield the symbols in the order written, with or without those of the long lists."""
        for rule in self.rules.values():
            for alternative in rule.alternatives if listed else rule.unlisted:
                yield from alternative.symbols

    def words(self, listed: bool = True) -> list[Word]:
        """Return each spelling once, with the place where it first stands. GARBAGE is none."""
        first: dict[str, Word] = {}
        for rule in self.rules.values():
            for part in rule.parts if listed else rule.unlisted:
                if not isinstance(part, Alternative):
                    first |= part.words(known=first)
                    continue
                for symbol in part.symbols:
                    if isinstance(symbol, Word) and symbol.text != GARBAGE:
                        first.setdefault(symbol.text, symbol)
        return list(first.values())

    def spellings(self) -> list[str]:
        """Return the words' texts, which is quicker. Those of different lists may repeat."""
        texts = [word.text for word in self.words(listed=False)]
        for each in self.lists():
            texts += each.vocabulary
        return texts

    def with_pauses_as(self, *symbols: Symbol) -> "Grammar":
        """Return a grammar with these symbols, or none, in the place of each `<pause>`."""
        return self.replacing(Pause(), symbols)

    def replacing(self, old: Symbol, symbols: tuple[Symbol, ...]) -> "Grammar":
        """Return a grammar with these symbols, or none, in the place of each `old`."""

        def changed(alternative: Alternative) -> Alternative:
            if old not in alternative.symbols:
                return alternative
            parts = (symbols if s == old else (s,) for s in alternative.symbols)
            return replace(alternative, symbols=tuple(s for part in parts for s in part))

        return replace(
            self, rules={name: rule.changed(changed) for name, rule in self.rules.items()}
        )
