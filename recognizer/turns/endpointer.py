"""The endpointer: the one owner of turns, for files and for live audio.

It holds the speech of the open turn, and is told of each new phrase and of how long a pause has
lasted. A turn is *given* as soon as it seems over, and again if more speech changes it. It is
*settled* once another turn stands after it, or a long pause. What is settled depends only on the
phrases and the pauses between them, so the last result of each turn is the same however the audio
arrives.
"""

import math
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace

import numpy as np

from recognizer.audio import RATE, Track
from recognizer.decoding.decoder import Decoder, Turn
from recognizer.decoding.hearing import Hearing, PhraseScorer, ScoredPhrase
from recognizer.decoding.phrases import MARGIN, phrases_of
from recognizer.disfluency.reparanda import AT_ONCE
from recognizer.errors import ScriptError
from recognizer.predictor.roles import Role
from recognizer.results import Reason, Result
from recognizer.text.parser import free_texts
from recognizer.turns.division import (
    REVISABLE,
    SHORTEST_WAIT,
    UNFINISHED_WAIT,
    Division,
    RecentTurns,
)

# In seconds:
_CORRECTABLE = 10.0  # of pause, in which a sentence can be finished, or an editing term refers back
_LONG_TURN = 60.0  # from when `_DIVIDING_IN_TALK` holds
_DIVIDING_IN_TALK = 1.5  # of pause, to divide what could be one sentence or two
WINDOW = 10.0  # of phrases, after which the held speech is divided though it has not paused
_UNSETTLED = 3.0  # at the end of such speech, where what comes next may yet change a cut
LONGEST_TURN = 120.0  # of phrases
_LOOKING_AHEAD = 2.0  # after a sentence was due, for the next to show itself by
_OPENING_WORDS = 2
_FALSE_ENDS = 2  # after which a speaker is taken to pause within sentences


