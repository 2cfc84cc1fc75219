"""All the sources of pronunciations for one language, in their order of precedence.

For a CTC model, a word is its tokens: letters, word pieces, or a dictionary's phonemes.
"""

import functools
import re
import unicodedata
from collections.abc import Collection, Iterable, Sequence
from pathlib import Path
from types import MappingProxyType

from recognizer.errors import PronunciationError
from recognizer.grammar.orthography import JAPANESE, TO_HIRAGANA
from recognizer.pronunciation import cmu, english, espeak, ipa, japanese, kanji
from recognizer.pronunciation.dictionary import NO_ENTRIES, Entries, Entry, read_dictionary
from recognizer.pronunciation.kanji import Contexts
from recognizer.pronunciation.phonemes import (
    MAX_VARIANTS,
    WORD_GAP,
    Phonemes,
    Variants,
    concatenate,
    distinct,
)
from recognizer.pronunciation.spoken import spoken_forms
from recognizer.runtime.text import fold, is_silent

MAX_WORD_LENGTH = 200
MAX_ENTRY_LENGTH = 1_000
NOWHERE: Contexts = MappingProxyType({})

# The languages with models and pronunciations of their own. Any other is said in IPA.
OWN_PHONEMES: dict[str | None, Collection[str]] = {"en": cmu.PHONEMES, "ja": japanese.PHONEMES}

_TRADE_MARKS = str.maketrans("", "", "™℠")  # folding would make letters of them
_OWN_SOURCES: dict[str | None, str] = {"en": "the CMU dictionary", "ja": "its spelling"}

WORD_START = "▁"  # with which SentencePiece begins a word's first piece, or ends its last
SPELLED = "[letter]"  # before the word pieces of a spelling, which stand for its every division

_PHONETIC = re.compile("[\u0250-\u02af]")


