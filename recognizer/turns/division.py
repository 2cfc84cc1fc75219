"""What the search says of some speech: where its turns end, and whether the last seems over.

The grammar says where turns end. A search that may begin anew after a pause proposes the cuts,
and each part is then decoded by itself. A cut stands only if it sets a sentence apart, so that
"don't … lock the door" is one rejected turn, and a sentence with long pauses stays whole.
"""

import itertools
import math
from collections import deque
from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np

from recognizer.acoustic.model import column_of
from recognizer.audio import RATE
from recognizer.decoding.decoder import Decoder, Judged, Turn
from recognizer.decoding.hearing import ScoredPhrase
from recognizer.decoding.searching import Scope
from recognizer.disfluency.reparanda import AT_ONCE
from recognizer.grammar.orthography import negation
from recognizer.predictor.roles import GARBAGE, INTERRUPTION, PAUSE, Role
from recognizer.results import Reason, TimedWord
from recognizer.search.backward import best_paths
from recognizer.search.candidates import aligned
from recognizer.search.lattice import Lattice
from recognizer.search.pauses import Frames

# Seconds of pause after which a turn seems over, if it ends in
SHORTEST_WAIT = 0.4  # a sentence that can't go on
_FINAL_WAIT = 0.5  # a final boundary
_PLAIN_WAIT = 1.0  # a sentence that may go on, without prosody; or a repair
_CONTINUING_WAIT = 1.8  # a continuing boundary, or speech that is no sentence
UNFINISHED_WAIT = 3.0  # an unfinished sentence, a filler, an editing term, or a few other words
# In seconds:
REVISABLE = 5.0  # of pause, after which a sentence is not taken up again
APART = 1.0  # of pause, for a sentence to stand before speech that is none
_APART_FROM_TEXT = 0.25  # of pause, for a sentence not to be a part of the free text before it
_FEW_WORDS = 1.2
_SPOT_MARGIN = 0.03

_CONTINUING, _FINAL = 0.65, 0.7  # chances of a final boundary, between which the wait falls
_FOLLOWED, _LOST = 12.0, 30.0  # the fluent search's misfit, with no other turn and surely with one
_UNFINISHED = 6.0  # by which the best path beats the best that may end
_CLEARLY_BETTER = 2.0  # than the fluent search's best
_CROSSING_COST = 12.0  # of going on through a dividing pause
_LONG_SENTENCE = 4  # words
_TURNS_KEPT = 4
_SILENT = (Role.PAUSE, Role.GAP, Role.TURN_END, Role.INTERRUPTION, Role.ABANDONING)


class Step(NamedTuple):
    """A step of the best path, with its times."""

    role: Role
    said: TimedWord


class _Part(NamedTuple):
    """A turn, the pause before it, and the steps in it that are speech."""

    turn: Turn
    pause: float
    steps: list[Step]


class RecentTurns:
    """Makes turns, and keeps the last few. None is judged twice, and one that grows is resumed."""

    def __init__(self, decoder: Decoder) -> None:
        self.decoder, self._kept = decoder, deque[Turn](maxlen=_TURNS_KEPT)
        self._results: Judged = {}  # These outlast the turns, whose lattices are large.

    def forget_before(self, start: float) -> None:
        for span in [span for span in self._results if span[0] < start]:
            del self._results[span]

    def of(self, phrases: Sequence[ScoredPhrase]) -> Turn:
        turn = Turn(self.decoder, phrases, self._results)
        for known in self._kept:
            if (known.start, known.end) == (turn.start, turn.end):
                return known
            turn.searches = known.searches if known.start == turn.start else turn.searches
        self._kept.append(turn)
        return turn


