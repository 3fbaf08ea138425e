"""`ordinal_histogram` against tsfresh-rs, and `assess` against the paper's procedure."""

import numpy as np
from colorednoise import powerlaw_psd_gaussian
from numpy.lib.stride_tricks import sliding_window_view
from tsfresh_rs.feature_extraction.feature_calculators import permutation_entropy

from ordwatch import assess, ordinal_histogram
from ordwatch.sources import generate
from tests.benchmarks.harness import at_least, cpu_seconds

random = np.random.default_rng()
# The authors' network is 720 → 64 → 1. What it costs does not depend on its weights.
HIDDEN, OUTPUT = random.normal(size=(720, 64)), random.normal(size=64) / 100


def paper_shares(x):
    columns = sliding_window_view(x, 6).T
    codes = np.zeros(len(x) - 5, np.int64)
    for i in range(5):
        codes = codes * (6 - i) + sum(columns[i] > columns[j] for j in range(i + 1, 6))
    return np.bincount(codes, minlength=720) / len(codes)


def paper_procedure(x):
    def entropy(shares):
        return -np.sum(shares[shares > 0] * np.log(shares[shares > 0])) / np.log(720)

    shares = paper_shares(x)
    alpha_e = np.maximum(shares @ HIDDEN, 0) @ OUTPUT
    reference = entropy(paper_shares(powerlaw_psd_gaussian(alpha_e, len(x), random_state=random)))
    return alpha_e, abs(reference - entropy(shares)) / reference


def rows():
    n = 1 << 20
    for name, x, target in [
        ("`u8`, white", random.integers(0, 256, n, np.uint8), 60),
        ("`u8`, bits", random.integers(0, 2, n, np.uint8), 60),
        ("`u8`, constant", np.zeros(n, np.uint8), 60),
        ("`f64`, white", random.normal(size=n), 30),
        ("`f64`, chaotic", generate("logistic", n, int(random.integers(1 << 30))), 30),
    ]:
        ours = cpu_seconds(lambda x=x: ordinal_histogram(x), 41)
        peer = cpu_seconds(lambda x=x: permutation_entropy(x, 1, 6))
        rates = f"{n / ours / 1e6:.0f} MS/s", f"tsfresh-rs {n / peer / 1e6:.1f} MS/s"
        yield at_least(f"`ordinal_histogram`, {name}", *rates, peer / ours, target)
    n = 1 << 14
    for name, x in [
        ("white `u8`", random.integers(0, 256, n, np.uint8)),
        ("white `f64`", random.normal(size=n)),
        ("flicker `f64`", powerlaw_psd_gaussian(1, n, random_state=random)),
        ("chaotic `f64`", generate("logistic", n, int(random.integers(1 << 30)))),
    ]:
        ours = cpu_seconds(lambda x=x: assess(x), 201)
        peer = cpu_seconds(lambda x=x: paper_procedure(x), 41)
        times = f"{ours * 1e6:.0f} µs", f"the paper's in numpy {peer * 1e6:.0f} µs"
        yield at_least(f"`assess`, 2^14 samples, {name}", *times, peer / ours, 20)
