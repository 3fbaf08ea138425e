"""Does the pattern histogram differ from its time reversal? Gaussian noise's never does."""

from statistics import NormalDist

import numpy as np
from numpy.typing import NDArray

from ordwatch.arrays import Samples, Singles, as_samples
from ordwatch.jit import summing_kernel
from ordwatch.ordinal.patterns import PATTERNS, Codes, encode
from ordwatch.ordinal.symmetry import REVERSED

_BLOCKS = 32
# Six neighbours see less than one cycle of an oscillator such as a laser. Its cycles look the same
# backwards, and only their growth from one to the next does not.
_WIDE_LAG = 5

_FORWARD = np.flatnonzero(np.arange(PATTERNS) < REVERSED)  # one of each mirrored pair
_BACKWARD = REVERSED[_FORWARD]


def is_irreversible(samples: Samples, codes: Codes, signal: Singles, level: float) -> bool:
    """Test a window's patterns, and then those at a wider lag, at half of `level` each.

    `signal` is `samples` standardised.
    """
    limit = NormalDist().inv_cdf(1 - level / 2)
    return _z_score(codes, signal) > limit or _z_score(_wide_codes(samples), signal) > limit


def _wide_codes(samples: Samples) -> Codes:
    phases = samples[: len(samples) - len(samples) % _WIDE_LAG].reshape(-1, _WIDE_LAG).T
    codes = [encode(as_samples(x), k * len(x), "random") for k, x in enumerate(phases)]
    return np.stack(codes, axis=1).ravel()


def _z_score(codes: Codes, signal: Singles) -> float:
    """Measure how well the window's blocks agree on which patterns outnumber their reversals.

    No fixed χ² limit will do, as oversampled noise scatters far more than white noise. But under
    reversibility each block's difference is as likely with its sign flipped, so the blocks give
    the statistic's own distribution. Its first three moments over all flips are matched to a χ².
    """
    differences, imbalance = _block_differences(codes, signal, _FORWARD, _BACKWARD)
    agreement = (differences @ differences.T).astype(np.float64)
    # Taking out the trend makes blocks agree by up to this much on average.
    expected = max(1 - imbalance, 0) * agreement.trace() / (_BLOCKS - 1)
    agreement.flat[:: _BLOCKS + 1] = 0
    squares = float(np.vdot(agreement, agreement))
    if squares < 1e-9:
        return 0.0
    cubes = float(np.vdot(agreement @ agreement, agreement))
    skew = max(cubes / squares**1.5, 1e-3)  # of a χ² with 1 / skew² degrees of freedom
    ratio = 1 + skew * float(agreement.sum() - expected) / squares**0.5
    spread = 2 / 9 * skew**2  # Wilson and Hilferty's cube root makes a χ² Gaussian
    return float((max(ratio, 0) ** (1 / 3) - 1 + spread) / spread**0.5)


@summing_kernel
def _block_differences(
    codes: Codes, signal: Singles, forward: NDArray[np.intp], backward: NDArray[np.intp]
) -> tuple[Singles, float]:
    """Return each block's count of each pattern less that of its reversal, scaled and detrended.

    A trend favours rising patterns in every block and is no sign of nonlinearity, so what follows
    the blocks' rises is taken out. The second result is (Σ rise)² / Σ rise².
    """
    size, pairs = len(codes) // _BLOCKS, len(forward)
    differences = np.empty((_BLOCKS, pairs), np.float32)
    counts = np.empty(PATTERNS + 1, np.int32)
    rises = np.empty(_BLOCKS)
    scatter, trend = np.ones(pairs, np.float32), np.zeros(pairs, np.float32)
    total, power = 0.0, 1e-300
    for block in range(_BLOCKS):
        rises[block] = signal[(block + 1) * size] - signal[block * size]
        total += rises[block]
        power += rises[block] ** 2
    for block in range(_BLOCKS):
        counts[:] = 0
        for code in codes[block * size : (block + 1) * size]:
            counts[code] += 1
        row, rise = differences[block], np.float32(rises[block] / np.sqrt(power))
        for i in range(pairs):
            row[i] = counts[np.uintp(forward[i])] - counts[np.uintp(backward[i])]
        for i in range(pairs):
            scatter[i] += row[i] * row[i]
            trend[i] += rise * row[i]
    for i in range(pairs):
        scatter[i] = 1 / np.sqrt(scatter[i])
    for block in range(_BLOCKS):
        row, rise = differences[block], np.float32(rises[block] / np.sqrt(power))
        for i in range(pairs):
            row[i] = (row[i] - rise * trend[i]) * scatter[i]
    return differences, total**2 / power
