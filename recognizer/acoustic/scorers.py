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
            "encoder": asdict(scorer.encoder),
            "taps": scorer.taps,
            "prior_weight": scorer.prior_weight,
        }
        halved = {name: array.astype(np.float16) for name, array in scorer.weights.items()}
        return description, halved | {"log_prior": scorer.log_prior}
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
        log_prior = weights.pop("log_prior")
        if 2 * len(log_prior) != len(weights["head.output.bias"]):
            raise ValueError("the priors don't fit the head")
        encoder, taps = Encoder(**description["encoder"]), tuple(description["taps"])
        prior_weight = float(description["prior_weight"])
        scorer = HybridScorer(encoder, weights, taps, log_prior, prior_weight, encoder_folder)
        return scorer, len(log_prior)
    front_end, sizes = FrontEnd(**description["front_end"]), weights["sizes"]
    shape = (sizes.sum(), front_end.size)
    if not weights["means"].shape == weights["variances"].shape == shape or sizes.min() < 1:
        raise ValueError("the weights don't fit the front end")
    parts = (np.split(weights[name], np.cumsum(sizes)[:-1]) for name in Mixture._fields)
    return GmmScorer(front_end, list(map(Mixture, *parts))), len(sizes)
