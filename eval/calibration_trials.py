"""Trials to fit confidence on: recordings under their own sentence, near misses and loose grammars.

The hybrid models were trained on none of the speakers, and no set that is for evaluation only is
among them. Names and home commands are synthetic speech.
"""

import itertools
import zlib
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from eval.conditions import mixed, played
from eval.corpora import is_held_out, rooms, training_noises
from eval.guesser.dictionary import cmu_entries
from eval.hybrid_clips import morphemes
from eval.near_misses import Vocabulary, grammar_of, grammar_of_choices, grammar_of_pairs
from eval.synthesis.piper import PiperVoice
from eval.synthesis.sound import in_faint_noise
from recognizer import Recognizer, load_grammar
from recognizer.acoustic.model import Model
from recognizer.acoustic.whisper import shipped_whisper
from recognizer.audio import RATE
from recognizer.confidence.misfit import Measures, kinds_of
from recognizer.confidence.rivals import COMPARED, Evidence, evidence
from recognizer.confidence.second_pass import NARROW
from recognizer.decoding.hearing import Hearing
from recognizer.errors import RecognizerError
from recognizer.grammar import Grammar, Word
from recognizer.grammar.generation import random_sentences
from recognizer.grammar.orthography import TO_HIRAGANA
from recognizer.manifest import read_manifest
from recognizer.pronunciation import cmu, heard
from recognizer.runtime.progress import track
from recognizer.runtime.text import words_of
from recognizer.runtime.workers import in_parallel
from recognizer.search.candidates import Candidate
from recognizer.training.noise import pick
from recognizer.turns.endpointer import single_turn

# Each manifest, and how many times one of its recordings is drawn.
SPEECH = {
    "en": {
        "en-crowd/dev.tsv": 550,
        "librispeech/all.tsv": 220,
        "calls/sentences-dev.tsv": 400,
        "calls/words-dev.tsv": 40,
        "accents/train.tsv": 350,
        "an4/train.tsv": 200,
        "commands/train.tsv": 500,
    },
    "ja": {"ja-crowd/dev.tsv": 460, "ja-words/all.tsv": 200},
}
BORROWED, COMMON = 250, 5000  # for any other language: the draws, and the words of near misses
OTHER_GRAMMARS = {
    "en": ("en/digits", "en/dates", "en/yesno", "en/turn"),
    "ja": ("ja/digits", "ja/dates", "ja/yesno", "ja/turn"),
}
HOME = Path(__file__).with_name("home.gram")
NO_COMMANDS = ("don't {}", "not {}", "never {}", "why {}", "he said {}", "{} later", "{} tomorrow")
SYNTHETIC = 100  # commands, and names
NEAR_MISSES = 3  # tried for each recording
CUT = 0.4  # of the long sentences, of which only a few words are taken
_FEW_WORDS = 6


class Trial(NamedTuple):
    """A decoding. `right` is the rank of what was said, from 0, if it is among the `scores`.

    `kind` is "said" if the grammar has it, or else "other" or a kind of near miss. `scores` has the
    first pass's and the second's for each sentence. The rest describes the first sentence.
    """

    kind: str
    source: str
    condition: str
    recording: int
    right: int | None
    scores: np.ndarray
    measures: Measures
    gains: np.ndarray
    read: dict[int, Evidence]
    about: str

    @property
    def is_listed(self) -> bool:
        return self.right is not None and self.right < COMPARED


class Recording(NamedTuple):
    """`loose` is a grammar that many of its source's sentences share."""

    source: str
    samples: np.ndarray
    words: list[str]
    loose: Recognizer | None


def trials(model: Model, data: Path, jobs: int = 1, every: int = 1) -> list[Trial]:
    """Half of the recordings are clean, and the rest in noise or in a room."""
    maker = _Maker(model, data)
    recordings = [*maker.real(data), *(maker.synthetic() if model.language == "en" else ())]
    numbered = list(enumerate(recordings))[::every]
    made = in_parallel(lambda each: list(maker.trials(*each)), numbered, jobs)
    return list(itertools.chain(*track(made, "Trials", len(numbered))))


