"""A grammar's words together: their language, and a pronunciation for each or why not."""

import re
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Sequence
from dataclasses import dataclass, field
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from recognizer.errors import PronunciationError
from recognizer.grammar import Grammar, Word, trim
from recognizer.pronunciation import cmu, espeak, japanese, kanji
from recognizer.pronunciation.kanji import Context, Contexts
from recognizer.pronunciation.lexicon import NOWHERE, OWN_PHONEMES, IpaLexicon, Lexicon
from recognizer.pronunciation.neighbours import contexts_in, share_a_place
from recognizer.pronunciation.phonemes import Phonemes, Variants, distinct, heard, within
from recognizer.runtime.text import fold, some_of

_ENTRY_HINTS: dict[str | None, str] = {
    "en": "its ARPAbet phonemes (latte L AA T EY)",
    "ja": "its reading (会議 かいぎ)",
}
_NOT_LATIN = re.compile(r"[^\W\d_A-Za-zÀ-ɏ]")
_MOST_ALONE = 3  # more words than this in another script are a matter of the language
_MOST_TOGETHER = 100

_JAPANESE_SCRIPT = re.compile("[ぁ-ヿ一-鿿ｦ-ﾟ]")
_ONE_IN = 10  # of the words of a grammar in romaji may be spelled otherwise
_MOSTLY = 0.75
_SAMPLE = 2_000  # words are enough to tell a language by
_GUESSES_SHOWN = 3

Found = tuple[Variants, bool]  # a word's variants, if it has any, and whether they are a guess
Memo = dict[tuple[str, Sequence[Context]], Found]  # by a word and its contexts


class Unspeakable(NamedTuple):
    """A word with no usable pronunciation. It may stand for others with the same cause."""

    word: Word
    message: str
    advice: str


def explain_unknown(words: Sequence[Word], lexicon: Lexicon) -> list[Unspeakable]:
    """Explain the words that have no pronunciation. Those of another language get one message."""
    language = lexicon.language
    if not _is_pronounced(lexicon) and words:
        cause = f"no pronunciations are known for the language '{language}'"
        advice = "Give a dictionary with --lexicon, or declare another language."
        if isinstance(lexicon, IpaLexicon) and not espeak.is_installed():
            cause = f"the language '{language}' needs the program eSpeak NG"
            advice = "Install it: apt install espeak-ng, or brew install espeak-ng"
        return [_together(words, cause, advice)]
    foreign = [word for word in words if _NOT_LATIN.search(word.text)]
    if isinstance(lexicon, IpaLexicon) or len(foreign) <= _MOST_ALONE:
        return [_alone(word, language) for word in words]
    together = _together(foreign, f"this script can't be read as '{language}'", _advice(language))
    return [together, *(_alone(w, language) for w in words if not _NOT_LATIN.search(w.text))]


def _is_pronounced(lexicon: Lexicon) -> bool:
    """Tell whether a lexicon has more than the user's own entries."""
    is_known = isinstance(lexicon, IpaLexicon) and espeak.voices(str(lexicon.language))
    return bool(is_known) or lexicon.language in OWN_PHONEMES


def explain_misfit(
    word: Word, found: Variants, lexicon: Lexicon, known: frozenset[str]
) -> Unspeakable:
    """Explain a word whose every pronunciation has a phoneme that is not `known`."""
    missing = list(dict.fromkeys(phoneme for phoneme in found[0] if phoneme not in known))
    message = (
        f"'{word.text}' is {' '.join(found[0])} "
        f"according to {lexicon.origin(word.text, missing[0])}, "
        f"but the model has no {', '.join(map(repr, missing))}"
    )
    offered = " ".join(sorted(known))
    advice = f"Give each word in a --lexicon file with the model's phonemes: {offered}"
    return Unspeakable(word, message, advice)


def _together(words: Sequence[Word], cause: str, advice: str) -> Unspeakable:
    named = some_of([word.text for word in words], _MOST_TOGETHER)
    return Unspeakable(words[0], f"{cause}, and no dictionary has {named}", advice)


