"""Build a shipped hybrid model, from Whisper base's public weights and the corpora.

    python -m eval.hybrid en OUT
    python -m eval.hybrid ja OUT

The encoder has two readers: a head that scores phoneme states, and Whisper's own decoder, which is
frozen. The decoder's loss on the transcripts, and a low rate, keep the encoder near the public one,
which has a robustness that these corpora can't teach.

The classic models label the corpora. The head learns both languages from that, first alone and then
with the encoder, and the network labels the corpora anew. From there on the head's loss is
cross-entropy for each frame plus lattice-free boosted MMI, and the last stage is for one language.
The encoder of `en` is then blended with the public one, and its head learns once more. Last,
`eval.calibration` fits the verdict.

A training scene is a phrase of 0.3 to 10 s, or noise alone. It gets another voice and pace, a room,
a microphone and a background, from 0 dB up. Some are clipped, cut to the telephone band, coarsely
quantised or passed through MP3, and some have a distant voice that is labelled as pause. The
kitchen noise and nine buildings' rooms are never trained on.

The work folder keeps labels and checkpoints, and the two commands share it. Run the same command
again to resume.
"""

import os
from dataclasses import replace
from pathlib import Path
from typing import Annotated

import numpy as np
import torch
import typer

from eval.calibration import calibrated
from eval.corpora import DATA, rooms, training_noises
from eval.hybrid_clips import CORPORA, LANGUAGES, labelled_source
from eval.scenes import Batches, Rooms, Source, noise_bank
from eval.trainer import JointTrainer, Stage, memory_of, new_network
from eval.whisper import REPOSITORY, TorchDecoder, public_decoder
from recognizer.acoustic.encoder import pretrained_encoder
from recognizer.acoustic.folder import check_vacant, load_model, save_model
from recognizer.acoustic.graphs import CLOSING, MEMORY, POSITIONS, Layout, Weights
from recognizer.acoustic.model import Model, Tuning
from recognizer.training.clips import Inventory, hybrid_model

LAYOUT = Layout(taps=(2, 4, 5))
STAGES = {
    "head": Stage(range(600), (2e-3, 1.4e-3), reading=2, encoder=0),
    "first": Stage(range(1000, 1700), (1.4e-3, 1.2e-3), reading=2, encoder=0.05),
    "both": Stage(range(2000, 3400), (1.2e-3, 8.64e-4), sequence=3, reading=2, encoder=0.05),
    "en": Stage(range(10000, 13500), (9e-4, 0), sequence=3, reading=2, encoder=0.07),
    "en-head": Stage(range(14000, 14700), (3e-4, 0), sequence=3, reading=2, encoder=0),
    "ja": Stage(range(20000, 21100), (8e-4, 0), sequence=3, reading=2, encoder=0.07),
}
# The shares of scenes with no room or noise, and with a distant voice. Rooms alone would teach a
# network to listen to such voices.
SCENES = {"en": (0.03, 0.3), "en-head": (0.03, 0.4), "ja": (0.25, 0.1)}
JOINT_SCENES = 0.1, 0.15
ENGLISH_IN_JA = 0.2  # of its usual share, for the sake of more voices
PUBLIC_SHARE = 0.4  # of the weights of the encoder of `en`, which wins back some of what it forgot
CLOSING_ROWS, ADAPTER_WIDTH = 16, 128
BACKGROUNDS = 700
TUNINGS = {"en": Tuning(0.27, -1.0, 18.0, 0.8), "ja": Tuning(0.47, -0.5, 25.0, 1.2, 0.9)}
PRIOR_WEIGHTS = {"en": 0.75, "ja": 0.7}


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
    torch.set_flush_denormal(True)  # The chances of most tokens are so small, and slow.
    classic = [load_model(f"{name}-gmm") for name in LANGUAGES]
    inventories = [Inventory.of(model) for model in classic]
    trainer = JointTrainer(_pretrained(), LAYOUT, inventories)
    precision = torch.bfloat16 if trainer.bfloat16 else torch.float32
    trainer.decoder = TorchDecoder(*public_decoder(), precision)

    def label(aligners: list[Model], name: str) -> list[Source]:
        _check_settings(work / f"{name}.txt", (CORPORA, every))
        stores = (work / f"{name}-{number}.safetensors" for number in range(len(CORPORA)))
        return [
            labelled_source(
                data / file, corpus, aligners[corpus.source.language], store, every, jobs
            )
            for (file, corpus), store in zip(CORPORA.items(), stores, strict=True)
        ]

    def fit(name: str, sources: list[Source]) -> None:
        stage, shares = STAGES[name], [source.share for source in sources]
        spared, talk = SCENES.get(name, JOINT_SCENES)
        settings = REPOSITORY, LAYOUT, BACKGROUNDS, spared, talk, stage, shares
        _check_settings(work / f"{name}.txt", settings)
        stage = stage._replace(batches=stage.batches[::every])
        batches = Batches(sources, Rooms(noises, responses, spared, talk))
        trainer.fit(batches, stage, work / f"{name}.safetensors")

    def trained() -> list[Model]:
        return [
            _tuned(hybrid_model(*trainer.export(number), LAYOUT, inventory), classic[number])
            for number, inventory in enumerate(inventories)
        ]

    sources = label(classic, "classic-labels")
    voices = [clip.samples for source in sources for clip in source.clips[::10]]
    noises = noise_bank(training_noises(data), voices, -(-BACKGROUNDS // every))
    responses = rooms(data, "train")
    fit("head", sources)
    fit("first", sources)
    sources = label(trained(), "own-labels")
    fit("both", sources)
    english, japanese = ([s for s in sources if s.language == n] for n in range(len(LANGUAGES)))
    fewer = [replace(source, share=source.share * ENGLISH_IN_JA) for source in english]
    fit(language, {"en": english, "ja": fewer + japanese}[language])
    if language == "en":
        trainer.blend(_pretrained(), PUBLIC_SHARE)
        fit("en-head", english)
    save_model(calibrated(trained()[LANGUAGES.index(language)], data, jobs, every), out)


def _pretrained() -> Weights:
    """Add the way to the decoder: the last norm, an adapter that starts idle, and closing rows.

    Whisper pads speech with silence to 30 s, and its decoder attends to that. A few learnt rows
    take the padding's place. They start as what the encoder makes of silence.
    """
    weights = pretrained_encoder(REPOSITORY)
    width, random = len(weights["conv1.bias"]), np.random.default_rng(0)
    added = {f"norm.{part}": weights.pop(f"layer_norm.{part}") for part in ("weight", "bias")}
    added["fc1.weight"] = random.normal(0, width**-0.5, (ADAPTER_WIDTH, width))
    added["fc2.weight"] = np.zeros((width, ADAPTER_WIDTH))
    weights |= {f"{MEMORY}.{name}": array.astype(np.float32) for name, array in added.items()}
    network = new_network(weights | {CLOSING: np.zeros((0, width), np.float32)}, LAYOUT, 1)
    with torch.no_grad():
        _, hidden = network(torch.full((1, 80, 2 * len(weights[POSITIONS])), -0.7))
        rows = memory_of(network, hidden)[0].numpy()
    return weights | {CLOSING: rows[np.linspace(300, len(rows) - 1, CLOSING_ROWS).astype(int)]}


def _check_settings(note: Path, settings: object) -> None:
    """Keep a step's settings beside its files, and refuse to resume it with others."""
    if not note.exists():
        note.write_text(repr(settings))
    if note.read_text() != repr(settings):
        raise SystemExit(
            f"{note.parent}: {note.stem} was begun with other settings; use a new --work"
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
