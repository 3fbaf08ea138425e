import numpy as np
import pytest
from scipy.integrate import solve_ivp

from ordwatch.settings import SettingError
from ordwatch.sources import SOURCES, generate, lyapunov_exponent


@pytest.mark.parametrize("name", SOURCES)
def test_a_seed_fixes_the_signal(name):
    x = generate(name, 300, seed=1)
    assert len(x) == 300 and np.isfinite(x).all()
    assert np.array_equal(x, generate(name, 300, seed=1))
    unseeded = name in ("constant", "lorenz-flow")
    assert np.array_equal(x, generate(name, 300, seed=2)) == unseeded
    assert [len(generate(name, n)) for n in (0, 1)] == [0, 1]


@pytest.mark.parametrize("beta", [2, 2.5, 3, 4, 10, 20])
def test_beta_x_obeys_its_map_and_never_collapses(beta):
    x = generate("beta-x", 100_000, beta=beta)
    error = np.abs(beta * x[:-1] % 1 - x[1:])
    assert np.minimum(error, 1 - error).max() < 1e-13
    assert len(np.unique(x)) == len(x)


def test_schuster_obeys_its_map_and_survives_being_the_doubling_map():
    x = generate("schuster", 1000, z=1.5)
    assert np.allclose((x[:-1] + x[:-1] ** 1.5) % 1, x[1:])
    assert generate("schuster", 1000, z=1).min() > 0


@pytest.mark.parametrize(
    ("name", "parameter", "expected"),
    [
        ("logistic", 4, np.log(2)),
        ("logistic", 2.5, np.log(0.5)),
        ("logistic", 3.2, np.log(0.16) / 2),
        ("beta-x", 3, np.log(3)),
        ("schuster", 1, np.log(2)),
    ],
)
def test_lyapunov_exponents_match_the_exact_ones(name, parameter, expected):
    assert lyapunov_exponent(name, parameter) == pytest.approx(expected, abs=1e-3)


def lorenz(sigma, r, b):
    return lambda t, s: [sigma * (s[1] - s[0]), s[0] * (r - s[2]) - s[1], s[0] * s[1] - b * s[2]]


def test_the_sampled_lorenz_flow_matches_an_eighth_order_integrator():
    start, times = [-0.3336666667, -0.3336666667, 21.9996666667], 0.01 * np.arange(600)
    exact = solve_ivp(lorenz(10, 28, 8 / 3), (0, 6), start, "DOP853", times, rtol=1e-12, atol=1e-12)
    assert np.abs(generate("lorenz-flow", 600) - exact.y[0]).max() < 1e-5


def rossler(t, s):
    return [-s[1] - s[2], s[0] + 0.2 * s[1], 0.2 + s[2] * (s[0] - 5.7)]


@pytest.mark.parametrize(
    ("name", "slope", "variable", "duration"),
    [("lorenz", lorenz(16, 45.92, 4), 3, 30), ("rossler", rossler, 1, 300)],
)
def test_maxima_lie_on_the_return_map_that_scipy_finds(name, slope, variable, duration):
    def top(t, state):
        return slope(t, state)[variable - 1]

    top.direction = -1
    solution = solve_ivp(slope, (0, duration), [1, 1, 1], "DOP853", events=top, rtol=1e-8)
    theirs = solution.y_events[0][-25:, variable - 1]
    ours = generate(name, 4000, variable=variable)
    distance = np.hypot(theirs[:-1, None] - ours[:-1], theirs[1:, None] - ours[1:]).min(axis=1)
    assert np.median(distance) < 0.01 * ours.std()


def test_the_papers_three_wave_system_has_period_three():
    x = generate("three-wave", 600, gamma=-17)
    assert np.abs(x[3:] - x[:-3]).max() < 0.05 * x.std()


def test_hardware_sources_have_their_stated_shape():
    white, filtered = (generate(name, 200_000) for name in ("adc", "adc-filtered"))
    assert white.dtype == filtered.dtype == np.uint8
    assert (white.std(), filtered.std()) == pytest.approx((30, 30), rel=0.01)
    assert np.corrcoef(filtered[1:], filtered[:-1])[0, 1] == pytest.approx(2 / 3, abs=0.01)
    assert generate("bits", 200_000, p=0.7).mean() == pytest.approx(0.7, abs=0.005)


def test_eta_mixes_the_scaled_signal_with_uniform_noise():
    noise = generate("sine", 5000, eta=0.25) - 0.75 * (generate("sine", 5000) + 1) / 2
    assert (noise.min(), noise.mean(), noise.max()) == pytest.approx((0, 0.125, 0.25), abs=0.005)


@pytest.mark.parametrize(
    ("name", "parameters", "message"),
    [
        ("pink", {}, "source: 'pink' is not known"),
        ("logistic", {"r": 4.1}, "r: 4.1 is out of range; use 0 to 4"),
        ("logistic", {"beta": 2}, "beta: logistic has no such parameter; it takes eta, r"),
        ("lorenz", {"variable": 4}, "use 1, 2 or 3"),
        ("sine", {"eta": np.nan}, "eta: nan is out of range"),
    ],
)
def test_mistakes_are_named(name, parameters, message):
    with pytest.raises(SettingError, match=message):
        generate(name, 10, **parameters)
