"""From a rule file to a checked Grammar: read, link, lower, check."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from pathlib import Path

from recognizer.errors import GrammarError
from recognizer.grammar.analysis import productive, reachable
from recognizer.grammar.document import Document
from recognizer.grammar.faults import Edit, Fault, Faults, FaultyGrammarError, Severity, nearest
from recognizer.grammar.files import find_lexicon, read_documents
from recognizer.grammar.linker import Linker, unbracketed
from recognizer.grammar.lowering import lower
from recognizer.grammar.model import Grammar, Rule
from recognizer.grammar.symbols import Alternative, Pause, Position, Reference, Word
from recognizer.runtime import shipped
from recognizer.runtime.text import fold

Starts = str | Sequence[str] | None

_JAPANESE_NUMERALS = "ja/numerals/cardinals.rules"


def load_grammar(source: str | Path, start: Starts = None) -> Grammar:
    """Read a rule file, or a shipped grammar such as `ja/pause`, with all that it includes.

    `source` may also be the text of a grammar, in any notation but Julius's.
    `start` names the rule or rules to start from, in place of the file's own choice. All the errors
    in the files are raised together, as a FaultyGrammarError. Warnings pass in silence,
    but for a doubt about a list's header or columns, which is logged.
    """
    faults = Faults(warns=False)
    return sound_grammar(read_documents(source, faults), start, faults)


def sound_grammar(documents: list[Document], start: Starts, faults: Faults) -> Grammar:
    """Return the grammar of some documents, or raise all their errors."""
    grammar = draft_grammar(documents, start, faults)
    if faults.has_errors():
        raise FaultyGrammarError(f for f in faults.in_order() if f.severity is Severity.ERROR)
    return grammar


def check_grammar(source: str | Path, start: Starts = None) -> tuple[Grammar | None, list[Fault]]:
    """Return the grammar, or None if it has errors, with all of its errors and warnings.

    A main file that can't be read at all, or a `start` that it lacks, raises a GrammarError.
    """
    faults = Faults()
    grammar = draft_grammar(read_documents(source, faults), start, faults)
    return None if faults.has_errors() else grammar, faults.in_order()


def draft_grammar(documents: list[Document], start: Starts, faults: Faults) -> Grammar:
    """Make as much of a grammar as possible, and add its errors and warnings to `faults`."""
    main = documents[0]
    linker = Linker(documents, faults)
    language = next((each.language for each in documents if each.language), None)
    rules, numerals = lower(linker, faults, language)
    own_starts = _own_starts(main, linker, faults)
    lexicons = [find_lexicon(name, faults) for each in documents for name in each.lexicons]
    named = start_names(start)
    starts = [key for name in named for key in _named_start(name, main, linker, faults)]
    starts = starts if named else own_starts
    if not starts and not faults.has_errors():
        _report_no_start(main, faults)
    grammar = Grammar(
        rules,
        tuple(dict.fromkeys(starts)),
        language=language,
        pronunciations=_readings(numerals) | _pronunciations(documents),
        files=tuple(path for each in documents for path in (each.path, *each.companions)),
        lexicons=tuple(dict.fromkeys(filter(None, lexicons))),
    )
    check_productive(grammar, faults)
    if faults.warns and not faults.has_errors():
        check_used(grammar, [*own_starts, *starts, *_exported(main, linker)], faults)
        check_repeated(grammar, faults)
    return grammar


def start_names(start: Starts) -> list[str]:
    is_one = isinstance(start, str) or not isinstance(start, Iterable | None)
    return [str(start)] if is_one else list(map(str, start or ()))


def _own_starts(document: Document, linker: Linker, faults: Faults) -> list[str]:
    """Return the rules that a file starts from, when the caller names none."""
    # A file that only includes others starts where the first of them does.
    passed = set()
    while document.is_open and not document.starts and document not in passed:
        passed.add(document)
        for name in ("SSS", *document.definitions):
            if keys := linker.lookup(document, name):
                return keys
        document = next(document.included(), document)
    starts = []
    for declared in document.starts:
        match linker.resolve(document, declared):
            case Reference(key):
                starts.append(key)
            case Pause() | Word():
                message = f"<{declared.text}> can't be a start"
                faults.error(declared.position, message, "name another rule")
    return starts


def _exported(main: Document, linker: Linker) -> list[str]:
    """Return the public rules of a file that has private ones too. Other files may use them."""
    public = (name for name, each in main.definitions.items() if each.public and not main.is_open)
    return [key for name in public for key in linker.lookup(main, name)]


def _named_start(start: str, main: Document, linker: Linker, faults: Faults) -> list[str]:
    name = unbracketed(start)
    keys = [name] if name in linker.definitions else linker.lookup(main, name)
    if len(keys) == 1 or faults.has_errors():
        return keys
    raise GrammarError(f"{main.path}: {no_rule(name, 'to start from', linker.definitions)}")


def no_rule(name: str, purpose: str, known: Iterable[str]) -> str:
    close = nearest(name, known)
    return f"there is no rule <{name}> {purpose}" + f"; did you mean <{close}>?" * bool(close)


def _report_no_start(main: Document, faults: Faults) -> None:
    if first := next(iter(main.definitions.values()), None):
        message = "no rule is public, so there is no start rule"
        edit = Edit(first.position, "", "public ") if main.notation in ("jsgf", "abnf") else None
        faults.error(first.position, message, f"write 'public' before <{first.name}>", edit)
    else:
        faults.error(Position(main.path, 1, 1), "there is no start rule", "define a rule")


def _readings(numerals: set[str]) -> dict[str, tuple[tuple[str, ...], ...]]:
    """Return the readings of the kanji that ranges use, as the shipped numerals give them."""
    if all(map(str.isascii, numerals)):
        return {}
    known = _pronunciations(read_documents(shipped.GRAMMARS / _JAPANESE_NUMERALS, Faults()))
    return {word: readings for word, readings in known.items() if word in numerals}


def _pronunciations(documents: list[Document]) -> dict[str, tuple[tuple[str, ...], ...]]:
    variants: dict[str, dict[tuple[str, ...], None]] = {}
    for document in documents:
        for word, sounds in document.pronunciations:
            variants.setdefault(fold(word), {})[sounds] = None
    return {word: tuple(sounds) for word, sounds in variants.items()}


def check_productive(grammar: Grammar, faults: Faults) -> None:
    """Report the rules that match nothing: an error for a start, a warning for any other.

    An empty list may be filled at run time, so its users pass as long as some start matches.
    """
    alive, starts = productive(grammar.rules).keys(), set(grammar.starts)
    dead = [r for r in grammar.rules.values() if not r.helper and r.name not in alive]
    empty = [rule for rule in dead if not rule.alternatives and rule.name not in starts]
    filled = {rule.name: replace(rule, alternatives=(Alternative(()),)) for rule in empty}
    waiting = set(productive({**grammar.rules, **filled}) if empty else ())
    for rule in dead:
        if rule.position and rule.name in filled:
            report = faults.warn if alive & starts or not waiting & starts else faults.error
            fix = "give it an alternative, or an entry if it is a word list"
            report(rule.position, f"<{rule.name}> matches nothing", fix)
        elif rule.position and rule.name not in waiting:
            report = faults.error if rule.name in starts else faults.warn
            fix = "give it an alternative that ends: one that needs neither itself nor a dead rule"
            report(rule.position, f"<{rule.name}> matches nothing", fix)


def check_used(grammar: Grammar, starts: Iterable[str], faults: Faults) -> None:
    """Warn of the main file's unused rules. The other files may be libraries."""
    used, main = reachable(grammar.rules, starts), grammar.files[0]
    for rule in grammar.rules.values():
        if rule.position and rule.position.file == main and not (rule.helper or rule.name in used):
            fix = "use it in a rule that a start leads to, or remove it"
            faults.warn(rule.position, f"<{rule.name}> is never used", fix)


def check_repeated(grammar: Grammar, faults: Faults) -> None:
    """Warn of alternatives that a rule has twice."""
    for rule in grammar.rules.values():
        seen: dict[object, Alternative] = {}
        for alternative in rule.spelled_out() if _repeats_listed(rule) else rule.unlisted:
            first = seen.setdefault(alternative.symbols, alternative)
            if alternative.position and first.position != alternative.position:
                message = f"this alternative repeats the one at {first.position}"
                faults.warn(alternative.position, message, "remove one of them")


def _repeats_listed(rule: Rule) -> bool:
    """Tell whether a phrase of the rule's list may stand in it twice."""
    if not (listed := rule.listed):
        return False
    others = ([s.text for s in each.symbols if isinstance(s, Word)] for each in rule.unlisted)
    is_repeated = any(len(words) in listed.phrase_lengths(words) for words in others)
    return is_repeated or listed.tree.is_end.sum() < len(listed)
