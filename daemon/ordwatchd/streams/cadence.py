"""How long a source usually pauses, and from that, how long it may."""

from collections import deque
from statistics import median_low

STALE_AFTER = 60.0  # seconds, or
STALE_INTERVALS = 5  # this many usual intervals if that is longer
BURST_SECONDS = 5.0  # messages this close to the first count as one
_BRIEF = STALE_AFTER / STALE_INTERVALS  # a usual interval up to this has no effect
_SETTLED = 4  # pauses. From then on, one that is far longer than the rest is an outage
_REMEMBERED = 15
_ALIKE = 2  # a pause is a habit only if the bursts around it differ by at most this factor
# A source's first pause may have been an outage. The next may be twice as long only if the first
# took at most this many seconds, which is usual for a slow sensor.
_BELIEVED_AT_ONCE = 900.0


class Cadence:
    """A long pause is a habit only if the source comes back from it as it left.

    >>> cadence = Cadence()
    >>> for minute in range(0, 20, 5):
    ...     cadence.heard(1, 60.0 * minute)
    >>> cadence.allowance
    1500.0
    """

    def __init__(self, interval: float = 0.0, pauses: int = 0) -> None:
        self._pauses = deque([interval] * pauses, maxlen=_REMEMBERED)
        self._burst_began: float | None = None
        self._last = 0.0
        self._burst = self._burst_before = 0  # samples
        self._last_pause: float | None = None  # between those two bursts
        self._take_stock()

    def heard(self, samples: int, now: float) -> None:
        if self._burst_began is None or now - self._burst_began >= BURST_SECONDS:
            self._pauses.extend(self._last_if_usual())
            self._last_pause = None if self._burst_began is None else now - self._last
            self._burst_began, self._burst_before, self._burst = now, self._burst, 0
        self._burst, self._last = self._burst + samples, now
        self._take_stock()

    def lose_track(self) -> None:
        """Note that the daemon was not listening, so the next pause says nothing of the source."""
        self._burst_began = None

    @property
    def allowance(self) -> float:
        """The seconds of silence that are still usual."""
        if self.pauses == 1:
            return max(STALE_AFTER, 2 * self.interval * (self.interval <= _BELIEVED_AT_ONCE))
        return max(STALE_AFTER, STALE_INTERVALS * self.interval)

    def _take_stock(self) -> None:
        pauses = [*self._pauses, *self._last_if_usual()]
        self.interval = median_low(pauses) if pauses else 0.0
        self.pauses = min(len(pauses), _SETTLED)

    def _last_if_usual(self) -> list[float]:
        if (pause := self._last_pause) is None:
            return []
        if pause <= _BRIEF:
            return [pause]
        if len(self._pauses) >= _SETTLED:
            usual = median_low(self._pauses)
            return [pause] if usual > _BRIEF and pause <= STALE_INTERVALS * usual else []
        fewer, more = sorted((self._burst_before, self._burst))
        return [pause] if more <= _ALIKE * fewer else []
