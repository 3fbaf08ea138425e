"""The paper's global fit and correction, against its own tables and a plain re-derivation."""

import itertools

import numpy as np
import pytest
from sklearn.linear_model import LinearRegression
from sklearn.model_selection import KFold
from sklearn.preprocessing import PolynomialFeatures

from ordwatch import Forecaster
from ordwatch.forecast.plateau import DEPTH, plateau_correction
from tests.core.forecast import signals

# For each table: GF's forecast, the IGF column from order 0, and the order and value it stops at.
# Tables 1 and 2 print no order 0; it is the entry for order 1, less that row's difference.
TABLES = {
    1: (
        -0.782644049,
        "-1.027040881 -1.042168004 -1.041265345 -1.041468130 -1.041435225 -1.041450032 "
        "-1.041468534 -1.041456872 -1.041447467 -1.041454400 -1.041460850",
        5,
        -1.041450032,
    ),
    2: (
        7.062374264,
        "7.219450082 7.225283437 7.225632193 7.225640377 7.225649289 7.225653163 "
        "7.225654420 7.225654751 7.225654901 7.225655152 7.225655684",
        3,
        7.225640377,
    ),
    4: (
        90.996977,
        "89.58988224 89.52146822 89.63181744 90.07410290 90.63985923 91.07918258 "
        "91.07743402 90.08309120 86.98077390 79.33422886 61.65789218",
        1,
        89.52146822,
    ),
    5: (
        82.611004,
        "92.50783525 94.68869650 95.73880225 95.72769725 95.23455163 94.86114191 "
        "95.29179439 98.26575605 109.0372876 141.4847629 228.1514179",
        3,
        95.72769725,
    ),
}


def correct(residuals):
    return plateau_correction(np.array(residuals, float), len(residuals), np.zeros(DEPTH))


def correction_by_the_book(residuals):
    differences = [np.diff(residuals, k)[-1] for k in range(len(residuals))]
    stop = next(k for k in itertools.count() if abs(differences[k]) < abs(differences[k + 1]))
    return sum(differences[: stop + 1])


@pytest.mark.parametrize("table", TABLES)
def test_the_papers_tables_come_out_exactly(table):
    gf, column, order, igf = TABLES[table]
    differences = np.diff([gf, *map(float, column.split())])
    residuals = []
    while len(differences):  # step back in time: Δᵏε(P-1) = Δᵏε(P) - Δᵏ⁺¹ε(P)
        residuals.insert(0, differences[0])
        differences = -np.diff(differences)
    correction, stopped_at = correct(residuals)
    assert stopped_at == order
    assert gf + correction == pytest.approx(igf, abs=1e-12)


def test_the_correction_stops_at_a_gap_and_goes_on_past_order_ten():
    assert correct([]) == correct([1.0, np.nan]) == (0.0, -1)
    assert correct([100.0, np.nan, 4.0, 5.0]) == (6.0, 1)
    assert correct(1.5 ** np.arange(20))[1] == 19


@pytest.mark.parametrize(("dimension", "lag", "degree"), [(3, 6, 2), (2, 3, 3), (1, 1, 1)])
def test_gf_and_igf_equal_a_plain_derivation(dimension, lag, degree):
    x, train = signals.lorenz(600, noise_share=1e-4), 140
    forecaster = Forecaster(dimension, lag, degree)
    forecaster.update(x[:train])
    forecaster.hold()
    made = forecaster.update(x[train:])

    index = np.arange((dimension - 1) * lag + 1, len(x))
    vectors = np.column_stack([x[index - 1 - k * lag] for k in range(dimension)])
    features = PolynomialFeatures(degree, include_bias=False).fit_transform(vectors)
    rows = np.flatnonzero(index < train)
    maps = [LinearRegression().fit(features[r], x[index[r]]) for r, _ in KFold(5).split(rows)]
    gf = np.mean([fitted.predict(features) for fitted in maps], axis=0)
    residuals = x[index] - gf
    igf = [gf[t] + correction_by_the_book(residuals[t - 30 : t]) for t in range(len(rows), len(gf))]

    assert forecaster.embedding == (dimension, lag)
    np.testing.assert_allclose(made.gf, gf[len(rows) :], atol=1e-7)
    np.testing.assert_allclose(made.igf, igf, atol=1e-7)


@pytest.mark.parametrize("hold", [False, True])
def test_on_lorenz_igf_beats_gf_and_the_forecast_beats_igf_a_hundredfold(hold):
    x = signals.lorenz(600)
    forecaster = Forecaster(dimension=3, lag=6)
    forecaster.update(x[:140])
    if hold:
        forecaster.hold()
    made = forecaster.update(x[140:])
    assert signals.percentage_error(made, "igf") * 100 <= signals.percentage_error(made, "gf")
    assert signals.nrmse(made) * 100 <= signals.nrmse(made, "igf")


def test_the_data_choose_lag_and_dimension():
    delayed = np.column_stack([signals.henon(500, seed) for seed in range(4)]).ravel()
    for x, options, embedding in [
        (signals.logistic(600), {}, (1, 1)),
        (signals.henon(600), {}, (2, 1)),
        (delayed, {"lag": 1}, (4, 1)),  # four interleaved orbits: the latest clue is four back
        (delayed, {"dimension": 2}, (2, 7)),
    ]:
        forecaster = Forecaster(**options)
        forecaster.update(x)
        assert forecaster.embedding == embedding
