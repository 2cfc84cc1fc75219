"""The faults in how a grammar's words sound."""

from collections.abc import Collection, Iterable, Iterator
from functools import cache

from recognizer.errors import GrammarError
from recognizer.grammar import Fault, Severity, Word
from recognizer.predictor.homophones import Homophones
from recognizer.pronunciation import Lexicon, cmu, japanese
from recognizer.pronunciation.vocabulary import Sounds, sound_out
from recognizer.text import read_text

PHONEMES: dict[str | None, Collection[str]] = {"en": cmu.PHONEMES, "ja": japanese.PHONEMES}


class Vocabulary:
    """Words, with `pronunciations` for those that have any. Faults point at a word's first use.

    `phonemes` are those of the acoustic model, if they are known.
    """

    def __init__(
        self, words: Iterable[Word], lexicon: Lexicon, phonemes: Collection[str] | None
    ) -> None:
        self._words = {word.text: word for word in words}
        self._ranks = {text: rank for rank, text in enumerate(self._words)}
        self._lexicon, self._phonemes = lexicon, phonemes
        self._lines = cache(lambda file: read_text(file, GrammarError).split("\n"))
        sounds = sound_out(self._words.values(), lexicon, phonemes)
        self.pronunciations = sounds.usable
        self.faults = list(self._faults(sounds))

    def same_sound(self, homophones: Homophones) -> Iterator[Fault]:
        """Yield the warning about two runs of words, at the word that the files use later."""
        runs = homophones.first, homophones.second
        first, second = (" ".join(run) for run in runs)
        place = f'after "{" ".join(homophones.before)}"' if homophones.before else "at the start"
        yield from self._fault(
            Severity.WARNING,
            max((run[0] for run in runs), key=self._ranks.__getitem__),
            f'"{first}" and "{second}" sound the same {place}',
            "keep one of them, or give them the same slots, or a weight to the likelier",
        )

    def _faults(self, sounds: Sounds) -> Iterator[Fault]:
        for word, message, advice in sounds.unspeakable:
            yield from self._fault(
                Severity.ERROR, word.text, message, advice[0].lower() + advice[1:]
            )
        for guess in sounds.guesses:
            yield from self._fault(Severity.WARNING, guess.word.text, guess.message, guess.fix)
        for text, variants in sounds.dropped.items():
            for variant in variants:
                unknown = next(p for p in variant if p not in (self._phonemes or ()))
                message = f"'{text}' is never heard as {' '.join(variant)}: there is no '{unknown}'"
                fix = f"mend that entry in {self._lexicon.origin(text, unknown)}"
                yield from self._fault(Severity.WARNING, text, message, fix)

    def _fault(self, severity: Severity, text: str, message: str, fix: str) -> Iterator[Fault]:
        if position := self._words[text].position:
            line = self._lines(position.file)[position.line - 1]
            yield Fault(severity, position, message, fix, line)
