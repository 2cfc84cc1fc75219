"""Model folders: `model.json` describes the model, and other files hold its numbers."""

import json
import os
import tempfile
from dataclasses import asdict, replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import safetensors
import safetensors.numpy

from recognizer.acoustic.borrowed import borrowed, can_lend, is_language
from recognizer.acoustic.checks import check_front_end, check_mixtures, check_model, check_range
from recognizer.acoustic.ctc import CtcModel, CtcScorer, ctc_model
from recognizer.acoustic.encoder import migrated_network
from recognizer.acoustic.features import Analysis, FrontEnd
from recognizer.acoustic.gmm import GmmScorer, Mixture
from recognizer.acoustic.graphs import Layout, Weights
from recognizer.acoustic.hmms import Topology
from recognizer.acoustic.htk import read_htk
from recognizer.acoustic.hub import CONFIG, TransformersScorer, is_hub_name
from recognizer.acoustic.hybrid import HybridScorer, Network
from recognizer.acoustic.model import Calibration, Judge, Model, Scorer, Tuning
from recognizer.errors import ModelError
from recognizer.pronunciation import language_of
from recognizer.pronunciation.lexicon import OWN_PHONEMES
from recognizer.runtime.files import Source, current, replace_together, writing
from recognizer.runtime.records import DAMAGE, checked
from recognizer.runtime.text import read_text

FORMAT = 3  # Formats 1 and 2 lack some settings, and for hybrids see `acoustic.encoder`.
SHIPPED = Path(__file__).parent / "models"
DESCRIPTION = "model.json"

WEIGHTS, NETWORK = "weights.safetensors", "network.onnx"

_MOST_LAYERS = 32  # of any Whisper
_LARGEST_WEIGHT = 1000

ModelSource = Source | Model | CtcScorer | None


def shipped_models() -> list[str]:
    return sorted(path.parent.name for path in SHIPPED.glob(f"*/{DESCRIPTION}"))


def load_model(source: str | Path, encoder: Path | None = None) -> Model:
    """Load a shipped model by name, a model folder, an HTK `hmmdefs` file or a CTC network.

    The code of any other language names `en`, lent to it. A hybrid model of format 1 or 2 reads
    its encoder from the folder `encoder`, or downloads it.
    """
    if encoder is not None and not encoder.exists():
        raise ModelError(f"{encoder}: there is no such folder to read the encoder from")
    path = SHIPPED / source if source in shipped_models() else Path(source)
    is_ctc = (path / CONFIG).is_file() and not current(path / DESCRIPTION).exists()
    if is_ctc or is_hub_name(str(source)):
        return ctc_model(TransformersScorer(str(source)))
    if not path.exists():
        if is_language(name := str(source)):
            return borrowed(load_model("en"), name)
        shipped = f"{', '.join(shipped_models())} and, with eSpeak NG, codes such as de"
        raise ModelError(f"{source}: no such file or folder; shipped models are {shipped}")
    if path.name in (DESCRIPTION, WEIGHTS, NETWORK):
        path = path.parent
    if not path.is_dir():
        return read_htk(path)
    if (path / "hmmdefs").is_file() and not current(path / DESCRIPTION).exists():
        return read_htk(path / "hmmdefs")
    try:
        return _read_folder(path, encoder)
    except (*DAMAGE, OverflowError) as cause:
        problem = f"{cause} is missing" if isinstance(cause, KeyError) else cause
        raise ModelError(f"{path}: the model is damaged: {problem}") from None


def check_vacant(folder: Path, overwrite: bool = False) -> None:
    """Refuse a place where saving a model would lose something, or fail."""
    try:
        if folder.exists() and any(folder.iterdir()) and not overwrite:
            raise ModelError(
                f"{folder}: this folder is not empty; name a new one, or use --overwrite"
            )
        folder.parent.mkdir(parents=True, exist_ok=True)
        tempfile.TemporaryDirectory(dir=folder.parent).cleanup()
    except OSError as cause:
        raise ModelError(f"{folder}: can't write a model here: {cause.strerror}") from None


def save_model(model: Model, folder: Path, overwrite: bool = False) -> None:
    """Write a model folder. `overwrite` replaces the model's own files, and leaves any others."""
    check_vacant(folder, overwrite)
    scorer, files = describe_scorer(model.scorer)
    description = {
        "format": FORMAT,
        "language": model.language,
        "tuning": asdict(model.tuning),
        "calibration": asdict(model.calibration),
        **({"judge": asdict(model.judge)} if model.judge else {}),
        "scorer": scorer,
        "pause_columns": list(model.pause_columns),
        "phonemes": {
            name: {"columns": list(columns), "transitions": transitions.round(5).tolist()}
            for name, (columns, transitions) in model.topologies.items()
        },
    }
    entries = (f" {json.dumps(key)}: {json.dumps(value)}" for key, value in description.items())
    files[DESCRIPTION] = ("{\n" + ",\n".join(entries) + "\n}\n").encode()
    with writing(folder, "the model", ModelError):
        replace_together(folder, files)


