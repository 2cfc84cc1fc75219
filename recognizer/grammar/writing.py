"""Writing a Grammar as one file of `.rules` or JSGF, with the same sentences, weights and slots."""

import json
import os.path
import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from itertools import count
from pathlib import Path

from recognizer.grammar.analysis import reachable
from recognizer.grammar.linker import RESERVED_NAMES
from recognizer.grammar.meaning.tags import OUT, list_key
from recognizer.grammar.model import GARBAGE, TEXT, Grammar, Rule
from recognizer.grammar.printers import PRINTERS, Items, Options, Printer
from recognizer.grammar.symbols import Alternative, Pause, Reference, Symbol, Symbols, Word
from recognizer.runtime import shipped

# A long repeat is a deep chain of helpers. Past this depth, one gets a rule of its own.
_DEEPEST_NESTING = 16


def write_grammar(grammar: Grammar, notation: str, path: Path | None = None) -> str:
    """Return the text of a file that holds the whole grammar, its includes and imports too.

    `path` is where the text will be saved: it names the grammar, and dictionaries are given
    relative to it. Without it their paths are absolute.
    """
    printer = PRINTERS[notation]
    writer = _RuleWriter(grammar, printer)
    name = next((each.stem for each in (path, *grammar.files) if each), "main")
    blocks = [
        printer.heading(name, grammar.language, [writer.name(each) for each in grammar.starts]),
        (printer.declaration("lexicon", [_lexicon_name(each, path)]) for each in grammar.lexicons),
        (printer.declaration("header", each.split("\n")) for each in _header(grammar)),
        writer.rules(),
        (
            printer.declaration("pronounce", [word, *sounds])
            for word, variants in grammar.pronunciations.items()
            for sounds in variants
        ),
    ]
    return "\n\n".join(filter(None, map("\n".join, blocks))) + "\n"


def jsgf_extensions(grammar: Grammar) -> list[str]:
    """Return what a grammar's JSGF will hold that only this recogniser understands."""
    rules = _written_rules(grammar)
    used = {
        "<pause>": any(Pause() in each.symbols for rule in rules for each in rule.unlisted),
        GARBAGE: any(rule.is_garbage for rule in rules),
        TEXT: grammar.has_wildcard(TEXT),
        "boundary marks": any(rule.mark for rule in rules),
        "header": _header(grammar),
        "absolute weights": any(rule.is_absolute for rule in rules),
        "pronunciations": grammar.pronunciations,
        "dictionaries": grammar.lexicons,
    }
    return [feature for feature, present in used.items() if present]


