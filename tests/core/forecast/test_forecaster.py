"""What a caller may rely on, whatever the samples are and however they arrive."""

import tracemalloc
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from ordwatch import Forecaster
from ordwatch.forecast import DEFAULT_STRIDE, MODELS, ForecastReport, warm_up
from ordwatch.forecast.forecaster import LESSON
from ordwatch.settings import SettingError
from tests.core.forecast import signals

LARGEST = np.finfo(float).max


def eventful():
    """Every model has its turn, with gaps short and long, spikes and a change of regime."""
    x = np.concatenate((signals.lorenz(500, dt=0.1), signals.noise(1700) + 1e4))
    x[[300, 600, 650, 699, 767, 768, 1023, 1500]] += 500
    x[[0, 40, 41, 255, 256, 700, 1020]] = np.nan, np.inf, np.nan, -np.inf, np.nan, np.nan, np.nan
    x[1100:1400] = np.nan
    return x


def assert_sound(forecaster, made):
    report = forecaster.report()
    assert np.isfinite(made.table).all()
    assert ((made.lower <= made.forecast) & (made.forecast <= made.upper)).all()
    assert np.isfinite(list(report.nrmse.values())).all()
    if ahead := report.next:
        assert np.isfinite([ahead.forecast, ahead.lower, ahead.upper, ahead.gf, ahead.igf]).all()


@given(st.lists(st.integers(0, 2200), max_size=30), st.sampled_from([1, 2, 3]))
def test_results_do_not_depend_on_chunking_or_on_looking(cuts, stride):
    x, whole, pieces = eventful(), Forecaster(), Forecaster()
    expected, made = whole.update(x, stride), []
    for piece in np.split(x, sorted(cuts)):
        made.append(pieces.update(piece, stride))
        pieces.report()
    np.testing.assert_array_equal(np.hstack([part.index for part in made]), expected.index)
    np.testing.assert_array_equal(np.hstack([part.table for part in made]), expected.table)
    assert pieces.report() == whole.report()


def test_a_long_stream_does_not_depend_on_chunking():
    x, pieces = signals.temperature(17000), Forecaster()
    made = [pieces.update(piece).table for piece in np.array_split(x, 171)]
    np.testing.assert_array_equal(np.hstack(made), Forecaster().update(x).table)


def test_predict_is_what_the_next_update_scores():
    x, forecaster, ahead = eventful(), Forecaster(), []
    for value in x:
        if np.isfinite(value) and (forecast := forecaster.predict()):
            ahead.append(forecast)
        forecaster.update(value)
    assert ahead == list(Forecaster().update(x))


@pytest.mark.parametrize("position", [5, 16, 255, 256, 1023, 1024, 1025, 1800])
@pytest.mark.parametrize("value", [3.0, 1e30])
def test_changing_a_later_sample_changes_no_earlier_forecast(position, value):
    x = eventful()
    changed = x.copy()
    changed[position] = value
    before, after = list(Forecaster().update(x)), list(Forecaster().update(changed))
    count = sum(forecast.index <= position for forecast in before)
    assert before[:count] == after[:count]
    assert before[count] != after[count]


def test_before_any_sample_there_is_nothing():
    forecaster = Forecaster()
    forecaster.gap()
    assert len(forecaster.update([])) == len(forecaster.update([np.nan] * 1000)) == 0
    assert forecaster.predict() is None
    assert forecaster.report() == ForecastReport()
    assert len(forecaster.update(21.5)) == 0
    report = forecaster.report()
    assert (report.next.index, report.next.forecast, report.value) == (1001, 21.5, 21.5)


def test_a_gap_is_a_nan_without_an_index():
    x, marked, missing = signals.henon(600), Forecaster(), Forecaster()
    marked.update(x[:300])
    marked.gap()
    marked.gap()
    missing.update([*x[:300], *[np.nan] * 10000])
    one, other = marked.update(x[300:]), missing.update(x[300:])
    np.testing.assert_array_equal(one.table, other.table)
    assert (one.index[0], other.index[0]) == (300, 10300)
    assert one.gf[0] == x[299], "no delay vector spans a gap"
    np.testing.assert_allclose(one.gf[2:], x[302:], atol=1e-12)
    np.testing.assert_allclose(one.forecast[12:], x[312:], atol=1e-12)


