"""From hassil's expressions to rules.

A template is a pattern of letters, so "light[s]" and "{area}s" are single words. Items that may
touch in that way are multiplied out, until each word is whole.
"""

import functools
import itertools
import json
import math
import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Annotated, Any, Required, TypedDict

import hassil
import msgspec
from hassil import ListReference, RangeSlotList, RuleReference, TextChunk
from hassil.numbers import get_rbnf_engine as engine
from hassil.parser import ParseError
from hassil.util import remove_punctuation

from recognizer.grammar import document as nodes
from recognizer.grammar.document import Choice, Expression, Name, Phrase, Series, Tagged, Weighted
from recognizer.grammar.faults import nearest
from recognizer.grammar.meaning.tags import JSON, OUT, RANGE, SKIP_WORDS
from recognizer.grammar.model import Tag
from recognizer.grammar.orthography import ELIDED
from recognizer.grammar.ranges import MOST_LISTED
from recognizer.grammar.symbols import Position
from recognizer.runtime.records import DAMAGE

MOST_PARTS = 1_000_000  # of all templates, multiplied out
LONGEST = 10_000  # characters of a template or a value; hassil takes quadratic time
_SKIPPING = 0.02  # the chance of a skip word in each place
# Of two parses, Home Assistant takes the one with a name, or else with more literal words.
_SLOT_COST = 10.0
_SPACE = TextChunk(" ")
_LETTER, _LIST, _NOTHING = "letter", "list", "nothing"  # what an item may have at one of its ends

_Items = Sequence[hassil.Expression]
_Text = Annotated[str, msgspec.Meta(max_length=LONGEST)]
_Value = TypedDict("_Value", {"in": Required[_Text], "context": dict | None}, total=False)
_FAILURES = (ParseError, AssertionError, OverflowError, *DAMAGE)  # hassil checks little


class TemplateError(Exception):
    """Its arguments are a message, a fix, and perhaps the text that is at fault."""


class Definitions:
    """The rules of all blocks. One that depends on its block gets a name for each of its forms."""

    def __init__(self, whole: Mapping[str, Any], language: str, place: Callable[[str], Position]):
        self.language, self.place, self.budget = language, place, MOST_PARTS
        self.is_spaced = not whole.get("settings", {}).get("ignore_whitespace")
        self.names: dict[tuple[str, tuple[Any, ...]], Name] = {}
        self.lists: dict[int, hassil.SlotList] = {}
        self._taken = {*whole.get("intents", ()), "TEXT"}
        self.skip: list[Expression] = []
        if words := [Phrase(text, self.place(text)) for text in whole.get("skip_words", ())]:
            rule = self.define(SKIP_WORDS, words, place(SKIP_WORDS))
            self.skip = [nodes.Repeat(rule, 0, 1, rule.position, _SKIPPING)]

    def define(self, name: str, options: Iterable[Any], at: Position) -> Name:
        if (key := (name, tuple(dict.fromkeys(options)))) not in self.names:
            spellings = (f"{name}_{n}" if n > 1 else name for n in itertools.count(1))
            self._taken.add(free := next(each for each in spellings if each not in self._taken))
            self.names[key] = Name(free, at)
        return self.names[key]

    def spend(self, parts: int) -> None:
        self.budget -= parts
        if self.budget < 0:
            message = f"multiplied out, the templates are over the limit of {MOST_PARTS:,} parts"
            fix = "permute fewer parts, join fewer choices in one word, or shorten the lists"
            raise TemplateError(message, fix)


