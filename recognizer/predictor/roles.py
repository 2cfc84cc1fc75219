"""What speech can be besides a word of the sentence, where it may stand, and where it leads."""

import math
from enum import Enum, auto
from typing import TypeVar

from recognizer.grammar.model import GARBAGE

# These stand among a model's phonemes. `search.pauses` says how each is scored.
PAUSE = "<pause>"
INTERRUPTION = "<interruption>"
TURN_END = "<turn end>"
SPECIAL_UNITS = (GARBAGE, INTERRUPTION, TURN_END, PAUSE)


class Role(Enum):
    """The part that one step of a path plays."""

    WORD = "word"
    PAUSE = "pause"  # one that the grammar asks for
    GAP = "gap"  # any other pause
    FILLER = "filler"
    # Asides. The values name their rules in a file of asides.
    OPENING = "opening"
    HESITATION = "hesitation"
    CLOSING = "closing"
    EDITING = "editing"
    CANCELLING = "cancelling"
    # Breaks in the sentence.
    CUT_OFF = "cut-off"  # the beginning of a word
    INTERRUPTION = "interruption"  # the speaker goes back, with no editing term
    ABANDONING = "abandoning"  # the sentence is left unfinished
    TURN_END = "turn end"
    OTHER_SPEECH = "other speech"  # a whole turn that is no sentence
    OTHER_TALK = "other talk"  # speech round a spotted sentence


ASIDES = (Role.OPENING, Role.HESITATION, Role.CLOSING, Role.EDITING, Role.CANCELLING)
BREAKS = (Role.CUT_OFF, Role.EDITING, Role.INTERRUPTION)  # each begins a repair
# Paths that differ only in these are one reading of the speech.
MEANINGLESS = frozenset(
    {Role.PAUSE, Role.GAP, Role.FILLER, Role.OPENING, Role.HESITATION, Role.CLOSING}
)
# The kind under which a result lists a step that its sentence leaves out.
SKIPPED_AS = {
    **dict.fromkeys((Role.WORD, Role.CUT_OFF, Role.EDITING), "repair"),
    **dict.fromkeys((Role.OPENING, Role.HESITATION, Role.CLOSING), "aside"),
}


GAPS = (Role.GAP, Role.FILLER)


class Outside(Enum):
    """The states that are not the grammar's."""

    CUT_OFF = auto()  # a word was broken off
    INTERRUPTED = auto()  # the speaker may return from here to any earlier state
    OVER = auto()  # the turn holds no sentence


S = TypeVar("S")  # a state inside the sentence
Departures = dict[Role, tuple[S | int | Outside, float]]  # where each role leads, with what weight


def departures(state: S | Outside, final: float) -> Departures[S]:
    """Say what a speaker may do other than going on. `final` is the weight of ending here."""
    over, interrupted = (Outside.OVER, 0.0), (Outside.INTERRUPTED, 0.0)
    breaks: Departures[S] = {Role.EDITING: interrupted, Role.INTERRUPTION: interrupted}
    if state is Outside.CUT_OFF:
        return breaks
    found: Departures[S] = dict.fromkeys((*GAPS, Role.HESITATION), (state, 0.0))
    if state is Outside.INTERRUPTED:
        return found | {Role.CANCELLING: over, Role.EDITING: interrupted}
    if state is Outside.OVER:
        return found | {Role.CANCELLING: over, Role.CLOSING: over, Role.TURN_END: (0, 0.0)}
    found |= breaks | {Role.CANCELLING: over}
    if state == 0:
        found |= {Role.OPENING: (0, 0.0), Role.OTHER_TALK: (0, 0.0), Role.OTHER_SPEECH: over}
    else:
        found[Role.ABANDONING] = over
    if final > -math.inf:
        found |= dict.fromkeys((Role.TURN_END, Role.OTHER_TALK), (0, final))
        found[Role.CLOSING] = state, 0.0
    return found
