"""The models behind a forecast: what each one is fitted to, and what each one says."""

import numpy as np

from ordwatch.arrays import Floats
from ordwatch.forecast import plateau
from ordwatch.forecast.global_fit import Embedding
from ordwatch.forecast.history import Frame, frame_of, without_outliers
from ordwatch.forecast.polynomial import FAR, UNFITTED, Polynomial, terms_of
from ordwatch.forecast.radial import Radial, fit_radial
from ordwatch.forecast.results import CORRECTED, GF, IGF, LINEAR, MEAN, RADIAL, RECENT
from ordwatch.jit import kernel

_LINEAR_TERMS = terms_of(24)
# The products come last, so they are fitted only on strong evidence: they extrapolate badly.
_RECENT_TERMS = np.array([*((0, delay) for delay in range(13)), (1, 1), (1, 2), (2, 2)])
_CORRECTION_TERMS = terms_of(12)

# More samples than these would cost time and gain under 1%.
_GF_SAMPLES = 2048
_LINEAR_SAMPLES = 4096


class Models:
    """`recent` is refitted often, on few samples; the others seldom, on many."""

    def __init__(self, embedding: Embedding) -> None:
        self.context = max(embedding.reach + plateau.DEPTH, len(_LINEAR_TERMS))
        """How many earlier samples a forecast can depend on."""
        self.bounds = (-np.inf, np.inf)
        """The range of the samples that the models were fitted to."""
        self.gf = UNFITTED
        self._embedding = embedding
        self._held = False
        self._mean = np.nan
        self._frame: Frame | None = None
        self._linear = self._recent = self._correction = UNFITTED
        self._radial: Radial | None = None

    @property
    def left_behind(self) -> bool:
        """Whether the recent samples lie too far away for the other models to say anything."""
        frame = self._frame
        return frame is not None and abs(self._recent.centre - frame.centre) > FAR * frame.scale

    def fit_recent(self, values: Floats) -> None:
        frame = frame_of(without_outliers(values))
        self._recent = Polynomial.fit(values, frame, _RECENT_TERMS)
        self._cover(frame, self._frame or frame)

    def fit_all(self, values: Floats) -> None:
        """Fit every model but `recent`, which must have been fitted first."""
        usual = without_outliers(values)
        self._frame = frame = frame_of(usual)
        self._cover(frame, Frame(self._recent.centre, self._recent.scale))
        self._mean = frame.centre + frame.scale * float(
            ((usual - frame.centre) / frame.scale).mean()
        )
        self._linear = Polynomial.fit(values[-_LINEAR_SAMPLES:], frame, _LINEAR_TERMS)
        self._radial = fit_radial(values, frame, proven=self._radial is not None)
        values = values[-(_GF_SAMPLES + self._embedding.samples_needed) :]
        if not self._held and (gf := self._embedding.fit(values, frame)) is not UNFITTED:
            self.gf = gf
        self._fit_correction(values)

    def hold(self, values: Floats) -> bool:
        """Fit the paper's map for the last time, if these values suffice."""
        if np.isnan(values).all():
            return False
        gf = self._embedding.fit(values, frame_of(without_outliers(values)))
        if gf is UNFITTED:
            return False
        self.gf, self._held = gf, True
        self._fit_correction(values)
        return True

    def forecast(self, values: Floats, table: Floats) -> None:
        """Fill in each model's row of `table`, past the first `context` values; NaN if it cannot.

        The last value is left to the blend, which also carries it across gaps.
        """
        table[MEAN] = self._mean
        self._linear.forecast(values, table[LINEAR])
        self._recent.forecast(values, table[RECENT])
        self.gf.forecast(values, table[GF])
        residuals = plateau.improve(values, table[GF], self.context, table[IGF])
        self._correction.forecast(residuals, table[CORRECTED])
        _add(table[GF], table[CORRECTED])
        if self._radial:
            self._radial.forecast(values, self.context, table[RADIAL])
        else:  # with no radial functions, what is left of the map is linear
            table[RADIAL] = table[LINEAR]

    def _fit_correction(self, values: Floats) -> None:
        """Learn the weights that the paper's correction fixes as binomial coefficients."""
        gf = np.empty(len(values))
        self.gf.forecast(values, gf)
        residuals = plateau.improve(values, gf, len(values), gf)
        frame = Frame(0.0, self.gf.scale)
        self._correction = Polynomial.fit(residuals, frame, _CORRECTION_TERMS)

    def _cover(self, *frames: Frame) -> None:
        self.bounds = (
            min(frame.centre - frame.scale for frame in frames),
            max(frame.centre + frame.scale for frame in frames),
        )


@kernel
def _add(gf: Floats, correction: Floats) -> None:
    """Add in place. numpy would warn of an overflow, which the blend deals with."""
    for t in range(len(gf)):
        correction[t] += gf[t]