class Block:
    """Some templates. Their `data` has their slots and context, and all their rules and lists."""

    def __init__(self, data: Mapping[str, Any], shared: Definitions, unsaid: Iterable[str] = ()):
        self._data, self._shared = data, shared
        self._unsaid, self._said = set(unsaid), set[str]()  # slots
        self._rule, self._list = functools.cache(self._named), functools.cache(self._listed)
        self._rule_edge = functools.cache(lambda name, side: self._edge([self._body(name)], side))

    def sentence(self, text: str) -> Expression:
        """A fixed slot is a default. So a template that may fill it stands there without, too."""
        at, fixed, skip = self._shared.place(text), self._data.get("slots", {}), self._shared.skip
        try:
            parts = [part for item in self._items([_parsed(text)], at) for part in (item, *skip)]
            said = sorted((self._said - self._unsaid) & fixed.keys())
            tags = [_valued(Series((), at), Tag(s), fixed[s]) for s in fixed if s not in said]
        except RecursionError:
            fix = "let no expansion rule refer to itself"
            raise TemplateError("this template is nested too deep", fix) from None
        except _FAILURES as error:
            fix = "mend its lists, slots or context"
            raise TemplateError(f"this template can't be used: {error}", fix) from None
        self._shared.spend(len(said) ** len(said))  # a bound on the orders of leaving them out
        own = Series((*skip, *parts, *tags), at)
        blocks = (Block(self._data, self._shared, {*self._unsaid, slot}) for slot in said)
        defaults = [Weighted(block.sentence(text), "2", at) for block in blocks]
        return Choice((Weighted(own, "1", at), *defaults), at) if defaults else own

    def _words(self, items: _Items, at: Position) -> Expression:
        parts = self._items(items, at)
        return parts[0] if len(parts) == 1 else Series(tuple(parts), at)

    def _items(self, items: _Items, at: Position) -> list[Expression]:
        """Convert items that begin and end a word. They are cut wherever a word must end."""
        flat = list(_flattened(items))
        self._shared.spend(len(flat))

        def edges(first: int, end: int) -> tuple[set[str], set[str]]:
            before = self._outermost((flat[n] for n in reversed(range(first))), -1)
            after = self._outermost((flat[n] for n in range(end, len(flat))), 0)
            return before - {_NOTHING}, after - {_NOTHING}

        for n, item in enumerate(flat):  # "{area}[ ]licht" sounds the same with its space.
            is_after_list = n and isinstance(flat[n - 1], ListReference)
            if _may_be_space(item) and (is_after_list or _LIST in set().union(*edges(n, n + 1))):
                flat[n] = _SPACE
        cuts = [n for n in range(len(flat)) if not (self._shared.is_spaced and all(edges(n, n)))]
        runs = (flat[a:b] for a, b in itertools.pairwise([*cuts, len(flat)]))
        return [self._touching(run, at) for run in runs if run != [_SPACE]]

    def _touching(self, run: _Items, at: Position) -> Expression:
        for n, item in enumerate(run):
            ways: Iterable[_Items]
            match item:
                case RuleReference(name) if len(run) == 1:
                    return self._rule(name)
                case RuleReference(name):
                    ways = [[self._body(name)]]
                case hassil.Permutation(inner):
                    self._shared.spend(math.factorial(len(inner)))
                    ways = itertools.permutations(inner)
                case hassil.Group(inner):
                    ways = zip(inner)
                case _:
                    continue
            options = (self._words([*run[:n], *way, *run[n + 1 :]], at) for way in ways)
            return Choice(tuple(dict.fromkeys(options)), at)
        lists = [item for item in run if isinstance(item, ListReference)]
        before, *after = "".join(getattr(item, "text", "\n") for item in run).split("\n")
        slots = [self._slot(own, before * (not n), after[n], at) for n, own in enumerate(lists)]
        return Series(tuple(slots), at) if slots else Phrase(before, at)

    def _edge(self, items: _Items, side: int) -> set[str]:
        """Return what some items may have at their start, which is side 0, or at their end."""
        return self._outermost(reversed([*_flattened(items)]) if side else _flattened(items), side)

    def _outermost(self, inwards: Iterable[hassil.Expression], side: int) -> set[str]:
        found = {_NOTHING}
        for item in inwards:
            own = set() if item == _SPACE else {_LETTER}
            match item:
                case ListReference(name):  # A number or a wildcard is a word of its own.
                    own = {_LIST} if "values" in self._data["lists"].get(name, ()) else set()
                case RuleReference(name):
                    own = self._rule_edge(name, side)
                case hassil.Group(options):
                    own = set().union(*(self._edge([each], side) for each in options))
            if _NOTHING not in (found := found - {_NOTHING} | own):
                break
        return found

    def _look_up(self, name: str, kind: str, form: str) -> Any:
        if name not in (known := self._data[kind]):
            self._shared.spend(len(known))
            close = nearest(name, known)
            fix = f"did you mean {form % close}?" if close else f"define it under `{kind}`"
            raise TemplateError(f"{form % name} is not defined", fix)
        return known[name]

    def _body(self, name: str) -> hassil.Expression:
        return _parsed(self._look_up(name, "expansion_rules", "<%s>"))

    def _named(self, name: str) -> Name:
        body, at = self._body(name), self._shared.place(self._data["expansion_rules"][name])
        return self._shared.define(name, nodes.options_of(self._words([body], at)), at)

    def _slot(self, reference: ListReference, before: str, after: str, at: Position) -> Expression:
        name, inline = reference.list_name, reference.get_inline_range()
        self._said.add(slot := reference.slot_name)
        if slot in self._unsaid:
            return Choice((), at)
        numbers = Phrase("({}..{},{})".format(*inline), at) if inline else None
        tag = Tag(slot, cost=_SLOT_COST * (slot != "name"))
        return Tagged(numbers or self._list(name, before, after), tag, at)

    def _listed(self, name: str, before: str, after: str) -> Name:
        """Return a list's rule, with some letters before and after each of its values."""
        written, shared = self._look_up(name, "lists", "{%s}"), self._shared
        at = shared.place(name)
        if id(written) not in shared.lists:
            shared.lists[id(written)] = _parsed_list(name, written)
        match shared.lists[id(written)]:
            case hassil.TextSlotList(_, values):
                options = (each for v in values for each in self._value(v, before, after, at))
                return shared.define(name, options, at)
            case RangeSlotList() as numbers:
                return shared.define(name, self._numbers(numbers, at), at)
        return Name("TEXT", at)

    def _value(
        self, value: hassil.TextSlotValue, before: str, after: str, at: Position
    ) -> Iterator[Expression]:
        """Yield a value, if its context suits the block."""
        said, out, context = value.text_in, value.value_out, value.context or {}
        required = self._data.get("requires_context", {})
        fits = hassil.check_required_context(required, context, allow_missing_keys=True)
        if fits and hassil.check_excluded_context(self._data.get("excludes_context", {}), context):
            # hassil drops the point of "Mr. Coffee", and matches a text that has it.
            if isinstance(out, str) and not after and said == TextChunk(remove_punctuation(out)):
                said = TextChunk(out)
            item = self._words([TextChunk(before), said, TextChunk(after)], at)
            is_plain = out is None or (said == TextChunk(out) and not before + after)
            parts = [item if is_plain else _valued(item, OUT, out)]
            for key in context.keys() & required.keys():
                if slot := isinstance(required[key], Mapping) and required[key].get("slot"):
                    tag = Tag(slot if isinstance(slot, str) else key)
                    parts.append(_valued(Series((), at), tag, context[key]))
            yield Series(tuple(parts), at)

    def _numbers(self, numbers: RangeSlotList, at: Position) -> Iterator[Expression]:
        """Those with a fraction, a multiplier or no digits are listed one by one."""
        scale, language = numbers.multiplier or 1, numbers.words_language or self._shared.language
        if is_plain := numbers.digits and scale == 1:
            yield (whole := Phrase(f"({numbers.start}..{numbers.stop},{numbers.step})", at))
            if numbers.fraction_type and language == "en":
                yield Tagged(Series((whole, Phrase("and a half", at)), at), RANGE, at)
        if numbers.fraction_type or not is_plain:
            every = list(itertools.islice(numbers.get_numbers(), MOST_LISTED + 1))
            if len(every) > MOST_LISTED:
                message = f"this range is over the limit of {MOST_LISTED:,} listed numbers"
                raise TemplateError(message, "narrow it, or give it a step", numbers.name)
            self._shared.spend(10 * len(every))
            listed = (n for n in every if n % 1 or not is_plain)
            spell = str if numbers.digits else lambda n: engine(language).format_number(n).text
            yield Choice(tuple(_valued(Phrase(spell(n), at), OUT, n * scale) for n in listed), at)