def _alone(word: Word, language: str | None) -> Unspeakable:
    if found := re.fullmatch(r"\$([^\W\d][\w-]*)", word.text):
        advice = (
            f"Write <{found[1]}>. For a word list, save {found[1]}.txt, and add "
            f"import <{found[1]}.*>; in JSGF or (:include {found[1]}.txt) in .rules."
        )
        return Unspeakable(word, f"'{word.text}' is how Rhasspy or SRGS names a list", advice)
    if found := re.fullmatch(r"([\w'-]*):([\w.-]+)", word.text):
        said, value = found[1] or "(...)", found[2]
        advice = (
            f"Write {said} {{^value={value}}} in JSGF or (:slot ^value={value} {said}) in .rules: "
            "a slot round it takes the value."
        )
        return Unspeakable(word, f"'{word.text}' is how Rhasspy writes a substitution", advice)
    return Unspeakable(word, f"no pronunciation is known for '{word.text}'", _advice(language))


def _advice(language: str | None) -> str:
    hint = _ENTRY_HINTS.get(language, "its IPA (Straße ʃtʁaːsə)")
    advice = f"Check the spelling, or put each word and {hint} in a --lexicon file."
    if language == "ja" and not kanji.open_jtalk():
        return f"{advice} To have kanji read for you: pip install 'interpausal-recognizer[ja]'"
    return advice


@dataclass(frozen=True, slots=True)
class Guess:
    """A word that no dictionary has, and the variants that stand in for it, likeliest first.

    A word of a list may have none, and then its entry is never heard.
    """

    word: Word
    phonemes: Variants

    @property
    def message(self) -> str:
        if not self.phonemes:
            return f"'{self._text}' can't be said, so its entry is left out of the list"
        shown = [" ".join(variant) for variant in self.phonemes[:_GUESSES_SHOWN]]
        more = len(self.phonemes) - len(shown)
        guesses = " or ".join([*shown, f"{more} more"] if more else shown)
        return f"'{self._text}' is in no dictionary, so it is guessed as {guesses}"

    @property
    def fix(self) -> str:
        if not self.phonemes:
            return "respell it, or give the word and its phonemes in a --lexicon file"
        entry = " ".join([self._text, *self.phonemes[0]])
        return f"to override it, put the line {entry} in a --lexicon file"

    @property
    def _text(self) -> str:
        return " ".join(self.word.text.split())

    def __str__(self) -> str:
        return f"{_place(self.word)}{self.message}; {self.fix}"


@dataclass
class Sounds:
    """How some words sound. `dropped` has variants with a phoneme that the model lacks."""

    usable: dict[str, Variants] = field(default_factory=dict)
    dropped: dict[str, Variants] = field(default_factory=dict)
    guesses: list[Guess] = field(default_factory=list)
    unspeakable: list[Unspeakable] = field(default_factory=list)


def sound_out(
    words: Iterable[Word],
    lexicon: Lexicon,
    phonemes: Collection[str] | None,
    contexts: Contexts = NOWHERE,
    memos: Sequence[Memo] = (),
) -> Sounds:
    """Find each word's variants within a model's `phonemes`, by guessing if need be."""
    known = None if phonemes is None else frozenset(phonemes)
    spellings = list(dict.fromkeys(words))
    looked_up = _look_up(spellings, lexicon, contexts, memos)
    if lexicon.language == "ja":
        looked_up |= _without_clashes(looked_up, contexts)
    sounds, unknown = Sounds(), []
    for word in spellings:
        found, is_guess = looked_up[word.text]
        if not found:
            unknown.append(word)
            continue
        usable = found
        if known is not None and not all(map(known.issuperset, found)):
            usable = distinct(fitted for variant in found for fitted in within(variant, known))
            if not usable:
                sounds.unspeakable.append(explain_misfit(word, found, lexicon, known))
                continue
            if not is_guess:
                sounds.dropped[word.text] = tuple(v for v in found if not within(v, known))
        sounds.usable[word.text] = usable
        if is_guess:
            sounds.guesses.append(Guess(word, usable))
    # In a language with no pronunciations of its own, a missing one is no fault of its entry.
    if unknown and _is_pronounced(lexicon):
        left_out = [word for word in unknown if word.is_listed]
        sounds.guesses[:0] = (Guess(word, ()) for word in left_out)
        sounds.usable |= dict.fromkeys((word.text for word in left_out), ())
    unknown = [word for word in unknown if word.text not in sounds.usable]
    sounds.unspeakable[:0] = explain_unknown(unknown, lexicon)
    return sounds


