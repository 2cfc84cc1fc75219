"""The pronunciations of a recognizer's words, for its model. Large lists are packed and cached."""

import base64
import itertools
import json
import threading
from array import array
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any
from weakref import WeakKeyDictionary

from recognizer.acoustic.model import Model
from recognizer.grammar import Grammar, Word
from recognizer.grammar.lists import PhraseList
from recognizer.pronunciation import Guess, Lexicon, pronounce_all
from recognizer.pronunciation.packed import Packed
from recognizer.pronunciation.phonemes import Variants
from recognizer.pronunciation.vocabulary import sound_out

MOST_UNPACKED = 5_000  # words of a list, and of the part of one that is pronounced at a time


@dataclass(frozen=True)
class _ListGuesses:
    """The guessed words of a list, by their numbers, and how they sound."""

    listed: PhraseList
    numbers: Sequence[int]
    sounds: Packed
    phonemes: Sequence[str]

    def __len__(self) -> int:
        return len(self.numbers)

    def __iter__(self) -> Iterator[Guess]:
        words = map(self.listed.first_use, self.numbers)
        return map(Guess, words, self.sounds.unpacked(self.phonemes))


class Guesses(Sequence[Guess]):
    """The words that no dictionary has. Those of large lists become objects as they are read."""

    def __init__(self) -> None:
        self.parts: list[list[Guess] | _ListGuesses] = []

    def __len__(self) -> int:
        return sum(map(len, self.parts))

    def __iter__(self) -> Iterator[Guess]:
        return itertools.chain.from_iterable(self.parts)

    def __getitem__(self, index: Any) -> Any:
        wanted = range(len(self))[index]
        last = max(wanted, default=-1) if isinstance(wanted, range) else wanted
        first = list(itertools.islice(self, last + 1))
        return [first[at] for at in wanted] if isinstance(wanted, range) else first[wanted]

    def __eq__(self, other: object) -> bool:
        return isinstance(other, list | Guesses) and list(self) == list(other)

    def __repr__(self) -> str:
        return repr(list(self))


class Pronouncer:
    """Pronounces each word once: into `words`, or into `lists`. Threads may share one."""

    def __init__(self, lexicon: Lexicon, model: Model) -> None:
        self._lexicon, self._model = lexicon, model
        self.words: dict[str, Variants] = {}
        self.lists: WeakKeyDictionary[PhraseList, Packed] = WeakKeyDictionary()
        self.guesses = Guesses()
        self._lock = threading.Lock()

    def add(self, used: Grammar) -> None:
        """Pronounce all words of a trimmed grammar, or report all that can't be said."""
        with self._lock:
            large = [each for each in used.lists() if len(each.numbers) > MOST_UNPACKED]
            if not all(each in self.lists or self._add_list(each) for each in large):
                self._add_words(used.words())  # which raises
            small = (each.words() for each in used.lists() if each not in large)
            self._add_words(itertools.chain(used.words(listed=False), *small))

    def _add_words(self, words: Iterable[Word]) -> None:
        new, model = [word for word in words if word.text not in self.words], self._model
        guesses: list[Guess] = []
        found = pronounce_all(new, self._lexicon, model.topologies, on_guess=guesses.append)
        self.words |= {word: model.variants(each) for word, each in found.items()}
        if guesses:
            self.guesses.parts.append(guesses)

    def _add_list(self, listed: PhraseList) -> bool:
        """Return False if a word can't be said."""
        from recognizer.runtime.cache import Compiled

        model, sources = self._model, (self._lexicon.identity(), "\n".join(listed.vocabulary))
        entry = Compiled("list", model.identity(), str(listed.is_word_list), *sources)
        numbers, said, guessed = array("i"), Packed.of([], {}), Packed.of([], {})
        arrays = numbers, *said, *guessed
        if text := entry.load():
            for each, content in zip(arrays, json.loads(text), strict=True):
                each.frombytes(base64.b64decode(content))
        else:
            for first in range(0, len(listed.vocabulary), MOST_UNPACKED):
                texts = listed.vocabulary[first : first + MOST_UNPACKED]
                words = [Word(text, None, listed.is_word_list) for text in texts]
                sounds = sound_out(words, self._lexicon, model.topologies)
                if sounds.unspeakable:
                    return False
                said.extend((model.variants(sounds.usable[text]) for text in texts), model.unit_of)
                numbers.extend(listed.numbers[guess.word.text] for guess in sounds.guesses)
                guessed.extend((guess.phonemes for guess in sounds.guesses), model.unit_of)
            # A Japanese word with no reading may get one once Open JTalk is installed.
            if model.language != "ja" or all(said.counts):
                entry.store(json.dumps([base64.b64encode(each).decode() for each in arrays]))
        self.lists[listed] = said
        if numbers:
            self.guesses.parts.append(_ListGuesses(listed, numbers, guessed, model.phonemes))
        return True
