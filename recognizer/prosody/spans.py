"""Statistics of a contour over many stretches at once."""

import numpy as np


class Spans:
    """The values of a contour from each of `firsts` up to each of `ends`. None may be empty.

    Places are counted in frames from the start of the contour.
    """

    def __init__(self, contour: np.ndarray, firsts: np.ndarray, ends: np.ndarray) -> None:
        self._counts = ends - firsts
        steps = np.arange(self._counts.max())
        self._inside = steps < self._counts[:, None]
        self._centred = (steps - (self._counts[:, None] - 1) / 2) * self._inside
        # Short rows repeat their last value, which changes no extreme.
        self._values = contour[np.minimum(firsts[:, None] + steps, ends[:, None] - 1)]
        self.onset, self.offset = self._values[:, 0], self._values[:, -1]
        self.minimum, self.maximum = self._values.min(axis=1), self._values.max(axis=1)
        self.place_of_minimum = firsts + self._values.argmin(axis=1)
        self.place_of_maximum = firsts + self._values.argmax(axis=1)

    @property
    def mean(self) -> np.ndarray:
        return (self._values * self._inside).sum(axis=1) / self._counts

    @property
    def slope(self) -> np.ndarray:
        """The regression coefficient, for each frame."""
        spread = np.maximum((self._centred**2).sum(axis=1), 0.5)
        return (self._values * self._centred).sum(axis=1) / spread
