"""CTC scores as HMMs, so that the one table, search and pause model serve them too.

A token is a state that loops, and then any number of blanks. Equal neighbours get a blank between
them, and each word ends with the gap token, if the model has one. A pause is blanks and gaps. So a
sentence's acoustic score is that of its best CTC alignment.
"""

import itertools
import os
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Protocol, runtime_checkable

import numpy as np

from recognizer.acoustic.hmms import Hmms, Topology, one_state
from recognizer.acoustic.hub import TransformersScorer
from recognizer.acoustic.model import Calibration, Model, Scorer, Tuning, checked_scores
from recognizer.acoustic.tokens import (
    GAP_TOKENS,
    Columns,
    as_sentencepiece,
    check_tokens,
    is_reserved,
    read_tokens,
    word_marks,
)
from recognizer.errors import AudioError, ModelError
from recognizer.predictor.trees import Pieces
from recognizer.pronunciation import Lexicon, Phonemes, cmu
from recognizer.pronunciation.dictionary import NO_ENTRIES, Entries
from recognizer.pronunciation.lexicon import OWN_PHONEMES, SPELLED, WORD_START, Speller
from recognizer.pronunciation.phonemes import BLANK, WORD_GAP, distinct

_NO_STATES = Topology([], np.zeros((2, 2)))

# Both are set with wav2vec2-base-960h on dev and train parts; see `eval.calibration`.
TUNING = Tuning(scale=1.0, word_cost=-2.0, beam=35.0, garbage_cost=2.0)
CALIBRATION = Calibration(
    bias=9.06,
    weights=(11.04, 11.03, 2.57),
    temperature=1.0,
    word=(10.82, 6.49, 0.16, 0.31, -2.28, 2.0, 1.82),
    gap=(0.02, 2.36, 1.93, -1.28, 2.72),
)

# One word piece in a gap may be a whole word, and its spike often comes where the sound has faded.
# This is set with parakeet-ctc-0.6b, on dev orders that a word from elsewhere follows.
_PIECES_CALIBRATION = replace(CALIBRATION, gap=(0.02, 2.36, 3.86, 0.0, 2.72))
_MOST_STRAY_LETTERS = 2  # Here a wrong sentence scores below silence, however clear the speech is.

# A token's spike comes well inside its sound. Two networks were measured, by `eval.ctc lag`, and
# agree. Their tokens, in this order, tell their stored scores.
_LAG = 0.065  # seconds
_LAGGING = ("etaonihsrdlu", "▁t▁th▁a▁i▁there▁w▁s")  # wav2vec2 and Parakeet

_SHORTEST_FRAME, _LONGEST_FRAME = 0.005, 0.2  # seconds
_LONGEST_GAP = 0.2  # seconds of blanks after a gap token that are no pause yet
_MOST_GAP_BLANKS = 10
_TIE_BREAK = 1 - 1e-6  # so that a pause takes all the blanks beside it
_IMPOSSIBLE = -100.0  # in place of the log of zero
_PUNCTUATION = frozenset(".,?!|。、")  # which word pieces may hold, and nobody says
_OWN_PHONEMES = 0.8  # of the tokens, for them to be a shipped dictionary's phonemes


