"""The N-best list: drawing a turn's best sentences, rescoring them and ranking them."""

import math
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Protocol

from recognizer.acoustic.model import Model
from recognizer.decoding.hearing import Hearing
from recognizer.errors import GrammarError
from recognizer.grammar.tree import HARD
from recognizer.options import NO_WEIGHTS, Options
from recognizer.predictor.derivations import Derivations
from recognizer.predictor.ngrams import load_ngrams
from recognizer.predictor.roles import GARBAGE, Role
from recognizer.pronunciation import heard
from recognizer.runtime.text import fold
from recognizer.search.backward import MOST_SPELLINGS, Path, best_paths
from recognizer.search.candidates import Candidate
from recognizer.search.lattice import Lattice

if TYPE_CHECKING:
    from recognizer.decoding.prosodic_rescorer import ProsodicRescorer

_WIDENINGS = (1, 2, 4, 16)
_WIDEST_TO_FILL = 4  # A wider beam is slow, and worth it only for a first sentence.
_DEPTH = 3  # beams
MORE_DRAWN = 15  # sentences beyond the list, where there is a rescorer
MOST_REFUSED = 20  # for each sentence wanted, before the search gives up
_MOST_READ = 200  # sentences more, that a language model chooses among


def drawn_paths(
    search: Callable[[float], Lattice], phonemes: list[str], least: int, most: int, size: float
) -> tuple[list[Path], Lattice]:
    """Draw paths of up to `most` sounds. Widen the beam for as long as it leaves under `least`.

    `search` takes the factor by which to widen. `size` is the number of the grammar's sentences.
    """
    for widening in _WIDENINGS:
        lattice = search(widening)
        # Far below the best, a wider beam has better sentences than this lattice.
        depth = _DEPTH * lattice.beam if widening == 1 and lattice.pruned else math.inf
        paths = best_paths(lattice, phonemes, most, size, depth=depth)
        if paths or widening == 1:
            drawn = paths, lattice
        wanted = least if widening < _WIDEST_TO_FILL else 1
        if len({p.sound for p in drawn[0]}) >= wanted or len(paths) == size or not lattice.pruned:
            break
    return drawn


def ranked(candidates: Iterable[Candidate]) -> list[Candidate]:
    """Return the best first, and each sentence once. Sentences that sound alike are one entry."""
    listed: dict[tuple[str, ...], Candidate] = {}
    seen = set()
    for candidate in sorted(candidates, key=lambda each: -round(each.score, 6)):
        words = [word for word in candidate.words if word.word != GARBAGE]
        if (spelling := tuple(fold(word.word) for word in words)) in seen:
            continue
        seen.add(spelling)
        sound = heard(phone for word in words for phone in word.phones)
        leader = listed.setdefault(sound, candidate)
        if leader is not candidate and len(leader.also) < MOST_SPELLINGS - 1:
            listed[sound] = replace(leader, also=(*leader.also, " ".join(w.word for w in words)))
    return list(listed.values())


class Rescorer(Protocol):
    """Judges one turn's sentences. Threads may share one."""

    def __call__(self, candidates: Sequence[Candidate], hearing: Hearing) -> Iterable[Candidate]:
        """Yield `candidate.rescored(amount)` for each, or leave a candidate out to refuse it."""


def rescore(
    rescorers: Sequence[Rescorer], candidates: list[Candidate], hearing: Hearing
) -> list[Candidate]:
    for rescorer in rescorers:
        candidates = list(rescorer(candidates, hearing))
    return candidates


class LanguageModel:
    """An ARPA model, whose log probability times `weight` is added to a sentence's score."""

    def __init__(self, file: str, weight: float, words: Iterable[str]) -> None:
        self._ngrams, self._weight = load_ngrams(file), weight
        if self._ngrams.numbers.keys().isdisjoint(map(fold, words)):
            raise GrammarError(f"{file}: the language model has none of the grammar's words")

    def __call__(self, candidates: Sequence[Candidate], hearing: Hearing) -> Iterable[Candidate]:
        return (each.rescored(self._score(w.word for w in each.words)) for each in candidates)

    def favourites(self, lattice: Lattice, phonemes: list[str], count: int) -> list[Path]:
        """Draw many paths, and return those that will score best. Only they need aligning."""

        def cost(path: Path) -> float:
            words = (step.entry.word for step in path.steps if step.entry.role is Role.WORD)
            return -path.score - self._score(words)

        depth = self._weight * lattice.beam
        paths = best_paths(lattice, phonemes, count + _MOST_READ, math.inf, depth=depth)
        return sorted(paths, key=cost)[:count]

    def _score(self, words: Iterable[str]) -> float:
        return self._weight * self._ngrams.sentence(words)


def prosodic_rescorer(
    derivations: Derivations, model: Model, options: Options
) -> "ProsodicRescorer | None":
    """Return the prosodic rescorer, unless it would have nothing to do.

    Its modules measure phonemes in sound. A CTC model's tokens have no true lengths, and stored
    scores no sound, so there it only judges pauses. So it does in a language that they don't know.
    """
    if not model.has_prosody:
        only_pauses = replace(NO_WEIGHTS, pauses=options.weights.pauses)
        options = replace(options, weights=only_pauses, hard_marks=False)
    weights = replace(
        options.weights,
        boundaries=options.weights.boundaries * derivations.marks_boundaries,
        prominence=options.weights.prominence * derivations.marks_emphasis,
    ).used()
    hard = {mark for mark in derivations.marks if options.hard_marks and mark.endswith(HARD)}
    if not (weights or hard or options.pause_model):
        return None
    from recognizer.decoding.prosodic_rescorer import ProsodicRescorer  # Prosody is slow to load.
    from recognizer.prosody.pauses import PauseModel

    pauses = PauseModel.load(options.pause_model) if options.pause_model else None
    return ProsodicRescorer(derivations, model.language or "", weights, hard, pauses)
