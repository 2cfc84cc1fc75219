"""Calls on next to no audio, which have a turn's later kernels compiled beside its first ones."""

from contextlib import AbstractContextManager

import numpy as np

from recognizer.decoding.searching import Scope, Searcher
from recognizer.runtime.kernels import rehearsing
from recognizer.search.alignment import Slot, align
from recognizer.search.backward import best_paths
from recognizer.search.verifier import best_of


def compiling_ahead(searcher: Searcher, emissions: np.ndarray) -> AbstractContextManager[None]:
    def list_paths() -> None:
        if searcher.options.search == "frame":  # The other has no lattice without a search.
            best_paths(searcher.begin(Scope.FLUENT).lattice(), searcher.model.phonemes, 1, 1)

    def align_and_verify() -> None:
        align(searcher.hmms, emissions[:1], [Slot([[0]])], np.inf)
        best_of(searcher.hmms, emissions[:1], np.zeros(0, np.int32), np.zeros(1, int), np.zeros(0))

    return rehearsing(list_paths, align_and_verify)
