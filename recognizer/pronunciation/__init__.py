"""From written words to phonemes: dictionaries, English, kana, romaji and guesses."""

from recognizer.pronunciation.japanese import to_romaji
from recognizer.pronunciation.lexicon import Lexicon
from recognizer.pronunciation.phonemes import Phonemes, heard
from recognizer.pronunciation.vocabulary import Guess, language_of, pronounce_all

__all__ = ["Guess", "Lexicon", "Phonemes", "heard", "language_of", "pronounce_all", "to_romaji"]
