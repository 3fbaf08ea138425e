"""The slow drift that healthy hardware is allowed, and what it does to a histogram."""

import numpy as np
from scipy.special import ndtr, ndtri

from ordwatch.arrays import Floats
from ordwatch.health.baseline import Baseline
from ordwatch.health.scale import BINS

# A source may drift by ±2% in gain and ±0.05σ in offset, and be learned at either extreme.
GAIN = 1.02 / 0.98
OFFSET = 0.1
WANDERS = 6  # a statistic that wanders may go this many times as far as it did in the baseline


def shares(baseline: Baseline) -> Floats:
    """Return the share of the baseline's samples in each bin."""
    return np.asarray(baseline.histogram / baseline.histogram.sum())


def offset(baseline: Baseline) -> float:
    """Return how far the level may move, in σ."""
    return max(OFFSET, WANDERS * baseline.wander)


def drift_before_digitising(baseline: Baseline) -> Floats:
    """Return the bins' shares at each extreme of drift, in Gaussian noise behind fixed thresholds.

    That is how drift shows in bits, and in an ADC whose noise spans few codes.
    """
    quantiles = ndtri(_below_edges(baseline))
    return np.diff([ndtr((quantiles - shift) / gain) for gain, shift in _extremes(baseline)])


def drift_after_digitising(baseline: Baseline) -> Floats:
    """Return the bins' shares at each extreme of drift, with the histogram moved and stretched."""
    below, edges = _below_edges(baseline), np.arange(BINS + 1.0)
    mean = np.diff(below) @ (edges[:-1] + 0.5)
    deviation = deviations(np.diff(below))
    moved = np.array(
        [
            np.interp(mean + (edges - mean - shift * deviation) / gain, edges, below)
            for gain, shift in _extremes(baseline)
        ]
    )
    moved[:, 0], moved[:, -1] = 0, 1
    return np.diff(moved)


def drifted_shares(baseline: Baseline) -> Floats:
    """Return every histogram that drift allows, one a row, the baseline's own among them."""
    return np.vstack([drift_before_digitising(baseline), drift_after_digitising(baseline)])


def deviations(histograms: Floats) -> Floats:
    """Return the standard deviation, in bins, of each histogram."""
    bins = np.arange(BINS)
    variance = (histograms * (bins - (histograms @ bins)[..., None]) ** 2).sum(axis=-1)
    return np.asarray(np.sqrt(variance))


def _below_edges(baseline: Baseline) -> Floats:
    return np.append(0, np.cumsum(baseline.histogram) / baseline.histogram.sum())


def _extremes(baseline: Baseline) -> list[tuple[float, float]]:
    shifts = offset(baseline) * np.linspace(-1, 1, 5)
    return [(gain, shift) for gain in (1 / GAIN, 1, GAIN) for shift in shifts]
