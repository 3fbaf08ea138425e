"""One word for one window. A verdict describes; only alarms page."""

import functools
import math
from statistics import NormalDist
from typing import Literal, get_args

import numpy as np

from ordwatch.arrays import Samples, Singles, as_samples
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
    tied = _tied_ratio(samples)
    if tied > 2 * _STUCK_SHARE - 1.01 and _commonest_share(samples) >= _STUCK_SHARE:
        return "stuck", tied
    flicker = within_threshold and alpha_e <= MAX_FLICKER_ALPHA
    signal = np.empty(len(samples), np.float32)
    if math.isnan(step := _standardise(samples, signal)) and samples.dtype.kind == "f":
        step = _standardise(_tamed(samples), signal)
    lines = 0.0 if flicker and step > _ROUGH_STEP else line_share(signal)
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


def _tamed(samples: Samples) -> Samples:
    """Scale floats so that their squares neither overflow nor vanish, and fill their gaps."""
    finite = np.isfinite(samples)
    scaled = samples / max(np.abs(samples[finite]).max(), np.finfo(samples.dtype).tiny)
    return as_samples(np.where(finite, scaled, scaled[finite].mean()))


@summing_kernel
def _tied_ratio(x: Samples) -> float:
    ties = pairs = np.int32(0)
    for i in range(len(x) - 1):
        finite = (x[i] - x[i] == 0) & (x[i + 1] - x[i + 1] == 0)
        ties = np.int32(ties + (finite & (x[i] == x[i + 1])))
        pairs = np.int32(pairs + finite)
    return float(ties / pairs)


@summing_kernel
def _standardise(x: Samples, signal: Singles) -> float:
    """Put `x` in `signal` with mean 0 and σ 1, and return the mean step between its samples."""
    origin, total, squares = np.float64(x[0]), 0.0, 0.0
    for i in range(len(x)):
        total += x[i] - origin
        squares += (x[i] - origin) ** 2
    mean, variance = origin + total / len(x), squares / len(x) - (total / len(x)) ** 2
    if not 1e-290 < variance < np.inf:
        signal[:] = 0
        return np.nan
    scale, steps = 1 / np.sqrt(variance), np.float32(0)
    for i in range(len(x)):
        signal[i] = (x[i] - mean) * scale
    for i in range(len(x) - 1):
        steps += abs(signal[i + 1] - signal[i])
    return float(steps / len(x))
