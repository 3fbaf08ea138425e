"""Stochastic signals, the sine, and what healthy hardware puts out."""

import numpy as np
from numpy.random import Generator

from ordwatch.arrays import Floats, Samples


def uniform(n: int, rng: Generator) -> Floats:
    return rng.random(n)


def gaussian(n: int, rng: Generator) -> Floats:
    return rng.standard_normal(n)


def flicker(n: int, rng: Generator, alpha: float = 1.0) -> Floats:
    import colorednoise  # here, so that importing the faults does not pay for it

    series: Floats = colorednoise.powerlaw_psd_gaussian(alpha, max(n, 2), random_state=rng)
    return series[:n]


def random_walk(n: int, rng: Generator) -> Floats:
    return np.cumsum(rng.standard_normal(n))


def sine(n: int, rng: Generator, omega: float = 0.1) -> Floats:
    return np.sin(omega * np.arange(n) + rng.uniform(0, 2 * np.pi))


def adc(n: int, rng: Generator, sigma: float = 30.0) -> Samples:
    return _digitise(rng.standard_normal(n, np.float32), sigma)


def adc_filtered(n: int, rng: Generator, sigma: float = 30.0) -> Samples:
    white = rng.standard_normal(n + 2, np.float32)
    return _digitise(white[:-2] + 2 * white[1:-1] + white[2:], sigma / 6**0.5)


def bits(n: int, rng: Generator, p: float = 0.6) -> Samples:
    return (rng.random(n) < p).view(np.uint8)


def uniform_bytes(n: int, rng: Generator) -> Samples:
    return rng.integers(0, 256, n, np.uint8)


def constant(n: int, rng: Generator) -> Samples:
    return np.full(n, 128, np.uint8)


def _digitise(volts: Samples, gain: float) -> Samples:
    volts *= gain
    volts += 128
    codes: Samples = np.clip(volts, 0, 255, out=volts).astype(np.uint8)
    return codes
