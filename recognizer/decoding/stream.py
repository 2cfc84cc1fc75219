"""Live audio: the stages that decode a file, with each turn closed as soon as it is over.

Everything happens at the ticks of the audio's own clock, so no result depends on the chunks. At
each pause the held turns are decoded, and `endpoints` says when the last one is over.
"""

import math
from collections.abc import Callable
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from recognizer.audio import RATE, Resampler
from recognizer.decoding.decoder import Decoder
from recognizer.decoding.division import APART, Part
from recognizer.decoding.endpoints import (
    SHORTEST_WAIT,
    begins_with_correction,
    closing_time,
    end_of_speech,
    said_so_far,
)
from recognizer.decoding.hearing import Hearing, PhraseScorer, ScoredPhrase
from recognizer.decoding.phrases import Phrase
from recognizer.decoding.turns import Turns
from recognizer.decoding.windows import WindowScorer
from recognizer.errors import RecognizerError
from recognizer.grammar.loading import Starts
from recognizer.grammar.variants import WordLists
from recognizer.predictor.roles import Role
from recognizer.results import Reason, Result

_TICK = RATE // 25  # samples
# In seconds:
_IDLE_LOOKS = 1.0  # between two looks at a noise in which nobody speaks
_ONSET = 0.4  # of such a noise that is kept, as speech may be beginning
_LAST_CHANCE = 0.15  # for a sound that begins as a turn is due to close to prove to be speech
_LONG_TALK = 8.0  # that is no sentence, and is not decoded again at each short pause
_CORRECTABLE = 10.0  # after an accepted turn, in which an editing term refers to it

_OPENING_WORDS = 3  # of the next sentence, which end the wait for the one before


class _Waiting(NamedTuple):
    """The turns that were decoded at the latest pause, and when the last of them is over."""

    parts: list[Part]
    heard: float
    due: float


