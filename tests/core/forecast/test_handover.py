"""Costly fits: which streams ask for one, and how a caller runs it."""

from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from ordwatch import Forecaster
from tests.core.forecast import signals


def fits_asked_for(x):
    forecaster, count = Forecaster(defer_fits=True), 0
    for start in range(0, len(x), 256):
        forecaster.update(x[start : start + 256])
        count += forecaster.take_fit() is not None
    return count


def test_fits_run_at_once_on_another_thread_give_the_inline_result():
    x, forecaster, tables = signals.lorenz(1024, dt=0.1), Forecaster(defer_fits=True), []
    with ThreadPoolExecutor(1) as pool:
        for piece in np.split(x, 32):
            tables.append(forecaster.update(piece).table)
            if fit := forecaster.take_fit():
                assert forecaster.take_fit() is None
                forecaster.adopt(pool.submit(fit.run).result())
    assert forecaster.predict().model == "kernel"
    np.testing.assert_array_equal(np.hstack(tables), Forecaster().update(x).table)


def test_the_old_models_go_on_until_a_late_fit_is_adopted():
    x, forecaster = signals.lorenz(3000, dt=0.1), Forecaster(defer_fits=True)
    forecaster.update(x[:1024])
    fit = forecaster.take_fit()
    before = forecaster.update(x[1024:2000])
    forecaster.adopt(fit.run())
    forecaster.update(x[2000:2050])
    assert "kernel" not in before.model
    assert signals.nrmse(forecaster.update(x[2050:])) * 10 < signals.nrmse(before) < 0.5


@pytest.mark.parametrize(
    "source", [signals.noise, signals.walk, signals.temperature, signals.bits, signals.logistic]
)
def test_noise_simple_sensors_and_exact_maps_ask_for_no_fit(source):
    assert sum(fits_asked_for(source(20000, seed)) for seed in range(5)) == 0


def test_real_sensors_ask_for_no_fit():
    assert [name for name, x in signals.sensors().items() if fits_asked_for(x)] == []


def test_the_next_forecast_uses_a_map_that_was_just_adopted_or_held():
    x, forecaster = signals.lorenz(1102, dt=0.1), Forecaster(defer_fits=True)
    forecaster.update(x[:1024])
    forecaster.adopt(forecaster.take_fit().run())
    forecaster.update(x[1024:1100])
    forecaster.hold()
    assert forecaster.predict() == forecaster.update(x[1100])[0]
    other = Forecaster(defer_fits=True)
    other.update(x[:512])
    forecaster.adopt(other.take_fit().run())
    assert forecaster.predict() == forecaster.update(x[1101])[0]
