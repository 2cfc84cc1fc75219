"""Measure the languages that borrow the English model, and fit their verdict.

    python -m eval.languages score [LANGUAGE...]
    python -m eval.languages fit recognizer/acoustic/models/borrowed.json

Each language has about 50 read sentences. They are decoded under a list of them all, under that
list without the spoken one, under near misses of it, and under their word pairs. All are closed
tasks. A near miss is program-made: one word is swapped for a like one among the language's common
words, dropped or added. The table of sounds and the verdict were chosen on the languages `FITTED`.
"""

import json
import tempfile
from collections.abc import Iterator
from dataclasses import asdict, replace
from pathlib import Path
from typing import Annotated

import numpy as np
import typer

from eval.calibration import fitted_to, unfitted
from eval.calibration_trials import common_words, trials
from eval.corpora import DATA
from eval.near_misses import Vocabulary, grammar_of, grammar_of_choices, grammar_of_pairs
from eval.speed import whisper_command
from eval.spontaneous import tables
from eval.spontaneous.bench import Trial
from recognizer import Recognizer
from recognizer.acoustic.borrowed import borrowed
from recognizer.acoustic.folder import load_model
from recognizer.acoustic.model import Model
from recognizer.decoding.hearing import Hearing
from recognizer.evaluation.normalising import spoken
from recognizer.manifest import Utterance, read_manifest
from recognizer.runtime.text import words_of

FITTED, HELD_OUT = ("de", "es", "fr"), ("it", "nl", "pl")
app = typer.Typer(add_completion=False)


@app.command()
def fit(out: Path, model: str = "en", data: Path = DATA, jobs: int = 1) -> None:
    """Fit one verdict for all of them."""
    lent = [borrowed(load_model(model), language) for language in FITTED]
    tried = [trial for each in lent for trial in trials(unfitted(each), data, jobs)]
    fitted = fitted_to(tried, lent[0])
    parts = {"calibration": fitted.calibration, "judge": fitted.judge}
    lines = (f' "{name}": {json.dumps(asdict(part))}' for name, part in parts.items())
    out.write_text("{\n" + ",\n".join(lines) + "\n}\n")


@app.command()
def score(
    languages: Annotated[list[str] | None, typer.Argument()] = None,
    model: str = "en",
    data: Path = DATA,
    peer: Annotated[bool, typer.Option(help="Give whisper-base's word errors too.")] = False,
    failures: bool = False,
) -> None:
    for language in languages or FITTED + HELD_OUT:
        lent = borrowed(load_model(model), language)
        rows = read_manifest(data / f"languages/{language}.tsv")
        texts = [words_of((row.text or "").lower().replace("’", "'")) for row in rows]
        hearings = [Hearing.of(row.samples(), lent) for row in rows]
        decoded = tables.decoded(_trials(lent, texts, hearings), {})
        print(*tables.table({language: decoded}), sep="\n")
        print(*tables.failures(decoded) if failures else (), sep="\n")
        pairs = Recognizer(grammar_of_pairs(texts, language), lent)
        lenient = replace(pairs.options, reject=False)
        results = (pairs.decode(hearing, options=lenient) for hearing in hearings)
        print("\nWord pairs:", _errors(rows, [r.best.text if r.best else "" for r in results]))
        if peer:
            print("whisper-base:", _errors(rows, _transcripts(rows, language)), flush=True)


def _trials(model: Model, texts: list[list[str]], hearings: list[Hearing]) -> Iterator[Trial]:
    language, random = str(model.language), np.random.default_rng(1)
    listed = Recognizer(grammar_of(texts, language), model)
    vocabulary = Vocabulary(common_words(language), language)
    for words, hearing in zip(texts, hearings, strict=True):
        text, others = " ".join(words), grammar_of([t for t in texts if t != words], language)
        yield Trial("Listed", listed, hearing, text, text)
        yield Trial("Missing from the list", Recognizer(others, model), hearing, None, text)
        if miss := vocabulary.near_miss(words, random):
            near = Recognizer(grammar_of_choices(miss[1], language), model)
            yield Trial("A near miss", near, hearing, None, text)


def _errors(rows: list[Utterance], texts: list[str]) -> str:
    import kaldialign

    pairs = [(spoken(row.text or ""), spoken(text)) for row, text in zip(rows, texts, strict=True)]
    errors = [kaldialign.edit_distance(*pair)["total"] for pair in pairs]
    rate = sum(errors) / sum(len(said) for said, _ in pairs)
    return f"rank 1 {100 * errors.count(0) / len(rows):.1f}, word errors {100 * rate:.1f}"


def _transcripts(rows: list[Utterance], language: str) -> list[str]:
    with tempfile.TemporaryDirectory() as folder:
        whisper_command.convert(converted := Path(folder, "whisper"))
        transcribe = whisper_command.transcriber(converted, language=language)
        return [transcribe(row.samples()) for row in rows]


if __name__ == "__main__":
    app()
