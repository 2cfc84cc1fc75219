"""Repairs: which of the words that a speaker said make up the sentence that was meant.

Each interruption begins a repair, and needs evidence: a pause, a filler, a prosodic boundary or an
editing term. `disfluency.reparanda` then finds what it replaces.
"""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from recognizer.disfluency.reparanda import LEAST_PAUSE, Repair, Resolution, Resolver
from recognizer.grammar.model import TEXT
from recognizer.predictor.roles import ASIDES, BREAKS, MEANINGLESS, Role
from recognizer.results import Reason
from recognizer.text.parser import TextParser

FEW_WORDS = 2  # of a sentence that an aside may outweigh
_SPEECH = (Role.WORD, Role.CUT_OFF, *ASIDES)


class Said(NamedTuple):
    """One step of a turn. Times are in seconds. `follows_boundary` is by its prosody alone."""

    role: Role
    word: str
    start: float
    end: float
    follows_boundary: bool = False


def read_turn(
    parser: TextParser, steps: Sequence[Said], timed: bool = True
) -> Resolution | Reason | None:
    """Return the sentence that the repairs leave, or else any reason to reject the turn.

    Unless `timed`, the lengths of pauses are no evidence.
    """
    roles = {step.role for step in steps}
    if Role.CANCELLING in roles:
        return Reason.CANCELLED
    repairs = list(_repairs(steps, timed))
    if any(repair.runs_on for repair in repairs):
        return None
    if _ends_in(steps, Role.CUT_OFF):
        return Reason.INCOMPLETE
    if len(repairs) > 1 and not repairs[-1].words and repairs.pop().term:
        return Reason.CANCELLED
    if len(repairs) == 1 or _ends_in(steps, Role.HESITATION):
        return Reason.INCOMPLETE
    with parser.lock:
        parser.refresh()
        if resolution := Resolver(parser, repairs).best():
            return None if _loses_text(repairs, resolution) else resolution
    if Role.ABANDONING in roles:
        return Reason.INCOMPLETE
    # Left open, two sentences would give way to a reading that hears a break between them.
    if Role.EDITING in roles or any(is_sentence(parser, each.words) for each in repairs[1:]):
        return Reason.UNKNOWN_SPEECH
    return None


def is_plain(steps: Sequence[Said]) -> bool:
    """Tell whether a turn's words are its sentence, whatever asides it has."""
    is_unbroken = all(step.role is Role.WORD or step.role in MEANINGLESS for step in steps)
    return is_unbroken and not _ends_in(steps, Role.HESITATION)


def skips_too_much(parser: TextParser, steps: Sequence[Said]) -> bool:
    """Tell whether the grammar has all that was said, or an aside as weighty as the words.

    "Right, left" is neither direction.
    """
    spoken = [step for step in steps if step.role in _SPEECH]
    is_skipping = any(step.role in (*ASIDES, Role.INTERRUPTION) for step in steps)
    if is_skipping and is_sentence(parser, [w for s in spoken for w in s.word.split() or "-"]):
        return True
    if sum(step.role is Role.WORD for step in steps) > FEW_WORDS:
        return False
    asides = (step for step in steps if step.role in ASIDES and step.role in MEANINGLESS)
    return any(is_sentence(parser, step.word.split()) for step in asides)


def _loses_text(repairs: Sequence[Repair], meant: Resolution) -> bool:
    """Any words pass for free text, so only a term, or a pause and a restart, gives it up."""
    words, last = [word for repair in repairs for word in repair.words], repairs[-1]
    is_lost = any(word == TEXT and n not in meant.kept for n, word in enumerate(words))
    is_restart = {words[n] for n in meant.repeated} - {TEXT} and (last.pause or 0) >= LEAST_PAUSE
    return is_lost and not (last.term or is_restart)


def _ends_in(steps: Sequence[Said], role: Role) -> bool:
    """After a hesitation or a cut-off word the speaker has more to say: "okay, hold on"."""
    spoken = [step.role for step in steps if step.role in _SPEECH]
    return spoken[-1:] == [role]


def is_sentence(parser: TextParser, words: Sequence[str]) -> bool:
    with parser.lock:
        return parser.is_final(parser.state_after(words))


def _repairs(steps: Sequence[Said], timed: bool) -> Iterator[Repair]:
    """Divide the words at the interruptions. Fillers and hesitations count as pauses."""
    repair, end, is_open, last = Repair(), 0.0, True, Role.WORD
    words_and_breaks = (step for step in steps if step.role in (Role.WORD, *BREAKS))
    for role, word, start, stop, at_boundary in words_and_breaks:
        if role is not Role.WORD and is_open:
            yield repair
            repair = Repair(cut_off=role is Role.CUT_OFF, pause=0 if timed else None)
            is_open = False
            end = start if role is Role.CUT_OFF else end  # A pause before it doesn't show a break.
        if role is Role.INTERRUPTION:
            continue
        gap = max(start - end, LEAST_PAUSE * (at_boundary and role is not Role.CUT_OFF))
        if last is Role.CUT_OFF and timed and gap < LEAST_PAUSE:
            repair = repair._replace(runs_on=True)
        end, last = stop, role
        if not is_open and repair.pause is not None:
            repair = repair._replace(pause=repair.pause + gap)
        if role is Role.WORD:
            paused, is_open = (*repair.paused, timed and gap >= LEAST_PAUSE), True
            repair = repair._replace(words=(*repair.words, word), paused=paused)
        elif role is Role.EDITING:
            repair = repair._replace(term=word)
    yield repair