class Letters:
    """The letter units of a model of word pieces; see `Pieces`.

    A letter is named for the longest piece that ends at it, whose endings are all the others.

    One at which none ends is `SPELLED`. Pieces stand for their letters in any case.
    """

    def __init__(self, tokens: Iterable[str]) -> None:
        self._tokens = defaultdict(list)
        for token in tokens:
            self._tokens[token.lower()].append(token)
        self._names = {text: f"[letter:{text}]" for text in self._tokens}
        self._longest = max(map(len, self._tokens))
        self.topologies = dict.fromkeys([SPELLED, *self._names.values()], _NO_STATES)

    def of(self, tokens: Phonemes) -> Phonemes:
        """Return the letters of one division of a word."""
        letters: list[str] = []
        for is_gap, run in itertools.groupby(tokens, WORD_GAP.__eq__):
            own = list(run)
            letters += own if is_gap else self._of_text("".join(map(str.lower, own)))
        return tuple(letters)

    def pieces(self, unit_of: Mapping[str, int]) -> Pieces:
        ending = {name: [] if name == SPELLED else [(name, 1)] for name in unit_of}
        for text, name in self._names.items():
            tails = (text[start:] for start in range(len(text)))
            ending[name] = [(t, len(tail)) for tail in tails for t in self._tokens.get(tail, ())]
        shape = len(unit_of), max(map(len, ending.values()))
        units, lengths = np.zeros(shape, np.int32), np.zeros(shape, np.int8)
        for name, unit in unit_of.items():
            for number, (token, length) in enumerate(ending[name]):
                units[unit, number], lengths[unit, number] = unit_of[token], length
        return Pieces(units, lengths, unit_of[BLANK])

    def _of_text(self, text: str) -> Iterator[str]:
        for end in range(1, len(text) + 1):
            tails = [text[start:end] for start in range(max(0, end - self._longest), end)]
            yield next(filter(None, map(self._names.get, tails)), SPELLED)


@runtime_checkable
class CtcScorer(Scorer, Protocol):
    """A scorer of CTC log probabilities, with a column for each token, the blank included."""

    @property
    def tokens(self) -> Sequence[str]: ...


class StoredScores:
    """In place of a model, for scores that were made elsewhere: `.npy` files, or arrays.

    `tokens` is a list, or a file with a token on each line.
    """

    def __init__(
        self, tokens: str | os.PathLike[str] | Sequence[str], frame_seconds: float = 0.02
    ) -> None:
        self.file = Path(tokens).absolute() if isinstance(tokens, str | os.PathLike) else None
        self.tokens = read_tokens(Path(tokens)) if isinstance(tokens, str | os.PathLike) else tokens
        self.frame_seconds = frame_seconds

    def score(self, samples: np.ndarray) -> np.ndarray:
        raise AudioError("a list of tokens can't hear audio; give it scores, or name a model")


@dataclass(frozen=True, eq=False)
class CtcModel(Model):
    """A model whose columns are tokens."""

    scorer: CtcScorer
    letters: Letters | None = None  # where its tokens are word pieces

    has_lengths = False

    @cached_property
    def spells(self) -> bool:  # type: ignore[override]
        return not _are_phonemes(self._tokens - {WORD_GAP, SPELLED}, self.language)

    @cached_property
    def lag(self) -> float:  # type: ignore[override]
        """Other scores keep their frames' times, as nothing says how they were made."""
        is_measured = "".join(self.topologies).lower().startswith(_LAGGING)
        return _LAG * (is_measured or isinstance(self.scorer, TransformersScorer))

    @cached_property
    def hmms(self) -> Hmms:
        hmms = super().hmms
        return hmms._replace(pieces=self.letters.pieces(self.unit_of)) if self.letters else hmms

    @cached_property
    def _tokens(self) -> frozenset[str]:
        """What spellings are made of."""
        named = {name for name, hmm in self.topologies.items() if hmm.columns or name == SPELLED}
        return frozenset(named - {BLANK})

    def lexicon(self, files: Sequence[Path] = (), entries: Entries = NO_ENTRIES) -> Lexicon:
        if not self.spells:
            return super().lexicon(files, entries)
        return Speller(self._tokens, self.language, files, entries)

    def variants(self, pronunciations: Iterable[Phonemes]) -> tuple[Phonemes, ...]:
        ending = (WORD_GAP,) * (WORD_GAP in self.topologies)
        return distinct(self._string(tokens + ending) for tokens in pronunciations)

    def _string(self, tokens: Phonemes) -> Phonemes:
        if self.letters and tokens[0] == SPELLED:
            return self.letters.of(tokens[1:])
        return _with_blanks(tokens)

    def hear(self, samples: np.ndarray) -> tuple[np.ndarray, tuple[()]]:
        return self.log_probabilities(self.scorer.score(samples), "the scorer's output"), ()

    def log_probabilities(self, scores: np.ndarray, name: str) -> np.ndarray:
        """Normalise frames by tokens of log probabilities, logits or probabilities."""
        scores = checked_scores(scores, name)
        if scores.min() >= 0 and np.allclose(scores.sum(axis=1), 1, atol=0.01):
            with np.errstate(divide="ignore"):
                scores = np.log(scores)
        try:
            scores = self.columns.arranged(scores)
        except ValueError as cause:
            raise ModelError(f"{name} {cause}") from None
        scores = np.maximum(scores - scores.max(axis=1, keepdims=True), _IMPOSSIBLE)
        return scores - np.log(np.exp(scores).sum(axis=1, keepdims=True))

    @cached_property
    def columns(self) -> Columns:
        return Columns(self.scorer.tokens, isinstance(self.scorer, TransformersScorer))

    @cached_property
    def closing(self) -> np.ndarray:  # type: ignore[override]
        """A frame in which a phrase's last word may have its gap token, if the scores lack it."""
        row = np.full((int(WORD_GAP in self.topologies), self.columns.width), _IMPOSSIBLE)
        row[:, self.pause_columns] = 0
        return row


