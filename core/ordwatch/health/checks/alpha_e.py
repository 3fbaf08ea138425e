"""The noise's colour has changed, as when bandwidth is lost."""

from collections.abc import Iterator

from ordwatch.health.batch import Batch
from ordwatch.health.check import Context, Event, rose_or_fell
from ordwatch.health.checks.ordinal import ordinal_cusum, require_windows, tie_allowance
from ordwatch.health.pooling import ALPHA_E

_SMALLEST = 0.015


class AlphaE:
    name = "alpha_e"

    def __init__(self, context: Context) -> None:
        baseline = require_windows(context)
        self._normal = baseline.windows.mean[ALPHA_E]
        allowed = _SMALLEST + abs(self._normal) * tie_allowance(baseline)
        self._cusum = ordinal_cusum(context, ALPHA_E, allowed)

    def judge(self, batch: Batch) -> Iterator[Event]:
        for sample, gauge, alpha_e in self._cusum.changes(batch.windows):
            yield Event(sample, None if gauge is None else self._message(alpha_e))

    def _message(self, alpha_e: float) -> str:
        meaning = "weaker, as when bandwidth is lost" if alpha_e > self._normal else "stronger"
        return (
            f"α_e {rose_or_fell(self._normal, alpha_e)} from {self._normal:z.2f} to "
            f"{alpha_e:z.2f}: high frequencies are {meaning}"
        )
