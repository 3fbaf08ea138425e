"""Predict, score, then learn: the order of work on the samples that a forecaster takes in."""

from copy import deepcopy

import numpy as np

from ordwatch.arrays import Floats
from ordwatch.forecast.blend import Blend
from ordwatch.forecast.global_fit import Embedding
from ordwatch.forecast.history import GAP, History
from ordwatch.forecast.interval import Interval
from ordwatch.forecast.kernel_fit import KernelFit
from ordwatch.forecast.kernel_map import KernelMap
from ordwatch.forecast.models import Models
from ordwatch.forecast.results import ROWS, ForecastReport
from ordwatch.forecast.scores import Scores
from ordwatch.forecast.weights import RECENT_SAMPLES

_FIRST_FIT = 16  # all but `recent` are fitted at this age, and again whenever it has doubled
_LONGEST_WAIT = 32768  # samples between those fits, at most; a change of regime brings one sooner
_SHORTEST_WAIT = _FIRST_FIT // 2  # `recent` is first fitted at this age, on a handful of samples
_RECENT_FITS = 2  # in each doubling of the age, until they are `RECENT_SAMPLES` apart
_KERNEL_FITS = 4  # in each doubling of the age: unlike the others, that map gains from every sample
_RESTARTS = 4  # in quick succession, since a change of regime may take a few to settle
_RESTART_EVERY = 4096  # samples, in the long run: this bounds the cost of a restless signal
_EPOCH = 1024  # the reported errors cover one to two of these, and so are good to about 2%


