"""Asides: the closed lists of greetings, politeness, editing terms and cancellations."""

import functools
import itertools
from collections.abc import Mapping
from dataclasses import dataclass, replace

from recognizer.errors import GrammarError
from recognizer.grammar import Grammar, load_grammar, trim
from recognizer.predictor.language import Language
from recognizer.predictor.roles import ASIDES, Role
from recognizer.runtime.shipped import GRAMMARS

MOST_PHRASES = 1000  # in one list


@dataclass(frozen=True, eq=False)
class Asides:
    """Each list's phrases, and the rule file that they came from."""

    phrases: Mapping[Role, tuple[tuple[str, ...], ...]]
    grammar: Grammar


def load_asides(language: str | None, file: str | None = None) -> Asides:
    """Read a rule file's lists, or else those that ship for the language, if any do."""
    return _read(file) if file else _shipped(language)


@functools.cache
def _shipped(language: str | None) -> Asides:
    ships = (GRAMMARS / f"{language}/asides.rules").is_file()
    return _read(f"{language}/asides") if ships else Asides({}, Grammar({}, ()))


def _read(source: str) -> Asides:
    grammar, phrases = load_grammar(source), {}
    names = {role: role.value for role in ASIDES if role.value in grammar.rules}
    if not names:
        rules = ", ".join(f"<{role.value}>" for role in ASIDES)
        raise GrammarError(f"{source}: a file of asides needs at least one of the rules {rules}")
    for role, name in names.items():
        listed = replace(grammar, starts=(name,))
        sentences = Language(listed).sentences() if trim(listed).words() else ()
        phrases[role] = tuple(itertools.islice(filter(None, sentences), MOST_PHRASES + 1))
        if len(phrases[role]) > MOST_PHRASES:
            raise GrammarError(f"{source}: <{name}> is over the limit of {MOST_PHRASES:,} phrases")
    return Asides(phrases, grammar)
