"""How much of one window's power lies in spectral lines."""

import functools

import numpy as np
import scipy.fft
from numpy.typing import NDArray

from ordwatch.arrays import Floats
from ordwatch.jit import summing_kernel

_LOBE = 2  # bins on each side of a line that the Hann taper spreads it over
_FLANK = 12  # bins beyond the lobe, on each side, that show the floor
_PROMINENCE = 30  # a line's height over its floor; about one bin of noise in 10^5 reaches it
_FAINT = 0.1  # peaks under this share of the mean bin cannot add up to more than 2% of the power


def line_share(signal: Floats) -> float:
    """Return the share of a zero-mean signal's power that lies in narrow peaks.

    >>> round(line_share(np.sin(0.3 * np.arange(1000))), 2)
    1.0
    """
    return _share(scipy.fft.rfft(_tapered(signal, _hann(len(signal))), overwrite_x=True))


@functools.lru_cache(maxsize=4)
def _hann(length: int) -> NDArray[np.float32]:
    return np.hanning(length + 1)[:-1].astype(np.float32)


@summing_kernel
def _tapered(signal: Floats, taper: NDArray[np.float32]) -> NDArray[np.float32]:
    power = 0.0
    for i in range(len(signal)):
        power += signal[i] * signal[i]
    scale = 1 / np.sqrt(power)
    result = np.empty(len(signal), np.float32)
    for i in range(len(signal)):
        result[i] = signal[i] * scale * taper[i]
    return result


@summing_kernel
def _share(spectrum: NDArray[np.complex64]) -> float:
    bins = len(spectrum)
    power = np.empty(bins, np.float32)
    total = 0.0
    for k in range(bins):
        power[k] = spectrum[k].real ** 2 + spectrum[k].imag ** 2
        total += power[k]
    lines, counted, faint = 0.0, 0, _FAINT * total / bins
    for k in range(2, bins):
        peak = power[k]
        if peak < faint or peak < power[k - 1] or peak < power[min(k + 1, bins - 1)]:
            continue
        left = power[max(k - _LOBE - _FLANK, 1) : max(k - _LOBE, 1)]
        right = power[k + _LOBE + 1 : k + _LOBE + 1 + _FLANK]
        floor = peak / _PROMINENCE
        if len(left) < _FLANK // 2:
            # With no floor in sight below it, a peak must beat noise as steep as 1/f^4.
            floor *= (k / (k + _LOBE + _FLANK / 2)) ** 4
        if _mostly_under(left, floor) and _mostly_under(right, floor):
            for j in range(max(k - _LOBE, counted), min(k + _LOBE + 1, bins)):
                lines += power[j]
            counted = k + _LOBE + 1
    return lines / total if total > 0 else 0.0


@summing_kernel
def _mostly_under(flank: NDArray[np.float32], floor: float) -> bool:
    """Tell whether the flank's median is under `floor`. One too short to show a floor passes."""
    under = 0
    for i in range(len(flank)):
        under += flank[i] < floor
    return 2 * under > len(flank) or len(flank) < _FLANK // 2
