"""Build a shipped hybrid model, from Whisper base's public weights and the corpora.

    python -m eval.hybrid en OUT
    python -m eval.hybrid ja OUT

The encoder has two readers: a head that scores phoneme states, and Whisper's own decoder, which is
frozen. The decoder's loss on the transcripts, and a low rate, keep the encoder near the public one,
which has a robustness that these corpora can't teach.

The classic models label the corpora. The head learns both languages from that, first alone and then
with the encoder, and the network labels the corpora anew. From there on the head's loss is
cross-entropy for each frame plus lattice-free boosted MMI, and the last stage is for one language.
The encoder of `en` is then blended with the public one, and its head learns once more. `ja` gets a
second round, on its own labels, in which its encoder is drawn towards the public one. For `en` such
a round, with 5 h more speech and half of the scenes harsh, gains little in rooms and nothing in
noise, and makes it listen to distant voices. Last, `eval.calibration` fits the verdict.

A training scene is a phrase of 0.3 to 10 s, or noise alone. It gets another voice and pace, a room,
a microphone and a background, from 0 dB up. Some are clipped, cut to the telephone band, coarsely
quantised or passed through MP3, and some have a distant voice that is labelled as pause. The
kitchen noise and nine buildings' rooms are never trained on.

The work folder keeps labels, checkpoints and trials, and the two commands share it. Run the same
command again to resume.
"""

import os
import pickle
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Annotated

import numpy as np
import torch
import typer

from eval.calibration import fitted_to, unfitted
from eval.calibration_trials import trials
from eval.corpora import DATA, rooms, training_noises
from eval.hybrid_clips import CORPORA, LANGUAGES, Corpus, labelled_source
from eval.scenes import Batches, Rooms, Source, noise_bank
from eval.trainer import JointTrainer, Stage, memory_of, new_network
from eval.whisper import REPOSITORY, TorchDecoder, public_decoder
from recognizer.acoustic.encoder import pretrained_encoder
from recognizer.acoustic.folder import check_vacant, load_model, save_model
from recognizer.acoustic.graphs import CLOSING, MEMORY, POSITIONS, Layout, Weights
from recognizer.acoustic.hybrid import HybridScorer
from recognizer.acoustic.model import Model, Tuning
from recognizer.runtime.files import save_durably
from recognizer.training.clips import Inventory, hybrid_model

LAYOUT = Layout(taps=(2, 4, 5))
STAGES = {
    "head": Stage(range(600), (2e-3, 1.4e-3), reading=2, encoder=0),
    "first": Stage(range(1000, 1700), (1.4e-3, 1.2e-3), reading=2, encoder=0.05),
    "both": Stage(range(2000, 3400), (1.2e-3, 8.64e-4), sequence=3, reading=2, encoder=0.05),
    "en": Stage(range(10000, 13500), (9e-4, 0), sequence=3, reading=2, encoder=0.07),
    "en-head": Stage(range(14000, 14700), (3e-4, 0), sequence=3, reading=2, encoder=0),
    "ja": Stage(range(20000, 21100), (8e-4, 0), sequence=3, reading=2, encoder=0.07),
    "ja-last": Stage(range(40000, 41400), (6e-4, 0), sequence=3, reading=2, encoder=0.1, anchor=3),
}
# The shares of scenes with no room or noise, and with a distant voice. Rooms alone would teach a
# network to listen to such voices. A third share is that of harsh scenes among the others.
SCENES = {"en": (0.03, 0.3), "en-head": (0.03, 0.4), "ja": (0.25, 0.1), "ja-last": (0.2, 0.1, 0.15)}
JOINT_SCENES = 0.1, 0.15
ENGLISH_IN_JA = 0.2  # of its usual share, for the sake of more voices
LAST_SHARES = {"ja-crowd/train.tsv": 80, "ja-words/all.tsv": 20}
PUBLIC_SHARE = 0.4  # of the weights of the encoder of `en`, which wins back some of what it forgot
CLOSING_ROWS, ADAPTER_WIDTH = 16, 128
BACKGROUNDS = 700
TUNINGS = {"en": Tuning(0.27, -1.0, 18.0, 0.8), "ja": Tuning(0.35, -0.5, 20.0, 0.9, 0.7)}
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
    recipe = _Recipe(data, work, jobs, every)
    model = recipe.japanese() if language == "ja" else recipe.first_round(language)
    if not (store := work / f"{language}-trials.pickle").exists():
        save_durably(store, [pickle.dumps(trials(unfitted(model), data, jobs, every))])
    save_model(fitted_to(pickle.loads(store.read_bytes()), model), out)


