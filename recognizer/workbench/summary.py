"""A check's report, as lines for people and as JSON."""

from collections.abc import Iterator
from dataclasses import asdict
from typing import Any

from recognizer.grammar import Fault
from recognizer.grammar.faults import Edit
from recognizer.workbench.check import Report
from recognizer.workbench.coverage import Coverage
from recognizer.workbench.wording import counted, expectation, stop, stop_to_json

_MOST_EXPECTED = 8
_MOST_HOMOPHONES = 10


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
    figures = {
        "size": report.size,
        "table": report.table,
        "perplexity": report.perplexity,
        "test_perplexity": report.test_perplexity,
    }
    return {
        "errors": report.errors,
        "warnings": report.warnings,
        "faults": list(map(_fault_to_json, [*report.faults, *report.same_sound])),
        "readings": list(map(_fault_to_json, report.readings)),
        "same_sound_complete": report.same_sound_complete,
        "coverage": report.coverage and _coverage_to_json(report.coverage),
        **{name: figure and asdict(figure) for name, figure in figures.items()},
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
