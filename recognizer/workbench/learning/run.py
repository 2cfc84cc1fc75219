"""Learning from start to end: read the texts, estimate the weights, and measure them."""

import functools
import itertools
import math
import os
import random
import re
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from recognizer.disfluency.typed import SpontaneousParser
from recognizer.errors import GrammarError, ManifestError
from recognizer.grammar import Grammar, Tree, Word, load_grammar
from recognizer.grammar.generation import random_sentences
from recognizer.grammar.loading import Starts
from recognizer.grammar.variants import varied
from recognizer.grammar.writing import write_grammar
from recognizer.manifest.reading import read_sentences
from recognizer.runtime.files import Source, as_paths, save_text
from recognizer.runtime.text import fold
from recognizer.text.parser import Parse, TextParser
from recognizer.text.tokeniser import PAUSE_TEXT
from recognizer.workbench.learning.estimation import Estimator
from recognizer.workbench.learning.forest import Corpus, Forest, ForestParser
from recognizer.workbench.parsing import Miss, stop

Texts = Source | Sequence[str]
Words = tuple[str, ...]  # folded

MOST_MEGABYTES = 64
LONGEST_TEXT = 100_000  # characters
MOST_EDGES = 30_000_000  # in all forests: about 3 GB at the peak

_HELD_OUT = 0.1
_PROBES = 300  # random sentences, for the parts of a grammar that the texts don't reach
_LONGEST_PROBE = 25  # words
JSGF_SUFFIXES = (".gram", ".jsgf")


class Sample(NamedTuple):
    """The sentences of some texts, in order, and the texts that are outside the grammar."""

    sentences: list[Words]
    misses: list[Miss]


class TextReader:
    """Reads texts as `recognizer parse` does. It keeps each sentence's forest, and a text of it."""

    def __init__(self, grammar: Grammar, lexicons: Sequence[Path]) -> None:
        self._grammar, self._lexicons = grammar, lexicons
        self.parser = ForestParser(grammar)
        self.forests: dict[Words, Forest] = {}
        self._texts: dict[Words, str] = {}
        self._edges = 0
        self._sentence = functools.cache(self._read)

    @functools.cached_property
    def _typed(self) -> SpontaneousParser:
        return SpontaneousParser(TextParser(self._grammar, self._lexicons))

    def sample(self, texts: Texts) -> Sample:
        """Read a file of sentences, a manifest or a list."""
        lines: Mapping[int, str]
        if isinstance(texts, str | os.PathLike):
            name, lines = os.fspath(texts), read_sentences(Path(texts), MOST_MEGABYTES)
        else:
            name, lines = "the list", {n: text for n, text in enumerate(texts, 1) if text.strip()}
        sample = Sample([], [])
        for line, text in lines.items():
            try:
                read = self._sentence(re.sub(f"(?i){PAUSE_TEXT}", " ", text))
            except GrammarError as error:
                raise GrammarError(f"{name}:{line}: {error}") from None
            if isinstance(read, Parse):
                sample.misses.append(Miss(line, text, read))
            else:
                sample.sentences.append(read)
        if not sample.sentences:
            why = "".join(f"; at line {m.line}, {stop(m.parse)}" for m in sample.misses[:1])
            raise ManifestError(f"{name}: no text is a sentence of the grammar{why}")
        return sample

    def times(self, sentences: Sequence[Words]) -> np.ndarray:
        """Count each forest's sentence among these."""
        counts = Counter(sentences)
        return np.array([counts[words] for words in self.forests], float)

    def ambiguous_trees(self) -> list[Tree]:
        """Return the best trees of the ambiguous texts, and of some such random sentences."""
        texts = (self._texts[words] for words, f in self.forests.items() if f.is_ambiguous)
        parses = list(map(self._typed.parse, texts))
        drawn = itertools.islice(random_sentences(self._grammar, 0), _PROBES)
        for probe in dict.fromkeys(tuple(w for w in s if isinstance(w, Word)) for s in drawn):
            words = [fold(word.text) for word in probe]
            forest = self.parser.parse(words) if len(words) <= _LONGEST_PROBE else None
            if forest and forest.is_ambiguous:
                parses.append(self._typed.fluent.parse_words(probe))
        return [parse.tree for parse in parses if parse.tree]

    def _read(self, text: str) -> Words | Parse:
        """Return a text's words, or its rejection. Most need no parser but the forest's."""
        if len(text) > LONGEST_TEXT:
            raise GrammarError(
                f"the text has over {LONGEST_TEXT:,} characters; put each sentence on a line"
            )
        if self._keep(words := tuple(fold(text).split()), text):
            return words
        parse = self._typed.parse(text)
        words = tuple(fold(leaf.text) for leaf in parse.sentence if isinstance(leaf, Word))
        return words if parse.accepted and self._keep(words, text) else parse

    def _keep(self, words: Words, text: str) -> bool:
        if words not in self.forests and (forest := self.parser.parse(words)):
            self.forests[words], self._texts[words] = forest, text
            self._edges += len(forest.head)
            if self._edges > MOST_EDGES:
                raise GrammarError(
                    f"the parses up to here have over {MOST_EDGES:,} parts; use fewer sentences"
                )
        return words in self.forests