@dataclass(frozen=True)
class _Recipe:
    data: Path
    work: Path
    jobs: int
    every: int

    def first_round(self, language: str) -> Model:
        """Train from the public weights."""
        classic = [load_model(f"{name}-gmm") for name in LANGUAGES]
        inventories = [Inventory.of(model) for model in classic]
        trainer = _trainer(_pretrained(), inventories)
        sources = self._labelled(CORPORA, classic, "classic-labels")
        noises = self._noises(sources)
        self._fit(trainer, "head", sources, noises)
        self._fit(trainer, "first", sources, noises)
        sources = self._labelled(CORPORA, _trained(trainer, inventories), "own-labels")
        self._fit(trainer, "both", sources, noises)
        english, japanese = ([s for s in sources if s.language == n] for n in range(len(LANGUAGES)))
        fewer = [replace(source, share=source.share * ENGLISH_IN_JA) for source in english]
        self._fit(trainer, language, {"en": english, "ja": fewer + japanese}[language], noises)
        if language == "en":
            trainer.blend(PUBLIC_SHARE)
            self._fit(trainer, "en-head", english, noises)
        return _trained(trainer, inventories)[LANGUAGES.index(language)]

    def japanese(self) -> Model:
        """Return the model of the second round, which starts from a draft's rounded weights."""
        if not (folder := self.work / "ja-draft").exists():
            save_model(self.first_round("ja"), folder)
        draft, corpora = load_model(folder), {}
        assert isinstance(draft.scorer, HybridScorer)
        trainer = _trainer(draft.scorer.network.weights(), inventories := [Inventory.of(draft)])
        for file, share in LAST_SHARES.items():
            source = replace(CORPORA[file].source, share=share, language=0)
            corpora[file] = CORPORA[file]._replace(source=source)
        sources = self._labelled(corpora, [draft], "ja-labels")
        self._fit(trainer, "ja-last", sources, self._noises(sources))
        return _trained(trainer, inventories)[0]

    def _labelled(
        self, corpora: dict[str, Corpus], aligners: list[Model], name: str
    ) -> list[Source]:
        _check_settings(self.work / f"{name}.txt", (corpora, self.every))
        sources = []
        for number, (file, corpus) in enumerate(corpora.items()):
            store, aligner = (
                self.work / f"{name}-{number}.safetensors",
                aligners[corpus.source.language],
            )
            sources.append(
                labelled_source(self.data / file, corpus, aligner, store, self.every, self.jobs)
            )
        return sources

    def _noises(self, sources: list[Source]) -> list[np.ndarray]:
        voices = [clip.samples for source in sources for clip in source.clips[::10]]
        return noise_bank(training_noises(self.data), voices, -(-BACKGROUNDS // self.every))

    def _fit(
        self, trainer: JointTrainer, name: str, sources: list[Source], noises: list[np.ndarray]
    ) -> None:
        stage, scenes = STAGES[name], SCENES.get(name, JOINT_SCENES)
        settings = REPOSITORY, LAYOUT, BACKGROUNDS, scenes, stage, [s.share for s in sources]
        _check_settings(self.work / f"{name}.txt", settings)
        batches = Batches(sources, Rooms(noises, rooms(self.data, "train"), *scenes))
        stage = stage._replace(batches=stage.batches[:: self.every])
        trainer.fit(batches, stage, self.work / f"{name}.safetensors")


def _trainer(weights: Weights, inventories: list[Inventory]) -> JointTrainer:
    trainer = JointTrainer(weights, LAYOUT, inventories)
    precision = torch.bfloat16 if trainer.bfloat16 else torch.float32
    trainer.decoder, trainer.public = TorchDecoder(*public_decoder(), precision), _pretrained()
    return trainer


def _trained(trainer: JointTrainer, inventories: list[Inventory]) -> list[Model]:
    return [
        _tuned(hybrid_model(*trainer.export(number), LAYOUT, inventory))
        for number, inventory in enumerate(inventories)
    ]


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


def _tuned(model: Model) -> Model:
    """Vowel length tells Japanese words apart, so `ja` takes its durations from `ja-gmm`."""
    topologies = dict(model.topologies)
    if model.language == "ja":
        for phoneme, (_, transitions) in load_model("ja-gmm").topologies.items():
            topologies[phoneme] = topologies[phoneme]._replace(transitions=transitions)
    scorer = replace(model.scorer, prior_weight=PRIOR_WEIGHTS[model.language])
    return replace(model, scorer=scorer, topologies=topologies, tuning=TUNINGS[model.language])


if __name__ == "__main__":
    typer.run(main)
