"""A result, in words for people."""

from dataclasses import replace
from typing import TYPE_CHECKING

from recognizer.cli.output import to_json
from recognizer.errors import RecognizerError
from recognizer.pronunciation import to_romaji
from recognizer.results import Hypothesis, Reason, Result

if TYPE_CHECKING:
    from recognizer.api import Recognizer

_WHY: dict[Reason | None, str] = {
    Reason.NO_SPEECH: "no speech was heard",
    Reason.INCOMPLETE: "the sentence is unfinished",
    Reason.CANCELLED: "the speaker took it back",
    Reason.CORRECTION: "it corrects a turn that was already settled",
}


def with_hyphens(recognizer: "Recognizer", romaji: bool) -> bool:
    """Tell whether to write sentences as the paper does. Refuse romaji for another language."""
    if romaji and recognizer.model.language != "ja":
        raise RecognizerError("--romaji needs a Japanese model")
    return recognizer.model.language == "ja" or recognizer.options.strict_pauses


def in_romaji(result: Result) -> Result:
    """Return a Japanese result with its words spelled as heard, in the paper's romaji."""

    def spelled(hypothesis: Hypothesis) -> Hypothesis:
        words = (replace(word, word=to_romaji(word.phones)) for word in hypothesis.words)
        return replace(hypothesis, words=tuple(words), also=())

    return replace(result, hypotheses=tuple(map(spelled, result.hypotheses)))


def describe(result: Result, hyphens: bool) -> list[str]:
    """With `hyphens`, sentences are written as the paper does, with P for a pause."""
    ranked = enumerate(result.hypotheses, 1)
    lines = [f"{rank}: {each.notation() if hyphens else each.text}" for rank, each in ranked]
    if (best := result.best) is None:
        nearest = ["nearest in the grammar:", *lines] if lines and result.heard else []
        return [f"rejected: {_why(result)}", *nearest]
    if best.also:
        lines.append(f"sounds the same as 1: {', '.join(best.also)}")
    lines += [f"skipped {each.kind}: {each.text or '…'}" for each in best.skipped]
    if best.slots:
        lines.append(f"slots: {to_json(best.slots)}")
    return [*lines, f"confidence: {best.confidence:.2f}"]


def _why(result: Result) -> str:
    heard = f"heard {' '.join(result.heard)}"
    if doubt := result.doubt:
        slot = f" for the slot {doubt.slot}" if doubt.slot else ""
        others = " or ".join(f"'{value}'" for value in doubt.alternatives)
        heard = f"heard '{doubt.heard}'" if doubt.heard else heard
        instead = f"it may be {others}" if others and not doubt.heard else heard
        return f"the word at {doubt.start:.1f} s{slot} may not be '{doubt.word}'; {instead}"
    return _WHY.get(result.reason, heard)
