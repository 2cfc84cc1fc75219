"""Confusion sets: the rivals that a word must not be mistaken for, however alike they sound.

"Lock" and "unlock", "on" and "off" or "fifteen" and "fifty" differ too little for a general
measure of misfit, and mean the opposite. So each word is also held against its own rivals.
"""

import functools
import itertools
import re
from collections import defaultdict
from collections.abc import Mapping, Sequence

import numpy as np

from recognizer.acoustic.model import Model
from recognizer.grammar.orthography import negation
from recognizer.predictor.roles import PAUSE
from recognizer.pronunciation import Phonemes, heard
from recognizer.pronunciation.lexicon import SPELLED
from recognizer.pronunciation.phonemes import variants
from recognizer.results import TimedWord
from recognizer.runtime.shipped import LEXICON
from recognizer.runtime.text import fold
from recognizer.search.alignment import Graph, Slot, graph_of, viterbi

_PREFIXES = {"un": ("AH", "N"), "de": ("D", "IY"), "dis": ("D", "IH", "S"), "non": ("N", "AA", "N")}
_BEFORE = {"en": variants("D OW N T", "D OW N", "N AA T", "N OW")}
_AFTER = {"ja": variants("n a i", "n a i d e", "m a s e N")}
_ENDINGS = {"ja": variants("m a s u", "m a s e N")}  # One takes the other's place.
_SPELLED_BEFORE, _SPELLED_AFTER = {"en": ("don't ", "not ", "no ")}, {"ja": ("ない", "ません")}
_UNDOING = r"\b(cancel|undo|remove|delete)\b"  # These negate a whole request.
_AFFIX_COST = 4.0  # since any noise beside a word could pass for one
_SHORTEST_STEM = 3  # phonemes


class ConfusionSets:
    """Scores words' rivals. It remembers words, so it must not outlive their grammar."""

    REACH = 40  # frames beside a word that its rival may take

    def __init__(self, model: Model) -> None:
        self._model = model
        self._graph = functools.lru_cache(1024)(functools.partial(_graph, model))
        # Transitions cost nothing here, since misfit counts emissions alone.
        enter, step, leave = (np.where(a > -np.inf, 0.0, a) for a in model.hmms[2:5])
        self._hmms = model.hmms._replace(enter=enter, step=step, leave=leave)

    def best(self, word: TimedWord, emissions: np.ndarray) -> float:
        """Return the best emission score of any rival over some frames, with pauses round it."""
        found = viterbi(self._hmms, emissions, self._graph(fold(word.word), word.phones), np.inf)
        return found.score if found else -np.inf

    def are_opposed(self, words: Sequence[TimedWord], others: Sequence[TimedWord]) -> bool:
        """Tell whether two sentences differ in a negation, or in a word and one of its rivals."""
        sounds = [{word.phones for word in each} for each in (words, others)]
        only, differing = sounds[0] ^ sounds[1], (*words, *others)
        return any(
            negation(self._model.language).search(fold(word.word))
            or not only.isdisjoint(_rivals(self._model, fold(word.word), word.phones)[0])
            for word in differing
            if word.phones in only
        )


@functools.lru_cache(4096)
def opposites_of(word: str, language: str | None) -> frozenset[str]:
    """Return a word's listed opposites, and it with and without a negating prefix."""
    word = fold(word)
    groups = ([{*map(fold, forms)} for forms in group] for group in _groups(language))
    members = [forms for group in groups if word in set().union(*group) for forms in group]
    own = {form for forms in members if word in forms for form in forms}
    opposites = {form for forms in members for form in forms} - own
    opposites |= {word.removeprefix(prefix) for prefix in _PREFIXES}
    return frozenset(opposites | {prefix + word for prefix in _PREFIXES}) - {word, ""}


def reverses(text: str, word: str, language: str | None) -> bool:
    """Tell whether a text adds a negation to a word, or has one of its opposites in any form."""
    text, word = fold(text), fold(word)
    form = r"\b({})(s|e?d|ing)?\b" if language != "ja" else "{}"
    opposed = form.format("|".join(map(re.escape, sorted(opposites_of(word, language)))))
    patterns = negation(language), _UNDOING, opposed
    return any(re.search(p, text) and not re.search(p, word) for p in patterns)


