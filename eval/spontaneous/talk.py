"""Sentences inside other talk, which is read English. No model was trained on its recordings."""

import functools
import re
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import numpy as np

from eval.corpora import is_held_out
from eval.speed import whisper_command
from eval.spontaneous.bench import Bench, Trial
from eval.spontaneous.spliced import Tape
from eval.tasks import TASKS
from recognizer import Recognizer
from recognizer.audio import RATE
from recognizer.decoding.phrases import phrases_of
from recognizer.evaluation.normalising import spoken
from recognizer.pronunciation import Lexicon
from recognizer.training.noise import loudest_power

_UNSEEN = "en-crowd/untranscribed.tsv"
_TRANSCRIBED = "en-crowd/dev.tsv"  # for either part, since the corpus has no test part
_SYLLABLES = 3
_WORD = re.compile(r"(?<!\S)[a-z]+(?![\w'-])")  # in lower case, and so no name
_STRETCH = 2 * RATE  # samples of talk on each side
_GARBAGE = "public <talk> = <GARBAGE> <order> <GARBAGE>;\n<order>"


def orders(bench: Bench) -> Iterator[Trial]:
    """An order between two stretches of talk, and talk alone, by <GARBAGE> and by spotting."""
    recognizers = {
        "`<GARBAGE>`": bench.recognizer(bench.barista.replace("public <order>", _GARBAGE)),
        "`--spot`": _spotting(bench.recognizer(bench.barista)),
    }
    pairs = zip(bench.orders[: bench.count], _talk(bench, _UNSEEN), strict=False)
    for (samples, _, decoded), talk in pairs:
        tape = Tape(samples, decoded.words, bench.random(decoded.text))
        between = bench.hear(_inside(talk, tape.cut(tape.start + 0.2, tape.end - 0.2)))
        for name, recognizer in recognizers.items():
            yield Trial(
                f"An order in talk, {name}", recognizer, between, decoded.slots, decoded.text
            )
            yield Trial(f"Talk alone, {name}", recognizer, bench.hear(talk), None)


def keywords(bench: Bench) -> Iterator[Trial]:
    """The five words of the telephone calls: in the callers' own sentences, and in other talk."""
    recognizer = _spotting(bench.recognizer(str(bench.data / TASKS["words"].grammar)))
    alone = bench.rows(TASKS["words"].parts)
    words = {row.text or "" for row in alone}
    for row in alone[: bench.count]:
        yield Trial("A keyword alone", recognizer, bench.hear(row.samples()), row.text)
    for row in bench.rows(TASKS["calls"].parts)[: 2 * bench.count]:
        said = [word for word in words for _ in range(f" {row.text} ".count(f" {word} "))]
        if len(said) == 1:
            hearing = bench.hear(row.samples())
            yield Trial("A keyword in a sentence", recognizer, hearing, said[0], row.text or "")
    for name, manifest in {"`librispeech`": "librispeech/all.tsv", "Unseen talk": _UNSEEN}.items():
        for _, talk in zip(range(10 * bench.count), _talk(bench, manifest), strict=False):
            yield Trial(f"{name}, no keyword", recognizer, bench.hear(talk), None)


def ordinary_words(bench: Bench) -> Iterator[Trial]:
    """A word of three syllables or more in each sentence as a keyword, and talk without them."""
    chosen, lexicon = [], Lexicon("en")

    def is_long(word: str) -> bool:
        sounds = lexicon.pronounce(word) or lexicon.guess(word)
        return sum(phoneme[0] in "AEIOU" for phoneme in sounds[0]) >= _SYLLABLES

    for row in bench.rows(_TRANSCRIBED):
        said = spoken(text := row.text or "")
        if words := [w for w in _WORD.findall(text) if said.count(w) == 1 and is_long(w)]:
            chosen.append((str(bench.random(text).choice(words)), said, row))
    chosen = chosen[: bench.count]
    for number, (word, said, row) in enumerate(chosen):
        others = (other for other, _, _ in chosen[number:] + chosen if other not in said)
        listed, hearing = [word, *dict.fromkeys(others)], bench.hear(row.samples())
        for name, size in {"alone": 1, "one of five": 5, "one of thirty": 30}.items():
            recognizer = _spotting(bench.recognizer(f"public <k> = {' | '.join(listed[:size])};"))
            yield Trial(f"An ordinary word, {name}", recognizer, hearing, word, row.text or "")
    yield from _without_keywords(bench, list(dict.fromkeys(word for word, _, _ in chosen)))


def _without_keywords(bench: Bench, words: list[str]) -> Iterator[Trial]:
    """The talk has no transcripts, so a keyword is left out where whisper-base hears it."""
    whisper_command.convert(converted := bench.work / "whisper")
    transcribe = whisper_command.transcriber(converted)
    for number, talk in enumerate(_talk(bench, _UNSEEN)):
        hearing, first = bench.hear(talk), 5 * (number % (len(words) // 5))
        said = spoken(bench.stored(talk.tobytes(), functools.partial(transcribe, talk)))
        unsaid = [word for word in (2 * words)[first:] if word not in said]
        for name, size in {"five": 5, "thirty": 30}.items():
            listed = " | ".join(unsaid[:size])
            recognizer = _spotting(bench.recognizer(f"public <k> = {listed};"))
            yield Trial(f"Other talk, {name} keywords", recognizer, hearing, None, " ".join(said))


def _spotting(recognizer: Recognizer) -> Recognizer:
    return recognizer.with_options(replace(recognizer.options, spot=True))


def _talk(bench: Bench, manifest: str) -> Iterator[np.ndarray]:
    """Yield the recordings of every other line, so that the two parts share none."""
    rows = bench.rows(manifest)
    rows = [row for row in rows if manifest != _UNSEEN or is_held_out(row, Path(manifest))]
    return (row.samples() for row in rows if row.line % 2 == (bench.part == "test"))


def _inside(talk: np.ndarray, speech: np.ndarray) -> np.ndarray:
    """Put speech between the end and the beginning of some talk, at one level."""
    talk = np.concatenate([phrase.samples for phrase in phrases_of([talk])])
    talk *= (loudest_power(speech) / loudest_power(talk)) ** 0.5
    return np.concatenate([talk[:_STRETCH], speech, talk[-_STRETCH:]])
