"""One channel of a capture: its monitor, and all that is said about it afterwards."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

import numpy as np

from ordwatch import Alarm, Monitor, Reading, Settings, Severity, assess
from ordwatch.arrays import Samples
from ordwatch.channels import MOST_CHANNELS
from ordwatch.health import HealthReport
from ordwatch.measures.trace import Decimator
from ordwatch.settings import MIN_WINDOW
from ordwatchd.capture.file import counted
from ordwatchd.capture.reader import Capture
from ordwatchd.commands.analyze.course import Course
from ordwatchd.commands.analyze.scales import TimeScale, advised_decimation
from ordwatchd.commands.analyze.timeline import Timeline
from ordwatchd.errors import UserError
from ordwatchd.formats.gaps import Gaps

_BATCH_WINDOWS = 4096  # bounds a batch's readings when the hop is short


@dataclass(frozen=True)
class Request:
    """What the user asked of `analyze`, beside the capture."""

    settings: Settings
    baseline: Path | None = None
    dark: Path | None = None
    channels: int = 1
    plot: bool = False

    def __post_init__(self) -> None:
        if not 1 <= self.channels <= MOST_CHANNELS:
            raise UserError(
                f"--channels: {self.channels} is out of range; use 1 to {MOST_CHANNELS}"
            )

    @property
    def learns(self) -> bool:
        return self.baseline is None and self.settings.profile.has_baseline

    @property
    def wants_pass_or_fail(self) -> bool:
        profile = self.settings.profile
        claimed = self.baseline is not None or self.settings.min_entropy is not None
        return profile.is_ideal or (profile.is_noise and claimed)


@dataclass
class Analysis:
    """All that the report, the summary line and the plot say about one channel."""

    capture: Capture
    request: Request
    settings: Settings
    number: int | None
    """Its place among interleaved channels, if there are several."""
    timeline: Timeline
    course: Course | None
    window: int
    scales: list[TimeScale] = field(default_factory=list)
    samples: int = 0
    gaps: Gaps = field(default_factory=Gaps)
    worst_alarms: dict[str, Alarm] = field(default_factory=dict)
    """Each check's first critical alarm, or if it raised none, its first warning."""
    report: HealthReport = field(default_factory=HealthReport)
    no_verdict: str | None = None
    """Why not even one window could be measured."""

    @property
    def health(self) -> str:
        """An alarm counts even if it cleared before the end."""
        return "alarm" if self.worst_alarms else self.report.status

    @property
    def severity(self) -> Severity | None:
        return HealthReport(active=self.worst_alarms).severity

    @property
    def verdict(self) -> str | None:
        return None if self.no_verdict else self.timeline.verdicts()[0][0]

    @property
    def advised_decimation(self) -> int | None:
        return advised_decimation(self.scales, self.settings.decimate)


Listener = Callable[[Analysis, Sequence[Reading], list[Alarm]], None]


class Channel:
    """Feeds a monitor, and fills `analysis` in. `listeners` hear each window and each alarm."""

    def __init__(self, analysis: Analysis, monitor: Monitor, listeners: Sequence[Listener]) -> None:
        self.analysis, self._monitor, self.listeners = analysis, monitor, listeners
        self._first_window = _FirstWindow(analysis.settings)

    def feed(self, samples: Samples, rows: Samples | None = None) -> None:
        """Take its next samples, and the `rows` of all channels that they are a column of."""
        analysis, settings = self.analysis, self.analysis.settings
        while len(samples):
            room = _BATCH_WINDOWS * settings.hop_length * settings.decimate
            if analysis.course:
                room = min(room, analysis.course.room(analysis.samples))
            part, samples = samples[:room], samples[room:]
            beside, rows = (None, None) if rows is None else (rows[:room], rows[room:])
            readings, alarms = self._monitor.feed(part, beside=beside)
            self._first_window.add(part)
            analysis.gaps.add(part)
            analysis.samples += len(part)
            analysis.timeline.add(readings)
            self._note(readings, alarms)

    def finish(self) -> None:
        analysis = self.analysis
        alarms = self._monitor.finish()
        analysis.report = self._monitor.snapshot().health
        self._note([] if analysis.timeline.windows else self._as_one_window(), alarms)
        if analysis.course:
            analysis.course.close(self._monitor, analysis.samples)

    def _note(self, readings: Sequence[Reading], alarms: list[Alarm]) -> None:
        analysis, news = self.analysis, []
        for alarm in alarms:
            known = analysis.worst_alarms.get(alarm.check)
            warned = known is not None and known.severity is Severity.WARNING
            if known is None or (warned and alarm.severity is Severity.CRITICAL):
                analysis.worst_alarms[alarm.check] = alarm
                news.append(alarm)
        if analysis.course:
            analysis.course.add(self._monitor, analysis.samples, alarms, news)
        for listener in self.listeners:
            listener(analysis, readings, alarms)

    def _as_one_window(self) -> list[Reading]:
        """Measure a capture that ended before its first window was full."""
        analysis, settings = self.analysis, self.analysis.settings
        taken = self._first_window.samples()
        count = counted(len(taken), "sample")
        if settings.decimate > 1:
            count += f" after --decimate {settings.decimate}"
        if len(taken) < MIN_WINDOW:
            problem = f"is too short to judge: it has {count}, and {MIN_WINDOW} are needed"
        elif settings.window is not None and len(taken) < settings.window:
            problem = (
                f"has {count}, fewer than --window {settings.window}; lower it or leave it out"
            )
        else:
            try:
                reading = assess(taken, ties=settings.ties, false_alarm=settings.false_alarm)
            except ValueError:
                problem = (
                    f"has too many gaps to judge: {analysis.gaps.samples:,} of "
                    f"{analysis.samples:,} samples are missing, and about {MIN_WINDOW} in a row "
                    "are needed"
                )
            else:
                analysis.window = len(taken)
                analysis.timeline.add_only(reading := replace(reading, end=analysis.samples))
                return [reading]
        if not (analysis.request.wants_pass_or_fail or analysis.worst_alarms):
            raise analysis.capture.file.error(problem)
        analysis.no_verdict = problem
        return []


class _FirstWindow:
    """The decimated samples of the first window, in case the capture ends before it fills."""

    def __init__(self, settings: Settings) -> None:
        self._decimator, self._room = Decimator(settings.decimate), settings.window_length
        self._parts: list[Samples] = []

    def add(self, batch: Samples) -> None:
        if self._room:
            taken, _ = self._decimator.take(batch)
            self._parts.append(taken[: self._room].copy())
            self._room -= len(self._parts[-1])

    def samples(self) -> Samples:
        return np.concatenate(self._parts) if self._parts else np.empty(0)
