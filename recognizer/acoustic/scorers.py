"""How each kind of scorer is stored in a model folder."""

from dataclasses import asdict
from pathlib import Path
from typing import Any

import numpy as np

from recognizer.acoustic.checks import check_adapters, check_front_end, check_mixtures, check_range
from recognizer.acoustic.encoder import Encoder, Weights
from recognizer.acoustic.features import FrontEnd
from recognizer.acoustic.gmm import GmmScorer, Mixture
from recognizer.acoustic.hybrid import HybridScorer
from recognizer.acoustic.model import Scorer

_MOST_LAYERS = 32  # of any Whisper
_LARGEST_WEIGHT = 1000


def describe_scorer(scorer: Scorer) -> tuple[dict[str, Any], Weights]:
    """Return a scorer's entry in the description, and its weights."""
    if isinstance(scorer, HybridScorer):
        description = {
            "kind": "hybrid",
            "encoder": scorer.encoder.repository,
            "checksum": scorer.encoder.checksum,
            "taps": scorer.encoder.taps,
            "prior_weight": scorer.prior_weight,
        }
        halved = {f"head.{name}": array.astype(np.float16) for name, array in scorer.head.items()}
        halved |= {f"adapters.{name}": array for name, array in scorer.encoder.adapters.items()}
        return description, halved | {"blend": scorer.blend, "log_prior": scorer.log_prior}
    assert isinstance(scorer, GmmScorer)
    fields = zip(Mixture._fields, zip(*scorer.mixtures, strict=True), strict=True)
    weights = {name: np.concatenate(arrays, dtype=np.float32) for name, arrays in fields}
    weights["sizes"] = np.array([len(mixture.weights) for mixture in scorer.mixtures])
    return {"kind": "gmm", "front_end": asdict(scorer.front_end)}, weights


def build_scorer(
    description: dict[str, Any], weights: Weights, encoder_folder: Path | None
) -> tuple[Scorer, int]:
    """Return the scorer and how many columns it scores. Damage raises ValueError or KeyError."""
    if description["kind"] == "hybrid":
        return _hybrid_scorer(description, weights, encoder_folder), len(weights["log_prior"])
    if description["kind"] != "gmm":
        raise ValueError("the scorer's kind must be 'gmm' or 'hybrid'")
    return _gmm_scorer(FrontEnd(**description["front_end"]), weights), len(weights["sizes"])


def _gmm_scorer(front_end: FrontEnd, weights: Weights) -> GmmScorer:
    check_front_end(front_end)
    sizes = weights["sizes"]
    check_range("sizes", sizes, least=1)
    shape = (sizes.sum(), front_end.size)
    shapes = [weights[name].shape for name in Mixture._fields]
    if sizes.ndim != 1 or shapes != [shape[:1], shape, shape]:
        raise ValueError("the weights don't fit the front end")
    ends = np.cumsum(sizes)[:-1]
    parts = (np.split(_floats(weights[name]), ends) for name in Mixture._fields)
    mixtures = list(map(Mixture, *parts))
    check_mixtures(mixtures)
    return GmmScorer(front_end, mixtures)


def _hybrid_scorer(
    description: dict[str, Any], weights: Weights, encoder_folder: Path | None
) -> HybridScorer:
    for name, array in weights.items():
        check_range(name, array, 0 if name == "blend" else -_LARGEST_WEIGHT, _LARGEST_WEIGHT)
    head = {name: _floats(array) for name, array in _part(weights, "head.").items()}
    width, adapters = len(head["norms.0.bias"]), _part(weights, "adapters.")
    encoder = _encoder(description, adapters, width, encoder_folder)
    blend, log_prior = _floats(weights["blend"]), _floats(weights["log_prior"])
    scorer = HybridScorer(encoder, head, blend, log_prior, float(description["prior_weight"]))
    check_range("prior_weight", scorer.prior_weight, 0, 10)
    # A trial run finds any weight that is missing or of the wrong shape.
    trial = scorer.logits(np.zeros((len(encoder.taps), 3, width), np.float32))
    if log_prior.ndim != 1 or (trial @ blend).shape != (6, len(log_prior)):
        raise ValueError("the priors don't fit the head")
    return scorer


def _encoder(
    description: dict[str, Any], adapters: Weights, width: int, folder: Path | None
) -> Encoder:
    taps = tuple(map(int, description["taps"]))
    check_range("taps", taps, 0, _MOST_LAYERS - 1)
    check_adapters(adapters, max(taps) + 1, width)
    return Encoder(
        str(description["encoder"]), str(description["checksum"]), taps, folder, adapters, width
    )


def _floats(array: np.ndarray) -> np.ndarray:
    return array.astype(np.float32, copy=False)


def _part(weights: Weights, prefix: str) -> Weights:
    return {n.removeprefix(prefix): array for n, array in weights.items() if n.startswith(prefix)}
