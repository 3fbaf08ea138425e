"""A cheap test of whether the kernel map could pay for its fit."""

import numpy as np

from ordwatch.arrays import Floats
from ordwatch.forecast.history import Frame
from ordwatch.forecast.kernel_fit import FIRST_SETTINGS, HELD_OUT
from ordwatch.forecast.kernel_map import likenesses
from ordwatch.forecast.polynomial import SHORT_LAGS, complete_design, terms_of
from ordwatch.forecast.regression import COLUMNS_A_FEATURE, nested_fit

_TERMS = terms_of(SHORT_LAGS)
_SAMPLES = 1024  # the probe then takes under a millisecond
_LANDMARKS = 48  # kernels. With fewer, it may miss the fine curvature of a closely sampled flow
_WORTH = 0.85  # of the simple models' error. Real sensors can gain a tenth by chance


def is_nonlinear(values: Floats, frame: Frame) -> bool:
    """Whether a small nonlinear fit clearly beats a linear one and the last value, held out.

    It must win by both the squared and the absolute error. A sensor that seldom moves can favour it
    by the absolute error alone, and one lucky event by the squared error alone.
    """
    design = complete_design(values[-_SAMPLES:], frame, _TERMS)
    split = design.shape[1] - int(HELD_OUT * design.shape[1])
    if split < COLUMNS_A_FEATURE * (len(_TERMS) + _LANDMARKS):
        return False
    points = design[1 : FIRST_SETTINGS.lags + 1] * FIRST_SETTINGS.stretch[:, None]
    landmarks = points[:, np.arange(_LANDMARKS) * split // _LANDMARKS]
    design = np.vstack((design[:-1], likenesses(landmarks, points), design[-1]))
    coefficients, criterion = nested_fit(design[:, :split].copy())
    sizes = [criterion[: len(_TERMS)].argmin(), criterion.argmin()]
    held_out = design[:, split:]
    errors = abs(np.vstack((held_out[1], coefficients[sizes] @ held_out[:-1])) - held_out[-1])
    norms = (np.linalg.norm(errors, order, axis=1) for order in (1, 2))
    return all(nonlinear < _WORTH * min(last, linear) for last, linear, nonlinear in norms)
