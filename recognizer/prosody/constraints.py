"""Prosody's part of a sentence's score, and the parse that suits the speech best."""

from collections.abc import Mapping, Sequence
from itertools import pairwise

import numpy as np

from recognizer.grammar import Pause, Word
from recognizer.grammar.marks import NO_BOUNDARY, Marking, markings
from recognizer.options import Options
from recognizer.prosody.fits import Fits, Words
from recognizer.results import TimedWord
from recognizer.search.derivations import Derivations, Leaves, MarkEvidence
from recognizer.search.rescoring import Reading, applicable, hard_marks

Table = Mapping[Marking, np.ndarray]  # what each marking would score, on each word


class Constraints:
    """The rescorer for one grammar and one recording, whose samples begin at the time `start`."""

    def __init__(
        self, fits: Fits, derivations: Derivations, options: Options, start: float = 0.0
    ) -> None:
        self._fits, self._derivations, self._start = fits, derivations, start
        self._weights = applicable(options.weights, derivations).used()
        self._hard = hard_marks(options, derivations)

    def __call__(self, leaves: Leaves, timed: Sequence[TimedWord]) -> Reading | None:
        words = tuple(word.shifted(-self._start) for word in timed)
        if not words:
            return Reading({}, None)
        tables = self._tables(leaves, words)
        derivation = None
        if tables or self._hard:
            derivation = self._derivations.best_fitting(leaves, self._evidence(tables, words))
            if derivation is None:
                return None
        elif self._derivations.marks:
            derivation = self._derivations.best(leaves)
        marked = markings(derivation.tree) if derivation else [Marking()] * len(words)
        fits = {
            module: sum(table[marking][word] for word, marking in enumerate(marked))
            for module, table in tables.items()
        }
        fits |= self._other_fits(leaves, words, [marking.boundary for marking in marked])
        shares = {module: weight * float(fits[module]) for module, weight in self._weights.items()}
        return Reading(shares, derivation)

    def _tables(self, leaves: Leaves, words: Words) -> dict[str, Table]:
        """Ask the modules that have a say in the parse."""
        tables: dict[str, Table] = {}
        possible = self._derivations.markings
        if "boundaries" in self._weights:
            fits = self._fits.boundaries(words)
            # A break is no surprise where the grammar has a pause, though it has no mark.
            pairs = pairwise([*leaves, None])
            fits[NO_BOUNDARY] *= [
                after != Pause() for leaf, after in pairs if isinstance(leaf, Word)
            ]
            tables["boundaries"] = {marking: fits[marking.boundary] for marking in possible}
        if "prominence" in self._weights:
            emphasis = self._fits.emphasis(words)
            tables["prominence"] = {marking: emphasis * marking.emphasis for marking in possible}
        return tables

    def _evidence(self, tables: Mapping[str, Table], words: Words) -> list[MarkEvidence]:
        def score(word: int, marking: Marking) -> float:
            return sum(self._weights[name] * table[marking][word] for name, table in tables.items())

        return [
            MarkEvidence({m: score(word, m) for m in self._derivations.markings}, ruled_out)
            for word, ruled_out in enumerate(self._fits.ruled_out(words, self._hard))
        ]

    def _other_fits(self, leaves: Leaves, words: Words, boundaries: list[str]) -> dict[str, float]:
        fits = {}
        if "phrase_ends" in self._weights:
            of_mark, ends = self._fits.boundaries(words), self._derivations.phrase_ends(leaves)
            fits["phrase_ends"] = np.where(ends, of_mark["B2"], of_mark[NO_BOUNDARY]).sum()
        if "durations" in self._weights:
            fits["durations"] = self._fits.durations(words)
        if "pauses" in self._weights:
            marks = [None if mark == NO_BOUNDARY else mark for mark in boundaries]
            fits["pauses"] = self._fits.pauses(words, marks)
        if "particles" in self._weights:
            fits["particles"] = self._fits.particles(words)
        return fits
