"""One stream: its sliding window, its health checks and its forecaster."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, DTypeLike

from ordwatch import forecast
from ordwatch.arrays import Floats, Ints, Samples, as_samples
from ordwatch.forecast import Forecaster, ForecastReport, KernelFit, KernelMap
from ordwatch.health import Alarm, Baseline, Findings, Health, HealthReport, Origin, meter
from ordwatch.health.checks.noise import Noise
from ordwatch.health.features.codes import Codes
from ordwatch.health.pictures import Pictures
from ordwatch.jit import kernel
from ordwatch.measures.readings import Reading, Readings
from ordwatch.measures.windows import Windows
from ordwatch.profiles import Profile
from ordwatch.settings import Settings


class Update(NamedTuple):
    """What one `Monitor.feed` brought."""

    readings: Readings
    alarms: list[Alarm]


@dataclass(frozen=True)
class Snapshot:
    """A monitor's state at one moment. It never changes, so any thread may read it."""

    samples: int
    windows: int
    omega_exceedances: int
    window_fill: float
    health: HealthReport
    forecast: ForecastReport
    last: Readings | None = field(default=None, repr=False)
    """The last window as columns, for callers that need no verdict."""

    @cached_property
    def reading(self) -> Reading | None:
        """The last window, or None if there is none yet or it was nearly all gaps."""
        return self.last[0] if self.last else None


