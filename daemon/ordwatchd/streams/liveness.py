"""Whether a stream is still there: the checks `silence` and `rate`. Times are monotonic."""

import math
import time
from dataclasses import replace

from ordwatch import Alarm, Severity
from ordwatchd.config import StreamConfig
from ordwatchd.state.records import Habits, Record, Standing
from ordwatchd.streams.alarms import RECOVERED, WITHDRAWN, Alarms
from ordwatchd.streams.cadence import STALE_AFTER, STALE_INTERVALS, Cadence
from ordwatchd.streams.flow import SHARE, Flow

_WORTH_SAVING = 1.5  # times: a smaller change in a habit is not worth a write to the disk
_WAIT_STEPS, _LONGEST_WAIT_STEP = 4, 3600.0  # a wait is saved in this many steps, or every hour


class Liveness:
    """It goes on from `record`, with any `silence` or `rate` alarm there. Samples end those."""

    def __init__(self, record: Record, now: float) -> None:
        self._habits = habits = record.habits
        alarms = {standing.alarm.check for standing in record.alarms}
        self._cadence = Cadence(habits.interval, habits.pauses)
        self._flow = Flow(habits.rate, habits.lull, habits.steady, "rate" in alarms, True)
        self._stale_after: float | None = None
        self._rate_severity: Severity | None = None
        self._stale = "silence" in alarms
        self._catching_up = False  # it is back from a silence, with few samples so far
        self._listening_since = now
        self.last_heard = now - record.unheard
        """If it has not been heard: the daemon's start, less the time that earlier runs waited."""
        self.unheard = record.unheard
        """How long it has been awaited in runs that never heard it, as far as is worth saving."""
        self.last_sample_time: float | None = None
        """`last_heard` as Unix time, if it has been heard."""

    def is_fresh(self, now: float) -> bool:
        """Return whether its latest samples speak for the source as it is now."""
        trickling = self._catching_up and self._rate_severity is Severity.CRITICAL
        return self._is_current() and not self.is_stale(now) and not trickling

    def configure(self, entry: StreamConfig) -> None:
        is_noise = entry.settings.profile.is_noise
        self._stale_after, self._flow.may_settle = entry.stale_after, is_noise
        # A noise source that trickles is as good as unwatched, since its checks count samples.
        choice = entry.settings.severity_of("rate") or ("critical" if is_noise else "warning")
        self._rate_severity = None if choice == "off" else Severity(choice)

    def heard(self, samples: int, now: float) -> None:
        self._catching_up |= self._stale
        self.last_heard, self.last_sample_time = now, _unix_time(now)
        self._stale, self.unheard = False, 0.0
        if self._is_current():  # and not analysed only after the connection broke
            self._cadence.heard(samples, now)
            self._flow.heard(samples, now)
        self._catching_up &= self._flow.owes

    def share_life(self, other: "Liveness") -> None:
        """Count it as a sign of life if `other` has been heard."""
        if other.last_sample_time is not None and other.last_heard >= self.last_heard:
            self._stale &= other.last_sample_time == self.last_sample_time
            self.last_heard, self.last_sample_time = other.last_heard, other.last_sample_time
            self.unheard = 0.0

    def lose_track(self, now: float) -> None:
        self._cadence.lose_track()
        self._flow.lose_track()
        self._listening_since = math.nextafter(now, math.inf)
        self._count_wait(now, step=0)

    def start_afresh(self) -> None:
        """Forget what is usual, as the operator has accepted a change."""
        self._cadence = Cadence()
        self._flow = Flow(0, 0, False, False, self._flow.may_settle)

    @property
    def stale_after(self) -> float:
        return self._stale_after or self._cadence.allowance

    def is_stale(self, now: float) -> bool:
        self._stale = self._stale or now - self.last_heard > self.stale_after
        return self._stale

    def review(self, alarms: Alarms, expected: bool, sample: int, now: float) -> None:
        """Raise or end `silence` and `rate`. A source that has stopped is not also trickling."""
        self._count_wait(now, step=min(self.stale_after / _WAIT_STEPS, _LONGEST_WAIT_STEP))
        stale = self.is_stale(now)
        if not (stale and expected):
            alarms.end("silence", WITHDRAWN if stale else RECOVERED)
        elif "silence" not in alarms.checks():
            heard = "nothing heard" if self.last_sample_time is None else "no samples"
            message = f"{heard} for {duration(now - self.last_heard)}"
            alarms.begin(Alarm("silence", sample, message), _unix_time(self.last_heard))
        if self._rate_severity is None:
            alarms.end("rate", WITHDRAWN)
        elif stale:
            pass
        elif self._flow.is_low(now):
            message = (
                f"fewer than {SHARE:.0%} of the usual {_rounded(self._flow.usual)} samples a "
                "second are being judged"
            )
            alarm = Alarm("rate", sample, message, self._rate_severity)
            alarms.begin(alarm, _unix_time(self._flow.owing_since))
        else:
            alarms.end("rate")

    def habits(self) -> Habits:
        """Return the habits to remember. They change only when that is worth saving."""
        old, cadence, flow = self._habits, self._cadence, self._flow
        least = STALE_AFTER / STALE_INTERVALS  # below this, times have no effect
        times = ((old.interval, cadence.interval), (old.lull, flow.lull))
        if (
            (old.pauses, old.steady) != (cadence.pauses, flow.steady)
            or _differ(old.rate, flow.usual)
            or any(_differ(max(then, least), max(now, least)) for then, now in times)
        ):
            self._habits = Habits(
                cadence.interval, cadence.pauses, flow.usual, flow.lull, flow.steady
            )
        return self._habits

    def _is_current(self) -> bool:
        """Return whether it has sent samples since the daemon last began to listen."""
        return self.last_sample_time is not None and self.last_heard >= self._listening_since

    def _count_wait(self, now: float, step: float) -> None:
        """Add up the wait over restarts, or frequent ones would hide a slow source's silence.

        The run that last heard it does not count, as a message may be missed during a restart.
        """
        waited = now - self.last_heard
        if self.last_sample_time is None and not self._stale and waited >= self.unheard + step:
            self.unheard = waited


def as_of_now(standing: Standing) -> Standing:
    """Return a standing alarm whose message, if it is a silence, gives its length so far."""
    if standing.alarm.check != "silence":
        return standing
    heard = standing.alarm.message.partition(" for ")[0]
    message = f"{heard} for {duration(time.time() - standing.since)}"
    return Standing(replace(standing.alarm, message=message), standing.since)


def _unix_time(moment: float) -> float:
    return time.time() - (time.monotonic() - moment)


def _differ(one: float, other: float) -> bool:
    return max(one, other) > _WORTH_SAVING * min(one, other)


def _rounded(rate: float) -> str:
    return f"{float(f'{rate:.3g}'):,.15g}"


def duration(seconds: float) -> str:
    """
    >>> duration(61.4), duration(4000), duration(10**6)
    ('61 s', '67 min', '11.6 days')
    """
    if seconds < 120:
        return f"{seconds:.0f} s"
    if seconds < 7200:
        return f"{seconds / 60:.0f} min"
    return f"{seconds / 3600:.1f} h" if seconds < 2 * 86400 else f"{seconds / 86400:.1f} days"
