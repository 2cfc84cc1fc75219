"""Which of some sentences a grammar misses."""

from dataclasses import dataclass
from pathlib import Path

from recognizer.grammar.generation import Sentence
from recognizer.predictor.parses import Parse
from recognizer.predictor.spontaneous import SpontaneousParser


@dataclass(frozen=True)
class Miss:
    line: int
    text: str
    parse: Parse


@dataclass(frozen=True)
class Coverage:
    file: Path
    covered: list[Sentence]
    misses: list[Miss]


def measure_coverage(parser: SpontaneousParser, file: Path, texts: dict[int, str]) -> Coverage:
    coverage = Coverage(file, [], [])
    for line, text in texts.items():
        parse = parser.parse(text)
        if parse.accepted:
            coverage.covered.append(parse.sentence)
        else:
            coverage.misses.append(Miss(line, text, parse))
    return coverage
