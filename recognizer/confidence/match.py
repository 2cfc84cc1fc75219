"""The match: the chance that a sentence is all of what was said.

It is the product of a chance for each word and each gap. With the second pass, one small network
gives those from both passes' evidence. The first pass alone has a regression for words, one for
gaps and one for the whole.
"""

from collections.abc import Callable, Collection, Mapping, Sequence
from typing import NamedTuple

import numpy as np

from recognizer.acoustic.model import Calibration, Judge
from recognizer.confidence.confusions import reverses
from recognizer.confidence.misfit import (
    ANY,
    GAP,
    KEPT,
    RIVAL_MARGIN,
    FreeLoop,
    Measures,
    accent_in,
    kinds_of,
)
from recognizer.confidence.rivals import Evidence, compress
from recognizer.disfluency.repairs import FEW_WORDS
from recognizer.predictor.roles import ASIDES, GARBAGE
from recognizer.results import Misfit, TimedWord
from recognizer.runtime.text import fold
from recognizer.search.alignment import Alignment
from recognizer.search.candidates import Candidate

# Log odds in favour of a word that fills no slot, where few of the others do and where all do.
_OUTSIDE_SLOTS = 1.0, 2.0
_REPEATED = 2.5  # log odds in favour of what is given up, where the repair says it again
# Asides are tried wherever speech is unexplained, but only a short one fits by chance.
_ASIDE = (3, 6), (-1.0, 1.0)  # phonemes, and the log odds in favour of so many
# The judge's units level off, and in its trials a gross fault seldom comes alone. So a gap counts
# for more where the log of its misfit is above the first of these, as that of a whole word is. So
# does a word, where the log of the first pass's gain by a rival is above the second.
_GROSS, _GROSS_GAIN, _GROSS_SLOPE = 3.2, 3.1, 4.0
# Speakers swallow the end of a word, but seldom its start. So in a slot the first of these is gain
# enough by a rival that begins otherwise, if the decoder's odds for it are above the second. Noise
# raises that by as much as the blur is above the third.
_OTHER_VALUE, _SURE, _CLEAR = 2.1, 1.5, 0.5
_WILD = 2.7  # the log of the decoder's surprise at its own rival, past which only the judge counts
_REVERSED = -1.0  # log odds, at most, of a word that the second pass would turn into its opposite
_AGREED = 2.1  # the log of what the first pass must gain by that, if it is a guess of more words
_OUTDONE = 1.2  # the same for any rival of a pivotal word, or of a cut-off one
_PIVOTAL = 2.0  # log odds against that word then. To doubt it outright loses too much in noise.
_UPHELD = -0.5  # the log of a gap, below which the first pass alone can't overturn a word
_RIVAL_SLOPE = 2.0  # log odds against a word, for each unit that a rival gains
# Other talk offers countless chances of a like sound, so a sentence in it must fit more closely.
# Its misfit may be so much in each frame, less a sum that only a long sentence makes up for.
_IN_TALK, _IN_TALK_SUM, _IN_TALK_SLOPE = 0.3, 18.0, 1.0
# A short one may have the first of these in each frame, less the second for each unit of the second
# pass's surprise at a word, but the third in any case. Without that pass it may have the fourth.
_EXPECTED, _PER_SURPRISE, _UNEXPECTED, _UNREAD = 0.48, 0.1, 0.06, 0.12
# Free text fits any talk, so only the other words show a request. For each of their phonemes, the
# decoder may prefer other words by so much.
BESIDE_TEXT, _BESIDE_TEXT_SLOPE = 1.1, 2.0
# A model that hardly tells speech from a pause hardly tells wrong words from right, so there the
# match is multiplied by this power of itself.
_DIM_POWER = 6
_MISALIGNED = 0.03  # the chance of being right, below which `align` names a word or a gap


class Fit(NamedTuple):
    """`steps` has each step's own match. `but_for_doubted` leaves the worst word out.

    `heard` is what the second pass would have in that word's place, which may be nothing: "".
    """

    match: float
    steps: Sequence[float]
    audible: bool
    doubted: TimedWord | None
    but_for_doubted: float
    heard: str | None


