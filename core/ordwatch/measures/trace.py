"""The recent samples of a stream, after decimation, and the gaps among them."""

from dataclasses import dataclass

import numpy as np

from ordwatch.arrays import Ints, Samples
from ordwatch.ordinal.patterns import ORDER, PATTERNS, Codes, encode
from ordwatch.settings import Ties

NO_GAPS: Ints = np.empty(0, np.int64)
_SPARE = 64  # samples of room that even the shortest buffer has


@dataclass(frozen=True, slots=True)
class Trace:
    """Samples from index `first` on. Each of `gaps`, rising, is the index that follows a gap."""

    samples: Samples
    first: int
    gaps: Ints

    @property
    def end(self) -> int:
        return self.first + len(self.samples)

    def between(self, start: int, stop: int) -> "Trace":
        start, gaps = max(start, self.first), self.gaps
        if len(gaps):
            gaps = gaps[gaps.searchsorted(start, "right") : gaps.searchsorted(stop)]
        return Trace(self.samples[start - self.first : stop - self.first], start, gaps)

    def codes(self, ties: Ties) -> Codes:
        """Return the code of the pattern that starts at each sample; void if it spans a gap."""
        codes = encode(self.samples, self.first, ties)
        if len(self.gaps):
            spanning = np.subtract.outer(self.gaps - self.first, np.arange(1, ORDER))
            codes[spanning[(spanning >= 0) & (spanning < len(codes))]] = PATTERNS
        return codes


class Decimator:
    """Takes the first sample of each complete group of `factor`."""

    def __init__(self, factor: int) -> None:
        self._factor = factor
        self._seen = 0
        self._waiting: Samples | None = None  # the first sample of the incomplete group

    def next_index(self) -> int:
        """Return the decimated index of the first sample that will be taken from new input."""
        return -(-self._seen // self._factor)

    def take(self, x: Samples) -> tuple[Samples, Ints]:
        """Return the samples taken, and the gaps that non-finite samples among the rest leave."""
        seen, factor = self._seen, self._factor
        self._seen += len(x)
        if factor == 1:
            return x, NO_GAPS
        taken = x[-seen % factor :: factor]
        if self._waiting is not None:
            taken = np.concatenate([self._waiting, taken])
        complete = self._seen // factor - seen // factor
        self._waiting = taken[complete:].copy()
        skipped = np.flatnonzero(~np.isfinite(x)) if x.dtype.kind == "f" else NO_GAPS
        return taken[:complete], np.unique(-(-(seen + skipped) // factor))


class Recorder:
    """Keeps at least the last `length` samples, at a constant cost for each.

    Samples are only appended, and a full buffer is replaced, never rewritten. So a `Trace` stays
    valid without a copy, and a verdict can wait until someone asks for it, on any thread.
    """

    def __init__(self, length: int) -> None:
        self._length = length
        self._buffer: Samples = np.empty(0)
        self._first = 0
        self._used = 0
        self._gaps = NO_GAPS

    @property
    def end(self) -> int:
        return self._first + self._used

    def mark(self, gaps: Ints) -> None:
        if len(gaps):
            kept = self._gaps[self._gaps.searchsorted(self._first) :]
            self._gaps = np.r_[kept, gaps[gaps > kept[-1]] if len(kept) else gaps]

    def append(self, x: Samples) -> Trace:
        """Record `x`, and return a trace of it and the `length` samples before."""
        if self._used + len(x) > len(self._buffer):
            room = max(len(x), min(self._used, self._length) // 2, _SPARE)
            self._move(x.dtype, self._length, room)
        self._buffer[self._used : self._used + len(x)] = x
        self._used += len(x)
        return self.trace()

    def trace(self) -> Trace:
        samples = self._buffer[: self._used]
        samples.flags.writeable = False
        return Trace(samples, self._first, self._gaps)

    def shrink(self) -> None:
        """Let go of a buffer that one large input has stretched, but for the usual last window."""
        if len(self._buffer) > 2 * self._length + _SPARE:
            self._move(self._buffer.dtype, self._length + self._length // 4, 0)

    def _move(self, dtype: np.dtype[np.generic], keep: int, room: int) -> None:
        kept = self._buffer[max(self._used - keep, 0) : self._used]
        self._buffer = np.empty(len(kept) + room, dtype)
        self._buffer[: len(kept)] = kept
        self._first += self._used - len(kept)
        self._used = len(kept)
