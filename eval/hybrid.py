"""Rebuild a shipped hybrid model.

    python -m eval.hybrid en OUT --synthetic FOLDER --work FOLDER
    python -m eval.hybrid ja OUT --synthetic FOLDER --work FOLDER

Each head first learns both languages. That way the little real Japanese profits from the English,
and from its breaths and clicks. The classic models give the labels. The work folder keeps the
encoded batches and checkpoints: run the same command again to resume.
"""

import os
from dataclasses import replace
from pathlib import Path
from typing import Annotated, NamedTuple

import typer

from eval.corpora import DATA, training_noises
from recognizer.acoustic.encoder import Encoder
from recognizer.acoustic.folder import check_vacant, load_model, save_model
from recognizer.acoustic.model import Model, Tuning
from recognizer.manifest import read_manifest
from recognizer.pronunciation import Lexicon
from recognizer.runtime.progress import track
from recognizer.runtime.workers import in_parallel
from recognizer.search.transcript import Part
from recognizer.training.augment import Clip, Source
from recognizer.training.batches import Batches
from recognizer.training.corpus import Example, build_corpus
from recognizer.training.fitting import Trainer
from recognizer.training.hybrid import hybrid_model, label_clip
from recognizer.training.labels import Inventory

LANGUAGES = ("en", "ja")
JOBS = os.cpu_count() or 1


class Stage(NamedTuple):
    """Training on fresh batches. `weights` multiply the shares of each language that it learns."""

    batches: range
    batch_seconds: int
    weights: dict[str, float]
    epochs: int
    rate: float
    dropout: float = 0.1
    sequence: float = 0.0  # the weight of the sequence loss
    adapting: bool = False  # the encoder learns too


class Recipe(NamedTuple):
    encoder: Encoder
    tuning: Tuning
    prior_weight: float
    stages: list[Stage]
    timed: bool = False  # takes the phonemes' durations from the classic model


BASE = "f3106a6c48cd87ac450d9060cc1718094aa0df2d88edb62a759a1ffc758d60c1"
SMALL = "5f90bee99b77c6edc46b4e8d5961b2339244b3a104d07fed2cf63a94df8581b5"
RECIPES = {
    "en": Recipe(
        Encoder("openai/whisper-base", BASE, (2, 4, 5)),
        Tuning(0.3, -0.5, 18.0, least_gain=0.4),
        0.6,
        [
            Stage(range(812), 40, {"en": 1, "ja": 1}, epochs=3, rate=2e-3),
            Stage(range(2000, 3400), 20, {"en": 1}, epochs=2, rate=1e-3),
            Stage(range(4000, 6600), 20, {"en": 1}, epochs=1, rate=1e-3, sequence=3, adapting=True),
        ],
    ),
    "ja": Recipe(
        Encoder("openai/whisper-small", SMALL, (6, 9, 11)),
        Tuning(0.38, -1.0, 20.0, least_gain=1.05),
        0.4,
        [
            Stage(range(725), 20, {"en": 0.15, "ja": 1}, epochs=4, rate=2e-3, dropout=0.3),
            Stage(range(1000, 1600), 20, {"ja": 1}, epochs=2, rate=1e-3, dropout=0.3, sequence=3),
        ],
        timed=True,  # Vowel length tells Japanese words apart.
    ),
}

_JAPANESE = Source((), language=1, speed=(0.75, 1.25))
REAL = {
    "librispeech/all.tsv": Source((), share=30),
    "an4/train.tsv": Source((), share=7),
    "calls/sentences-train.tsv": Source((), share=13),
    "calls/words-train.tsv": Source((), share=2),
    "ja-words/all.tsv": replace(_JAPANESE, share=18, tempo=(1, 1.7), run_on=True),
}
SYNTHETIC = {
    "ja-openjtalk/all.tsv": replace(_JAPANESE, share=13),
    "ja-kokoro/all.tsv": replace(_JAPANESE, share=14),
}


