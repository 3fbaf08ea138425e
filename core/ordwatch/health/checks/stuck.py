"""The output has frozen. This check needs no baseline."""

from collections.abc import Iterator

from ordwatch.health.check import Context
from ordwatch.health.features.batch import Batch
from ordwatch.health.features.runs import Runs
from ordwatch.health.results import Alarm, Event

_SHORTEST = 256
# While the source's entropy is unknown, its own runs set the scale: 80% zeros is not stuck.
_TIMES_THE_LONGEST = 12


class Stuck:
    name = "stuck"

    def __init__(self, context: Context) -> None:
        self._context = context
        self._runs = Runs(context.dtype)

    @property
    def smallest(self) -> str:
        cutoff = self._context.run_cutoff or _TIMES_THE_LONGEST * self._runs.longest
        return f"a run of {max(_SHORTEST, cutoff):,} equal samples"

    def resume(self, alarm: Alarm) -> None:
        self._runs.resume(alarm.span)

    def judge(self, batch: Batch) -> Iterator[Event]:
        cutoff = self._context.run_cutoff
        limit = max(_SHORTEST, cutoff or 0)
        growth = 0 if cutoff else _TIMES_THE_LONGEST
        hint = "" if cutoff else "; if that is normal for this source, declare min_entropy"
        for offset, run in self._runs.scan(batch.samples, limit, growth):
            message = f"the output is stuck: one value has repeated {run:,} times in a row{hint}"
            yield Event(batch.index(offset), message if run else None, span=run)
