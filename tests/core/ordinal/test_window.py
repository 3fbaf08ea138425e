import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from ordwatch.ordinal.window import SlidingHistogram


@given(
    window=st.integers(100, 5000),
    hop=st.integers(1, 40) | st.integers(1000, 6000),
    cuts=st.lists(st.integers(0, 12_000), max_size=12),
    seed=st.integers(0, 99),
)
def test_equals_a_recount_for_any_chunking(window, hop, cuts, seed):
    codes = np.random.default_rng(seed).integers(0, 721, min(window + 200 * hop, 12_000), np.uint16)
    sliding = SlidingHistogram(window, hop)
    rows = np.vstack([sliding.push(piece) for piece in np.split(codes, sorted(cuts))])
    recount = [
        np.bincount(codes[end - window + 5 : end], minlength=721)[:720]
        for end in range(window, len(codes) + 1, hop)
    ]
    assert np.array_equal(rows, recount)


def test_a_window_that_opens_as_another_closes():
    for window in (2048 + 4, 2048 + 5, 2048 + 6, 2048):
        codes = np.random.default_rng(0).integers(0, 720, 9000, np.uint16)
        sliding = SlidingHistogram(window, 1024)
        rows = np.vstack([sliding.push(codes[i : i + 1]) for i in range(len(codes))])
        assert np.array_equal(rows[3], np.bincount(codes[3077 : 3072 + window], minlength=720))
