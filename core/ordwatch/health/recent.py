"""A stream's recent mean and standard deviation, for people to watch."""

from typing import Any

import numpy as np

from ordwatch.arrays import Samples
from ordwatch.health.features.cutting import BLOCK
from ordwatch.health.features.scale import Scale
from ordwatch.health.features.survey import AMPLITUDE, LEVEL
from ordwatch.health.features.table import WEIGHT, Table
from ordwatch.measures.standardise import mean_and_deviation
from ordwatch.profiles import Profile

_READINGS = 64  # of a sensor: an hour's worth, at one a minute


class Recent:
    """Keeps the last whole block of noise, or a sensor's last readings, and measures on demand.

    Figures of noise change only once a block, so they give no sample away. A raw source's leave
    out glitches, as its baseline's do.
    """

    def __init__(self, profile: Profile, dtype: np.dtype[Any]) -> None:
        self._secret, self._robust = profile.is_noise, profile.has_baseline
        self._length = BLOCK if profile.is_noise else _READINGS
        self._samples: Samples = np.empty(0, dtype)
        self._figures: tuple[float | None, float | None] | None = (None, None)

    def add(self, samples: Samples) -> None:
        """Take the next finite samples: of noise, whole blocks."""
        if len(samples):
            latest = samples[-self._length :]
            kept = self._samples[max(len(self._samples) + len(latest) - self._length, 0) :]
            self._samples, self._figures = np.concatenate((kept, latest)), None

    def add_surveyed(self, blocks: Table, scale: Scale) -> None:
        """Take blocks that have been measured already."""
        row = blocks.rows[-1].tolist()
        level = scale.value(row[LEVEL]) if row[WEIGHT] else None
        self._figures = level, row[AMPLITUDE] * scale.width

    def figures(self) -> tuple[float | None, float | None]:
        """Return the mean and the deviation. Stuck noise has no mean: it would be the sample."""
        if self._figures is None:
            values = self._samples.astype(np.float64)
            if self._robust:
                scale, halves = Scale.fit(self._samples), values / 2
                values = values[np.abs(halves - np.median(halves)) <= scale.reach * scale.width / 2]
            mean, deviation = mean_and_deviation(values)
            self._figures = (None if self._secret and not deviation else mean), deviation
        return self._figures
