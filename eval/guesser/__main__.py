"""Rebuild the English guesser from the CMU dictionary, and score it on held-out words.

python -m eval.guesser train
python -m eval.guesser score test
"""

import re
import time
import zlib
from collections import Counter
from enum import StrEnum
from pathlib import Path

import kaldialign
import typer

from eval.guesser.alignment import Graphone, align
from eval.guesser.dictionary import cmu_entries
from eval.guesser.smoothing import estimate, save_model
from recognizer.pronunciation import Phonemes, cmu
from recognizer.pronunciation.english import GUESSER
from recognizer.pronunciation.graphones import GraphoneModel, load_model

ORDER = 8
DISCOUNTS = (0.85, 1.4, 1.9)
LEAST_GAIN = 0.5
RARE = 3  # a graphone seen no more often comes from an abbreviation or a slip in the dictionary

app = typer.Typer(add_completion=False)


class Part(StrEnum):
    TRAIN = "train"
    DEV = "dev"
    TEST = "test"


def part_of(word: str) -> Part:
    """Hold out one word in twenty for each of dev and test. A possessive goes with its owner."""
    bucket = zlib.crc32(word.removesuffix("'s").encode()) % 20
    return {0: Part.TEST, 1: Part.DEV}.get(bucket, Part.TRAIN)


def entries(part: Part) -> list[tuple[str, Phonemes]]:
    plain = re.compile("[a-z']+")
    every = dict.fromkeys(cmu_entries())
    return [(word, said) for word, said in every if plain.fullmatch(word) and part_of(word) == part]


def fit(words: list[list[Graphone]]) -> GraphoneModel:
    counts = Counter(graphone for word in words for graphone in word)
    graphones = sorted(graphone for graphone, count in counts.items() if count > RARE)
    tokens = {graphone: token for token, graphone in enumerate(graphones, 1)}
    regular = (word for word in words if all(graphone in tokens for graphone in word))
    sequences = [[tokens[graphone] for graphone in reversed(word)] for word in regular]
    return GraphoneModel(graphones, estimate(sequences, ORDER, DISCOUNTS, LEAST_GAIN))


@app.command()
def train(out: Path = GUESSER) -> None:
    model = fit(align(entries(Part.TRAIN)))
    save_model(model, out)
    print(f"{out}: {len(model.graphones)} graphones, {len(model.ngrams.keys):,} n-grams")


@app.command()
def score(part: Part, guesser: Path = GUESSER) -> None:
    """Count a guess as right if the dictionary has it as a variant, stress aside."""
    model = load_model(guesser)
    references = {word: cmu.look_up(word) for word, _ in entries(part)}
    started = time.process_time()
    guesses = model.pronounce(references)
    seconds = time.process_time() - started
    first = among = errors = phonemes = 0
    for word, right in references.items():
        best = guesses[word][0] if guesses[word] else ()
        first += best in right
        among += any(guess in right for guess in guesses[word])
        distance, length = min((kaldialign.edit_distance(r, best)["total"], len(r)) for r in right)
        errors += distance
        phonemes += length
    size = len(references)
    print(f"{part} words: {size:,}")
    print(f"first guess right: {first / size:.1%}")
    print(f"some guess right: {among / size:.1%}")
    print(f"guesses a word: {sum(map(len, guesses.values())) / size:.2f}")
    print(f"phoneme error rate: {errors / phonemes:.1%}")
    print(f"CPU time a word: {1000 * seconds / size:.1f} ms")


if __name__ == "__main__":
    app()
