"""Model folders: `model.json` describes the model, and `weights.safetensors` holds its numbers."""

import json
import tempfile
from dataclasses import asdict
from pathlib import Path
from typing import Any

import numpy as np
import safetensors
import safetensors.numpy

from recognizer.acoustic.features import FrontEnd
from recognizer.acoustic.gmm import GmmScorer, Mixture
from recognizer.acoustic.hmms import Topology
from recognizer.acoustic.htk import read_htk
from recognizer.acoustic.model import Model, Scorer, Tuning
from recognizer.errors import ModelError
from recognizer.text import read_text

FORMAT = 1
SHIPPED = Path(__file__).parent / "models"
DESCRIPTION, WEIGHTS = "model.json", "weights.safetensors"


def load_model(source: str | Path) -> Model:
    """Load a shipped model by name, a model folder, or an HTK `hmmdefs` file."""
    names = sorted(path.parent.name for path in SHIPPED.glob(f"*/{DESCRIPTION}"))
    path = SHIPPED / source if source in names else Path(source)
    if not path.exists():
        raise ModelError(f"{source}: no such file or folder; shipped models are {', '.join(names)}")
    if path.name in (DESCRIPTION, WEIGHTS):
        path = path.parent
    if not path.is_dir():
        return read_htk(path)
    if (path / "hmmdefs").is_file() and not (path / DESCRIPTION).exists():
        return read_htk(path / "hmmdefs")
    try:
        return _read_folder(path)
    except (KeyError, TypeError, ValueError, IndexError, AttributeError) as cause:
        problem = f"{cause} is missing" if isinstance(cause, KeyError) else cause
        raise ModelError(f"{path / DESCRIPTION}: the model is damaged: {problem}") from None


def check_vacant(folder: Path) -> None:
    """Refuse a place where saving a model would lose something, or fail."""
    try:
        if folder.exists() and any(folder.iterdir()):
            raise ModelError(f"{folder}: this folder is not empty; name a new one, or remove it")
        folder.parent.mkdir(parents=True, exist_ok=True)
        tempfile.TemporaryDirectory(dir=folder.parent).cleanup()
    except OSError as cause:
        raise ModelError(f"{folder}: can't write a model here: {cause.strerror}") from None


def save_model(model: Model, folder: Path) -> None:
    """Write a new model folder. It appears whole, or not at all."""
    check_vacant(folder)
    scorer, weights = _describe_scorer(model.scorer)
    description = {
        "format": FORMAT,
        "language": model.language,
        "tuning": asdict(model.tuning),
        "scorer": scorer,
        "pause_columns": list(model.pause_columns),
        "phonemes": {
            name: {"columns": list(columns), "transitions": transitions.round(5).tolist()}
            for name, (columns, transitions) in model.topologies.items()
        },
    }
    entries = (f" {json.dumps(key)}: {json.dumps(value)}" for key, value in description.items())
    try:
        with tempfile.TemporaryDirectory(dir=folder.parent) as scratch:
            draft = Path(scratch, "model")
            draft.mkdir()
            (draft / DESCRIPTION).write_text("{\n" + ",\n".join(entries) + "\n}\n")
            (draft / WEIGHTS).write_bytes(safetensors.numpy.save(weights))
            if folder.exists():
                folder.rmdir()
            draft.rename(folder)
    except OSError as cause:
        raise ModelError(f"{folder}: can't write the model: {cause.strerror}") from None


def _read_folder(folder: Path) -> Model:
    description = json.loads(read_text(folder / DESCRIPTION, ModelError))
    if description["format"] != FORMAT:
        raise ModelError(
            f"{folder}: the model has format {description['format']}, and this release reads "
            f"format {FORMAT}; upgrade the package"
        )
    try:
        weights = safetensors.numpy.load((folder / WEIGHTS).read_bytes())
    except OSError as cause:
        raise ModelError(f"{folder / WEIGHTS}: {cause.strerror}") from None
    except safetensors.SafetensorError as cause:
        raise ModelError(f"{folder / WEIGHTS}: the file is damaged: {cause}") from None
    if not all(np.isfinite(array).all() for array in weights.values()):
        raise ModelError(f"{folder / WEIGHTS}: the file is damaged: some weights are not numbers")
    scorer, width = _build_scorer(description["scorer"], weights)
    topologies = {
        name: Topology(hmm["columns"], np.array(hmm["transitions"], float))
        for name, hmm in description["phonemes"].items()
    }
    pause_columns = description["pause_columns"]
    # The kernels don't check bounds.
    for columns in (pause_columns, *(topology.columns for topology in topologies.values())):
        if not columns or not set(columns) <= set(range(width)):
            raise ValueError(f"the columns {columns} are not among the scorer's {width}")
    if any(matrix.shape != (len(c) + 2,) * 2 for c, matrix in topologies.values()):
        raise ValueError("a transition matrix doesn't fit its states")
    tuning = Tuning(**{name: float(value) for name, value in description["tuning"].items()})
    return Model(scorer, topologies, pause_columns, description["language"], tuning)


def _describe_scorer(scorer: Scorer) -> tuple[dict[str, Any], dict[str, np.ndarray]]:
    assert isinstance(scorer, GmmScorer)
    fields = zip(Mixture._fields, zip(*scorer.mixtures, strict=True), strict=True)
    weights = {name: np.concatenate(arrays, dtype=np.float32) for name, arrays in fields}
    weights["sizes"] = np.array([len(mixture.weights) for mixture in scorer.mixtures])
    return {"kind": "gmm", "front_end": asdict(scorer.front_end)}, weights


def _build_scorer(
    description: dict[str, Any], weights: dict[str, np.ndarray]
) -> tuple[Scorer, int]:
    """Return the scorer, and how many columns it scores."""
    front_end, sizes = FrontEnd(**description["front_end"]), weights["sizes"]
    shape = (sizes.sum(), front_end.size)
    if not weights["means"].shape == weights["variances"].shape == shape or sizes.min() < 1:
        raise ValueError("the weights don't fit the front end")
    parts = (np.split(weights[name], np.cumsum(sizes)[:-1]) for name in Mixture._fields)
    return GmmScorer(front_end, list(map(Mixture, *parts))), len(sizes)