class Stream:
    """Decodes audio as it arrives, in bounded memory. Times count from its first sample.

    `Recognizer.stream` makes one. It is for one thread at a time.
    """

    def __init__(self, decoder_for: Callable[..., Decoder], rate: float = RATE) -> None:
        self._resampler, self._decoder_for = Resampler(rate), decoder_for
        decoder = decoder_for()
        self._turns, self._scorer = Turns(decoder, live=True), WindowScorer(decoder.model)
        self._rest, self._read, self._finished = np.empty(0, np.float32), 0, False
        self._waiting: _Waiting | None = None
        self._spoken: float | None = None  # when the speech that is held ends
        self._next_look, self._accepted = math.inf, -math.inf
        self._partial: str | None = ""
        warm_up(decoder)

    @property
    def partial(self) -> str:
        """The words of the open turn so far, as they were said. Later audio may change them."""
        if self._partial is None:
            turns = said_so_far(self._decoder, self._hearing()) if self._spoken else []
            words = (word.word for turn in turns for role, word in turn if role is Role.WORD)
            self._partial = " ".join(words)
        return self._partial

    def expect(self, start: Starts = None, words: WordLists | None = None) -> None:
        """Use these start rules and word lists, or the grammar's own, from the open turn on."""
        self.use(self._decoder_for(start, words))

    def use(self, decoder: Decoder) -> None:
        """Go on with another grammar or other options, for the same acoustic model."""
        if decoder.model.scorer is not self._decoder.model.scorer:
            raise RecognizerError("a stream can't change its acoustic model")
        if decoder is not self._decoder:
            self._turns.decoder, self._waiting, self._partial = decoder, None, None

    def feed(self, chunk: ArrayLike) -> list[Result]:
        """Take one channel's samples, and return the turns that they close."""
        if self._finished:
            raise RecognizerError("this stream is finished; `Recognizer.stream` makes another")
        return self._ticks(self._resampler.feed(chunk))

    def finish(self) -> list[Result]:
        """End the audio, and return the turns that were still open."""
        if self._finished:
            return []
        self._finished, results = True, self._ticks(self._resampler.finish())
        self._read += len(self._rest)
        results += self._take([*self._scorer.feed(self._rest), *self._scorer.finish()])
        return results + self._close(self._turns.parts())

    @property
    def _decoder(self) -> Decoder:
        return self._turns.decoder

    @property
    def _now(self) -> float:
        return self._read / RATE

    @property
    def _resumed(self) -> bool:
        """Whether there is speech that has not been decoded."""
        return (self._spoken or 0) > (self._waiting.heard if self._waiting else 0)

    def _ticks(self, samples: np.ndarray) -> list[Result]:
        samples = np.concatenate([self._rest, samples])
        whole = len(samples) // _TICK * _TICK
        self._rest = samples[whole:].copy()
        return [each for tick in samples[:whole].reshape(-1, _TICK) for each in self._tick(tick)]

    def _tick(self, samples: np.ndarray) -> list[Result]:
        self._read += len(samples)
        phrases = self._scorer.feed(samples)
        results = self._take(phrases)
        if self._is_time_to_look() or phrases:
            self._look()
            results += self._close_before_next_sentence()
        if self._resumed and self._is_time_to_decode(bool(phrases)):
            results += self._decode()
        return results + self._close_if_due()

    def _take(self, phrases: list[ScoredPhrase]) -> list[Result]:
        """Hold phrases. Where talk never pauses for long, turns are settled as a file's are."""
        first = self._turns.held.first
        parts = self._turns.take(phrases)
        if self._turns.held.first != first:
            self._waiting = None
        return self._decided(parts)

    def _is_time_to_look(self) -> bool:
        if not self._scorer.in_phrase:
            self._next_look = self._now + SHORTEST_WAIT
            return False
        due = self._waiting.due if self._waiting and not self._resumed else math.inf
        return self._now >= min(self._next_look, due)

    def _look(self) -> None:
        """Find out whether anybody is speaking, and forget a noise in which nobody is."""
        self._scorer.look()
        self._spoken, self._partial = end_of_speech(self._decoder, self._hearing()), None
        if self._spoken is None and not self._waiting:
            self._scorer.skip_to(self._read - round(_ONSET * RATE))
            self._turns.release(self._turns.held.end)
            self._next_look = self._now + _IDLE_LOOKS
        elif self._resumed:
            self._next_look = (self._spoken or 0) + self._least_pause()
        else:
            self._next_look = self._now + SHORTEST_WAIT

    def _least_pause(self) -> float:
        last = self._waiting.parts[-1].result if self._waiting and self._waiting.parts else None
        is_talk = last and last.reason and last.end - last.start > _LONG_TALK
        return APART if is_talk else SHORTEST_WAIT

    def _is_time_to_decode(self, scored: bool) -> bool:
        """Decode at a pause, and after each long window, since in a crowd no pause may be heard."""
        least, in_phrase = self._least_pause(), self._scorer.in_phrase
        provisional = self._scorer.provisional
        known = provisional[-1].end / RATE if provisional else 0 if in_phrase else self._now
        if known >= (self._spoken or 0) + least - _TICK / RATE:
            return True
        return scored and least == SHORTEST_WAIT

    def _decode(self) -> list[Result]:
        """Decode what is held, and set the time at which it is over."""
        paused = self._now - (self._spoken or 0) >= SHORTEST_WAIT - _TICK / RATE
        results = self._take(self._scorer.cut() if paused else [])
        parts, heard = self._turns.parts(), self._turns.held.end / RATE
        due = heard + APART
        if parts:
            hearing, result, _ = parts[-1]
            said = said_so_far(self._decoder, hearing) if hearing.phrases else []
            due = closing_time(self._decoder, hearing, result, said[-1] if said else [])
            # Until the last part is a sentence, it may yet turn out to belong to the one before.
            if not result.reason or result.end - result.start > _LONG_TALK / 2:
                results += self._close(parts[:-1]) if parts[:-1] else []
                parts = parts[-1:]
        self._waiting, self._next_look = _Waiting(parts, heard, due), self._now + SHORTEST_WAIT
        return results

    def _close_if_due(self) -> list[Result]:
        waiting = self._waiting
        if not waiting or waiting.due > (waiting.heard if self._resumed else self._now):
            return []
        if not self._resumed and self._scorer.is_rising and self._now < waiting.due + _LAST_CHANCE:
            return []
        return self._close(waiting.parts)

    def _close_before_next_sentence(self) -> list[Result]:
        """Stop waiting for a sentence to go on, once the next one has begun."""
        parts = self._waiting.parts if self._waiting and self._resumed else []
        while parts and parts[-1].result.reason and not parts[-1].result.doubt:
            parts = parts[:-1]  # This may be the beginning of the next sentence.
        if not parts:
            return []
        # A breath between the two may pass for a filler of either.
        said = said_so_far(self._decoder, self._hearing())
        turns = [own for turn in said if (own := [s for s in turn if s.role is not Role.FILLER])]
        begun = (
            len(turns) > 1
            and turns[-2][-1].word.start < parts[-1].result.end < turns[-1][0].word.end
            and sum(role is Role.WORD for role, _ in turns[-1]) >= _OPENING_WORDS
        )
        return self._close(parts) if begun else []

    def _close(self, parts: list[Part]) -> list[Result]:
        self._turns.release(parts[-1].hearing.end if parts else self._turns.held.end)
        self._spoken = end_of_speech(self._decoder, self._hearing())
        self._waiting, self._partial = None, None
        return self._decided(parts)

    def _decided(self, parts: list[Part]) -> list[Result]:
        """Return the results of closed turns, but for those in which nobody spoke."""
        results = []
        for hearing, result, _ in parts:
            if result.reason is Reason.NO_SPEECH:
                continue
            start = round(hearing.phrases[0].first / RATE, 3)
            follows = result.accepted and start < self._accepted + _CORRECTABLE
            if follows and begins_with_correction(self._decoder, hearing):
                result = replace(result, accepted=False, reason=Reason.CORRECTION)
            self._accepted = result.end if result.accepted else self._accepted
            results.append(replace(result, start=start, decided=round(self._now, 3)))
        return self._turns.as_asked(results)

    def _hearing(self) -> Hearing:
        """Return all that no turn has taken, with the provisional scores."""
        held = self._turns.held
        return replace(held, phrases=[*held.phrases, *self._scorer.provisional], end=self._read)


def warm_up(decoder: Decoder) -> None:
    """Load the network and the kernels, so that the first turn doesn't wait for them."""
    samples = np.random.default_rng(0).normal(0, 0.1, RATE // 2).astype(np.float32)
    phrase = PhraseScorer(decoder.model).score(Phrase(0, samples))
    hearing = Hearing([phrase], 0, len(samples), decoder.model)
    decoder.judge(hearing)
    said_so_far(decoder, hearing)
