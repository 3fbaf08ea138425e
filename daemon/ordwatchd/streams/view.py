"""What the service shows of itself: immutable, and safe to read on any thread."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from enum import StrEnum

from msgspec import Struct

from ordwatch import Profile, Reading, Settings, Severity, Snapshot
from ordwatch.forecast import ForecastReport
from ordwatch.health import HealthReport
from ordwatchd.state.incidents import Incident
from ordwatchd.state.records import Standing
from ordwatchd.streams.assessor import Assessed
from ordwatchd.streams.figures import Extremes, Figures


class StreamState(StrEnum):
    """Worst first."""

    ALARM = "alarm"
    SILENT = "silent"
    WAITING = "waiting"
    UNJUDGED = "unjudged"
    LEARNING = "learning"
    OK = "ok"

    @classmethod
    def without_alarms(cls, fresh: bool, profile: Profile, health: HealthReport) -> "StreamState":
        if not fresh:
            return cls.WAITING
        if not profile.is_noise:
            return cls.OK
        if health.learning:
            return cls.LEARNING
        return cls.OK if health.judged else cls.UNJUDGED


class Counters(Struct, frozen=True, kw_only=True):
    """With `index64`, `samples`, `dropped` and `missing` add up to the samples sent."""

    samples: int = 0
    dropped: int = 0
    missing: int = 0
    gaps: int = 0
    windows: int = 0
    omega_exceedances: int = 0
    rejected: Mapping[str, int] = {}


class Standpoint(Struct, frozen=True, kw_only=True):
    """Where a stream stands: all that is needed to say whether it may be used."""

    alarms: tuple[Standing, ...] = ()
    """What is raised now, with the held alarms and the daemon's own."""
    progress: StreamState = StreamState.WAITING
    """What its state would be without them."""

    @property
    def state(self) -> StreamState:
        if any(standing.alarm.check == "silence" for standing in self.alarms):
            return StreamState.SILENT
        return StreamState.ALARM if self.alarms else self.progress

    @property
    def severity(self) -> Severity | None:
        ranks = {standing.alarm.severity for standing in self.alarms}
        return Severity.CRITICAL if Severity.CRITICAL in ranks else next(iter(ranks), None)

    @property
    def usable(self) -> bool:
        return self.progress is StreamState.OK and self.severity is not Severity.CRITICAL

    def brief(self) -> dict[str, object]:
        """Return what a consumer of the source is told."""
        checks = [standing.alarm.check for standing in self.alarms]
        return {
            "usable": self.usable,
            "state": self.state,
            "severity": self.severity,
            "checks": checks,
        }


@dataclass(frozen=True, kw_only=True)
class StreamView:
    """One stream, or a filter that nothing was heard on."""

    label: str
    part: tuple[str, int] | None = None
    """For a field or a channel: its topic, and a number that no other stream of that has."""
    settings: Settings
    standpoint: Standpoint = field(default_factory=Standpoint)
    stale: bool = False
    last_sample_time: float | None = None
    window_fill: float | None = None
    """None before the first sample."""
    learning: bool = False
    forecast_share: float = 1.0
    alarms_total: Mapping[str, int] = field(default_factory=dict)
    """Has a key for every check that is on or in alarm."""
    critical_total: Mapping[str, int] = field(default_factory=dict)
    checks_off: Mapping[str, str] = field(default_factory=dict)
    smallest: Mapping[str, str] = field(default_factory=dict)
    assessment: Assessed | None = None
    incidents: tuple[Incident, ...] = ()
    """The newest first."""
    counters: Counters = field(default_factory=Counters)
    figures: Figures = field(default_factory=Figures)
    """They outlast silence. The properties below withdraw them."""
    last_minute: Extremes | None = None

    @property
    def profile(self) -> Profile:
        return self.settings.profile

    @property
    def running(self) -> Snapshot | None:
        """The figures that follow the samples. Use `sensor` for its forecast."""
        return None if self.stale else self.figures.running

    @property
    def reading(self) -> Reading | None:
        """The last window. Its verdict is worked out when this is first read."""
        return None if self.stale or not self.figures.window else self.figures.window.reading

    @property
    def sensor(self) -> ForecastReport | None:
        """The last value and the next forecast, which only a sensor may show."""
        return None if self.profile.is_noise or not self.running else self.running.forecast


@dataclass(frozen=True, kw_only=True)
class ServiceView:
    """The whole daemon at the Unix time `time`. Streams are sorted by label."""

    time: float
    streams: tuple[StreamView, ...] = ()
    mqtt_up: bool | None = False
    """None without a broker."""
    ready: bool = False
    reload_successful: bool = True
    state_writable: bool = True
    buffered_bytes: int = 0
    ignored: Mapping[str, int] = field(default_factory=dict)
