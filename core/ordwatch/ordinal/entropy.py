"""Permutation entropy and statistical complexity: equations 4, 6 and 7 of the ordinal paper."""

import math

import numpy as np
from numpy.typing import ArrayLike

from ordwatch.arrays import Floats, Ints
from ordwatch.jit import summing_kernel

# With integer counts, the entropy is ln N − Σ n ln n / N, and most n are small enough to look up.
_N_LOG_N = np.arange(2048) * np.log(np.maximum(np.arange(2048), 1))


def permutation_entropy(counts: ArrayLike) -> float:
    """Return a histogram's Shannon entropy, from 0 (one pattern) to 1 (all equally common).

    >>> round(permutation_entropy([5, 5, 0, 0]), 9)
    0.5
    """
    return float(entropies(np.array(counts, np.int64, ndmin=2))[0])


def statistical_complexity(counts: ArrayLike) -> float:
    """Return the entropy times the normalised Jensen–Shannon distance from the even histogram.

    >>> round(statistical_complexity([5, 5, 0, 0]), 3)
    0.284
    """
    return _complexity(np.array(counts, np.int64, ndmin=2))


@summing_kernel
def entropies(histograms: Ints) -> Floats:
    """Return the permutation entropy of each row; NaN for an empty one."""
    result = np.empty(len(histograms))
    for row in range(len(histograms)):
        counts = histograms[row]
        total, largest, weighted = 0, 0, 0.0
        for i in range(len(counts)):
            total += counts[i]
            largest |= counts[i]
        if np.uint64(largest) < len(_N_LOG_N):
            for i in range(len(counts)):
                weighted += _N_LOG_N[np.uint64(counts[i])]
        else:
            for i in range(len(counts)):
                weighted += counts[i] * math.log(max(counts[i], 1))
        entropy = (np.log(total) - weighted / total) / math.log(len(counts))
        result[row] = 0.0 if entropy < 1e-15 else entropy
    return result


@summing_kernel
def _complexity(histogram: Ints) -> float:
    bins, total = histogram.size, histogram.sum()
    mixed = 0.0
    for count in histogram[0]:
        share = (count / total + 1 / bins) / 2
        mixed -= share * math.log(share)
    entropy: float = entropies(histogram)[0]
    distance = mixed - (entropy + 1) * math.log(bins) / 2
    farthest = math.log(2 * bins) - ((1 + 1 / bins) * math.log(bins + 1) + math.log(bins)) / 2
    return entropy * max(distance, 0.0) / farthest