class _RuleWriter:
    """Turns helpers back into the groups, options and repeats that they were made from."""

    def __init__(self, grammar: Grammar, printer: Printer) -> None:
        self._grammar = grammar
        self._printer = printer
        self._names: dict[str, str] = {}
        self._taken = {*RESERVED_NAMES, *["TEXT"] * grammar.has_wildcard(TEXT)}
        self._named: list[str] = []
        written = _written_rules(grammar)
        self._has_scripts = any(rule.code for rule in written)
        self._uses = Counter(name for rule in written for name in _references(rule))
        for rule in written:
            if not rule.helper:
                self.name(rule.name)

    def name(self, key: str) -> str:
        """Return a rule's name in the output, and queue the rule to be written."""
        if key not in self._names:
            # Dots are kept only for scripts, which see the name after them.
            base = re.sub("[#~][0-9]+$", "", key if self._has_scripts else key.replace(".", "_"))
            base = self._printer.unfit_in_name.sub("_", base)
            if self._grammar.rules[key].helper:
                spellings = (f"{base}~{number}" for number in count(1))
            else:
                spellings = (f"{base}_{number}" if number > 1 else base for number in count(1))
            self._names[key] = next(each for each in spellings if each not in self._taken)
            self._taken.add(self._names[key])
            self._named.append(key)
        return f"<{self._names[key]}>"

    def rules(self) -> Iterator[str]:
        starts = set(self._grammar.starts)
        # The list grows as helpers turn out to need names.
        for key in self._named:
            rule = self._grammar.rules[key]
            is_form = rule.tag or (rule.helper and rule.alternatives)
            options = [(self._form(rule, 0), 1.0)] if is_form else self._options(rule, 0)
            if rule.is_absolute:
                yield self._printer.statement("absolute", [self.name(key)])
            yield self._printer.rule(self.name(key), options, key in starts)

    def _options(self, rule: Rule, depth: int) -> Options:
        return [(self._alternative(rule, each, depth), each.weight) for each in rule.spelled_out()]

    def _alternative(self, rule: Rule, alternative: Alternative, depth: int) -> Items:
        """Return the items, with the value that they have if they are an entry of a list."""
        items = self._items(alternative.symbols, depth)
        key = list_key(each.text for each in alternative.symbols if isinstance(each, Word))
        if not rule.values or key not in rule.values:
            return items
        if isinstance(value := rule.values[key], str) and not {'"', "\n"} & {*value}:
            return [self._printer.slot(replace(OUT, value=value), items)]
        return [*items, self._printer.script(f"out = {json.dumps(value, ensure_ascii=False)};")]

    def _items(self, symbols: Symbols, depth: int) -> Items:
        return [item for symbol in symbols for item in self._symbol(symbol, depth)]

    def _symbol(self, symbol: Symbol, depth: int) -> Items:
        if isinstance(symbol, Word):
            return [TEXT if symbol.text == TEXT else self._printer.word(symbol.text)]
        if isinstance(symbol, Pause):
            return ["<pause>"]
        rule = self._grammar.rules[symbol.name]
        if rule.mark:
            return [self._printer.mark(rule.mark)]
        if rule.script is not None:
            return [self._printer.script(rule.code.source)] if rule.code else []
        once = rule.helper and self._uses[rule.name] == 1
        if once and rule.alternatives and depth < _DEEPEST_NESTING:
            return self._form(rule, depth + 1)
        return [self.name(rule.name)]

    def _form(self, rule: Rule, depth: int) -> Items:
        items = self._untagged(rule, depth)
        return [self._printer.slot(rule.tag, items)] if rule.tag else items

    def _untagged(self, rule: Rule, depth: int) -> Items:
        printer = self._printer
        if not rule.alternatives:
            return [self.name(rule.name)]
        if rule.is_garbage:
            return [GARBAGE]
        if body := _loop_body(rule):
            items = self._items(body, depth)
            return [printer.repeat(items, bool(rule.unlisted[0].symbols))] if items else []
        match self._options(rule, depth):
            case [(items, _)]:
                return items
            case [([_, *_] as items, 1), ([], 1)]:
                return [printer.optional(items)]
            case options:
                return [printer.choice(options)]


def _written_rules(grammar: Grammar) -> list[Rule]:
    """Return the main file's rules and all that they use, but not the rest of a library."""
    own = (
        rule.name
        for rule in grammar.rules.values()
        if not rule.helper and (not rule.position or rule.position.file in grammar.files[:1])
    )
    return list(reachable(grammar.rules, [*grammar.starts, *own]).values())


def _header(grammar: Grammar) -> list[str]:
    """Return the scripts outside the rules, or an empty one that declares tags to be scripts."""
    rules = _written_rules(grammar)
    header = dict.fromkeys(each.source for rule in rules if rule.code for each in rule.code.header)
    return list(header) or [""] * any(rule.is_sisr for rule in rules)


def _loop_body(rule: Rule) -> Symbols:
    """Return what a helper repeats, if it is a plain `body*` or `body+`."""
    match rule.alternatives:
        case [Alternative(first, 1), Alternative([Reference(rule.name), *body], 1)]:
            return tuple(body) if rule.helper and first in ((), tuple(body)) else ()
    return ()


def _references(rule: Rule) -> Iterator[str]:
    """Yield the rules that a rule's written form names, once for each time."""
    symbols = _loop_body(rule) or (s for each in rule.unlisted for s in each.symbols)
    return (symbol.name for symbol in symbols if isinstance(symbol, Reference))


def _lexicon_name(lexicon: Path, path: Path | None) -> str:
    lexicon = lexicon.resolve()
    if lexicon.is_relative_to(shipped.LEXICON.resolve()):
        return lexicon.relative_to(shipped.LEXICON.resolve()).as_posix()
    return Path(os.path.relpath(lexicon, path.resolve().parent) if path else lexicon).as_posix()
