import itertools
import math
import random
from collections import Counter

import numpy as np
import pytest

from eval.guesser import __main__ as guesser
from eval.guesser.alignment import align
from eval.guesser.smoothing import estimate, save_model
from recognizer.pronunciation import cmu
from recognizer.pronunciation.english import GUESSER
from recognizer.pronunciation.graphones import COST_UNIT, load_model

DISCOUNT = 0.75
RANDOM = random.Random(0)
SEQUENCES = [RANDOM.choices([1, 2, 3], [6, 3, 1], k=RANDOM.randint(1, 5)) for _ in range(40)]
HISTORIES = [h for length in range(4) for h in itertools.product([1, 2, 3], repeat=length)]


def costs_after(ngrams, history):
    state = ngrams.start()
    for token in history:
        state = ngrams.extend(state, range(token, token + 1))[1][0]
    return ngrams.extend(state, range(4))[0][0] * COST_UNIT


def kneser_ney(history, token, order):
    """The textbook's recursion, with 0 for the end of a sequence."""
    texts = [("start", *sequence, 0) for sequence in SEQUENCES]
    grams = [text[at : at + n] for text in texts for n in (2, 3) for at in range(len(text) - n + 1)]
    if len(history) == order - 1 or history[:1] == ("start",):
        counts = Counter(gram[-1] for gram in grams if gram[:-1] == history)
    else:
        counts = Counter(gram[-1] for gram in set(grams) if gram[1:-1] == history)
    lower = kneser_ney(history[1:], token, order) if history else 1 / 4
    if not counts:
        return lower
    return (max(counts[token] - DISCOUNT, 0) + DISCOUNT * len(counts) * lower) / counts.total()


def test_smoothing_agrees_with_the_textbook():
    ngrams = estimate(SEQUENCES, 3, [DISCOUNT], -math.inf)
    for history in HISTORIES:
        expected = [-math.log(kneser_ney(("start", *history)[-2:], token, 3)) for token in range(4)]
        assert costs_after(ngrams, history) == pytest.approx(expected, abs=1.5 * COST_UNIT)


def test_a_pruned_model_is_smaller_and_still_sums_to_one():
    full, pruned = (estimate(SEQUENCES, 4, [DISCOUNT], gain) for gain in (-math.inf, 1.0))
    assert len(pruned.keys) < len(full.keys) / 2
    for history in HISTORIES:
        assert np.exp(-costs_after(pruned, history)).sum() == pytest.approx(1, abs=COST_UNIT)


def test_planted_spelling_rules_are_learned_and_saved(tmp_path):
    sounds = {"a": "AA", "o": "OW", "x": "K S", "sh": "SH", "s": "S", "t": "T", "e": ""}
    choose = random.Random(1)
    spellings = [["a", *choose.choices(list(sounds), k=5)] for _ in range(550)]
    words = {"".join(s): tuple(" ".join(map(sounds.get, s)).split()) for s in spellings}
    entries = list(words.items())
    save_model(guesser.fit(align(entries[50:])), tmp_path / "model")
    model = load_model(tmp_path / "model")
    guesses = model.pronounce([*words, "az"])
    assert [(word, guesses[word][0]) for word, _ in entries[:50]] == entries[:50]
    assert guesses["az"] == ()


def test_the_shipped_guesser_on_held_out_words():
    model = load_model(GUESSER)
    words = random.Random(0).sample(list(dict(guesser.entries(guesser.Part.TEST))), 500)
    guesses = model.pronounce(words)
    assert sum(guesses[word][0] in cmu.look_up(word) for word in words) >= 0.65 * 500
    assert all(model.pronounce([word]) == {word: guesses[word]} for word in words[:50])
