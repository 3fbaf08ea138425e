"""The one costly fit: choose the kernel map's settings by held-out error, then fit it."""

import functools
import math
from collections.abc import Callable
from dataclasses import dataclass
from statistics import median_low

import numpy as np
from numpy.typing import NDArray

from ordwatch.arrays import Floats
from ordwatch.forecast.history import Frame
from ordwatch.forecast.kernel_map import KernelMap, KernelSettings, likeness, likenesses
from ordwatch.forecast.polynomial import complete_design, terms_of
from ordwatch.jit import kernel, summing_kernel

# The settings that may be chosen. Below the least ridge there is only rounding error.
KERNEL_LAGS = (2, 3, 4, 6, 8, 12, 16, 24)
KERNEL_WIDTHS = tuple(2 ** (half / 2) for half in range(-4, 9))
RIDGES = tuple(10.0**power for power in range(-14, 1, 2))
FIRST_SETTINGS = KernelSettings(
    median_low(KERNEL_LAGS), median_low(KERNEL_WIDTHS), median_low(RIDGES)
)
"""The middle of each range, where a stream's first search starts."""
HELD_OUT = 1 / 4
"""A model is judged on this share of the samples, the latest, and fitted to the rest."""

CENTRES = 2048  # delay vectors in a map. Time grows with their cube, and memory with their square
_TRIAL = CENTRES // 3  # those on which settings are compared: a search then costs about one fit

_Choice = tuple[int, ...]  # a position in each of the three ranges


@dataclass(frozen=True, eq=False)
class KernelFit:
    """A fit that is ready to run. It shares nothing with its forecaster, so any thread may run it.

    Nearly all of its time is spent without the GIL. It needs up to 100 MB while it runs.
    """

    values: Floats
    frame: Frame
    start: KernelSettings

    def run(self) -> KernelMap | None:
        """Return the map, or None if these samples cannot give one."""
        design = complete_design(self.values, self.frame, terms_of(KERNEL_LAGS[-1]))
        if design.shape[1] < KERNEL_LAGS[-1]:  # gaps are too frequent
            return None
        early, late = np.split(design, [design.shape[1] - int(HELD_OUT * design.shape[1])], axis=1)
        trial = _thinned(early, self.start, _TRIAL)
        settings = _search(functools.partial(_held_out_error, trial, late), self.start)
        design = complete_design(self.values, self.frame, terms_of(settings.lags))
        design = _thinned(design, settings, CENTRES)
        centres = _points(design, settings)
        # More centres can need more ridge than the trial did, to stay clear of rounding error.
        for ridge in RIDGES[RIDGES.index(settings.ridge) :]:
            if (weights := _weights(centres, design[-1], ridge)) is not None:
                return KernelMap(self.frame, settings, settings.stretch, centres, weights)
        return None


def _search(error: Callable[[KernelSettings], float], start: KernelSettings) -> KernelSettings:
    """Move one setting at a time, a step at a time, for as long as the error falls."""
    ranges = (KERNEL_LAGS, KERNEL_WIDTHS, RIDGES)

    def settings(choice: _Choice) -> KernelSettings:
        return KernelSettings(KERNEL_LAGS[choice[0]], KERNEL_WIDTHS[choice[1]], RIDGES[choice[2]])

    @functools.cache
    def error_of(choice: _Choice) -> float:
        inside = all(0 <= at < len(values) for at, values in zip(choice, ranges, strict=True))
        return error(settings(choice)) if inside else math.inf

    best = tuple(values.index(value) for values, value in zip(ranges, start, strict=True))
    before = None
    while best != before:
        before = best
        for axis in reversed(range(len(ranges))):  # the ridge first: it matters most
            for step in (-1, 1):
                while True:
                    moved = (*best[:axis], best[axis] + step, *best[axis + 1 :])
                    if not error_of(moved) < error_of(best):
                        break
                    best = moved
    return settings(best)


def _held_out_error(early: Floats, late: Floats, settings: KernelSettings) -> float:
    """Return the error on the `late` columns of a map fitted to the `early` ones."""
    centres = _points(early, settings)
    if (weights := _weights(centres, early[-1], settings.ridge)) is None:
        return math.inf
    errors = likenesses(_points(late, settings), centres) @ weights - late[-1]
    return float(abs(errors).sum())  # squares would let the one rarest state decide


def _points(design: Floats, settings: KernelSettings) -> Floats:
    return np.ascontiguousarray(design[1 : settings.lags + 1] * settings.stretch[:, None])


def _thinned(design: Floats, settings: KernelSettings, count: int) -> Floats:
    return design.compress(_spread_out(_points(design, settings), count), axis=1)


def _weights(centres: Floats, targets: Floats, ridge: float) -> Floats | None:
    """Solve the regression, unless rounding error swamps so small a ridge."""
    matrix = likenesses(centres, centres)
    np.fill_diagonal(matrix, 1 + ridge)
    try:
        factor = np.linalg.cholesky(matrix.T)  # numpy's releases the GIL; scipy's does not
    except np.linalg.LinAlgError:
        return None
    return _solve(np.asarray(factor, np.float64), targets.copy())


@summing_kernel
def _solve(factor: Floats, x: Floats) -> Floats:
    """Divide `x`, in place, by the lower triangular `factor` and then by its transpose."""
    for i in range(len(x)):
        total = 0.0
        for j in range(i):
            total += factor[i, j] * x[j]
        x[i] = (x[i] - total) / factor[i, i]
    for i in range(len(x) - 1, -1, -1):
        x[i] = known = x[i] / factor[i, i]
        for j in range(i):
            x[j] -= factor[i, j] * known
    return x


@kernel
def _spread_out(points: Floats, count: int) -> NDArray[np.bool_]:
    """Mark `count` columns, each the least like those before, so that rare states are kept."""
    size = points.shape[1]
    kept = np.zeros(size, np.bool_)
    nearest, alike = np.zeros(size), np.zeros(size)
    chosen = size - 1
    for _ in range(min(count, size)):
        kept[chosen] = True
        likeness(points, chosen, points, alike)
        nearest[chosen] = least = math.inf
        for t in range(size):
            nearest[t] = max(nearest[t], alike[t])
            if nearest[t] < least:
                least, chosen = nearest[t], t
    return kept
