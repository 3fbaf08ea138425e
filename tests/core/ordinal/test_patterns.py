from itertools import permutations

import antropy
import numpy as np
import ordpy
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import chisquare

from ordwatch.arrays import as_samples
from ordwatch.ordinal import ordinal_histogram, permutation_entropy, statistical_complexity
from ordwatch.ordinal.patterns import encode
from ordwatch.ordinal.symmetry import NEGATED, REVERSED


def by_sorting(x, order, lag=1):
    bins = {ranks: code for code, ranks in enumerate(permutations(range(order)))}
    counts = np.zeros(len(bins), int)
    for start in range(len(x) - (order - 1) * lag):
        values = x[start : start + order * lag : lag]
        if np.isfinite(values).all():
            counts[bins[tuple(np.argsort(np.argsort(values, kind="stable")))]] += 1
    return counts


awkward = st.sampled_from([0.0, -0.0, 1.0, 2.0, -1e308, 1e308, 5e-324, np.nan, np.inf, -np.inf])


@given(st.lists(awkward | st.floats(-5, 5), max_size=60), st.integers(3, 7), st.integers(1, 4))
def test_equals_a_stable_sort(values, order, lag):
    x = np.array(values)
    assert np.array_equal(ordinal_histogram(x, order, lag, "first"), by_sorting(x, order, lag))


@pytest.mark.parametrize("dtype", ["u1", "i1", "u2", ">i2", "u8", "i8", "f4"])
def test_compares_in_the_samples_own_type(dtype):
    random = np.random.default_rng(1)
    if np.dtype(dtype).kind == "f":
        x = random.normal(size=2500).astype(dtype)
    else:
        low, high = np.iinfo(np.dtype(dtype)).min, np.iinfo(np.dtype(dtype)).max
        x = random.choice(np.array([low, low + 1, high - 2, high - 1, high], dtype), 2500)
    x.flags.writeable = False
    assert np.array_equal(ordinal_histogram(x, ties="first"), by_sorting(x, 6))


@pytest.mark.parametrize("lag", [1, 3])
def test_equals_ordpy_and_antropy_on_tied_data(lag):
    x = np.random.default_rng(2).integers(0, 5, 140_000).astype(float)
    counts = ordinal_histogram(x, lag=lag, ties="first")
    orders, shares = ordpy.ordinal_distribution(x, dx=6, taux=lag)
    bins = {ranks: code for code, ranks in enumerate(permutations(range(6)))}
    expected = np.zeros(720)
    expected[[bins[tuple(np.argsort(order))] for order in orders]] = shares
    assert np.array_equal(counts, np.rint(expected * counts.sum()))
    entropy, complexity = ordpy.complexity_entropy(x, dx=6, taux=lag)
    assert permutation_entropy(counts) == pytest.approx(entropy, abs=1e-12)
    assert statistical_complexity(counts) == pytest.approx(complexity, abs=1e-12)
    assert entropy == pytest.approx(antropy.perm_entropy(x, 6, lag, normalize=True), abs=1e-12)


def test_entropy_of_large_counts_and_of_one_pattern():
    assert permutation_entropy([5000] * 360 + [0] * 360) == pytest.approx(np.log(360) / np.log(720))
    assert permutation_entropy([16379] + [0] * 719) == 0
    with pytest.raises(ValueError, match="whole counts"):
        permutation_entropy([0.5, 0.5])


@pytest.mark.parametrize("levels", [1, 2, 3])
def test_random_ties_make_every_pattern_equally_likely(levels):
    x = np.random.default_rng(3).integers(0, levels, 1 << 23, np.uint8)
    # Overlapping patterns scatter up to about 1.4 times as much as independent ones.
    assert abs(chisquare(ordinal_histogram(x)).statistic - 715) < 4 * 1.4 * np.sqrt(2 * 719)


def test_random_ties_leave_distinct_values_alone():
    x = np.random.default_rng(4).normal(size=3000)
    assert np.array_equal(ordinal_histogram(x), by_sorting(x, 6))


@pytest.mark.parametrize("place", [5, *range(506, 524), 1500])
def test_a_lone_tie_or_gap_is_seen_wherever_the_kernel_cuts_its_work(place):
    x = np.random.default_rng(place).normal(size=1600)
    x[place] = x[place - 1 - place % 5]
    piecewise = [encode(as_samples(x[i : i + 105]), i, "random") for i in range(0, 1600, 100)]
    assert np.array_equal(encode(as_samples(x), 0, "random"), np.concatenate(piecewise))
    x[place] = np.inf
    assert np.array_equal(ordinal_histogram(x), by_sorting(x, 6))


def test_symmetries():
    x = np.random.default_rng(5).normal(size=3000).cumsum()
    assert np.array_equal(ordinal_histogram(x)[REVERSED], ordinal_histogram(x[::-1]))
    assert np.array_equal(ordinal_histogram(x)[NEGATED], ordinal_histogram(-x))


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"order": 8}, "order: 8 is out of range"),
        ({"lag": 0}, "lag: 0 is out of range"),
        ({"ties": "last"}, "ties: 'last' is not known; use one of random, first"),
        ({"x": np.zeros((9, 2))}, "several series"),
        ({"x": ["1", "2"]}, "real numbers"),
    ],
)
def test_mistakes_are_named(arguments, message):
    with pytest.raises((ValueError, TypeError), match=message):
        ordinal_histogram(**{"x": np.zeros(9)} | arguments)
