"""The first paper's systems, judged by the monitor at N=2^14 and a false-alarm rate of 1%."""

import numpy as np
import pytest
from scipy.ndimage import gaussian_filter1d

from ordwatch import Monitor, Settings
from ordwatch.sources import generate

N = 1 << 14


def windows(x, window=N, hop=N):
    return Monitor(Settings(profile="sensor", window=window, hop=hop, false_alarm=0.01)).feed(
        x, forecast_stride=1 << 20
    )[0]


def share(readings, verdict):
    return np.mean([reading.verdict == verdict for reading in readings])


def test_uniform_noise_is_white():
    readings = windows(generate("uniform", 100 * N))
    assert abs(readings.alpha_e.mean()) < 0.01
    assert share(readings, "white") >= 0.95


def test_a_random_walk_is_near_1_75_and_not_deterministic():
    readings = windows(generate("random-walk", 100 * N))
    assert 1.70 <= readings.alpha_e.mean() <= 1.80
    assert share(readings, "deterministic") <= 0.05


@pytest.mark.parametrize("width", [None, 2, 8])
def test_filtered_or_oversampled_gaussian_noise_is_not_deterministic(width):
    n = 100 * N
    x = gaussian_filter1d(generate("gaussian", n), width) if width else generate("adc-filtered", n)
    assert share(windows(x), "deterministic") <= 0.05


@pytest.mark.parametrize(
    ("name", "parameters"),
    [(name, {}) for name in ("logistic", "beta-x", "schuster")]
    + [
        (name, {"variable": variable})
        for name in ("lorenz", "rossler", "three-wave", "hindmarsh-rose")
        for variable in (1, 2, 3)
    ],
)
def test_every_chaotic_system_is_deterministic(name, parameters):
    readings = windows(generate(name, N + 19 * 128, **parameters), hop=128)
    assert share(readings, "deterministic") >= 0.95


@pytest.mark.parametrize("alpha", [0, 1, 2])
def test_flicker_plus_white_noise_stays_under_an_omega_of_0_01(alpha):
    for seed, eta in enumerate([0.01, 0.03, 0.1, 0.3, 0.5, 0.9]):
        assert windows(generate("flicker", N, seed, alpha=alpha, eta=eta)).omega[0] < 0.01


@pytest.mark.parametrize("eta", [0, 0.1])
def test_a_sine_is_periodic(eta):
    assert share(windows(generate("sine", 20 * N, omega=0.1, eta=eta)), "periodic") >= 0.95


@pytest.mark.parametrize(("beta", "window"), [(2, 100), (10, N), (20, N)])
def test_the_beta_x_map_exceeds_the_threshold(beta, window):
    readings = windows(generate("beta-x", 200 * window, beta=beta), window, window)
    assert np.mean(readings.omega > readings.omega_threshold) >= 0.95