class Division:
    """Divides `whole`. What could be one sentence or two is cut at pauses of `dividing` seconds.

    It is said `in_parts` if it has seemed over more than once, and then gone on.
    """

    def __init__(
        self, whole: Turn, recent: RecentTurns, dividing: float = REVISABLE, in_parts: bool = False
    ) -> None:
        self.whole, self._recent, self._longest_pause = whole, recent, dividing
        self._dividing, self.is_said_in_parts = _dividing_frames(whole.frames, dividing), in_parts

    def between(self, start: float, end: float = math.inf) -> Turn:
        first, last = max(start, self.whole.start), min(end, self.whole.end)
        part = self.whole.hearing.between(round(first * RATE), round(last * RATE))
        return self._recent.of(part.phrases)

    @cached_property
    def is_followed(self) -> bool:
        """Whether the fluent search has followed all the speech, so that it seems one turn."""
        return self._misfit < _FOLLOWED

    def turns(self) -> list[Turn]:
        if self.is_one_sentence:
            return self._sentences(self.whole)
        parts = list(self._cut(self._turn_steps))
        while len(parts) > 1:  # Undo the cuts that don't stand, until all do.
            starts = [0, *(n for n in range(1, len(parts)) if self._divides(parts[n - 1 : n + 1]))]
            if len(starts) == len(parts):
                break
            parts = [self._joined(parts[a:b]) for a, b in itertools.pairwise([*starts, len(parts)])]
        return [turn for part in parts for turn in self._sentences(part.turn)]

    @cached_property
    def spotted(self) -> list[Turn]:
        """Each stretch of running talk that the search takes for a sentence."""
        runs = itertools.groupby(self.steps, lambda step: step.role is Role.OTHER_TALK)
        sentences = ([said for role, said in run if role is Role.WORD] for _, run in runs)
        return [
            self.between(words[0].start - _SPOT_MARGIN, words[-1].end + _SPOT_MARGIN)
            for words in filter(None, sentences)
        ]

    @cached_property
    def steps(self) -> list[Step]:
        is_other = self.is_followed or self.whole.decoder.options.spot
        return self._steps(self.lattice) if is_other else self._turn_steps

    @cached_property
    def said(self) -> list[Step]:
        """The speech of the best path's last turn."""
        runs = itertools.groupby(self.steps, lambda step: step.role is Role.TURN_END)
        turns = [[step for step in run if step.role not in _SILENT] for _, run in runs]
        return next(filter(None, reversed(turns)), [])

    @cached_property
    def ends_in_sentence(self) -> bool:
        is_finished = self.lattice.shortfall < _UNFINISHED
        return is_finished and bool(self.said) and self.said[-1].role in (Role.WORD, Role.CLOSING)

    @cached_property
    def patience(self) -> float:
        """The seconds of pause after which the last turn seems over."""
        roles = [step.role for step in self.said]
        if roles and roles[-1] in (Role.CLOSING, Role.CANCELLING):
            return SHORTEST_WAIT
        if Role.OTHER_SPEECH in roles or Role.OTHER_TALK in roles[-1:]:
            return _wait_after_other_speech(self.said)
        if Role.EDITING in roles and roles[-1] is Role.WORD:
            return _PLAIN_WAIT  # Only the verdict can tell whether the repair is complete.
        if not self.ends_in_sentence:
            return UNFINISHED_WAIT
        return self._wait_for_more() if self.lattice.may_go_on else SHORTEST_WAIT

    @property
    def is_correction(self) -> bool:
        best = self.whole.result.best
        is_plain = best and not best.skipped
        return not is_plain and _takes_back(self.whole.decoder, self._turn_steps)

    def so_far(self) -> list[tuple[Turn, list[str]]]:
        """Return each turn and its words, on the best path that may stop anywhere."""
        parts = self._cut(self._steps(self.lattice.so_far()))
        return [(p.turn, [s.said.word for s in p.steps if s.role is Role.WORD]) for p in parts]

    @cached_property
    def _misfit(self) -> float:
        """A faint voice may be a turn of its own, and the phoneme search knows no misfit."""
        whole, options = self.whole, self.whole.decoder.options
        if len(self._dividing) or options.spot:
            return math.inf
        if whole.frames.background.any() or options.search != "frame":
            return _FOLLOWED
        fluent = whole.lattice(Scope.FLUENT).frame_best
        misfit = whole.loop.largest_lead(fluent)
        compiled = whole.decoder.compiled
        pauses = _dividing_frames(whole.frames, _APART_FROM_TEXT if compiled.has_text else APART)
        if not ((compiled.is_open or compiled.has_text) and len(pauses)):
            return misfit
        # A loose grammar can join any two sentences, if need be by a wrong word where they meet.
        is_forced = self._turns_lattice.frame_best[-1] > fluent[-1] + _CLEARLY_BETTER
        return math.inf if is_forced else max(_FOLLOWED, misfit)

    @cached_property
    def lattice(self) -> Lattice:
        if self.whole.decoder.options.spot:
            return self.whole.lattice(Scope.SPOTTING)
        return self.whole.lattice(Scope.FLUENT) if self.is_followed else self._turns_lattice

    @cached_property
    def _turns_lattice(self) -> Lattice:
        emissions = self.whole.frames.emissions.copy()
        # Beside a louder turn, a whole sentence may count as background, and must keep its words.
        passing = self.whole.decoder.model.tuning.garbage_cost / 3
        emissions[self.whole.frames.background, column_of(PAUSE)] -= passing
        for unit in (PAUSE, GARBAGE, INTERRUPTION):
            emissions[self._dividing, column_of(unit)] -= _CROSSING_COST
        return self.whole.searches.lattice(emissions, Scope.TURNS)

    @cached_property
    def _turn_steps(self) -> list[Step]:
        return self._steps(self._turns_lattice)

    def _sentences(self, turn: Turn) -> list[Turn]:
        """Cut dictation between long sentences. It has no slots, so its words are all it means."""
        best = turn.result.best if turn.decoder.compiled.is_open else None
        words = best.words if best and not best.slots and not best.skipped else ()
        for count in range(_LONG_SENTENCE, len(words) - _LONG_SENTENCE + 1):
            end, start = words[count - 1].end, words[count].start
            if start - end >= APART:
                cut = turn.hearing.joint(end, start)
                halves = self.between(turn.start, cut), self.between(cut, turn.end)
                said = [w.word for h in halves if h.result.best for w in h.result.best.words]
                if said == [word.word for word in words]:
                    return [halves[0], *self._sentences(halves[1])]
        return [turn]

    @property
    def is_one_sentence(self) -> bool:
        """What seems a repair after a long pause may be a turn of its own."""
        if self._misfit >= _LOST:
            return False
        result, frames = self.whole.result, self.whole.frames
        if result.reason or frames.background.any():
            return False
        repaired = any(each.kind == "repair" for each in result.hypotheses[0].skipped)
        return not (repaired and len(_dividing_frames(frames, APART)))

    def _steps(self, lattice: Lattice) -> list[Step]:
        """Other speech scores as well as a pause in one, so it is trimmed to what is spoken."""
        model, frames, spoken = self.whole.decoder.model, self.whole.frames, self.whole.speech
        times, steps = frames.times[: len(lattice.frame_best)], []
        frames = frames._replace(emissions=lattice.emissions, times=times)
        for path in best_paths(lattice, model.phonemes, 1, 1) if len(times) > 1 else ():
            timed = aligned(path, frames, model, lattice.hmms).spoken
            for (entry, *_), said in zip(path.steps, timed, strict=True):
                own = spoken[(said.start < spoken) & (spoken <= said.end)]
                if entry.role in (Role.OTHER_SPEECH, Role.OTHER_TALK) and len(own):
                    said = TimedWord(said.word, own[0], own[-1], ())
                steps.append(Step(entry.role, said))
        return steps

    def _cut(self, steps: list[Step]) -> Iterator[_Part]:
        """Cut at each pause in which a turn ends, or may end."""
        start, pause, own, between = -math.inf, math.inf, list[Step](), set[Role]()
        for step in steps:
            between.add(step.role)
            if step.role in _SILENT:
                continue
            gap = step.said.start - own[-1].said.end if own else 0.0
            ends = Role.TURN_END in between
            # A sentence's last word may pass for a cut-off one and an editing term: "sweet-, no".
            is_broken = [each.role for each in own[-2:]] == [Role.CUT_OFF, Role.EDITING]
            if own and (ends or ((is_broken or Role.INTERRUPTION in between) and gap >= AT_ONCE)):
                cut = self.whole.hearing.joint(own[-1].said.end, step.said.start)
                yield _Part(self.between(start, cut), pause, own)
                # With so short a pause, a cut stands only between two sentences.
                start, pause, own = cut, gap if ends else AT_ONCE, []
            own, between = [*own, step], set()
        yield _Part(self.between(start), pause, own)

    def _divides(self, pair: list[_Part]) -> bool:
        """What would pass as one turn by itself is not cut because more speech has followed."""
        if not _stands(*pair):
            return False
        joined = self._joined(pair).turn
        if (joined.start, joined.end) == (self.whole.start, self.whole.end):
            return True
        return not Division(joined, self._recent, self._longest_pause).is_one_sentence

    def _joined(self, parts: list[_Part]) -> _Part:
        turn = self.between(parts[0].turn.start, parts[-1].turn.end)
        return _Part(turn, parts[0].pause, [step for part in parts for step in part.steps])

    def _wait_for_more(self) -> float:
        """Judge whether a sentence that may go on will: by its own pauses, or by its prosody."""
        from recognizer.prosody.boundaries import CONTEXT_SECONDS, chance_of_final
        from recognizer.prosody.contour import Contour

        hearing, decoder = self.whole.hearing, self.whole.decoder
        if decoder.options.spot:  # A spotted sentence is never revised.
            return UNFINISHED_WAIT
        if self.is_said_in_parts:
            longest = np.diff(self.whole.speech).max(initial=0)
            return float(np.clip(longest + SHORTEST_WAIT, _PLAIN_WAIT, UNFINISHED_WAIT))
        if not (decoder.options.weights.boundaries and decoder.model.has_prosody):
            return _PLAIN_WAIT
        words = [said for role, said in self.said if role is Role.WORD]
        first = max(hearing.first, round((words[-1].start - CONTEXT_SECONDS) * RATE))
        contour = Contour.of(hearing.samples[first - hearing.first :])
        shifted = [word.shifted(-first / RATE) for word in words]
        chance = chance_of_final(contour, shifted, decoder.model.language or "")
        return float(np.interp(chance, (_CONTINUING, _FINAL), (_CONTINUING_WAIT, _FINAL_WAIT)))


