"""`frozen`, `spike` and `noise`."""

import numpy as np
import pytest

from ordwatch import Monitor, Settings
from tests.studies.sensors import FAULTS, alarms, is_caught, real_series

SENSOR = Settings(profile="sensor")


def room(count, seed=0, scatter=0.05):
    """A day's swing of two degrees at a reading a minute, from a sensor with steps of 1/16."""
    swing = 21 + np.sin(2 * np.pi * np.arange(count) / 1440)
    return np.round(16 * (swing + np.random.default_rng(seed).normal(0, scatter, count))) / 16


def checks(x):
    return [alarm.check for alarm in alarms(x)]


def test_real_series_give_at_most_one_warning_in_5000_readings_and_light_is_not_frozen():
    series = dict(real_series())
    raised = {name: checks(x) for name, x in series.items()}
    assert 5000 * sum(map(len, raised.values())) <= sum(map(len, series.values()))
    assert raised["room light"] == []


@pytest.mark.parametrize("fault", FAULTS)
def test_a_fault_in_a_real_series_is_caught_in_time(fault):
    random = np.random.default_rng(0)
    caught = [is_caught(x, fault, 1650, random) for _, x in real_series()]
    assert (caught.count(False), caught.count(True) > 8) == (0, True)


def test_a_lamp_that_is_off_every_night_is_not_frozen_but_a_dead_thermometer_at_0_is():
    random = np.random.default_rng(1)
    days = [np.r_[random.normal(400, 5, 600), np.zeros(840)] for _ in range(5)]
    assert "frozen" not in checks(np.concatenate(days))
    assert checks(np.r_[room(5000), np.zeros(200)]) == ["spike", "frozen"]


@pytest.mark.parametrize("at", range(200, 1000, 53))
def test_noise_is_caught_in_a_light_sensors_first_night_and_morning(at):
    assert is_caught(dict(real_series())["room light"], "noise", at, np.random.default_rng(at))


@pytest.mark.parametrize("seed", range(8))
def test_waking_from_a_first_rest_is_no_noise(seed):
    random = np.random.default_rng(seed)
    night, scatter = np.zeros(600 + 3 * seed), random.normal(size=140)
    days = {
        "a lamp that flickered once": np.r_[0, 1, night, 400 + 5 * scatter],
        "dawn": np.r_[np.arange(5, 0, -0.5), night, np.arange(140) * (4 + 0.04 * scatter)],
        "wind": np.r_[random.gamma(4, size=10), night, random.gamma(4, size=140)],
        "a probe that is plugged in": np.r_[night, scatter],
    }
    assert [name for name, x in days.items() if "noise" in checks(x)] == []


def test_a_sensor_that_never_moves_is_frozen_after_a_window():
    assert [(alarm.check, alarm.sample) for alarm in alarms(np.full(600, 7.5))] == [("frozen", 511)]


def test_flipping_between_error_codes_never_becomes_usual():
    monitor = Monitor(SENSOR)
    flips = np.random.default_rng(2).choice([85.0, -127.0], 20_000)
    first = monitor.feed(np.r_[room(500), flips]).alarms[0]
    assert (first.check, first.sample, first.severity) == ("spike", 500, "warning")
    assert "spike" in monitor.snapshot().health.active
    monitor.feed(room(300))
    assert monitor.snapshot().health.status == "ok"


def test_a_step_warns_once_and_is_then_the_new_level():
    monitor = Monitor(SENSOR)
    x = room(4000)
    x[2000:] += 30
    assert [alarm.check for alarm in monitor.feed(x).alarms] == ["spike"]
    assert monitor.snapshot().health.status == "ok"


def test_noise_under_a_large_smooth_signal_is_seen_and_so_is_its_loss():
    random = np.random.default_rng(3)
    wave = 100 * np.sin(np.arange(3000) / 5)
    (alarm,) = alarms(wave + random.normal(size=3000) * np.repeat([0.05, 0.5], [2900, 100]))
    assert (alarm.check, "rose" in alarm.message) == ("noise", True)
    (alarm,) = alarms(random.normal(size=3000) * np.repeat([1, 0.1], [2900, 100]))
    assert (alarm.check, "fell" in alarm.message) == ("noise", True)


@pytest.mark.parametrize("dtype", [np.float64, np.int16])
def test_alarms_do_not_depend_on_the_feeds_and_gaps_keep_their_index(dtype):
    x = 16 * room(3000)
    x[1000], x[1500:1700], x[2500:] = 5000, x[1499], 16 * room(3000, 1, 1.0)[2500:]
    x = x.astype(dtype)
    if dtype == np.float64:
        x[100:900:7] = np.nan
    whole, monitor = alarms(x), Monitor(SENSOR, forecasts=False)
    assert [(alarm.check, alarm.sample // 100) for alarm in whole][:2] == [
        ("spike", 10),
        ("frozen", 16),
    ]
    assert "noise" in {alarm.check for alarm in whole}
    assert [a for part in np.array_split(x, 431) for a in monitor.feed(part).alarms] == whole
