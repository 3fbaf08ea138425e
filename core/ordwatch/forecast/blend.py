"""Blend the models by their running out-of-sample errors.

After each round of samples a model is charged log(its squared error + a cushion), and its weight
is exp(-penalty). The cushion is many times the best model's usual squared error. Among models of
like quality the charge is therefore proportional to the squared error, which is what a forecast is
judged by. Far above the cushion it is logarithmic, so one outlier is soon forgotten.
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
    MEAN,
    MODELS,
    RECENT,
)
from ordwatch.jit import kernel

_COUNT = len(MODELS)
_ROUND = 8  # samples between changes of the weights
_FORGOTTEN = 1 / 80  # of a penalty, in each round
_CUSHION = 30.0  # in usual squared errors
_RATE = 12.0  # penalty for each unit of the logarithm
_MAX_PENALTY = 16.0  # so that a model can come back soon after a change of regime
_NO_WEIGHT = 6.0  # from this penalty on: even a sliver of a poor model would swamp an exact one
_ABSENCE = 1.1  # a model with no forecast is charged this times the blend's error
_STALE = 14.0  # the lead in penalty at which `recent` shows that the older samples mislead
_ROUNDING = 1e-14  # relative errors below this tell nothing about a model
_STEP_KEPT = 0.96  # of the smallest step, in each round: a signal may have stopped moving for good
_LEAP = 20.0  # in halves of the samples' range
_LARGEST = sys.float_info.max

# The state: this round's samples and repeated values; the signal's smallest step, lately and in
# this round; the root of the best model's usual squared error in a round; the rounds so far.
_SEEN, _TIES, _STEP, _ROUND_STEP, _USUAL, _ROUNDS = range(6)


class Blend:
    """Each model's weight, and the errors of the round in progress."""

    def __init__(self) -> None:
        # A map fitted to a handful of samples must earn its weight.
        self._penalties = np.full(_COUNT, _NO_WEIGHT)
        self._penalties[[LAST, MEAN]] = 0, _NO_WEIGHT / 2
        self._weights = (self._penalties == 0).astype(np.float64)
        self._errors = np.zeros((_ROUND, _COUNT))
        self._state = np.zeros(6)

    def run(self, values: Floats, first: int, bounds: tuple[float, float], table: Floats) -> None:
        """Blend each column from `first` on, then learn from its value, unless that is NaN.

        Wherever a model has no forecast, the last value is put in its place.
        """
        _run(
            values, first, *bounds, table, self._penalties, self._weights, self._errors, self._state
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
            for model in range(_COUNT):
                if math.isfinite(table[model, t]):
                    offers[model] = min(max(table[model, t], floor), ceiling)
                else:
                    offers[model], table[model, t] = np.nan, last
            forecast, leader = _combine(offers, weights)
            table[FORECAST, t], table[LEADER, t], table[ACTUAL, t] = forecast, leader, value
            # A gap, or a leap to an outlier or back, says nothing about which model is best.
            if abs(value - values[t - 1]) <= _LEAP * margin:
                _record(value, forecast, offers, errors, state)
                if state[_SEEN] == _ROUND:
                    _reweigh(errors, _ROUNDING * abs(value), state, penalties, weights)
                    state[_SEEN] = state[_TIES] = state[_ROUND_STEP] = 0
        if math.isfinite(value):
            last = value


@kernel
def _combine(offers: Floats, weights: Floats) -> tuple[float, int]:
    """Return the weighted mean of the offers that are not NaN, and the weightiest of them."""
    leader, total = LAST, 0.0
    for model in range(_COUNT):
        if not math.isnan(offers[model]):
            total += weights[model]
            if weights[model] > weights[leader]:
                leader = model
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
    return forecast if math.isfinite(forecast) else offers[leader], leader


@kernel
def _record(value: float, forecast: float, offers: Floats, errors: Floats, state: Floats) -> None:
    """Add one sample to the round: each model's error, and whether the value moved."""
    seen = int(state[_SEEN])
    state[_SEEN] += 1
    for model in range(_COUNT):
        error = value - offers[model]
        if math.isnan(error):
            error = _ABSENCE * (value - forecast)
        errors[seen, model] = min(abs(error), _LARGEST)
    step = errors[seen, LAST]
    state[_TIES] += step == 0
    if step > 0 and not 0 < state[_ROUND_STEP] < step:
        state[_STEP] = state[_ROUND_STEP] = step


@kernel
def _reweigh(
    errors: Floats, rounding: float, state: Floats, penalties: Floats, weights: Floats
) -> None:
    """Charge each model for one round.

    Where values repeat, errors below the signal's smallest step count for little. Otherwise the
    last value, being exactly right in most rounds, would win on rare spikes too, where its squared
    error is twice the mean's.
    """
    step = max(state[_STEP] if state[_TIES] else 0.0, rounding)
    state[_STEP] *= _STEP_KEPT
    state[_ROUNDS] += 1
    cushion = min(2 + state[_ROUNDS] / 2, _CUSHION)  # a small one decides faster, at the start
    unit = max(step, state[_USUAL], 1 / _LARGEST)  # keeps the squares from overflowing
    for t in range(_ROUND):
        for model in range(_COUNT):
            unit = max(unit, errors[t, model])
    squares = weights  # borrowed until the new weights are known
    least = math.inf
    for model in range(_COUNT):
        squares[model] = (step / unit) * (step / unit) + 1e-300
        for t in range(_ROUND):
            squares[model] += (errors[t, model] / unit) * (errors[t, model] / unit)
        least = min(least, squares[model])
    usual = _follow((state[_USUAL] / unit) * (state[_USUAL] / unit), least)
    state[_USUAL] = min(unit * math.sqrt(usual), _LARGEST)

    best = math.inf
    for model in range(_COUNT):
        charge = _RATE * math.log(squares[model] + cushion * usual)
        penalties[model] += charge - _FORGOTTEN * penalties[model]
        best = min(best, penalties[model])
    for model in range(_COUNT):
        penalty = penalties[model] = min(penalties[model] - best, _MAX_PENALTY)
        weights[model] = math.exp(-penalty) if penalty < _NO_WEIGHT else 0.0


@kernel
def _follow(usual: float, latest: float) -> float:
    """Update a running mean that neither jumps at an outlier nor lingers when errors collapse."""
    if not 0 < usual < 1e4 * latest:
        return latest
    usual += _FORGOTTEN * (min(latest, 200 * usual) - usual)
    return 0.85 * usual if usual > 30 * latest else usual