def sentence_fit(
    candidate: Candidate,
    loop: FreeLoop,
    in_slots: Collection[int] = (),
    read: Mapping[int, tuple[Evidence, str | None]] | None = None,
    is_pivotal: Callable[[int], bool] = lambda step: False,
) -> Fit:
    """Judge a sentence. `in_slots` are the steps whose words fill a slot.

    `read` is the second pass's evidence for each step, and what it heard there. A step that
    `is_pivotal` is judged more strictly where both passes prefer any other word.
    """
    measures, judge = loop.measure(candidate.alignment, kinds_of(candidate)), loop.model.judge
    whole, odds = log_odds(measures, loop.model.calibration)
    gains, kinds, kept = loop.rival_gains(candidate, measures), measures.kinds, candidate.kept
    if read and judge:
        inputs, is_judged = judge_inputs(measures, gains, {n: e for n, (e, _) in read.items()})
        whole, odds = np.inf, np.where(is_judged, judged_odds(inputs, judge), odds)
        odds -= _GROSS_SLOPE * np.maximum(measures.gaps[:, 0] - _GROSS, 0) * (kinds == GAP)
        for slot, (entry, *_) in enumerate(candidate.path.steps, 1):
            odds[slot] += np.interp(len(entry.phonemes), *_ASIDE) * (entry.role in ASIDES)
        gains[[step + 1 for step, (own, _) in read.items() if own.gap < _UPHELD]] = -np.inf
    odds[[step + 1 for step in candidate.repeated]] += _REPEATED
    # Few trials have an opposite, and to take one is the worst of errors.
    odds = np.minimum(odds, _RIVAL_SLOPE * (RIVAL_MARGIN - gains))
    for step in set(kept) - set(in_slots) if in_slots else ():
        odds[step + 1] += np.interp(len(in_slots) / len(kept), (0, 1), _OUTSIDE_SLOTS)
    for step, (own, heard) in (read or {}).items():
        if heard is None or own.odds <= 0 or (own.rival_surprise > _WILD and step in kept):
            continue
        word, is_outdone = candidate.spoken[step].word, own.gain > _OUTDONE and is_pivotal(step)
        is_other = step in in_slots and own.odds > _SURE and fold(heard)[:2] != fold(word)[:2]
        limit = _OTHER_VALUE + max(measures.blur - _CLEAR, 0) if is_other else np.inf
        excess = own.gain - min(limit, _GROSS_GAIN) - np.log(accent_in(measures, step + 1))
        odds[step + 1] -= _PIVOTAL * is_outdone + _GROSS_SLOPE * max(excess, 0)
        if _overturns(heard, own, candidate, step, is_pivotal, loop.model.language):
            odds[step + 1] = min(odds[step + 1], _REVERSED)
    chances, sentence = _chance(odds), float(_chance(whole)) * measures.audible
    passed = np.cumsum(kinds == ANY)  # A word at either end of the turn has only one chance to fit.
    in_talk = (kinds == KEPT) & (loop.spotted | ((passed > 0) & (passed < passed[-1])))
    if in_talk.any():
        sentence *= _chance_in_talk(candidate, loop, in_talk[1:-1], read or {})
    if candidate.free and read:
        fixed = (read.keys() & kept) - {*candidate.free}
        allowed = BESIDE_TEXT * sum(len(candidate.spoken[step].phones) for step in fixed)
        doubt = sum(np.expm1(max(read[step][0].gap, 0)) for step in fixed)
        sentence *= float(_chance(_BESIDE_TEXT_SLOPE * (allowed - doubt))) if fixed else 1
    if measures.dim and not read:
        sentence *= (sentence * float(chances.prod())) ** _DIM_POWER
    # A rival may take in the slots beside its word: the word that the grammar lacks lies in a gap.
    rivals = {step + 1: heard for step, (_, heard) in (read or {}).items() if heard is not None}
    worst = int(odds.argmin())
    worst = next((slot for slot in (worst, worst + 1, worst - 1) if slot in rivals), worst)
    others = np.delete(chances, [worst - 1, worst, worst + 1] if worst in rivals else worst)
    doubted = candidate.spoken[worst - 1] if kinds[worst] == KEPT else None
    match, but_for_doubted = (sentence * float(each.prod()) for each in (chances, others))
    steps = (sentence * chances[1:-1]).tolist()
    return Fit(match, steps, measures.audible, doubted, but_for_doubted, rivals.get(worst))


def _overturns(
    heard: str,
    own: Evidence,
    candidate: Candidate,
    step: int,
    is_pivotal: Callable[[int], bool],
    language: str | None,
) -> bool:
    """Tell whether a step's rival would so change the meaning that the judge has no say."""
    word, kept = candidate.spoken[step].word, candidate.kept
    if not word:  # What seems cut off may be a value, or a correction: "turn on, uh, off".
        is_new, is_cut = step not in candidate.repeated, candidate.path.steps[step].entry.is_speech
        opposed = ["", *(each.word for each in candidate.words if is_new)]
        is_whole = is_new and own.gain > (_OUTDONE if is_cut else _AGREED)
        return is_whole or any(reverses(heard, each, language) for each in opposed)
    is_outdone = own.gain > _OUTDONE and is_pivotal(step)
    is_lengthened = f" {fold(word)}" in f" {fold(heard)}"  # "Unlocked" asks for nothing.
    if is_outdone and (is_lengthened or step not in kept):
        return True
    # Noise leaves little of a long sentence's last word, and "no" sounds like that little.
    is_masked = len(kept) > FEW_WORDS and step == kept[-1] and own.growth < 0
    is_agreed = is_outdone or own.is_unheard or own.gain > _AGREED * (" " in heard)
    return bool(is_agreed and reverses(heard, word, language)) and (
        not is_masked or is_pivotal(step)
    )


