"""Rebuild a shipped hybrid model.

    python -m eval.hybrid en OUT
    python -m eval.hybrid ja OUT

All of Whisper base's encoder is trained. It first learns both languages, so that the little
Japanese profits from the English voices, and then one. The classic models give the first labels,
and the network its own later ones. The work folder keeps labels and checkpoints: run the same
command again to resume. The second language reuses the stages that the two share.
"""

import os
from dataclasses import replace
from pathlib import Path
from typing import Annotated

import torch
import typer

from eval.corpora import DATA, rooms, training_noises
from eval.hybrid_clips import CORPORA, LANGUAGES, labelled_source
from recognizer.acoustic.encoder import pretrained_encoder
from recognizer.acoustic.folder import check_vacant, load_model, save_model
from recognizer.acoustic.graph import Layout
from recognizer.acoustic.model import Model, Tuning
from recognizer.training.augment import Surroundings
from recognizer.training.batches import Batches
from recognizer.training.clips import Source
from recognizer.training.fitting import Stage, Trainer
from recognizer.training.hybrid import hybrid_model
from recognizer.training.labels import Inventory
from recognizer.training.noise import noise_bank

ENCODER, LAYOUT = "openai/whisper-base", Layout(taps=(2, 4, 5), pooled_from=3)
STAGES = {
    "first": Stage(range(900), (1.6e-3, 1.4e-3)),
    "both": Stage(range(1000, 4600), (1.4e-3, 7e-4), sequence=2),
    "en": Stage(range(10000, 11900), (7e-4, 0), sequence=3),
    "ja": Stage(range(20000, 21400), (7e-4, 0), sequence=3),
}
OTHER_LANGUAGE = 0.1  # of its usual share, in the last stage
BACKGROUNDS = 700
TUNINGS = {"en": Tuning(0.3, -0.5, 18.0, 0.4), "ja": Tuning(0.38, -1.0, 20.0, 1.05)}
PRIOR_WEIGHTS = {"en": 0.6, "ja": 0.4}


def main(
    language: str,
    out: Path,
    data: Path = DATA,
    work: Path = Path("work"),
    jobs: int = os.cpu_count() or 1,
    every: Annotated[int, typer.Option(help="For a trial: use every Nth clip and batch.")] = 1,
) -> None:
    check_vacant(out)
    work.mkdir(parents=True, exist_ok=True)
    torch.set_num_threads(jobs)
    classic = [load_model(f"{name}-gmm") for name in LANGUAGES]
    inventories = [Inventory.of(model) for model in classic]
    weights = pretrained_encoder(ENCODER)
    trainer = Trainer(
        {n: w for n, w in weights.items() if not n.startswith("layer_norm")}, LAYOUT, inventories
    )

    def label(aligners: list[Model], name: str) -> list[Source]:
        _check_settings(work / f"{name}.txt", (CORPORA, every))
        return [
            labelled_source(
                data / manifest,
                corpus,
                aligners[corpus.source.language],
                work / f"{name}-{number}.safetensors",
                every,
                jobs,
            )
            for number, (manifest, corpus) in enumerate(CORPORA.items())
        ]

    def fit(name: str, sources: list[Source]) -> None:
        stage, shares = STAGES[name], [source.share for source in sources]
        _check_settings(work / f"{name}.txt", (ENCODER, LAYOUT, BACKGROUNDS, stage, shares))
        stage = stage._replace(batches=stage.batches[::every])
        trainer.fit(Batches(sources, surroundings), stage, work / f"{name}.safetensors")

    def trained(number: int) -> Model:
        model = hybrid_model(*trainer.export(number), LAYOUT, inventories[number])
        return _tuned(model, classic[number])

    sources = label(classic, "classic-labels")
    voices = [clip.samples for source in sources for clip in source.clips[::10]]
    noises = noise_bank(training_noises(data), voices, -(-BACKGROUNDS // every))
    surroundings = Surroundings(noises, rooms(data, "train"))
    fit("first", sources)
    sources = label([trained(number) for number in range(len(LANGUAGES))], "own-labels")
    fit("both", sources)
    own = LANGUAGES.index(language)
    fit(
        language,
        [s if s.language == own else replace(s, share=s.share * OTHER_LANGUAGE) for s in sources],
    )
    save_model(trained(own), out)


def _check_settings(note: Path, settings: object) -> None:
    """Keep a step's settings beside its files, and refuse to resume it with others."""
    if not note.exists():
        note.write_text(repr(settings))
    if note.read_text() != repr(settings):
        raise SystemExit(
            f"{note.parent}: {note.stem} was begun with other settings; name a new --work"
        )


def _tuned(model: Model, classic: Model) -> Model:
    """Vowel length tells Japanese words apart, so `ja` takes its durations from `ja-gmm`."""
    topologies = dict(model.topologies)
    if model.language == "ja":
        for phoneme, (_, transitions) in classic.topologies.items():
            topologies[phoneme] = topologies[phoneme]._replace(transitions=transitions)
    scorer = replace(model.scorer, prior_weight=PRIOR_WEIGHTS[model.language])
    return replace(model, scorer=scorer, topologies=topologies, tuning=TUNINGS[model.language])


if __name__ == "__main__":
    typer.run(main)