def main(
    language: str,
    out: Path,
    data: Path = DATA,
    synthetic: Path = Path("synthetic"),
    work: Path = Path("work"),
    every: Annotated[int, typer.Option(help="For a trial: use every Nth clip and batch.")] = 1,
) -> None:
    check_vacant(out)
    recipe, work = RECIPES[language], work / f"{language}-{every}"
    aligners = {name: load_model(f"{name}-gmm") for name in LANGUAGES}
    sources, noises = _sources(aligners, data, synthetic, every), training_noises(data)
    work.mkdir(parents=True, exist_ok=True)
    encoder, head = recipe.encoder, {}
    for number, stage in enumerate(recipe.stages):
        learnt, numbers = list(stage.weights), stage.batches[::every]
        drawn = [
            replace(source, language=learnt.index(name), share=source.share * weight)
            for name, weight in stage.weights.items()
            for source in sources[name]
        ]
        scenes = Batches(drawn, noises, encoder, stage.batch_seconds)
        batches = scenes.fresh(numbers) if stage.adapting else scenes.stored(numbers, work, JOBS)
        inventories = [Inventory.of(aligners[name]) for name in learnt]
        trainer = Trainer(encoder, inventories, stage.dropout, stage.sequence, stage.adapting)
        trainer.head.load_weights(head)
        trainer.fit(batches, stage.epochs, stage.rate, work / f"checkpoint-{number}.safetensors")
        encoder, head, counts = trainer.export(learnt.index(language))
    model = hybrid_model(encoder, head, counts, Inventory.of(aligners[language]))
    if recipe.timed:
        model = _with_durations(model, aligners[language])
    scorer = replace(model.scorer, prior_weight=recipe.prior_weight)
    save_model(replace(model, scorer=scorer, tuning=recipe.tuning), out)


def _with_durations(model: Model, classic: Model) -> Model:
    timed = {
        phoneme: model.topologies[phoneme]._replace(transitions=topology.transitions)
        for phoneme, topology in classic.topologies.items()
    }
    return replace(model, topologies={**model.topologies, **timed})


def _sources(
    aligners: dict[str, Model], data: Path, synthetic: Path, every: int
) -> dict[str, list[Source]]:
    fillers = {name: _clips(_fillers(synthetic, name)[::every], m) for name, m in aligners.items()}
    manifests = {data / name: source for name, source in REAL.items()}
    manifests |= {synthetic / name: source for name, source in SYNTHETIC.items()}
    sources: dict[str, list[Source]] = {name: [] for name in LANGUAGES}
    for manifest, source in manifests.items():
        name = LANGUAGES[source.language]
        corpus = build_corpus(read_manifest(manifest)[::every], Lexicon(name), guess=True)
        clips = _clips(corpus.examples, aligners[name])
        sources[name].append(replace(source, clips=clips, fillers=fillers[name]))
    return sources


def _fillers(synthetic: Path, language: str) -> list[Example]:
    utterances = read_manifest(synthetic / f"{language}-fillers/all.tsv")
    if language == "en":
        marks = {"uh": "[uh]", "er": "[uh]", "um": "[um]", "hmm": "[um]"}
        return [Example(u, [Part(marks[u.text], [u.phones])]) for u in utterances]
    # Kokoro garbles Japanese fillers, so only Open JTalk's are used.
    spoken_well = [utterance for utterance in utterances if utterance.speaker.startswith("mei")]
    return build_corpus(spoken_well, Lexicon(language)).examples


def _clips(examples: list[Example], aligner: Model) -> list[Clip]:
    inventory = Inventory.of(aligner)

    def label(example: Example) -> Clip | None:
        return label_clip(example, example.utterance.samples(), aligner, inventory)

    labelled = track(in_parallel(label, examples, JOBS), "Aligning", len(examples))
    return [clip for clip in labelled if clip]


if __name__ == "__main__":
    typer.run(main)
