"""The readings of a turn that have repairs or asides.

The search offers many that aren't true, since a cut-off word and an editing term can imitate any
misheard or unknown word. So an aside must fit the speech about as well as the sentence's own words
do, and a break in the sentence costs more where neither a pause nor a prosodic boundary marks it.
"""

import functools
import itertools
import math
import statistics
from collections.abc import Callable, Container, Iterator
from dataclasses import replace
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from recognizer.audio import RATE
from recognizer.confidence.misfit import FreeLoop
from recognizer.decoding.hearing import Hearing
from recognizer.decoding.searching import Searcher
from recognizer.disfluency.repairs import Said, is_plain, is_sentence, read_turn, skips_too_much
from recognizer.disfluency.reparanda import LEAST_PAUSE, Resolution
from recognizer.grammar import Word
from recognizer.grammar.model import TEXT
from recognizer.predictor.roles import ASIDES, Role
from recognizer.results import Reason
from recognizer.search.backward import best_paths
from recognizer.search.candidates import Candidate, aligned
from recognizer.search.lattice import Lattice
from recognizer.search.pauses import Frames

if TYPE_CHECKING:
    from recognizer.prosody.fits import Fits

_MOST_READINGS = 30  # paths with repairs that are tried
_MARGIN = 10.0  # below the best sentence with a repair, for others to be listed beside it
_NEAR = 3.0  # below the best fluent sentence, for a repeat to be listed beside it
_REPEAT_GAIN = 3.0  # for the commonest repair: a pause, and the same again
_UNMARKED_COST = 3.0  # more, for a correction with neither an editing term nor a repeated word
_LOST_COST = 2.0  # for each word that is given up and not said again
_UNPAUSED_COSTS = {Role.EDITING: 14.0, Role.HESITATION: 14.0, Role.INTERRUPTION: 12.0}
_FAILURE_COSTS = {Reason.UNKNOWN_SPEECH: 4.0}  # for an editing term that edits nothing
_HEARD_TERM = 12.0  # less, for an aside that the second pass hears by itself
# A group gives way to a longer one that begins with it, by so many times its surprise less a cost.
_SURPRISE, _RESTART_COST = 2.0, 8.0
_BLANK_PAUSE = 0.1  # seconds of a CTC model's blanks, that are more than a word's own
_AT_BOUNDARY = 0.2  # of those costs, where a boundary is heard
# An aside's misfit may be this in all, this in each frame, and so many times the sentence's own.
_SLACK, _SLACK_PER_FRAME, _SLACK_PER_MISFIT = 6.0, 0.3, 2.0
_GAPS = (Role.PAUSE, Role.GAP, Role.FILLER)
_RETURNS = (Role.INTERRUPTION, Role.ABANDONING)


class Readings(NamedTuple):
    """Sentences with repairs or asides, best first.

    `failure` is the best reading if that is no sentence, with the reason to reject the turn.
    """

    candidates: list[Candidate]
    failure: tuple[Reason, Candidate] | None = None


def spontaneous_readings(
    lattice: Lattice, searcher: Searcher, hearing: Hearing, loop: FreeLoop, floor: float, term: str
) -> Readings:
    """Read a lattice with repairs and asides, for what beats `floor`, the best fluent score.

    `term` is an aside that the second pass has heard. An editing term is then evidence of a break.
    """
    found: list[Candidate] = []
    failure, best, boundaries = None, floor, _boundary_finder(hearing, loop.frames, searcher)
    paths = best_paths(lattice, searcher.model.phonemes, _MOST_READINGS, math.inf, best - _MARGIN)
    for path in paths:
        if path.score <= max((each.score for each in found), default=-math.inf) - _MARGIN:
            break
        if all(step.entry.role in (Role.WORD, *_GAPS) for step in path.steps):
            continue
        said = aligned(path, loop.frames, searcher.model, searcher.hmms)
        if not _asides_fit(said, loop) or _breaks_into_text(said):
            continue
        steps = _steps(said)
        heard = {step.role for step in steps if step.role in ASIDES and step.word == term}
        said = said.adding(pause=_HEARD_TERM * bool(heard))
        needs_pause = searcher.options.pause_evidence and Role.EDITING not in heard
        if cost := needs_pause and _unmarked_cost(steps):
            if said.score - _AT_BOUNDARY * cost <= floor:
                continue
            steps = _steps(said, boundaries(said))
            said = said.adding(pause=-_unmarked_cost(steps))
        meant = _meant(said, steps, searcher)
        if isinstance(meant, Candidate):
            if (score := max(said.score, meant.score)) > best:
                failure, best = None, score
            if found or score > floor - _NEAR * bool(meant.repeated):
                found.append(meant)
        elif meant and (score := said.score - _FAILURE_COSTS.get(meant, 0.0)) > best:
            failure, best = (meant, said), score
    return Readings(sorted(found, key=lambda each: -each.score), failure)


