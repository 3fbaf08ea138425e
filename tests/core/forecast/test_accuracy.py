"""How good the forecast and its interval are, on real and simulated signals."""

import numpy as np
import pytest

from ordwatch import Forecaster
from ordwatch.forecast import MODELS
from tests.core.forecast import signals
from tests.core.forecast.signals import best_baseline, coverage, forecasts_after, nrmse

SEEDS = (11, 12, 13)
CONTINUOUS = {
    "white": signals.noise,
    "walk": signals.walk,
    "autoregressive": signals.autoregressive,
    "noisy-lorenz": lambda n, seed: signals.lorenz(n, seed, noise_share=0.01),
    "noisy-sine": lambda n, seed: signals.sine(n, seed, noise_share=0.1),
    "heavy-tails": lambda n, seed: np.random.default_rng(seed).standard_t(3, n),
    "trend": signals.trend,
}
DISCRETE = {
    "bits": signals.bits,
    "rare-ones": lambda n, seed: signals.bits(n, seed, share=0.02),
    "two-bits": lambda n, seed: np.random.default_rng(seed).integers(0, 4, n),
    "temperature": signals.temperature,
}


def test_the_santa_fe_laser():
    made = forecasts_after(signals.laser(), 4000)
    assert nrmse(made) <= 0.08
    assert 0.87 <= coverage(made) <= 0.93


@pytest.mark.parametrize("train", [500, 1500])
def test_real_sensors_are_within_five_percent_of_the_best_simple_rule(train):
    for name, x in signals.sensors().items():
        assert nrmse(forecasts_after(x, train)) <= 1.05 * signals.best_simple_rule(x, train), name


def test_on_rossler_the_blend_keeps_up_with_its_best_model_and_is_far_ahead_of_igf():
    made = forecasts_after(signals.rossler(3000), 2000)
    assert nrmse(made) <= 1.05 * min(nrmse(made, name) for name in MODELS)
    assert nrmse(made) * 50 <= nrmse(made, "igf")


def test_a_refit_that_is_far_better_takes_the_lead_within_a_dozen_samples():
    x = signals.lorenz(10_600)
    for start in range(0, 10_000, 500):  # the last refit before the test is at sample 128
        made = forecasts_after(x[start : start + 600], 140, dimension=3, lag=6, defer_fits=True)
        assert nrmse(made) <= 1.05 * min(nrmse(made, name) for name in MODELS)


def test_heart_rate():
    for options in ({}, {"dimension": 3, "lag": 10}):
        made = forecasts_after(signals.heart_rate(), 500, **options)
        assert nrmse(made) <= 1.03 * best_baseline(made)
        assert 0.87 <= coverage(made) <= 0.93


