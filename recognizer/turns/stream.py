"""Live audio: chunks go through the stages that decode a file, and a clock runs beside them.

The clock is the audio's own. It stops only where a phrase may end or a turn may be due, so no
result depends on the chunks, and most chunks cost next to nothing.
"""

import importlib
import math
import weakref
from collections.abc import Callable
from dataclasses import replace

import numpy as np

from recognizer.audio import RATE, Resampler
from recognizer.audio.resampling import Chunk
from recognizer.decoding.decoder import Decoder, Turn
from recognizer.decoding.hearing import PhraseScorer, ScoredPhrase
from recognizer.decoding.phrases import FRAME, Phrase, PhraseDetector
from recognizer.decoding.searching import Scope
from recognizer.errors import RecognizerError
from recognizer.grammar.loading import Starts
from recognizer.grammar.variants import WordLists
from recognizer.results import Result
from recognizer.turns.division import Division, RecentTurns
from recognizer.turns.endpointer import endpointer_for

_warmed = weakref.WeakSet[Decoder]()


class Stream:
    """Decodes audio as it arrives, in bounded memory. Times count from its first sample.

    A result replaces any earlier one with the same `turn`. `Recognizer.stream` makes a stream. It
    is for one thread at a time.
    """

    def __init__(self, decoder_for: Callable[..., Decoder], rate: float = RATE) -> None:
        self._resampler, self._decoder_for = Resampler(rate), decoder_for
        decoder = decoder_for()
        self._detector, self._scorer = PhraseDetector(), PhraseScorer(decoder.compiled.model)
        self._endpointer = endpointer_for(decoder)
        self._unread: list[np.ndarray] = []
        self._count, self._stop, self._finished = 0, self._detector.next_end, False
        self._partial: str | None = ""
        warm_up(decoder)

    @property
    def settled(self) -> int:
        """The number of the last turn that won't be given again."""
        return self._endpointer.settled

    @property
    def partial(self) -> str:
        """The words of the open turn so far, as they were said. Later audio may change them."""
        if self._partial is None:
            self._partial = " ".join(self._endpointer.words_so_far(self._under_way()))
        return self._partial

    def expect(self, start: Starts = None, words: WordLists | None = None) -> None:
        """Use these start rules and word lists, or the grammar's own, for the next result.

        A turn that has been given is settled, so that the answer to a question is a new one.
        """
        self.use(self._decoder_for(start, words))

    def use(self, decoder: Decoder) -> None:
        """Like `expect`, for another grammar or other options with the same acoustic model."""
        new, old = decoder.model, self._endpointer.decoder.model
        if new.scorer is not old.scorer or new.phonemes != old.phonemes:
            raise RecognizerError("a stream can't change its acoustic model")
        if decoder.options.spot != self._endpointer.decoder.options.spot:
            raise RecognizerError("a stream can't begin or stop spotting")
        self._endpointer.use(decoder)
        self._partial = None

    def feed(self, chunk: Chunk) -> list[Result]:
        """Take one channel's samples, and return the turns that they end or change."""
        if self._finished:
            raise RecognizerError("this stream is finished; `Recognizer.stream` makes another")
        return self._read(self._resampler.feed(chunk))

    def finish(self) -> list[Result]:
        """End the audio, and return the turns that this ends or changes."""
        if self._finished:
            return []
        results = self._read(self._resampler.finish())
        for phrase in self._detector.phrases(self._unread):
            self._endpointer.take(self._scorer.score(phrase))
        self._endpointer.finish()
        self._finished, self._partial = True, ""
        return results + self._results(self._count)

    def _read(self, samples: np.ndarray) -> list[Result]:
        self._unread.append(samples)
        self._count += len(samples)
        if self._count < self._stop:
            return []
        rest, results = np.concatenate(self._unread), []
        while self._stop <= self._count:
            wanted = self._stop - self._detector.end
            results += self._advance(rest[:wanted])
            rest = rest[wanted:]
        self._unread = [rest.copy()]
        return results

    def _advance(self, samples: np.ndarray) -> list[Result]:
        """Go on to the clock's next stop, and set the one after that."""
        detector, endpointer = self._detector, self._endpointer
        for phrase in detector.feed(samples):
            endpointer.take(self._scorer.score(phrase))
        endpointer.wait(detector.clear_until / RATE, detector.quiet_until / RATE)
        endpointer.look_ahead(detector.end / RATE, self._under_way)
        due = math.ceil(min(endpointer.due * RATE, detector.next_end) / FRAME) * FRAME
        self._stop, self._partial = due if due > detector.end else detector.next_end, None
        return self._results(detector.end)

    def _under_way(self) -> list[ScoredPhrase]:
        """Score the phrase that hasn't ended, if any. No settled result rests on these scores."""
        phrase = self._detector.under_way
        return [self._scorer.preview(phrase)] if phrase else []

    def _results(self, read: int) -> list[Result]:
        return [replace(each, decided=round(read / RATE, 3)) for each in self._endpointer.results()]


def warm_up(decoder: Decoder) -> None:
    """Load the network and the kernels, so that the first turn doesn't wait for them."""
    if decoder in _warmed:
        return
    _warmed.add(decoder)
    samples = np.random.default_rng(0).normal(0, 0.1, RATE // 2).astype(np.float32)
    phrase = PhraseScorer(decoder.model).score(Phrase(0, samples))
    turn = Turn(decoder, [phrase])
    _ = turn.result, Division(turn, RecentTurns(decoder)).patience
    importlib.import_module("recognizer.prosody.fits")  # for the first repair
    if decoder.compiled.has_text:  # Every free text is searched for repairs, and parsed.
        _ = turn.lattice(Scope.REPAIRS, 2), decoder.compiled.parser.parse("a")
