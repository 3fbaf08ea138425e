"""Does the pattern histogram differ from its time reversal? Gaussian noise's never does."""

from statistics import NormalDist

import numpy as np

from ordwatch.arrays import Floats
from ordwatch.ordinal.patterns import PATTERNS, Codes, tally
from ordwatch.ordinal.symmetry import REVERSED

_BLOCKS = 32
_FORWARD = np.flatnonzero(np.arange(PATTERNS) < REVERSED)  # one of each mirrored pair


def is_irreversible(codes: Codes, signal: Floats, level: float) -> bool:
    """Test whether the window's blocks agree on which patterns outnumber their reversals.

    No fixed χ² limit will do, as oversampled noise scatters far more than white noise. But under
    reversibility each block's difference is as likely with its sign flipped, so the blocks give
    the statistic's own distribution. Its first three moments over all flips are matched to a χ².
    """
    size = len(codes) // _BLOCKS
    starts = np.arange(_BLOCKS) * size
    counts = tally(codes, starts, size)
    forward, backward = counts[:, _FORWARD], counts[:, REVERSED[_FORWARD]]
    differences = (forward - backward) / np.sqrt((forward + backward).sum(axis=0) + 1)

    # A trend favours rising patterns in every block, and is no sign of nonlinearity.
    rises = signal[starts + size] - signal[starts]
    if rises.any():
        rises /= np.abs(rises).max()
        differences -= np.outer(rises, rises @ differences / (rises @ rises))

    agreement = differences @ differences.T
    np.fill_diagonal(agreement, 0)
    squares = float(np.sum(agreement**2))
    if squares < 1e-9:
        return False
    cubes = float(np.sum((agreement @ agreement) * agreement))
    freedom = squares**3 / max(cubes**2, 1e-6 * squares**3) if cubes > 0 else 1e6
    # The quantile of χ² by Wilson and Hilferty, in standard deviations above its mean.
    spread = 2 / (9 * freedom)
    quantile = (1 - spread + NormalDist().inv_cdf(1 - level) * spread**0.5) ** 3
    return bool(agreement.sum() / (2 * squares) ** 0.5 > (quantile - 1) * (freedom / 2) ** 0.5)