@pytest.mark.parametrize("name", CONTINUOUS | DISCRETE)
@pytest.mark.parametrize("seed", SEEDS)
def test_no_worse_than_any_baseline_and_the_interval_covers(name, seed):
    length = 2000 if name == "noisy-lorenz" else 4000  # its fits are costly
    made = forecasts_after((CONTINUOUS | DISCRETE)[name](length, seed), length // 2)
    assert nrmse(made) <= 1.03 * best_baseline(made)
    assert 0.87 <= coverage(made) <= (1 if name in DISCRETE else 0.93)


@pytest.mark.parametrize("seed", SEEDS)
def test_what_can_be_known_is_learned(seed):
    made = forecasts_after(signals.autoregressive(4000, seed), 2000)
    assert np.std(made.actual - made.forecast) <= 1.01 * signals.noise(4500, seed)[-2000:].std()
    assert nrmse(forecasts_after(signals.logistic(1000, seed), 100)) < 1e-12
    assert nrmse(forecasts_after(signals.henon(1000, seed), 100)) < 1e-12
    assert nrmse(forecasts_after(signals.lorenz(1500, seed, dt=0.1), 1000)) < 0.005


def test_learned_weights_beat_the_papers_correction():
    for noise_share, gain in ((0, 100), (0.01, 1.5)):
        x = signals.lorenz(4000, noise_share=noise_share)
        made = forecasts_after(x, 2000, dimension=3, lag=6, defer_fits=True)
        assert nrmse(made, "corrected") * gain < nrmse(made, "igf")


@pytest.mark.parametrize("share", [0, 0.25])
@pytest.mark.parametrize("source", [signals.temperature, signals.walk, signals.trend])
def test_a_slow_sensor_is_served_from_its_second_sample(source, share):
    runs = [
        Forecaster().update(signals.with_gaps(source(100, s), share, s + 50)) for s in range(10)
    ]
    assert np.mean([nrmse(made) / nrmse(made, "last") for made in runs]) < 1.03


def test_structure_is_found_between_frequent_gaps():
    made = forecasts_after(signals.with_gaps(signals.autoregressive(4000, 11), 0.15), 2000)
    assert nrmse(made) < 0.9 * nrmse(made, "last")
    assert 0.87 <= coverage(made) <= 0.93


@pytest.mark.parametrize("start", [9000, 9100, 40000])
@pytest.mark.parametrize(
    ("before", "after"),
    [
        (signals.noise, signals.logistic),
        (signals.logistic, signals.noise),
        (signals.sine, signals.autoregressive),
        (signals.autoregressive, lambda n: signals.autoregressive(n, 1, (-0.9,))),
        (signals.autoregressive, lambda n: signals.autoregressive(n, 1) + 1e9),
        (signals.autoregressive, lambda n: signals.autoregressive(n, 1) * 1e12),
        (signals.autoregressive, lambda n: signals.autoregressive(n, 1) * 1e-12),
        (np.zeros, signals.autoregressive),
    ],
)
def test_after_a_change_of_regime_it_does_as_well_as_a_fresh_start(before, after, start):
    new = after(2500)
    made = forecasts_after(np.concatenate((before(start), new)), start + 1000)
    assert nrmse(made) <= 1.1 * nrmse(forecasts_after(new, 1000)) + 1e-12
    assert coverage(made) >= 0.87


def test_a_new_regime_gets_the_kernel_map_too():
    x = np.concatenate((signals.noise(9000), signals.lorenz(3500, dt=0.1)))
    assert nrmse(forecasts_after(x, 11500)) < 0.05


@pytest.mark.parametrize("outlier", [1e3, 1e9, -1e300])
@pytest.mark.parametrize("position", [100, 2040])
def test_one_outlier_leaves_no_trace(outlier, position):
    x = signals.autoregressive(4000)
    spoiled = x.copy()
    spoiled[position] = outlier
    assert nrmse(forecasts_after(spoiled, 2100)) <= 1.03 * nrmse(forecasts_after(x, 2100))


@pytest.mark.parametrize(("scale", "offset"), [(1e-12, 0), (1e12, 0), (1, 1e9), (-1e200, 0)])
@pytest.mark.parametrize("name", ["autoregressive", "noisy-lorenz"])
def test_offset_and_scale_do_not_matter(name, scale, offset):
    x = CONTINUOUS[name](1200, 1)
    plain, moved = forecasts_after(x, 200), forecasts_after(x * scale + offset, 200)
    for column in ("forecast", "gf"):
        restored = (getattr(moved, column) - offset) / scale
        np.testing.assert_allclose(restored, getattr(plain, column), atol=1e-3 * x.std())
    assert coverage(moved) == pytest.approx(coverage(plain), abs=0.002)


def test_gaps_and_a_slow_daily_cycle_are_taken_for_no_step_and_no_new_regime():
    for seed in SEEDS:
        made = forecasts_after(signals.with_gaps(signals.autoregressive(6000, seed), 0.15), 2000)
        assert nrmse(made) <= 1.005 * nrmse(made, "linear")
        made = forecasts_after(signals.temperature(6000, seed), 2000)
        assert nrmse(made, "linear") <= 0.85 * nrmse(made, "last")
