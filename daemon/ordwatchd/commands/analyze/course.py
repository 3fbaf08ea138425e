"""What the plot needs beside the windows: the health figures over time, alarms and pictures."""

from typing import NamedTuple

from ordwatch import Alarm, Baseline, Monitor, Pictures, Severity

_MOST_POINTS = 512
_MOST_MARKS = 200  # more alarms than this would only paint the chart over
_PICTURE_DELAY = 1 << 16  # samples after an alarm, by which its pictures are complete


class Waypoint(NamedTuple):
    sample: int
    min_entropy: float | None
    level: float | None
    deviation: float | None


class Course:
    """Keeps a point every `step` samples. Whenever it fills, the step doubles."""

    def __init__(self, step: int) -> None:
        self.points: list[Waypoint] = []
        self.alarms: list[Alarm] = []
        self.pictures: Pictures | None = None
        self.pictured: Alarm | None = None
        """The alarm that the pictures were taken around. Without one, they are of the end."""
        self.learned_at: int | None = None
        """About where the baseline was complete."""
        self.baseline: Baseline | None = None
        self._step, self._picture_until = step, 0

    def room(self, position: int) -> int:
        """Return how many samples may be fed before the next point, or the next picture."""
        step = min(self._step, _PICTURE_DELAY)
        return step - position % step

    def add(self, monitor: Monitor, position: int, alarms: list[Alarm], news: list[Alarm]) -> None:
        """Take a feed's alarms. `news` are those that are their check's worst so far."""
        self.alarms += [a for a in alarms if a in news or len(self.alarms) < _MOST_MARKS]
        for alarm in news:
            # The latest alarm is pictured, except that a warning never displaces a critical one.
            may_go = self.pictured is None or self.pictured.severity is Severity.WARNING
            if may_go or alarm.severity is Severity.CRITICAL:
                self.pictured, self._picture_until = alarm, alarm.sample + _PICTURE_DELAY
        if self._picture_until:
            self.pictures = monitor.pictures(at_alarm=True)
            if position >= self._picture_until:
                self._picture_until = 0
        if self.learned_at is None and monitor.baseline:
            self.learned_at, self.baseline = position, monitor.baseline
        if position % self._step == 0:
            self._add_point(monitor, position)
            if len(self.points) == _MOST_POINTS:
                self.points, self._step = self.points[1::2], 2 * self._step

    def close(self, monitor: Monitor, position: int) -> None:
        self._add_point(monitor, position)
        if self.pictured is None:
            self.pictures = monitor.pictures()

    def _add_point(self, monitor: Monitor, position: int) -> None:
        if not self.points or self.points[-1].sample < position:
            report = monitor.snapshot().health
            figures = report.min_entropy, report.level, report.deviation
            self.points.append(Waypoint(position, *figures))
