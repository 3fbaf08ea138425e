"""The paper's global fit (GF): a polynomial in delay coordinates, averaged over k folds."""

import math
from dataclasses import dataclass
from itertools import pairwise
from numbers import Integral

import numpy as np

from ordwatch.arrays import Floats, Ints
from ordwatch.forecast.history import Frame
from ordwatch.forecast.polynomial import (
    UNFITTED,
    Polynomial,
    complete_design,
    design_matrix,
    terms_of,
)
from ordwatch.forecast.regression import COLUMNS_A_FEATURE, nested_fit
from ordwatch.settings import SettingError

FOLDS = 5  # the paper's map is a mean over folds, and each then sees most of the samples
MAX_DEGREE = 8
MAX_TERMS = 300  # a cubic in ten coordinates has 286; the fit's cost grows with the square
MAX_REACH = 1024  # samples that a delay vector may span, of the 6,144 that are kept

_LAGS = (1, 2, 4, 7, 12)  # tried when none is given; each is about twice the one before
_DIMENSION = 4  # the highest tried when none is given: one more than the paper uses
_TRIAL = 512  # samples on which lags and dimensions are compared: enough to rank them, and quick
_SAMPLES_A_TERM = COLUMNS_A_FEATURE + 1  # so that enough are left when a fold is taken out
# A map's terms and its reach may each take this share of the samples. Otherwise a long lag could
# win merely by leaving itself few samples to explain.
_MOST_SPENT = 1 / 4


@dataclass(frozen=True)
class Embedding:
    """The map's shape, as far as the user chose it. The data choose what is None."""

    dimension: int | None
    lag: int | None
    degree: int

    def __post_init__(self) -> None:
        for key, most in (("dimension", MAX_TERMS), ("lag", MAX_REACH), ("degree", MAX_DEGREE)):
            value = getattr(self, key)
            if value is None and key != "degree":
                continue
            if not isinstance(value, Integral) or not 1 <= int(value) <= most:
                raise SettingError(
                    key, f"{value!r} is out of range; use a whole number 1 to {most}"
                )
        dimension = self.dimension or 1
        if (size := self._size(dimension)) > MAX_TERMS:
            raise SettingError(
                "dimension",
                f"{dimension} at degree {self.degree} makes {size} terms, over the limit of "
                f"{MAX_TERMS}; lower either",
            )
        if (reach := _reach(dimension, self.lag or 1)) > MAX_REACH:
            raise SettingError(
                "lag",
                f"{self.lag} in dimension {dimension} spans {reach} samples, over the limit of "
                f"{MAX_REACH}; lower either",
            )

    @property
    def reach(self) -> int:
        """The most samples that a delay vector can span."""
        return max(_reach(max(self._dimensions(lag)), lag) for lag in self._lags())

    @property
    def samples_needed(self) -> int:
        """The fewest unbroken samples on which the map can be fitted."""
        dimension = self.dimension or 1
        return _reach(dimension, self.lag or 1) + _SAMPLES_A_TERM * self._size(dimension)

    def fit(self, values: Floats, frame: Frame) -> Polynomial:
        """Return the mean of `FOLDS` least-squares maps, each blind to one part of `values`."""
        terms = self._choose_terms(values, frame)
        design = complete_design(values, frame, terms)
        target, rows = design[-1].copy(), design.shape[1]
        total = np.zeros((1, len(terms)))
        starts = [rows // FOLDS * fold + min(fold, rows % FOLDS) for fold in range(FOLDS + 1)]
        for start, stop in pairwise(starts):
            design[-1] = target
            design[-1, start:stop] = np.nan
            coefficients, _ = nested_fit(design)
            if len(coefficients) < len(terms):
                return UNFITTED
            total += coefficients[-1]
        return Polynomial(*frame, terms, total / FOLDS)

    def _choose_terms(self, values: Floats, frame: Frame) -> Ints:
        """Return the terms of the lag and dimension with the best information criterion."""
        best, chosen = math.inf, (self.dimension or 1, self.lag or 1)
        most = int(_MOST_SPENT * len(values))
        for lag in self._lags() if None in (self.dimension, self.lag) else ():
            dimensions = [d for d in self._dimensions(lag) if _reach(d, lag) <= most]
            if not dimensions:
                break
            terms = terms_of(dimensions[-1], lag, self.degree)
            trial = values[-(_TRIAL + _SAMPLES_A_TERM * len(terms) + _reach(dimensions[-1], lag)) :]
            criterion = nested_fit(design_matrix(trial, *frame, terms))[1].tolist()
            for dimension in dimensions:
                size = self._size(dimension)
                if size <= min(len(criterion), most) and criterion[size - 1] < best:
                    best, chosen = criterion[size - 1], (dimension, lag)
        return terms_of(*chosen, self.degree)

    def _lags(self) -> list[int]:
        if self.lag:
            return [self.lag]
        return [lag for lag in _LAGS if _reach(self.dimension or 1, lag) <= MAX_REACH]

    def _dimensions(self, lag: int) -> list[int]:
        if self.dimension:
            return [self.dimension]
        tried = range(1, _DIMENSION + 1)
        return [d for d in tried if self._size(d) <= MAX_TERMS and _reach(d, lag) <= MAX_REACH]

    def _size(self, dimension: int) -> int:
        return math.comb(dimension + self.degree, self.degree)


def _reach(dimension: int, lag: int) -> int:
    return (dimension - 1) * lag + 1
