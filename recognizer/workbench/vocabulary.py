"""The faults in how a grammar's words sound."""

import itertools
import re
from collections.abc import Collection, Sequence

from recognizer.grammar import Fault, Grammar, Position, Severity, Word
from recognizer.grammar.document import Document
from recognizer.grammar.faults import Edit, Faults
from recognizer.grammar.files import is_shipped
from recognizer.grammar.printers import PRINTERS
from recognizer.predictor.homophones import Homophones
from recognizer.predictor.voicing import ANY_SPEECH
from recognizer.pronunciation import Guess, Lexicon, cmu, japanese
from recognizer.pronunciation.vocabulary import sound_out

PHONEMES: dict[str | None, Collection[str]] = {"en": cmu.PHONEMES, "ja": japanese.PHONEMES}

_KANJI = re.compile("[一-鿿]")


class Vocabulary:
    """The words of rule files, with `pronunciations` for those that have any.

    Their faults point at each word's first use, in the author's own files if it has one there.
    `phonemes` are the acoustic model's, if known.
    """

    def __init__(
        self,
        grammar: Grammar,
        documents: Sequence[Document],
        lexicon: Lexicon,
        phonemes: Collection[str] | None,
        faults: Faults,
    ) -> None:
        self._faults, self._notations = faults, {d.path: d.notation for d in documents}
        self._shipped = set(filter(is_shipped, grammar.files))
        words = grammar.words()
        self._places = {word.text: word.position for word in words if word.position}
        if self._shipped:
            self._prefer_own_places(grammar)
        self._ranks = {text: rank for rank, text in enumerate(self._places)}
        self.readings: list[Fault] = []
        sounds = sound_out(words, lexicon, phonemes)
        self.pronunciations = ANY_SPEECH | sounds.usable
        for word, message, advice in sounds.unspeakable:
            faults.error(self._places[word.text], message, advice[0].lower() + advice[1:])
        for guess in sounds.guesses:
            self._report_guess(guess)
        for text, variants in sounds.dropped.items():
            for variant in variants:
                unknown = next(p for p in variant if p not in (phonemes or ()))
                message = f"'{text}' is never heard as {' '.join(variant)}: there is no '{unknown}'"
                fix = f"mend that entry in {lexicon.origin(text, unknown)}"
                faults.warn(self._places[text], message, fix)

    def same_sound(self, homophones: Homophones) -> Fault:
        """Return the warning about two runs of words, at the author's word that is used later."""
        runs = homophones.first, homophones.second
        first, second = (" ".join(run) for run in runs)
        place = f'after "{" ".join(homophones.before)}"' if homophones.before else "at the start"
        later = max(
            (run[0] for run in runs),
            key=lambda text: (self._places[text].file not in self._shipped, self._ranks[text]),
        )
        return self._faults.at(
            Severity.WARNING,
            self._places[later],
            f'"{first}" and "{second}" sound the same {place}',
            "keep one of them, or give them the same slots, or a weight to the likelier",
        )

    def _prefer_own_places(self, grammar: Grammar) -> None:
        listed = (each.words() for each in grammar.lists())
        for word in itertools.chain(grammar.symbols(listed=False), *listed):
            if isinstance(word, Word) and word.position and word.text in self._places:
                first = self._places[word.text]
                if first.file in self._shipped and word.position.file not in self._shipped:
                    self._places[word.text] = word.position

    def _report_guess(self, guess: Guess) -> None:
        text, edit = guess.word.text, None
        place = self._places[text]
        if guess.phonemes and (printer := PRINTERS.get(self._notations[place.file])):
            lines = self._faults.lines(place.file)
            entry = printer.declaration("pronounce", [text, *guess.phonemes[0]])
            edit = Edit(Position(place.file, len(lines), len(lines[-1]) + 1), "", f"\n{entry}")
        if guess.phonemes and _KANJI.search(text):
            message = f"'{text}' is read as {' '.join(guess.phonemes[0])}"
            self.readings.append(self._faults.at(Severity.NOTE, place, message, guess.fix, edit))
        else:
            self._faults.warn(place, guess.message, guess.fix, edit)