class Lexicon:
    """Pronounces words by the first source that has them.

    The sources are `files`, later before earlier, then a rule file's `entries`, then the language's
    own: the CMU dictionary for English, kana and romaji for Japanese, and none for any other.
    """

    def __init__(
        self, language: str | None, files: Sequence[Path] = (), entries: Entries = NO_ENTRIES
    ) -> None:
        self.language = re.split("[-_]", language.lower())[0] if language else None
        self._entries = {
            fold(word): [Entry(tuple(fields), "the rule file") for fields in written if fields]
            for word, written in entries.items()
        }
        for path in files:
            self._entries |= read_dictionary(path, self.language)

    def pronounce(self, word: str) -> Variants:
        """Return a word's variants, likeliest first, or none if it is unknown."""
        folded = fold(word)
        if entries := self._entries.get(folded):
            return distinct(variant for entry in entries for variant in self._interpret(entry))
        if len(word) > MAX_WORD_LENGTH:
            return ()
        if (unmarked := word.translate(_TRADE_MARKS)) != word:
            return self.pronounce(unmarked)
        if " " in word and any(map(is_silent, word.split())):
            return concatenate(((),) * is_silent(p) + self.pronounce(p) for p in word.split())
        if self.language == "en":
            return english.pronounce(folded, self.pronounce)
        if self.language == "ja":
            return japanese.pronounce(word)
        return ()

    def look_up(self, words: Iterable[str]) -> dict[str, Variants]:
        """Return each word's variants, from every source that counts as no guess."""
        return {word: self.pronounce(word) for word in words}

    def guess(self, word: str) -> Variants:
        """Return guesses at a word that `pronounce` doesn't know, or none if none is possible."""
        return self.guess_all([word]).get(word, ())

    def guess_all(self, words: Iterable[str], contexts: Contexts = NOWHERE) -> dict[str, Variants]:
        """Guess at many words, which is quicker than one by one. Some may be left out."""
        plain = {w: w.translate(_TRADE_MARKS) for w in words if len(w) <= MAX_WORD_LENGTH}
        if self.language == "en":
            guesses = english.guess(plain.values(), self.pronounce)
            return {word: guesses[text] for word, text in plain.items()}
        if self.language != "ja":
            return {}
        return {w: kanji.guess(text, contexts.get(w, ())) for w, text in plain.items()}

    def divide(self, text: str) -> list[str]:
        """Return the words of Japanese that has no spaces. Without the extra it stays whole."""
        is_japanese = self.language == "ja" and re.search(JAPANESE, text)
        return kanji.divide(text, self.lists) if is_japanese else [text]

    def lists(self, word: str) -> bool:
        return fold(word) in self._entries

    def identity(self) -> str:
        """Return a text that differs between any two lexicons that pronounce differently."""
        fields = {word: [e.fields for e in entries] for word, entries in self._entries.items()}
        return repr((self.language, fields))

    def origin(self, word: str, phoneme: str) -> str:
        """Say which source put a phoneme into a word, or into one of a compound's parts."""
        plain = fold(word.translate(_TRADE_MARKS))
        for key in (fold(word), plain, *plain.split(), *re.split(r"[\W_]+", plain)):
            for entry in self._entries.get(key, ()):
                if any(phoneme in variant for variant in self._interpret(entry)):
                    return entry.origin
        return (
            _OWN_SOURCES.get(self.language, "a dictionary") if self.pronounce(word) else "a guess"
        )

    def _interpret(self, entry: Entry) -> Variants:
        if sum(map(len, entry.fields)) > MAX_ENTRY_LENGTH:
            raise PronunciationError(
                f"{entry.origin}: the pronunciation '{' '.join(entry.fields)[:20]}...' "
                f"is over the limit of {MAX_ENTRY_LENGTH:,} characters"
            )
        if self.language not in OWN_PHONEMES:
            return (entry.fields,)
        if ipa.is_meant(written := " ".join(entry.fields)):
            return ipa.in_phonemes(written, str(self.language)) or (entry.fields,)
        # HTK dictionaries end words with a short pause, which the search supplies by itself.
        fields = entry.fields[:-1] if entry.fields[1:][-1:] == ("sp",) else entry.fields
        if self.language == "en":
            return (cmu.plain_arpabet(fields),)
        is_reading = not japanese.PHONEMES.issuperset(fields)
        return (japanese.read(" ".join(fields)) if is_reading else ()) or (fields,)


class IpaLexicon(Lexicon):
    """For a language with no model of its own. All that no dictionary has comes from eSpeak NG."""

    def guess(self, word: str) -> Variants:
        return _guessed(word, self.language)

    def look_up(self, words: Iterable[str]) -> dict[str, Variants]:
        listed = super().look_up(words)
        unknown = (word for word in listed if not listed[word] and len(word) <= MAX_WORD_LENGTH)
        plain = {word: word.translate(_TRADE_MARKS) for word in unknown}
        found = espeak.pronounce(plain.values(), str(self.language))
        return listed | {word: found[text] for word, text in plain.items()}

    def identity(self) -> str:
        return repr((espeak.voices(str(self.language)), super().identity()))

    def _interpret(self, entry: Entry) -> Variants:
        [fields] = super()._interpret(entry)
        return ipa.read(" ".join(fields)) or (fields,)


@functools.lru_cache(4096)
def _guessed(word: str, language: str) -> Variants:
    """Each run of eSpeak NG takes as long as some ten words do."""
    return IpaLexicon(language).look_up([word])[word]


