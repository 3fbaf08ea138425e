"""How long the command takes to be of use, beside the imports that it cannot avoid."""

import sys
import tempfile
from pathlib import Path
from statistics import median

from tests.benchmarks import load
from tests.benchmarks.harness import at_most, child_cpu_seconds
from tests.support.brokers import Mosquitto
from tests.support.command import ORDWATCH
from tests.support.daemon import Daemon


def _seconds(command):
    return median(child_cpu_seconds(command) for _ in range(5))


def _until_ready(folder, broker):
    with Daemon(folder, broker.url, [{"topic": "rng/+", "format": "u8"}]) as daemon:
        return load.cpu(daemon.process)


def _row(work, ours, imports):
    peer = _seconds([sys.executable, "-c", f"import {imports}"])
    return at_most(work, f"{ours:.2f} s", f"`import {imports}` {peer:.2f} s", ours / peer, 3)


def rows():
    with tempfile.TemporaryDirectory() as name, Mosquitto(Path(name)) as broker:
        starts = [_until_ready(Path(name), broker) for _ in range(4)]
    yield _row("Warm start to ready", median(starts[1:]), "numba, aiohttp")
    yield _row("`ordwatch --help`", _seconds([*ORDWATCH, "--help"]), "typer")
