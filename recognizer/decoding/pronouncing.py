"""The pronunciations of a recognizer's words, for its model. Large lists are packed and cached."""

import itertools
import threading
from array import array
from collections.abc import Callable, Collection, Iterator, Sequence
from typing import Any
from weakref import WeakKeyDictionary, WeakValueDictionary

import msgspec

from recognizer.acoustic.model import Model
from recognizer.grammar import Grammar, Word
from recognizer.grammar.word_list import WordList
from recognizer.pronunciation import Guess, Lexicon, pronounce_all
from recognizer.pronunciation.neighbours import MOST_LISTED, contexts_in
from recognizer.pronunciation.phonemes import Packed, Variants
from recognizer.pronunciation.vocabulary import Memo, sound_out

MOST_UNPACKED = MOST_LISTED  # words of a list, and of the part of one that is pronounced at a time

# The numbers of a list's guessed words, how all its words sound, and how the guessed ones do.
_Listed = tuple[Sequence[int], Packed, Packed]


class Pronounced(dict[str, Variants]):
    """How the words of one variant of a grammar sound. Those of its large lists are in `lists`."""

    def __init__(self) -> None:
        self.lists: dict[WordList, Packed] = {}
        self.guesses: list[Guess] = []
        self.list_guesses: dict[WordList, tuple[Sequence[int], Packed]] = {}
        self.memo: Memo = {}


class Guesses(Sequence[Guess]):
    """The words that no dictionary has. Those of large lists become objects as they are read."""

    def __init__(self, variants: Callable[[], list[Pronounced]], phonemes: Sequence[str]) -> None:
        self._variants, self._phonemes = variants, phonemes

    def __len__(self) -> int:
        lists, words = self._parts()
        return sum(len(numbers) for numbers, _ in lists.values()) + len(words)

    def __iter__(self) -> Iterator[Guess]:
        lists, words = self._parts()
        for listed, (numbers, sounds) in lists.items():
            yield from map(Guess, map(listed.first_use, numbers), sounds.unpacked(self._phonemes))
        yield from words

    def __getitem__(self, index: Any) -> Any:
        wanted = range(len(self))[index]
        last = max(wanted, default=-1) if isinstance(wanted, range) else wanted
        first = list(itertools.islice(self, last + 1))
        return [first[at] for at in wanted] if isinstance(wanted, range) else first[wanted]

    def __eq__(self, other: object) -> bool:
        return isinstance(other, list | Guesses) and list(self) == list(other)

    def __repr__(self) -> str:
        return repr(list(self))

    def _parts(self) -> tuple[dict[WordList, tuple[Sequence[int], Packed]], Collection[Guess]]:
        variants = self._variants()
        lists = dict(item for each in variants for item in each.list_guesses.items())
        return lists, {guess.word: guess for each in variants for guess in each.guesses}.values()


class Pronouncer:
    """Pronounces a grammar and then its variants, each with what the others have looked up.

    It keeps no variant alive, so one call's words go when their variant does. Threads may share it.
    """

    def __init__(self, lexicon: Lexicon, model: Model) -> None:
        self._lexicon, self._model = lexicon, model
        self._first: Pronounced | None = None
        self._variants: WeakValueDictionary[object, Pronounced] = WeakValueDictionary()
        self._lists: WeakKeyDictionary[WordList, _Listed] = WeakKeyDictionary()
        self._lock = threading.RLock()
        self.guesses = Guesses(self._alive, model.phonemes)

    def pronounce(self, used: Grammar) -> Pronounced:
        """Pronounce all words of a trimmed grammar, or report all that can't be said."""
        said, model = Pronounced(), self._model
        with self._lock:
            large = [each for each in used.lists() if len(each.numbers) > MOST_UNPACKED]
            for each in large:
                if not (found := self._lists.get(each) or self._pronounce_list(each)):
                    pronounce_all(used.words(), self._lexicon, model.topologies)  # which raises
                    continue
                numbers, said.lists[each], guessed = self._lists[each] = found
                said.list_guesses[each] = numbers, guessed
            small = (each.words() for each in used.lists() if each not in large)
            sounds = pronounce_all(
                itertools.chain(used.words(listed=False), *small),
                self._lexicon,
                model.topologies,
                on_guess=said.guesses.append,
                contexts=contexts_in(used, self._lexicon),
                memos=[said.memo, *(each.memo for each in self._alive())],
            )
            said.update((word, model.variants(each)) for word, each in sounds.items())
            self._variants[object()] = said
            self._first = said if self._first is None else self._first
        return said

    def _alive(self) -> list[Pronounced]:
        with self._lock:
            return list(self._variants.values())

    def _pronounce_list(self, listed: WordList) -> _Listed | None:
        """Return None if a word can't be said. Only a list from a rule file goes to the cache."""
        from recognizer.runtime.cache import Compiled

        model, sources = self._model, (self._lexicon.identity(), "\n".join(listed.vocabulary))
        entry = Compiled("sounds", model.identity(), str(listed.is_word_list), *sources)
        numbers, said, guessed = array("i"), Packed.of([], {}), Packed.of([], {})
        arrays = numbers, *said, *guessed
        if stored := entry.load():
            for each, content in zip(arrays, msgspec.msgpack.decode(stored), strict=True):
                each.frombytes(content)
        else:
            # The readings that a Japanese word keeps depend on the other words.
            step = len(listed.vocabulary) if model.language == "ja" else MOST_UNPACKED
            for first in range(0, len(listed.vocabulary), step):
                texts = listed.vocabulary[first : first + step]
                words = [Word(text, None, listed.is_word_list) for text in texts]
                sounds = sound_out(words, self._lexicon, model.topologies)
                if sounds.unspeakable:
                    return None
                own = Packed.of((model.variants(sounds.usable[t]) for t in texts), model.unit_of)
                guesses = Packed.of((guess.phonemes for guess in sounds.guesses), model.unit_of)
                numbers.extend(listed.numbers[guess.word.text] for guess in sounds.guesses)
                for each, more in zip((*said, *guessed), (*own, *guesses), strict=True):
                    each.extend(more)
            # A Japanese word with no reading may get one once Open JTalk is installed.
            is_final = model.language != "ja" or all(said.counts)
            if is_final and any(run.position for run in listed.runs):
                entry.store(msgspec.msgpack.encode(list(map(bytes, arrays))))
        return numbers, said, guessed
