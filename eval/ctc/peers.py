"""Greedy decoding and flashlight-text's lexicon decoder. Each turns scores into a text."""

import itertools
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
from flashlight.lib.text import decoder as flashlight
from flashlight.lib.text.decoder.kenlm import KenLM
from flashlight.lib.text.dictionary import Dictionary

BLANK, GAP = 0, "|"


class Settings(NamedTuple):
    """The beam's size and threshold are by default those of torchaudio's `ctc_decoder`."""

    lm_weight: float
    word_score: float
    beam_size: int = 50
    beam_threshold: float = 50


def greedy(scores: np.ndarray, tokens: Sequence[str]) -> str:
    best = (column for column, _ in itertools.groupby(scores.argmax(axis=1).tolist()))
    letters = "".join(tokens[column] for column in best if column != BLANK)
    return " ".join(letters.lower().replace(GAP, " ").split())


class LexiconDecoder:
    """Finds a string of the given words, under an ARPA model if there is one."""

    def __init__(
        self, words: Iterable[str], tokens: Sequence[str], arpa: Path | None, settings: Settings
    ) -> None:
        self._words, gap = [*sorted(set(words)), "<unk>"], tokens.index(GAP)
        self._lm = KenLM(str(arpa), Dictionary(self._words)) if arpa else flashlight.ZeroLM()
        trie, start = flashlight.Trie(len(tokens), gap), self._lm.start(False)
        for number, word in enumerate(self._words[:-1]):
            spelling = [tokens.index(letter) for letter in word.upper() + GAP]
            trie.insert(spelling, number, self._lm.score(start, number)[1])
        trie.smear(flashlight.SmearingMode.MAX)
        options = flashlight.LexiconDecoderOptions(
            **settings._asdict(),
            beam_size_token=len(tokens),
            unk_score=-np.inf,
            sil_score=0,
            log_add=False,
            criterion_type=flashlight.CriterionType.CTC,
        )
        self._decoder = flashlight.LexiconDecoder(
            options, trie, self._lm, gap, BLANK, len(self._words) - 1, [], False
        )

    def __call__(self, scores: np.ndarray) -> str:
        rows = np.ascontiguousarray(scores, np.float32)
        best = self._decoder.decode(rows.ctypes.data, *rows.shape)[0]
        return " ".join(self._words[number] for number in best.words if number >= 0)
