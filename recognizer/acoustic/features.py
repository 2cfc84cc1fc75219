"""MFCC front ends: the project's own at 9 ms, and HTK's for imported models."""

from dataclasses import dataclass

import numpy as np


@dataclass(frozen=True)
class FrontEnd:
    """A feature vector, in terms of HTK's qualifiers. The defaults are the project's own.

    With `speech_mean`, the cepstral mean is taken over the loud frames, so that it doesn't depend
    on how much silence the recording has. The energy is that of the windowed frame, as in Julius.
    With `htk_energy` it is that of the raw frame, floored and scaled as HTK's defaults have it.
    """

    frame_seconds: float = 0.009
    filters: int = 24
    cepstra: int = 12
    zeroth: bool = False  # _0
    energy: bool = True  # _E
    static_energy: bool = True  # not _N
    derivatives: int = 2  # _D, _A, _T
    zero_mean: bool = True  # _Z
    speech_mean: bool = True
    htk_energy: bool = False
    peak_energy: float = 1.0  # of a recording's loudest frame

    @property
    def size(self) -> int:
        static = self.cepstra + self.zeroth + self.energy
        return static * (1 + self.derivatives) - (not self.static_energy)

    def features(self, samples: np.ndarray) -> np.ndarray:
        """Return a row for each frame. Frame `t` is centred on the time `t + 0.5` frames."""
        from recognizer.acoustic.mfcc import mfcc  # which loads scipy, as no other model needs to

        return mfcc(self, samples)
