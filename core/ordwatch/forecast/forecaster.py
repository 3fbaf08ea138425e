"""One stream's forecaster: it keeps count of samples, gaps and skipped blocks."""

import math
from collections.abc import Iterator

import numpy as np
from numpy.typing import ArrayLike

from ordwatch.arrays import Floats, Ints, Samples, as_samples
from ordwatch.forecast.global_fit import Embedding
from ordwatch.forecast.history import GAP
from ordwatch.forecast.kernel_fit import KernelFit
from ordwatch.forecast.kernel_map import KernelMap
from ordwatch.forecast.learner import Learner
from ordwatch.forecast.results import ACTUAL, LAST, ROWS, Forecast, ForecastReport, Forecasts

LESSON = 256
"""A stride picks whole blocks of this many samples."""
DEFAULT_STRIDE = 8192
"""One block in two million samples: cheap enough for the fastest stream."""

_NOTHING = Forecasts(np.zeros(0, np.int64), np.zeros((ROWS, 0)))
_BATCH = 1 << 14  # samples converted to floats at a time


class Forecaster:
    """Forecasts each sample from those before it, and learns as it goes.

    `dimension`, `lag` and `degree` shape the paper's map; the data choose the first two unless they
    are given. No result depends on how the samples were cut into calls.

    A nonlinear signal needs a costly fit now and then, which `update` runs. With `defer_fits` it
    never does, and the caller runs them when it can: see `take_fit`.

    >>> forecaster = Forecaster()
    >>> made = forecaster.update(np.sin(np.arange(100) / 3))
    >>> round(forecaster.predict().forecast, 6) == round(math.sin(100 / 3), 6)
    True
    """

    def __init__(
        self,
        dimension: int | None = None,
        lag: int | None = None,
        degree: int = 2,
        *,
        defer_fits: bool = False,
    ) -> None:
        self._embedding = Embedding(dimension, lag, degree)
        self._learner = Learner(self._embedding, defer_fits)
        self._count = 0
        self._skipped: Floats | None = None  # the latest samples, while blocks are being skipped
        self._report: ForecastReport | None = None

    @property
    def samples_needed(self) -> int:
        """After this many unbroken samples the paper's map has been fitted."""
        return self._learner.samples_needed

    @property
    def embedding(self) -> tuple[int, int] | None:
        """The dimension and lag of the paper's map as last fitted, if it has been."""
        delays = np.unique(self._learner.models.gf.terms)[1:].tolist()
        if not delays:
            return None
        return len(delays), delays[1] - delays[0] if delays[1:] else self._embedding.lag or 1

    def update(self, x: ArrayLike, stride: int = 1) -> Forecasts:
        """Forecast, score and learn from each sample in turn, and return those forecasts.

        A non-finite value is a gap that keeps its index. With a `stride`, only one `LESSON` in that
        many is worked on, starting with the first; the rest cost next to nothing.
        """
        if stride < 1:
            raise ValueError(f"stride must be 1 or more, not {stride}")
        samples = as_samples(x)
        self._report = None
        phase = self._count % (stride * LESSON)
        if LESSON <= phase < phase + len(samples) <= stride * LESSON:
            self._skip(samples)  # the usual case on a fast stream
            self._count += len(samples)
            return _NOTHING
        most = min(len(samples), (len(samples) // (stride * LESSON) + 2) * LESSON)
        index, table, count = np.empty(most, np.int64), np.empty((ROWS, most)), 0
        for indices, columns in self._work_through(samples, stride):
            unscored = np.isnan(columns[ACTUAL])
            if math.isnan(columns[LAST, 0]):  # the very first sample has no forecast
                unscored[0] = True
            if np.count_nonzero(unscored):
                indices, columns = indices[~unscored], columns[:, ~unscored]
            end = count + len(indices)
            index[count:end], table[:, count:end] = indices, columns
            count = end
        return Forecasts(index[:count], table[:, :count])

    def gap(self) -> None:
        """Note that samples are missing here, however many. It takes up no index."""
        self._report = None
        if self._skipped is not None:
            self._skip(GAP)
        elif not self._learner.history.ends_in_gap:
            self._learner.learn(GAP)

    def hold(self) -> None:
        """Fit the paper's map to the samples so far and keep it for good, as the paper does.

        The other models go on learning.
        """
        if not self._learner.hold():
            needed = self.samples_needed
            raise ValueError(f"too few samples to fit the map; it needs {needed} without a gap")
        self._report = None

    def take_fit(self) -> KernelFit | None:
        """With `defer_fits`, hand over the costly fit that is waiting, if there is one.

        Call its `run` on any thread, and give the result to `adopt`. Until then the old models go
        on. A fit that is not taken is replaced by the next, so take one only when it can run.
        """
        fit, self._learner.wanted_fit = self._learner.wanted_fit, None
        return fit

    def adopt(self, fitted: KernelMap | None) -> None:
        """Use the result of a fit. One that came too late to be of use merely earns no weight."""
        self._learner.adopt(fitted)
        self._report = None

    def predict(self) -> Forecast | None:
        """Return the forecast of the next sample, or None before the first one."""
        return self._look_ahead()[0]

    def report(self, ahead: bool = True) -> ForecastReport:
        """Return the recent errors. With `ahead`, add the next forecast and the last value."""
        if not ahead:
            return self._learner.scored()
        if self._report is None:
            scored, (forecast, value) = self._learner.scored(), self._look_ahead()
            self._report = ForecastReport(forecast, scored.nrmse, value, scored.samples_scored)
        return self._report

    def _look_ahead(self) -> tuple[Forecast | None, float | None]:
        """Return the next forecast and the last value."""
        column = self._learner.look_ahead(self._skipped)
        if math.isnan(column[LAST]):
            return None, None
        return Forecast.from_column(self._count, column), float(column[LAST])

    def _latest(self) -> Floats:
        if self._skipped is None:
            return self._learner.history.tail(self._learner.models.context)
        return self._skipped

    def _work_through(self, samples: Samples, stride: int) -> Iterator[tuple[Ints, Floats]]:
        """Learn from the picked blocks and skip the rest; yield indices and their forecasts."""
        while len(samples):
            phase = self._count % (stride * LESSON)
            if phase < LESSON:
                part = samples[: _BATCH if stride == 1 else LESSON - phase]
                yield from self._learn(part)
            else:
                part = samples[: stride * LESSON - phase]
                self._skip(part)
            self._count += len(part)
            samples = samples[len(part) :]

    def _skip(self, samples: Samples) -> None:
        context = self._learner.models.context
        self._skipped = np.concatenate((self._latest(), samples[-context:]))[-context:]

    def _learn(self, samples: Samples) -> Iterator[tuple[Ints, Floats]]:
        if self._skipped is not None:
            self._learner.resume(self._close_gaps(np.concatenate((GAP, self._skipped)))[1])
            self._skipped = None
        index, values = self._close_gaps(samples)
        done = 0
        while done < len(values):
            columns = self._learner.learn(values[done : done + self._learner.room])
            end = done + columns.shape[1]
            yield index[done:end], columns
            done = end

    def _close_gaps(self, samples: Samples) -> tuple[Ints, Floats]:
        """Return indices and values, with one NaN for each run of non-finite samples.

        So a long outage does not push out what was learned before it.
        """
        index = np.arange(self._count, self._count + len(samples))
        values = samples.astype(np.float64)
        finite = np.isfinite(values)
        if np.count_nonzero(finite) == len(values):
            return index, values
        values[~finite] = np.nan
        kept = finite | np.concatenate(([not self._learner.history.ends_in_gap], finite[:-1]))
        return index[kept], values[kept]


def warm_up() -> None:
    """Load or compile every kernel, so that no stream's first samples wait for it."""
    chaos = [0.3]  # only a nonlinear signal reaches the kernel map
    for _ in range(LESSON + 1):
        chaos.append(math.sin(math.pi * chaos[-1]) * 0.99)
    Forecaster().update(chaos)