def stem_of(model: Model, phonemes: Phonemes) -> Phonemes:
    """Drop last phonemes for as long as that gives a listed rival: eighteen, eighty, eight."""
    has_shorter = phonemes[:-1] in _listed(model).get(phonemes, ())
    return stem_of(model, phonemes[:-1]) if has_shorter else phonemes


def _rivals(model: Model, word: str, phonemes: Phonemes) -> tuple[set[Phonemes], set[Phonemes]]:
    """Return all of a word's rivals, and those of them that are listed."""
    listed = _listed(model).get(phonemes, set())
    made = _respelled(model, word) if model.spells else _affixed(model, word, phonemes)
    return listed | made, listed


def _graph(model: Model, word: str, phonemes: Phonemes) -> Graph:
    """Return the choice among a word's rivals, between two optional pauses."""
    if model.spells and SPELLED in model.topologies:  # It was heard in any of its divisions.
        phonemes = (*model.lexicon().pronounce(word), phonemes)[0]
    rivals, listed = _rivals(model, word, phonemes)
    usable = sorted(rival for rival in rivals if set(rival) <= model.topologies.keys())
    units = [model.units(model.variants([rival])[0]) for rival in usable]
    weights = [-_AFFIX_COST * (r not in listed and len(r) > len(phonemes)) for r in usable]
    pause = Slot([model.units((PAUSE,)), ()])
    return graph_of(model.hmms, [pause, Slot(units, weights), pause])


def _affixed(model: Model, word: str, phonemes: Phonemes) -> set[Phonemes]:
    """Return the word with each negation, and without its own."""
    language = model.language or ""
    rivals = {before + phonemes for before in _BEFORE.get(language, ())}
    rivals |= {phonemes + after for after in _AFTER.get(language, ())}
    for own, other in itertools.permutations(_ENDINGS.get(language, ()), 2):
        if heard(phonemes[-len(own) :]) == own:
            rivals.add(phonemes[: -len(own)] + other)
    for prefix, sound in _PREFIXES.items() if language == "en" else ():
        rivals |= {sound + phonemes} if len(phonemes) >= _SHORTEST_STEM else set()
        stems = model.lexicon().pronounce(word[len(prefix) :]) if word.startswith(prefix) else ()
        rivals |= {stem for stem in stems if len(stem) >= _SHORTEST_STEM}
    return rivals


def _respelled(model: Model, word: str) -> set[Phonemes]:
    """Like `_affixed`, for a model of letters."""
    language = model.language or ""
    texts = [before + word for before in _SPELLED_BEFORE.get(language, ())]
    texts += [word + after for after in _SPELLED_AFTER.get(language, ())]
    for prefix in _PREFIXES if language == "en" else ():
        stem = word.removeprefix(prefix)
        texts += [prefix + word if stem == word else stem] * (len(stem) >= _SHORTEST_STEM)
    lexicon = model.lexicon()
    return {spelling for text in texts for spelling in lexicon.pronounce(text)}


@functools.cache
def _groups(language: str | None) -> list[list[list[str]]]:
    """Read the language's groups of words that are each other's rivals, each in its spellings."""
    path = LEXICON / f"{language}-rivals.txt"
    lines = path.read_text("utf-8").splitlines() if path.is_file() else []
    groups = (line.split() for line in lines if not line.startswith("#"))
    return [[word.split("/") for word in group] for group in groups]


@functools.lru_cache(8)
def _listed(model: Model) -> Mapping[Phonemes, set[Phonemes]]:
    rivals, lexicon = defaultdict[Phonemes, set[Phonemes]](set), model.lexicon()
    variants = lexicon.look_up(word for group in _groups(model.language) for word, *_ in group)
    for group in _groups(model.language):
        sounds = [set(variants[word]) for word, *_ in group]
        everything = set().union(*sounds)
        for own in sounds:
            for variant in own:
                rivals[variant] |= everything - own
    return rivals
