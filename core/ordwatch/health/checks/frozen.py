"""A sensor holds one value for far longer than it ever has."""

from collections.abc import Iterator

import numpy as np

from ordwatch.arrays import Floats
from ordwatch.health.check import Context
from ordwatch.health.checks.turns import HABIT, STILL, turns
from ordwatch.health.features.batch import Batch
from ordwatch.health.results import Alarm, Event
from ordwatch.jit import kernel

_TIMES_THE_LONGEST = 9
_NEVER_CHANGED = 512  # with no run of its own to go by, a whole window
# Light, power and flow rest at 0. Until one such rest has ended, it may last for ten days of
# readings a minute apart.
_FIRST_REST = 14_400
# 0 is no resting place once it has lain this many ranges below this many readings.
_OUT_OF_REACH, _SURE_AFTER = 3, 4096

_LAST, _RUN, _LONGEST, _LONGEST_REST, _LOW, _HIGH, _ACTIVE, _EPISODES, _SEEN = range(9)


class Frozen:
    name = "frozen"

    def __init__(self, context: Context) -> None:
        self._state = np.array([np.nan, 0, 0, 0, np.inf, -np.inf, 0, 0, 0])

    @property
    def smallest(self) -> str:
        return f"a run of {_usual_limit(self._state.item(_LONGEST)):,.0f} equal readings"

    def resume(self, alarm: Alarm) -> None:
        # The last reading that it recalls may be from before the freeze, as after a crash.
        self._state[_ACTIVE], self._state[_LAST] = True, np.nan

    def judge(self, batch: Batch) -> Iterator[Event]:
        return turns(batch, lambda x, _, start: _until_turn(x, start, self._state), self._message)

    def _message(self) -> str | None:
        last, run, longest = self._state[:_LONGEST_REST]
        if not self._state[_ACTIVE]:
            return None
        usual = f"its longest run was {longest:,.0f}" if longest else "it has never changed"
        return (
            f"the sensor is frozen: it has read {last:.10g} {run:,.0f} times in a row, and {usual}"
        )


@kernel
def _usual_limit(longest: float) -> float:
    return max(STILL, _TIMES_THE_LONGEST * longest) if longest else _NEVER_CHANGED


@kernel
def _until_turn(readings: Floats, start: int, state: Floats) -> int:
    for at in range(start, len(readings)):
        last, low, high = state[_LAST], state[_LOW], state[_HIGH]
        far = state[_SEEN] >= _SURE_AFTER and low > _OUT_OF_REACH * (high - low)
        rests = last == 0 and low >= 0 and not far
        record = _LONGEST_REST if rests else _LONGEST
        first_rest = rests and state[record] < STILL
        limit = _FIRST_REST if first_rest else _usual_limit(state[record])
        if readings[at] == last or last != last:
            state[_LAST] = readings[at]
            state[_RUN] += 1
            if state[_RUN] >= limit and not state[_ACTIVE]:
                state[_ACTIVE] = True
                return at
            continue
        was_active = state[_ACTIVE]
        state[_EPISODES] += was_active
        if not was_active or state[_EPISODES] >= HABIT:
            most = 2 * limit / _TIMES_THE_LONGEST if was_active else limit  # doubles the limit
            state[record] = max(state[record], min(state[_RUN], most))
            state[_SEEN] += state[_RUN]
            state[_LOW], state[_HIGH] = min(low, last), max(high, last)
        state[_LAST], state[_RUN], state[_ACTIVE] = readings[at], 1, False
        if was_active:
            return at
    return -1