@functools.lru_cache(1024)
def _parsed(text: str) -> hassil.Expression:
    if len(text) > LONGEST:
        raise TemplateError(f"this is over the limit of {LONGEST:,} characters", "divide it", text)
    try:
        return hassil.parse_sentence(text).expression
    except (ParseError, AssertionError):
        fix = "close each bracket, and leave none empty"
        raise TemplateError("hassil can't read this template", fix, text) from None


def _parsed_list(name: str, written: Mapping[str, Any]) -> hassil.SlotList:
    try:
        msgspec.convert(written.get("values", []), list[_Text | _Value])
        alone = {"language": "", "intents": {}, "lists": {name: written}}
        return hassil.Intents.from_dict(alone).slot_lists[name]
    except _FAILURES as error:
        fix = "give it `values` in quotation marks, a `range` with `from` and `to`, or `wildcard`"
        message = f"hassil can't read the list {{{name}}}"
        raise TemplateError(message, f"{fix} ({error})", name) from None


def _flattened(items: _Items) -> Iterator[hassil.Expression]:
    """Yield choices, references, spaces, and letters without a space. "L'" is a word."""
    for item in items:
        if isinstance(item, hassil.Sequence):
            yield from _flattened(item.items)
        elif isinstance(item, TextChunk):
            space = " " * bool(ELIDED.fullmatch(item.text.rpartition(" ")[2]))
            yield from map(TextChunk, re.findall(r"\S+| ", item.text + space))
        else:
            yield item


def _may_be_space(item: hassil.Expression) -> bool:
    parts = list(_flattened(item.items)) if isinstance(item, hassil.Alternative) else []
    return _SPACE in parts and all(each in (_SPACE, TextChunk("-")) for each in parts)


def _valued(item: Expression, tag: Tag, value: Any) -> Tagged:
    if not isinstance(value, str):
        tag, value = replace(tag, converter=JSON), json.dumps(value, default=str, allow_nan=False)
    return Tagged(item, replace(tag, value=str(value)), item.position)
