"""Runs of one value: what SP 800-90B's repetition count test and the stuck check both look for."""

from typing import Any

import numpy as np

from ordwatch.arrays import Ints, Samples
from ordwatch.jit import kernel
from ordwatch.jit.instructions import prefetch

HOLD = 16384  # samples with no long run, after which the alarm clears

_RUN, _LONGEST, _ACTIVE, _CLEAR_AT = range(4)
_SHORTEST = 4  # runs up to this length are not looked for, which lets the search skip ahead
_LONGEST_SIFTED = 32  # bytes: for runs up to this long, comparing all is faster than probing
_SIFTED = 1024  # samples at a time
_AHEAD = 8192  # samples


class Runs:
    """Follows runs across feeds and gaps."""

    def __init__(self, dtype: np.dtype[Any]) -> None:
        self._last = np.zeros(1, dtype)
        self._state = np.array([0, _SHORTEST, 0, 0], np.int64)

    @property
    def longest(self) -> int:
        """The longest run that ended short of the limit. It is followed only with a `growth`."""
        return int(self._state[_LONGEST])

    def resume(self, run: int) -> None:
        """Go on with the alarm raised, allowing for the `run` samples that it takes to show."""
        self._state[_ACTIVE], self._state[_CLEAR_AT] = 1, run + HOLD

    def scan(self, samples: Samples, limit: int, growth: int = 0) -> list[list[int]]:
        """Return where the alarm fires or clears, as offsets with a run's length, or with 0.

        It fires where a run reaches both `limit` and `growth` times the longest before it.
        """
        if not len(samples):
            return []
        changes: list[list[int]] = _scan(samples, self._last, self._state, limit, growth).tolist()
        return changes


@kernel
def _scan(x: Samples, last: Samples, state: Ints, least: int, growth: int) -> Ints:
    n = len(x)
    changes = np.zeros((2 * (n // HOLD) + 4, 2), np.int64)
    found = 0
    run, longest, active, clear_at = state[_RUN], state[_LONGEST], state[_ACTIVE], state[_CLEAR_AT]
    # x[start:end] is a run. At first it is the one that the last feed ended in.
    start, end, value, sifted = -run, 0, last[0], 0
    while True:
        while end < n and x[end] == value:
            end += 1
        limit = max(least, growth * longest)
        if end - start >= limit:
            reached = max(start + limit - 1, 0)
            if active and clear_at < reached:
                changes[found, 0] = clear_at
                found, active = found + 1, 0
            if not active:
                changes[found, 0], changes[found, 1] = reached, limit
                found, active = found + 1, 1
            clear_at = end - 1 + HOLD
        elif end < n:
            longest = max(longest, end - start)
        if end == n:
            break
        # A run that matters must cover the probe, so look back from there and skip the rest.
        wanted = min(longest + 1, limit) if growth else limit
        start, short = end, wanted * x.itemsize <= _LONGEST_SIFTED
        while True:
            while short and sifted <= start < n - _SIFTED - wanted:
                sifted = start + _SIFTED
                start = start if _may_start_a_run(x[start:], wanted) else sifted
            prefetch(x, np.uint64(min(start + _AHEAD, n - 1)))
            probe = min(start + wanted, n) - 1
            value, back = x[probe], probe
            while back > start and x[back - 1] == value:
                back -= 1
            if back == start:
                break
            start = back
        end = probe + 1
    if active and clear_at < n:
        changes[found, 0] = clear_at
        found, active = found + 1, 0
    last[0] = value
    state[_RUN], state[_LONGEST] = n - start, longest
    state[_ACTIVE], state[_CLEAR_AT] = active, clear_at - n
    return changes[:found]


@kernel
def _may_start_a_run(x: Samples, length: int) -> bool:
    """Return whether one of the first `_SIFTED` samples equals three more of such a run's."""
    a, b, c = x[length // 3 :], x[2 * length // 3 :], x[length - 1 :]
    found = False
    for i in range(_SIFTED):
        found |= (x[i] == a[i]) & (x[i] == b[i]) & (x[i] == c[i])
    return found
