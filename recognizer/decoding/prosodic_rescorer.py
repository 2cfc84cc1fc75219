"""Prosody's part of a sentence's score, and the parse that suits the speech best."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from recognizer.audio import RATE
from recognizer.decoding.hearing import Hearing
from recognizer.grammar import Pause, Word
from recognizer.grammar.tree import NO_BOUNDARY, Marking, markings
from recognizer.predictor.derivations import Derivation, Derivations, MarkEvidence, Terminals
from recognizer.prosody.fits import Fits, Words
from recognizer.prosody.pauses import PauseModel
from recognizer.search.candidates import Candidate

Table = Mapping[Marking, np.ndarray]  # what each marking would score, on each word


class ProsodicScore(NamedTuple):
    """Each module's weighted share of the score, and the derivation if prosody chose one."""

    shares: Mapping[str, float]
    derivation: Derivation | None


@dataclass(frozen=True, eq=False)
class ProsodicRescorer:
    """The rescorer that weighs a grammar's marks and the other prosodic modules."""

    derivations: Derivations
    language: str
    weights: Mapping[str, float]
    hard: set[str]
    pause_model: PauseModel | None

    def __call__(self, candidates: Sequence[Candidate], hearing: Hearing) -> Iterator[Candidate]:
        heard = self.listen(hearing)
        for candidate in candidates:
            if scored := self.score(heard, candidate.leaves, candidate.words):
                scores = replace(candidate.scores, prosody=sum(scored.shares.values(), 0.0))
                tree = None
                if scored.derivation:
                    tree, weight = scored.derivation
                    lost = self.derivations.best(candidate.leaves).weight - weight
                    scores = replace(scores, grammar=scores.grammar - lost)
                yield replace(candidate, scores=scores, tree=tree, prosody=scored.shares)

    def listen(self, hearing: Hearing) -> Fits:
        return Fits(hearing.samples, self.language, self.pause_model, hearing.first / RATE)

    def score(self, heard: Fits, leaves: Terminals, timed: Words) -> ProsodicScore | None:
        """Return None if a hard mark rules the sentence out."""
        words = tuple(word.shifted(-heard.start) for word in timed)
        if not words:
            return ProsodicScore({}, None)
        tables = self._tables(heard, leaves, words)
        derivation = None
        if tables or self.hard:
            derivation = self.derivations.best_fitting(leaves, self._evidence(heard, tables, words))
            if derivation is None:
                return None
        elif self.derivations.marks:
            derivation = self.derivations.best(leaves)
        marked = markings(derivation.tree) if derivation else [Marking()] * len(words)
        fits = {
            module: sum(table[marking][word] for word, marking in enumerate(marked))
            for module, table in tables.items()
        }
        if "durations" in self.weights:
            fits["durations"] = heard.durations(words)
        if "pauses" in self.weights:
            marks = [None if each.boundary == NO_BOUNDARY else each.boundary for each in marked]
            fits["pauses"] = heard.pauses(words, marks)
        shares = {module: weight * float(fits[module]) for module, weight in self.weights.items()}
        return ProsodicScore(shares, derivation)

    def _tables(self, heard: Fits, leaves: Terminals, words: Words) -> dict[str, Table]:
        """Ask the modules that have a say in the parse."""
        tables: dict[str, Table] = {}
        possible = self.derivations.markings
        if "boundaries" in self.weights:
            fits = heard.boundaries(words)
            # A break is no surprise where the grammar has a pause, though it has no mark.
            pairs = pairwise([*leaves, None])
            fits[NO_BOUNDARY] *= [
                after != Pause() for leaf, after in pairs if isinstance(leaf, Word)
            ]
            tables["boundaries"] = {marking: fits[marking.boundary] for marking in possible}
        if "prominence" in self.weights:
            emphasis = heard.emphasis(words)
            tables["prominence"] = {marking: emphasis * marking.emphasis for marking in possible}
        return tables

    def _evidence(self, heard: Fits, tables: dict[str, Table], words: Words) -> list[MarkEvidence]:
        def score(word: int, marking: Marking) -> float:
            return sum(self.weights[name] * table[marking][word] for name, table in tables.items())

        return [
            MarkEvidence({m: score(word, m) for m in self.derivations.markings}, ruled_out)
            for word, ruled_out in enumerate(heard.ruled_out(words, self.hard))
        ]
