import numpy as np
import pytest

from ordwatch import Monitor, SettingError, Settings
from ordwatch.health import BaselineError
from ordwatch.sources import generate
from ordwatch.sources.faults import inject

SHORT = Settings(baseline_samples=1 << 17)


def test_a_new_monitor_claims_nothing():
    monitor = Monitor()
    readings, alarms = monitor.feed([])
    snapshot = monitor.snapshot()
    assert (len(readings), alarms, monitor.baseline) == (0, [], None)
    assert (snapshot.reading, snapshot.windows, snapshot.window_fill) == (None, 0, 0)
    assert snapshot.health.status == "unjudged"


def test_whole_and_in_pieces_give_the_same():
    x = inject(generate("adc", 500_000, seed=1), "tone", 300_000)
    whole, pieces = Monitor(SHORT), Monitor(SHORT)
    readings, alarms = whole.feed(x)
    cuts = np.sort(np.random.default_rng(0).integers(0, len(x), 200))
    updates = [pieces.feed(piece) for piece in np.split(x, cuts)]
    assert [r for update in updates for r in update.readings] == list(readings)
    assert [a for update in updates for a in update.alarms] == alarms
    assert "spectrum" in {alarm.check for alarm in alarms}
    assert pieces.snapshot().reading == whole.snapshot().reading == readings[-1]
    assert pieces.snapshot().forecast == whole.snapshot().forecast
    assert whole.snapshot().windows == len(readings)
    assert whole.snapshot().omega_exceedances == sum(r.omega > r.omega_threshold for r in readings)


def test_a_baseline_moves_to_another_monitor_and_a_reset_keeps_the_window():
    learner = Monitor(SHORT)
    learner.feed(generate("adc", 200_000, seed=2))
    monitor = Monitor(SHORT, learner.baseline)
    _, alarms = monitor.feed(inject(generate("adc", 200_000, seed=3), "power-drop", 0))
    assert "power" in {alarm.check for alarm in alarms}
    monitor.adopt(None)
    assert monitor.baseline is None
    assert monitor.snapshot().health.learning
    assert monitor.snapshot().window_fill == 1


def test_a_baseline_of_another_type_is_refused_and_nothing_is_consumed():
    learner = Monitor(SHORT)
    learner.feed(generate("adc", 200_000, seed=2))
    monitor = Monitor(SHORT, learner.baseline)
    with pytest.raises(BaselineError):
        monitor.feed(np.zeros(20_000))
    assert monitor.snapshot().samples == monitor.snapshot().window_fill == 0


def test_later_samples_must_fit_the_type_of_the_first():
    monitor = Monitor()
    monitor.feed(b"\x01\x02")
    monitor.feed([3, 4])
    with pytest.raises(TypeError, match="this stream holds uint8"):
        monitor.feed([0.5])
    with pytest.raises(ValueError, match="stride must be 1 or more"):
        monitor.feed([5], forecast_stride=0)
    assert monitor.snapshot().samples == 4


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"window": 50}, "window: 50 is too short to judge; use 100 or more"),
        ({"window": 1 << 23}, "window: 8388608 is out of range"),
        ({"window": 1000.5}, "window: 1000.5 is not a whole number"),
        ({"hop": 0}, "hop: 0 is out of range"),
        ({"false_alarm": float("nan")}, "false_alarm: nan is out of range"),
        ({"profile": "rng"}, "profile: 'rng' is not known; use one of raw, conditioned, sensor"),
    ],
)
def test_a_wrong_setting_is_named(keys, message):
    with pytest.raises(SettingError, match=message):
        Settings(**keys)
