"""The best sentences of a turn: the fluent ones, and those with repairs and asides."""

import math
from collections.abc import Iterable
from dataclasses import replace
from typing import NamedTuple

from recognizer.decoding.candidates import Candidate, aligned
from recognizer.decoding.searching import Scope, Searcher
from recognizer.predictor.readings import Said, read_turn
from recognizer.predictor.repairs import Resolution
from recognizer.predictor.roles import GARBAGE, MEANINGLESS, Role
from recognizer.pronunciation import heard
from recognizer.results import Reason
from recognizer.runtime.text import fold
from recognizer.search.backward import MOST_SPELLINGS, Path, best_paths
from recognizer.search.lattice import Lattice
from recognizer.search.pauses import Frames

_WIDENINGS = (1, 2, 4, 16)
_DEPTH = 3  # beams
_MOST_READINGS = 30  # paths with repairs that are tried
_MARGIN = 10.0  # below the best sentence with a repair, for others to be listed beside it
_UNMARKED_COST = 3.0  # more, for a correction with neither an editing term nor a repeated word
_GAPS = (Role.PAUSE, Role.GAP, Role.FILLER)


class Drawn(NamedTuple):
    """Paths of different words, best first, and the lattice that they came from."""

    paths: list[Path]
    lattice: Lattice


class Readings(NamedTuple):
    """Sentences with repairs or asides, best first.

    `failure` is the best path if that is no sentence, with the reason to reject the turn.
    """

    candidates: list[Candidate]
    failure: tuple[Reason, Candidate] | None = None


def fluent_paths(searcher: Searcher, frames: Frames, least: int, most: int, size: float) -> Drawn:
    """Draw paths of up to `most` sounds. Widen the beam for as long as it leaves under `least`.

    `size` is the number of the grammar's sentences.
    """
    drawn = None
    for widening in _WIDENINGS:
        lattice = searcher.lattice(frames, Scope.FLUENT, widening)
        # Far below the best, a wider beam has better sentences than this lattice.
        depth = _DEPTH * lattice.beam if widening == 1 and lattice.pruned else math.inf
        paths = best_paths(lattice, searcher.model.phonemes, most, size, depth=depth)
        drawn = Drawn(paths, lattice) if paths or drawn is None else drawn
        if len({path.sound for path in paths}) >= least or len(paths) == size or not lattice.pruned:
            break
    assert drawn is not None
    return drawn


def spontaneous_readings(searcher: Searcher, frames: Frames, fluent_score: float) -> Readings:
    """Search with repairs and asides, for what scores better than the fluent sentences."""
    found: list[Candidate] = []
    failure, floor = None, fluent_score
    lattice = searcher.lattice(frames, Scope.REPAIRS)
    paths = best_paths(lattice, searcher.model.phonemes, _MOST_READINGS, math.inf, floor - _MARGIN)
    for number, path in enumerate(paths):
        if path.score <= floor or all(s.entry.role in (Role.WORD, *_GAPS) for s in path.steps):
            if not found or path.score <= floor:
                break
            continue
        said = aligned(path, frames, searcher.model, searcher.hmms)
        meant = _meant(said, searcher)
        if isinstance(meant, Candidate):
            floor = floor if found else meant.score - _MARGIN
            found.append(meant)
        elif number == 0 and meant:
            failure = meant, said
    return Readings(found, failure)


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


def _meant(said: Candidate, searcher: Searcher) -> Candidate | Reason | None:
    """Return the sentence that a path's repairs leave, or else any reason to reject the turn."""
    roles = [step.entry.role for step in said.path.steps]
    if all(role is Role.WORD or role in MEANINGLESS for role in roles):
        return said
    steps = [Said(r, w.word, w.start, w.end) for r, w in zip(roles, said.spoken, strict=True)]
    meant = read_turn(searcher.compiled.parser, steps, searcher.options.pause_evidence)
    if not isinstance(meant, Resolution):
        return meant
    scores = replace(said.scores, pause=said.scores.pause - _UNMARKED_COST * meant.unmarked)
    kept = [said.kept[number] for number in meant.kept]
    return replace(said, kept=kept, leaves=meant.parse.sentence, scores=scores)
