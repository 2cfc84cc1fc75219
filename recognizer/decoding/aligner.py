"""The times and the prosody of known texts, with or without a grammar."""

import re
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING

from recognizer.acoustic.folder import ModelSource, choose_model
from recognizer.acoustic.model import Model
from recognizer.audio import RATE
from recognizer.confidence.match import transcript_fit
from recognizer.confidence.misfit import FreeLoop
from recognizer.decoding.hearing import Hearing
from recognizer.decoding.inputs import LONGEST_TEXT_MINUTES, Audio, hearing_of
from recognizer.decoding.nbest import prosodic_rescorer
from recognizer.errors import AudioError, RecognizerError
from recognizer.grammar import Word
from recognizer.grammar.model import GARBAGE, WILDCARDS
from recognizer.grammar.tree import markings
from recognizer.options import Options
from recognizer.predictor.derivations import Derivations
from recognizer.pronunciation import Guess, Lexicon, japanese, kanji, pronounce_all
from recognizer.pronunciation.kanji import KANJI
from recognizer.pronunciation.neighbours import contexts_along
from recognizer.pronunciation.phonemes import distinct
from recognizer.results import Aligned, pauses_between
from recognizer.runtime.files import Source, as_paths
from recognizer.runtime.text import words_of
from recognizer.search.alignment import Part, align_transcript
from recognizer.search.candidates import timed_slots
from recognizer.search.pauses import fillers_of, frames_of
from recognizer.text.parser import Parse, TextParser
from recognizer.text.tokeniser import PAUSE_TEXT

if TYPE_CHECKING:
    from recognizer.prosody.analysis import Prosody, Turn
OnGuess = Callable[[Guess], None]

# Transcribers' marks. Those for speech that they couldn't make out stand for any speech.
_MARK = re.compile(r"(\[[^\[\]]*\]|<[^<>]*>|\{[^{}]*\}|\+\+\w+\+\+)")
_UNKNOWN = re.compile(r"unk|unintel|inaud|indist|garbage|spoken.noise|spn|oov|foreign|other", re.I)
_LONGEST_WORD = 3  # of the analyser's words, in one that a writer has set off by spaces


@dataclass(frozen=True)
class Aligner:
    """Aligns texts. A grammar's `parser` divides their words, and its `derivations` mark them."""

    model: Model
    lexicon: Lexicon
    options: Options = field(default_factory=Options)
    parser: TextParser | None = None
    derivations: Derivations | None = None

    @classmethod
    def for_texts(
        cls,
        texts: Iterable[str],
        model: ModelSource,
        lexicon: Source | Sequence[Source] = (),
        encoder: Source | None = None,
    ) -> "Aligner":
        """Return one with no grammar. The default model follows the language of the `texts`."""
        words = [word for text in texts for word in words_to_align(text)]
        chosen = choose_model(model, encoder, None, words)
        return cls(chosen, chosen.lexicon(as_paths(lexicon)))

    def align(
        self,
        audio: Audio,
        text: str,
        rate: int = RATE,
        *,
        channel: int | None = None,
        on_guess: OnGuess = lambda _: None,
    ) -> Aligned:
        parse = self.parser.parse(text) if self.parser else None
        if parse and parse.tree:
            parts = parts_of(parse.tree.words(), self.lexicon, self.model, on_guess)
        else:
            parts = self._divided(text, on_guess)
        hearing = hearing_of(audio, self.model, LONGEST_TEXT_MINUTES, rate, channel)
        timed = align_parts(parts, hearing, self.model, self.options)
        return timed if parse is None else self._marked(timed, parse, hearing)

    def prosody(self, hearing: Hearing, text: str | None, on_guess: OnGuess) -> "Prosody":
        timed = self.align(hearing, text or "", on_guess=on_guess)
        return prosody_of(hearing, [(0, hearing.end / RATE, timed)])

    def _divided(self, text: str, on_guess: OnGuess) -> list[Part]:
        """Divide Japanese. Where spaces make most of the divisions, only long runs get more."""
        runs = [(written, self.lexicon.divide(written)) for written in words_to_align(text)]
        if 2 * len(text.split()) > sum(len(words) for _, words in runs) + 1:
            runs = [(run, own if len(own) > _LONGEST_WORD else [run]) for run, own in runs]
        parts = parts_of([w for _, own in runs for w in own], self.lexicon, self.model, on_guess)
        places = [(run, at) for run, own in runs for at in range(len(own))]
        for number, ((word, ways, _), (run, at)) in enumerate(zip(parts, places, strict=True)):
            if word == run or KANJI.search(word) or self.lexicon.lists(word):
                continue
            # Open JTalk knows how こういう is said, but often cuts kana alone in the wrong place.
            more = kanji.guess(word)
            if at and not KANJI.search(run):
                more += japanese.read_within(parts[number - 1].label, word)
            usable = (way for way in more if self.model.topologies.keys() >= set(way))
            parts[number] = Part(word, distinct([*ways, *usable]))
        return parts

    def _marked(self, timed: Aligned, parse: Parse, hearing: Hearing) -> Aligned:
        """Carry a grammar's marks onto the words, from the parse that suits the speech best."""
        derivations, wildcards = self.derivations, {*map(Word, WILDCARDS)}
        if not (parse.tree and derivations and derivations.marks) or wildcards & {*parse.sentence}:
            return timed
        rescorer = prosodic_rescorer(derivations, hearing.model, self.options)
        scored = rescorer and rescorer.score(rescorer.listen(hearing), parse.sentence, timed.words)
        tree = scored.derivation.tree if scored and scored.derivation else parse.tree
        pairs = zip(timed.words, markings(tree), strict=True)
        words = tuple(replace(word, mark=m.boundary, emphasis=m.emphasis) for word, m in pairs)
        return replace(timed, words=words)


