"""What time reversal and a change of sign do to each pattern."""

from itertools import permutations

import numpy as np

from ordwatch.arrays import Floats
from ordwatch.ordinal.patterns import ORDER, PATTERNS

_CODES = {ranks: code for code, ranks in enumerate(permutations(range(ORDER)))}

REVERSED = np.array([_CODES[ranks[::-1]] for ranks in _CODES])
"""`counts[REVERSED]` is the histogram of the same series played backwards."""

NEGATED = np.arange(PATTERNS)[::-1]
"""`counts[NEGATED]` is the histogram of the same series upside down."""


def symmetrised(shares: Floats) -> Floats:
    """Average histograms (the last axis) over both, which leave any Gaussian noise as it is."""
    both_ways = (shares + shares[..., REVERSED]) / 2
    return (both_ways + both_ways[..., NEGATED]) / 2
