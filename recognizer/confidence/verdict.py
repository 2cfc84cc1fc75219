"""The verdict: acceptance, or the reason to reject a turn and the word that is in doubt."""

from collections.abc import Iterator, Sequence
from typing import Any

from recognizer.confidence.match import Fit, sentence_fit
from recognizer.confidence.misfit import FreeLoop
from recognizer.predictor.roles import ASIDES, Role
from recognizer.results import Doubt, Hypothesis, Reason, Span, TimedWord
from recognizer.search.candidates import Candidate

_UNDERSTOOD = 0.35  # the match at which a reading that is no sentence is believed
_MOST_ASIDES = 3  # in such a reading, unless it has more words. Enough of them spell anything.
_CERTAIN = 0.95  # the match at which a sentence is beyond doubt
_NEARLY = 0.1  # of the best sentence's confidence, for another to be offered
_BUT_FOR_ONE = 0.2  # the match without its worst word, for a sentence to have only that in doubt


def overruling(
    failure: tuple[Reason, Candidate] | None, best: Hypothesis | None, loop: FreeLoop
) -> Reason | None:
    """Return the reason to reject a turn whatever the threshold, if there is one.

    `failure` is a reading that is no sentence, and that explains the speech better than any.
    """
    if not loop.heard:
        return Reason.NO_SPEECH
    if failure and not (best and best.match > _UNDERSTOOD and _gives_way(*failure, best)):
        reason, reading = failure
        asides = sum(step.entry.role in ASIDES for step in reading.path.steps)
        is_likely = asides <= max(_MOST_ASIDES, len(reading.kept))
        if is_likely and sentence_fit(reading, loop).match > _UNDERSTOOD:
            return reason
    return None if best else Reason.UNKNOWN_SPEECH


def objection(
    listed: Sequence[Hypothesis], fit: Fit, loop: FreeLoop
) -> tuple[Reason, Doubt | None]:
    """Say what speaks most against the first sentence: one of its words, or another sentence."""
    best = listed[0]
    if not fit.audible:
        return Reason.UNKNOWN_SPEECH if loop.hears_speech else Reason.NO_SPEECH, None
    word, heard = fit.doubted, fit.heard
    if best.words and best.confidence < best.match**2:
        word, heard = min(best.words, key=lambda each: each.confidence or 0.0), None
    if word is None or fit.but_for_doubted <= _BUT_FOR_ONE:
        return Reason.UNKNOWN_SPEECH, None
    if heard == "" and word.start >= best.words[-1].start:
        return Reason.INCOMPLETE, None
    span = _span_at(best, word)
    others = tuple(_alternatives(listed, word, span))
    doubt = Doubt(
        word.word, span.slot if span else None, word.start, word.end, others, heard or None
    )
    return Reason.DOUBTFUL_WORD, doubt


def _span_at(hypothesis: Hypothesis, word: TimedWord) -> Span | None:
    middle = (word.start + word.end) / 2
    around = [
        s for s in hypothesis.spans if s.start is not None and s.start <= middle < (s.end or 0)
    ]
    return around[-1] if around else None


def _alternatives(listed: Sequence[Hypothesis], word: TimedWord, own: Span | None) -> Iterator[Any]:
    """Yield what likely sentences have in a word's place: a value of its slot, or else a word."""
    seen, middle = [own.value if own else word.word], (word.start + word.end) / 2
    for other in listed[1:]:
        span = _span_at(other, word)
        words = [each.word for each in other.words if each.start <= middle < each.end]
        for value in [span.value] if own and span and span.slot == own.slot else words:
            if (
                value not in (*seen, word.word)
                and other.confidence >= _NEARLY * listed[0].confidence
            ):
                seen.append(value)
                yield value


def _gives_way(reason: Reason, reading: Candidate, sentence: Hypothesis) -> bool:
    """Tell whether a sentence that fits outweighs a reading that is none.

    It does where the reading stops short of it: a bare "no" in the place of the sentence's last
    word is more likely that word, misheard. So is any retraction, if the word is beyond doubt.
    """
    bare, shorter = not reading.has(Role.CANCELLING), len(reading.kept) < len(sentence.words)
    is_misheard = reason is Reason.CANCELLED and shorter and (bare or sentence.match > _CERTAIN)
    return reason is Reason.INCOMPLETE or is_misheard
