"""A grammar-based recogniser of spontaneous speech."""

import importlib
import os
from typing import TYPE_CHECKING, Any

from recognizer.errors import RecognizerError as RecognizerError

if TYPE_CHECKING:
    from recognizer.acoustic.ctc import CtcScorer as CtcScorer
    from recognizer.acoustic.ctc import StoredScores as StoredScores
    from recognizer.acoustic.folder import load_model as load_model
    from recognizer.acoustic.model import Scorer as Scorer
    from recognizer.api import Recognizer as Recognizer
    from recognizer.decoding.aligner import align as align
    from recognizer.decoding.aligner import analyse_prosody as analyse_prosody
    from recognizer.disfluency.typed import SpontaneousParser as SpontaneousParser
    from recognizer.evaluation.aligning import align_manifest as align_manifest
    from recognizer.evaluation.experiment import evaluate as evaluate
    from recognizer.grammar import load_grammar as load_grammar
    from recognizer.options import PAPER as PAPER
    from recognizer.options import Options as Options
    from recognizer.options import Weights as Weights
    from recognizer.results import Hypothesis as Hypothesis
    from recognizer.results import Result as Result
    from recognizer.text.parser import TextParser as TextParser
    from recognizer.training.run import HybridTraining as HybridTraining
    from recognizer.training.run import train as train
    from recognizer.workbench.learning.run import learn as learn

# Every process that runs any of this package comes here first, a cluster's workers too. These
# keep libraries from reporting on their use, and each reads its variable as it loads.
os.environ["ORT_DISABLE_TELEMETRY"] = os.environ["HF_HUB_DISABLE_TELEMETRY"] = "1"

# Imported on first use, so that work on text alone loads neither numba nor a model.
_NAMES = {
    "acoustic.ctc": ["CtcScorer", "StoredScores"],
    "acoustic.folder": ["load_model"],
    "acoustic.model": ["Scorer"],
    "api": ["Recognizer"],
    "decoding.aligner": ["align", "analyse_prosody"],
    "disfluency.typed": ["SpontaneousParser"],
    "evaluation.aligning": ["align_manifest"],
    "evaluation.experiment": ["evaluate"],
    "grammar": ["load_grammar"],
    "options": ["PAPER", "Options", "Weights"],
    "results": ["Hypothesis", "Result"],
    "text.parser": ["TextParser"],
    "training.run": ["HybridTraining", "train"],
    "workbench.learning.run": ["learn"],
}
_HOMES = {name: module for module, names in _NAMES.items() for name in names}
__all__ = ["RecognizerError", *_HOMES]


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(importlib.import_module(f"{__name__}.{_HOMES[name]}"), name)
