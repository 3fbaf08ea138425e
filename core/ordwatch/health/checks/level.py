"""The mean has moved."""

from collections.abc import Iterator

from ordwatch.health import drift
from ordwatch.health.batch import Batch
from ordwatch.health.check import Context, Event, rose_or_fell
from ordwatch.health.cutting import BLOCK
from ordwatch.health.evidence import Cusum
from ordwatch.health.survey import AMPLITUDE, LEVEL


class Level:
    name = "level"

    def __init__(self, context: Context) -> None:
        baseline = context.require_steady_baseline()
        blocks = baseline.blocks
        self._scale = baseline.scale
        self._mean, self._deviation = blocks.mean[LEVEL], blocks.mean[AMPLITUDE]
        allowed = 1.5 * drift.offset(baseline) * self._deviation + blocks.error[LEVEL]
        low, high = self._mean - allowed, self._mean + allowed
        self._cusum = Cusum.gaussian(LEVEL, low, high, blocks.spread[LEVEL], context.limit(BLOCK))

    def judge(self, batch: Batch) -> Iterator[Event]:
        for sample, gauge, mean in self._cusum.changes(batch.amplitudes):
            yield Event(sample, None if gauge is None else self._message(mean))

    def _message(self, mean: float) -> str:
        return (
            f"the level {rose_or_fell(self._mean, mean)} by "
            f"{abs(mean - self._mean) / self._deviation:.2g}σ, from a mean of "
            f"{self._scale.value(self._mean):.4g} to {self._scale.value(mean):.4g}"
        )
