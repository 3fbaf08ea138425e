"""Least squares for every leading subset of the features at once."""

import math

import numpy as np

from ordwatch.arrays import Floats
from ordwatch.jit import kernel, summing_kernel

COLUMNS_A_FEATURE = 2  # at least. With fewer, a fit follows the noise
_LEAST_KEPT = 1 / 4  # of the columns. Among gaps, a long lag would leave too few to learn from
_DEPENDENT = 1e-22  # the share of a feature's energy below which only rounding error is left
_EXACT_FIT = 1e-30  # a mean squared error below this is rounding, and has no useful logarithm
PENALTY = 3.0  # a term: a little above Akaike's 2, which overfits when it has many to choose from


@summing_kernel
def nested_fit(design: Floats) -> tuple[Floats, Floats]:
    """Regress the last row of `design` on its first k rows, for each k that the data support.

    Return the coefficients, a row for each k from 1, and an information criterion for each (lower
    is better). A column may turn to NaN from some row on, where a gap cuts its past short.

    This is modified Gram-Schmidt. The normal equations would square the condition number, and lose
    the last eight digits of a smooth signal's forecast.
    """
    size, rows = _supported(design)
    basis = _complete_columns(design, size, rows)
    target = basis[size]
    triangle = np.zeros((size, size + 1))
    criterion = np.zeros(size)
    for k in range(size):
        feature = basis[k]
        energy = 0.0
        for t in range(rows):
            energy += feature[t] * feature[t]
        if energy > _DEPENDENT * rows:
            for j in range(k + 1, size + 1):
                other = basis[j]
                overlap = 0.0
                for t in range(rows):
                    overlap += feature[t] * other[t]
                overlap /= energy
                for t in range(rows):
                    other[t] -= overlap * feature[t]
                triangle[k, j] = overlap
        unexplained = 0.0
        for t in range(rows):
            unexplained += target[t] * target[t]
        criterion[k] = math.log(unexplained / rows + _EXACT_FIT) + PENALTY * (k + 1) / (
            rows - k - 1
        )

    coefficients = np.zeros((size, size))
    for k in range(size):
        for i in range(k, -1, -1):
            value = triangle[i, size]
            for j in range(i + 1, k + 1):
                value -= triangle[i, j] * coefficients[k, j]
            coefficients[k, i] = value
    return coefficients, criterion


@kernel
def _supported(design: Floats) -> tuple[int, int]:
    """Return how many features to fit, and how many columns have them all and a target."""
    target = design[len(design) - 1]
    size = rows = most = 0
    for k in range(len(design) - 1):
        feature = design[k]
        count = 0
        for t in range(len(target)):
            total = feature[t] + target[t]
            count += total == total
        if k == 0:
            most = count
        if count < COLUMNS_A_FEATURE * (k + 1) or count < _LEAST_KEPT * most:
            break
        size, rows = k + 1, count
    return size, rows


@kernel
def _complete_columns(design: Floats, size: int, rows: int) -> Floats:
    """Copy the first `size` features and the target, where none of them is NaN."""
    target = len(design) - 1
    kept = np.zeros(rows + 1, np.uint32)
    count = 0
    for t in range(design.shape[1] if size else 0):
        kept[count] = t
        count += not math.isnan(design[size - 1, t] + design[target, t])
    basis = np.zeros((size + 1, rows))
    for k in range(size + 1):
        source, copy = design[k if k < size else target], basis[k]
        for t in range(rows):
            copy[t] = source[kept[t]]
    return basis