def _read_folder(folder: Path, encoder: Path | None) -> Model:
    """Damage raises one of DAMAGE."""
    text = read_text(current(folder / DESCRIPTION), ModelError, most_megabytes=16)
    description = json.loads(text)
    if description["format"] not in range(1, FORMAT + 1):
        raise ModelError(
            f"{folder}: the model has format {description['format']}, and this release reads "
            f"formats up to {FORMAT}; upgrade the package"
        )
    try:
        weights = safetensors.numpy.load(current(folder / WEIGHTS).read_bytes())
    except OSError as cause:
        raise ModelError(f"{folder / WEIGHTS}: {cause.strerror}") from None
    except safetensors.SafetensorError as cause:
        raise ModelError(f"{folder / WEIGHTS}: the file is damaged: {cause}") from None
    most = np.finfo(np.float32).max
    if not all(a.dtype.kind in "iuf" and (np.abs(a) <= most).all() for a in weights.values()):
        raise ModelError(f"{folder / WEIGHTS}: the file is damaged: some weights are not numbers")
    scorer: GmmScorer | HybridScorer
    if (about := description["scorer"])["kind"] == "hybrid":
        scorer, width = _hybrid_scorer(about, weights, folder, encoder), len(weights["log_prior"])
    elif about["kind"] == "gmm":
        scorer, width = _gmm_scorer(about["front_end"], weights), len(weights["sizes"])
    else:
        raise ValueError("the scorer's kind must be 'gmm' or 'hybrid'")
    topologies = {
        name: Topology(hmm["columns"], np.array(hmm["transitions"], float))
        for name, hmm in description["phonemes"].items()
    }
    pause_columns, language = description["pause_columns"], description["language"]
    tuning = Tuning(**{name: float(value) for name, value in description["tuning"].items()})
    fitted = description["calibration"]
    if "encoder" in about:  # It has no regressions for words and gaps of its own.
        shipped = json.loads((SHIPPED / "en" / DESCRIPTION).read_bytes())["calibration"]
        fitted = {name: shipped[name] for name in ("word", "gap")} | fitted
    calibration = checked(fitted, Calibration)
    judge = checked(description["judge"], Judge) if description.get("judge") else None
    model = Model(scorer, topologies, pause_columns, language, tuning, calibration, judge=judge)
    check_model(model, width)
    return model


def describe_scorer(scorer: Scorer) -> tuple[dict[str, Any], dict[str, bytes]]:
    """Return a scorer's entry in the description, and the content of its files."""
    if isinstance(scorer, HybridScorer):
        layout = scorer.network.layout._asdict()
        description = {"kind": "hybrid", **layout, "prior_weight": scorer.prior_weight}
        priors = safetensors.numpy.save({"blend": scorer.blend, "log_prior": scorer.log_prior})
        return description, {WEIGHTS: priors, NETWORK: scorer.network.graph()}
    if not isinstance(scorer, GmmScorer):
        raise ModelError("only a classic or a hybrid model can be stored in a model folder")
    fields = zip(Mixture._fields, zip(*scorer.mixtures, strict=True), strict=True)
    weights = {name: np.concatenate(arrays, dtype=np.float32) for name, arrays in fields}
    weights["sizes"] = np.array([len(mixture.weights) for mixture in scorer.mixtures])
    front_end = asdict(scorer.front_end)
    if scorer.front_end.analysis == Analysis():  # A run knows its model by this description.
        del front_end["analysis"]
    description = {"kind": "gmm", "front_end": front_end}
    return description, {WEIGHTS: safetensors.numpy.save(weights)}


def _gmm_scorer(settings: dict[str, Any], weights: Weights) -> GmmScorer:
    front_end = checked(settings, FrontEnd)
    check_front_end(front_end)
    sizes = weights["sizes"]
    check_range("sizes", sizes, least=1)
    shape = (sizes.sum(), front_end.size)
    shapes = [weights[name].shape for name in Mixture._fields]
    if sizes.ndim != 1 or shapes != [shape[:1], shape, shape]:
        raise ValueError("the weights don't fit the front end")
    ends = np.cumsum(sizes)[:-1]
    parts = (np.split(weights[name].astype(np.float32), ends) for name in Mixture._fields)
    mixtures = list(map(Mixture, *parts))
    check_mixtures(mixtures)
    return GmmScorer(front_end, mixtures)


def _hybrid_scorer(
    description: dict[str, Any], weights: Weights, folder: Path, encoder: Path | None
) -> HybridScorer:
    for name, array in weights.items():
        check_range(name, array, 0 if name == "blend" else -_LARGEST_WEIGHT, _LARGEST_WEIGHT)
    layout = Layout(tuple(map(int, description["taps"])), description.get("pooled_from"))
    check_range("taps", layout.taps, 0, _MOST_LAYERS - 1)
    if "encoder" in description:
        network = migrated_network(description, weights, layout, encoder)
    elif current(folder / NETWORK).is_file():
        network = Network(partial(current, (folder / NETWORK).absolute()), layout)
    else:
        raise ValueError(f"{NETWORK} is missing")
    blend, log_prior = (weights[name].astype(np.float32) for name in ("blend", "log_prior"))
    if log_prior.ndim != 1 or blend.shape != (len(log_prior),) * 2:
        raise ValueError("the priors don't fit the blend")
    check_range("prior_weight", description["prior_weight"], 0, 10)
    return HybridScorer(network, blend, log_prior, float(description["prior_weight"]))


def choose_model(
    model: ModelSource, encoder: Source | None, language: str | None, words: list[str]
) -> Model:
    """Without a `model`, take the shipped one for the language, or for that of the words."""
    if model is None:
        model = "ja" if (language or language_of(words)) == "ja" else "en"
    if isinstance(model, str | os.PathLike):
        model = load_model(os.fspath(model), None if encoder is None else Path(encoder))
    chosen = model if isinstance(model, Model) else ctc_model(model)
    if isinstance(chosen, CtcModel) and chosen.language is None:
        return replace(chosen, language=language or language_of(words))
    if language and language not in OWN_PHONEMES and can_lend(chosen):
        return borrowed(chosen, language)
    return chosen
