"""The verdict on a turn: accept its best sentence, or say why not."""

from collections.abc import Sequence

from recognizer.decoding.candidates import Candidate
from recognizer.decoding.fit import Fit, Reference
from recognizer.results import Doubt, Hypothesis, Reason


def verdict(
    listed: Sequence[tuple[Hypothesis, Fit]],
    failure: tuple[Reason, Candidate] | None,
    reference: Reference,
    threshold: float,
) -> tuple[Reason | None, Doubt | None]:
    """Return the reason to reject, if there is one, and the doubtful word, if that is the reason.

    `failure` is a reading that is no sentence, and that explains the speech better than any.
    """
    if not reference.heard:
        return Reason.NO_SPEECH, None
    fits = bool(listed) and listed[0][0].match > threshold
    if failure and not (fits and failure[0] is Reason.INCOMPLETE):
        reason, reading = failure
        understood = reference.fit(reading, set()).match > threshold
        if understood or not listed:
            return reason if understood else Reason.UNKNOWN_SPEECH, None
    if fits:
        return None, None
    if not listed:
        return Reason.UNKNOWN_SPEECH, None
    best, fit = listed[0]
    if not fit.audible:
        return Reason.NO_SPEECH, None
    if fit.doubted is None or fit.but_for_doubted <= threshold:
        return Reason.UNKNOWN_SPEECH, None
    word = fit.doubted
    around = [s for s in best.spans if s.start is not None and s.start <= word.start < (s.end or 0)]
    slot = around[-1].slot if around else None
    return Reason.DOUBTFUL_WORD, Doubt(word.word, slot, word.start, word.end)
