"""What became of one recording: its N-best list beside its reference, and any failure's cause."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, fields, replace
from enum import StrEnum
from pathlib import Path
from typing import Any, NamedTuple

from recognizer.errors import AudioError, RecognizerError, ScriptError
from recognizer.evaluation.edits import Errors, Pair, Split, alignment
from recognizer.evaluation.matching import (
    all_heard,
    has_transcript,
    is_empty,
    is_right,
    slot_errors,
    whole_words,
)
from recognizer.evaluation.normalising import characters, needs_no_spaces, spoken
from recognizer.grammar.orthography import spaced
from recognizer.manifest import Utterance
from recognizer.pronunciation import Lexicon, Phonemes
from recognizer.results import Hypothesis, Result, Scores, TimedWord
from recognizer.runtime.records import checked

UNSCORED = Scores(0.0, 0.0, 0.0)  # of a hypothesis that came as text alone
TIE = 5e-3  # Scores that are this close differ by rounding alone.


class Cause(StrEnum):
    """Why a recording is not right at rank 1."""

    GRAMMAR = "grammar"  # the reference is not in it
    SEARCH = "search"  # the reference scores better than the first hypothesis, but was pruned
    MODEL = "model"  # a wrong sentence scores better
    REJECTION = "rejection"  # the first hypothesis is right, but was rejected
    PRONUNCIATION = "pronunciation"  # likewise, and a word that doesn't fit was guessed
    ACCEPTANCE = "acceptance"  # the reference is empty, but a sentence was accepted
    VERBATIM = "verbatim"  # the reference was heard, and has words that an answer leaves out
    AUDIO = "audio"  # the recording can't be read
    UNKNOWN = "unknown"  # no right sentence was found to score, or decoding failed


class ModelCause(StrEnum):
    """Which part of the score puts a wrong sentence above the reference."""

    ACOUSTICS = "acoustics"  # the wrong sentence fits the sound better
    WEIGHTS = "weights"  # it doesn't, but wins by rule weights, costs, prosody or rescoring


@dataclass(frozen=True)
class Outcome:
    """One recording's result or failure, and how it compares with the reference.

    `rank` is that of the first right hypothesis, from 1, and `right` has a flag for each. What
    doesn't apply to a recording, or isn't known, is None.
    """

    utterance: Utterance
    result: Result | None
    failure: RecognizerError | None = None
    rank: int | None = None
    right: tuple[bool, ...] = ()
    cause: Cause | None = None
    slots_right: bool | None = None
    phone_errors: Errors | None = None
    in_grammar: bool | None = None
    reference_score: float | None = None  # only where the list lacks the reference
    checksum: str | None = None  # SHA-256 of the audio file
    cpu_seconds: float | None = None
    meant: str | None = None  # what release 0.3.0 took a verbatim reference to mean
    reference_acoustic: float | None = None  # that part of `reference_score`

    @property
    def reference(self) -> Utterance:
        """What `right` and `rank` were judged by. Errors count against the text as written."""
        if self.meant is None:
            return self.utterance
        slots = self.utterance.slots if self.meant else None
        return replace(self.utterance, text=self.meant, phones=None, slots=slots)

    @property
    def accepted(self) -> bool:
        return self.result is not None and self.result.accepted

    @property
    def failed(self) -> bool:
        return self.result is None

    @property
    def correct(self) -> bool:
        return self.right_from() == 1

    @property
    def false_accept(self) -> bool:
        return self.accepted and is_empty(self.reference) and self.rank != 1

    @property
    def false_reject(self) -> bool:
        return self.result is not None and not self.accepted and not is_empty(self.reference)

    @property
    def model_cause(self) -> ModelCause | None:
        """Divide the cause `model`, where the reference's acoustic score is known."""
        if self.cause is not Cause.MODEL or not self.hypotheses:
            return None
        first = self.hypotheses[0].scores
        acoustic = self.reference_acoustic
        if self.rank:
            acoustic = self.hypotheses[self.rank - 1].scores.acoustic
        if acoustic is None or first == UNSCORED:
            return None
        return ModelCause.ACOUSTICS if first.acoustic > acoustic + TIE else ModelCause.WEIGHTS

    @property
    def finest_cause(self) -> Cause | ModelCause | None:
        return self.model_cause or self.cause

    @property
    def hypotheses(self) -> tuple[Hypothesis, ...]:
        return self.result.hypotheses if self.result else ()

    @property
    def answer(self) -> str:
        """The first hypothesis's text, or nothing if the recording was rejected or unreadable."""
        return self.hypotheses[0].text if self.accepted else ""

    @property
    def heard(self) -> list[TimedWord]:
        """The answer with its repairs and asides."""
        return all_heard(self.hypotheses[0]) if self.accepted else []

    @property
    def verbatim(self) -> str:
        return spaced(each.word for each in self.heard)

    @property
    def spelled_right(self) -> bool | None:
        """Whether the answer is right and has no errors, if there is a text to compare it with."""
        if not has_transcript(self.utterance):
            return None
        unit = characters if needs_no_spaces(self.utterance.text or "") else spoken
        return self.correct and all(a == b for a, b in self.alignment(split=unit))

    def right_from(self, rejection: bool = True) -> int | None:
        """Return the first rank at which this counts as right, with or without rejection.

        An empty reference is right at every rank if there is no answer, and otherwise at none.
        """
        answers = self.hypotheses if self.accepted or not rejection else ()
        if is_empty(self.reference):
            return 1 if self.result and (not answers or self.rank == 1) else None
        return self.rank if answers else None

    def alignment(self, text: str | None = None, split: Split = spoken) -> list[Pair]:
        """Pair the reference's words with the answer's, or a text's.

        A reference that has only phonemes or slots gives no pairs. An empty one gives insertions.
        """
        text = self.answer if text is None else text
        if not has_transcript(self.utterance):
            return []
        return alignment(self.utterance.text or "", text, split)

    def word_errors(self, text: str | None = None) -> Errors:
        return Errors.of(self.alignment(text))

    def oracle_errors(self, least: int) -> int:
        """Lower the answer's errors to the list's closest spelling's. A rejection offers none."""
        listed = self.hypotheses if self.accepted else ()
        for text in [text for each in listed for text in (each.text, *each.also)][1:]:
            least = least and min(least, self.word_errors(text).total)
        return least

    def to_json(self, root: Path) -> dict[str, Any]:
        return {
            **vars(self),
            "utterance": utterance_to_json(self.utterance, root),
            "result": self.result and self.result.to_json(),
            "failure": self.failure and str(self.failure),
            "phone_errors": self.phone_errors and self.phone_errors._asdict(),
            "model_cause": self.model_cause,
        }

    @classmethod
    def from_json(cls, stored: Mapping[str, Any], root: Path) -> "Outcome":
        """Read what `to_json` wrote, or raise one of DAMAGE."""
        row, result, phones = stored["utterance"], stored["result"], stored["phone_errors"]
        nested = {
            "utterance": row | {"audio": root / row["audio"]},
            "result": result and Result.from_json(result),
            "phone_errors": phones and tuple(Errors(**phones)),
        }
        outcome = checked({**stored, **nested}, cls)
        # A stored run may give a cause for an empty reference that was rightly rejected.
        return replace(outcome, cause=None) if outcome.cause and outcome.correct else outcome


