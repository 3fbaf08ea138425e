"""Bring samples of any type and size to a mean of 0 and a standard deviation of 1."""

import math

import numpy as np

from ordwatch.arrays import Floats, Samples, Singles, as_samples
from ordwatch.jit import summing_kernel

_TINIEST = 1e-140  # a smaller deviation has squares that vanish


def standardised(samples: Samples) -> tuple[Singles, float]:
    """Return the standardised samples, with 0 in each gap, and their standard deviation.

    >>> standardised(as_samples(np.array([1e300, 3e300])))[0].tolist()
    [-1.0, 1.0]
    """
    samples, mean, deviation, unit = _measured(as_samples(samples))
    return _scaled(samples, mean, deviation if deviation > 0 else 1.0), deviation * unit


def mean_and_deviation(values: Floats) -> tuple[float, float]:
    _, mean, deviation, unit = _measured(as_samples(values))
    return mean * unit, deviation * unit


def _measured(samples: Samples) -> tuple[Samples, float, float, float]:
    """Return the samples, their mean and their deviation, all in a unit that is safe, and that."""
    mean, deviation = _moments(samples)
    if _TINIEST < deviation < math.inf:
        return samples, mean, deviation, 1.0
    samples, unit = _tamed(samples)
    return samples, *_moments(samples), unit


def _tamed(samples: Samples) -> tuple[Samples, float]:
    """Return floats whose squares neither overflow nor vanish, and their unit."""
    finite = np.isfinite(samples)
    values = samples[finite]
    if samples.dtype.kind != "f":  # 64-bit words that differ only in bits that floats lack
        values = values - values.min()
    unit = max(float(np.abs(values).max()), 1e-300)
    scaled = values.astype(np.float64) / unit
    tamed = np.full(len(samples), scaled.mean(), np.float64)
    tamed[finite] = scaled
    return as_samples(tamed), unit


@summing_kernel
def _moments(x: Samples) -> tuple[float, float]:
    origin = np.float64(x[0])
    total = squares = 0.0
    for i in range(len(x)):
        offset = x[i] - origin
        total += offset
        squares += offset * offset
    mean = total / len(x)
    return float(origin + mean), float(np.sqrt(max(squares / len(x) - mean * mean, 0.0)))


@summing_kernel
def _scaled(x: Samples, mean: float, deviation: float) -> Singles:
    signal, scale = np.empty(len(x), np.float32), 1 / deviation
    for i in range(len(x)):
        signal[i] = (x[i] - mean) * scale
    return signal
