"""From samples to readings: of a stream's sliding window, or of one whole series."""

import functools
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from ordwatch.arrays import Samples, as_samples
from ordwatch.measures.readings import Reading, Readings, Summary
from ordwatch.measures.trace import Decimator, Recorder, Trace
from ordwatch.ordinal.patterns import ORDER, PATTERNS, histogram_of
from ordwatch.ordinal.window import SlidingHistogram
from ordwatch.settings import MAX_WINDOW, MIN_WINDOW, Settings, Ties

_MIN_PATTERNS = MIN_WINDOW - ORDER + 1  # a window that gaps leave with fewer gives no reading
# A batch is long enough to hide the cost of its Python, and its scratch stays in the cache.
_BATCH_SAMPLES = 1 << 17
_BATCH_WINDOWS = 128

_checked = functools.lru_cache(maxsize=16, typed=True)(Settings)  # checking is 5% of an `assess`


class Windows:
    """Measures every hop of one stream."""

    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._decimator = Decimator(settings.decimate)
        self._recorder = Recorder(settings.window_length)
        self._histogram = SlidingHistogram(settings.window_length, settings.hop_length)
        self._batch = min(_BATCH_SAMPLES, _BATCH_WINDOWS * settings.hop_length)
        self.last: Readings | None = None
        """The last window, if it gave a reading."""

    @property
    def fill(self) -> float:
        return min(self._recorder.end / self._histogram.window, 1.0)

    def gap(self) -> None:
        self._recorder.mark(np.array([self._decimator.next_index()]))

    def feed(self, x: Samples) -> Readings:
        taken, gaps = self._decimator.take(x)
        self._recorder.mark(gaps)
        trace = self._recorder.append(taken)
        self._recorder.shrink()
        sliding, done, parts = self._histogram, self._histogram.windows, []
        # Until a window ends, patterns can wait for as long as the recorder keeps their samples.
        due = min(sliding.window + done * sliding.hop, sliding.samples + sliding.window // 2)
        while due <= trace.end > sliding.samples:
            start = sliding.samples
            stop = min(start + self._batch, trace.end)
            codes = trace.between(start - ORDER + 1, stop).codes(self._settings.ties)
            if start < ORDER - 1:  # no pattern ends at the first five samples
                codes = np.r_[np.full(stop - start - len(codes), PATTERNS, np.uint16), codes]
            if len(histograms := sliding.push(codes)):
                parts.append(Summary.of(histograms))
        if not parts:
            return Readings.none(self._settings, trace)
        step = sliding.hop * self._settings.decimate
        first = done * step + sliding.window * self._settings.decimate
        ends = np.arange(first, first + (sliding.windows - done) * step, step)
        readings = Readings.measure(ends, Summary.join(parts), self._settings, trace)
        judged = (readings.patterns >= _MIN_PATTERNS).nonzero()[0]
        whole = readings.patterns[-1] >= _MIN_PATTERNS
        self.last = readings.last(self._recorder.trace()) if whole else None
        return readings if len(judged) == len(readings) else readings.select(judged)


def full_window_bytes(settings: Settings, dtype: np.dtype[Any]) -> int:
    """Return about the most memory that a stream's window takes between feeds."""
    window = settings.window_length
    # The recorder has room for two windows, and the last reading may hold on to an earlier buffer.
    return 3 * window * dtype.itemsize + SlidingHistogram.full_bytes(window, settings.hop_length)


def assess(
    x: ArrayLike, *, decimate: int = 1, ties: Ties = "random", false_alarm: float = 0.001
) -> Reading:
    """Measure and judge one whole series as a single window.

    >>> assess(np.sin(0.1 * np.arange(5000))).verdict
    'periodic'
    """
    settings = _checked(decimate=decimate, ties=ties, false_alarm=false_alarm)
    samples = as_samples(x)
    taken, gaps = Decimator(decimate).take(samples)
    if len(taken) > MAX_WINDOW:
        raise ValueError(
            f"{len(taken)} samples are more than the longest window; "
            f"pass at most {MAX_WINDOW}, or feed them to a Monitor"
        )
    trace = Trace(as_samples(taken), 0, gaps)
    codes = trace.codes(ties)
    histogram = histogram_of(codes)
    readings = Readings.measure(np.array([len(samples)]), Summary.of(histogram), settings, trace)
    if readings.patterns[0] < _MIN_PATTERNS:
        raise ValueError(
            f"{len(taken)} samples are too few to judge; pass {MIN_WINDOW} or more"
            if len(taken) < MIN_WINDOW
            else f"gaps leave too few runs of {ORDER} samples to judge; {_MIN_PATTERNS} are needed"
        )
    return readings.complete(0, trace, codes, histogram)