class Endpointer:
    """Turns scored phrases into results, in bounded memory. Times are in seconds."""

    def __init__(self, decoder: Decoder, settled: int = 0, recent: RecentTurns | None = None):
        self.decoder, self._recent = decoder, recent or RecentTurns(decoder)
        self.settled = settled  # the number of the last turn that won't be given again
        self._held: Division | None = None
        self._faint: list[ScoredPhrase] = []  # voices in the background, since the held speech
        self._given: Result | None = None  # for the open turn
        self._results: dict[int, Result] = {}
        self._is_divided = self._is_over = False  # what the pause since the last phrase has done
        self._quiet = -math.inf  # as `wait` was last told
        self._began = math.inf  # the open turn, or the long one that it was cut from
        self._accepted = -math.inf  # the end of the last settled turn that was accepted
        self._overdue = math.inf  # when a sentence was due, if speech may have come first
        self._false_ends = 0  # pauses in the open turn, at which it seemed over
        self._full = WINDOW  # the seconds of phrases at which room is next made

    @property
    def due(self) -> float:
        """The time at which a pause may next give a result."""
        if self._held is None or self._is_over:
            return math.inf
        end = self._held.whole.speech[-1]
        return end + (self._held.patience if self._quiet >= end + SHORTEST_WAIT else SHORTEST_WAIT)

    def take(self, phrase: ScoredPhrase) -> None:
        """Take the next phrase. One without speech is a part of the pause."""
        alone = RecentTurns(self.decoder).of([phrase])
        if len(alone.speech):
            self._pause_until(min(alone.end, max(alone.speech[0], alone.start + MARGIN / RATE)))
            self._add(phrase)
        if not len(alone.speech) or self._faint:
            self._pause_until(alone.end)

    def wait(self, clear: float, quiet: float) -> None:
        """Learn that no other phrase began before `clear`, and no loud one before `quiet`."""
        self._pause_until(clear)
        held, self._quiet = self._held, quiet
        if held is None or self._is_over:
            return
        if quiet >= self.due and (self._is_divided or held.is_followed):
            self._is_over = True
            self._give(held.whole)
        elif quiet >= held.whole.speech[-1] + AT_ONCE and held.ends_in_sentence:
            # Looking ahead scores speech twice, so it is only for where another sentence may show.
            is_futile = held.is_said_in_parts or held.lattice.takes_openings
            self._overdue = math.inf if is_futile else self.due

    def look_ahead(self, now: float, under_way: Callable[[], list[ScoredPhrase]]) -> None:
        """Give a sentence whose wait was cut short, if what cut it short is another sentence."""
        if self._held and self._overdue <= now < self._overdue + _LOOKING_AHEAD:
            (first, _), *later = self._so_far(under_way())
            if later and len(later[0][1]) >= _OPENING_WORDS and first.result.accepted:
                self._give(first)

    def finish(self) -> None:
        """Settle all that is held."""
        self._pause_until(math.inf)

    def results(self) -> list[Result]:
        """Return what has been given since the last call: for each turn, its latest result."""
        given, self._results = self._results, {}
        return list(given.values())

    def use(self, decoder: Decoder) -> None:
        """Settle a turn that has been given, and go on with another decoder."""
        if self._given:
            self.finish()
        self.decoder, self._recent = decoder, RecentTurns(decoder)
        if self._held:
            self._hold(self._recent.of(self._held.whole.hearing.phrases))

    def words_so_far(self, under_way: list[ScoredPhrase]) -> list[str]:
        """Return the words of the open turn, with those of a phrase that hasn't ended."""
        is_open = self._held and not self._is_over
        is_speaking = len(Turn(self.decoder, under_way).speech)
        return self._so_far(under_way)[-1][1] if is_open or is_speaking else []

    def _so_far(self, under_way: list[ScoredPhrase]) -> list[tuple[Turn, list[str]]]:
        if self._held and not under_way:
            return self._held.so_far()
        held = self._held.whole.hearing.phrases if self._held else []
        # These scores are provisional, so no later turn may be made from the turns that hold them.
        return Division(Turn(self.decoder, [*held, *under_way]), RecentTurns(self.decoder)).so_far()

    def _hold(self, turn: Turn) -> None:
        dividing = _DIVIDING_IN_TALK if turn.end > self._began + _LONG_TURN else REVISABLE
        self._recent.forget_before(turn.start)
        in_parts = self._false_ends >= _FALSE_ENDS
        self._held = Division(turn, self._recent, dividing, in_parts) if len(turn.speech) else None

    def _add(self, phrase: ScoredPhrase) -> None:
        start, held = phrase.first / RATE, self._held.whole.hearing.phrases if self._held else []
        if not held:
            self._began, self._full = start, WINDOW
        longer = self._recent.of([*held, *self._faint, phrase])
        if held and self._is_background(longer, start):
            self._faint.append(phrase)
            return
        if held and (self._is_over or held[-1].end / RATE < self._overdue < longer.end):
            self._false_ends += 1
        self._hold(longer)
        self._faint, self._is_divided, self._is_over = [], False, False
        if self._held and longer.hearing.phrase_seconds >= self._full:
            self._make_room(self._held)
            self._full = WINDOW + (self._held.whole.hearing.phrase_seconds if self._held else 0)

    def _is_background(self, turn: Turn, start: float) -> bool:
        """A faint voice from some time on joins the turn only if it goes on with the sentence."""
        if (turn.speech > start).any():
            return False
        return not (turn.result.best and any(w.start > start for w in turn.result.best.words))

    def _pause_until(self, now: float) -> None:
        """Settle what so long a pause settles, in the same steps however often this is called."""
        while (held := self._held) and (pause := now - held.whole.speech[-1]) >= SHORTEST_WAIT:
            if not self._step(held, pause):
                return
            if self._held is None:
                faint, self._faint = self._faint, []
                for phrase in faint:
                    self._add(phrase)

    def _step(self, held: Division, pause: float) -> bool:
        """Take the next step that a pause calls for, and tell whether there was one."""
        if not (self._is_divided or held.is_followed):
            if not (pause >= UNFINISHED_WAIT or held.ends_in_sentence or pause >= held.patience):
                return False
            self._is_divided = True
            *early, last = held.turns()
            self._release(early, last)
            return True
        if pause < REVISABLE:
            return False
        if pause < _CORRECTABLE and held.whole.result.reason is Reason.INCOMPLETE:
            return False
        self._release([held.whole] if self._is_divided else held.turns())
        self._held = None
        return True

    def _make_room(self, held: Division) -> None:
        """Settle the early turns of speech that has gone on for long. Other talk is cut."""
        whole, latest = held.whole, held.whole.end - _UNSETTLED
        is_overlong = whole.hearing.phrase_seconds >= LONGEST_TURN - WINDOW
        if held.is_followed and not is_overlong:
            return
        turns = held.turns()
        early = [turn for turn in turns[:-1] if turn.end <= latest]
        talk = [said for role, said in held.steps if role is Role.OTHER_SPEECH]
        if early:
            self._release(early, held.between(turns[len(early)].start))
        elif talk and talk[-1].end - talk[-1].start > 2 * _UNSETTLED:
            self._cut(held, talk[-1].end - 2 * _UNSETTLED, talk[-1].end - _UNSETTLED)
        elif is_overlong:
            self._cut(held, (whole.start + whole.end) / 2, latest)

    def _cut(self, held: Division, earliest: float, latest: float) -> None:
        """Settle the speech before the longest pause between two times."""
        times, paused = held.whole.frames.times[1:], held.whole.frames.paused
        frame = np.where((earliest <= times) & (times <= latest), paused, -1).argmax()
        cut = times[frame] - paused[frame] / 2
        self._release([held.between(0, cut)], held.between(cut))

    def _release(self, turns: list[Turn], rest: Turn | None = None) -> None:
        """Settle some turns, and hold the rest of the speech."""
        for turn in turns:
            self._give(turn)
            if self._given and self._given.reason is not Reason.NO_SPEECH:
                self.settled += 1
                stands = turn.result.accepted and self._given.reason is not Reason.CORRECTION
                self._accepted = self._given.end if stands else self._accepted
            self._given, self._false_ends = None, 0
        if turns and rest:
            # Once a turn has grown long, the rest of the talk is divided as it was.
            self._began = self._began if rest.end > self._began + _LONG_TURN else rest.start
            self._hold(rest)

    def _give(self, turn: Turn) -> None:
        """Give the open turn's result, unless it is the same as before or nobody spoke."""
        result, self._overdue = replace(turn.asked, turn=self.settled + 1), math.inf
        is_soon = turn.start < self._accepted + _CORRECTABLE
        if is_soon and Division(turn, self._recent).is_correction:
            result = replace(result, accepted=False, reason=Reason.CORRECTION, doubt=None)
        if result != self._given and (self._given or result.reason is not Reason.NO_SPEECH):
            self._given, self._results[result.turn] = result, self.decoder.as_asked(result)


