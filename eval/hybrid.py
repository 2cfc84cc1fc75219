"""Rebuild the shipped hybrid models, `en` and `ja`, as OUT/en and OUT/ja.

    python -m eval.hybrid OUT --synthetic FOLDER

One network learns both languages, so that the little real Japanese profits from the English.
The classic models give the first labels, and the network itself the second. Run the same command
again to resume after an interruption.
"""

import multiprocessing
import os
from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
import threadpoolctl
import torch
import typer

from eval.corpora import DATA, training_noises
from recognizer.acoustic.encoder import WHISPER_BASE
from recognizer.acoustic.folder import load_model, save_model
from recognizer.acoustic.hybrid import windows
from recognizer.acoustic.mel import log_mel
from recognizer.acoustic.model import Model
from recognizer.audio import read_audio
from recognizer.manifest import read_manifest
from recognizer.progress import track
from recognizer.pronunciation import Lexicon
from recognizer.search.transcript import Part
from recognizer.training.augment import Clip, Source
from recognizer.training.corpus import Example, build_corpus
from recognizer.training.fitting import Scenes, Schedule, Trainer, network_columns
from recognizer.training.hybrid import hybrid_model, label_clip
from recognizer.training.labels import Inventory
from recognizer.training.network import Network

LANGUAGES = EN, JA = "en", "ja"
RANK = 24
RELABEL_AT = 0.3  # of the steps
CHECKPOINT_EVERY = 500
CORES = os.cpu_count() or 1


@dataclass(frozen=True)
class Corpus:
    manifest: str
    language: str
    variation: Source
    synthetic: bool = False


JAPANESE = Source((), speed=(0.75, 1.25))
CORPORA = [
    Corpus("librispeech/all.tsv", EN, Source((), share=30)),
    Corpus("an4/train.tsv", EN, Source((), share=7)),
    Corpus("calls/sentences-train.tsv", EN, Source((), share=13)),
    Corpus("calls/words-train.tsv", EN, Source((), share=2)),
    Corpus("ja-words/all.tsv", JA, replace(JAPANESE, share=18, tempo=(1, 1.7), run_on=True)),
    Corpus("ja-openjtalk/all.tsv", JA, replace(JAPANESE, share=13), synthetic=True),
    Corpus("ja-kokoro/all.tsv", JA, replace(JAPANESE, share=14), synthetic=True),
    # Fillers have no share of their own: they go into the pauses of their language's corpora.
    Corpus("en-fillers/all.tsv", EN, Source((), share=0), synthetic=True),
    Corpus("ja-fillers/all.tsv", JA, Source((), share=0), synthetic=True),
]


class Material:
    """Every corpus's examples, and their clips under the latest labels."""

    def __init__(self, data: Path, synthetic: Path) -> None:
        aligners = {language: load_model(f"{language}-gmm") for language in LANGUAGES}
        self.inventories = {language: Inventory.of(aligners[language]) for language in LANGUAGES}
        self.columns = network_columns(list(self.inventories.values()))
        self.noises = training_noises(data)
        self.examples = [
            (corpus, example)
            for corpus in CORPORA
            for example in _examples(corpus, synthetic if corpus.synthetic else data)
        ]

        def label(number: int) -> Clip | None:
            corpus, example = self.examples[number]
            aligner, samples = aligners[corpus.language], read_audio(example.utterance.audio)
            scores = aligner.scorer.score(samples)
            return label_clip(example, samples, scores, aligner, self.inventories[corpus.language])

        self.clips = _on_all_cores(label, len(self.examples), "Aligning")

    def model(self, trainer: Trainer, language: str) -> Model:
        number = LANGUAGES.index(language)
        return hybrid_model(trainer, number, self.columns[number], self.inventories[language])

    def relabel(self, trainer: Trainer) -> None:
        """Align every clip again, with the network."""
        aligners = {language: self.model(trainer, language) for language in LANGUAGES}
        posteriors = {}
        for number, language in enumerate(LANGUAGES):
            pairs = enumerate(zip(self.examples, self.clips, strict=True))
            own = {n: clip for n, ((c, _), clip) in pairs if clip and c.language == language}
            posteriors.update(_predict(trainer, number, own))

        def label(number: int) -> np.ndarray | None:
            (corpus, example), clip = self.examples[number], self.clips[number]
            if clip is None:
                return None
            aligner, inventory = aligners[corpus.language], self.inventories[corpus.language]
            scores = posteriors[number][:, : inventory.size] - 0.5 * aligner.scorer.log_prior
            return label_clip(example, clip.samples, scores, aligner, inventory).labels

        labels = _on_all_cores(label, len(self.examples), "Realigning")
        self.clips = [
            c and c._replace(labels=new) for c, new in zip(self.clips, labels, strict=True)
        ]

    def scenes(self, batch_seconds: int) -> Scenes:
        def clips(wanted: Callable[[Corpus], bool]) -> list[Clip]:
            pairs = zip(self.examples, self.clips, strict=True)
            return [clip for (corpus, _), clip in pairs if clip and wanted(corpus)]

        def source(corpus: Corpus) -> Source:
            return replace(
                corpus.variation,
                clips=clips(lambda other: other is corpus),
                language=LANGUAGES.index(corpus.language),
                fillers=clips(lambda c: c.language == corpus.language and not c.variation.share),
            )

        return Scenes([source(c) for c in CORPORA if c.variation.share], self.noises, batch_seconds)


