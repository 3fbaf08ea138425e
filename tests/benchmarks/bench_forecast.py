"""The forecaster beside a scikit-learn ridge regression, as a library and as a command.

The peer builds its features, fits once and predicts. It is timed on two sets: those of the paper's
map alone, and those of all the maps that the forecaster evaluates on that signal.
"""

import sys
import tempfile
from pathlib import Path

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from sklearn.linear_model import Ridge
from sklearn.metrics.pairwise import euclidean_distances
from sklearn.preprocessing import PolynomialFeatures

from tests.benchmarks.harness import Row, at_most, child_cpu_seconds, cpu_seconds

SAMPLES = 10**6
FEATURES = {"gf": "GF's 14 features", "linear": "38 features", "radial": "166 features"}


def ridge(x, features):
    past = sliding_window_view(x[:-1], 24)
    columns = [PolynomialFeatures(2, include_bias=False).fit_transform(past[:, -4:])]
    if features != "gf":
        columns.append(past)
    if features == "radial":
        points = past[:, -12:].astype(np.float32)
        columns.append(np.sqrt(1 + euclidean_distances(points, points[:128], squared=True)))
    table = np.hstack(columns) if len(columns) > 1 else columns[0]
    return Ridge(copy_X=False).fit(table, x[24:]).predict(table)


def library_rows(name, x, features):
    from ordwatch import Forecaster

    ours = cpu_seconds(lambda: Forecaster().update(x), 3)
    for kind in (features, "gf"):
        peer = cpu_seconds(lambda kind=kind: ridge(x, kind), 1 if kind == "radial" else 3)
        cells = (
            f"`Forecaster`, 10^6 of {name}",
            f"{ours:.2f} s",
            f"ridge on {FEATURES[kind]}, {peer:.2f} s",
        )
        yield (
            at_most(*cells, ours / peer, 5)
            if kind == features
            else Row(*cells, f"{ours / peer:.3g}×")
        )


def command_rows(name, path):
    from tests.support.command import ORDWATCH

    def seconds(*command):
        return sorted(child_cpu_seconds(command) for _ in range(3))[1]

    peer = seconds(sys.executable, "-m", __name__, path)
    for flags in ((), ("--json",)):
        ours = seconds(*ORDWATCH, "forecast", path, "--train", "4000", *flags)
        work = f"`{' '.join(('ordwatch forecast', *flags))}`, 10^6 of {name}"
        yield at_most(
            work, f"{ours:.2f} s", f"ridge script on {FEATURES['gf']}, {peer:.2f} s", ours / peer, 5
        )


def stream_rows(x):
    from ordwatch.forecast import DEFAULT_STRIDE, Forecaster

    forecaster, single = Forecaster(), iter(x[:, None])
    each = cpu_seconds(lambda: [forecaster.update(next(single)) for _ in range(5000)]) / 5000
    yield Row("`Forecaster.update`, one sample a call", f"{each * 1e6:.0f} µs")
    messages = np.random.default_rng(0).integers(0, 256, (1024, 1 << 16), np.uint8)
    total = cpu_seconds(lambda: [forecaster.update(block, DEFAULT_STRIDE) for block in messages])
    yield Row(
        "`Forecaster.update`, 64 KiB a call, default stride",
        f"{total / messages.size * 1e9:.2f} ns a sample",
    )


def rows():
    from tests.core.forecast import signals

    noise, chaos = signals.noise(SAMPLES), signals.lorenz(SAMPLES, noise_share=0.01)
    for name, x, features in (("white noise", noise, "linear"), ("noisy Lorenz", chaos, "radial")):
        yield from library_rows(name, x, features)
    with tempfile.TemporaryDirectory() as folder:
        np.save(path := Path(folder) / "chaos.npy", chaos)
        yield from command_rows("noisy Lorenz", path)
    yield from stream_rows(noise)


if __name__ == "__main__":  # the command's peer: it starts, reads and fits, as the command must
    ridge(np.load(sys.argv[1]), "gf")
