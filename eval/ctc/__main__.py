"""wav2vec2 on the coffee orders and AN4: greedy, by flashlight-text, and under the grammar.

python -m eval.ctc test    prints the table, from the test parts
python -m eval.ctc tune    searches flashlight's weights on dev recordings
python -m eval.ctc lag     holds a network's word times against those of `en`, on dev recordings

The scores are stored once, and the times are those of decoding alone. flashlight gets the
grammar's words, and a trigram: of 20,000 random sentences of the coffee grammar, or of AN4's
training transcripts. Patterns read the slots off the peers' texts, so they need no whole sentence.
"""

import functools
import itertools
import math
import time
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

import kaldialign
import numpy as np
import platformdirs
import typer

from eval.corpora import DATA
from eval.ctc.peers import LexiconDecoder, Settings, greedy
from eval.ngrams.estimation import kneser_ney
from eval.speed.whisper_command import slots
from recognizer import Options, Recognizer, StoredScores, align, load_grammar, load_model
from recognizer.decoding.nbest import drawn_paths
from recognizer.decoding.searching import Scope
from recognizer.grammar.generation import random_sentences
from recognizer.manifest import Utterance, read_manifest
from recognizer.runtime.progress import track
from recognizer.turns.endpointer import single_turn

MODEL = "facebook/wav2vec2-base-960h"
STORE = platformdirs.user_cache_path("recognizer-recipes") / "ctc"
# What `tune` finds, without a language model and with one.
TUNED = {
    "orders": (Settings(0, -3), Settings(2, -6)),
    "an4": (Settings(0, 0), Settings(2, 3)),
}
app = typer.Typer(add_completion=False)


class Answer(NamedTuple):
    text: str
    slots: dict[str, str]


Decode = Callable[[np.ndarray], Answer]


class Task:
    """A set's stored scores, and what the peers know of its language."""

    def __init__(self, name: str, part: str, data: Path) -> None:
        self.name = name
        if name == "orders":
            self.grammar = load_grammar(str(data / "barista/barista.gram"))
            self.rows = read_manifest(data / f"barista/{part}.tsv")[:: 3 if part == "dev" else 1]
            drawn = itertools.islice(random_sentences(self.grammar, 0), 20_000)
            sentences = [[word.text for word in sentence] for sentence in drawn]
        else:  # AN4 has no dev part, so every eighth training recording stands in.
            self.grammar, train = load_grammar("en/an4"), read_manifest(data / "an4/train.tsv")
            self.rows = train[::8] if part == "dev" else read_manifest(data / "an4/test.tsv")
            sentences = [row.text.split() for row in train if row not in self.rows]
        self.tokens, self.scores = _scores(self.rows, STORE / f"{name}-{part}.npz")
        self.words = {word.text for word in self.grammar.words()}
        self.arpa = STORE / f"{name}.arpa"
        self.arpa.write_text(kneser_ney(sentences, 3).arpa_text())

    def flashlight(self, settings: Settings) -> Decode:
        arpa = self.arpa if settings.lm_weight else None
        return _read_by_patterns(LexiconDecoder(self.words, self.tokens, arpa, settings))

    def ours(self, options: Options) -> Decode:
        recognizer = Recognizer(self.grammar, StoredScores(self.tokens), options=options)

        def decode(scores: np.ndarray) -> Answer:
            best = recognizer.decode(scores).best
            return Answer(best.text, best.slots) if best else Answer("", {})

        return decode

    def search_alone(self) -> Decode:
        """The best path's words, as flashlight gives them: no list, tree, repairs or confidence."""
        recognizer = Recognizer(self.grammar, StoredScores(self.tokens))
        decoder = recognizer.decoder

        def transcribe(scores: np.ndarray) -> str:
            turn = single_turn(decoder, recognizer.hear(scores))
            search = functools.partial(turn.lattice, Scope.FLUENT)
            paths = drawn_paths(search, decoder.model.phonemes, 1, 1, math.inf)[0]
            return " ".join(s.entry.word for path in paths[:1] for s in path.steps if s.entry.word)

        return _read_by_patterns(transcribe)

    def measure(self, decode: Decode) -> tuple[float, float]:
        """Return the percentage of wrong orders or of word errors, and CPU ms for a recording."""
        decode(self.scores[0])
        began = time.process_time()
        answers = list(map(decode, self.scores))
        cost, pairs = time.process_time() - began, list(zip(self.rows, answers, strict=True))
        if self.name == "orders":
            errors = np.mean([row.slots != answer.slots for row, answer in pairs])
        else:
            edits = [kaldialign.edit_distance(r.text.split(), a.text.split()) for r, a in pairs]
            errors = sum(e["total"] for e in edits) / sum(e["ref_len"] for e in edits)
        return 100 * float(errors), 1000 * cost / len(answers)


