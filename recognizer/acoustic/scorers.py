"""How each kind of scorer is stored in a model folder."""

from dataclasses import asdict
from pathlib import Path
from typing import Any

import numpy as np

from recognizer.acoustic.encoder import Encoder, Weights
from recognizer.acoustic.features import FrontEnd
from recognizer.acoustic.gmm import GmmScorer, Mixture
from recognizer.acoustic.hybrid import HybridScorer
from recognizer.acoustic.model import Scorer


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
    front_end, sizes = FrontEnd(**description["front_end"]), weights["sizes"]
    shape = (sizes.sum(), front_end.size)
    if not weights["means"].shape == weights["variances"].shape == shape or sizes.min() < 1:
        raise ValueError("the weights don't fit the front end")
    parts = (np.split(weights[name], np.cumsum(sizes)[:-1]) for name in Mixture._fields)
    return GmmScorer(front_end, list(map(Mixture, *parts))), len(sizes)


def _hybrid_scorer(
    description: dict[str, Any], weights: Weights, encoder_folder: Path | None
) -> HybridScorer:
    taps = tuple(map(int, description["taps"]))
    source = description["encoder"], description["checksum"], taps, encoder_folder
    encoder = Encoder(*source, adapters=_part(weights, "adapters."))
    head = {name: array.astype(np.float32) for name, array in _part(weights, "head.").items()}
    prior_weight = float(description["prior_weight"])
    scorer = HybridScorer(encoder, head, weights["blend"], weights["log_prior"], prior_weight)
    # A trial run finds any weight that is missing or of the wrong shape.
    trial = scorer.logits(np.zeros((len(taps), 1, len(head["norms.0.bias"])), np.float32))
    if (trial @ scorer.blend).shape[1:] != scorer.log_prior.shape:
        raise ValueError("the priors don't fit the head")
    return scorer


def _part(weights: Weights, prefix: str) -> Weights:
    return {n.removeprefix(prefix): array for n, array in weights.items() if n.startswith(prefix)}