class Speller(Lexicon):
    """Spells any word. A dictionary's entries, in tokens or as respellings, come first.

    Where the tokens are phonetic signs, a spelling is only a guess.
    """

    def __init__(
        self,
        tokens: Collection[str],
        language: str | None,
        files: Sequence[Path] = (),
        entries: Entries = NO_ENTRIES,
    ) -> None:
        super().__init__(None, files, entries)
        self.language, self._tokens = language, frozenset(tokens)
        self._longest = max(map(len, tokens))
        self._start = WORD_START * any(token.startswith(WORD_START) for token in tokens)
        self._end = WORD_START * (not self._start and any(t.endswith(WORD_START) for t in tokens))
        self._is_phonetic = not (self._start or self._end) and any(map(_PHONETIC.search, tokens))
        self._mark = (SPELLED,) * (SPELLED in tokens and not self._is_phonetic)

    def pronounce(self, word: str) -> Variants:
        entries = self._entries.get(fold(word), ())
        listed = [variant for entry in entries for variant in self._interpret(entry)]
        spelled = () if self._is_phonetic else self._spell(word)
        return distinct([*listed, *spelled])

    def guess_all(self, words: Iterable[str], contexts: Contexts = NOWHERE) -> dict[str, Variants]:
        """A word that the tokens can't spell gets its bare letters, for a message to name them."""
        plain = (word for word in words if len(word) <= MAX_WORD_LENGTH)
        return {w: self._spell(w) or (tuple(self._token(c) or c for c in w),) for w in plain}

    def divide(self, text: str) -> list[str]:
        """A text whose kanji the tokens lack stays whole, since it is read without neighbours."""
        return [text] if self._spell(text) and not self._in_any_form(text) else super().divide(text)

    def identity(self) -> str:
        return repr((sorted(self._tokens), super().identity()))

    def origin(self, word: str, phoneme: str) -> str:
        entries = self._entries.get(fold(word), ())
        return next((each.origin for each in entries if phoneme in each.fields), "its spelling")

    def _interpret(self, entry: Entry) -> Variants:
        """An entry that was written for a model of phonemes says nothing about letters."""
        tokens = tuple(map(self._token, entry.fields))
        if all(tokens):
            return (tokens,)
        if cmu.PHONEMES.issuperset(field.rstrip("012") for field in entry.fields):
            return ()
        if self.language == "ja" and japanese.PHONEMES.issuperset(entry.fields):
            return ()
        return (entry.fields,) if self._is_phonetic else self._spell(" ".join(entry.fields))

    def _spell(self, word: str) -> Variants:
        """Spell the word as it is said, in the first of its forms that the tokens allow."""
        if len(word) > MAX_WORD_LENGTH:
            return ()
        written = unicodedata.normalize("NFC", word)
        said = spoken_forms(fold(word), self.language) if self.language else []
        variants = [variant for text in (written, *said) for variant in self._in_any_form(text)]
        if not variants and self.language == "ja":
            reading = kanji.reading(word).replace(" ", "")
            variants += self._divide(reading) or self._divide(reading.translate(TO_HIRAGANA))
        return distinct(variants)[:MAX_VARIANTS]

    def _in_any_form(self, text: str) -> list[Phonemes]:
        bare = english.JOINER.sub(" ", fold(text))
        bare = "".join(c for c in bare if not unicodedata.category(c).startswith("P") or c == "'")
        forms = (text, text.lower()), (bare,), (english.without_accents(bare).replace("'", ""),)
        divided = ([each for form in group for each in self._divide(form)] for group in forms)
        return next(filter(None, divided), [])

    def _divide(self, text: str) -> list[Phonemes]:
        """Return the fewest tokens that make a text, if any do."""
        gap = self._start or self._end or " " * (WORD_GAP in self._tokens)
        text = self._start + gap.join(text.split()) + self._end
        ways: list[list[Phonemes]] = [[self._mark]]
        for end in range(1, len(text) + 1):
            starts = range(max(0, end - self._longest), end)
            pieces = ((start, self._token(text[start:end])) for start in starts)
            longer = [(*way, token) for start, token in pieces if token for way in ways[start]]
            ways.append(sorted(longer, key=len)[:1])
        return ways[-1] if text.strip(WORD_START) else []

    def _token(self, piece: str) -> str:
        """Return the token that a piece stands for, in whichever case the model has it, or ""."""
        forms = (WORD_GAP,) if piece in (" ", "|") else (piece, piece.lower(), piece.upper())
        return next((form for form in forms if form in self._tokens), "")
