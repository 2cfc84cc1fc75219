"""From a manifest to a model folder."""

import importlib.util
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from recognizer.acoustic.features import FrontEnd
from recognizer.acoustic.folder import check_vacant, load_model, save_model
from recognizer.acoustic.hybrid import HybridScorer
from recognizer.acoustic.model import Model
from recognizer.errors import AudioError, ManifestError, ModelError
from recognizer.manifest import PAUSE_MARKS, Utterance, read_manifest
from recognizer.pronunciation import Lexicon, language_of
from recognizer.pronunciation.cmu import plain_arpabet
from recognizer.pronunciation.phonemes import Variants
from recognizer.runtime.files import Source, as_paths
from recognizer.runtime.progress import track
from recognizer.runtime.text import words_of
from recognizer.runtime.workers import in_parallel, on_cluster
from recognizer.search.alignment import Part
from recognizer.training.clips import Example

_MOST_UNKNOWN = 0.5  # of the words, for a manifest to count as English
_UNMARKED_PAUSE_COST = 3.0  # a `phones` column doesn't say where its words end


@dataclass(frozen=True)
class HybridTraining:
    """The hybrid model to start from (by default the language's own), and how long to train."""

    base: str | None = None
    encoder: Path | None = None
    passes: int = 3


@dataclass
class Corpus:
    """The utterances that can be pronounced, and what was left out."""

    language: str | None
    examples: list[Example] = field(default_factory=list)
    unpronounceable: int = 0
    unknown_words: Counter[str] = field(default_factory=Counter)


@dataclass(frozen=True)
class Trained:
    """A new model, the utterances that it was given, and the recordings that were unreadable."""

    model: Model
    corpus: Corpus
    failures: list[AudioError]


def train(
    manifest: Source,
    folder: Source,
    *,
    lexicon: Source | Sequence[Source] = (),
    language: str | None = None,
    components: int = 32,
    hybrid: HybridTraining | None = None,
    jobs: int = 1,
    scheduler: str | None = None,
    overwrite: bool = False,
) -> Trained:
    """Train GMM-HMMs or a hybrid model's head, and save the model in a new or empty folder.

    With the address of a Dask `scheduler`, its workers align, estimate and encode.
    """
    if hybrid and not importlib.util.find_spec("torch"):
        raise ModelError("training a hybrid model needs torch: install the package's `train` extra")
    if not hybrid:
        _need_hmmlearn()
    check_vacant(Path(folder), overwrite)
    corpus = read_corpus(Path(manifest), as_paths(lexicon), language)
    base = _load_base(hybrid, corpus) if hybrid else None
    # Audio is read here, so that the workers need not see its files.
    recordings, failures = _read_all(corpus, np.asarray if base else FrontEnd().features, jobs)
    with on_cluster(scheduler):
        if hybrid and base:
            from recognizer.training.fitting import train_network

            parts = (part for example in corpus.examples for part in example.parts)
            aligner, used = base, {p for part in parts for way in part.pronunciations for p in way}
            # Phonemes that the base lacks need a classic model first, to say where they are.
            if corpus.language != base.language or used - set(base.topologies):
                features = [(each, FrontEnd().features(samples)) for each, samples in recordings]
                aligner = _train_classic(corpus, features, components, jobs)
            model = train_network(base, aligner, recordings, hybrid.passes, jobs)
        else:
            model = _train_classic(corpus, recordings, components, jobs)
    save_model(model, Path(folder), overwrite)
    return Trained(model, corpus, failures)


def read_corpus(manifest: Path, lexicon: Sequence[Path], language: str | None) -> Corpus:
    """Read a manifest and pronounce it, in the language given or else in the one that it shows."""
    utterances = read_manifest(manifest)
    known = Lexicon(language or _guess_language(utterances), lexicon)
    corpus = build_corpus(utterances, known.language, known.pronounce)
    if not corpus.examples:
        words = ", ".join(word for word, _ in corpus.unknown_words.most_common(5))
        raise ManifestError(
            f"{manifest}: no utterance can be pronounced: give --lexicon with words such as {words}"
            if words
            else f"{manifest}: training needs a `text` or a `phones` column with something in it"
        )
    return corpus


def build_corpus(
    utterances: Sequence[Utterance], language: str | None, pronounce: Callable[[str], Variants]
) -> Corpus:
    """Pronounce each utterance by its `phones`, or else by its `text`."""
    corpus = Corpus(language)
    for utterance in utterances:
        if utterance.phones:
            parts = _phoneme_parts(utterance.phones, language)
        else:
            parts = [Part(word, pronounce(word)) for word in words_of(utterance.text or "")]
        unknown = [part.label for part in parts if not part.pronunciations]
        corpus.unknown_words.update(unknown)
        if unknown or not parts:
            corpus.unpronounceable += 1
        else:
            corpus.examples.append(Example(utterance, parts))
    return corpus


def _phoneme_parts(phones: Sequence[str], language: str | None) -> list[Part]:
    parts: list[Part] = []
    for phone in phones:
        if phone not in PAUSE_MARKS:
            sound = plain_arpabet((phone,)) if language == "en" else (phone,)
            parts.append(Part(phone, [sound], _UNMARKED_PAUSE_COST))
        elif parts:
            parts[-1] = parts[-1]._replace(pause_cost=0.0)
    return parts


def _guess_language(utterances: Sequence[Utterance]) -> str | None:
    words = {word for utterance in utterances for word in words_of(utterance.text or "")}
    if language_of(words) == "ja":
        return "ja"
    known = sum(map(bool, map(Lexicon("en").pronounce, words)))
    return "en" if known > _MOST_UNKNOWN * len(words) else None


def _read_all(
    corpus: Corpus, prepare: Callable[[np.ndarray], np.ndarray], jobs: int
) -> tuple[list[tuple[Example, np.ndarray]], list[AudioError]]:
    def read(example: Example) -> tuple[Example, np.ndarray] | AudioError:
        try:
            return example, prepare(example.utterance.samples())
        except AudioError as error:
            return error

    reading = in_parallel(read, corpus.examples, jobs)
    outcomes = list(track(reading, "Reading audio", len(corpus.examples)))
    failures = [outcome for outcome in outcomes if isinstance(outcome, AudioError)]
    if len(failures) == len(outcomes):
        raise ManifestError(f"no recording can be read; the first is {failures[0]}")
    return [outcome for outcome in outcomes if not isinstance(outcome, AudioError)], failures


def _load_base(hybrid: HybridTraining, corpus: Corpus) -> Model:
    encoder = hybrid.encoder and Path(hybrid.encoder).absolute()  # for a worker in another folder
    base = load_model(hybrid.base or ("ja" if corpus.language == "ja" else "en"), encoder)
    if not isinstance(base.scorer, HybridScorer):
        raise ModelError(f"{hybrid.base}: --hybrid starts from a hybrid model, such as en or ja")
    return base


def _need_hmmlearn() -> None:
    if not importlib.util.find_spec("hmmlearn"):
        raise ModelError(
            "training a classic model needs hmmlearn, which has no wheel for this Python: install "
            "a C++ compiler and then `pip install hmmlearn`, or train with Python 3.13"
        )


def _train_classic(
    corpus: Corpus, features: list[tuple[Example, np.ndarray]], components: int, jobs: int
) -> Model:
    _need_hmmlearn()
    from recognizer.training.gmm import Recording, train_gmm

    recordings = [Recording(frames, example.parts) for example, frames in features]
    return train_gmm(recordings, corpus.language, components, jobs)
