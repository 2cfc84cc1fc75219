"""Open JTalk's one voice, Mei, made to sound like many speakers."""

from dataclasses import dataclass
from functools import cache

import numpy as np
import pyopenjtalk
import soxr

from eval.synthesis.reading import Reading
from eval.synthesis.sound import RATE, Samples, trimmed


@dataclass(frozen=True)
class OpenJTalkVoice:
    """Mei with her pitch moved by `semitones` and her vocal tract `tract` times as long."""

    speed: float = 1.0
    semitones: int = 0
    tract: float = 1.0

    @property
    def name(self) -> str:
        return f"mei{self.semitones:+d}x{self.tract:.2f}"

    def speak(self, reading: Reading) -> Samples:
        # Slower playback lowers the formants as a longer tract does. It lowers the tempo and
        # the pitch too, so those are raised beforehand.
        engine = _engine()
        engine.set_speed(self.speed * self.tract)
        engine.add_half_tone(self.semitones + 12 * np.log2(self.tract))
        waveform = engine.synthesize(reading.labels()).astype(np.float32)
        return trimmed(soxr.resample(waveform, engine.get_sampling_frequency() / self.tract, RATE))


@cache
def _engine() -> pyopenjtalk.HTSEngine:
    return pyopenjtalk.HTSEngine(pyopenjtalk.DEFAULT_HTS_VOICE)
