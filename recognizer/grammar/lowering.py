"""Lowering: groups, options, repeats and tags become plain context-free rules."""

import math
import re
from collections import ChainMap, Counter
from collections.abc import Sequence
from functools import partial
from typing import Any

from recognizer.errors import GrammarError
from recognizer.grammar.document import (
    Choice,
    Expression,
    Mark,
    Name,
    Phrase,
    Repeat,
    Script,
    Series,
    Tagged,
    Weighted,
    options_of,
)
from recognizer.grammar.faults import Faults
from recognizer.grammar.linker import Linker
from recognizer.grammar.meaning.tags import RANGE
from recognizer.grammar.model import GARBAGE, Code, Grammar, Rule, Tag
from recognizer.grammar.orthography import JAPANESE, is_sentence_mark, with_signs_attached
from recognizer.grammar.ranges import (
    MOST_LISTED,
    NUMERALS,
    Listed,
    as_range,
    is_meant_as_range,
    numbers_of,
)
from recognizer.grammar.symbols import Alternative, Position, Reference, Symbol, Symbols, Word
from recognizer.grammar.word_list import Run

DEEPEST_NESTING = 100
LONGEST_REPEAT = 1000
_HEAVIEST = 1e300  # so that the sum of a rule's weights is still a number
MOST_COPIES = 100_000  # in all of a grammar's repeats together
# A rule such as <order~1> is read as a helper, so that its scripts belong to the rule that uses it.
PART_OF_A_RULE = re.compile(r"~[0-9]+$")

_Parts = Sequence[Alternative | Run]


def lower(linker: Linker, faults: Faults, language: str | None) -> tuple[dict[str, Rule], set[str]]:
    """Return every rule under its key, the named ones first, and the words that ranges added."""
    lowering = _Lowering(linker, faults)
    rules = {key: lowering.rule(key) for key in linker.definitions} | lowering.helpers
    numerals = lowering.range_rules(rules, language)
    return rules | numerals, set(Grammar(numerals, ()).spellings())


