"""Everything that can be said about a grammar without audio, in one run."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from recognizer.grammar import Fault, Grammar, Severity, trim
from recognizer.grammar.faults import Faults
from recognizer.grammar.loading import draft_grammar
from recognizer.predictor.conflicts import FullTable
from recognizer.predictor.homophones import HomophoneSearch
from recognizer.predictor.parser import TextParser
from recognizer.predictor.perplexity import SAMPLE_STEPS, Perplexity, PerplexityMeter
from recognizer.predictor.productions import Productions
from recognizer.predictor.voicing import lexicon_of
from recognizer.pronunciation import Lexicon
from recognizer.runtime.text import fold
from recognizer.workbench.coverage import Coverage, measure_coverage, read_sentences
from recognizer.workbench.vocabulary import PHONEMES, Vocabulary

if TYPE_CHECKING:
    from recognizer.acoustic.model import Model


class Effort(NamedTuple):
    """Bounds on the work that could go on for ever. They count steps, so results repeat."""

    table_actions: int
    homophone_steps: int
    perplexity_steps: int


QUICK = Effort(table_actions=30_000, homophone_steps=3_000, perplexity_steps=500)
THOROUGH = Effort(table_actions=500_000, homophone_steps=200_000, perplexity_steps=SAMPLE_STEPS)


@dataclass(frozen=True)
class Size:
    """The named rules that take part in a sentence, their alternatives, and the different words."""

    rules: int
    alternatives: int
    words: int


@dataclass(frozen=True)
class TableSize:
    states: int
    conflicts: int
    complete: bool


@dataclass(frozen=True)
class Report:
    """The faults, and what the errors among them leave possible to find out.

    `same_sound` holds the warnings about homophones, those nearest a sentence's start first.
    """

    files: tuple[Path, ...]
    faults: list[Fault]
    same_sound: Sequence[Fault] = ()
    size: Size | None = None
    table: TableSize | None = None
    coverage: Coverage | None = None
    perplexity: Perplexity | None = None
    test_perplexity: Perplexity | None = None
    same_sound_complete: bool | None = None

    @property
    def errors(self) -> int:
        return sum(fault.severity is Severity.ERROR for fault in self.faults)

    @property
    def warnings(self) -> int:
        return len(self.faults) - self.errors + len(self.same_sound)


def check(
    source: str | Path,
    sentences: Path | None = None,
    *,
    start: str | Sequence[str] | None = None,
    lexicons: Sequence[Path] = (),
    model: "Model | None" = None,
    effort: Effort = QUICK,
) -> Report:
    """Check a grammar, and how it covers a manifest or a text file of sentences.

    Phonemes are held against those of `model`, or else those of the shipped models.
    """
    texts = read_sentences(sentences) if sentences else {}
    faults = Faults()
    grammar = draft_grammar(source, start, faults)
    # The words of a grammar with errors are checked too.
    if loaded := not faults.has_errors():
        grammar = trim(grammar)
    vocabulary = _vocabulary(grammar, lexicons, model, faults)
    report = Report((*grammar.files, *grammar.lexicons), faults.in_order())
    if loaded:
        report = replace(report, size=_size(grammar), table=_table_size(grammar, effort))
    if loaded and sentences:
        coverage = measure_coverage(TextParser(grammar, lexicons), sentences, texts)
        report = replace(report, coverage=coverage)
    return report if report.errors else _with_sounds(report, grammar, vocabulary, effort)


def _vocabulary(
    grammar: Grammar, lexicons: Sequence[Path], model: "Model | None", faults: Faults
) -> Vocabulary:
    if model:
        lexicon = Lexicon(model.language, [*grammar.lexicons, *lexicons], grammar.pronunciations)
        return Vocabulary(grammar.words(), lexicon, model.topologies, faults)
    lexicon = lexicon_of(grammar, lexicons)
    return Vocabulary(grammar.words(), lexicon, PHONEMES.get(lexicon.language), faults)


def _size(grammar: Grammar) -> Size:
    named = [rule for rule in grammar.rules.values() if not rule.helper]
    words = {fold(word.text) for word in grammar.words()}
    return Size(len(named), sum(len(rule.alternatives) for rule in named), len(words))


def _table_size(grammar: Grammar, effort: Effort) -> TableSize:
    full = FullTable(Productions(grammar), effort.table_actions)
    return TableSize(full.size, sum(1 for _ in full.conflicts()), full.complete)


def _with_sounds(
    report: Report, grammar: Grammar, vocabulary: Vocabulary, effort: Effort
) -> Report:
    search = HomophoneSearch(grammar, vocabulary.pronunciations, effort.homophone_steps)
    warnings = list(map(vocabulary.same_sound, search.run()))
    meter = PerplexityMeter(grammar, vocabulary.pronunciations)
    covered = report.coverage.covered if report.coverage else []
    return replace(
        report,
        same_sound=warnings,
        same_sound_complete=search.complete,
        perplexity=meter.of_grammar(effort.perplexity_steps),
        test_perplexity=meter.of_sentences(covered) if covered else None,
    )