def test_a_stride_learns_from_its_blocks_and_forecasts_from_the_latest_samples():
    x, forecaster = signals.henon(10 * LESSON + 1), Forecaster()
    made = forecaster.update(x[:-1], stride=4)
    assert made.index.tolist() == [i for i in range(1, len(x) - 1) if i // LESSON % 4 == 0]
    np.testing.assert_allclose(made.forecast[LESSON:], made.actual[LESSON:], atol=1e-12)
    report = forecaster.report()
    assert (report.next.index, report.value, report.samples_scored) == (
        len(x) - 1,
        x[-2],
        len(made),
    )
    assert report.next.forecast == pytest.approx(x[-1], abs=1e-12)
    forecaster.gap()
    assert forecaster.predict().gf == x[-2]


def test_skipped_samples_are_not_converted():
    x, forecaster = signals.bits(1 << 20), Forecaster()
    forecaster.update(x[:LESSON], DEFAULT_STRIDE)
    tracemalloc.start()
    forecaster.update(x, DEFAULT_STRIDE)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 20_000
    assert forecaster.report().nrmse["last"] == pytest.approx(2**0.5, abs=0.2)


@pytest.mark.parametrize(
    ("x", "kib"), [(signals.walk(9000), 150), (signals.logistic(2100) ** 3, 550)]
)
def test_a_stream_keeps_little_memory(x, kib):
    warm_up()
    tracemalloc.start()
    forecaster = Forecaster()
    forecaster.update(x)
    kept = tracemalloc.get_traced_memory()[0]
    tracemalloc.stop()
    assert kept < kib * 1024


def test_the_reported_errors_are_the_recent_ones():
    x, forecaster = signals.autoregressive(9000), Forecaster()
    x[1000] = 1e300
    forecaster.update(x[:6000])
    made, report = forecaster.update(x[6000:]), forecaster.report()
    assert set(report.nrmse) == {"forecast", *MODELS}
    for name, value in report.nrmse.items():
        assert value == pytest.approx(signals.nrmse(made, name), rel=0.1)
    assert forecaster.report(ahead=False) == replace(report, next=None, value=None)


@pytest.mark.parametrize("value", [0.0, 21.3, -1e-300, LARGEST])
def test_a_constant_is_forecast_exactly(value):
    forecaster = Forecaster()
    made = forecaster.update(np.full(600, value))
    assert (made.table[: len(MODELS)] == value).all()
    assert (made.lower == value).all() and (made.upper == value).all()
    assert forecaster.report().nrmse == {}


@pytest.mark.parametrize("dtype", ["u1", "i2", ">u4", "i8", "f4", "?"])
def test_the_sample_type_does_not_matter(dtype):
    x = signals.bits(600)
    expected = Forecaster().update(x.tolist(), 2).table
    np.testing.assert_array_equal(Forecaster().update(x.astype(dtype), 2).table, expected)


@pytest.mark.filterwarnings("error")
@given(
    st.lists(st.tuples(st.floats(), st.sampled_from([0, 1e-300, 1, 1e300]), st.integers(1, 300))),
    st.sampled_from([{}, {"dimension": 2, "lag": 3, "degree": 5}]),
)
def test_no_output_is_ever_non_finite(stretches, options):
    forecaster = Forecaster(**options)
    for level, scale, length in stretches:
        with np.errstate(all="ignore"):
            x = level + scale * signals.logistic(length)
        assert_sound(forecaster, forecaster.update(x))


@pytest.mark.filterwarnings("error")
def test_the_whole_range_of_floats():
    x, forecaster = LARGEST * (2 * signals.logistic(1000) - 1), Forecaster()
    made = forecaster.update(x)
    assert_sound(forecaster, made)
    assert np.median(np.abs(made.forecast / LARGEST - made.actual / LARGEST)) < 1e-9


@pytest.mark.parametrize(
    ("options", "key"),
    [
        ({"dimension": 0}, "dimension"),
        ({"lag": 1.5}, "lag"),
        ({"degree": 9}, "degree"),
        ({"dimension": 12, "degree": 3}, "dimension"),
        ({"dimension": 3, "lag": 600}, "lag"),
    ],
)
def test_an_impossible_map_is_refused(options, key):
    with pytest.raises(SettingError) as caught:
        Forecaster(**options)
    assert caught.value.key == key


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"dimension": 3, "lag": 500},
        {"dimension": 10, "degree": 3},
        {"lag": 1024},
        {"degree": 8},
    ],
)
def test_the_map_is_fitted_once_it_has_the_samples_it_needs(options):
    forecaster = Forecaster(**options)
    with pytest.raises(ValueError, match="too few samples"):
        forecaster.hold()
    forecaster.update(signals.noise(forecaster.samples_needed))
    assert forecaster.embedding is not None
    assert_sound(forecaster, forecaster.update(signals.noise(1000, 1)))