class _Lowering:
    """Lowers rule by rule. A part with an error becomes empty, so the checks can go on.

    The `helpers` of `<order>` are `order#1`, `order#2` and so on.
    """

    def __init__(self, linker: Linker, faults: Faults) -> None:
        self._linker, self._faults = linker, faults
        self.helpers: dict[str, Rule] = {}
        self._copies = 0
        self._counts: Counter[str] = Counter()
        self._shared: dict[object, str] = {}
        self._empties: dict[object, str] = {}
        self._ranges: dict[range, tuple[str, Position]] = {}
        documents = dict.fromkeys(each for own in linker.definitions.values() for each, _ in own)
        self._absolute = {linker.resolve(d, name) for d in documents for name in d.absolute}

    def rule(self, key: str) -> Rule:
        definitions = self._linker.definitions[key]
        alternatives: list[Alternative | Run] = []
        for document, definition in definitions:
            self._owner, self._document = key, document
            alternatives += self._alternatives(definition.options)
        values: list[Any] = [each.values for each, _ in reversed(definitions) if each.values]
        return Rule(
            key,
            tuple(alternatives),
            definitions[0][1].position,
            helper=bool(PART_OF_A_RULE.search(key)),
            values=ChainMap(*values) if values else None,
            is_sisr=any(document.is_sisr for document, _ in definitions),
            is_absolute=Reference(key) in self._absolute,
        )

    def range_rules(self, others: dict[str, Rule], language: str | None) -> dict[str, Rule]:
        """Return the rules of the ranges, which had to wait until the language was known."""
        if self._ranges and not language:
            words = " ".join(Grammar(others, ()).spellings())
            language = "ja" if re.search(JAPANESE, words) else "en"
        self._owner, self.helpers = "number", {}
        for numbers, (name, at) in self._ranges.items():
            numerals = NUMERALS.get(language or "", Listed)
            if numerals is Listed and numbers[MOST_LISTED:]:
                fix = f"keep it to {MOST_LISTED:,} numbers, or give it a step"
                self._faults.error(at, f"this range is too large for '{language}'", fix)
            said = numerals(partial(self._helper, at=at), at)
            self._helper(said.alternatives(numbers), at, RANGE, name)
        return self.helpers

    def _alternatives(self, options: Sequence[Expression | Run], depth: int = 0) -> _Parts:
        parts = [self._alternative(option, depth) for option in options]
        weighted = [isinstance(option, Weighted) for option in options]
        if any(weighted) and not all(weighted):
            bare = parts[weighted.index(False)]
            if position := (next(iter(bare)) if isinstance(bare, Run) else bare).position:
                message = "only some alternatives have a weight, so this one counts as 1"
                self._faults.warn(position, message, "give a weight to all of them, or none")
        kept = [part for part in parts if part.weight > 0]
        if parts and not kept and (position := parts[0].position):
            message, fix = "every alternative has the weight 0", "give one a positive weight"
            self._faults.error(position, message, fix)
        return kept or parts

    def _alternative(self, option: Expression | Run, depth: int) -> Alternative | Run:
        match option:
            case Run():
                return option
            case Weighted(item, _, position):
                return Alternative(self._symbols(item, depth), self._weight(option), position)
        return Alternative(self._symbols(option, depth), 1.0, option.position)

    def _weight(self, option: Weighted) -> float:
        try:
            weight = float(option.weight)
        except ValueError:
            weight = math.nan
        if 0 <= weight <= _HEAVIEST:
            return weight
        fix = "write a number that is 0 or more, such as 2 or 0.5"
        self._faults.error(option.position, f"'{option.weight}' is not a weight", fix)
        return 1.0

    def _symbols(self, expression: Expression, depth: int) -> Symbols:
        if depth > DEEPEST_NESTING:
            message = f"<{self._owner}> is nested more than {DEEPEST_NESTING} deep"
            fix = "move its inner parts to rules of their own"
            self._faults.error(self._linker.definitions[self._owner][0][1].position, message, fix)
            return ()
        depth += 1
        match expression:
            case Phrase():
                words = [self._word(word, expression.position) for word in expression.text.split()]
                return with_signs_attached(words, self._document.pronounced)
            case Name():
                symbol = self._linker.resolve(self._document, expression)
                if symbol == Word(GARBAGE):  # which may also be no speech at all
                    return self._repeat(Repeat(expression, 0, 1, expression.position), (symbol,))
                return (symbol,) if symbol else ()
            case Series(items):
                return self._series([s for item in items for s in self._symbols(item, depth)])
            case Choice(options, position):
                return (self._helper(self._alternatives(options, depth), position),)
            case Tagged(item, tag, position):
                return (self._helper(self._alternatives(options_of(item), depth), position, tag),)
            case Repeat(item):
                return self._repeat(expression, self._symbols(item, depth))
            case Mark(name, position):
                return (self._empty(name, position, mark=name),)
            case Script():
                return (self._script(expression),)
            case Weighted(item, _, position):
                fix = "put it first in a whole right-hand side, or in one item of (:or ...)"
                self._faults.error(position, "only an alternative can have a weight", fix)
                return self._symbols(item, depth)

    def _series(self, symbols: list[Symbol]) -> Symbols:
        """Attach silent signs to words. Punctuation that has no word beside it is optional."""
        spoken = self._document.pronounced
        series = list(with_signs_attached(symbols, spoken))
        for index, mark in enumerate(series):
            if len(series) > 1 and is_sentence_mark(mark, spoken) and (at := mark.position):
                (series[index],) = self._repeat(Repeat(Phrase(mark.text, at), 0, 1, at), (mark,))
        return tuple(series)

    def _word(self, text: str, position: Position) -> Symbol:
        notation = self._document.notation
        if "[" in text and notation != "arpa" and re.search(r"[a-z]\[[a-z']+\]|\][a-z]", text):
            message = f"the brackets of '{text}' make nothing optional"
            self._faults.warn(position, message, "write each form of the word as an alternative")
        is_listed = notation in ("words", "keywords", "values", "arpa", "templates")
        if not is_listed and (meant := as_range(text)):
            fix = f"write ({meant}) for any number between, or else spell the words out"
            self._faults.warn(position, f"'{text}' is one word, and no range", fix)
        if notation == "arpa" or not is_meant_as_range(text):
            return Word(text, position, is_listed)
        numbers = numbers_of(text, position, self._faults)
        if numbers not in self._ranges:
            self._ranges[numbers] = self._new_name("number"), position
        return Reference(self._ranges[numbers][0], position)

    def _script(self, script: Script) -> Reference:
        text, position = script.text, script.position
        if script.code is None:
            return self._empty((text,), position, script=text)
        header = tuple(Code(each.text, each.position) for each in self._document.header)
        code = Code(script.code, position, header)
        # Only a line shares its scripts, since a failure is reported with its line.
        key = text, script.code, position.file, position.line
        return self._empty(key, position, script=text, code=code)

    def _repeat(self, repeat: Repeat, body: Symbols) -> Symbols:
        least, most, position = repeat.least, repeat.most, repeat.position
        if not least <= (least if most is None else most) <= LONGEST_REPEAT:
            fix = f"put the smaller count first, and keep both within {LONGEST_REPEAT}"
            self._faults.error(position, "these counts make no repeat", fix)
            return body
        if (copies := max(least, most or 0)) > 1:
            self._copies += copies
            if self._copies > MOST_COPIES:
                message = f"the counts of the repeats up to here add up to over {MOST_COPIES:,}"
                raise GrammarError(f"{position}: {message}; use open repeats, such as 1-")
        # Copying one symbol, not the body, keeps repeats inside repeats from multiplying.
        if len(body) > 1 and copies > 1:
            body = (self._helper([Alternative(body, position=position)], position),)
        more = partial(Alternative, weight=2 * repeat.probability, position=position)
        stop = partial(Alternative, weight=2 * (1 - repeat.probability), position=position)
        if most is None:
            # Left recursion keeps an LR parser's stack flat, however long the repeat.
            loop = Reference(self._new_name(self._owner), position)
            alternatives = stop(body if least else ()), more((loop, *body))
            self._helper(alternatives, position, name=loop.name)
            return (*body * (least - 1), loop)
        tail: Symbols = ()
        for _ in range(most - least):
            tail = (self._helper([more(body + tail), stop(())], position),)
        return body * least + tail

    def _helper(
        self, parts: _Parts, at: Position, tag: Tag | None = None, name: str = ""
    ) -> Reference:
        # Templates repeat a few groups thousands of times.
        key = (tuple(parts), tag) if self._document.notation == "templates" and not name else None
        name = name or self._shared.get(key) or self._new_name(self._owner)
        self._shared[key] = name if key else ""
        self.helpers.setdefault(name, Rule(name, tuple(parts), at, helper=True, tag=tag))
        return Reference(name, at)

    def _empty(self, key: object, at: Position, **fields: Any) -> Reference:
        """Return the shared empty rule of a mark or script. One for each use would conflict."""
        if key not in self._empties:
            name = self._empties[key] = self._new_name(fields.get("mark", "tag"))
            self.helpers[name] = Rule(name, (Alternative((), 1.0, at),), at, helper=True, **fields)
        return Reference(self._empties[key], at)

    def _new_name(self, owner: str) -> str:
        while True:
            self._counts[owner] += 1
            if (name := f"{owner}#{self._counts[owner]}") not in self._linker.definitions:
                return name
