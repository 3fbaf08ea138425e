"""A stream's alarms as the outside sees them: counted, logged, announced, and held for a scrape."""

import time
from collections import Counter
from collections.abc import Callable, Collection, Iterable
from dataclasses import dataclass

from ordwatch import Alarm, Settings, Severity
from ordwatch.health import HealthReport
from ordwatchd.runtime.logs import log
from ordwatchd.state.records import Announcement, Record, Standing

MAX_PAUSE = 60.0  # seconds between the announcements of an alarm that keeps firing
CONDITIONS = ("silence", "rate", "baseline")
"""The daemon's own checks whose alarms last exactly as long as their cause."""
RECOVERED = "recovered"
WITHDRAWN = "withdrawn"
"""An alarm has ended with no word on the source: it is no longer watched in that way."""

Announce = Callable[[Announcement], None]


@dataclass
class _Shown:
    standing: Standing
    held_until: float = 0.0
    quiet_until: float = 0.0
    pause: float = 1.0
    last_active: float = 0.0
    """The Unix time at which its cause last stood."""


class Alarms:
    """An alarm shows while its cause stands, and a health alarm for at least `hold` seconds."""

    def __init__(self, record: Record, hold: float, announce: Announce) -> None:
        self._label, self.hold, self._announce = record.stream, hold, announce
        self._totals: Counter[str] = Counter()
        self.critical_totals: Counter[str] = Counter()
        self.changed = True
        """Set at first, and whenever an alarm begins, ends or is ranked anew."""
        self.ended = time.time()
        """When the cause of the last ended alarm went away. The alarm itself is held for longer."""
        self._active: Collection[str] = [alarm.check for alarm in record.findings.alarms]
        self._shown: dict[str, _Shown] = {}
        for standing in record.alarms:
            age = max(time.time() - standing.since, 0)  # a clock can be set back
            self._shown[standing.alarm.check] = _Shown(standing, time.monotonic() - age + hold)
            if not record.watched:
                _announce_start(self._label, standing, announce)

    def checks(self) -> Collection[str]:
        return self._shown.keys()

    @property
    def standing(self) -> tuple[Standing, ...]:
        return tuple(shown.standing for shown in self._shown.values())

    def totals_with(self, health: HealthReport, settings: Settings) -> dict[str, int]:
        """Return how often each check has fired, with 0 for any other that is on or in alarm."""
        own = ["silence", "error", *["baseline"] * settings.profile.has_baseline]
        own += ["rate"] * (settings.severity_of("rate") != "off")
        return dict.fromkeys((*health.alarms_total, *own, *self._shown), 0) | self._totals

    def report(self, fired: Iterable[Alarm], health: HealthReport) -> None:
        """Take what has fired since the last report, and what the health checks say now."""
        for alarm in fired:
            self._fire(alarm, time.time())
        for check, alarm in health.active.items():
            if (shown := self._shown.get(check)) is None:
                self._fire(alarm, time.time())
            elif alarm.severity is Severity.CRITICAL or time.monotonic() >= shown.held_until:
                self._show(shown, alarm)  # it may have been ranked anew
        for check in self._active:
            if shown := self._shown.get(check):
                shown.last_active = time.time()
            if check not in health.active and check not in health.alarms_total:
                self.end(check, WITHDRAWN)  # the operator has turned it off, or reset its baseline
        self._active = health.active.keys()

    def begin(self, alarm: Alarm, since: float) -> None:
        """Raise one of the `CONDITIONS`, or bring its message up to date."""
        if (shown := self._shown.get(alarm.check)) is None:
            self._fire(alarm, since)
        else:
            self._show(shown, alarm)

    def end(self, check: str, reason: str = RECOVERED) -> None:
        if shown := self._shown.pop(check, None):
            self.changed, self.ended = True, max(self.ended, shown.last_active or time.time())
            announce_end(self._label, shown.standing, reason, self._announce)

    def expire(self, now: float) -> None:
        for check, shown in list(self._shown.items()):
            if check not in self._active and check not in CONDITIONS and now >= shown.held_until:
                self.end(check)

    def _fire(self, alarm: Alarm, since: float) -> None:
        now, critical = time.monotonic(), alarm.severity is Severity.CRITICAL
        self._totals[alarm.check] += 1
        self.critical_totals[alarm.check] += critical
        shown = self._shown.setdefault(alarm.check, _Shown(Standing(alarm, since)))
        if alarm.check not in CONDITIONS:
            shown.last_active = time.time()
        was_critical = shown.standing.alarm.severity is Severity.CRITICAL
        if was_critical and not critical and now < shown.held_until:
            return  # a critical alarm is held too, so that no scrape misses it
        shown.held_until = now + self.hold
        self._show(shown, alarm, again=now >= shown.quiet_until)

    def _show(self, shown: _Shown, alarm: Alarm, again: bool = False) -> None:
        if not again and alarm == shown.standing.alarm:
            return
        ranked_anew = alarm.severity is not shown.standing.alarm.severity
        shown.standing = Standing(alarm, shown.standing.since)
        if again or ranked_anew:
            shown.quiet_until = time.monotonic() + shown.pause
            shown.pause = min(2 * shown.pause, MAX_PAUSE)
            self.changed = True
            _announce_start(self._label, shown.standing, self._announce)


def _announce_start(label: str, standing: Standing, announce: Announce) -> None:
    alarm = standing.alarm
    log.warning("%s: %s alarm: %s (%s)", label, alarm.check, alarm.message, alarm.severity)
    announce(_announcement(label, standing, "raised"))


def announce_end(label: str, standing: Standing, reason: str, announce: Announce) -> None:
    how = "cleared" if reason == RECOVERED else reason
    log.info("%s: %s alarm %s", label, standing.alarm.check, how)
    announce(_announcement(label, standing, "cleared", reason))


def _announcement(
    label: str, standing: Standing, state: str, reason: str | None = None
) -> Announcement:
    alarm, now, since = standing.alarm, round(time.time(), 3), round(standing.since, 3)
    return Announcement(
        label, alarm.check, state, alarm.severity, alarm.sample, alarm.message, now, since, reason
    )
