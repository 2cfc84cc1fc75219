"""What a stretch of speech can be besides a word of the sentence, and the HMMs that score those."""

from enum import Enum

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
BREAKS = (Role.CUT_OFF, Role.EDITING, Role.INTERRUPTION)  # each begins a new attempt
# Paths that differ only in these are one reading of the speech.
MEANINGLESS = frozenset(
    {Role.PAUSE, Role.GAP, Role.FILLER, Role.OPENING, Role.HESITATION, Role.CLOSING}
)
# The kind under which a result lists a step that its sentence leaves out.
SKIPPED_AS = {
    **dict.fromkeys((Role.WORD, Role.CUT_OFF, Role.EDITING), "repair"),
    **dict.fromkeys((Role.OPENING, Role.HESITATION, Role.CLOSING), "aside"),
}
