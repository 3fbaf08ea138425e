"""The paper's improved global fit (IGF): extrapolate the map's residual by finite differences."""

import math

import numpy as np

from ordwatch.arrays import Floats
from ordwatch.jit import kernel

DEPTH = 32
"""Residuals looked at. Each difference doubles their rounding error, so none shrinks this long."""


@kernel
def plateau_correction(residuals: Floats, end: int, diagonal: Floats) -> tuple[float, int]:
    """Return the correction that follows `residuals[:end]`, and the order k where it stopped.

    This is the paper's equation 23: Δ⁰ε + Δ¹ε + … + Δᵏε, for the first k with |Δᵏε| < |Δᵏ⁺¹ε|.
    Past it, differencing amplifies noise faster than it removes the map's error. The sum also
    stops at a gap; with no residual at all, k is -1. `diagonal` is scratch space, `DEPTH` long.

    >>> plateau_correction(np.array([9.0, 4.0, 5.0]), 3, np.zeros(DEPTH))  # Δ: 5, 1, 6
    (6.0, 1)
    """
    total, previous, depth = 0.0, math.inf, min(end, DEPTH)
    for k in range(depth):
        difference = residuals[end - 1 - k]
        for j in range(k):
            difference, diagonal[j] = diagonal[j] - difference, difference
        diagonal[k] = difference
        # After a zero only more zeros can be added, so the sum is already final.
        if previous == 0 or not abs(difference) <= previous:
            return total, k - 1
        total += difference
        previous = abs(difference)
    return total, depth - 1


@kernel
def improve(residuals: Floats, gf: Floats, first: int, igf: Floats) -> None:
    """Fill in `igf` from position `first` on."""
    diagonal = np.zeros(DEPTH)
    for t in range(first, len(gf)):
        igf[t] = gf[t] + plateau_correction(residuals, t, diagonal)[0]
