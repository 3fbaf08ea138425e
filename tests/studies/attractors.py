"""Chaotic series from PyPI's `dysts`, and the scikit-learn peer that forecasts them.

A trajectory takes seconds to make, so each is kept in the folder that `ORDWATCH_DYSTS` names.
"""

import itertools
import os
import tempfile
import warnings
from pathlib import Path

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from sklearn.kernel_ridge import KernelRidge

TUNED = (  # noqa: SIM905
    "Lorenz Rossler Chen Chua Halvorsen Thomas Aizawa Dadras SprottA SprottB SprottF NoseHoover "
    "HindmarshRose RikitakeDynamo Lorenz84 HyperRossler Duffing ForcedVanDerPol Rucklidge "
    "ShimizuMorioka"
).split()
LENGTH, TRAIN = 4000, 2000
CACHE = Path(os.environ.get("ORDWATCH_DYSTS", Path(tempfile.gettempdir()) / "dysts"))

# The peer's searches: lags, γ times the lags, and ridges.
CLEAN = ((5, 9), (0.09, 0.9), (1e-11, 1e-7))
NOISY = ((9, 20), (0.09, 0.9), (1e-4, 1e-2))


def untuned():
    """Every fifth of the other systems without a delay, in alphabetical order from the third."""
    from dysts.systems import get_attractor_list

    return sorted(set(get_attractor_list("continuous_no_delay")) - set(TUNED))[2::5][:20]


def trajectory(name, length=LENGTH, points_a_period=20):
    path = CACHE / f"{name}-{length}-{points_a_period}.npy"
    if not path.exists():
        from dysts import flows

        states = getattr(flows, name)().make_trajectory(
            length, pts_per_period=points_a_period, method="DOP853", rtol=1e-10, atol=1e-10
        )
        CACHE.mkdir(parents=True, exist_ok=True)
        np.save(path, states[:, 0])
    return np.load(path)


def with_noise(x, share=0.01):
    return x + share * x.std() * np.random.default_rng(0).standard_normal(len(x))


def peer(x, train, search):
    """Return the forecasts of `x[train:]` by Gaussian kernel ridge on all training points.

    Its settings are those of `search` that best forecast the last quarter of them from the rest.
    """
    mean, deviation = x[:train].mean(), x[:train].std()
    z = (x - mean) / deviation

    def forecast(settings, start, stop):
        lags, gamma, ridge = settings
        past = sliding_window_view(z, lags)
        model = KernelRidge(alpha=ridge, kernel="rbf", gamma=gamma / lags)
        with warnings.catch_warnings(action="ignore"):  # a tiny ridge is ill-conditioned
            model.fit(past[: start - lags], z[lags:start])
        return model.predict(past[start - lags : stop - lags])

    def held_out(settings):
        split = train - train // 4
        return np.mean((forecast(settings, split, train) - z[split:train]) ** 2)

    return mean + deviation * forecast(min(itertools.product(*search), key=held_out), train, len(x))
