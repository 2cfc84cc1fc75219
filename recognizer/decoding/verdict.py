"""The verdict on a turn: accept its best sentence, or say why not."""

from collections.abc import Sequence

from recognizer.decoding.candidates import Candidate
from recognizer.decoding.fit import Fit, sentence_fit
from recognizer.decoding.misfit import FreeLoop
from recognizer.predictor.roles import Role
from recognizer.results import Doubt, Hypothesis, Reason


def verdict(
    listed: Sequence[tuple[Hypothesis, Fit]],
    failure: tuple[Reason, Candidate] | None,
    loop: FreeLoop,
    threshold: float,
) -> tuple[Reason | None, Doubt | None]:
    """Return the reason to reject, if there is one, and the doubtful word, if that is the reason.

    `failure` is a reading that is no sentence, and that explains the speech better than any.
    """
    if not loop.heard:
        return Reason.NO_SPEECH, None
    fits = bool(listed) and listed[0][0].match > threshold
    if failure and not (fits and _gives_way(*failure, listed[0][0])):
        reason, reading = failure
        understood = sentence_fit(reading, loop, set()).match > threshold
        if understood or not listed:
            return reason if understood else Reason.UNKNOWN_SPEECH, None
    if fits:
        return None, None
    if not listed:
        return Reason.UNKNOWN_SPEECH, None
    best, fit = listed[0]
    if not fit.audible:
        is_speech = len(loop.heard) > loop.model.most_stray_units
        return Reason.UNKNOWN_SPEECH if is_speech else Reason.NO_SPEECH, None
    if fit.doubted is None or fit.but_for_doubted <= threshold:
        return Reason.UNKNOWN_SPEECH, None
    word = fit.doubted
    around = [s for s in best.spans if s.start is not None and s.start <= word.start < (s.end or 0)]
    slot = around[-1].slot if around else None
    return Reason.DOUBTFUL_WORD, Doubt(word.word, slot, word.start, word.end)


def _gives_way(reason: Reason, reading: Candidate, sentence: Hypothesis) -> bool:
    """Tell whether a sentence that fits outweighs a reading that is none.

    It does where the reading stops short of it: a bare "no" in the place of the sentence's last
    word is more likely that word, misheard.
    """
    bare = all(step.entry.role is not Role.CANCELLING for step in reading.path.steps)
    shorter = len(reading.kept) < len(sentence.words)
    return reason is Reason.INCOMPLETE or (reason is Reason.CANCELLED and bare and shorter)
