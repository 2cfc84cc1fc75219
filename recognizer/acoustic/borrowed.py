"""An English model, lent to a language that has none of its own.

Each sound of IPA gets an HMM, whose states score as the best of the like English phonemes' do.
"""

import json
import logging
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from recognizer.acoustic.hmms import Topology
from recognizer.acoustic.hybrid import Memory
from recognizer.acoustic.model import Calibration, Judge, Model
from recognizer.pronunciation import Lexicon, espeak, ipa
from recognizer.pronunciation.dictionary import NO_ENTRIES, Entries
from recognizer.pronunciation.lexicon import IpaLexicon
from recognizer.runtime.records import checked

_SUPPORTED = ("de", "es", "fr", "it", "nl", "pl", "pt", "ru")
_FURTHER = 2.0  # the cost, in each frame, of a phoneme that is not a sound's nearest
VERDICT = Path(__file__).parent / "models" / "borrowed.json"


@dataclass(frozen=True, eq=False, kw_only=True)
class BorrowedModel(Model):
    lender: Model
    blends: np.ndarray  # for each column, those of the lender of which it takes the best

    def lexicon(self, files: Sequence[Path] = (), entries: Entries = NO_ENTRIES) -> Lexicon:
        return IpaLexicon(self.language, files, entries)

    def hear(self, samples: np.ndarray) -> tuple[np.ndarray, Sequence[Memory]]:
        scores, memories = self.lender.hear(samples)
        costs = np.float32(_FURTHER) * (self.blends != self.blends[:, :1])
        return (scores[:, self.blends] - costs).max(axis=2), memories


def is_language(name: str) -> bool:
    return name in _SUPPORTED or bool(espeak.voices(name))


def can_lend(model: Model) -> bool:
    """Tell whether a model has all the English phonemes, with as many states in each."""
    needed = {phoneme for like in ipa.IN_ENGLISH.values() for phoneme in like}
    is_english = type(model) is Model and model.language == "en" and needed <= {*model.topologies}
    return is_english and len({len(model.topologies[p].columns) for p in needed}) == 1


def borrowed(lender: Model, language: str) -> BorrowedModel:
    """A lender with a second pass gets the verdict that was fitted for other languages."""
    if language not in _SUPPORTED:
        logging.getLogger(__name__).warning("accuracy in the language '%s' is unmeasured", language)
    fillers = {name: [name] for name in lender.topologies if name.startswith("[")}
    blends, topologies = [[column] for column in lender.pause_columns], {}
    for sound, like in (fillers | ipa.IN_ENGLISH).items():
        hmms, first = [lender.topologies[phoneme] for phoneme in like], len(blends)
        blends += map(list, zip(*(hmm.columns for hmm in hmms), strict=True))
        topologies[sound] = Topology(range(first, len(blends)), hmms[0].transitions)
    width = max(map(len, blends))
    model = BorrowedModel(
        lender.scorer,
        topologies,
        range(len(lender.pause_columns)),
        language,
        lender.tuning,
        lender.calibration,
        lender=lender,
        blends=np.array([np.resize(columns, width) for columns in blends]),
    )
    if lender.judge is None:
        return model
    fitted = json.loads(VERDICT.read_bytes())
    calibration = checked(fitted["calibration"], Calibration)
    return replace(model, calibration=calibration, judge=checked(fitted["judge"], Judge))
