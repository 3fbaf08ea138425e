"""Gathers one stream's alarms into incidents."""

import functools
import time
from collections.abc import Callable
from dataclasses import asdict

import msgspec
from msgspec.structs import replace as changed

from ordwatch import Severity
from ordwatch.health.pictures import Pictures
from ordwatchd.config import StreamConfig
from ordwatchd.state.incidents import Dossier, Incident, IncidentAlarm, IncidentLog, new_id
from ordwatchd.state.records import Standing
from ordwatchd.streams.alarms import CONDITIONS
from ordwatchd.streams.causes import diagnose
from ordwatchd.streams.tapes import Excerpt

# An alarm reopens the last incident if it follows within both limits. A warning that returns need
# only meet the limit in time. Otherwise each burst of interference would be an incident.
RELAPSE_SECONDS = 300.0
RELAPSE_SAMPLES = 1 << 16
# Pictures reach past the last alarm, so they are drawn again once this many have followed it.
_REDRAW_AFTER = (1 << 15, 1 << 13, 0)
_SILENCE = "no samples came"  # the alarm's own message gives a length, which is soon out of date

Draw = Callable[[Callable[[Pictures | None], None]], None]
"""Has the stream's worker draw the samples around its last alarm, and passes the result on."""


class Chronicle:
    def __init__(self, label: str, log: IncidentLog, draw: Draw) -> None:
        self._label, self._log, self._draw = label, log, draw
        self._closed_at: int | None = None  # samples
        self._draw_at: list[int] = []
        self._excerpt_of: tuple[str, int] | None = None

    def update(
        self, alarms: tuple[Standing, ...], ended: float, entry: StreamConfig, samples: int
    ) -> None:
        """Take the alarms that show now. If there are none, the incident closes at `ended`."""
        last = next(iter(self._log.of(self._label)), None)
        if not alarms:
            if last and last.end is None:
                self._log.close(self._label, ended)
                self._closed_at = samples
            return
        if not (last and (last.end is None or self._is_relapse(last, alarms, samples))):
            last = None
        incident = _extended(last, self._label, alarms)
        if incident == last:
            return
        if last and (dossier := self._log.dossier(last.id)):
            self._log.keep(changed(dossier, incident=incident))
        else:
            self._log.keep(Dossier(incident, {"format": entry.format, **asdict(entry.settings)}))
        new = set(incident.alarms) - set(last.alarms if last else ())
        if any(alarm.check not in CONDITIONS for alarm in new):
            self._draw_at = [samples + later for later in _REDRAW_AFTER]

    def illustrate(self, samples: int, excerpt: Excerpt | None) -> None:
        """Add to the latest incident what has come since it began."""
        if not (self._draw_at or excerpt) or not (incidents := self._log.of(self._label)):
            return
        id = incidents[0].id
        if self._draw_at and samples >= self._draw_at[-1]:
            self._draw_at = [due for due in self._draw_at if due > samples]
            self._draw(functools.partial(self._keep_pictures, id))
        kept = (dossier := self._log.dossier(id)) and dossier.samples
        if excerpt and dossier and (not kept or self._excerpt_of == (id, excerpt.alarm)):
            self._excerpt_of = (id, excerpt.alarm)
            self._log.keep_samples(id, excerpt.samples, excerpt.alarm - excerpt.first)

    def _keep_pictures(self, id: str, pictures: Pictures | None) -> None:
        if pictures:
            self._log.keep_pictures(id, msgspec.json.encode(pictures))

    def _is_relapse(self, last: Incident, alarms: tuple[Standing, ...], samples: int) -> bool:
        before = {alarm.check: alarm.since for alarm in last.alarms}
        if any(before.get(s.alarm.check) == round(s.since, 3) for s in alarms):
            return True  # it never ended: the stream was unwatched for a time
        if time.time() - (last.end or 0) > RELAPSE_SECONDS:
            return False
        checks = {standing.alarm.check for standing in alarms}
        severities = {last.severity, *(standing.alarm.severity for standing in alarms)}
        if severities == {Severity.WARNING} and checks & before.keys():
            return True
        if self._closed_at is None or not 0 <= samples - self._closed_at <= RELAPSE_SAMPLES:
            return False
        both_of_health = checks.difference(CONDITIONS) and before.keys() - CONDITIONS
        return bool(checks & before.keys() or both_of_health)


def _extended(incident: Incident | None, label: str, standing: tuple[Standing, ...]) -> Incident:
    alarms = {alarm.check: alarm for alarm in incident.alarms} if incident else {}
    for alarm, since in ((s.alarm, round(s.since, 3)) for s in standing):
        old = alarms.get(alarm.check)
        if old is None or (old.severity, alarm.severity) == (Severity.WARNING, Severity.CRITICAL):
            since = old.since if old else since
            message = _SILENCE if alarm.check == "silence" else alarm.message
            alarms[alarm.check] = IncidentAlarm(
                alarm.check, alarm.severity, alarm.sample, message, since
            )
    start, diagnosis = min(alarm.since for alarm in alarms.values()), diagnose(alarms.values())
    critical = any(alarm.severity is Severity.CRITICAL for alarm in alarms.values())
    return Incident(
        id=incident.id if incident else new_id(start),
        stream=label,
        start=start,
        end=None,
        severity=Severity.CRITICAL if critical else Severity.WARNING,
        title=diagnosis.title,
        cause=diagnosis.cause,
        alarms=tuple(alarms.values()),
    )
