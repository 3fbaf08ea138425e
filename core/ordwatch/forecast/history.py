"""The samples that the models learn from, and the range that they span."""

import math
import sys
from typing import NamedTuple

import numpy as np

from ordwatch.arrays import Floats

LENGTH = 6144  # 48 KiB: enough to hold several of a chaotic laser's rare collapses
GAP = np.array([np.nan])
_SLACK = 512  # room to append to, so that the samples are moved only now and then
_TRIMMED = 0.05  # of the samples at each end: glitches are rarer than this
_OUTLIER = 10  # in widths of the rest. A real signal's own peaks lie nearer


class History:
    """The latest `LENGTH` samples. One NaN stands for a gap of any length."""

    def __init__(self) -> None:
        self._values = np.full(LENGTH + _SLACK, np.nan)
        self._end = LENGTH

    @property
    def ends_in_gap(self) -> bool:
        return math.isnan(self._values[self._end - 1])

    def append(self, values: Floats) -> None:
        """Add fewer than `LENGTH` values."""
        if self._end + len(values) > len(self._values):
            kept = LENGTH - len(values)
            self._values[:kept] = self.tail(kept)
            self._end = kept
        self._values[self._end : self._end + len(values)] = values
        self._end += len(values)

    def tail(self, count: int) -> Floats:
        """Return a writable view of the last `count` values, or of `LENGTH` if that is fewer."""
        return self._values[self._end - min(count, LENGTH) : self._end]


class Frame(NamedTuple):
    """The samples' usual range, `centre` ± `scale`. Models work in it, so units do not matter."""

    centre: float
    scale: float


def without_outliers(values: Floats) -> Floats:
    """Return the finite values in order, less any that lie far from all the rest.

    >>> without_outliers(np.array([1e9, np.nan, *range(20)])).max().item()
    19.0
    """
    ordered = np.sort(values)
    ordered = ordered[: ordered.searchsorted(np.inf)]
    trim = int(_TRIMMED * len(ordered))
    low, high = float(ordered[trim]), float(ordered[-1 - trim])
    margin = _OUTLIER * (high - low)
    if margin == 0:  # nearly constant: the rare other values are the whole signal
        return ordered
    return ordered[
        ordered.searchsorted(low - margin) : ordered.searchsorted(high + margin, "right")
    ]


def frame_of(ordered: Floats) -> Frame:
    """Return the frame of sorted values. Halving comes first, lest a sum overflow."""
    low, high = float(ordered[0]) / 2, float(ordered[-1]) / 2
    return Frame(low + high, max(high - low, sys.float_info.min))
