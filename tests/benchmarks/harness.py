"""What every benchmark shares: CPU timing, the `rngtest` peer, and the row it reports."""

import os
import resource
import subprocess
import time
from dataclasses import dataclass, replace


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


def under(work, figure, limit, unit):
    return Row(work, f"{figure:.3g} {unit}", "", "", f"< {limit:g} {unit}", figure < limit)


def unless(trouble, row):
    """Return `row`, as a miss that names the `trouble` if there was any."""
    return replace(row, ours=f"{row.ours} ({trouble})", met=False) if trouble else row


def speed(rate):
    return f"{rate / 1e6:.3g} MS/s"


def against_rngtest(work, rate, target=None):
    peer = rngtest_rate()  # timed anew beside each row, as a shared machine's speed drifts
    cells = work, f"{rate / 1e6:.0f} MB/s", f"`rngtest` {peer / 1e6:.1f} MB/s"
    return at_least(*cells, rate / peer, target) if target else Row(*cells, f"{rate / peer:.3g}×")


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


def rngtest_rate():
    """Return the bytes that `rngtest` checks in a CPU-second: the median of three runs."""
    data = os.urandom(30_000_000)
    return len(data) / sorted(child_cpu_seconds(["rngtest"], data) for _ in range(3))[1]
