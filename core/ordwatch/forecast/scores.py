"""Each model's out-of-sample error, as a share of the samples' standard deviation."""

import math
import sys

import numpy as np

from ordwatch.arrays import Floats
from ordwatch.forecast.results import ACTUAL, FORECAST, MODELS, Forecasts
from ordwatch.jit import kernel

_NAMES = (*MODELS, "forecast")
_SPREAD = FORECAST + 1  # the samples' deviations are summed as if they were one more error
_UNIT, _SQUARES = range(2)
_COUNT, _MEAN = range(2)
_LARGEST = sys.float_info.max


class Scores:
    """Sums of squares, each in units of its largest term so that none overflows or underflows."""

    def __init__(self) -> None:
        self._sums = np.zeros((_SPREAD + 1, 2))
        self._sums[:, _UNIT] = sys.float_info.min
        self._samples = np.zeros(2)

    @property
    def count(self) -> int:
        return int(self._samples[_COUNT])

    def add(self, forecasts: Forecasts) -> None:
        self.add_columns(np.ascontiguousarray(forecasts.table), 0)

    def add_columns(self, table: Floats, first: int) -> None:
        """Score the columns from `first` on that have both a forecast and a sample."""
        _add(table, first, self._sums, self._samples)

    def rmse(self) -> dict[str, float]:
        """Return the root-mean-square errors in the samples' own unit."""
        return dict(zip(_NAMES, self._errors(None, 1.0), strict=False))

    def nrmse(self, earlier: "Scores | None" = None) -> dict[str, float]:
        """Return the errors over the standard deviation, pooled with `earlier` ones if given."""
        return dict(zip(_NAMES, self._errors(earlier, math.nan), strict=False))

    def _errors(self, earlier: "Scores | None", unit: float) -> list[float]:
        more, count = (earlier._sums, earlier.count) if earlier else (self._sums[:0], 0)
        errors: list[float] = _rms(self._sums, more, self.count + count, unit).tolist()
        return errors


@kernel
def _rms(sums: Floats, more: Floats, count: int, unit: float) -> Floats:
    """Return the errors in `unit`. If that is NaN, use the standard deviation, unless it is 0."""
    halves = np.zeros(len(sums))
    for part in (sums, more):
        for row in range(len(part)):
            rms = part[row, _UNIT] * math.sqrt(part[row, _SQUARES] / max(count, 1))
            halves[row] = math.hypot(halves[row], rms)
    half_unit = halves[_SPREAD] if math.isnan(unit) else unit / 2
    for row in range(_SPREAD):
        halves[row] = min(halves[row] / half_unit, _LARGEST)
    return halves[: _SPREAD if half_unit else 0]


@kernel
def _add(table: Floats, first: int, sums: Floats, samples: Floats) -> None:
    count, mean = samples[_COUNT], samples[_MEAN]
    for t in range(first, table.shape[1]):
        half = table[ACTUAL, t] / 2  # differences of halves cannot overflow
        if math.isnan(half - table[FORECAST, t]):
            continue
        count += 1
        deviation = (half - mean) * math.sqrt((count - 1) / count)  # Welford's update
        mean += (half - mean) / count
        for row in range(_SPREAD + 1):
            size = abs(deviation if row == _SPREAD else half - table[row, t] / 2)
            if size > sums[row, _UNIT]:
                ratio = sums[row, _UNIT] / size
                sums[row, _UNIT] = size
                sums[row, _SQUARES] *= ratio * ratio
            ratio = size / sums[row, _UNIT]
            sums[row, _SQUARES] += ratio * ratio
    samples[_COUNT], samples[_MEAN] = count, mean
