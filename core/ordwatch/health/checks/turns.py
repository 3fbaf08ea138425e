"""What the three checks of a sensor share: each is a kernel that says where its alarm turns."""

from collections.abc import Callable, Iterator

import numpy as np

from ordwatch.arrays import Floats
from ordwatch.health.features.batch import Batch
from ordwatch.health.results import Event, Severity
from ordwatch.jit import kernel

HABIT = 2  # what has come and gone by itself this often is the sensor's habit, and is learned
# Coarse sensors repeat themselves for dozens of readings. After this many a sensor may be frozen,
# and more of them say nothing of its range or its scatter.
STILL = 96

Judge = Callable[[Floats, Floats, int], int]
"""Takes readings and their forecasts' errors from an offset on, and returns the offset at which
the alarm fires or clears, or −1."""


ARRIVED, RANKED = 0, 1  # the two rows of a memory of the latest values


@kernel
def remember(memory: Floats, count: int, value: float) -> int:
    """Put `value` in a memory that has been given `count` so far. Return how many it holds."""
    size, ranked = memory.shape[1], memory[RANKED]
    at = min(count, size - 1)
    if count >= size:  # the oldest makes way
        oldest = memory[ARRIVED, count % size]
        for i in range(size - 1):
            here, above = ranked[i], ranked[i + 1]
            ranked[i] = here if here < oldest else above
    while at and ranked[at - 1] > value:
        ranked[at], at = ranked[at - 1], at - 1
    ranked[at] = memory[ARRIVED, count % size] = value
    return min(count + 1, size)


def turns(batch: Batch, judge: Judge, message: Callable[[], str | None]) -> Iterator[Event]:
    """Yield each turn of the alarm, with `message`, which is None once it has cleared."""
    assert batch.errors is not None
    readings, at = batch.samples.astype(np.float64), -1
    while (at := judge(readings, batch.errors, at + 1)) >= 0:
        yield Event(batch.index(at), message(), Severity.WARNING)
