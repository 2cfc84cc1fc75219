"""Everything that can be said about a grammar without audio, as lines for people and as JSON."""

from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

from recognizer.disfluency.typed import SpontaneousParser
from recognizer.grammar import Fault, Grammar, Severity
from recognizer.grammar.faults import Edit
from recognizer.grammar.generation import Sentence
from recognizer.grammar.loading import Starts
from recognizer.manifest.reading import read_sentences
from recognizer.options import Options
from recognizer.predictor.productions import Productions
from recognizer.runtime.text import counted, fold
from recognizer.text.parser import TextParser
from recognizer.workbench.conflicts import FullTable
from recognizer.workbench.draft import Draft
from recognizer.workbench.parsing import Miss, expectation, stop, stop_to_json
from recognizer.workbench.perplexity import SAMPLE_STEPS, Perplexity, PerplexityMeter

if TYPE_CHECKING:
    from recognizer.acoustic.model import Model

_MOST_EXPECTED = 8
_MOST_HOMOPHONES = 10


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


class Coverage(NamedTuple):
    file: Path
    covered: list[Sentence]
    misses: list[Miss]


@dataclass
class Report:
    """The faults, and what the errors among them leave possible to find out.

    `same_sound` holds the warnings about homophones, those nearest a sentence's start first.
    `readings` tells how Open JTalk reads the words with kanji. They count as no warnings.
    """

    files: tuple[Path, ...]
    faults: list[Fault]
    readings: list[Fault]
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
    start: Starts = None,
    lexicons: Sequence[Path] = (),
    model: "Model | None" = None,
    effort: Effort = QUICK,
    options: Options = Options(),  # noqa: B008 (frozen)
) -> Report:
    """Check a grammar, and how it covers a manifest or a text file of sentences.

    Phonemes are held against those of `model`, or else those of the shipped models.
    """
    texts = read_sentences(sentences) if sentences else {}
    draft = Draft(source, start, lexicons, model)
    grammar = draft.grammar
    report = Report((*grammar.files, *grammar.lexicons), draft.found, draft.readings)
    if not draft.is_loaded:
        return report
    report.size, report.table = _size(grammar), _table_size(grammar, effort)
    if sentences:
        parser = SpontaneousParser(TextParser(grammar, lexicons), options)
        report.coverage = Coverage(sentences, [], [])
        for line, text in texts.items():
            if (parse := parser.parse(text)).accepted:
                report.coverage.covered.append(parse.sentence)
            else:
                report.coverage.misses.append(Miss(line, text, parse))
    if not report.errors:
        report.same_sound, report.same_sound_complete = draft.same_sounds(effort.homophone_steps)
        meter = PerplexityMeter(grammar, draft.pronunciations)
        report.perplexity = meter.of_grammar(effort.perplexity_steps)
        if report.coverage and report.coverage.covered:
            report.test_perplexity = meter.of_sentences(report.coverage.covered)
    return report


def _size(grammar: Grammar) -> Size:
    named = [rule for rule in grammar.rules.values() if not rule.helper]
    words = set(map(fold, grammar.spellings()))
    alternatives = sum(len(rule.unlisted) + len(rule.listed or ()) for rule in named)
    return Size(len(named), alternatives, len(words))


def _table_size(grammar: Grammar, effort: Effort) -> TableSize:
    full = FullTable(Productions(grammar), effort.table_actions)
    return TableSize(full.size, sum(1 for _ in full.conflicts()), full.complete)


def report_lines(report: Report, in_full: bool) -> Iterator[str]:
    """Unless `in_full`, list only a few homophones: a loose grammar has hundreds."""
    listed = report.same_sound if in_full else report.same_sound[:_MOST_HOMOPHONES]
    yield from map(str, [*(report.readings if in_full else ()), *listed, *report.faults])
    if coverage := report.coverage:
        for miss in coverage.misses:
            yield f"{coverage.file}:{miss.line}: missed: {stop(miss.parse)}"
            if not miss.parse.cancelled:
                yield f"    expected: {expectation(miss.parse, _MOST_EXPECTED)}"
    yield f"{counted(report.errors, 'error')}, {counted(report.warnings, 'warning')}"
    if len(listed) < len(report.same_sound) or report.same_sound_complete is False:
        found = f"same sound: {len(report.same_sound):,} found, {len(listed):,} listed"
        cut_short = "" if report.same_sound_complete else ", the search cut short"
        yield found + cut_short + ("" if in_full else "; try --thorough")
    if report.readings and not in_full:
        words = counted(len(report.readings), "word")
        yield f"kanji: {words} read by Open JTalk; --thorough lists them"
    yield from _figures(report)


def report_to_json(report: Report) -> dict[str, Any]:
    figures = ("size", "table", "perplexity", "test_perplexity")
    return {
        "errors": report.errors,
        "warnings": report.warnings,
        "faults": list(map(_fault_to_json, [*report.faults, *report.same_sound])),
        "readings": list(map(_fault_to_json, report.readings)),
        "same_sound_complete": report.same_sound_complete,
        "coverage": report.coverage and _coverage_to_json(report.coverage),
        **{name: (figure := getattr(report, name)) and asdict(figure) for name in figures},
    }


def _figures(report: Report) -> Iterator[str]:
    if size := report.size:
        alternatives, words = counted(size.alternatives, "alternative"), counted(size.words, "word")
        yield f"size: {counted(size.rules, 'rule')}, {alternatives}, {words}"
    if table := report.table:
        counts = f"{counted(table.states, 'state')}, {counted(table.conflicts, 'conflict')}"
        yield f"table: {'' if table.complete else 'at least '}{counts}"
    if estimate := report.perplexity:
        sample = counted(estimate.sentences, "random sentence")
        yield f"phoneme perplexity: about {estimate.value:.1f} on {sample}"
    if coverage := report.coverage:
        total = len(coverage.covered) + len(coverage.misses)
        yield f"coverage: {len(coverage.covered):,} of {counted(total, 'sentence')}"
    if measured := report.test_perplexity:
        yield f"phoneme perplexity: {measured.value:.2f} on the covered sentences"


def _fault_to_json(fault: Fault) -> dict[str, Any]:
    return {
        "severity": fault.severity,
        "file": str(fault.position.file),
        "line": fault.position.line,
        "column": fault.position.column,
        "message": fault.message,
        "fix": fault.fix,
        "edit": fault.edit and _edit_to_json(fault.edit),
    }


def _edit_to_json(edit: Edit) -> dict[str, Any]:
    at = edit.position
    return {"line": at.line, "column": at.column, "old": edit.old, "new": edit.new}


def _coverage_to_json(coverage: Coverage) -> dict[str, Any]:
    misses = [{"line": m.line, "text": m.text, **stop_to_json(m.parse)} for m in coverage.misses]
    return {"covered": len(coverage.covered), "misses": misses}
