"""What is remembered of a stream. The field names here are a stored format."""

import dataclasses
from typing import Annotated

import msgspec

from ordwatch import Alarm, Findings, Severity

VERSION = 2
Seconds = Annotated[float, msgspec.Meta(ge=-1e10, le=1e10)]
"""A time or a span. Beyond three centuries it is damage, and may not fit a date."""


class Standing(msgspec.Struct, frozen=True):
    """An alarm that shows, and the Unix time at which it began."""

    alarm: Alarm
    since: Seconds


class Announcement(msgspec.Struct, frozen=True, omit_defaults=True):
    """A message on `ordwatch/alarm/…`. `reason` says why an alarm was cleared."""

    stream: str
    check: str
    state: str
    severity: Severity
    sample: int
    message: str
    time: float
    since: Seconds
    reason: str | None = None


class Habits(msgspec.Struct, frozen=True):
    """How a source usually sends."""

    interval: float = 0.0
    """The usual seconds between its bursts of messages."""
    pauses: Annotated[int, msgspec.Meta(le=1 << 16)] = 0
    """How many pauses that was taken from."""
    rate: float = 0.0
    """Its usual samples a second."""
    lull: float = 0.0
    """If it sends in bursts, the longest seconds between them."""
    steady: bool = False
    """Whether it has shown that it does not send in bursts."""


class Record(msgspec.Struct, frozen=True):
    stream: str
    field: str | None = None
    """What follows the topic in its label: a field, a channel, or both."""
    expected: bool = False
    """Whether its silence is an alarm."""
    messages: int = 0
    """About how many it has sent, while it may still be a stray."""
    habits: Habits = Habits()
    unheard: Seconds = 0.0
    """The seconds for which it has been awaited in runs of the daemon that never heard it."""
    has_baseline: bool = False
    """Whether one was saved. If that file is lost, the stream must not learn another."""
    findings: Findings = Findings()
    alarms: tuple[Standing, ...] = ()
    watched: bool = True
    """False once subscribers were told that its alarms are cleared for want of a watcher."""
    unsent: tuple[Announcement, ...] = ()
    version: int = VERSION

    @property
    def worth_keeping(self) -> bool:
        known = self.expected or self.habits.pauses or self.has_baseline or self.unheard
        return bool(known or self.alarms or self.unsent)

    def says_more_than(self, saved: "Record") -> bool:
        """Return whether to write it now. An alarm that flaps must not wear the disk out.

        An alarm that was saved as active and has recovered since only has to show that again.
        """
        return self._gist() != saved._gist() or not self._active() <= saved._active()

    def _gist(self) -> "Record":
        alarms = tuple((s.alarm.check, s.alarm.severity, s.since) for s in self.alarms)
        findings = dataclasses.replace(self.findings, alarms=())
        return msgspec.structs.replace(self, alarms=alarms, findings=findings)

    def _active(self) -> set[tuple[str, Severity, int]]:
        return {(a.check, a.severity, a.span.bit_length()) for a in self.findings.alarms}

    def to_bytes(self) -> bytes:
        return msgspec.json.encode(self)

    @classmethod
    def from_bytes(cls, data: bytes) -> "Record":
        """Read a record of any release, or raise `ValueError`."""
        try:
            note = msgspec.json.decode(data, type=_Note)
            if note.version >= VERSION:
                return msgspec.json.decode(data, type=cls)
        except (msgspec.DecodeError, RecursionError) as error:
            raise ValueError(str(error)) from None
        # Version 1 may have taken an outage for the interval, so new pauses can outvote it.
        habits = Habits(note.interval, pauses=2 if note.interval else 0)
        return cls(note.stream, note.field, expected=True, habits=habits)


class _Note(msgspec.Struct):
    """Version 1, which was written for a stream that had filled a window."""

    stream: str
    field: str | None = None
    interval: float = 0.0
    version: int = 1