def _takes_back(decoder: Decoder, steps: list[Step]) -> bool:
    """Tell whether an editing term or a cancellation comes before any word of a sentence."""
    terms = (e.word for e in decoder.searcher.asides if e.role in (Role.EDITING, Role.CANCELLING))
    opening = itertools.takewhile(lambda step: step.role is not Role.WORD, steps)
    return not {step.said.word for step in opening}.isdisjoint(terms)


def _stands(before: _Part, after: _Part) -> bool:
    """Tell whether a cut sets a sentence apart, and takes no negation or correction from one."""
    first, second = before.turn.result, after.turn.result
    if not first.heard or not second.heard:
        return False
    if after.pause >= REVISABLE:
        return True
    if first.best and _takes_back(after.turn.decoder, after.steps):
        return False
    if first.best and second.best:
        old, new = ([word.word for word in each.words] for each in (first.best, second.best))
        # "No, that's right" is one answer, or none.
        said = " ".join(f"{h.text} {h.slots}" for h in (first.best, second.best))
        denies = negation(after.turn.decoder.model.language).search(said)
        return after.pause >= AT_ONCE or not old or (new[: len(old)] != old and not denies)
    if first.reason in (Reason.UNKNOWN_SPEECH, Reason.CANCELLED):
        wait = _wait_after_other_speech(before.steps)
        if wait == UNFINISHED_WAIT or any(role is Role.OTHER_SPEECH for role, _ in before.steps):
            return after.pause >= wait
    return after.pause >= APART and bool(first.best or second.best or first.doubt or second.doubt)


def _wait_after_other_speech(steps: list[Step]) -> float:
    """A few words, such as "do not", are likelier to lead up to something than a long remark."""
    is_short = steps[-1].said.end - steps[0].said.start < _FEW_WORDS
    return UNFINISHED_WAIT if is_short else _CONTINUING_WAIT


def _dividing_frames(frames: Frames, seconds: float) -> np.ndarray:
    """Return the frame of each inner pause at which it has lasted so long."""
    reached = np.flatnonzero(np.diff(frames.paused >= seconds, prepend=False) & (frames.paused > 0))
    spoken = np.flatnonzero(frames.paused == 0)
    return reached[(reached > spoken[0]) & (reached < spoken[-1])] if len(spoken) else spoken