@app.command()
def test(data: Path = DATA, part: str = "test") -> None:
    tasks = [Task(name, part, data) for name in TUNED]
    print("| Decoder | Wrong orders (%) | ms | AN4 word errors (%) | ms |\n|---|--:|--:|--:|--:|")
    for row in zip(*map(_decoders, tasks), strict=True):
        figures = (task.measure(decode) for task, (_, decode) in zip(tasks, row, strict=True))
        print(f"| {row[0][0]} |", *(f"{errors:.1f} | {cost:.1f} |" for errors, cost in figures))


@app.command()
def tune(data: Path = DATA) -> None:
    for name in TUNED:
        task = Task(name, "dev", data)
        for weights in ((0,), (1, 2, 4, 8)):
            grid = itertools.starmap(Settings, itertools.product(weights, range(-12, 10, 3)))
            print(name, min((task.measure(task.flashlight(each))[0], each) for each in grid))


@app.command()
def lag(model: str = MODEL, data: Path = DATA, every: int = 7) -> None:
    """Print how late the words are, with the lag taken off. Both times are program-made."""
    models, late = (load_model(model), load_model("en")), []
    for row in read_manifest(data / "en-crowd/dev.tsv")[::every]:
        own, usual = (align(row.samples(), row.text, each).words for each in models)
        late += [(a.start - b.start, a.end - b.end) for a, b in zip(own, usual, strict=True)]
    for name, ms in zip(("starts", "ends"), 1000 * np.array(late).T, strict=True):
        print(f"{len(ms)} {name}: {ms.mean():.0f} ms late, {np.abs(ms).mean():.0f} ms off")


def _decoders(task: Task) -> Iterator[tuple[str, Decode]]:
    plain, with_trigram = TUNED[task.name]
    yield "Greedy", _read_by_patterns(lambda scores: greedy(scores, task.tokens))
    yield "flashlight, lexicon", task.flashlight(plain)
    yield "flashlight, lexicon and trigram", task.flashlight(with_trigram)
    yield "The same, beam of 500", task.flashlight(with_trigram._replace(beam_size=500))
    yield "The grammar, its search alone", task.search_alone()
    yield "The grammar, `--no-reject`", task.ours(Options(reject=False))
    yield "The grammar, rejections as errors", task.ours(Options())


def _read_by_patterns(transcribe: Callable[[np.ndarray], str]) -> Decode:
    return lambda scores: Answer(text := transcribe(scores), slots(text))


def _scores(rows: Sequence[Utterance], file: Path) -> tuple[list[str], list[np.ndarray]]:
    """Return the tokens, and each whole recording's log probabilities."""
    if not file.exists():
        model = load_model(MODEL)
        scores = [model.hear(row.samples())[0] for row in track(rows, file.stem, len(rows))]
        file.parent.mkdir(parents=True, exist_ok=True)
        np.savez(file, *scores, tokens=model.scorer.tokens)
    stored = np.load(file)
    return stored["tokens"].tolist(), [stored[f"arr_{n}"] for n in range(len(rows))]


if __name__ == "__main__":
    app()