def judge_inputs(
    measures: Measures, gains: np.ndarray, read: Mapping[int, Evidence]
) -> tuple[np.ndarray, np.ndarray]:
    """Return a row for each slot, and which slots the judge is for: gaps, and words that were read.

    A row begins with the inputs that can only speak against the slot. The rest say how much those
    count: in noise or with an accent, the other words fit badly too.
    """
    is_gap, read = measures.kinds == GAP, {n: own for n, own in read.items() if own.is_read}
    second = Evidence(*np.array([read.get(n - 1, Evidence()) for n in range(len(is_gap))], float).T)
    words, gaps = measures.words.T * ~is_gap, measures.gaps.T * is_gap
    count = np.sum(second.is_read)

    def of_others(values: np.ndarray | float) -> np.ndarray:
        return (np.sum(values) - values) / np.maximum(1, count - second.is_read)

    both_prefer = np.maximum(second.gain, 0) * np.sqrt(np.maximum(second.gap, 0))
    against = [
        *(*words[:3], *gaps[:2], compress(np.maximum(gains, 0)), *measures.sentence),
        *(second.surprise, second.gap, second.odds, second.gain, both_prefer),
    ]
    context = [
        *(words[3], gaps[2], is_gap, measures.words[:, -1], measures.clarity, measures.blur),
        *(np.log1p(count), of_others(second.surprise), of_others(second.unsureness)),
        *(second.unsureness, second.has_rival, second.rival_surprise, second.is_unheard),
        *(second.is_respelled, np.maximum(second.growth, 0), np.minimum(second.growth, 0)),
    ]
    return np.column_stack(np.broadcast_arrays(*against, *context)), is_gap | (second.is_read > 0)


def judged_odds(inputs: np.ndarray, judge: Judge) -> np.ndarray:
    """Return the log odds that each slot is right."""
    hidden, output = np.array(judge.hidden), np.array(judge.output)
    units = np.tanh(hidden[:, 0] + inputs @ hidden[:, 1:].T)
    return output[0] - np.hstack([inputs[:, : judge.AGAINST], units]) @ output[1:]


def transcript_fit(
    alignment: Alignment, slots: Sequence[TimedWord], loop: FreeLoop
) -> tuple[tuple[Misfit, ...], float]:
    """Return where an aligned text is clearly not what was said, and its least chance."""
    kinds = np.array([{"": GAP, GARBAGE: ANY}.get(slot.word, KEPT) for slot in slots])
    whole, odds = log_odds(loop.measure(alignment, kinds), loop.model.calibration)
    failing = np.flatnonzero(_chance(odds) < _MISALIGNED).tolist()
    if _chance(whole) < _MISALIGNED:
        failing = failing or [int(odds.argmin())]
    found = (slots[number] for number in failing)
    misfits = tuple(Misfit(s.word or None, s.start, s.end, loop.heard_in(s)) for s in found)
    return misfits, float(_chance(min(whole, odds.min())))


def _chance_in_talk(
    candidate: Candidate,
    loop: FreeLoop,
    words: np.ndarray,
    read: Mapping[int, tuple[Evidence, str | None]],
) -> float:
    """Judge words that were spotted, or that stand between two stretches of garbage."""
    misfit, frames = (each[words].sum() for each in loop.step_misfits(candidate))
    surprises = [np.expm1(own.surprise) for step, (own, _) in read.items() if words[step]]
    expected = _EXPECTED - _PER_SURPRISE * np.mean(surprises) if surprises else _UNREAD
    short = max(_UNEXPECTED, expected)
    allowed = max(short * frames, _IN_TALK * frames - _IN_TALK_SUM)
    return float(_chance(_IN_TALK_SLOPE * (allowed - misfit)))


def log_odds(measures: Measures, calibration: Calibration) -> tuple[float, np.ndarray]:
    """Return the log odds that the whole is in the grammar, and that each slot is right."""
    whole = calibration.bias - float(measures.sentence @ calibration.weights)
    words = calibration.word[0] - measures.words @ calibration.word[1:]
    gaps = calibration.gap[0] - measures.gaps @ calibration.gap[1:]
    return whole, np.where(measures.kinds == GAP, gaps, np.where(measures.kinds == ANY, 50, words))


def _chance(odds: np.ndarray | float) -> np.ndarray:
    return np.exp(-np.logaddexp(0, -odds))
