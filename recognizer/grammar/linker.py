"""Name resolution across the files of a grammar."""

from collections import defaultdict
from collections.abc import Iterator
from itertools import count

from networkx.utils import UnionFind

from recognizer.grammar.document import (
    SILENCE,
    Definition,
    Document,
    External,
    Import,
    Include,
    Name,
)
from recognizer.grammar.faults import Edit, Faults, nearest
from recognizer.grammar.model import WILDCARDS
from recognizer.grammar.symbols import Pause, Reference, Symbol, Word

RESERVED_NAMES = ("pause", "GARBAGE", "NULL", "VOID")  # in one notation or another
# Looking for the nearest name takes a pass over all of them.
_SUGGESTION_BUDGET = 200_000

Scope = dict[str, list[str]]
"""For each name as it may be written, the keys of the rules that it could mean."""


class Linker:
    """Gives every rule its key in `Grammar.rules`, and resolves references to those keys.

    Files joined by includes form a family. Public rules of the same name in a family are merged,
    which is how one rule set extends another. A key is the rule's own name unless that is taken.
    """

    def __init__(self, documents: list[Document], faults: Faults) -> None:
        self.definitions: dict[str, list[tuple[Document, Definition]]] = {}
        self._faults = faults
        self._family = UnionFind(documents)
        for document in documents:
            self._family.union(document, *document.included())
        self._shared: defaultdict[Document, dict[str, str]] = defaultdict(dict)
        self._own = {document: self._register(document) for document in documents}
        self.scopes = {document: self._scope(document) for document in documents}
        self._suggestions: dict[tuple[Document, str], str | None] = {}
        self._budget = _SUGGESTION_BUDGET

    def lookup(self, document: Document, name: str) -> list[str]:
        """Return the keys of the rules that a name could mean in a file."""
        return self.scopes[document].get(name, [])

    def resolve(self, document: Document, reference: Name) -> Symbol | None:
        """Return what a reference stands for, or None after reporting why there is nothing."""
        name, position = reference.text, reference.position
        keys = self.lookup(document, name)
        if len(keys) == 1:
            return Reference(keys[0], position)
        if not keys and name in ("pause", SILENCE):
            return Pause()
        if not keys and f"<{name}>" in WILDCARDS:
            return Word(f"<{name}>", position)
        if not keys and any(isinstance(e, External) and e.name == name for e in document.links):
            return None
        if keys:
            owners = [self.definitions[key][0][0].name for key in keys]
            fix = "write " + " or ".join(f"<{o}.{name.rpartition('.')[2]}>" for o in owners)
            self._faults.error(position, f"<{name}> is imported from several grammars", fix)
        elif owner := self._private_owner(document, name):
            message = f"<{name}> is private to {owner.path.name}"
            self._faults.error(position, message, "declare it public there")
        elif close := self._suggest(document, name):
            fix, edit = f"did you mean <{close}>?", Edit(position, name, close)
            self._faults.error(position, f"<{name}> is not defined", fix, edit)
        elif not self._may_be_in_missing_file(document, name):
            fix = "define it, or write it as a word if it is one"
            self._faults.error(position, f"<{name}> is not defined", fix)
        return None

    def _register(self, document: Document) -> dict[str, str]:
        """Return the key of each rule that a file defines."""
        shared = self._shared[self._family[document]]
        own = {}
        for name, definition in document.definitions.items():
            key = shared.get(name) if definition.public else None
            free = (each for each in _spellings(document, name) if each not in self.definitions)
            own[name] = key = key or next(free)
            self.definitions.setdefault(key, []).append((document, definition))
            if definition.public:
                shared[name] = key
        return own

    def _exports(self, document: Document) -> dict[str, str]:
        if document.is_open:
            return self._shared[self._family[document]]
        return {n: key for n, key in self._own[document].items() if document.definitions[n].public}

    def _scope(self, document: Document) -> Scope:
        if document.is_open:
            return {name: [key] for name, key in self._exports(document).items()}
        scope: Scope = {}
        for link, target in document.targets.items():
            if isinstance(link, Import):
                for name, key in self._imported(link, target):
                    if key not in scope.setdefault(name, []):
                        scope[name].append(key)
            elif isinstance(link, External):
                scope[link.name] = self._external(link, document, target)
        for name, key in self._own[document].items():
            scope |= {spelling: [key] for spelling in (name, *_qualified(document.name, name))}
        return scope

    def _imported(self, link: Import, target: Document) -> Iterator[tuple[str, str]]:
        exports = self._exports(target)
        if link.rule and link.rule != "*" and link.rule not in exports:
            self._report_missing(link.rule, link, target)
        for name, key in exports.items():
            yield from ((spelling, key) for spelling in _qualified(link.grammar, name))
            if link.rule in ("*", name):
                yield name, key

    def _external(self, link: External, document: Document, target: Document) -> list[str]:
        """Return the key of the rule that an SRGS reference means, or report why it has none."""
        file, at = target.path.name, link.position
        if target.is_dtmf != document.is_dtmf:
            self._faults.error(at, f"{file} has another mode", "keep DTMF and voice grammars apart")
        elif link.rule is None and target.root in self._own[target]:
            return [self._own[target][target.root]]
        elif link.rule is None:
            fix = f"name a rule, as in {link.source}#rule"
            self._faults.error(at, f"{file} has no root rule", fix)
        elif key := self._exports(target).get(link.rule):
            return [key]
        else:
            self._report_missing(link.rule, link, target)
        return []

    def _report_missing(self, rule: str, link: Import | External, target: Document) -> None:
        fix, edit = "define it there, and make it public", None
        if rule in target.definitions:
            fix = "declare it public there"
        elif close := nearest(rule, self._exports(target)):
            written = f"<{link.grammar}.{close}>" if isinstance(link, Import) else f"#{close}"
            fix, edit = f"did you mean {written}?", Edit(link.position, rule, close)
        message = f"{target.path.name} has no public rule <{rule}>"
        self._faults.error(link.position, message, fix, edit)

    def _private_owner(self, document: Document, name: str) -> Document | None:
        for link, target in document.targets.items():
            short = name.rpartition(".")[2]
            definition = target.definitions.get(short)
            reported = not isinstance(link, Include) and link.rule == short
            if definition and not definition.public and not reported:
                return target
        return None

    def _suggest(self, document: Document, name: str) -> str | None:
        if (document, name) not in self._suggestions and self._budget > 0:
            known = [*built_in(document), *self.scopes[document]]
            self._budget -= len(self.scopes[document])
            self._suggestions[document, name] = nearest(name, known)
        return self._suggestions.get((document, name))

    def _may_be_in_missing_file(self, document: Document, name: str) -> bool:
        """Tell whether a name may be undefined only because an include or import failed."""
        if document.is_open:
            family = (d for d in self.scopes if self._family[d] is self._family[document])
            return any(link not in d.targets for d in family for link in d.links)
        short = name.rpartition(".")[2]
        return any(
            link.rule == short
            or (link not in document.targets and link.rule == "*")
            or (link not in document.targets and name in _qualified(link.grammar, short))
            for link in document.links
            if isinstance(link, Import)
        )


def unbracketed(name: str) -> str:
    """Return a rule's name, which a caller may write as `order` or as `<order>`."""
    return name.strip().removeprefix("<").removesuffix(">")


def built_in(document: Document) -> list[str]:
    """Return the names that a file may use without defining them."""
    has_special_rules = document.notation in ("jsgf", "abnf", "xml")
    return ["pause", "GARBAGE", "TEXT", *(("NULL", "VOID") if has_special_rules else ())]


def _qualified(grammar: str, rule: str) -> tuple[str, str]:
    """Return a rule's qualified name and its fully-qualified one."""
    return f"{grammar.rpartition('.')[2]}.{rule}", f"{grammar}.{rule}"


def _spellings(document: Document, name: str) -> Iterator[str]:
    yield name
    yield from _qualified(document.name, name)
    yield from (f"{document.name}.{name}.{number}" for number in count(2))
