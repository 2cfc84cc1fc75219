"""The corpora of the hybrid models, as clips with program-made labels."""

import itertools
import json
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import numpy as np
import safetensors.numpy

from eval import verbatim
from eval.corpora import is_held_out
from eval.scenes import Source
from recognizer.acoustic.features import HOP
from recognizer.acoustic.model import Model
from recognizer.manifest import Utterance, read_manifest
from recognizer.pronunciation import Lexicon, japanese, kanji
from recognizer.runtime.files import save_durably
from recognizer.runtime.progress import track
from recognizer.runtime.workers import in_parallel
from recognizer.search.alignment import Part, align_transcript
from recognizer.training.clips import (
    FILLER_SOUNDS,
    PAUSE_COLUMNS,
    SHARED_COLUMNS,
    Clip,
    Example,
    Inventory,
    aligned_frames,
    clip_of,
    frames_of_words,
)
from recognizer.training.run import build_corpus

LANGUAGES = ("en", "ja")


class Corpus(NamedTuple):
    """How to draw from a corpus, and the share of its words that fit too badly to learn from."""

    source: Source
    misread: float = 0.0


_JAPANESE = Source((), language=1, speed=(0.8, 1.3), tempo=(0.85, 1.35))
CORPORA = {
    "librispeech/all.tsv": Corpus(Source((), share=29)),
    "en-crowd/train.tsv": Corpus(Source((), share=28), 0.03),
    "accents/train.tsv": Corpus(Source((), share=8, speed=(0.85, 1.1), tempo=(0.9, 1.5)), 0.1),
    "an4/train.tsv": Corpus(Source((), share=10)),
    "calls/sentences-train.tsv": Corpus(Source((), share=20), 0.005),
    "calls/words-train.tsv": Corpus(Source((), share=2)),
    "commands/train.tsv": Corpus(Source((), share=3), 0.02),
    "ja-crowd/train.tsv": Corpus(replace(_JAPANESE, share=42), 0.025),
    "ja-words/all.tsv": Corpus(replace(_JAPANESE, share=11, tempo=(1, 1.6), run_on=True)),
}


def labelled_source(
    manifest: Path, corpus: Corpus, aligner: Model, store: Path, every: int, jobs: int
) -> Source:
    """Label a corpus with an aligner, or read the labels that an earlier run left in `store`."""
    if not store.exists():
        rows = [row for row in read_manifest(manifest) if not is_held_out(row, manifest)]
        examples = _examples(rows[::every], str(aligner.language))
        examples = [example for example in examples if can_say(aligner, example.parts)]
        inventory = Inventory.of(aligner)

        def label(example: Example) -> tuple[Clip, np.ndarray] | None:
            return _labelled(example, aligner, inventory)

        aligned = track(in_parallel(label, examples, jobs), "Aligning", len(examples))
        labelled = list(filter(None, aligned))
        worst = np.quantile(np.concatenate([misfit for _, misfit in labelled]), 1 - corpus.misread)
        _save([part for clip, misfit in labelled for part in _without(clip, misfit > worst)], store)
    clips = _load(store)
    return replace(corpus.source, clips=clips, fillers=list(_fillers(clips)))


def _labelled(
    example: Example, aligner: Model, inventory: Inventory
) -> tuple[Clip, np.ndarray] | None:
    """Return a clip, and how far each word scores below the best states, for each frame."""
    samples = example.utterance.samples()
    emissions = aligner.emissions(aligner.scorer.score(samples))
    alignment = align_transcript(aligner, emissions, verbatim.with_fillers(example))
    if alignment is None:
        return None
    clip = clip_of(example, samples, alignment, aligner, inventory)
    if not example.utterance.phones:
        said = verbatim.with_fillers(example)
        clip = clip._replace(texts=tuple(p.label * (p.label not in FILLER_SOUNDS) for p in said))
    slots = alignment.slot[aligned_frames(samples, alignment, aligner)]
    verbatim.mark(clip.labels, example, samples, slots, inventory)
    columns = aligner.hmms.column[alignment.unit, alignment.state]
    behind = emissions.max(axis=1) - emissions[np.arange(len(columns)), columns]
    return clip, np.array([behind[word].mean() for word in frames_of_words(example, alignment)])


def _examples(utterances: Sequence[Utterance], language: str) -> list[Example]:
    if language == "en" or utterances[0].phones:
        known = Lexicon(language)
        corpus = build_corpus(utterances, language, lambda w: known.pronounce(w) or known.guess(w))
        return corpus.examples
    return [
        Example(utterance, morphemes(utterance.text or "", written=True))
        for utterance in utterances
    ]


def can_say(model: Model, parts: Sequence[Part]) -> bool:
    phonemes = {p for part in parts for variant in part.pronunciations for p in variant}
    readable = parts and all(part.pronunciations for part in parts)
    return bool(readable) and phonemes <= model.topologies.keys()


def morphemes(text: str, written: bool = False) -> list[Part]:
    """Read Japanese a word at a time, as a grammar has it, so that を stays a vowel of its own.

    A part's label is its reading, or else the word as it is `written`.
    """
    words: list[tuple[str, str]] = []
    for morpheme in kanji.open_jtalk().run_frontend(text):
        spelling, reading = morpheme["string"], morpheme["pron"].replace("’", "")
        if words and reading.startswith("ー"):
            words[-1] = words[-1][0] + spelling, words[-1][1] + reading
        elif not japanese.is_punctuation(spelling):
            words.append((spelling, reading))
    return [
        Part(spelling if written else reading, [v for v in japanese.read(reading) if v], 2.0)
        for spelling, reading in words
    ]


def _without(clip: Clip, dropped: np.ndarray) -> Iterator[Clip]:
    """Yield the stretches between the dropped words."""
    edges = [0, *clip.words[dropped].ravel().tolist(), len(clip.labels)]
    pieces = (clip.cut(first, end) for first, end in zip(edges[::2], edges[1::2], strict=True))
    return (piece for piece in pieces if len(piece.words))


def _fillers(clips: Sequence[Clip]) -> Iterator[Clip]:
    for clip in clips:
        for first, end in clip.words.tolist():
            if len(PAUSE_COLUMNS) <= clip.labels[(first + end - 1) // 2] < SHARED_COLUMNS:
                yield clip.cut(first, end)


def _save(clips: Sequence[Clip], store: Path) -> None:
    *columns, texts = zip(*clips, strict=True)
    arrays = dict(zip(Clip._fields, map(np.concatenate, columns), strict=False))
    sizes = np.array([(0, 0), *((len(clip.labels), len(clip.words)) for clip in clips)])
    arrays |= {
        "ends": sizes.cumsum(axis=0),
        "texts": np.frombuffer(json.dumps(texts).encode(), "B"),
    }
    save_durably(store, [safetensors.numpy.save(arrays)])


def _load(store: Path) -> list[Clip]:
    stored = safetensors.numpy.load_file(store)
    samples, labels, words = (stored[name] for name in Clip._fields[:3])
    spans, texts = itertools.pairwise(stored["ends"].tolist()), json.loads(bytes(stored["texts"]))
    return [
        Clip(samples[a * HOP : b * HOP], labels[a:b], words[c:d], tuple(own))
        for ((a, c), (b, d)), own in zip(spans, texts, strict=True)
    ]