class Spotter(Endpointer):
    """The endpointer for `--spot`. Its turns are the accepted sentences, and are never revised."""

    def wait(self, clear: float, quiet: float) -> None:
        self._pause_until(clear)
        self._quiet = quiet

    def _is_background(self, turn: Turn, start: float) -> bool:
        return False

    def _step(self, held: Division, pause: float) -> bool:
        if pause >= REVISABLE or pause >= held.patience:
            self._release_spotted(held, math.inf)
        if self._held is held and pause >= REVISABLE:
            self._held = None
        return self._held is not held

    def _make_room(self, held: Division) -> None:
        self._release_spotted(held, held.whole.end - _UNSETTLED)

    def _release_spotted(self, held: Division, latest: float) -> None:
        """Settle the sentences that end by some time, and hold what may begin another."""
        found = [turn for turn in held.spotted if turn.end <= latest]
        self._release([turn for turn in found if self.decoder.as_asked(turn.asked).accepted])
        start = max([held.whole.end - 2 * WINDOW, *(turn.end for turn in found)])
        if (rest := held.between(start)).start != held.whole.start or not rest.hearing.phrases:
            self._hold(rest)


class _Undivided(Endpointer):
    """The endpointer under which no turn may end, however long the pause or the speech."""

    def _step(self, held: Division, pause: float) -> bool:
        return False

    def _make_room(self, held: Division) -> None:
        pass


def single_turn(decoder: Decoder, hearing: Hearing, recent: RecentTurns | None = None) -> Turn:
    """Take a recording as one turn. If nobody speaks, that holds all of its sounds."""
    endpointer = _Undivided(decoder, 0, recent)
    for phrase in hearing.phrases:
        endpointer.take(phrase)
    return endpointer._held.whole if endpointer._held else Turn(decoder, hearing.phrases)


def single_result(decoder: Decoder, hearing: Hearing) -> Result:
    """Return the result of `single_turn`, with the times of the whole recording."""
    start, end = round(hearing.first / RATE, 3), round(hearing.end / RATE, 3)
    return replace(decoder.as_asked(single_turn(decoder, hearing).asked), start=start, end=end)


def request_result(decoder: Decoder, hearing: Hearing) -> Result:
    """Take a recording as one turn, which is rejected if any of its speech is."""
    whole = decoder.as_asked(single_turn(decoder, hearing, recent := RecentTurns(decoder)).asked)
    if (best := whole.best) and best.error:
        raise ScriptError(best.error)
    # Where no turn may end, other speech can pass for a repair, an aside or free text.
    if best and (best.skipped or (best.pauses and free_texts(best.tree))):
        turns = list(_recorded(Endpointer(decoder, 0, recent), hearing.phrases, whole.end))
        if not all(turn.accepted for turn in turns) or (not best.skipped and len(turns) > 1):
            return replace(whole, accepted=False, reason=Reason.UNKNOWN_SPEECH)
    return whole


def endpointer_for(decoder: Decoder, settled: int = 0) -> Endpointer:
    return (Spotter if decoder.options.spot else Endpointer)(decoder, settled)


def turns_of_tracks(decoder: Decoder, tracks: Iterable[Track]) -> Iterator[Result]:
    """Decode a recording's channels one after the other. Their turns are numbered in one row."""
    endpointer = endpointer_for(decoder)
    for track in tracks:
        endpointer = endpointer_for(decoder, endpointer.settled)
        phrases = map(PhraseScorer(decoder.compiled.model).score, phrases_of(track.blocks()))
        for result in _recorded(endpointer, phrases, track.seconds):
            yield replace(result, channel=track.channel)


def turns_of_hearing(decoder: Decoder, hearing: Hearing) -> Iterator[Result]:
    return _recorded(endpointer_for(decoder), hearing.phrases, hearing.end / RATE)


def _recorded(
    endpointer: Endpointer, phrases: Iterable[ScoredPhrase], seconds: float
) -> Iterator[Result]:
    """A recording is a stream in which nobody waits. One with no speech gets a result too."""
    for phrase in phrases:
        endpointer.take(phrase)
        yield from endpointer.results()
    endpointer.finish()
    yield from endpointer.results()
    if not (endpointer.settled or endpointer.decoder.options.spot):
        yield Result(0.0, round(seconds, 3), False, (), (), Reason.NO_SPEECH)
