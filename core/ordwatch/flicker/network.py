"""α_e: the feed-forward network that reads a flicker exponent from an ordinal histogram."""

import functools
import math
from typing import NamedTuple

import numpy as np

from ordwatch.arrays import Floats, Ints, Singles
from ordwatch.flicker import tables
from ordwatch.jit import summing_kernel


class Network(NamedTuple):
    """720 pattern shares, a narrow linear layer, a tanh layer, and one linear output."""

    scores: Singles
    hidden: Floats  # a row of weights for each unit, with its bias last
    output: Floats  # a weight for each hidden unit, then the bias

    def evaluate(self, histograms: Ints) -> tuple[Ints, Floats]:
        """Return the total and α_e of each row of counts."""
        return _evaluate(histograms, self.scores, self.hidden, self.output)


@functools.cache
def shipped_network() -> Network:
    return Network(**tables.load("network"))


@summing_kernel
def _evaluate(
    histograms: Ints, scores: Singles, hidden: Floats, output: Floats
) -> tuple[Ints, Floats]:
    bins = histograms.shape[1]
    totals, result = np.empty(len(histograms), np.int64), np.empty(len(histograms))
    excess = np.empty(bins, np.float32)
    features = np.ones(len(scores) + 1)
    for row in range(len(histograms)):
        counts = histograms[row]
        total = 0
        for i in range(bins):
            total += counts[i]
        totals[row] = total
        even = np.float32(total / bins)
        for i in range(bins):
            excess[i] = np.float32(np.int32(counts[i])) - even
        for k in range(len(scores)):
            score = np.float32(0)
            for i in range(bins):
                score += scores[k, i] * excess[i]
            features[k] = score / total
        alpha = output[-1]
        for unit in range(len(hidden)):
            drive = 0.0
            for k in range(len(features)):
                drive += hidden[unit, k] * features[k]
            alpha += output[unit] * (1 - 2 / (math.exp(2 * drive) + 1))  # tanh, but quicker
        result[row] = alpha
    return totals, result
