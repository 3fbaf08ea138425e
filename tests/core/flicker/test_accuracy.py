import numpy as np
import pytest

from ordwatch.flicker import omega_threshold, reference_entropy
from ordwatch.flicker.build.training import flicker_histograms
from ordwatch.ordinal.entropy import entropies
from tests.support.flicker import alpha_errors, long_series, shares_over_threshold


@pytest.mark.parametrize(
    ("length", "count", "limit"), [(1 << 14, 1500, 0.025), (1 << 10, 3000, 0.095)]
)
def test_alpha_e_error(length, count, limit):
    random = np.random.default_rng(length)
    errors = alpha_errors(random.uniform(-1, 3, count), length, random)
    assert np.sqrt(np.mean(errors**2)) <= limit


def test_alpha_e_is_unbiased_on_white_noise():
    assert abs(alpha_errors(np.zeros(1500), 1 << 14, np.random.default_rng(0)).mean()) < 0.003


@pytest.mark.parametrize("alpha", [-1, 0.6, 1.9, 2.5])
def test_flicker_exceeds_the_threshold_as_often_as_asked(alpha):
    series = long_series(alpha, 16, 1 << 20, np.random.default_rng(7))
    for (_, rate), share in shares_over_threshold(series, (300, 517), (0.01, 0.001)).items():
        assert rate / 2 <= share <= rate * 2


@pytest.mark.parametrize("levels", [2, 256])
def test_quantised_white_noise_does_too(levels):
    random = np.random.default_rng(levels)
    series = (random.integers(0, levels, 10_000_000, np.uint8) for _ in range(16))
    for (_, rate), share in shares_over_threshold(series, (5000,), (0.01, 0.001)).items():
        assert rate / 2 <= share <= rate * 2


@pytest.mark.parametrize(("alpha", "length"), [(0, 1000), (1, 3000), (2, 20_000)])
def test_the_reference_is_the_entropy_of_flicker_noise_of_that_length(alpha, length):
    histograms = flicker_histograms(np.full(200, alpha), length, np.random.default_rng(1))
    assert reference_entropy(alpha, length) == pytest.approx(
        entropies(histograms).mean(), rel=0.003
    )


def test_thresholds_fall_with_length_rise_with_rarity_and_stop_at_two_and_a_half():
    alphas = np.linspace(-3, 5, 33)
    by_length = [omega_threshold(alphas, n) for n in (1000, 10_000, 100_000, 1 << 22)]
    by_rate = [omega_threshold(alphas, 5000, rate) for rate in (1e-6, 1e-4, 0.001, 0.005, 0.1)]
    assert (np.diff(by_length, axis=0) < 0).all()
    assert (np.diff(by_rate, axis=0) < 0).all()
    assert omega_threshold(3.7, 16384) == pytest.approx(omega_threshold(2.5, 16384))
