"""Ordinal patterns: codes, sliding histograms, and the measures of a histogram."""

from ordwatch.ordinal.entropy import permutation_entropy, statistical_complexity
from ordwatch.ordinal.patterns import ordinal_histogram

__all__ = ["ordinal_histogram", "permutation_entropy", "statistical_complexity"]
