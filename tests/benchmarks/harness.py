"""What every benchmark shares: CPU timing, the `rngtest` peer, and the row it reports."""

import functools
import os
import resource
import subprocess
import time
from dataclasses import dataclass


@dataclass(frozen=True)
class Row:
    """One line of the table. `met` is None where there is no target."""

    work: str
    ours: str
    peer: str = ""
    result: str = ""
    target: str = ""
    met: bool | None = None


def at_least(work, ours, peer, ratio, target):
    return Row(work, ours, peer, f"{ratio:.3g}×", f"≥ {target:g}×", ratio >= target)


def at_most(work, ours, peer, ratio, target):
    return Row(work, ours, peer, f"{ratio:.3g}×", f"≤ {target:g}×", ratio <= target)


def cpu_seconds(function, repeats=5):
    """Return the median CPU time of a call, after one call to warm up."""
    function()
    times = []
    for _ in range(repeats):
        start = time.process_time()
        function()
        times.append(time.process_time() - start)
    return sorted(times)[repeats // 2]


def child_cpu_seconds(command, stdin=b""):
    """Run a program to its end and return the CPU time that it used."""
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    subprocess.run(command, input=stdin, capture_output=True, check=False)
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime


@functools.cache
def rngtest_rate():
    """Return the bytes that `rngtest` checks in a CPU-second: the median of three runs."""
    data = os.urandom(30_000_000)
    return len(data) / sorted(child_cpu_seconds(["rngtest"], data) for _ in range(3))[1]
