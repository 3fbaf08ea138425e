"""Is memory flat under a long, untidy load? `python -m tests.benchmarks.soak [MINUTES]`

A fast RNG, a flood beyond capacity, sensors, bad messages and ever-new stray topics run together,
with a scrape every second, and a reload and a broker restart every so often.
"""

import itertools
import sys
import tempfile
import time
from pathlib import Path
from statistics import median

import numpy as np

from tests.benchmarks import load
from tests.support.brokers import Mosquitto
from tests.support.daemon import Daemon

STREAMS = [
    {"topic": "rng", "format": "u8", "learn_for": 5},
    {"topic": "flood", "format": "u8", "hop": 1, "learn_for": 5},
    {"topic": "tele/+", "format": "json", "field": "t", "profile": "sensor"},
    {"topic": "stray/+", "format": "text", "profile": "sensor", "stale_after": 1},
]
ROUND_SECONDS = 20
ALLOWED_GROWTH = 0.03  # of resident memory, from the second third of the run to the last


def one_second(blocks, strays, random):
    """Return a second's packets."""
    packets = [load.packet(topic, next(blocks)) for topic in ["rng"] * 160 + ["flood"] * 32]
    for i, value in enumerate(random.normal(20, 2, 1000)):
        payload = b"unavailable" if i % 97 == 0 else b'{"t":%.2f}' % value
        packets.append(load.packet(f"tele/{i % 50}", payload))
    packets += [load.packet(f"stray/{next(strays)}", b"1") for _ in range(10)]
    return [packets[i] for i in random.permutation(len(packets))]


def soak(daemon, broker, seconds):
    """Return the resident memory at each second, and the slowest scrape."""
    random, strays = np.random.default_rng(0), itertools.count()
    blocks = (random.bytes(1 << 16) for _ in itertools.count())
    memory, slowest, end = [], 0.0, time.monotonic() + seconds
    while time.monotonic() < end:
        with load.Source(broker.port) as source:
            for _ in range(ROUND_SECONDS):
                packets = one_second(blocks, strays, random)
                source.send(iter(packets), len(packets), per_second=len(packets))
                asked = time.monotonic()
                assert daemon.get("/metrics")[0] == daemon.get("/api/status")[0] == 200
                slowest = max(slowest, time.monotonic() - asked)
                memory.append(load.memory(daemon.process))
        print(f"after {len(memory)} s of load: {memory[-1] / 1e6:.1f} MB", flush=True)
        daemon.reload()
        broker.stop()
        daemon.wait_for("mqtt_up", 0)
        broker.start()
        daemon.wait_until(lambda: daemon.get("/readyz")[0] == 200)
    return memory, slowest


def main(minutes=10.0):
    with (
        tempfile.TemporaryDirectory() as name,
        Mosquitto(Path(name)) as broker,
        Daemon(Path(name), broker.url, STREAMS, limits={"stray_after": 2}) as daemon,
    ):
        memory, slowest = soak(daemon, broker, 60 * float(minutes))
        scrape = daemon.scrape()
    _, middle, last = (median(third) for third in np.array_split(memory, 3))
    dropping = scrape.raised("samples_dropped_total", "stream")
    errors = scrape("alarms_total", check="error")
    print(
        f"memory {middle / 1e6:.1f} MB, then {last / 1e6:.1f} MB ({last / middle - 1:+.1%}); "
        f"{scrape('samples_total'):,.0f} samples analysed; dropped by {sorted(dropping)}; "
        f"{errors:.0f} errors; slowest scrape and status {slowest:.2f} s"
    )
    return last / middle - 1 > ALLOWED_GROWTH or bool(errors or dropping - {"flood"})


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
