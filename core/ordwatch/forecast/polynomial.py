"""Polynomials in delayed samples: the form of every model but the kernel map."""

import functools
import math
from itertools import combinations_with_replacement
from typing import NamedTuple

import numpy as np

from ordwatch.arrays import Floats, Ints
from ordwatch.forecast.history import Frame
from ordwatch.forecast.regression import nested_fit
from ordwatch.jit import kernel

SHORT_LAGS = 12  # for fits to few samples, where more lags would seldom earn their place
FAR = 20.0  # in frame units: no map knows anything that far out, so such a sample acts as a gap


@functools.lru_cache(maxsize=256)
def terms_of(dimension: int, lag: int = 1, degree: int = 1) -> Ints:
    """Return a row for each monomial: how far back each of its factors lies, or 0 for none.

    Terms that reach less far come first, so every leading subset is a model of its own.

    >>> terms_of(2, lag=6, degree=2).tolist()
    [[0, 0], [0, 1], [1, 1], [0, 7], [1, 7], [7, 7]]
    """
    delays = [1 + lag * coordinate for coordinate in range(dimension)]
    terms = sorted(combinations_with_replacement([0, *delays], degree), key=max)
    return np.array(terms, np.int64)


class Polynomial(NamedTuple):
    """A fitted map. The last row of `coefficients` is the whole map.

    Where there are more, row k uses only k + 1 terms, and serves soon after a gap.
    """

    centre: float
    scale: float
    terms: Ints
    coefficients: Floats

    @classmethod
    def fit(
        cls, values: Floats, frame: Frame, terms: Ints, toll: Floats | None = None
    ) -> "Polynomial":
        """Fit as many of the leading terms as earn their place.

        A map must also lower the log of the squared error by its last term's `toll`.
        """
        coefficients, criterion = nested_fit(design_matrix(values, *frame, terms))
        if toll is not None:
            criterion += toll[: len(criterion)]
        size = int(criterion.argmin()) + 1 if len(criterion) else 0
        return cls(*frame, terms[:size], coefficients[:size, :size].copy())

    def forecast(self, values: Floats, out: Floats) -> None:
        """Forecast each of `values` from those before it; NaN where the map cannot."""
        evaluate(self, values, 0, out)


UNFITTED = Polynomial(0.0, 1.0, terms_of(0)[:0], np.zeros((0, 0)))


def complete_design(values: Floats, frame: Frame, terms: Ints) -> Floats:
    """Return the columns of the design matrix that no gap touches."""
    design = design_matrix(values, *frame, terms)
    return design.compress(np.isfinite(design[-1] + design[-2]), axis=1)


@kernel
def design_matrix(values: Floats, centre: float, scale: float, terms: Ints) -> Floats:
    """Return a row for each term and a last one for the samples themselves, in frame units.

    A term is NaN wherever it, or one before it, would reach across a gap.
    """
    count = len(values)
    design = np.zeros((len(terms) + 1, count))
    scaled = design[len(terms)]
    unbroken = np.zeros(count)
    run = 0
    for t in range(count):
        unbroken[t] = run
        value = (values[t] - centre) / scale
        known = abs(value) <= FAR
        scaled[t] = value if known else np.nan
        run = run + 1 if known else 0
    reach = 1
    for k in range(len(terms)):
        row = design[k]
        reach = max(reach, terms[k, terms.shape[1] - 1])
        for t in range(count):
            row[t] = 1.0 if unbroken[t] >= reach else np.nan
        for delay in terms[k]:
            if delay:
                later = row[delay:]
                for t in range(len(later)):
                    later[t] *= scaled[t]
    return design


@kernel
def evaluate(fitted: Polynomial, values: Floats, first: int, out: Floats) -> None:
    """Forecast `values` from position `first` on; NaN where the map cannot."""
    centre, scale, terms, coefficients = fitted
    size, start = len(terms), first - 1
    for k in range(size):
        start = min(start, first - terms[k, terms.shape[1] - 1])
    start = max(start, 0)
    design = design_matrix(values[start:], centre, scale, terms)
    out, skip = out[first:], first - start
    for t in range(len(out)):
        out[t] = 0.0 if size else np.nan
    for k in range(size):
        row, coefficient = design[k, skip:], coefficients[len(coefficients) - 1, k]
        for t in range(len(out)):
            out[t] += coefficient * row[t]
    for t in range(len(out)):
        if math.isnan(out[t]) and len(coefficients) > 1:
            known = 0
            while known < size and not math.isnan(design[known, skip + t]):
                known += 1
            if known:
                out[t] = 0.0
                for k in range(known):
                    out[t] += coefficients[known - 1, k] * design[k, skip + t]
        out[t] = centre + scale * out[t]