def _look_up(
    words: Sequence[Word], lexicon: Lexicon, contexts: Contexts, memos: Sequence[Memo]
) -> dict[str, Found]:
    """Look up the words that no memo has. The first memo then has them all."""
    keys = {word.text: (word.text, contexts.get(word.text, ())) for word in words}
    found = {t: memo[key] for memo in filter(None, memos) for t, key in keys.items() if key in memo}
    listed = lexicon.look_up(text for text in keys if text not in found)
    unknown = [text for text, own in listed.items() if not own]
    guessed = lexicon.guess_all(unknown, contexts) if unknown else {}
    found |= {text: (own or guessed.get(text, ()), not own) for text, own in listed.items()}
    if memos:
        memos[0].update((keys[text], each) for text, each in found.items())
    return found


def _without_clashes(words: dict[str, Found], contexts: Contexts) -> dict[str, Found]:
    """Drop a guess's further readings where another word in its place owns them.

    In `上 | 紙`, かみ means 紙. A guess owns its first reading, and any other word all of its own.
    """
    open_ = {word: own for word, (own, is_guess) in words.items() if is_guess and own[1:]}
    owners: dict[Phonemes, list[str]] = defaultdict(list)
    for word, (variants, is_guess) in words.items() if open_ else ():
        for variant in variants[:1] if is_guess else variants:
            owners[heard(variant)].append(word)

    def is_free(word: str, variant: Phonemes) -> bool:
        return not any(share_a_place(word, other, contexts) for other in owners[heard(variant)])

    return {
        word: ((first, *(each for each in rest if is_free(word, each))), True)
        for word, (first, *rest) in open_.items()
    }


def pronounce_all(
    words: Iterable[Word],
    lexicon: Lexicon,
    phonemes: Collection[str] | None,
    *,
    on_guess: Callable[[Guess], None] = lambda guess: None,
    contexts: Contexts = NOWHERE,
    memos: Sequence[Memo] = (),
) -> dict[str, Variants]:
    """Return each word's variants within a model's `phonemes`, or report all that have none.

    A word that the lexicon doesn't know is guessed, and `on_guess` is told once. So it is of a word
    of a list that can't be said, which gets no variants.
    """
    sounds = sound_out(words, lexicon, phonemes, contexts, memos)
    for guess in sounds.guesses:
        on_guess(guess)
    lines = defaultdict(list)
    for word, message, advice in sounds.unspeakable:
        lines[advice].append(_place(word) + message)
    if lines:
        raise PronunciationError("\n".join("\n".join([*lines[advice], advice]) for advice in lines))
    return sounds.usable


def language_of(words: Iterable[str]) -> str:
    """Return "ja" for words in Japanese script or in romaji, and otherwise "en"."""
    spellings = list(dict.fromkeys(words))
    sample = spellings[:: len(spellings) // _SAMPLE + 1]
    lettered = {word for word in sample if any(map(str.isalpha, word))}
    latin = {word for word in lettered if not _JAPANESE_SCRIPT.search(word)}
    native = len(lettered - latin)
    most_others = native or len(latin) // _ONE_IN
    not_romaji = (word for word in latin if not japanese.read(word))
    if any(islice(not_romaji, most_others, None)):
        return "en"
    if native:
        return "ja"
    # Count letters, since short words such as "no" and "wa" are in both languages.
    english = sum(len(word) for word in latin if cmu.look_up(fold(word)))
    return "ja" if english < _MOSTLY * sum(map(len, latin)) else "en"


def _place(word: Word) -> str:
    return f"{word.position}: " if word.position else ""


def language_of_grammar(grammar: Grammar) -> str:
    """Return the declared language without its region, or else the one that the words suggest."""
    return Lexicon(grammar.language).language or language_of(grammar.spellings())


def lexicon_of(grammar: Grammar, lexicons: Sequence[Path] = ()) -> Lexicon:
    """Return the grammar's lexicon, in which the files `lexicons` take precedence."""
    files = [*grammar.lexicons, *lexicons]
    language = language_of_grammar(grammar)
    kind = Lexicon if language in OWN_PHONEMES else IpaLexicon
    return kind(language, files, grammar.pronunciations)


def pronunciations_of(grammar: Grammar, lexicons: Sequence[Path] = ()) -> dict[str, Variants]:
    """Return the pronunciations of every word in a sentence, guessing unknown ones."""
    used, lexicon = trim(grammar), lexicon_of(grammar, lexicons)
    return pronounce_all(used.words(), lexicon, None, contexts=contexts_in(used, lexicon))
