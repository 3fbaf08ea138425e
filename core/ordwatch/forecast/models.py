"""The models behind a forecast: what each one is fitted to, and what each one says.

The paper's two see the samples as they came. The others see them as believed, less their spikes.
"""

import numpy as np

from ordwatch.arrays import Floats
from ordwatch.forecast import plateau
from ordwatch.forecast.global_fit import Embedding
from ordwatch.forecast.history import Frame, frame_of, without_outliers
from ordwatch.forecast.kernel_fit import FIRST_SETTINGS, KERNEL_LAGS, RIDGES, KernelFit
from ordwatch.forecast.kernel_map import KernelMap
from ordwatch.forecast.polynomial import FAR, SHORT_LAGS, UNFITTED, Polynomial, evaluate, terms_of
from ordwatch.forecast.probe import is_nonlinear
from ordwatch.forecast.results import CORRECTED, GF, IGF, KERNEL, LINEAR, RECENT
from ordwatch.jit import kernel

_LINEAR_TERMS = terms_of(KERNEL_LAGS[-1])
_RECENT_TERMS = np.array([*((0, delay) for delay in range(SHORT_LAGS + 1)), (1, 1), (1, 2), (2, 2)])
# Products extrapolate wildly, so they must halve the error. A quadratic map's do far more.
_RECENT_TOLL = np.log(4) * (_RECENT_TERMS[:, 0] > 0)
_CORRECTION_TERMS = terms_of(SHORT_LAGS)

# More samples than these would cost time and gain under 1%.
_GF_SAMPLES = 2048
_LINEAR_SAMPLES = 4096
_EXACT = RIDGES[0] ** 0.5  # in standard deviations: the least ridge leaves about this error


class Models:
    """`recent` is refitted often, on few samples; the others seldom, on many."""

    def __init__(self, embedding: Embedding) -> None:
        self.context = max(embedding.reach + plateau.DEPTH, len(_LINEAR_TERMS))
        """How many earlier samples a forecast can depend on."""
        self.bounds = (-np.inf, np.inf)
        """The range of the samples that the models were fitted to."""
        self.gf = UNFITTED
        self.kernel: KernelMap | None = None
        self._embedding = embedding
        self._held = False
        self._frame: Frame | None = None
        self._linear = self._recent = self._correction = UNFITTED

    @property
    def left_behind(self) -> bool:
        """Whether the recent samples lie too far away for the other models to say anything."""
        frame = self._frame
        return frame is not None and abs(self._recent.centre - frame.centre) > FAR * frame.scale

    def fit_recent(self, believed: Floats) -> None:
        frame = frame_of(without_outliers(believed))
        self._recent = Polynomial.fit(believed, frame, _RECENT_TERMS, _RECENT_TOLL)
        self._cover(frame, self._frame or frame)

    def fit_polynomials(self, values: Floats, believed: Floats) -> None:
        """Fit `linear`, `gf` and `corrected`. `recent` must have been fitted first."""
        self._frame = frame = frame_of(without_outliers(believed))
        self._cover(frame, Frame(self._recent.centre, self._recent.scale))
        self._linear = Polynomial.fit(believed[-_LINEAR_SAMPLES:], frame, _LINEAR_TERMS)
        count = _GF_SAMPLES + self._embedding.samples_needed
        if not self._held and (gf := self._embedding.fit(values[-count:], frame)) is not UNFITTED:
            self.gf = gf
        self._fit_correction(believed[-count:])

    def kernel_fit(self, believed: Floats, error: float, kernel_error: float) -> KernelFit | None:
        """Return the fit of a new kernel map, if the old one does best or a probe shows a gain.

        `error` is the cheap models' usual one. With no fit, the old map is dropped to save time.
        """
        usual = without_outliers(believed)
        centre, scale = frame_of(usual)
        usual = (usual - centre) / scale
        frame = Frame(centre + scale * float(usual.mean()), scale * float(usual.std()))
        proven = self.kernel is not None and kernel_error < error
        if error > _EXACT * frame.scale > 0 and (proven or is_nonlinear(believed, frame)):
            start = self.kernel.settings if self.kernel else FIRST_SETTINGS
            return KernelFit(believed, frame, start)
        self.kernel = None
        return None

    def hold(self, values: Floats, believed: Floats) -> bool:
        """Fit the paper's map for the last time, if these values suffice."""
        if np.isnan(values).all():
            return False
        gf = self._embedding.fit(values, frame_of(without_outliers(values)))
        if gf is UNFITTED:
            return False
        self.gf, self._held = gf, True
        self._fit_correction(believed)
        return True

    def forecast(self, values: Floats, believed: Floats, table: Floats) -> None:
        """Fill in each model's row of `table`, past the first `context` values; NaN if it cannot.

        The last value is left to the blend, which also carries it across gaps.
        """
        fitted = self.gf, self._linear, self._recent, self._correction
        _forecast(*fitted, values, believed, self.context, table)
        if self.kernel:
            self.kernel.forecast(believed, self.context, table[KERNEL])

    def _fit_correction(self, believed: Floats) -> None:
        """Learn the weights that the paper's correction fixes as binomial coefficients."""
        residuals = _residuals(self.gf, believed, 0, np.empty(len(believed)))
        self._correction = Polynomial.fit(residuals, Frame(0.0, self.gf.scale), _CORRECTION_TERMS)

    def _cover(self, *frames: Frame) -> None:
        self.bounds = (
            min(frame.centre - frame.scale for frame in frames),
            max(frame.centre + frame.scale for frame in frames),
        )


@kernel
def _forecast(
    gf: Polynomial,
    linear: Polynomial,
    recent: Polynomial,
    correction: Polynomial,
    values: Floats,
    believed: Floats,
    first: int,
    table: Floats,
) -> None:
    """Run all the polynomials in one call, since a call costs more than one sample's forecast."""
    earliest = first - plateau.DEPTH
    residuals = _residuals(gf, values, earliest, table[GF])
    plateau.improve(residuals, table[GF], first, table[IGF])
    base, spiked = table[GF], False
    for t in range(len(values)):
        spiked |= abs(values[t] - believed[t]) > 0
    if spiked:
        base = np.zeros(len(values))
        residuals = _residuals(gf, believed, earliest, base)
    evaluate(correction, residuals, first, table[CORRECTED])
    evaluate(linear, believed, first, table[LINEAR])
    evaluate(recent, believed, first, table[RECENT])
    for t in range(first, len(values)):
        table[CORRECTED, t] += base[t]
        table[KERNEL, t] = table[LINEAR, t]  # until something nonlinear has been found


@kernel
def _residuals(fitted: Polynomial, values: Floats, first: int, forecasts: Floats) -> Floats:
    """Fill in the map's `forecasts` from position `first` on, and return its errors there."""
    evaluate(fitted, values, first, forecasts)
    residuals = np.zeros(len(values))
    for t in range(first, len(values)):
        residuals[t] = values[t] - forecasts[t]
    return residuals
