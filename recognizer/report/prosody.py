"""A recording's pitch, energy, words, boundaries and particles, drawn over time as SVG."""

import math
from pathlib import Path

import numpy as np

from recognizer.prosody.analysis import Prosody
from recognizer.prosody.contour import REFERENCE_HERTZ
from recognizer.report import template
from recognizer.runtime.files import save_text

_PIXELS_A_SECOND = 260
_PITCH_HEIGHT, _ENERGY_HEIGHT = 150, 70
_ENERGY_RANGE = 50  # decibels
_HERTZ_TICKS = (60, 80, 100, 125, 150, 200, 250, 300, 400, 500, 600)


def write_plot(path: Path, prosody: Prosody, title: str) -> None:
    contour = prosody.contour
    across = contour.times * _PIXELS_A_SECOND
    voiced = contour.pitch[contour.voiced] if contour.voiced.any() else np.array([0.0, 12.0])
    middle, reach = (voiced.max() + voiced.min()) / 2, max(6, np.ptp(voiced) / 2 + 1)

    def pitch_level(semitones: np.ndarray) -> np.ndarray:
        return (middle + reach - semitones) / (2 * reach) * _PITCH_HEIGHT

    ticks = {hertz: pitch_level(12 * np.log2(hertz / REFERENCE_HERTZ)) for hertz in _HERTZ_TICKS}
    faintness = (max(contour.energy.max(), -_ENERGY_RANGE) - contour.energy) / _ENERGY_RANGE
    drawing = template("prosody.svg").render(
        title=title,
        prosody=prosody,
        x=lambda seconds: round(seconds * _PIXELS_A_SECOND, 1),
        times=np.arange(0, prosody.end, 0.5),
        pitch=_path(across, pitch_level(contour.pitch)),
        pitch_height=_PITCH_HEIGHT,
        ticks={hertz: y.round(1) for hertz, y in ticks.items() if 0 <= y <= _PITCH_HEIGHT},
        energy=_path(across, faintness.clip(0, 1) * _ENERGY_HEIGHT),
        energy_height=_ENERGY_HEIGHT,
        energy_range=_ENERGY_RANGE,
    )
    save_text(path, drawing, "the plot")


def _path(xs: np.ndarray, ys: np.ndarray) -> str:
    """Join the points with lines, and lift the pen where there is no value."""
    commands = np.where(np.isnan([math.nan, *ys[:-1]]), "M", "L")
    points = zip(commands, xs, ys, strict=True)
    return "".join(f"{command}{x:.1f} {y:.1f}" for command, x, y in points if not math.isnan(y))
