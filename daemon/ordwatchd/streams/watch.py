"""One monitor's time on a stream: what it is judged against, and for how long it learns."""

import math
import time

from msgspec import Struct, field
from numpy.typing import DTypeLike

from ordwatch import Alarm, Baseline, Findings, Monitor, Origin
from ordwatch.arrays import Samples, as_samples
from ordwatch.forecast import Forecast, KernelFit, KernelMap
from ordwatch.health import HealthReport
from ordwatch.health.pictures import Pictures
from ordwatchd.config import StreamConfig
from ordwatchd.formats import FORMATS
from ordwatchd.state.past import Past
from ordwatchd.streams.basis import Basis
from ordwatchd.streams.figures import Figures, Release
from ordwatchd.streams.intake import Run
from ordwatchd.streams.past import PastTape
from ordwatchd.streams.tapes import AssessmentTape, Excerpt, IncidentTape


class Outcome(Struct, frozen=True):
    """What a monitor has made of a stream so far."""

    health: HealthReport = field(default_factory=HealthReport)
    """As of the last sample, so its figures must not be shown. Those are in `figures`."""
    findings: Findings = field(default_factory=Findings)
    baseline: Baseline | None = None
    figures: Figures = field(default_factory=Figures)
    forecast: Forecast | None = None
    window_fill: float | None = None
    """None before the first sample."""
    windows: int = 0
    due: float = math.inf
    """When it needs a turn, even if no message comes."""
    excerpt: Excerpt | None = None
    to_assess: Samples | None = None
    past: Past | None = None
    """A sensor's latest readings."""
    fit: KernelFit | None = None
    """A costly fit that its forecaster would like to have made."""


def _sample_type(entry: StreamConfig, findings: Findings) -> DTypeLike:
    """Conditioned text or JSON may have turned out to be 64-bit words, which floats would round."""
    format = FORMATS[entry.format]
    wide = entry.settings.profile.is_ideal and findings.sample_type == "uint64"
    return (
        "uint64"
        if wide and format.word_bytes is None and format.dtype.kind == "f"
        else format.dtype
    )


class Watch:
    def __init__(self, entry: StreamConfig, basis: Basis, before: Outcome, origin: Origin) -> None:
        """It goes on from the findings and the past of `before`."""
        findings, dtype = before.findings, _sample_type(entry, before.findings)
        self._monitor = Monitor(
            entry.settings,
            basis.baseline,
            learn=not basis.problem,
            # Without a type, the checks take no memory until the first sample.
            dtype=dtype if findings.alarms else None,
            findings=findings,
            dark=basis.dark,
            origin=origin,
            channel=(entry.channel or 0, entry.channels),
            defer_fits=True,
        )
        self._basis, self._channel = basis, entry.channel
        self._release = Release(entry.settings.profile)
        self._learn_for, self._ahead = 0.0, entry.uses_forecasts
        self._attempt: int | None = None  # the sample at which this try at learning began
        self._attempt_time = math.inf
        self._incident_tape, self._assessment_tape = IncidentTape(0), AssessmentTape(0)
        self._in_alarm = bool(findings.alarms)
        self.windows = self.omega_exceedances = 0
        self.missing = 0
        """How many of the samples were not finite. Whoever feeds it counts them."""
        is_noise = entry.settings.profile.is_noise
        self._past = None if is_noise else PastTape(entry, before.past, self._in_alarm)
        if self._past and len(readings := self._past.readings()):
            self._release.add(readings[-1:], self._monitor.recall(readings, dtype))

    def can_take(self, basis: Basis) -> bool:
        """Return whether the monitor can go on with `basis`.

        It would take the mere loss of a baseline for the operator's leave to drop its alarms.
        """
        lost = basis.is_blank and not self._basis.is_blank and basis.resets == self._basis.resets
        return basis.dark is self._basis.dark and not lost

    def would_round(self, rows: Run) -> bool:
        """Return whether these are 64-bit words, after small numbers that were taken as floats."""
        wide = rows is not None and rows.dtype == "uint64"
        return wide and self._monitor.findings.sample_type == "float64"

    def prepare(self, entry: StreamConfig, basis: Basis, reset: bool, now: float) -> None:
        if self._incident_tape.length != entry.keep_samples:
            self._incident_tape = IncidentTape(entry.keep_samples)
        if self._assessment_tape.every != (entry.assess_every or 0):
            self._assessment_tape = AssessmentTape(entry.assess_every or 0)
        learn_for = entry.learn_for
        monitor, changed = self._monitor, basis != self._basis
        if reset or (changed and (basis.problem or basis.baseline is not monitor.baseline)):
            monitor.adopt(basis.baseline, learn=not basis.problem)
            self._attempt, self._attempt_time = None, math.inf
            self._past = self._past and PastTape(entry, None)
        self._basis, self._learn_for, self._ahead = basis, learn_for, entry.uses_forecasts
        monitor.keep_learning = learn_for > 0 and now < self._attempt_time + learn_for

    def feed(self, rows: Run, strides: tuple[int, int]) -> list[Alarm]:
        if rows is None:
            self._monitor.gap()
            if self._past:
                self._past.add(None)
            return []
        run, beside = (
            as_samples(rows[:, self._channel or 0]),
            None if self._channel is None else rows,
        )
        readings, alarms = self._monitor.feed(run, *strides, beside=beside)
        self._release.add(run, readings)
        if self._past:
            self._past.add(run)
        if self._incident_tape.length:
            begins = alarms[0].sample if alarms and not self._in_alarm else None
            self._incident_tape.add(run, self._monitor.samples, begins)
            self._in_alarm |= bool(alarms)
        if self._assessment_tape.every:
            self._assessment_tape.add(run, time.monotonic())
        return alarms

    def pictures(self, at_alarm: bool) -> Pictures | None:
        return self._monitor.pictures(at_alarm)

    def adopt_fit(self, fitted: KernelMap | None) -> None:
        self._monitor.adopt_fit(fitted)

    def outcome(self, now: float) -> Outcome:
        monitor, snapshot = self._monitor, self._monitor.snapshot(ahead=self._ahead)
        attempt = snapshot.health.learning_from
        if attempt is None or attempt == snapshot.samples:  # its clock starts with its samples
            self._attempt, self._attempt_time = None, math.inf
        elif attempt != self._attempt:
            self._attempt, self._attempt_time = attempt, now
        if snapshot.samples:
            self._release.update(snapshot, self.missing, now, time.time())
        self._in_alarm = bool(snapshot.health.active)
        self.windows = snapshot.windows
        self.omega_exceedances = self._release.figures.omega_exceedances
        return Outcome(
            snapshot.health,
            monitor.findings,
            monitor.baseline,
            self._release.figures,
            snapshot.forecast.next,
            snapshot.window_fill if snapshot.samples else None,
            snapshot.windows,
            self._attempt_time + self._learn_for if monitor.keep_learning else math.inf,
            self._incident_tape.take(),
            self._assessment_tape.take(),
            self._past.past(self._in_alarm) if self._past else None,
            monitor.take_fit(),
        )
