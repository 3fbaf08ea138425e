"""A sensor's readings scatter far more than usual, or far less."""

import math
from collections.abc import Iterator

import numpy as np

from ordwatch.arrays import Floats
from ordwatch.health.check import Context
from ordwatch.health.checks.turns import HABIT, RANKED, STILL, remember, turns
from ordwatch.health.features.batch import Batch
from ordwatch.health.results import Alarm, Event
from ordwatch.jit import kernel

# The scatter of a stretch of readings is a median, so that spikes and steps do not count. A rise
# shows in the forecast's errors. A fall must show in the steps between readings, because the errors
# also fall when the forecaster finds a better model.
_STRETCH = 24  # readings: four stretches fit in the hundred within which a fault should be found
_IN_A_ROW = 3  # stretches, to raise the alarm or to clear it. A fault may begin part way into one
_STRETCHES = 192  # that are remembered: three days, at a reading a minute
_FEWEST_STRETCHES = 2 * _IN_A_ROW  # that show the usual scatter
_TIMES_USUAL = 3.5  # about half way to tenfold, by ratio
# A sensor may have busy and quiet hours, so a fault must also lie this many times beyond the most
# extreme tenth of its stretches.
_TIMES_RARE, _RARE = 1.5, 0.1
_OF_A_STEP = 1e-3  # errors below this share of a step are the model's, not the sensor's

# A stretch and the history have a row for each of these two. The state begins with their medians.
_ERROR, _STEP = 0, 1
_LAST, _RESOLUTION, _HIGH, _LOW, _USUAL_ERROR, _USUAL_STEP = range(2, 8)
_SEEN, _KNOWN, _AGAINST, _ACTIVE, _EQUAL, _EPISODES = range(8, 14)
_MOVES, _LOG_MOVES = range(14, 16)  # the steps other than 0, until enough is known


class Noise:
    name = "noise"

    def __init__(self, context: Context) -> None:
        self._state = np.zeros(_LOG_MOVES + 1)
        self._state[[_LAST, _RESOLUTION, _HIGH]] = np.nan, np.inf, np.inf
        self._stretch = np.zeros((2, _STRETCH))
        self._history = np.zeros((2, 2, _STRETCHES))

    @property
    def smallest(self) -> str:
        high = self._state.item(_HIGH)
        return f"a scatter of {high:.2g}" if math.isfinite(high) else "nothing until it has varied"

    def resume(self, alarm: Alarm) -> None:
        self._state[_ACTIVE], self._state[_AGAINST] = True, 0

    def judge(self, batch: Batch) -> Iterator[Event]:
        if self._state.item(_ACTIVE) and self._state[_HIGH] == np.inf:
            return iter(())  # the usual scatter is lost, so nothing can show that it is back
        kept = (self._state, self._stretch, self._history)
        return turns(batch, lambda x, errors, at: _until_turn(x, errors, at, *kept), self._message)

    def _message(self) -> str | None:
        state = self._state
        if not state[_ACTIVE]:
            return None
        if state[_ERROR] > state[_HIGH]:
            change = f"from {state[_USUAL_ERROR]:.2g} to {state[_ERROR]:.2g}"
            return f"the scatter rose: the forecast's usual error went {change}"
        change = f"from {state[_USUAL_STEP]:.2g} to {state[_STEP]:.2g}"
        return f"the scatter fell: the usual step between readings went {change}"


@kernel
def _until_turn(
    readings: Floats, errors: Floats, start: int, state: Floats, stretch: Floats, history: Floats
) -> int:
    for at in range(start, len(readings)):
        step, state[_LAST] = abs(readings[at] - state[_LAST]), readings[at]
        if not (np.isfinite(step) and np.isfinite(errors[at])):
            continue
        state[_EQUAL] = (state[_EQUAL] + 1) * (step == 0)
        if 0 < step < state[_RESOLUTION]:
            state[_RESOLUTION] = step
        filled = int(state[_SEEN]) % _STRETCH
        stretch[_ERROR, filled], stretch[_STEP, filled] = errors[at], step
        state[_SEEN] += 1
        if filled == _STRETCH - 1 and _turns(state, stretch, history):
            return at
    return -1


@kernel
def _turns(state: Floats, stretch: Floats, history: Floats) -> bool:
    for row in (_ERROR, _STEP):
        state[row] = _median(stretch[row])
    at_rest = state[_STEP] == state[_LAST] == 0 or state[_EQUAL] >= STILL  # as light is at night
    young = state[_KNOWN] < _FEWEST_STRETCHES
    # A sensor that wakes climbs to a level that it may never have shown, and that is no noise.
    waking = young and state[_ERROR] < abs(state[_LAST]) / _STRETCH
    rose = state[_ERROR] > state[_HIGH] and not waking
    # Readings that do not move at all are for `frozen` to judge.
    odd = state[_STEP] > 0 and (rose or state[_STEP] < state[_LOW])
    if not (odd or state[_ACTIVE]) or state[_EPISODES] >= HABIT:
        if young:
            _learn_moves(state, stretch[_STEP], at_rest)
        if not at_rest:
            _learn(state, history)
    state[_AGAINST] = state[_AGAINST] + 1 if odd != (state[_ACTIVE] > 0) else 0
    if state[_AGAINST] < _IN_A_ROW:
        return False
    state[_EPISODES] += state[_ACTIVE]
    state[_ACTIVE], state[_AGAINST] = odd, 0
    return True


@kernel
def _median(values: Floats) -> float:
    """Count, for each value, those below it. With no branch to guess, that beats sorting so few."""
    median = 0.0
    for i in range(_STRETCH):
        below = 0
        for j in range(_STRETCH):
            below += values[j] < values[i]
        median = max(median, values[i] * (below <= _STRETCH // 2))
    return median


@kernel
def _learn_moves(state: Floats, steps: Floats, at_rest: bool) -> None:
    """Set a first limit for a sensor that came to rest early, from the few times that it moved.

    The usual move is their geometric mean, which one leap hardly raises. The latest stretch does
    not count yet, because a fault may have begun in it.
    """
    if state[_MOVES] and (at_rest or state[_HIGH] < np.inf):
        state[_USUAL_ERROR] = math.exp(state[_LOG_MOVES] / state[_MOVES])
        state[_HIGH] = _TIMES_USUAL * state[_USUAL_ERROR]
    for step in steps:
        if step:
            state[_MOVES] += 1
            state[_LOG_MOVES] += math.log(step)


@kernel
def _learn(state: Floats, history: Floats) -> None:
    remember(history[_ERROR], int(state[_KNOWN]), state[_ERROR])
    known = remember(history[_STEP], int(state[_KNOWN]), state[_STEP])
    state[_KNOWN] += 1
    if known < _FEWEST_STRETCHES:
        return
    errors, steps = history[_ERROR, RANKED, :known], history[_STEP, RANKED, :known]
    error, step, rare = errors[known // 2], steps[known // 2], int(_RARE * known)
    floor = max(_TIMES_RARE * state[_RESOLUTION], _OF_A_STEP * step)
    state[_HIGH] = max(_TIMES_USUAL * error, _TIMES_RARE * errors[-1 - rare], floor)
    state[_LOW] = min(step / _TIMES_USUAL, steps[rare] / _TIMES_RARE)
    state[_USUAL_ERROR], state[_USUAL_STEP] = error, step