class Monitor:
    """Judges one stream. Its results do not depend on how the samples are cut into feeds.

    Feed a monitor from one thread at a time. Different monitors can run in parallel.

    >>> monitor = Monitor(Settings(window=1000))
    >>> readings, alarms = monitor.feed(np.sin(0.2 * np.arange(1500)))
    >>> readings.end.tolist(), readings[-1].verdict
    ([1000, 1250, 1500], 'periodic')
    """

    def __init__(
        self,
        settings: Settings | None = None,
        baseline: Baseline | None = None,
        *,
        forecasts: bool = True,
        learn: bool = True,
        dtype: DTypeLike | None = None,
        findings: Findings | None = None,
        dark: Baseline | None = None,
        origin: Origin | None = None,
        channel: tuple[int, int] = (0, 1),
        defer_fits: bool = False,
    ) -> None:
        if not isinstance(settings, Settings | None):
            raise TypeError("pass the settings as in Monitor(Settings(window=1000))")
        self.settings = settings or Settings()
        self._windows = Windows(self.settings)
        self._forecaster = Forecaster(defer_fits=defer_fits)
        self._forecasts = forecasts or not self.settings.profile.is_noise
        self._forecast_stride = forecast.DEFAULT_STRIDE if self.settings.profile.is_noise else 1
        self._dtype: np.dtype[Any] | None = None
        self._samples = self._measured = self._exceedances = 0
        self._health: Health | None = None
        self._given, self._learn, self._keep_learning = baseline, learn, False
        self._findings, self._dark = findings or Findings(), dark
        if not 0 <= channel[0] < channel[1]:
            raise ValueError(
                "give channel as its place, counted from 0, and the number of channels"
            )
        self._channel = channel
        self.origin = origin or Origin()
        if dtype is not None:
            self._start_health(np.dtype(dtype))

    @property
    def samples(self) -> int:
        """The number of samples that have been fed, including non-finite ones."""
        return self._samples

    @property
    def baseline(self) -> Baseline | None:
        """The baseline that was given, or the learned one once learning has ended."""
        return self._health.baseline if self._health else self._given

    @property
    def findings(self) -> Findings:
        """What a later monitor of this stream needs, beside `baseline`, to go on from here."""
        return self._health.findings if self._health else self._findings

    @property
    def keep_learning(self) -> bool:
        """While true, learning goes on past `baseline_samples`."""
        return self._keep_learning

    @keep_learning.setter
    def keep_learning(self, keep: bool) -> None:
        self._keep_learning = keep
        if self._health:
            self._health.advance_learning(keep)

    def adopt(self, baseline: Baseline | None, learn: bool = True) -> None:
        """Start the health checks afresh against `baseline`; the window and forecaster go on.

        With no baseline a new one is learned, or if `learn` is false, only the checks that need
        none run. An active alarm stands until the source recovers, unless its check needs the
        baseline that is given up here in order to learn anew. Raises `BaselineError` if the
        baseline was made with other settings.
        """
        if baseline and self._dtype is not None:
            baseline.require_match(self.settings, self._dtype)
        findings = self.findings
        # A sensor has no baseline, but its `noise` alarm rests on what was usual just the same.
        alarms = tuple(alarm for alarm in findings.alarms if alarm.check != Noise.name)
        self._findings = Findings(alarms) if baseline or learn else findings
        self._given, self._learn = baseline, learn
        if self._dtype is not None:
            health = self._start_health(self._dtype)
            if learn:
                health.drop_orphaned_alarms()

    def feed(
        self,
        x: ArrayLike,
        stride: int = 1,
        forecast_stride: int | None = None,
        *,
        beside: ArrayLike | None = None,
    ) -> Update:
        """Take the next samples. A NaN or an infinity is a gap that keeps its index.

        The spectral checks see one block in `stride`. The forecaster learns from one block in
        `forecast_stride`: by default all of a sensor's, and a small share of any other stream's.
        For one `channel` of several, `beside` holds the samples of all, a channel a column.
        """
        if stride < 1 or (forecast_stride is not None and forecast_stride < 1):
            raise ValueError("a stride must be 1 or more")
        samples = self._in_stream_type(as_samples(x))
        rows = None if beside is None else np.asarray(beside)
        if rows is not None and rows.shape != (len(samples), self._channel[1]):
            raise ValueError("beside needs a row for each sample, and a column for each channel")
        if self._health is None and len(samples):
            if isinstance(x, np.ndarray) and x.dtype == bool:
                self.origin.word_bits = 1
            self._start_health(samples.dtype)
        readings = self._windows.feed(samples)
        if self._health is None:
            return Update(readings, [])
        errors = self._forecast(samples, forecast_stride or self._forecast_stride)
        alarms = self._health.feed(samples, readings, stride, self._keep_learning, rows, errors)
        self._samples += len(samples)
        if len(readings):
            self._measured += len(readings)
            self._exceedances += int(np.count_nonzero(readings.omega > readings.omega_threshold))
        return Update(readings, alarms)

    def recall(self, x: ArrayLike, dtype: DTypeLike = np.float64) -> Readings:
        """Before a sensor's first `feed`, go through its readings from before a restart.

        That rebuilds its window, its forecaster and what its checks know. The readings take up
        their indices, a NaN among them is a gap, and a gap follows them. They clear none of the
        alarms in `findings`. Returns the last window. `dtype` is the type that will be fed.
        """
        if self._samples or self.settings.profile.is_noise:
            raise ValueError("only a sensor that has not been fed can recall its readings")
        readings, alarms = np.asarray(x, np.float64), self.findings.alarms
        self._findings = Findings()
        health = self._start_health(np.dtype(dtype))
        for run in np.split(readings, np.flatnonzero(np.diff(np.isfinite(readings))) + 1):
            if np.isfinite(run[:1]).all():
                self.feed(run.astype(dtype))
                self.gap()
        health.inherit(alarms)
        self._measured = self._exceedances = 0
        return self._windows.last or self._windows.feed(as_samples(np.empty(0, dtype)))

    def finish(self) -> list[Alarm]:
        """Judge the last samples of a capture, which wait for more; return the new alarms."""
        return self._health.finish() if self._health else []

    def gap(self) -> None:
        """Note that samples were lost here. The window is kept, and no pattern spans the gap."""
        self._windows.gap()
        self._forecaster.gap()
        if self._health:
            self._health.gap()

    def snapshot(self, *, ahead: bool = True) -> Snapshot:
        """Return the present state. `ahead=False` saves time by not forecasting the next sample."""
        return Snapshot(
            samples=self._samples,
            windows=self._measured,
            omega_exceedances=self._exceedances,
            window_fill=self._windows.fill,
            health=self._health.report() if self._health else HealthReport(),
            forecast=self._forecaster.report(ahead) if self._forecasts else ForecastReport(),
            last=self._windows.last,
        )

    def pictures(self, at_alarm: bool = False) -> Pictures | None:
        """Return the recent histogram, spectrum and autocorrelation, beside the healthy ones.

        With `at_alarm`, they show the samples around the last alarm, however long ago that was.
        There are none of a sensor, or of fewer than 4,096 samples. It takes a few milliseconds.
        """
        return self._health.pictures(at_alarm) if self._health else None

    def take_fit(self) -> KernelFit | None:
        """With `defer_fits`, hand over the costly fit that waits, as `Forecaster.take_fit` does."""
        return self._forecaster.take_fit()

    def adopt_fit(self, fitted: KernelMap | None) -> None:
        self._forecaster.adopt(fitted)

    def _forecast(self, samples: Samples, stride: int) -> Floats | None:
        """Have the forecaster learn. For a sensor, whose checks need them, return its errors."""
        if self.settings.profile.is_noise:
            if self._forecasts:
                self._forecaster.update(samples, stride)
            return None
        made = self._forecaster.update(samples, stride)
        return _errors(made.index, made.actual, made.forecast, self._samples, len(samples))

    def _start_health(self, dtype: np.dtype[Any]) -> Health:
        self._health = Health(
            self.settings,
            dtype,
            self._given,
            self._learn,
            self._samples,
            self._findings,
            self._dark,
            self.origin,
            self._channel,
        )
        self._dtype = dtype
        return self._health

    def _in_stream_type(self, samples: Samples) -> Samples:
        if self._dtype is None or samples.dtype == self._dtype:
            return samples
        with np.errstate(invalid="ignore", over="ignore"):
            converted = samples.astype(self._dtype)
        if not np.array_equal(converted, samples, equal_nan=True):
            raise TypeError(
                f"this stream holds {self._dtype}, which these {samples.dtype} samples do not fit; "
                "feed one type from the start, and mark lost integers with gap()"
            )
        return as_samples(converted)