def has_room(said: Candidate, loop: FreeLoop) -> bool:
    """Tell whether a fluent sentence may hide a repair: in misfit, a filler or "sixteen, sixty"."""
    pairs = itertools.pairwise(each.phones for each in said.words)
    echoes = any(a != b and 2 * sum(map(str.__eq__, a, b)) > max(len(a), len(b)) for a, b in pairs)
    return echoes or said.has(Role.FILLER) or loop.leaves_room(said)


def regrouped(said: Candidate, searcher: Searcher) -> Iterator[Candidate]:
    """Yield a sentence without a group of words that the grammar takes, but may not be meant."""
    words, compiled = [each.word for each in said.words], searcher.compiled
    gaps = [b.start - a.end for a, b in itertools.pairwise(said.words)]
    bounds = [0, *(n for n, gap in enumerate(gaps, 1) if gap >= LEAST_PAUSE), len(words)]
    for first, end, last in zip(bounds, bounds[1:], bounds[2:], strict=False):
        group, steps, rest = words[first:end], said.kept[first:end], words[:first] + words[end:]
        is_restart = len(set(group)) > 1 and words[end : last - 1][: len(group)] == group
        # Between two groups of digits, "oh" is as likely "uh".
        is_filler = group == ["oh"] and first and first - 1 not in bounds and last - end > 1
        if (is_restart or is_filler) and is_sentence(parser := compiled.parser, rest):
            weight = sum(said.path.steps[s].weight + searcher.model.tuning.word_cost for s in steps)
            kept = [step for step in said.kept if step not in steps]
            with parser.lock:
                leaves = parser.parse_words([*map(Word, rest)]).sentence
            cost = (_RESTART_COST + _SURPRISE * weight) * is_restart
            yield replace(said, kept=kept, leaves=leaves).adding(pause=-cost)


def _asides_fit(said: Candidate, loop: FreeLoop) -> bool:
    misfit, frames = loop.step_misfits(said)
    usual = max(0.0, statistics.median([misfit[n] / frames[n] for n in said.kept] or [0.0]))
    allowed = _SLACK + frames * (_SLACK_PER_FRAME + _SLACK_PER_MISFIT * usual)
    roles = (step.entry.role for step in said.path.steps)
    asides = [number for number, role in enumerate(roles) if role in (*ASIDES, Role.CUT_OFF)]
    return bool((misfit <= allowed)[asides].all())


def _breaks_into_text(said: Candidate) -> bool:
    """A short term fits some part of any free text, so there it needs a pause before it."""
    voiced = [(said.spoken[n], said.path.steps[n].entry.role) for n in said.voiced(fillers=False)]
    return any(
        text.word == TEXT and " " not in after.word and after.start - text.end < LEAST_PAUSE
        for (text, _), (after, role) in itertools.pairwise(voiced)
        if role not in (Role.WORD, Role.CLOSING)
    )