def main(
    out: Path,
    data: Path = DATA,
    synthetic: Path = Path("synthetic"),
    encoder: Path | None = None,
    steps: int = 12000,
) -> None:
    torch.manual_seed(0)
    schedule = Schedule(steps, adapter_rate=1e-3)
    material = Material(data, synthetic)
    network = Network(WHISPER_BASE.load(encoder), material.columns[-1][-1] + 1, RANK)
    trainer = Trainer(network, material.columns, schedule)
    out.mkdir(parents=True, exist_ok=True)
    _train(trainer, material, int(RELABEL_AT * steps), out / "first.safetensors")
    material.relabel(trainer)
    _train(trainer, material, steps, out / "second.safetensors")
    for language in LANGUAGES:
        save_model(material.model(trainer, language), out / language)


def _train(trainer: Trainer, material: Material, until: int, checkpoint: Path) -> None:
    if checkpoint.exists():
        trainer.resume(checkpoint)
    steps = range(trainer.step, until)
    batches = material.scenes(trainer.schedule.batch_seconds).batches(steps, CORES - 1)
    for batch in track(batches, "Training", len(steps)):
        trainer.learn(batch)
        if trainer.step % CHECKPOINT_EVERY == 0 or trainer.step == until:
            trainer.save(checkpoint)


def _examples(corpus: Corpus, folder: Path) -> list[Example]:
    utterances = read_manifest(folder / corpus.manifest)
    if corpus.manifest.startswith("en-fillers"):
        marks = {"uh": "[uh]", "er": "[uh]", "um": "[um]", "hmm": "[um]"}
        return [Example(u, [Part(marks[u.text], [u.phones])]) for u in utterances]
    if corpus.manifest.startswith("ja-fillers"):
        # Kokoro garbles Japanese fillers.
        utterances = [u for u in utterances if u.speaker.startswith("mei")]
    return build_corpus(utterances, Lexicon(corpus.language), guess=True).examples


def _predict(trainer: Trainer, language: int, clips: dict[int, Clip]) -> Iterable[tuple[int, Any]]:
    """Yield each clip's log posteriors. Windows of like length go through the network together."""
    pieces = [(n, heard, kept) for n, c in clips.items() for heard, kept in windows(len(c.samples))]
    mels = [log_mel(clips[n].samples[heard].astype(np.float32)) for n, heard, _ in pieces]
    order = np.argsort([mel.shape[1] for mel in mels])
    scores = {}
    for batch in np.array_split(order, 1 + len(order) // 32):
        length = -(-mels[batch[-1]].shape[1] // 100) * 100
        padded = [
            np.pad(mel, ((0, 0), (0, length - mel.shape[1])), constant_values=mel.min())
            for mel in (mels[piece] for piece in batch)
        ]
        scores.update(zip(batch, trainer.predict(np.array(padded), language), strict=True))
    parts: dict[int, list[np.ndarray]] = {number: [] for number in clips}
    for piece, (number, _, kept) in enumerate(pieces):
        parts[number].append(scores[piece][kept])
    return ((number, np.vstack(windowed)) for number, windowed in parts.items())


_task: Callable[[int], Any]


def _on_all_cores(task: Callable[[int], Any], count: int, description: str) -> list[Any]:
    """Run a closure in forked processes, which inherit it and its data without copying."""
    global _task
    _task = task
    with threadpoolctl.threadpool_limits(1):
        task(0)  # compiles the kernels once, before the fork
        with multiprocessing.get_context("fork").Pool(CORES) as pool:
            return list(track(pool.imap(_run_task, range(count), 32), description, count))


def _run_task(number: int) -> Any:
    return _task(number)


if __name__ == "__main__":
    typer.run(main)
