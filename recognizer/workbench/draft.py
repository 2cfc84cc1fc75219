"""A grammar as far as it can be read, with the faults of its files and of how its words sound."""

from collections.abc import Collection, Iterable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

from recognizer.grammar import Fault, Position, Severity, trim
from recognizer.grammar.faults import Edit, Faults
from recognizer.grammar.files import is_shipped, read_documents
from recognizer.grammar.loading import Starts, draft_grammar
from recognizer.grammar.model import GARBAGE, WILDCARDS
from recognizer.grammar.printers import PRINTERS
from recognizer.pronunciation import Guess, Lexicon
from recognizer.pronunciation.kanji import KANJI
from recognizer.pronunciation.lexicon import OWN_PHONEMES
from recognizer.pronunciation.neighbours import contexts_in
from recognizer.pronunciation.vocabulary import lexicon_of, sound_out
from recognizer.workbench.homophones import Homophones, HomophoneSearch, places_of

if TYPE_CHECKING:
    from recognizer.acoustic.model import Model

_NAMING_A_LEXICON = {"abnf": "lexicon <FILE>;", "xml": '<lexicon uri="FILE"/>'}


class Draft:
    """`grammar` is the part that the starts lead to, or `whole` if errors leave that in doubt.

    `found` has the faults that the author can act on, and `readings` the notes on kanji. A word's
    fault points at its first use, in the author's own files if it has one there.
    """

    def __init__(
        self,
        source: str | Path,
        start: Starts = None,
        lexicons: Sequence[Path] = (),
        model: "Model | None" = None,
    ) -> None:
        self.faults = Faults()
        self.documents = read_documents(source, self.faults)
        self.whole = draft_grammar(self.documents, start, self.faults)
        self.is_loaded = not self.faults.has_errors()
        self.grammar = grammar = trim(self.whole) if self.is_loaded else self.whole
        self._shipped = set(filter(is_shipped, grammar.files))
        self._notations = {document.path: document.notation for document in self.documents}
        self.readings: list[Fault] = []
        if model:
            lexicon = model.lexicon([*grammar.lexicons, *lexicons], grammar.pronunciations)
        else:
            lexicon = lexicon_of(grammar, lexicons)
        self._pronounce(lexicon, model.topologies if model else OWN_PHONEMES.get(lexicon.language))
        self.found = self._actionable(self.faults.in_order())
        self.readings = self._actionable(self.readings)

    def same_sounds(self, steps: int) -> tuple[list[Fault], bool]:
        """Return the warnings about homophones, and whether the search was exhaustive."""
        search = HomophoneSearch(self.grammar, self.pronunciations, steps)
        found = search.run()
        warnings = map(self._same_sound, found, places_of(self.grammar, found))
        return self._actionable(warnings), search.complete

    def _pronounce(self, lexicon: Lexicon, phonemes: Collection[str] | None) -> None:
        """Find the `pronunciations` of the words that have any in the model's `phonemes`."""
        # A rule has the position of its first definition, so one that extends a library is own.
        rules = sorted(self.grammar.rules.values(), key=lambda r: self._is_shipped(r.position))
        words = replace(self.grammar, rules={rule.name: rule for rule in rules}).words()
        places = {word.text: word.position for word in words if word.position}
        sounds = sound_out(words, lexicon, phonemes, contexts_in(self.grammar, lexicon))
        # For the measures that count phonemes, any speech is one phoneme of its own.
        self.pronunciations = dict.fromkeys(WILDCARDS, ((GARBAGE,),)) | sounds.usable
        for word, message, advice in sounds.unspeakable:
            self.faults.error(places[word.text], message, advice[0].lower() + advice[1:])
        for guess in sounds.guesses:
            self._report_guess(guess, places[guess.word.text])
        for text, variants in sounds.dropped.items():
            for variant in variants:
                unknown = next(p for p in variant if p not in (phonemes or ()))
                message = f"'{text}' is never heard as {' '.join(variant)}: there is no '{unknown}'"
                fix = f"mend that entry in {lexicon.origin(text, unknown)}"
                self.faults.warn(places[text], message, fix)

    def _report_guess(self, guess: Guess, at: Position) -> None:
        text, edit, fix = guess.word.text, None, guess.fix
        if guess.phonemes and (printer := PRINTERS.get(self._notations[at.file])):
            lines = self.faults.lines(at.file)
            entry = printer.declaration("pronounce", [text, *guess.phonemes[0]])
            edit = Edit(Position(at.file, len(lines), len(lines[-1]) + 1), "", f"\n{entry}")
            fix = f"to override it, add the line {entry} or put the word in a --lexicon file"
        elif guess.phonemes and (form := _NAMING_A_LEXICON.get(self._notations[at.file])):
            fix = f"{fix}, which {form} may name"
        if guess.phonemes and KANJI.search(text):
            message = f"'{text}' is read as {' or '.join(map(' '.join, guess.phonemes))}"
            self.readings.append(Fault(Severity.NOTE, at, message, fix, self.faults.line(at), edit))
        else:
            self.faults.warn(at, guess.message, fix, edit)

    def _same_sound(self, homophones: Homophones, places: list[Position]) -> Fault:
        """Return the warning about two runs of words, where the author's later one begins."""
        first, second = " ".join(homophones.first), " ".join(homophones.second)
        place = f'after "{" ".join(homophones.before)}"' if homophones.before else "at the start"
        later = max(places, key=lambda at: (not self._is_shipped(at), at.file, at.line, at.column))
        message = f'"{first}" and "{second}" sound the same {place}'
        fix = "keep one of them, or give them the same slots, or a weight to the likelier"
        return Fault(Severity.WARNING, later, message, fix, self.faults.line(later))

    def _is_shipped(self, place: Position | None) -> bool:
        return place is not None and place.file in self._shipped

    def _actionable(self, faults: Iterable[Fault]) -> list[Fault]:
        """Drop the warnings about the shipped grammars that an author's own file uses."""
        others = set() if self.whole.files[0] in self._shipped else self._shipped
        return [f for f in faults if f.severity is Severity.ERROR or f.position.file not in others]
