"""Everything that can be said about a grammar without audio, as lines for people and as JSON."""

from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass, field
from functools import cache, lru_cache
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

from recognizer.disfluency.typed import SpontaneousParser
from recognizer.grammar import Fault, Grammar, Position, Severity
from recognizer.grammar.generation import Sentence
from recognizer.grammar.loading import Starts
from recognizer.manifest.reading import read_sentences
from recognizer.options import Options
from recognizer.predictor.productions import Productions
from recognizer.runtime.text import counted, fold
from recognizer.text.parser import TextParser
from recognizer.workbench.conflicts import FullTable
from recognizer.workbench.draft import Draft
from recognizer.workbench.parsing import expectation, stop, stop_to_json
from recognizer.workbench.perplexity import SAMPLE_STEPS, PerplexityMeter

if TYPE_CHECKING:
    from recognizer.acoustic.model import Model

_MOST_EXPECTED = 8
_MOST_HOMOPHONES = 10
_FIGURES = ("coverage", "size", "table", "perplexity", "test_perplexity")


class Effort(NamedTuple):
    """Bounds on the work that could go on for ever. They count steps, so results repeat."""

    table_actions: int
    homophone_steps: int
    perplexity_steps: int


QUICK = Effort(table_actions=30_000, homophone_steps=3_000, perplexity_steps=500)
THOROUGH = Effort(table_actions=500_000, homophone_steps=200_000, perplexity_steps=SAMPLE_STEPS)


@dataclass
class Report:
    """The faults, and what the errors among them leave possible to find out.

    `same_sound` holds the warnings about homophones, those nearest a sentence's start first.
    `readings` tells how Open JTalk reads the words with kanji. They count as no warnings.
    `figures` has what was measured, for JSON. `misses` and `summary` have the same as lines.
    """

    files: tuple[Path, ...]
    faults: list[Fault]
    readings: list[Fault]
    same_sound: Sequence[Fault] = ()
    same_sound_complete: bool | None = None
    figures: dict[str, Any] = field(default_factory=lambda: dict.fromkeys(_FIGURES))
    misses: list[str] = field(default_factory=list)
    summary: list[str] = field(default_factory=list)

    def add(self, name: str, line: str, /, **values: object) -> None:
        self.figures[name] = values
        self.summary.append(line)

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
    _add_sizes(report, grammar, effort)
    meter = None if report.errors else PerplexityMeter(grammar, draft.pronunciations)
    if meter:
        report.same_sound, report.same_sound_complete = draft.same_sounds(effort.homophone_steps)
        estimate = meter.of_grammar(effort.perplexity_steps)
        figure = f"about {estimate.value:.1f} on {counted(estimate.sentences, 'random sentence')}"
        report.add("perplexity", f"phoneme perplexity: {figure}", **asdict(estimate))
    if sentences:
        parser = SpontaneousParser(TextParser(grammar, lexicons), options)
        if (covered := _add_coverage(report, parser, sentences, texts)) and meter:
            measured = meter.of_sentences(covered)
            line = f"phoneme perplexity: {measured.value:.2f} on the covered sentences"
            report.add("test_perplexity", line, **asdict(measured))
    return report


def _add_sizes(report: Report, grammar: Grammar, effort: Effort) -> None:
    """Count the named rules that take part in a sentence, the different words, and the states."""
    named = [rule for rule in grammar.rules.values() if not rule.helper]
    words = len(set(map(fold, grammar.spellings())))
    alternatives = sum(len(rule.unlisted) + len(rule.listed or ()) for rule in named)
    size = {"rules": len(named), "alternatives": alternatives, "words": words}
    report.add("size", "size: " + ", ".join(counted(size[n], n[:-1]) for n in size), **size)
    full = FullTable(Productions(grammar), effort.table_actions)
    conflicts = sum(1 for _ in full.conflicts())
    counts = f"{counted(full.size, 'state')}, {counted(conflicts, 'conflict')}"
    line = f"table: {'' if full.complete else 'at least '}{counts}"
    report.add("table", line, states=full.size, conflicts=conflicts, complete=full.complete)


def _add_coverage(
    report: Report, parser: SpontaneousParser, file: Path, texts: dict[int, str]
) -> list[Sentence]:
    """Report the texts that the grammar misses, and return the others' sentences."""
    covered, misses = [], []
    read, parse_fully = cache(parser.fluent.plain_sentence), lru_cache(1024)(parser.parse)
    for number, text in texts.items():
        if (plain := read(text)) or (parse := parse_fully(text)).accepted:
            covered.append(plain or parse.sentence)
            continue
        misses.append({"line": number, "text": text, **stop_to_json(parse)})
        report.misses.append(f"{file}:{number}: missed: {stop(parse)}")
        if not parse.cancelled:
            report.misses.append(f"    expected: {expectation(parse, _MOST_EXPECTED)}")
    line = f"coverage: {len(covered):,} of {counted(len(texts), 'sentence')}"
    report.add("coverage", line, covered=len(covered), misses=misses)
    return covered


def report_lines(report: Report, in_full: bool) -> Iterator[str]:
    """Unless `in_full`, list only a few homophones: a loose grammar has hundreds."""
    listed = report.same_sound if in_full else report.same_sound[:_MOST_HOMOPHONES]
    yield from map(str, [*(report.readings if in_full else ()), *listed, *report.faults])
    yield from report.misses
    yield f"{counted(report.errors, 'error')}, {counted(report.warnings, 'warning')}"
    if len(listed) < len(report.same_sound) or report.same_sound_complete is False:
        found = f"same sound: {len(report.same_sound):,} found, {len(listed):,} listed"
        cut_short = "" if report.same_sound_complete else ", the search cut short"
        yield found + cut_short + ("" if in_full else "; try --thorough")
    if report.readings and not in_full:
        words = counted(len(report.readings), "word")
        yield f"kanji: {words} read by Open JTalk; --thorough lists them"
    yield from report.summary


def report_to_json(report: Report) -> dict[str, Any]:
    return {
        "errors": report.errors,
        "warnings": report.warnings,
        "faults": list(map(_fault_to_json, [*report.faults, *report.same_sound])),
        "readings": list(map(_fault_to_json, report.readings)),
        "same_sound_complete": report.same_sound_complete,
        **report.figures,
    }


def _fault_to_json(fault: Fault) -> dict[str, Any]:
    def place(at: Position) -> dict[str, int]:
        return {"line": at.line, "column": at.column}

    return {
        "severity": fault.severity,
        "file": str(fault.position.file),
        **place(fault.position),
        "message": fault.message,
        "fix": fault.fix,
        "edit": (edit := fault.edit) and {**place(edit.position), "old": edit.old, "new": edit.new},
    }
