"""The checks of one stream, and the alarms that they have raised."""

from collections import Counter
from collections.abc import Callable, Iterable
from dataclasses import replace

from ordwatch.health.check import Check, Context, NotForProfile, NotYet, Off
from ordwatch.health.checks import CHECK_NAMES, CHECKS, SENSOR_CHECKS
from ordwatch.health.checks.power import Power
from ordwatch.health.features.batch import Batch
from ordwatch.health.results import Alarm, Event, Severity

_ESCALATION = Severity.WARNING, Severity.CRITICAL


class Panel:
    """An inherited alarm whose check cannot start yet stands until it can."""

    def __init__(self, context: Context, inherited: Iterable[Alarm]) -> None:
        self._context = context
        self.checks: dict[str, Check] = {}
        self.off: dict[str, str] = {}
        self._kinds = CHECKS if context.settings.profile.is_noise else SENSOR_CHECKS
        self.active: dict[str, Alarm] = {}
        self._totals: Counter[str] = Counter()
        self._by_baseline: set[str] = set()  # the checks whose limits come from the baseline
        self._waiting: list[tuple[str, Event]] = []  # their events that a rise may yet explain
        self.inherit(inherited)

    @property
    def totals(self) -> dict[str, int]:
        return {name: self._totals.get(name, 0) for name in (*self.checks, *self.active)}

    def inherit(self, alarms: Iterable[Alarm]) -> None:
        """Have an earlier monitor's alarms stand, until their checks see the source recover."""
        names = {kind.name for kind in self._kinds} - self.off.keys()
        for alarm in alarms:
            if alarm.check in names:
                self.active[alarm.check] = self._ranked(alarm)
                if check := self.checks.get(alarm.check):
                    check.resume(alarm)

    def start(self) -> None:
        """Start the checks that can now run, and renew all limits that come from the baseline."""
        running = {n: check for n, check in self.checks.items() if n not in self._by_baseline}
        self.checks, self.off, self._by_baseline, self._waiting = {}, {}, set(), []
        for make in self._kinds:
            if check := running.get(make.name) or self._make(make):
                self.checks[make.name] = check

    def drop_orphaned_alarms(self) -> None:
        """End the alarms of checks that are not running, as their baseline has been given up."""
        self.active = {name: alarm for name, alarm in self.active.items() if name in self.checks}

    def judge(self, batch: Batch, stands_from: Callable[[int], int | None]) -> list[Alarm]:
        """Return the alarms that fired or became critical. See `Learning.stands_from`."""
        events, self._waiting = self._waiting, []
        for name, check in self.checks.items():
            for event in check.judge(batch):
                events.append((name, event))
        alarms = []
        for name, event in events:
            sample = stands_from(event.sample) if name in self._by_baseline else event.sample
            if sample is None:
                self._waiting.append((name, event))
            elif alarm := self._apply(name, event._replace(sample=sample)):
                alarms.append(alarm)
        return sorted(alarms, key=_order) if alarms else alarms

    def against_learning(self, alarms: Iterable[Alarm]) -> str | None:
        """Return the check of the first of `alarms` that forbids learning the source as it is.

        A warning that owes nothing to the baseline does not, such as one of a redelivered message.
        """
        for alarm in alarms:
            by_baseline = alarm.check in self._by_baseline or alarm.check not in self.checks
            if by_baseline or alarm.severity is Severity.CRITICAL:
                return alarm.check
        return None

    def _make(self, make: type[Check]) -> Check | None:
        name, context = make.name, self._context
        context.consulted = False
        try:
            if context.settings.severity_of(name) == "off":
                raise Off("the `checks` setting turns it off")
            check = make(context)
        except NotYet:
            return None
        except (Off, NotForProfile) as reason:
            self.active.pop(name, None)
            if isinstance(reason, Off):
                self.off[name] = str(reason)
            return None
        if context.consulted:
            self._by_baseline.add(name)
        if name in self.active:
            check.resume(self.active[name])
        return check

    def _apply(self, name: str, event: Event) -> Alarm | None:
        if event.message is None:
            self.active.pop(name, None)
            return None
        before = self.active.get(name)
        alarm = self._ranked(Alarm(name, event.sample, event.message, event.severity, event.span))
        if not before and self._is_being_learned(alarm):
            return None
        self.active[name] = alarm
        if before and (before.severity, alarm.severity) != _ESCALATION:
            return None
        self._totals[name] += 1
        return alarm

    def _is_being_learned(self, alarm: Alarm) -> bool:
        """Return whether this is a harmless change in a source that has yet to show all it does.

        Timing jitter, for one, has lines that come and go. A fall in the noise is never learned.
        """
        baseline = self._context.baseline
        if baseline is None or baseline.tame or not baseline.provisional:
            return False
        harmless = alarm.severity is Severity.WARNING and alarm.check != Power.name
        return harmless and alarm.check in self._by_baseline

    def _ranked(self, alarm: Alarm) -> Alarm:
        """Return the alarm with the severity that the settings give it, if they give one."""
        chosen = self._context.settings.severity_of(alarm.check)
        if chosen and chosen != "off":
            return replace(alarm, severity=Severity(chosen))
        # A conditioned source may not change at all, but one repeat may be the transport's doing.
        unfit = self._context.conditioned and alarm.check != "repeat"
        return replace(alarm, severity=Severity.CRITICAL) if unfit else alarm


def _order(alarm: Alarm) -> tuple[int, int]:
    return alarm.sample, CHECK_NAMES.index(alarm.check)