def _boundary_finder(
    hearing: Hearing, frames: Frames, searcher: Searcher
) -> Callable[[Candidate], set[int]]:
    """Return what gives the steps of a reading that follow a prosodic boundary."""
    if not searcher.model.has_lengths:  # A CTC word takes in the pause after it.
        paused = np.append(0, frames.paused) >= _BLANK_PAUSE
        return lambda said: {n for n, step in enumerate(said.path.steps) if paused[step.start]}
    if not (searcher.options.weights.boundaries and searcher.model.has_prosody):
        return lambda said: set()

    @functools.cache
    def fits() -> "Fits":
        from recognizer.prosody.fits import Fits  # Prosody is slow to load.

        return Fits(hearing.samples, searcher.model.language or "", None)

    def find(said: Candidate) -> set[int]:
        steps = said.voiced(fillers=False)
        words = tuple(said.spoken[step].shifted(-hearing.first / RATE) for step in steps)
        # Any part of a word sounds as if a boundary followed.
        breaks = zip(steps[1:], words, fits().breaks(words), strict=False)
        return {step for step, before, is_break in breaks if is_break and before.word}

    return find


def _meant(said: Candidate, steps: list[Said], searcher: Searcher) -> Candidate | Reason | None:
    """Return the sentence that a path's repairs leave, or else any reason to reject the turn."""
    if skips_too_much(searcher.compiled.parser, steps):
        return None
    if is_plain(steps):
        return said
    meant = read_turn(searcher.compiled.parser, steps, searcher.options.pause_evidence)
    if not isinstance(meant, Resolution):
        return meant
    kept, leaves = [said.kept[number] for number in meant.kept], meant.parse.sentence
    cost = _UNMARKED_COST * meant.unmarked + _LOST_COST * meant.lost
    # After a late correction the search pays to return to the sentence's end. No speaker does.
    last = said.path.steps[said.kept[-1] :]
    if meant.lost and max(kept) != kept[-1]:
        cost += sum(step.weight for step in last if step.entry.role in _RETURNS)
    repeated = [*(said.kept[number] for number in meant.repeated), *_resumed(said)]
    cost += sum(min(0.0, said.path.steps[step].weight) for step in repeated)  # chosen only once
    cost -= _REPEAT_GAIN * bool(repeated and not (meant.lost or _unmarked_cost(steps)))
    return replace(said, kept=kept, leaves=leaves, repeated=repeated).adding(pause=-cost)


def _resumed(said: Candidate) -> Iterator[int]:
    """Yield each cut-off word that is the beginning of the next word."""
    steps = said.path.steps
    spoken = [n for n, step in enumerate(steps) if step.entry.role in (Role.WORD, Role.CUT_OFF)]
    for step, after in itertools.pairwise(spoken):
        own, its = said.spoken[step].phones, said.spoken[after].phones
        if steps[step].entry.role is Role.CUT_OFF and its[: len(own)] == own:
            yield step


def _unmarked_cost(steps: list[Said]) -> float:
    """Charge for each break that no pause marks. A hesitation after the last word is none."""
    groups = itertools.groupby(steps, lambda step: step.role in (Role.WORD, Role.CUT_OFF))
    runs, total = [list(run) for _, run in groups], 0.0
    for run, after in itertools.pairwise([*runs[1:], []]):
        pauses = (step for step in run if step.role in (*_GAPS, Role.INTERRUPTION))
        if sum(step.end - step.start for step in pauses) < LEAST_PAUSE:
            breaks = (step for step in run if after or step.role is Role.EDITING)
            cost = max((_UNPAUSED_COSTS.get(step.role, 0.0) for step in breaks), default=0.0)
            is_heard = any(step.follows_boundary for step in (*run, *after[:1]))
            total += cost * (_AT_BOUNDARY if is_heard else 1)
    return total


def _steps(said: Candidate, after_boundaries: Container[int] = ()) -> list[Said]:
    return [
        Said(step.entry.role, each.word, each.start, each.end, number in after_boundaries)
        for number, (step, each) in enumerate(zip(said.path.steps, said.spoken, strict=True))
    ]