def utterance_to_json(utterance: Utterance, root: Path) -> dict[str, Any]:
    """Name audio from `root`, the manifest's folder, so that a corpus can move."""
    audio = utterance.audio.absolute()
    name = audio.relative_to(root) if audio.is_relative_to(root) else audio
    row = {field.name: getattr(utterance, field.name) for field in fields(utterance)}
    if utterance.channel is None:
        del row["channel"]
    return row | {"audio": name.as_posix(), "columns": dict(utterance.columns)}


class Entry(NamedTuple):
    """A hypothesis without times or scores."""

    text: str
    also: tuple[str, ...] = ()
    phones: Phonemes = ()
    slots: dict[str, Any] | None = None

    def hypothesis(self) -> Hypothesis:
        """Give all of the phonemes to the first word, as their division isn't known."""
        words = tuple(
            TimedWord(word, 0.0, 0.0, () if at else self.phones)
            for at, word in enumerate(self.text.split())
        )
        return Hypothesis(words, (), UNSCORED, 0.0, 0.0, None, self.slots or {}, self.also)


def judge(utterance: Utterance, result: Result | RecognizerError, lexicon: Lexicon) -> Outcome:
    """Say which hypotheses are right, and as much of a failure's cause as the list shows."""
    slots_right = None if utterance.slots is None else False
    if isinstance(result, RecognizerError):
        cause = Cause.AUDIO if isinstance(result, AudioError) else Cause.UNKNOWN
        return Outcome(utterance, None, result, cause=cause, slots_right=slots_right)
    if utterance.slots is not None:
        best = result.best
        slots_right = not slot_errors(best.slots, utterance.slots) if best else is_empty(utterance)
    right = tuple(is_right(hypothesis, utterance, lexicon) for hypothesis in result.hypotheses)
    rank = right.index(True) + 1 if any(right) else None
    outcome = Outcome(utterance, result, None, rank, right, None, slots_right)
    return outcome if outcome.correct else replace(outcome, cause=_cause(outcome, lexicon))


def is_verbatim(hypothesis: Hypothesis, reference: Utterance, lexicon: Lexicon) -> bool:
    """Tell whether the reference was heard, counting what the hypothesis skipped."""
    said = whole_words(reference.text or "")
    if not spoken(said) or (said == reference.text and not hypothesis.skipped):
        return False
    heard = Entry(whole_words(spaced(each.word for each in all_heard(hypothesis))))
    return is_right(heard.hypothesis(), replace(reference, text=said, phones=None), lexicon)


def _cause(wrong: Outcome, lexicon: Lexicon) -> Cause:
    if wrong.false_accept:
        return Cause.ACCEPTANCE
    if wrong.accepted and is_verbatim(wrong.hypotheses[0], wrong.utterance, lexicon):
        return Cause.VERBATIM
    if wrong.rank is None:
        return Cause.UNKNOWN
    return Cause.REJECTION if wrong.rank == 1 else Cause.MODEL


def judge_texts(
    utterance: Utterance,
    entries: Sequence[Entry],
    lexicon: Lexicon,
    accepted: bool = True,
    with_slots: Callable[[Entry], Entry] | None = None,
) -> Outcome:
    """Judge a list that has texts only. Its times and scores are 0, and no list is a rejection."""
    try:
        listed = tuple((with_slots(each) if with_slots else each).hypothesis() for each in entries)
        result = Result(0.0, 0.0, accepted and bool(listed), listed, ())
    except ScriptError as failure:
        return judge(utterance, failure, lexicon)
    outcome = judge(utterance, result, lexicon)
    return outcome if with_slots else replace(outcome, slots_right=None)
