"""A grammar compiled for one model: its LR table and its pronunciation trees."""

import functools
import threading
from collections.abc import Mapping, Sequence
from itertools import islice
from types import MappingProxyType

from recognizer.acoustic.model import Model
from recognizer.grammar import Grammar
from recognizer.grammar.model import TEXT
from recognizer.grammar.word_list import WordList
from recognizer.predictor.derivations import Derivations
from recognizer.predictor.productions import Productions, WordClass
from recognizer.predictor.roles import GARBAGE, INTERRUPTION, PAUSE, TURN_END, Role
from recognizer.predictor.states import ParserStates
from recognizer.predictor.trees import Entry, Trees
from recognizer.pronunciation import Phonemes
from recognizer.pronunciation.phonemes import Packed
from recognizer.search.pauses import filled_pauses
from recognizer.text.parser import TextParser

_BREAKS = [
    Entry("", (INTERRUPTION,), role=Role.INTERRUPTION),
    Entry("", (PAUSE,), role=Role.ABANDONING),
    Entry("", (TURN_END,), role=Role.TURN_END),
    Entry("", (GARBAGE,), role=Role.OTHER_SPEECH),
    Entry("", (GARBAGE,), role=Role.OTHER_TALK),
]
# Free text lasts for at least the frames of a short word.
_WILDCARDS: dict[str, Sequence[Phonemes]] = {GARBAGE: [(GARBAGE,)], TEXT: [(GARBAGE,) * 8]}
_OPEN_WORDS = 200  # beyond which a grammar may be one for dictation
_MANY_WORDS = 10_000


class CompiledGrammar:
    """The table and the pronunciation trees, for one grammar weight. Threads may share one.

    A list's words are pronounced by `packed`, if it is there, and all others by `pronunciations`.
    """

    def __init__(
        self,
        grammar: Grammar,
        pronunciations: Mapping[str, Sequence[Phonemes]],
        model: Model,
        packed: Mapping[WordList, Packed] = MappingProxyType({}),
    ) -> None:
        self.grammar, self._pronunciations, self.model = grammar, pronunciations, model
        self.productions = Productions(grammar)
        self.derivations = Derivations(self.productions)
        self.states = ParserStates(self.productions)
        self._lists = {
            word_class: (listed, packed.get(listed) or self._pack(listed))
            for word_class, (_, listed, _) in self.productions.lists.items()
        }
        self.is_open = any(islice(self.productions.words(), _OPEN_WORDS, None))
        self.is_large = any(islice(self.productions.words(), _MANY_WORDS, None))
        self.has_text = bool(self.productions.classes_of(TEXT))
        self._trees: dict[tuple[Entry, ...], Trees] = {}
        self._lock = threading.Lock()

    @functools.cached_property
    def parser(self) -> TextParser:
        return TextParser(self.grammar)

    def trees(self, asides: tuple[Entry, ...]) -> Trees:
        """Return the grammar's trees, with those of some asides."""
        with self._lock:
            if asides not in self._trees:
                self._trees[asides] = self.trees_of(self.productions.classes, asides, self._lists)
            return self._trees[asides]

    def trees_of(
        self,
        classes: Sequence[WordClass],
        asides: Sequence[Entry] = (),
        lists: Mapping[int, tuple[WordList, Packed]] = MappingProxyType({}),
    ) -> Trees:
        """Return trees for some classes of the grammar's words, and what may stand between them."""
        sounds = {word: self._variants(word) for members in classes for word, _ in members}
        model, pause = self.model, Entry("", (PAUSE,), role=Role.GAP)
        fillers = (Entry("", each, role=Role.FILLER) for each in filled_pauses(model))
        others = [pause, *fillers, *_BREAKS, *asides]
        return Trees.build(classes, sounds, others, model.unit_of, lists, model.hmms.pieces)

    def _variants(self, word: str) -> Sequence[Phonemes]:
        if (sounds := _WILDCARDS.get(word, self._pronunciations.get(word))) is not None:
            return sounds
        listed, packed = next(each for each in self._lists.values() if word in each[0].numbers)
        return next(packed.unpacked(self.model.phonemes, listed.numbers[word]))

    def _pack(self, listed: WordList) -> Packed:
        return Packed.of(map(self._pronunciations.__getitem__, listed.numbers), self.model.unit_of)
