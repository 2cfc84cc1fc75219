"""The faults in how a grammar's words sound."""

from collections.abc import Collection, Iterable

from recognizer.grammar import Fault, Severity, Word
from recognizer.grammar.faults import Faults
from recognizer.predictor.homophones import Homophones
from recognizer.predictor.voicing import ANY_SPEECH
from recognizer.pronunciation import Lexicon, cmu, japanese
from recognizer.pronunciation.vocabulary import sound_out

PHONEMES: dict[str | None, Collection[str]] = {"en": cmu.PHONEMES, "ja": japanese.PHONEMES}


class Vocabulary:
    """The words of rule files, with `pronunciations` for those that have any.

    Their faults point at each word's first use. `phonemes` are the acoustic model's, if known.
    """

    def __init__(
        self,
        words: Iterable[Word],
        lexicon: Lexicon,
        phonemes: Collection[str] | None,
        faults: Faults,
    ) -> None:
        self._faults = faults
        self._places = {word.text: word.position for word in words if word.position}
        self._ranks = {text: rank for rank, text in enumerate(self._places)}
        sounds = sound_out(map(Word, self._places), lexicon, phonemes)
        self.pronunciations = ANY_SPEECH | sounds.usable
        for word, message, advice in sounds.unspeakable:
            faults.error(self._places[word.text], message, advice[0].lower() + advice[1:])
        for guess in sounds.guesses:
            faults.warn(self._places[guess.word.text], guess.message, guess.fix)
        for text, variants in sounds.dropped.items():
            for variant in variants:
                unknown = next(p for p in variant if p not in (phonemes or ()))
                message = f"'{text}' is never heard as {' '.join(variant)}: there is no '{unknown}'"
                fix = f"mend that entry in {lexicon.origin(text, unknown)}"
                faults.warn(self._places[text], message, fix)

    def same_sound(self, homophones: Homophones) -> Fault:
        """Return the warning about two runs of words, at the word that the files use later."""
        runs = homophones.first, homophones.second
        first, second = (" ".join(run) for run in runs)
        place = f'after "{" ".join(homophones.before)}"' if homophones.before else "at the start"
        return self._faults.at(
            Severity.WARNING,
            self._places[max((run[0] for run in runs), key=self._ranks.__getitem__)],
            f'"{first}" and "{second}" sound the same {place}',
            "keep one of them, or give them the same slots, or a weight to the likelier",
        )
