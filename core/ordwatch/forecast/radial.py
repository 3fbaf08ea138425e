"""The richer map: ridge regression on radial basis functions of the last twelve samples.

Multiquadrics, √(1 + r²), bend where a polynomial cannot, yet grow only linearly away from the data.
"""

import math
from typing import NamedTuple

import numpy as np

from ordwatch.arrays import Floats, Singles
from ordwatch.forecast.history import LENGTH, Frame
from ordwatch.forecast.polynomial import design_matrix, terms_of
from ordwatch.jit import kernel, summing_kernel

_LAGS = 12
_TERMS = terms_of(_LAGS)
_LINEAR = len(_TERMS)
_FADING = 0.9 ** np.arange(_LAGS)  # older samples count for less in a distance
_ROWS_A_CENTRE = 8
_FULL = (LENGTH, 128)  # rows and centres
_PROBE = (1024, 32)  # the small fit that shows whether the full one can pay
_WORTH = 0.95  # the share of a linear map's held-out squared error that a fit must get below
_RIDGES = (1e-5, 1e-3, 1e-1)


class Radial(NamedTuple):
    """A fitted map. `stretch` turns frame units into distances; `centres` has a column each."""

    frame: Frame
    stretch: Floats
    centres: Singles
    weights: Floats

    def forecast(self, values: Floats, first: int, out: Floats) -> None:
        """Forecast `values` from position `first` on; NaN where the map cannot."""
        design = design_matrix(values, *self.frame, _TERMS)
        _evaluate(design, first, *self.frame, self.stretch, self.centres, self.weights, out)


def fit_radial(values: Floats, frame: Frame, proven: bool) -> Radial | None:
    """Return the map, or None where it would be no better than a linear one, as on noise.

    A small fit decides whether to try, unless the map is `proven` on this stream.
    """
    design = design_matrix(values, *frame, _TERMS)
    design = design.compress(np.isfinite(design[-1] + design[-2]), axis=1)
    rows = design.shape[1]
    if rows < 16 * _ROWS_A_CENTRE or (spread := float(design[1].std())) < 1e-6:
        return None
    stretch = _FADING / (spread * math.sqrt(0.5 * (_FADING @ _FADING)))
    for most_rows, most_centres in (_FULL,) if proven else (_PROBE, _FULL):
        count = min(most_centres, rows // _ROWS_A_CENTRE)
        centres, weights, gain = _fit(design[:, -most_rows:].copy(), stretch, count)
        if not gain < _WORTH:
            return None
    return Radial(frame, stretch, centres, weights)


def _fit(design: Floats, stretch: Floats, count: int) -> tuple[Singles, Floats, float]:
    """Return centres, weights, and the held-out squared error as a share of a linear map's.

    The ridge is the one that best forecasts the last quarter of the rows from the rest.
    """
    centres = _spread_centres((design[1:_LINEAR] * stretch[:, None]).astype(np.float32), count)
    rows = design.shape[1]
    early = _products(design, 0, rows - rows // 4, stretch, centres)
    late = _products(design, rows - rows // 4, rows, stretch, centres)

    def held_out(weights: Floats) -> float:
        size = len(weights)
        return float(late[-1, -1] + weights @ (late[:size, :size] @ weights - 2 * late[-1, :size]))

    size = _LINEAR + count
    error, ridge = min((held_out(_solve(early, size, ridge)), ridge) for ridge in _RIDGES)
    linear_error = max(held_out(_solve(early, _LINEAR, 1e-9)), 0.0)
    # Single-precision features cannot improve on a linear map that is nearly exact.
    gain = error / linear_error if linear_error > 1e-8 * rows else math.inf
    return centres, _solve(early + late, size, ridge), gain


def _products(design: Floats, start: int, stop: int, stretch: Floats, centres: Singles) -> Floats:
    """Return the inner products of the features and the target, in pieces that fit the cache."""
    size = _LINEAR + centres.shape[1] + 1
    total = np.zeros((size, size))
    for first in range(start, stop, 512):
        features = _features(design, first, min(first + 512, stop), stretch, centres)
        total += features.T @ features
    return total


def _solve(products: Floats, size: int, ridge: float) -> Floats:
    penalised = products[:size, :size].copy()
    penalised.flat[:: size + 1] += ridge
    return np.asarray(np.linalg.solve(penalised, products[-1, :size]), np.float64)


@kernel
def _spread_centres(points: Singles, count: int) -> Singles:
    """Pick each centre farthest from those before, so that rare excursions get theirs too."""
    rows = points.shape[1]
    centres = np.zeros((_LAGS, count), np.float32)
    nearest = np.zeros(rows, np.float32)
    distance = np.zeros(rows, np.float32)
    chosen = rows - 1
    for c in range(count):
        for lag in range(_LAGS):
            row = points[lag]
            centre = centres[lag, c] = row[chosen]
            for t in range(rows):
                distance[t] += (row[t] - centre) * (row[t] - centre)
        farthest = np.float32(-1)
        for t in range(rows):
            nearest[t] = min(nearest[t], distance[t]) if c else distance[t]
            distance[t] = 0
            if nearest[t] > farthest:
                farthest, chosen = nearest[t], t
    return centres


@summing_kernel
def _radial_functions(
    design: Floats, t: int, stretch: Floats, centres: Singles, out: Singles
) -> None:
    for c in range(len(out)):
        out[c] = 1
    for lag in range(0, _LAGS, 3):  # three at a time saves two thirds of the loads and stores
        x = np.float32(design[lag + 1, t] * stretch[lag])
        y = np.float32(design[lag + 2, t] * stretch[lag + 1])
        z = np.float32(design[lag + 3, t] * stretch[lag + 2])
        for c in range(len(out)):
            dx, dy, dz = centres[lag, c] - x, centres[lag + 1, c] - y, centres[lag + 2, c] - z
            out[c] += dx * dx + dy * dy + dz * dz
    for c in range(len(out)):
        out[c] = np.sqrt(out[c])


@kernel
def _features(design: Floats, start: int, stop: int, stretch: Floats, centres: Singles) -> Floats:
    """Return a row for each of these columns: linear terms, radial functions, and the target."""
    count = centres.shape[1]
    features = np.empty((stop - start, _LINEAR + count + 1))
    functions = np.zeros(count, np.float32)
    for row in range(stop - start):
        _radial_functions(design, start + row, stretch, centres, functions)
        for k in range(_LINEAR):
            features[row, k] = design[k, start + row]
        for c in range(count):
            features[row, _LINEAR + c] = functions[c]
        features[row, _LINEAR + count] = design[_LINEAR, start + row]
    return features


@summing_kernel
def _evaluate(
    design: Floats,
    first: int,
    centre: float,
    scale: float,
    stretch: Floats,
    centres: Singles,
    weights: Floats,
    out: Floats,
) -> None:
    functions = np.zeros(centres.shape[1], np.float32)
    for t in range(first, len(out)):
        _radial_functions(design, t, stretch, centres, functions)
        total = 0.0
        for k in range(_LINEAR):
            total += weights[k] * design[k, t]
        for c in range(len(functions)):
            total += weights[_LINEAR + c] * functions[c]
        out[t] = centre + scale * total