def common_words(language: str) -> list[str]:
    import wordfreq

    return [word for word in wordfreq.top_n_list(language, COMMON) if word.isalpha() and word[1:]]


class _Maker:
    def __init__(self, model: Model, data: Path) -> None:
        self._model, self._language = model, str(model.language)
        self._noises, self._rooms = training_noises(data), rooms(data, "dev")
        others = OTHER_GRAMMARS.get(self._language, [f"{self._language}/yesno"])
        self._others = [Recognizer(name, model) for name in others]
        self._phrases: Recognizer | None = None
        if self._language == "ja":
            texts = (row.text or "" for row in read_manifest(data / "ja-crowd/train.tsv"))
            common = [word for n, text in enumerate(texts) for word in self._words(text, n)]
        elif self._language != "en":
            common, random = common_words(self._language), np.random.default_rng(0)
            # In so long a list, some phrase sounds a little like all that was said.
            phrases = [random.choice(common, 1 + n % 4).tolist() for n in range(COMMON)]
            self._phrases = Recognizer(grammar_of(phrases, self._language), model)
        else:
            self._others.append(Recognizer(HOME, model))
            pieces = (piece.decode("latin-1") for piece in shipped_whisper().wordpieces.pieces)
            common = [p[1:] for p in pieces if p[0] == " " and p[4:] and cmu.look_up(p[1:])]
        self._common, self._vocabulary = set(common), Vocabulary(common, self._language)

    def real(self, data: Path) -> Iterator[Recording]:
        speech = SPEECH.get(self._language, {f"languages/{self._language}.tsv": BORROWED})
        for name, count in speech.items():
            rows, is_dev = read_manifest(data / name), "dev" in name or "languages" in name
            rows = [row for row in rows if is_dev or is_held_out(row, data / name)]
            order = np.resize(np.random.default_rng(0).permutation(len(rows)), count).tolist()
            texts = [self._words(rows[n].text or "", turn) for turn, n in enumerate(order)]
            loose = self._word_pairs(texts)
            for number, words in zip(order, texts, strict=True):
                yield Recording(name, rows[number].samples(), words, loose)

    def synthetic(self) -> Iterator[Recording]:
        """Commands, the same with words that make them none, and names out of a long list."""
        voice, random = PiperVoice("john"), np.random.default_rng(0)
        rare = [word for word, _ in cmu_entries() if word.isalpha() and word not in self._common]
        names = [["call", *map(str, pair)] for pair in random.choice(rare, (20 * SYNTHETIC, 2))]
        listed = self._recognizer(grammar_of(names, "en"))
        commands = (s for s in random_sentences(load_grammar(str(HOME)), 0) if len(s) > 1)
        for number, command in zip(range(SYNTHETIC), commands, strict=False):
            text = " ".join(word.text for word in command if isinstance(word, Word))
            for source, said, loose in [
                ("home", text, self._others[-1]),
                ("home", NO_COMMANDS[number % len(NO_COMMANDS)].format(text), self._others[-1]),
                ("names", " ".join(names[number]), listed),
            ]:
                samples = in_faint_noise(voice.speak_english(f"{said}."), 0.3, random)
                yield Recording(source, samples, said.split(), loose)

    def trials(self, number: int, recording: Recording) -> Iterator[Trial]:
        random = np.random.default_rng(zlib.crc32(f"{recording.source} {number}".encode()))
        source, samples, words, loose = recording
        own = self._recognizer(grammar_of([words], self._language))
        if own and len(words) > _FEW_WORDS and "/" in source and random.random() < CUT:
            (samples, words), loose = self._few_words(own, samples, random), None
            own = self._recognizer(grammar_of([words], self._language))
        condition, samples = self._surrounded(samples, random)
        hearing = Hearing.of(samples.astype(np.float32), self._model)
        if not (own and words and hearing.phrases):
            return
        tried = [
            ("said", own),
            ("loose", loose),
            ("loose", self._others[number // 2 % len(self._others)] if number % 2 else None),
            ("loose", self._phrases),
        ]
        for miss in filter(
            None, (self._vocabulary.near_miss(words, random) for _ in range(NEAR_MISSES))
        ):
            tried.append((miss[0], self._recognizer(grammar_of_choices(miss[1], self._language))))
        for kind, recognizer in tried:
            if recognizer and kind == "loose":
                kind = "said" if recognizer.text_parser.parse(" ".join(words)).accepted else "other"
            if recognizer and (found := _decoded(recognizer, hearing, words)):
                yield Trial(kind, source, condition, number, *found)

    def _surrounded(self, samples: np.ndarray, random: Generator) -> tuple[str, np.ndarray]:
        if (kind := random.random()) < 0.5:
            return "clean", samples
        if kind < 0.75:
            return "room", played(samples, pick(self._rooms, random))
        noise = pick(self._noises, random)
        noise = np.resize(noise, len(noise) + len(samples))
        return "noise", mixed(samples, noise, random.uniform(2, 15), random)

    def _few_words(
        self, own: Recognizer, samples: np.ndarray, random: Generator
    ) -> tuple[np.ndarray, list[str]]:
        timed = [word for first in own.decode(samples).hypotheses[:1] for word in first.words]
        few = timed[random.integers(len(timed) or 1) :][: random.integers(1, _FEW_WORDS)]
        if sum(len(word.phones) for word in few) < 4:
            return samples, [word.word for word in timed]
        return samples[round(few[0].start * RATE) : round(few[-1].end * RATE)], [
            w.word for w in few
        ]

    def _words(self, text: str, number: int) -> list[str]:
        """Two Japanese texts in three are written as usual, and the third is in hiragana."""
        if self._language != "ja":
            return words_of(text.lower().replace("’", "'"))
        parts = morphemes(text, written=number % 3 > 0)
        return [part.label if number % 3 else part.label.translate(TO_HIRAGANA) for part in parts]

    def _recognizer(self, grammar: Grammar) -> Recognizer | None:
        try:
            return Recognizer(grammar, self._model)
        except RecognizerError:
            return None

    def _word_pairs(self, sentences: list[list[str]]) -> Recognizer | None:
        """One sentence in five is left out, and so mostly has only near misses."""
        lexicon, kept = self._model.lexicon(), []
        for words in sentences:
            is_sayable = all(lexicon.pronounce(word) or lexicon.guess(word) for word in words)
            if words and is_sayable and zlib.crc32(" ".join(words).encode()) % 5:
                kept.append(words)
        return self._recognizer(grammar_of_pairs(kept, self._language))


def _decoded(recognizer: Recognizer, hearing: Hearing, words: Sequence[str]) -> tuple | None:
    """Return a trial's fields from `right` on."""
    decoder = recognizer.decoder
    turn = single_turn(decoder, hearing)
    if not (found := decoder.candidates(turn).candidates[: NARROW.sentences]):
        return None
    variants = recognizer.model.lexicon().look_up(words)
    sounds = [{*map(heard, variants[word])} for word in words]

    def is_right(candidate: Candidate) -> bool:
        """Asides and repeats count too, if they were said."""
        said = [each for each in candidate.spoken if each.word]
        pairs = zip(said, words, sounds, strict=False)
        same = (own.word == word or heard(own.phones) in sound for own, word, sound in pairs)
        spelled = "".join(each.word for each in said).replace(" ", "") == "".join(words)
        return spelled or (len(said) == len(words) and all(same))

    right = next((rank for rank, each in enumerate(found) if is_right(each)), None)
    scores = [(each.score - each.scores.second_pass, each.scores.second_pass) for each in found]
    measures = turn.loop.measure(found[0].alignment, kinds_of(found[0]))
    read = evidence(found, turn.second_pass, turn.loop) if turn.second_pass else {}
    said = [each.word for each in found[0].spoken]
    for step, (_, rival) in read.items():
        said[step] += "" if rival is None else f" ({rival})"
    about = f"{' '.join(words)} → {' '.join(said)}"
    gains = turn.loop.rival_gains(found[0], measures)
    return right, np.array(scores), measures, gains, {n: e for n, (e, _) in read.items()}, about
