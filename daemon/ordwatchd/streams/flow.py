"""How many samples a source usually delivers, and whether far fewer are coming."""

from collections import deque
from statistics import median_low

SHARE = 0.1  # of the usual rate, below which a source trickles
PATIENCE = 60.0  # seconds for which it may trickle before that is an alarm
_BEAT_SECONDS = 2.0  # rates are taken over at least this long
_STEADY_BEATS = round(PATIENCE / _BEAT_SECONDS)  # so many with no lull make a stretch
_RISE_AFTER = 10  # stretches at a higher rate make that the usual one. A backlog is shorter


class Flow:
    """Keeps a debt of samples, which grows at a tenth of the usual rate and is paid as they come.

    The flow is `low` once the debt has stood for `PATIENCE`, or for twice the longest `lull`.
    A new source may send in bursts, so each lull that it recovers from lowers its usual rate and
    lengthens that wait. After a minute with no lull it is `steady`, and lulls no longer do so.
    If `may_settle` is false, as for a sensor that reports only changes, it never becomes steady.
    """

    def __init__(
        self, usual: float, lull: float, steady: bool, low: bool, may_settle: bool
    ) -> None:
        self.usual, self.lull, self.steady, self._low = usual, lull, steady, low
        self.may_settle = may_settle
        self._owed = SHARE * usual * self._wait if low else 0.0
        self._excused = False  # one long pause in each debt is left to the `silence` check
        self._last: float | None = None
        self._paid = self._beat_began = self._last_full = 0.0
        self._beat = self._samples = 0
        self._seconds = 0.0  # all the time that it has been listened to, in which `_samples` came
        self._beats: deque[float] = deque(maxlen=_STEADY_BEATS)  # the rates outside lulls
        self._unbroken = 0  # of those, since the last lull
        self._stretches: deque[float] = deque(maxlen=_RISE_AFTER)

    def heard(self, samples: int, now: float) -> None:
        if self._last is None:
            self._paid = self._beat_began = self._last_full = now
        else:
            if now - self._last > self._wait and not self._excused:
                self._paid, self._excused = now, True
            self._owed += SHARE * self.usual * (now - self._last)
            if now - self._beat_began >= _BEAT_SECONDS:
                self._end_beat(now)
        self._last = now
        self._beat += samples
        self._owed = max(min(self._owed, SHARE * self.usual * self._wait) - samples, 0)
        if not self._owed:
            self._paid, self._low, self._excused = now, False, False

    def lose_track(self) -> None:
        """Note that the daemon was not listening, which is no fault of the source."""
        self._last, self._beat = None, 0

    def is_low(self, now: float) -> bool:
        if self._owed and self._last is not None and now - self._paid >= self._wait:
            just_now = now - self._beat_began <= 2 * _BEAT_SECONDS
            coming_back = just_now and self._beat >= SHARE * self.usual * _BEAT_SECONDS
            self._low = self._low or not coming_back
        return self._low

    @property
    def owes(self) -> bool:
        return self._owed > 0

    @property
    def owing_since(self) -> float:
        return self._paid

    @property
    def _wait(self) -> float:
        return max(PATIENCE, 2 * self.lull)

    def _end_beat(self, now: float) -> None:
        began, seconds, samples = self._beat_began, now - self._beat_began, self._beat
        self._beat_began, self._beat = now, 0
        self._seconds += seconds
        self._samples += samples
        peak = median_low(self._beats) if len(self._beats) > 1 else 0.0
        if samples < SHARE * max(peak, self.usual) * seconds:
            self._unbroken = 0
            return
        lull, self._last_full = began - self._last_full, now
        self._beats.append(samples / seconds)
        self._unbroken += 1
        if self.may_settle and self._unbroken % _STEADY_BEATS == 0:
            self._end_stretch(median_low(self._beats))
        elif not self.steady and len(self._beats) > 1:
            self.lull = max(self.lull, lull)
            self.usual = min(median_low(self._beats), self._samples / self._seconds)

    def _end_stretch(self, rate: float) -> None:
        self._stretches.append(rate)
        if not self.steady:
            self.usual, self.lull, self.steady = rate, 0.0, True
        elif len(self._stretches) == _RISE_AFTER:
            self.usual = max(self.usual, min(self._stretches))
