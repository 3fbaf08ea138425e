"""Lone spikes are not followed once they have been seen to revert; true steps are."""

import numpy as np
import pytest

from ordwatch import Forecaster
from tests.core.forecast import signals

SOURCES = {
    "temperature": signals.temperature,
    "white": signals.noise,
    "walk": signals.walk,
    "autoregressive": signals.autoregressive,
    "sine": lambda n, seed: signals.sine(n, seed, noise_share=0.02),
}
LENGTH, SETTLED = 3000, 300


def errors(x):
    """The absolute error of each sample's forecast, by index."""
    made, by_index = Forecaster().update(x), np.zeros(len(x))
    by_index[made.index] = abs(made.forecast - made.actual)
    return by_index


@pytest.mark.parametrize("name", SOURCES)
@pytest.mark.parametrize(("first", "every"), [(400, 300), (310, 17), (0, 120), (256, 256)])
@pytest.mark.parametrize("heights", [(60,), (-30, 400), (1e6, 50, -2000, 90, 25)])
def test_from_the_fourth_spike_on_good_samples_are_forecast_as_usual(name, first, every, heights):
    x = SOURCES[name](LENGTH, 3)
    worst, at = errors(x)[SETTLED:].max(), np.arange(first, LENGTH, every)
    x[at] += worst * np.resize(heights, len(at))
    assert np.delete(errors(x), at)[at[3] - 3 :].max() <= 5 * worst


@pytest.mark.parametrize("name", SOURCES)
@pytest.mark.parametrize("height", [20, -60, 1e5])
@pytest.mark.parametrize("spikes", [0, 6])
def test_a_step_is_followed_within_three_samples(name, height, spikes):
    x = SOURCES[name](LENGTH, 4)
    worst = errors(x)[SETTLED:].max()
    usual = max(worst, abs(np.diff(x)).max())  # the last value leads until the maps catch up
    x[400 : 400 + 200 * spikes : 200] += 60 * worst
    x[2200:] += height * worst
    assert errors(x)[2202:].max() <= 5 * usual


def test_spikes_are_learned_after_many_steps_of_their_size():
    x = signals.noise(LENGTH) + 100 * (np.arange(LENGTH).clip(max=1500) // 150 % 2)
    at = np.arange(1700, LENGTH, 100)
    x[at] += 100
    assert errors(x)[at[3:] + 1].max() < 6


def test_a_first_glitch_far_beyond_the_range_is_not_followed():
    x = signals.noise(1000)
    x[700] = 1e5
    assert errors(x)[701:].max() < 6


def test_the_papers_forecasts_and_the_last_value_see_every_sample():
    x = signals.autoregressive(1500)
    x[400::100] += 30
    forecaster = Forecaster(dimension=1, lag=1, degree=1)
    forecaster.update(x[:300])
    forecaster.hold()
    made = forecaster.update(x[300:])
    np.testing.assert_array_equal(made.last, x[299:-1])
    np.testing.assert_allclose(made.gf, np.polyval(np.polyfit(made.last, made.gf, 1), made.last))


@pytest.mark.parametrize("height", np.arange(17, 24, 0.5))
def test_a_model_that_lost_sight_of_a_step_does_not_come_back_with_the_old_level(height):
    """Around these heights, some samples lie within the models' reach and others beyond it."""
    for seed in range(5):
        x = signals.noise(2400, seed)
        x[2200:] += height * abs(x).max()
        assert errors(x)[2202:].max() < 10


@pytest.mark.parametrize("name", SOURCES)
@pytest.mark.parametrize("lasts", [1, LENGTH])
def test_a_spike_right_after_a_smaller_leap_is_not_followed(name, lasts):
    """Real sensors make small leaps of their own all the time."""
    x = SOURCES[name](LENGTH, 5)
    worst, at = errors(x)[SETTLED:].max(), np.arange(400, LENGTH, 300)
    x[at[5] - 1 :][:lasts] += 5 * worst
    worst = errors(x)[SETTLED:].max()
    x[at] += 100 * worst
    assert np.delete(errors(x), at)[at[3] - 3 :].max() <= 5 * worst
