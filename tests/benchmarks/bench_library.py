"""`Monitor.feed` with every check on and past learning: by signal, window, hop and thread."""

import time
from concurrent.futures import ThreadPoolExecutor

import numpy as np

from ordwatch import Monitor, Settings
from ordwatch.sources import generate
from tests.benchmarks.harness import Row, at_least, at_most

STRIDE = 32  # about what the daemon gives a source at full speed
PIECE = 1 << 20
random = np.random.default_rng()


def white(n):
    return random.integers(0, 256, n, np.uint8)


def trained(settings, x):
    monitor = Monitor(settings)
    monitor.feed(x, STRIDE)
    return monitor


def feed(monitor, x, piece=PIECE):
    for start in range(0, len(x), piece):
        monitor.feed(x[start : start + piece], STRIDE)


def seconds_a_sample(make, n, piece=PIECE, lead=1 << 21, **keys):
    """Return the least CPU time of three stretches of fresh samples."""
    monitor, times = trained(Settings(**keys), make(lead)), []
    for _ in range(3):
        x, start = make(n), time.process_time()
        feed(monitor, x, piece)
        times.append((time.process_time() - start) / n)
    return min(times)


def rate(seconds):
    return f"{1e-6 / seconds:.3g} MS/s"


def on_threads(threads):
    """Return the wall time of two streams, as CPU time cannot show what a second thread gains."""
    monitors = [trained(Settings(), white(1 << 21)) for _ in range(2)]
    inputs = [white(1 << 26) for _ in monitors]
    start = time.perf_counter()
    with ThreadPoolExecutor(threads) as pool:
        list(pool.map(feed, monitors, inputs))
    return time.perf_counter() - start


def rows():
    usual = seconds_a_sample(white, 1 << 25)
    longest = seconds_a_sample(white, 1 << 25, lead=1 << 26, window=1 << 22)
    yield at_most(
        "Window of 2^22, time", rate(longest), f"2^14: {rate(usual)}", longest / usual, 1.5
    )

    one, two = (min(on_threads(threads) for _ in range(3)) for threads in (1, 2))
    rates = rate(two / (1 << 27)), f"one thread: {rate(one / (1 << 27))}"
    yield at_least("Two streams on two threads", *rates, one / two, 1.7)

    def seeded(name):
        return lambda n: generate(name, n, int(random.integers(1 << 30)))

    for name, make in [
        ("constant `u8`", lambda n: np.zeros(n, np.uint8)),
        ("biased bits", seeded("bits")),
        ("chaotic `f64`", seeded("logistic")),
    ]:
        yield Row(f"`Monitor.feed`, {name}", rate(seconds_a_sample(make, 1 << 23)))
    for window, hop in [(100, 25), (100, 1), (1 << 14, 1), (1 << 22, 1)]:
        seconds = seconds_a_sample(white, 50_000 * hop, lead=window, window=window, hop=hop)
        yield Row(
            f"`Monitor.feed`, window {window:,}, hop {hop}",
            f"{seconds * hop * 1e6:.2f} µs a window",
        )
    seconds = seconds_a_sample(white, 1 << 16, piece=16)
    yield Row("`Monitor.feed`, 16 samples a call", f"{seconds * 16e6:.0f} µs a call")
