"""The fuzzy matcher that stands beside Whisper, against enumeration."""

import itertools
import random

import pytest
from kaldialign import edit_distance

from recognizer import Recognizer

pytest.importorskip("pocketsphinx", reason="it needs the extra `recipes`")

from eval.spontaneous.peers import automaton_of, letters_of, nearest

GRAMMAR = "#JSGF V1.0 UTF-8 en;\ngrammar g;\npublic <s> = (no | on) [one] (note | ten);"
SENTENCES = list(itertools.product(["no", "on"], ["", "one"], ["note", "ten"]))


def test_the_nearest_sentence_is_that_of_enumeration():
    automaton, draw = automaton_of(Recognizer(GRAMMAR, "en-gmm")), random.Random(0)
    for _ in range(200):
        letters = "".join(draw.choices("note", k=draw.randrange(1, 11)))
        errors = {s: edit_distance(s, letters)["total"] for s in map("".join, SENTENCES)}
        least = min(errors.values())
        found, words = nearest(automaton, letters, least)
        assert found == errors["".join(words)] == least
        assert nearest(automaton, letters, least - 1) is None


def test_numerals_are_spelled_out():
    assert letters_of("A 12-oz. latte, I'd say.") == "atwelveouncelatteidsay"