def align(
    audio: Audio,
    text: str,
    model: ModelSource = None,
    *,
    lexicon: Source | Sequence[Source] = (),
    rate: int = RATE,
    channel: int | None = None,
    encoder: Source | None = None,
    on_guess: OnGuess = lambda _: None,
) -> Aligned:
    """Time the words and pauses of a known text. No grammar is needed."""
    aligner = Aligner.for_texts([text], model, lexicon, encoder)
    return aligner.align(audio, text, rate, channel=channel, on_guess=on_guess)


def analyse_prosody(
    audio: Audio,
    text: str,
    model: ModelSource = None,
    *,
    lexicon: Source | Sequence[Source] = (),
    rate: int = RATE,
    channel: int | None = None,
    encoder: Source | None = None,
    on_guess: OnGuess = lambda _: None,
) -> "Prosody":
    """Find the boundaries, prominence and particles of a known text. No grammar is needed."""
    aligner = Aligner.for_texts([text], model, lexicon, encoder)
    hearing = hearing_of(audio, aligner.model, LONGEST_TEXT_MINUTES, rate, channel)
    return aligner.prosody(hearing, text, on_guess)


def prosody_of(hearing: Hearing, turns: Iterable["Turn"]) -> "Prosody":
    from recognizer.prosody.analysis import analyse  # Prosody is slow to load.

    if hearing.recording is None:
        raise AudioError(f"{hearing.name}prosody is measured in sound, which stored scores lack")
    return analyse(hearing.model, hearing.samples, turns)


def words_to_align(text: str) -> list[str]:
    """Return a transcript's words. Marks such as `[noise]` are dropped, and `<unk>` is garbage."""
    words = []
    for number, piece in enumerate(_MARK.split(text.replace(PAUSE_TEXT, " "))):
        words += [GARBAGE] * bool(_UNKNOWN.search(piece)) if number % 2 else words_of(piece)
    return words


def parts_of(words: Sequence[str], lexicon: Lexicon, model: Model, on_guess: OnGuess) -> list[Part]:
    """Pronounce the words, and read kanji beside their neighbours."""
    if not set(words) - {GARBAGE}:
        raise RecognizerError("the text has no words to align")
    spelled = (Word(word) for word in words if word != GARBAGE)
    contexts = contexts_along(words) if lexicon.language == "ja" else {}
    sounds = pronounce_all(spelled, lexicon, model.topologies, on_guess=on_guess, contexts=contexts)
    return [Part(w, [(w,)] if w == GARBAGE else model.variants(sounds[w])) for w in words]


def align_parts(parts: Sequence[Part], hearing: Hearing, model: Model, options: Options) -> Aligned:
    """Time the parts, and find where they don't fit the speech. Fillers count as pauses."""
    if not hearing.phrases:
        raise AudioError(f"{hearing.name}the recording holds no speech")
    options = replace(options, strict_pauses=False)
    frames = frames_of(model, hearing.stretches(), options)
    fillers = fillers_of(model) if options.fillers else ()
    # A text that is far too long is refused before its graph is built.
    alignment = len(parts) <= len(frames.emissions) and align_transcript(
        model, frames.emissions, parts, fillers, options.filler_cost
    )
    if not alignment:
        raise AudioError(f"{hearing.name}the recording is too short for this text")
    labels = ["", *(label for part in parts for label in (part.label, ""))]
    slots = timed_slots(alignment, labels, frames.times, model)
    words = tuple(slot for slot in slots if slot.word not in ("", GARBAGE))
    unknown = [slot for slot in slots if slot.word == GARBAGE]
    misfits, fit = transcript_fit(alignment, slots, FreeLoop(model, frames))
    return Aligned(words, pauses_between(words, unknown), misfits, round(fit, 4))
