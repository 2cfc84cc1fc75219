"""How a grammar's words sound, where no acoustic model says which language to take."""

from collections.abc import Sequence
from pathlib import Path

from recognizer.grammar import Grammar, trim
from recognizer.pronunciation import Lexicon, Phonemes, language_of, pronounce_all

Pronunciations = dict[str, tuple[Phonemes, ...]]


def language_of_grammar(grammar: Grammar) -> str:
    """Return the declared language without its region, or else the one that the words suggest."""
    return Lexicon(grammar.language).language or language_of(w.text for w in grammar.words())


def lexicon_of(grammar: Grammar, lexicons: Sequence[Path] = ()) -> Lexicon:
    """Return the grammar's own sources of pronunciations, with `lexicons` before them."""
    files = [*grammar.lexicons, *lexicons]
    return Lexicon(language_of_grammar(grammar), files, grammar.pronunciations)


def pronunciations_of(grammar: Grammar, lexicons: Sequence[Path] = ()) -> Pronunciations:
    """Return the variants of every word that stands in a sentence, guessed where need be."""
    return pronounce_all(trim(grammar).words(), lexicon_of(grammar, lexicons), None)
