"""Where a speaker may depart from the sentence, and in what state each departure leaves it."""

import math
from enum import Enum, auto
from typing import TypeVar

from recognizer.predictor.roles import Role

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
    return _outside(state) if isinstance(state, Outside) else _inside(state, final)


def _inside(state: S, final: float) -> Departures[S]:
    found: Departures[S] = dict.fromkeys((*GAPS, Role.HESITATION), (state, 0.0))
    found |= dict.fromkeys((Role.EDITING, Role.INTERRUPTION), (Outside.INTERRUPTED, 0.0))
    found[Role.CANCELLING] = Outside.OVER, 0.0
    if state == 0:
        found |= {Role.OPENING: (0, 0.0), Role.OTHER_TALK: (0, 0.0)}
        found[Role.OTHER_SPEECH] = Outside.OVER, 0.0
    else:
        found[Role.ABANDONING] = Outside.OVER, 0.0
    if final > -math.inf:
        found |= dict.fromkeys((Role.TURN_END, Role.OTHER_TALK), (0, final))
        found[Role.CLOSING] = state, 0.0
    return found


def _outside(state: Outside) -> Departures[S]:
    if state is Outside.CUT_OFF:
        return dict.fromkeys((Role.EDITING, Role.INTERRUPTION), (Outside.INTERRUPTED, 0.0))
    found: Departures[S] = dict.fromkeys((*GAPS, Role.HESITATION), (state, 0.0))
    found[Role.CANCELLING] = Outside.OVER, 0.0
    if state is Outside.OVER:
        return found | {Role.CLOSING: (state, 0.0), Role.TURN_END: (0, 0.0)}
    return found | {Role.EDITING: (state, 0.0)}
