"""Blend the models by their running out-of-sample errors.

After every few samples each model is charged the logarithm of its squared error there, relative to
the best one's. That is a Gaussian likelihood with the variance unknown and free to change, so it
has no unit, one outlier cannot dominate it, and a far better model takes over at once.
"""

import math
import sys

import numpy as np

from ordwatch.arrays import Floats
from ordwatch.forecast.results import (
    ACTUAL,
    FORECAST,
    LAST,
    LEADER,
    LINEAR,
    MODELS,
    RECENT,
)
from ordwatch.jit import kernel

_COUNT = len(MODELS)
_ROUND = 8  # samples between changes of the weights
_KEPT = 1 - 1 / 48  # of a penalty, from one round to the next
_MAX_PENALTY = 16.0  # so that a model can come back soon after a change of regime
_NO_WEIGHT = 6.0  # from this penalty on: even a sliver of a poor model would swamp an exact one
_ABSENCE = 1.25  # a model with no forecast is charged this times the blend's error
_STALE = 12.0  # the lead in penalty at which `recent` shows that the older samples mislead
_LARGEST = sys.float_info.max

_SEEN, _TIES, _STEP, _ROUND_STEP = range(4)


class Blend:
    """Each model's weight, and the errors of the round in progress."""

    def __init__(self) -> None:
        self._penalties = np.zeros(_COUNT)
        self._weights = np.ones(_COUNT)
        self._errors = np.zeros((_ROUND, _COUNT))
        self._round = np.zeros(4)

    def run(self, values: Floats, first: int, bounds: tuple[float, float], table: Floats) -> None:
        """Blend each column from `first` on, then learn from its value, unless that is NaN.

        Wherever a model has no forecast, the last value is put in its place.
        """
        _run(
            values, first, *bounds, table, self._penalties, self._weights, self._errors, self._round
        )

    def recent_leads(self) -> bool:
        """Whether a small model of the last few samples clearly beats all that know more."""
        penalties = self._penalties.tolist()
        others = (penalties[model] for model in range(_COUNT) if model not in (LAST, RECENT))
        return bool(min(others) - penalties[RECENT] > _STALE)

    def forgive(self) -> None:
        """Let models that were just refitted earn weight quickly. The weights stay as they are."""
        np.minimum(self._penalties, _NO_WEIGHT, out=self._penalties)


@kernel
def _run(
    values: Floats,
    first: int,
    low: float,
    high: float,
    table: Floats,
    penalties: Floats,
    weights: Floats,
    errors: Floats,
    state: Floats,
) -> None:
    last = np.nan
    margin = high / 2 - low / 2
    offers = np.zeros(_COUNT)
    for t in range(len(values)):
        value = values[t]
        if t >= first:
            table[LAST, t] = last
            # A polynomial can say anything away from its data. Keep it near what has been seen.
            floor, ceiling = min(low, last) - margin, max(high, last) + margin
            leader, total = LAST, 0.0
            for model in range(_COUNT):
                if math.isfinite(table[model, t]):
                    offers[model] = min(max(table[model, t], floor), ceiling)
                    total += weights[model]
                    if weights[model] > weights[leader]:
                        leader = model
                else:
                    offers[model] = np.nan
                    table[model, t] = last
            if total == 0:  # after a gap, fall back on the models that need the least past
                for model in (RECENT, LINEAR):
                    if not math.isnan(offers[model]):
                        leader = model
            # Summing differences from the leader loses nothing to a large offset.
            shift = 0.0
            for model in range(_COUNT):
                if weights[model] > 0 and not math.isnan(offers[model]):
                    shift += weights[model] * (offers[model] - offers[leader])
            forecast = offers[leader] + shift / total
            if not math.isfinite(forecast):
                forecast = offers[leader]
            table[FORECAST, t] = forecast
            table[LEADER, t] = leader
            table[ACTUAL, t] = value

            if not math.isnan(value - last):
                seen = int(state[_SEEN])
                for model in range(_COUNT):
                    error = value - offers[model]
                    if math.isnan(error):
                        error = _ABSENCE * (value - forecast)
                    errors[seen, model] = min(abs(error), _LARGEST)
                step = errors[seen, LAST]
                state[_TIES] += step == 0
                if step > 0 and not 0 < state[_ROUND_STEP] < step:
                    state[_STEP] = state[_ROUND_STEP] = step
                state[_SEEN] = seen + 1
                if seen + 1 == _ROUND:
                    _reweigh(errors, state[_STEP] if state[_TIES] else 0.0, penalties, weights)
                    state[_SEEN] = state[_TIES] = state[_ROUND_STEP] = 0
        if math.isfinite(value):
            last = value


@kernel
def _reweigh(errors: Floats, step: float, penalties: Floats, weights: Floats) -> None:
    """Charge each model for one round. `step` is the quantum of a signal that repeats values.

    Errors below it count for little. Otherwise the last value, being exactly right in most rounds,
    would win on rare spikes too, where it makes twice the error of the mean.
    """
    unit = max(step, 1 / _LARGEST)
    for t in range(_ROUND):
        for model in range(_COUNT):
            unit = max(unit, errors[t, model])
    best = math.inf
    for model in range(_COUNT):
        squares = (step / unit) * (step / unit) + 1e-300
        for t in range(_ROUND):
            squares += (errors[t, model] / unit) * (errors[t, model] / unit)
        penalties[model] = _KEPT * penalties[model] + math.log(squares)
        best = min(best, penalties[model])
    for model in range(_COUNT):
        penalty = penalties[model] = min(penalties[model] - best, _MAX_PENALTY)
        weights[model] = math.exp(-penalty) if penalty < _NO_WEIGHT else 0.0
