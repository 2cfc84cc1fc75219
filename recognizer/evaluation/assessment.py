"""The one path from a recording to its outcome, with its phoneme errors and what went wrong."""

import contextlib
import time
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace

from recognizer.api import Recognizer
from recognizer.decoding.inputs import LONGEST_SENTENCE_MINUTES, Audio
from recognizer.errors import RecognizerError
from recognizer.evaluation.edits import Errors, aligned, closest_reading
from recognizer.evaluation.matching import is_empty, is_right, sound_of
from recognizer.evaluation.normalising import spoken, without_marks
from recognizer.evaluation.outcome import TIE, Cause, Outcome, is_verbatim, judge
from recognizer.manifest import PAUSE_MARKS, Utterance
from recognizer.options import THRESHOLD, Options
from recognizer.pronunciation import Lexicon, Phonemes
from recognizer.results import Scores
from recognizer.runtime.text import fold, words_of

_WIDER, _LONGER = 2, 20  # the beam and the list with which to look for a reference without text

Reader = Callable[[Utterance], Audio]


def recording(utterance: Utterance, most_minutes: int = LONGEST_SENTENCE_MINUTES) -> Audio:
    """Return an utterance's audio. A whole file stays a path, to be read as `decode` reads it."""
    if utterance.stretch or utterance.channel:
        return utterance.samples(most_minutes * 60)
    return utterance.audio


def assess(
    utterance: Utterance,
    recognizers: Iterable[tuple[str, Recognizer]],
    read: Reader = recording,
    causes: bool = True,
) -> list[Outcome]:
    """Hear, decode, judge and diagnose one recording with each recogniser, named for its model.

    Hearing and decoding count as its time. Those with one model share a hearing, which counts for
    each. An error becomes the outcome's failure. Without `causes`, no reference is scored.
    """
    hearings: dict[str, tuple[Audio, float]] = {}
    outcomes = []
    for model, recognizer in recognizers:
        try:
            if model not in hearings:
                began = time.thread_time()
                hearings[model] = recognizer.hear(read(utterance)), time.thread_time() - began
            hearing, seconds = hearings[model]
            began = time.thread_time()
            result = recognizer.decode(hearing)
            seconds = round(seconds + time.thread_time() - began, 5)
            outcome = replace(judge(utterance, result, recognizer.lexicon), cpu_seconds=seconds)
        except RecognizerError as failure:
            outcome = judge(utterance, failure, recognizer.lexicon)
        # Where the search for the reference fails, the result stands and its cause is unknown.
        with contextlib.suppress(RecognizerError):
            outcome = diagnose(outcome, recognizer, hearing if causes and outcome.result else None)
        outcomes.append(outcome)
    return outcomes


def diagnose(outcome: Outcome, recognizer: Recognizer, hearing: Audio | None) -> Outcome:
    """Complete a judged outcome. Without the `hearing`, no reference is scored."""
    utterance, lexicon = outcome.utterance, recognizer.lexicon
    texts = [hypothesis.text for hypothesis in outcome.hypotheses]
    closest = dict.fromkeys(closest_reading(utterance.text or "", text) for text in (*texts, ""))
    readings = list(filter(spoken, closest))
    sentence = _fluent(readings, texts, recognizer)
    parses = (recognizer.parse(without_marks(each.replace("<pause>", ","))) for each in readings)
    parsed = sentence is not None or any(parse.accepted or parse.cancelled for parse in parses)
    outcome = replace(
        outcome,
        in_grammar=parsed if spoken(utterance.text or "") else None,
        phone_errors=_phone_errors(outcome, lexicon),
    )
    if outcome.cause is Cause.REJECTION:
        misfits = (w for w in outcome.hypotheses[0].words if (w.confidence or 0) <= THRESHOLD)
        if not all(lexicon.pronounce(each.word) for each in misfits):
            return replace(outcome, cause=Cause.PRONUNCIATION)
    if outcome.cause is not Cause.UNKNOWN or hearing is None:
        return outcome
    if sentence is not None:  # Only a fluent one can be scored alone.
        scores = recognizer.score_parts(hearing, sentence)
        return _weighed(outcome, scores) if scores else replace(outcome, cause=Cause.MODEL)
    if outcome.in_grammar is False:
        return replace(outcome, cause=Cause.GRAMMAR)
    for each in recognizer.decode(hearing, options=_widened(recognizer)).hypotheses:
        if is_right(each, utterance, lexicon) or is_verbatim(each, utterance, lexicon):
            return _weighed(outcome, each.scores)
    return outcome


def _fluent(readings: Sequence[str], texts: Sequence[str], recognizer: Recognizer) -> str | None:
    """Return a reading of the reference in a form that the grammar accepts without repairs."""
    for reading in readings:
        words = spoken(reading)
        listed = (text for text in texts if spoken(text) == words)
        forms = reading, " ".join(words)
        parsed = (form for form in forms if recognizer.text_parser.parse(form).accepted)
        if sentence := next(listed, None) or next(parsed, None):
            return sentence
    return None


def _weighed(outcome: Outcome, scores: Scores) -> Outcome:
    """Blame the search or the model, by the score of the reference that the list lacks."""
    pruned = all(scores.total > first.score + TIE for first in outcome.hypotheses[:1])
    return replace(
        outcome,
        cause=Cause.SEARCH if pruned else Cause.MODEL,
        reference_score=round(scores.total, 3),
        reference_acoustic=round(scores.acoustic, 3),
    )


def _widened(recognizer: Recognizer) -> Options:
    options = recognizer.options
    return replace(
        options,
        search="frame",
        n_best=max(_LONGER, options.n_best),
        beam=_WIDER * max(options.beam or 0, recognizer.model.tuning.beam),
        most_tokens=_WIDER * max(options.most_tokens, Options.most_tokens),
    )


def _phone_errors(outcome: Outcome, lexicon: Lexicon) -> Errors | None:
    reference = () if is_empty(outcome.utterance) else _reference_phones(outcome, lexicon)
    if not reference and not outcome.false_accept:
        return None
    answer = outcome.hypotheses[0].phones if outcome.accepted else ()
    return Errors.of(aligned(sound_of(reference, lexicon), sound_of(answer, lexicon)))


def _reference_phones(outcome: Outcome, lexicon: Lexicon) -> Phonemes:
    """Take the `phones` given; or say the text's words as the answer does, or else most usually."""
    utterance = outcome.utterance
    if utterance.phones:
        return tuple(phone for phone in utterance.phones if phone not in PAUSE_MARKS)
    if outcome.correct and utterance.text:
        return outcome.hypotheses[0].phones
    said = {fold(w.word): (w.phones,) for first in outcome.hypotheses[:1] for w in first.words}
    reading = closest_reading(utterance.text or "", outcome.answer)
    words = words_of(" ".join(filter(spoken, without_marks(reading).split())))
    variants = [said.get(fold(w)) or lexicon.pronounce(w) or lexicon.guess(w) for w in words]
    return tuple(phone for each in variants for phone in each[0]) if all(variants) else ()
