"""From a manifest to a model folder."""

import os
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from recognizer.acoustic.features import FrontEnd
from recognizer.acoustic.folder import check_vacant, save_model
from recognizer.acoustic.model import Model
from recognizer.audio import read_audio
from recognizer.errors import AudioError, ManifestError
from recognizer.manifest import Utterance, read_manifest
from recognizer.parallel import in_parallel
from recognizer.progress import track
from recognizer.pronunciation import Lexicon, language_of
from recognizer.training.corpus import Corpus, Example, build_corpus
from recognizer.training.gmm import GmmTraining, Recording, train_gmm
from recognizer.words import words_of

_MOST_UNKNOWN = 0.5  # of the words, for a manifest to count as English or Japanese


@dataclass(frozen=True)
class Trained:
    """A new model, the utterances that it was given, and the recordings that were unreadable."""

    model: Model
    corpus: Corpus
    failures: list[AudioError]


def train(
    manifest: str | os.PathLike[str],
    folder: str | os.PathLike[str],
    *,
    lexicon: Sequence[Path] = (),
    language: str | None = None,
    settings: GmmTraining = GmmTraining(),  # noqa: B008 (frozen)
) -> Trained:
    """Train GMM-HMMs, and save them in a folder that is new or empty."""
    check_vacant(Path(folder))
    corpus = read_corpus(Path(manifest), lexicon, language)
    loaded = in_parallel(_load, corpus.examples, settings.jobs)
    outcomes = list(track(loaded, "Reading audio", len(corpus.examples)))
    failures = [outcome for outcome in outcomes if isinstance(outcome, AudioError)]
    recordings = [outcome for outcome in outcomes if isinstance(outcome, Recording)]
    if not recordings:
        raise ManifestError(f"{manifest}: no recording can be read; the first is {failures[0]}")
    model = train_gmm(recordings, corpus.language, settings)
    save_model(model, Path(folder))
    return Trained(model, corpus, failures)


def read_corpus(manifest: Path, lexicon: Sequence[Path], language: str | None) -> Corpus:
    """Read a manifest and pronounce it, in the language given or else in the one that it shows."""
    utterances = read_manifest(manifest)
    try:
        return build_corpus(utterances, Lexicon(language or _guess_language(utterances), lexicon))
    except ManifestError as error:
        raise ManifestError(f"{manifest}: {error}") from None


def _guess_language(utterances: Sequence[Utterance]) -> str | None:
    words = {word for utterance in utterances for word in words_of(utterance.text or "")}
    if language_of(words) == "ja":
        return "ja"
    known = sum(map(bool, map(Lexicon("en").pronounce, words)))
    return "en" if known > _MOST_UNKNOWN * len(words) else None


def _load(example: Example) -> Recording | AudioError:
    try:
        return Recording(FrontEnd().features(read_audio(example.utterance.audio)), example.parts)
    except AudioError as error:
        return error
