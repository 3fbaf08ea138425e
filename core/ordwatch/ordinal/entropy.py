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
    return float(entropies(_one_row(counts))[0])


def statistical_complexity(counts: ArrayLike) -> float:
    """Return the entropy times the normalised Jensen–Shannon distance from the even histogram.

    >>> round(statistical_complexity([5, 5, 0, 0]), 3)
    0.284
    """
    return complexity(_one_row(counts))


def _one_row(counts: ArrayLike) -> Ints:
    row = np.array(counts, ndmin=2)
    if row.dtype.kind not in "iu" or row.shape[0] != 1 or row.size < 2 or row.min() < 0:
        raise ValueError("pass one histogram of whole counts, as ordinal_histogram returns")
    return row.astype(np.int64)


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
def complexity(histogram: Ints) -> float:
    """Return the statistical complexity of a histogram that is one row."""
    bins, total = histogram.size, histogram.sum()
    mixed, known = 0.0, np.zeros(128)  # most counts are small and recur, and logarithms are slow
    for count in histogram[0]:
        term = known[count] if count < len(known) else 0.0
        if not term:
            share = (count / total + 1 / bins) / 2
            term = share * math.log(share)
            if count < len(known):
                known[count] = term
        mixed -= term
    entropy: float = entropies(histogram)[0]
    distance = mixed - (entropy + 1) * math.log(bins) / 2
    farthest = math.log(2 * bins) - ((1 + 1 / bins) * math.log(bins + 1) + math.log(bins)) / 2
    return entropy * max(distance, 0.0) / farthest
