"""The 90% interval: a quantile of the latest errors, whatever their distribution."""

import math
import sys

import numpy as np

from ordwatch.arrays import Floats
from ordwatch.forecast.results import ACTUAL, FORECAST, LOWER, UPPER
from ordwatch.jit import kernel

COVERAGE = 0.9
_ERRORS = 127  # a dozen then lie beyond the quantile, and a change soon shows
_REPAYMENT = 0.25  # ranks gained for each miss in excess of one in ten
_MAX_DEBT = 64.0  # misses: enough to pass the largest error, yet a past regime is soon forgotten
_ROUNDING = 4 * sys.float_info.epsilon  # an error that recurs exactly, as on bits, must be inside
_LARGEST = sys.float_info.max

_SEEN, _DEBT = range(2)


class Interval:
    """The latest absolute errors, in order of arrival and of size.

    The quantile alone covers too little where errors come in bursts, so its rank rises while the
    interval has missed more than its share, and falls while it has missed less.
    """

    def __init__(self) -> None:
        self._arrived = np.full(_ERRORS, np.inf)
        self._ordered = np.full(_ERRORS, np.inf)
        self._state = np.zeros(2)

    def run(self, table: Floats, first: int) -> None:
        """Bound each column's forecast from `first` on, then learn from its error, if any."""
        _run(table, first, self._arrived, self._ordered, self._state)


@kernel
def _run(table: Floats, first: int, arrived: Floats, ordered: Floats, state: Floats) -> None:
    seen, debt = int(state[_SEEN]), state[_DEBT]
    rest = np.zeros(_ERRORS + 1)
    rest[_ERRORS] = np.inf
    for t in range(first, table.shape[1]):
        count = min(seen, _ERRORS)
        wanted = COVERAGE * (count + 1) + _REPAYMENT * debt
        rank = min(int(wanted + 0.5), count)
        # Beyond the largest error there is only a guess, which is bolder the fewer there are.
        radius = ordered[rank - 1] * max(1.0, wanted / count) ** 2 if count else 0.0
        radius *= 1 + _ROUNDING
        forecast, actual = table[FORECAST, t], table[ACTUAL, t]
        lower = table[LOWER, t] = max(forecast - radius, -_LARGEST)
        upper = table[UPPER, t] = min(forecast + radius, _LARGEST)
        if math.isnan(actual - forecast):
            continue
        debt += COVERAGE - (lower <= actual <= upper)
        debt = min(max(debt, -_MAX_DEBT), _MAX_DEBT)

        slot = seen % _ERRORS
        error, expired = min(abs(actual - forecast), _LARGEST), arrived[slot]
        arrived[slot] = error
        seen += 1
        # Take one out and put one in, without a branch, so that both loops vectorise.
        for i in range(len(ordered) - 1):
            rest[i + 1] = ordered[i] if ordered[i] < expired else ordered[i + 1]
        for i in range(len(ordered)):
            ordered[i] = max(rest[i], min(rest[i + 1], error))
    state[_SEEN], state[_DEBT] = seen, debt
