"""Rule files, read into one Grammar."""

from recognizer.grammar.analysis import trim
from recognizer.grammar.faults import Fault, FaultyGrammarError, Severity
from recognizer.grammar.loading import check_grammar, load_grammar
from recognizer.grammar.model import Grammar, Rule, Tag
from recognizer.grammar.symbols import Alternative, Pause, Position, Reference, Symbol, Word
from recognizer.grammar.tree import Tree

__all__ = [
    "Alternative",
    "Fault",
    "FaultyGrammarError",
    "Grammar",
    "Pause",
    "Position",
    "Reference",
    "Rule",
    "Severity",
    "Symbol",
    "Tag",
    "Tree",
    "Word",
    "check_grammar",
    "load_grammar",
    "trim",
]