@dataclass(frozen=True)
class HeldOut:
    """Perplexity for each word and sentence end, on sentences that the weights have not seen."""

    sentences: int
    words: int
    before: float
    after: float
    misses: tuple[Miss, ...]


@dataclass(frozen=True)
class Learned:
    """A grammar with new weights, from so many `sentences`. The `misses` were outside it.

    The rules in `kept` have some old weights, since new ones would change a sentence's meaning.
    `held_out` is None if there was only one sentence.
    """

    grammar: Grammar
    sentences: int
    misses: tuple[Miss, ...]
    kept: tuple[str, ...]
    held_out: HeldOut | None

    def save(self, path: Source) -> None:
        """Write the whole grammar as `.rules`, or as JSGF if the name ends in .gram or .jsgf."""
        path = Path(path)
        notation = "jsgf" if path.suffix.lower() in JSGF_SUFFIXES else "rules"
        save_text(path, write_grammar(self.grammar, notation, path), "the grammar")

    def to_json(self) -> dict[str, Any]:
        """Return all but the grammar. A miss is given by its line."""

        def fields(record: Learned | HeldOut) -> dict[str, Any]:
            plain = {name: value for name, value in vars(record).items() if name != "grammar"}
            return plain | {"misses": [miss.line for miss in record.misses]}

        return fields(self) | {"held_out": self.held_out and fields(self.held_out)}


def learn(
    grammar: Source | Grammar,
    texts: Texts,
    *,
    held_out: Texts | None = None,
    start: Starts = None,
    lexicon: Source | Sequence[Source] = (),
) -> Learned:
    """Estimate rule weights from a list of sentences, a file of them or a manifest.

    The weights come from all of `texts`. Perplexity is measured on `held_out`; without that, on a
    random tenth of the texts, with weights from the other nine. `lexicon` is a dictionary file, or
    several, for Japanese texts that are matched by sound.
    """
    if isinstance(grammar, Grammar):
        grammar = varied(grammar, start)
    else:
        grammar = load_grammar(os.fspath(grammar), start)
    reader = TextReader(grammar, as_paths(lexicon))
    sample = reader.sample(texts)
    tested = None if held_out is None else reader.sample(held_out)
    estimator = Estimator(grammar, reader.parser.alternatives)
    corpus = Corpus(list(reader.forests.values()), estimator.is_absolute)
    has_slots = any(rule.tag or rule.code or rule.values for rule in grammar.rules.values())
    trees = reader.ambiguous_trees() if has_slots or len(grammar.starts) > 1 else []

    def measure(weights: np.ndarray, unseen: Sample) -> HeldOut:
        count, words = len(unseen.sentences), sum(map(len, unseen.sentences))
        times = reader.times(unseen.sentences)
        before, after = (
            float(np.exp(-times @ corpus.log_probabilities(each) / (words + count)))
            for each in (estimator.written, weights)
        )
        return HeldOut(count, words, before, after, tuple(unseen.misses))

    weights, kept = estimator.fit(corpus, reader.times(sample.sentences), trees)
    measured = tested and measure(weights, tested)
    if not tested and (count := len(sample.sentences)) > 1:
        # Sorted first, so that the order of the lines makes no difference.
        shuffled = random.Random(0).sample(sorted(sample.sentences), count)
        cut = math.ceil(_HELD_OUT * count)
        from_the_rest, _ = estimator.fit(corpus, reader.times(shuffled[cut:]), trees)
        measured = measure(from_the_rest, Sample(shuffled[:cut], []))
    weighted = estimator.grammar_with(weights)
    named = sorted({name.partition("#")[0] for name in kept})  # A helper has its owner's name.
    return Learned(weighted, len(sample.sentences), tuple(sample.misses), tuple(named), measured)
