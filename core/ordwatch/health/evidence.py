"""Tables of statistics, what a baseline keeps of them, and how evidence of a change builds up."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import chdtri

from ordwatch.arrays import Floats, Ints
from ordwatch.health.results import Event
from ordwatch.jit import kernel

WEIGHT = 0  # column 0 of every table: the share of one independent observation that a row is worth

# A baseline is itself an estimate. Limits use the worst case that it leaves plausible.
_SPREAD_RISK = 1e-3
_STANDARD_ERRORS = 3.5
# One observation, however wild, is at most this share of an alarm: real tails are not Gaussian.
_MOST_OF_AN_ALARM = 0.3
RECOVERED = 0.25  # an alarm clears when its evidence falls to this share of the limit


class Table(NamedTuple):
    """One row of statistics for each stretch of the stream, and the index of its last sample.

    NaN stands for a statistic that gaps left too little of the stretch to measure.
    """

    rows: Floats
    ends: Ints


@dataclass(frozen=True, eq=False)
class Moments:
    """The mean and standard deviation of each column, from `count` independent observations."""

    count: float
    mean: Floats
    deviation: Floats

    @property
    def spread(self) -> Floats:
        """An upper confidence limit of each standard deviation."""
        freedom = self.count - 1
        return self.deviation * math.sqrt(freedom / chdtri(freedom, 1 - _SPREAD_RISK))

    @property
    def error(self) -> Floats:
        """How far each true mean may lie from `mean`."""
        return self.spread * (_STANDARD_ERRORS / math.sqrt(self.count))


class RunningMoments:
    def __init__(self, columns: int) -> None:
        self._sums = np.zeros((3, columns))  # weights, means and squares

    @property
    def count(self) -> float:
        return float(self._sums[0, WEIGHT])

    def add(self, table: Table) -> None:
        _welford(table.rows, self._sums)

    def result(self) -> Moments:
        weights, means, squares = self._sums
        return Moments(self.count, means.copy(), np.sqrt(squares / np.maximum(weights - 1, 1)))


@kernel
def _welford(rows: Floats, sums: Floats) -> None:
    for row in rows:
        if row[WEIGHT] > 0:
            for column in range(len(row)):
                step = row[column] - sums[1, column]
                if not math.isnan(step):
                    sums[0, column] += row[WEIGHT]
                    share = row[WEIGHT] / sums[0, column]
                    sums[1, column] += share * step
                    sums[2, column] += row[WEIGHT] * (1 - share) * step * step


class Change(NamedTuple):
    """Gauge number `gauge` has moved to about `value`. `row` is the one that proved it."""

    gauge: int
    value: float
    row: Floats


class Cusum:
    """Page's cumulative sums, up and down, on consecutive columns of a table: its gauges.

    A row adds `slope` times its distance beyond `low` or `high`. Where that is a log likelihood
    ratio, a sum reaches `limit` by chance less than once in e^limit independent rows.
    """

    def __init__(
        self, column: int, low: ArrayLike, high: ArrayLike, slope: ArrayLike, limit: float
    ) -> None:
        self._column = column
        self._gauges = np.column_stack(np.broadcast_arrays(low, high, slope)).T.astype(float, "C")
        self._sums = np.zeros_like(self._gauges)  # down, up, and the gauge's recent value
        self._limit = limit + math.log(2 * self._gauges.shape[1])
        self._active = False

    @classmethod
    def gaussian(
        cls,
        column: int,
        low: ArrayLike,
        high: ArrayLike,
        spread: ArrayLike,
        limit: float,
        shift: float = 2.0,
    ) -> "Cusum":
        """Watch gauges whose healthy mean is within `low` to `high` for a move `shift` spreads out.

        A move of under half that never builds up.
        """
        spread = np.maximum(spread, 1e-9)
        margin = spread * shift / 2
        return cls(column, np.subtract(low, margin), np.add(high, margin), shift / spread, limit)

    def events(self, table: Table | None, describe: Callable[[Change], str]) -> list[Event]:
        events: list[Event] = []
        row = -1
        while table is not None:
            row = _sum_until_change(
                table.rows,
                row + 1,
                self._column,
                self._gauges,
                self._sums,
                self._limit,
                self._active,
            )
            if row < 0:
                break
            self._active = not self._active
            gauge = int(self._sums[:2].max(axis=0).argmax())
            change = Change(gauge, float(self._sums[2, gauge]), table.rows[row])
            events.append(Event(int(table.ends[row]), describe(change) if self._active else None))
        return events


@kernel
def _sum_until_change(
    rows: Floats, start: int, column: int, gauges: Floats, sums: Floats, limit: float, active: bool
) -> int:
    """Return the first row at which the alarm fires or clears, or −1."""
    most = limit * _MOST_OF_AN_ALARM
    bar = limit * RECOVERED if active else limit
    low, high, slope = gauges[0], gauges[1], gauges[2]
    down, up, recent = sums[0], sums[1], sums[2]
    for row in range(start, len(rows)):
        weight = rows[row, WEIGHT]
        values = rows[row, column:]
        if weight == 0 or math.isnan(values[0]):
            continue
        over = 0
        for i in range(len(low)):
            value = values[i]
            # The recent value starts afresh with the evidence, so it leaves out healthy rows.
            pull = 0.3 * weight if down[i] + up[i] > most * weight else 1.0
            recent[i] += pull * (value - recent[i])
            below = min(max(slope[i] * (low[i] - value), -most), most)
            above = min(max(slope[i] * (value - high[i]), -most), most)
            down[i] = min(max(down[i] + weight * below, 0.0), limit)
            up[i] = min(max(up[i] + weight * above, 0.0), limit)
            over += max(down[i], up[i]) >= bar
        if (over > 0) != active:
            return row
    return -1
