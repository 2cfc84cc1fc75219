"""What may follow the beginning of a sentence."""

from collections import defaultdict

from recognizer.grammar import Word
from recognizer.grammar.model import GARBAGE
from recognizer.predictor.parser import PAUSE_TEXT, Parse
from recognizer.pronunciation import Lexicon, pronounce_all


def next_phonemes(parse: Parse, lexicon: Lexicon) -> dict[str, list[str]]:
    """Return each phoneme that may come where a text stops, with the words that begin with it."""
    words = (Word(word) for word in parse.expected if word not in (PAUSE_TEXT, GARBAGE))
    beginning = defaultdict(list)
    for word, variants in pronounce_all(words, lexicon, None).items():
        for phoneme in {variant[0] for variant in variants}:
            beginning[phoneme].append(word)
    return dict(sorted(beginning.items()))
