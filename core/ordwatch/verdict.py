"""One word for one window. A verdict describes; only alarms page."""

import functools
from statistics import NormalDist
from typing import Literal, get_args

import numpy as np

from ordwatch.arrays import Floats, Samples
from ordwatch.flicker.reference import MAX_FLICKER_ALPHA, shipped_reference
from ordwatch.jit import summing_kernel
from ordwatch.lines import line_share
from ordwatch.ordinal.patterns import Codes
from ordwatch.ordinal.reversal import is_irreversible

Verdict = Literal["stuck", "periodic", "white", "flicker", "deterministic", "coloured"]
VERDICTS: tuple[Verdict, ...] = get_args(Verdict)

_STUCK_SHARE = 0.99
_PURE_LINES = 0.95
_MOSTLY_LINES = 0.5
# Lines can hold 95% of the power under noise-like patterns only if the noise sets the steps between
# samples, which keeps the mean step below about 0.4σ. Larger steps spare us the spectrum.
_ROUGH_STEP = 0.75


def judge(
    samples: Samples,
    codes: Codes,
    length: int,
    alpha_e: float,
    within_threshold: bool,
    false_alarm: float,
) -> tuple[Verdict, float]:
    """Return a window's verdict, and the share of its samples that equal the one before."""
    tied, step = _steps(samples)
    if tied > 2 * _STUCK_SHARE - 1.01 and _commonest_share(samples) >= _STUCK_SHARE:
        return "stuck", tied
    flicker = within_threshold and alpha_e <= MAX_FLICKER_ALPHA
    lines = 0.0
    if not (flicker and step > _ROUGH_STEP):
        signal = _standardised(samples)
        lines = line_share(signal)
    if lines >= _PURE_LINES:
        return "periodic", tied
    if flicker:
        mean, spread = shipped_reference().white_alpha_e(length)
        white = abs(alpha_e - mean) <= _two_sided(false_alarm) * spread
        return "white" if white else "flicker", tied
    if is_irreversible(samples, codes, signal, false_alarm):
        return "deterministic", tied
    return "periodic" if lines >= _MOSTLY_LINES else "coloured", tied


@functools.lru_cache(maxsize=64)
def _two_sided(level: float) -> float:
    return NormalDist().inv_cdf(1 - level / 2)


def _commonest_share(samples: Samples) -> float:
    """Return the share of the median value, which is the commonest if any holds a majority."""
    finite = samples[np.isfinite(samples)]
    return float(np.mean(finite == np.partition(finite, len(finite) // 2)[len(finite) // 2]))


@summing_kernel
def _steps(x: Samples) -> tuple[float, float]:
    """Return the share of equal neighbours, and the mean step in σ (NaN where there are gaps)."""
    origin = np.float64(x[0])
    ties, pairs, steps, total, squares = 0, 0, 0.0, 0.0, 0.0
    for i in range(len(x) - 1):
        step, offset = abs(np.float64(x[i + 1]) - np.float64(x[i])), np.float64(x[i + 1]) - origin
        ties += (x[i + 1] == x[i]) & (step == 0)
        pairs += step == step
        steps += step
        total += offset
        squares += offset * offset
    return ties / pairs, steps / np.sqrt(len(x) * squares - total * total)


@summing_kernel
def _standardised(x: Samples) -> Floats:
    """Return `x` less its mean, scaled into ±2, with 0 for a non-finite value."""
    signal = np.empty(len(x))
    largest, finite = 0.0, 0
    for i in range(len(x)):
        value = np.float64(x[i])
        size = abs(value) if value - value == 0 else 0.0
        largest = size if size > largest else largest
        finite += value - value == 0
    scale, total = 1 / max(largest, 1e-300), 0.0
    for i in range(len(x)):
        value = np.float64(x[i])
        total += value * scale if value - value == 0 else 0.0
    mean = total / finite
    for i in range(len(x)):
        value = np.float64(x[i])
        signal[i] = value * scale - mean if value - value == 0 else 0.0
    return signal