def ctc_model(scorer: CtcScorer, language: str | None = None) -> CtcModel:
    """Return the model that a scorer's tokens make."""
    tokens, step = scorer.tokens, scorer.frame_seconds
    try:
        check_tokens(tokens)
    except ValueError as cause:
        raise ModelError(f"{getattr(scorer, 'file', None) or 'the tokens'}: {cause}") from None
    if not _SHORTEST_FRAME <= step <= _LONGEST_FRAME:
        raise ModelError(
            f"a frame must last {_SHORTEST_FRAME} to {_LONGEST_FRAME} seconds, not {step}"
        )
    sign, blank = word_marks(tokens), Columns(tokens).blank
    gaps = [tokens.index(gap) for gap in GAP_TOKENS if gap in tokens and not sign][:1]
    spelling = (n for n, t in enumerate(tokens) if n not in (blank, *gaps) and not is_reserved(t))
    said = {as_sentencepiece(tokens[column], sign): column for column in spelling}
    stops = [n for token, n in said.items() if sign and token.lstrip(WORD_START) in _PUNCTUATION]
    if sum(token.upper() in cmu.PHONEMES and len(token) > 1 for token in said) > len(said) / 3:
        said = {token.upper(): column for token, column in said.items()}  # ARPAbet in lower case
    topologies = {token: _token(column, blank) for token, column in said.items()}
    topologies[BLANK] = one_state(blank, loops=False)
    for gap in gaps:
        topologies[WORD_GAP] = _gap(gap, blank, min(round(_LONGEST_GAP / step), _MOST_GAP_BLANKS))
    are_pieces = max(map(len, said)) > 1 and not _are_phonemes(said, "en")
    letters = Letters(said) if are_pieces else None
    topologies |= letters.topologies if letters else {}
    judging = (_PIECES_CALIBRATION, 0) if sign else (CALIBRATION, _MOST_STRAY_LETTERS)
    return CtcModel(
        scorer, topologies, [blank, *gaps, *stops], language, TUNING, *judging, None, letters
    )


def _are_phonemes(tokens: Collection[str], language: str | None) -> bool:
    """Tell whether tokens are those of the language's shipped dictionary."""
    known = OWN_PHONEMES.get(language, ())
    own = [token for token in tokens if token in known]
    return len(own) >= _OWN_PHONEMES * len(tokens) and any(len(token) > 1 for token in own)


def _token(column: int, blank: int) -> Topology:
    steps = [[0, 1, 0, 0], [0, 1, 1, 1], [0, 0, _TIE_BREAK, 1], [0, 0, 0, 0]]
    return Topology([column, blank], np.array(steps))


def _gap(column: int, blank: int, most_blanks: int) -> Topology:
    """Only so many blanks may follow, and a longer silence is left to the pause model."""
    steps = _TIE_BREAK * np.eye(most_blanks + 3, k=1)
    steps[0, 1] = steps[1, 1] = steps[1:-1, -1] = 1
    return Topology([column, *[blank] * most_blanks], steps)


def _with_blanks(tokens: Phonemes) -> Phonemes:
    runs = (list(run) for _, run in itertools.groupby(tokens))
    return tuple(unit for run in runs for unit in [run[0], *[BLANK, run[0]] * (len(run) - 1)])
