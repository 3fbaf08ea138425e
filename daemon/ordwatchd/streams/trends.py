"""A stream's figures over time, for charts: in detail for minutes, and as ranges for a day.

It takes about 30 KiB a stream. A figure that was not measured is NaN.
"""

import math
from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np
from msgspec import Struct

from ordwatch import Profile
from ordwatch.arrays import Floats

_ORDINAL = ("alpha_e", "entropy", "omega", "omega_threshold", "forecast_nrmse")
_NOISE = ("min_entropy", "level", "deviation")
_SENSOR = ("value", "forecast", "forecast_lower", "forecast_upper", "samples")
# The others are limits, or mean something only beside a single value.
_WITH_RANGE = {*_NOISE, "value", "alpha_e", "omega", "forecast_nrmse"}

Series = list[float | None]


class Strip(NamedTuple):
    """At most `length` rows, one for each `step` seconds that had samples. Each starts with a time.

    The last row is kept apart while it still changes, so that a turn copies nothing else.
    """

    step: int
    length: int
    closed: Floats = np.empty(0)
    last: Floats | None = None

    def covers(self, time: float) -> bool:
        """Return whether `time` belongs to the last row."""
        return self.last is not None and self.last[0] // self.step == time // self.step

    def with_row(self, row: Floats) -> "Strip":
        """Begin a row, or replace the last one if it covers the same step."""
        closed = self.closed
        if self.last is not None and not self.covers(row[0]):
            closed = np.concatenate((closed[(2 - self.length) * len(row) :], self.last))
        return Strip(self.step, self.length, closed, row)

    def widened(self, row: Floats) -> "Strip":
        """Like `with_row`, but keep the highest of each figure within a step."""
        if self.last is not None and self.covers(row[0]):
            row = np.fmax(row, self.last)
        return self.with_row(row)

    def columns(self, width: int) -> Floats:
        return np.append(self.closed, () if self.last is None else self.last).reshape(-1, width).T


class Trends(Struct, frozen=True, eq=False):
    """A row of `hour` or `day` holds each figure's highest, and then its lowest, negated."""

    names: tuple[str, ...] = _ORDINAL
    ranged: tuple[str, ...] = ()
    recent: Strip = Strip(step=1, length=120)
    hour: Strip = Strip(step=30, length=121)
    day: Strip = Strip(step=900, length=97)

    @classmethod
    def of(cls, profile: Profile) -> "Trends":
        names = (*_ORDINAL, *(_NOISE if profile.is_noise else _SENSOR))
        return cls(names, tuple(name for name in names if name in _WITH_RANGE))

    def after(
        self,
        time: float,
        figures: Mapping[str, float | None],
        ranges: Mapping[str, Sequence[float]],
    ) -> "Trends":
        """Add the figures of one moment. `ranges` has the extremes of some, since the last."""
        bounds = [ranges.get(name) or (figures.get(name),) * 2 for name in self.ranged]
        point = np.array([time, *map(figures.get, self.names)], float)
        span = np.array([time, *(high for _, high in bounds), *(low for low, _ in bounds)], float)
        span[1 + len(bounds) :] *= -1
        strips = self.recent.with_row(point), self.hour.widened(span), self.day.widened(span)
        return Trends(self.names, self.ranged, *strips)

    def points(self) -> dict[str, Series]:
        """Return the recent figures by name, with their Unix times under `time`."""
        columns = map(_listed, self.recent.columns(1 + len(self.names)))
        return dict(zip(("time", *self.names), columns, strict=True))

    def ranges(self, strip: Strip) -> dict[str, object]:
        """Return the `low` and `high` of each figure, for each step that began at `time`."""
        times, *columns = strip.columns(1 + 2 * len(self.ranged))
        highs, lows = columns[: len(self.ranged)], columns[len(self.ranged) :]
        return {"step": strip.step, "time": _listed(times // strip.step * strip.step)} | {
            name: {"low": _listed(-low), "high": _listed(high)}
            for name, low, high in zip(self.ranged, lows, highs, strict=True)
        }


def _listed(column: Floats) -> Series:
    return [value if math.isfinite(value) else None for value in column.tolist()]
