"""A sensor's reading leaps by far more than its usual range."""

import math
from collections.abc import Iterator

import numpy as np

from ordwatch.arrays import Floats
from ordwatch.health.check import Context
from ordwatch.health.checks.turns import RANKED, STILL, remember, turns
from ordwatch.health.features.batch import Batch
from ordwatch.health.results import Alarm, Event
from ordwatch.jit import kernel

# The usual range is that of the last 4,096 readings. So that glitches do not widen it, it leaves
# out each stretch's lowest and highest reading, and then a share of the stretches at each end.
_STRETCH, _STRETCHES, _TRIMMED = 32, 128, 0.02
_FEWEST_STRETCHES = 2
_RANGES = 2.0  # a leap. No reading inside the range can make one, nor one a range outside it
_FEWEST_STEPS = 4  # of its resolution: the range of a coarse sensor that has hardly moved yet
_CALM = 16  # readings without a leap, after which a step is the new level

_LAST, _LEAP, _RANGE, _RESOLUTION, _WAIT, _COUNT, _EQUAL = range(7)
_LOWEST, _LOW, _HIGH, _HIGHEST = range(7, 11)  # the two readings at each end of this stretch


class Spike:
    name = "spike"

    def __init__(self, context: Context) -> None:
        self._state = np.zeros(_HIGHEST + 1)
        self._state[[_LAST, _RANGE, _RESOLUTION]] = np.nan, np.inf, np.inf
        self._ends = np.zeros((2, 2, _STRETCHES))  # the stretches' low ends, and their high ends

    @property
    def smallest(self) -> str:
        leap = _RANGES * self._state.item(_RANGE)
        return f"a leap of {leap:.3g}" if math.isfinite(leap) else "nothing until it has varied"

    def resume(self, alarm: Alarm) -> None:
        self._state[_WAIT] = _CALM

    def judge(self, batch: Batch) -> Iterator[Event]:
        kept = (self._state, self._ends)
        return turns(batch, lambda x, errors, at: _until_turn(x, errors, at, *kept), self._message)

    def _message(self) -> str | None:
        last, leap, usual = self._state[:_RESOLUTION]
        if not self._state[_WAIT]:
            return None
        change = f"from {last - leap:.6g} to {last:.6g}"
        return f"the reading leapt {change}, and its usual range is {usual:.3g} wide"


@kernel
def _until_turn(readings: Floats, errors: Floats, start: int, state: Floats, ends: Floats) -> int:
    for at in range(start, len(readings)):
        reading, waited = readings[at], state[_WAIT]
        step, limit = reading - state[_LAST], _RANGES * state[_RANGE]
        state[_LAST], state[_EQUAL] = reading, (state[_EQUAL] + 1) * (step == 0)
        if abs(step) >= limit and not errors[at] < limit / 2:  # unless it was forecast
            state[_LEAP], state[_WAIT] = step, _CALM
        elif waited:
            state[_WAIT] -= 1
        elif state[_EQUAL] < STILL:
            if 0 < abs(step) < state[_RESOLUTION]:
                state[_RESOLUTION] = abs(step)
            filled = int(state[_COUNT]) % _STRETCH
            if not filled:
                state[_LOWEST] = state[_LOW] = np.inf
                state[_HIGHEST] = state[_HIGH] = -np.inf
            state[_LOW] = min(state[_LOW], max(state[_LOWEST], reading))
            state[_HIGH] = max(state[_HIGH], min(state[_HIGHEST], reading))
            state[_LOWEST] = min(state[_LOWEST], reading)
            state[_HIGHEST] = max(state[_HIGHEST], reading)
            if filled == _STRETCH - 1:
                _learn(state, ends)
            state[_COUNT] += 1
        if (waited > 0) != (state[_WAIT] > 0):
            return at
    return -1


@kernel
def _learn(state: Floats, ends: Floats) -> None:
    stretches = int(state[_COUNT]) // _STRETCH
    remember(ends[0], stretches, state[_LOW])
    known = remember(ends[1], stretches, state[_HIGH])
    if known >= _FEWEST_STRETCHES:
        trim = int(_TRIMMED * known)
        low, high = ends[0, RANKED, trim], ends[1, RANKED, known - 1 - trim]
        state[_RANGE] = max(high - low, _FEWEST_STEPS * state[_RESOLUTION])
