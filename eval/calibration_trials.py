"""Trials to fit confidence on: recordings under their own sentence, near misses and other grammars.

No set that is for evaluation only is among them.
"""

import itertools
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np

from eval.conditions import clean, in_noise, in_room
from eval.corpora import rooms, training_noises
from eval.hybrid_clips import morphemes
from eval.near_misses import Vocabulary, grammar_of
from recognizer import Options, Recognizer
from recognizer.acoustic.model import Model
from recognizer.audio import RATE
from recognizer.confidence.misfit import Measures, kinds_of
from recognizer.decoding.hearing import Hearing
from recognizer.decoding.nbest import ranked
from recognizer.errors import RecognizerError
from recognizer.grammar import Alternative, Grammar, Reference, Rule, Word
from recognizer.manifest import Utterance, read_manifest
from recognizer.pronunciation import heard
from recognizer.runtime.progress import track
from recognizer.runtime.text import words_of
from recognizer.turns.endpointer import single_turn

# Each manifest, and how many of its recordings are used.
SPEECH = {
    "en": {
        "en-crowd/dev.tsv": 174,
        "calls/sentences-dev.tsv": 150,
        "calls/words-dev.tsv": 40,
        "accents/train.tsv": 200,
        "an4/train.tsv": 80,
    },
    "ja": {"ja-crowd/dev.tsv": 156, "ja-crowd/train.tsv": 100, "ja-words/all.tsv": 80},
}
OTHER_GRAMMARS = {
    "en": ("en/digits", "en/dates", "en/yesno", "en/turn"),
    "ja": ("ja/digits", "ja/dates", "ja/yesno", "ja/turn"),
}


class Trial(NamedTuple):
    """`kind` is "said", "near miss" or "other". `scores` are the list's under a loose grammar."""

    kind: str
    source: str
    measures: Measures
    scores: Sequence[float] = ()
    right: bool = False


def trials(model: Model, data: Path) -> Iterator[Trial]:
    """Half of the recordings are clean, and the rest in noise or in a room."""
    language, random = str(model.language), np.random.default_rng(0)
    noise = np.concatenate(training_noises(data))
    conditions = [clean, in_noise(noise, 9), clean, in_room(rooms(data, "dev"))]
    sets = {name: read_manifest(data / name) for name in SPEECH[language]}
    texts = {name: [_words(u, language) for u in rows] for name, rows in sets.items()}
    vocabulary = Vocabulary(
        [w for rows in texts.values() for words in rows for w in words], language
    )
    others = [Recognizer(name, model) for name in OTHER_GRAMMARS[language]]
    for name, count in SPEECH[language].items():
        chosen = random.permutation(len(sets[name]))[:count].tolist()
        loose = _word_pairs([texts[name][n] for n in chosen], language, model)
        for turn, number in enumerate(track(chosen, name, len(chosen))):
            samples = conditions[turn % len(conditions)](sets[name][number]).astype(np.float32)
            hearing, words = Hearing.of(samples, model), texts[name][number]
            own = _recognizer(grammar_of([words], language), model)
            if not (own and hearing.phrases and (said := _trial("said", name, own, hearing))):
                continue
            listed = loose.decode(hearing).hypotheses if loose else ()
            right = bool(listed) and [word.word for word in listed[0].words] == words
            yield said._replace(scores=[each.score for each in listed], right=right)
            misses = filter(None, (vocabulary.near_miss(words, random) for _ in range(2)))
            tried = [("near miss", _recognizer(grammar_of([m], language), model)) for m in misses]
            if (
                not (other := others[turn // len(conditions) % len(others)])
                .parse(" ".join(words))
                .accepted
            ):
                tried.append(("other", other))
            yield from filter(None, (_trial(kind, name, r, hearing) for kind, r in tried if r))
            if turn % 5 == 0:
                yield from _one_word(name, own, hearing, vocabulary, random)


def _one_word(
    name: str,
    own: Recognizer,
    hearing: Hearing,
    vocabulary: Vocabulary,
    random: np.random.Generator,
) -> Iterator[Trial]:
    """Cut the longest word out tight, and try it alone."""
    language, words = str(own.model.language), own.decode(hearing).hypotheses[0].words
    word = max(words, key=lambda each: len(heard(each.phones[:5])) + random.random())
    cut = Hearing.of(hearing.samples[round(word.start * RATE) : round(word.end * RATE)], own.model)
    for kind, text in (("said", word.word), ("near miss", vocabulary.like(word.word, random))):
        recognizer = _recognizer(grammar_of([[text]], language), own.model)
        if (
            recognizer
            and cut.phrases
            and (trial := _trial(kind, f"{name}, one word", recognizer, cut))
        ):
            yield trial


def _trial(kind: str, source: str, recognizer: Recognizer, hearing: Hearing) -> Trial | None:
    decoder = recognizer.decoder
    turn = single_turn(decoder, hearing)
    loop, (_, fluent) = turn.loop, decoder.fluent(turn)
    found = ranked(decoder.spontaneous(turn, fluent).candidates + fluent)
    return (
        Trial(kind, source, loop.measure(found[0].alignment, kinds_of(found[0]))) if found else None
    )


def _words(utterance: Utterance, language: str) -> list[str]:
    if language == "ja":
        return [part.label for part in morphemes(utterance.columns.get("kana") or utterance.text)]
    return words_of(utterance.text.lower())


def _recognizer(grammar: Grammar, model: Model) -> Recognizer | None:
    """Return None for a sentence with a word that no dictionary has."""
    try:
        recognizer = Recognizer(grammar, model, options=Options(reject=False))
    except RecognizerError:
        return None
    return None if recognizer.guesses else recognizer


def _word_pairs(sentences: list[list[str]], language: str, model: Model) -> Recognizer | None:
    """Return a recogniser of any string whose pairs of words these sentences have."""
    following: dict[str, dict[Alternative, None]] = {}
    usable = (words for words in sentences if _recognizer(grammar_of([words], language), model))
    for words in usable:
        for before, word in itertools.pairwise(["^", *words, None]):
            symbols = (Word(word), Reference(word)) if word else ()
            following.setdefault(before, {})[Alternative(symbols)] = None
    rules = {name: Rule(name, tuple(alternatives)) for name, alternatives in following.items()}
    return _recognizer(Grammar(rules, ("^",), language), model)
