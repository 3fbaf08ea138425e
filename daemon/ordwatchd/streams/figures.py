"""The figures that a stream shows, released no faster than its samples may be told.

A figure that moved with every sample would give each sample away to whoever read it each time,
and a noise source's samples may become keys.
"""

from dataclasses import replace
from typing import NamedTuple

import numpy as np
from msgspec import Struct, field
from msgspec.structs import replace as changed

from ordwatch import Profile, Readings, Snapshot
from ordwatch.arrays import Samples
from ordwatchd.streams.trends import Trends

SECRET_STEP = 1024  # samples between two changes of a figure, unless the stream is a sensor
BUCKET_SECONDS = 5  # so "the last minute" reaches back 60 to 65 seconds
_OF_A_WINDOW = ("alpha_e", "entropy", "omega", "omega_threshold")


class Extremes(NamedTuple):
    """The range of every window in some period."""

    alpha_e_min: float
    alpha_e_max: float
    omega_max: float

    @classmethod
    def widest(cls, ranges: list["Extremes"]) -> "Extremes":
        lows, highs, omegas = zip(*ranges, strict=True)
        return cls(min(lows), max(highs), max(omegas))


class Figures(Struct, frozen=True):
    """All that may be shown of a stream's values. Nothing derived from them goes another way."""

    running: Snapshot | None = None
    """For the figures that move with every sample. Its forecast is for a sensor only."""
    window: Snapshot | None = None
    """For the last window's reading, and the count of Ω over its threshold."""
    trends: Trends = field(default_factory=Trends)
    buckets: tuple[tuple[float, Extremes], ...] = ()

    @property
    def omega_exceedances(self) -> int:
        return self.window.omega_exceedances if self.window else 0

    def last_minute(self, now: float) -> Extremes | None:
        recent = [extremes for end, extremes in self.buckets if end > now - 60]
        return Extremes.widest(recent) if recent else None


class Release:
    """Gathers what a monitor measures, and lets it into `figures` in steps."""

    def __init__(self, profile: Profile) -> None:
        self.figures = Figures(trends=Trends.of(profile))
        self._step = SECRET_STEP if profile.is_noise else 0
        self._running_at = self._window_at = self._window_end = 0
        self._unreleased: list[Extremes] = []
        self._uncharted: dict[str, tuple[float, float]] = {}  # released, and not in the trends

    def add(self, samples: Samples, readings: Readings) -> None:
        if not self._step and len(finite := samples[np.isfinite(samples)]):
            self._widen("value", float(finite.min()), float(finite.max()))
        if len(readings):
            alpha_e = readings.alpha_e.tolist()  # most turns have few, which numpy is slower for
            seen = Extremes(min(alpha_e), max(alpha_e), max(readings.omega.tolist()))
            self._unreleased = [Extremes.widest([seen, *self._unreleased])]
            self._window_end = int(readings.end[-1])

    def update(self, snapshot: Snapshot, missing: int, now: float, unix_time: float) -> None:
        """Release what is due. `missing` of the snapshot's samples were NaN, and hide nothing."""
        missing = missing if self._step else 0
        if self._unreleased and self._window_end - missing >= self._window_at + self._step:
            self._window_at, seen = self._window_end - missing, self._unreleased.pop()
            self.figures = changed(self.figures, window=snapshot, buckets=self._buckets(seen, now))
            self._widen("alpha_e", seen.alpha_e_min, seen.alpha_e_max)
            if snapshot.last:
                self._widen("omega", float(snapshot.last.omega[-1]), seen.omega_max)
        elif snapshot.last is None and self.figures.window:  # the last window was nearly all gaps
            self.figures = changed(self.figures, window=replace(self.figures.window, last=None))
        if snapshot.samples - missing >= self._running_at + self._step:
            trends = self.figures.trends
            if snapshot.samples - missing > self._running_at:
                trends = self._charted(snapshot, unix_time)
            self._running_at = snapshot.samples - missing
            self.figures = changed(self.figures, running=snapshot, trends=trends)

    def _buckets(self, seen: Extremes, now: float) -> tuple[tuple[float, Extremes], ...]:
        end, buckets = (now // BUCKET_SECONDS + 1) * BUCKET_SECONDS, self.figures.buckets
        if buckets and buckets[-1][0] == end:
            seen, buckets = Extremes.widest([seen, buckets[-1][1]]), buckets[:-1]
        return (*buckets[-(60 // BUCKET_SECONDS) :], (end, seen))

    def _widen(self, name: str, low: float, high: float) -> None:
        lowest, highest = self._uncharted.get(name, (low, high))
        self._uncharted[name] = min(low, lowest), max(high, highest)

    def _charted(self, running: Snapshot, unix_time: float) -> Trends:
        health, forecast = running.health, running.forecast
        figures: dict[str, float | None] = {
            "min_entropy": health.min_entropy,
            "level": health.level,
            "deviation": health.deviation,
            "forecast_nrmse": forecast.nrmse.get("forecast"),
        }
        if not self._step:
            figures |= {"value": forecast.value, "samples": running.samples}
            if upcoming := forecast.next:
                interval = {"forecast_lower": upcoming.lower, "forecast_upper": upcoming.upper}
                figures |= {"forecast": upcoming.forecast, **interval}
        ranges, self._uncharted = self._uncharted, {}
        if health.deviation == 0:  # ties are broken at random, so a constant would chart as white
            ranges = {name: ranges[name] for name in ranges.keys() & {"value"}}
        elif last := self.figures.window and self.figures.window.last:
            figures |= {name: getattr(last, name)[-1] for name in _OF_A_WINDOW}
        return self.figures.trends.after(unix_time, figures, ranges)
