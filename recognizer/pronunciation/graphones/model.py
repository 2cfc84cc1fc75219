"""The model as a whole: its file, and the beam search for a word's likeliest phonemes."""

import json
import math
from collections import defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np
from safetensors import SafetensorError, safe_open
from safetensors.numpy import save

from recognizer.errors import PronunciationError
from recognizer.pronunciation.graphones.alignment import Graphone
from recognizer.pronunciation.graphones.ngrams import BOUNDARY, Ngrams
from recognizer.pronunciation.phonemes import Phonemes

_FORMAT = 1
_ARRAYS = ("keys", "costs", "backoffs")
_BEAM_SIZE = 16
_BEAM_WIDTH = 8.0  # nats


class GraphoneModel:
    """N-grams over a word's graphones, last letter first. Token `i + 1` is `graphones[i]`."""

    def __init__(self, graphones: Sequence[Graphone], ngrams: Ngrams) -> None:
        self.graphones = graphones
        self.ngrams = ngrams
        tokens = defaultdict(list)
        for token, graphone in enumerate(graphones, 1):
            tokens[graphone.letter].append(token)
        self._tokens = {letter: np.array(numbers) for letter, numbers in tokens.items()}

    def pronounce(self, word: str) -> list[tuple[Phonemes, float]]:
        """Return pronunciations and their shares, likeliest first; none for an unknown letter."""
        if not set(word) <= self._tokens.keys():
            return []
        weights: dict[Phonemes, float] = defaultdict(float)
        for path, cost in self._search(word[::-1]):
            if phonemes := tuple(p for t in path[::-1] for p in self.graphones[t - 1].phonemes):
                weights[phonemes] += math.exp(-cost)
        total = sum(weights.values())
        shares = ((phonemes, weight / total) for phonemes, weight in weights.items())
        return sorted(shares, key=lambda item: -item[1])

    def _search(self, letters: str) -> Iterator[tuple[list[int], float]]:
        """Return the best paths of tokens, with costs that count from the best one's."""
        histories, costs, paths = self.ngrams.start(), np.zeros(1), np.zeros((1, 0), int)
        for letter in letters:
            tokens = self._tokens[letter]
            steps, longer = self.ngrams.extend(histories, tokens)
            totals = (costs[:, None] + steps).ravel()
            best = totals.argsort(kind="stable")[:_BEAM_SIZE]
            best = best[totals[best] <= totals[best[0]] + _BEAM_WIDTH]
            sources, choices = np.divmod(best, len(tokens))
            histories, costs = longer[sources, choices], totals[best]
            paths = np.column_stack([paths[sources], tokens[choices]])
        costs = costs + self.ngrams.extend(histories, np.array([BOUNDARY]))[0][:, 0]
        return zip(paths.tolist(), (costs - costs.min()).tolist(), strict=True)


def save_model(model: GraphoneModel, path: Path) -> None:
    header = {"format": _FORMAT, "order": model.ngrams.order, "graphones": model.graphones}
    arrays = {name: getattr(model.ngrams, name) for name in _ARRAYS}
    path.write_bytes(save(arrays, {"guesser": json.dumps(header)}))


def load_model(path: Path) -> GraphoneModel:
    try:
        with safe_open(path, "numpy") as file:
            header = json.loads(file.metadata()["guesser"])
            keys, costs, backoffs = map(file.get_tensor, _ARRAYS)
    except (OSError, SafetensorError) as cause:
        raise PronunciationError(f"{path}: the guesser can't be read ({cause})") from None
    if header["format"] != _FORMAT:
        raise PronunciationError(f"{path}: the format is {header['format']}, not {_FORMAT}")
    graphones = [Graphone(letter, tuple(phonemes)) for letter, phonemes in header["graphones"]]
    ngrams = Ngrams(keys, costs, backoffs, len(graphones) + 1, header["order"])
    return GraphoneModel(graphones, ngrams)