class Learner:
    """The models and their blend, refitted at moments that only the samples decide."""

    def __init__(self, embedding: Embedding, defer_fits: bool) -> None:
        self.samples_needed = max(embedding.samples_needed, _FIRST_FIT)
        self.history = History()
        self.models = Models(embedding)
        self.wanted_fit: KernelFit | None = None
        self._defer_fits = defer_fits
        # The same samples, with each spike's forecast in its place. It is copied only for a spike.
        self._believed = self.history
        self._blend = Blend()
        self._interval = Interval()
        self._scores, self._earlier_scores = Scores(), Scores()
        self._scored_before = 0
        self._scored: ForecastReport | None = None
        self._ahead: Floats | None = None  # the next sample's column, until a model changes
        self._age = 0  # samples since the start, or since the regime last changed
        self._next_review = _SHORTEST_WAIT
        self._next_fit = self._next_kernel_fit = _FIRST_FIT
        self._restarts = float(_RESTARTS)

    @property
    def room(self) -> int:
        """How many values `learn` can take before the next refit."""
        return self._next_review - self._age

    def scored(self) -> ForecastReport:
        """Return the recent errors, and no forecast."""
        if self._scored is None:
            nrmse = self._scores.nrmse(self._earlier_scores)
            count = self._scored_before + self._scores.count
            self._scored = ForecastReport(None, nrmse, None, count)
        return self._scored

    def learn(self, values: Floats) -> Floats:
        """Take at most `room` values, and return the table of the forecasts made for them.

        It stops early at a value that may be a spike, since the later forecasts depend on that.
        """
        context = self.models.context
        # One more column, for the next sample, costs almost nothing and spares `look_ahead` a pass.
        given = np.concatenate((self.history.tail(context), values, GAP))
        believed = np.concatenate((self._believed.tail(context), values, GAP))
        table = self._forecast(given, believed)
        end = min(table.shape[1], context + len(values))
        self._ahead = table[:, end].copy() if table.shape[1] > end else None
        if self._believed is self.history and believed.tobytes() != given.tobytes():
            self._believed = deepcopy(self.history)
        self.history.append(given[context:end])
        if self._believed is not self.history:
            self._believed.append(believed[context:end])
            self._believed.tail(end)[:] = believed[:end]
        self._scores.add_columns(table, context)
        self._scored = None
        self._age += end - context
        if self._age == self._next_review:
            self._review()
        return table[:, context:end]

    def look_ahead(self, skipped: Floats | None) -> Floats:
        """Return the column of the next sample: after those learned, or after `skipped` ones."""
        if skipped is None and self._ahead is not None:
            return self._ahead
        tails = (history.tail(self.models.context) for history in (self.history, self._believed))
        values, believed = (
            np.concatenate((tail if skipped is None else skipped, GAP)) for tail in tails
        )
        return self._forecast(values, believed)[:, -1]

    def resume(self, skipped: Floats) -> None:
        """Take in samples that were not learned from, as the past of the next ones."""
        self._blend.drop_leap()
        self._ahead = None
        self.history.append(skipped)
        if self._believed is not self.history:
            self._believed.append(skipped)

    def hold(self) -> bool:
        self._ahead = None
        return self.models.hold(self.history.tail(self._age), self._believed.tail(self._age))

    def adopt(self, fitted: KernelMap | None) -> None:
        if fitted:
            self.models.kernel, self._ahead = fitted, None
            self._blend.forgive()

    def _forecast(self, values: Floats, believed: Floats) -> Floats:
        """Forecast the values that follow the context. A NaN among them teaches nothing."""
        table = np.empty((ROWS, len(values)))
        self.models.forecast(values, believed, table)
        end = self._blend.run(values, believed, self.models.context, self.models.bounds, table)
        table = np.ascontiguousarray(table[:, :end])
        self._interval.run(table, self.models.context)
        return table

    def _review(self) -> None:
        """Refit what is due, and start again from the latest samples if the regime has changed."""
        self._ahead = None
        self._restarts = min(self._restarts + RECENT_SAMPLES / _RESTART_EVERY, _RESTARTS)
        self.models.fit_recent(self._believed.tail(min(self._age, RECENT_SAMPLES)))
        self._blend.note_refit()
        changed = self.models.left_behind or self._blend.recent_leads
        if changed and self._age > RECENT_SAMPLES and self._restarts >= 1:
            self._restarts -= 1
            self._blend.doubt()
            self._age = self._next_fit = self._next_kernel_fit = RECENT_SAMPLES
        if self._age == self._next_fit:
            self._fit_polynomials()
        if self._age >= self._next_kernel_fit:
            self._fit_kernel()
        next_recent_fit = _next_multiple(self._age, _RECENT_FITS, RECENT_SAMPLES)
        self._next_review = min(next_recent_fit, self._next_fit)
        # The first epochs are short, so that the errors of unfitted models soon drop out.
        if self._scores.count >= min(max(self._scored_before // 2, _FIRST_FIT), _EPOCH):
            self._scored_before += self._scores.count
            self._scores, self._earlier_scores = Scores(), self._scores

    def _fit_polynomials(self) -> None:
        self.models.fit_polynomials(self.history.tail(self._age), self._believed.tail(self._age))
        self._blend.forgive()
        self._next_fit = _next_multiple(self._age, 1, _LONGEST_WAIT)
        if self._age < self.samples_needed:
            self._next_fit = min(self._next_fit, self.samples_needed)

    def _fit_kernel(self) -> None:
        values = self.history.tail(self._age)
        # This map bends to fit every sample, so a stand-in for a spike would mislead it.
        believed = np.where(values == self._believed.tail(self._age), values, np.nan)
        fit = self.models.kernel_fit(believed, *self._blend.usual_errors)
        if self._defer_fits:
            self.wanted_fit = fit
        elif fit:
            self.adopt(fit.run())
        self._next_kernel_fit = _next_multiple(self._age, _KERNEL_FITS if fit else 1, _LONGEST_WAIT)


def _next_multiple(age: int, per_doubling: int, longest: int) -> int:
    """Return the next age in a schedule that starts dense, so that a slow sensor is soon served.

    >>> [_next_multiple(age, 2, 256) for age in (8, 64, 96, 100, 4096)]
    [16, 96, 128, 128, 4352]
    """
    power_of_two = 1 << (age.bit_length() - 1)
    step = min(max(power_of_two // per_doubling, _SHORTEST_WAIT), longest)
    return age - age % step + step