@kernel
def _errors(index: Ints, actual: Floats, forecast: Floats, first: int, count: int) -> Floats:
    """Return the size of the error at each of `count` samples, or NaN if it had no forecast."""
    errors = np.full(count, np.nan)
    for i in range(len(index)):
        if 0 <= index[i] - first < count:  # it is, unless an earlier feed was interrupted
            errors[index[i] - first] = abs(actual[i] - forecast[i])
    return errors


def warm_up(dtype: DTypeLike) -> None:
    """Load or compile every kernel for one sample type, so that no later feed has to wait."""
    noise = np.random.default_rng(0).integers(0, 100, 1 << 17).astype(dtype)
    monitor = Monitor(Settings(baseline_samples=len(noise) // 2))
    monitor.feed(noise).readings[0]  # a verdict on white noise has kernels of its own
    monitor.pictures()
    monitor.snapshot()
    Monitor(Settings(profile=Profile.CONDITIONED)).feed(noise[: 1 << 16])
    Monitor(channel=(0, 2)).feed(noise[:4096], beside=noise[:8192].reshape(-1, 2))
    # A short hop, and a signal that takes every test to reach its verdict.
    smooth = np.convolve(noise[:512], [0.25, 0.5, 0.25], "same").astype(dtype)
    list(Monitor(Settings(profile=Profile.SENSOR)).feed(smooth).readings)
    for step in (1.0, 3.0):  # a grid whose step is a power of two is counted by shifting
        Codes(0.0, step, np.zeros(64, np.float32)).count(as_samples(noise), np.zeros(64, np.int32))
    if noise.dtype == np.float32:  # a scale beyond its range needs wider arithmetic
        Monitor().feed(noise[: 1 << 15] * np.float32(1e-36))
    meter.warm_up()
    forecast.warm_up()
