"""Tell a spike from a step, by what became of this stream's earlier leaps of that size.

A leap is a sample far from its forecast. It was a spike if the next sample came back; its forecast
then stands in for it. Until that next sample, it is believed unless such leaps have been spikes.
"""

import math
import sys

import numpy as np
from numpy.typing import NDArray

from ordwatch.arrays import Floats
from ordwatch.jit import kernel

_LEAP = 8.0  # in mean absolute errors: over six deviations, which Gaussian noise never reaches
SHARP = 4.0  # a spike stands this many times farther from its neighbours than they do apart
_VOTES = 5  # the most that an octave holds. A leap casts two, so three overturn any earlier verdict
_ABSURD = 100.0  # in halves of the samples' range: nothing real moves so far in one sample
_LEAST_OCTAVE = sys.float_info.min_exp - sys.float_info.mant_dig
_OCTAVES = sys.float_info.max_exp - _LEAST_OCTAVE + 2

# The leap that awaits the next sample: its size (0 if there is none), its value, its forecast and
# the sample before it.
SIZE, _VALUE, _EXPECTED, _BEFORE = range(4)

Votes = NDArray[np.int8]
"""For each octave of size, the votes that such leaps are spikes, less those that they are steps."""


def no_leaps() -> tuple[Floats, Votes]:
    """Return the open leap and the votes of a stream that has not leapt yet."""
    return np.zeros(_BEFORE + 1), np.zeros(_OCTAVES, np.int8)


@kernel
def least_leap(usual_error: float, usual_step: float, resolution: float) -> float:
    """Return the error above which a sample has leapt.

    A signal's first move is no leap, nor is a flicker of its last digit, however seldom.
    """
    return max(_LEAP * usual_error, SHARP * usual_step) + resolution if resolution else math.inf


@kernel
def open_leap(
    leap: Floats, votes: Votes, value: float, forecast: float, last: float, scale: float
) -> float:
    """Note a leap, and return what to believe for now. The nearest size with any votes decides."""
    size = abs(value - forecast)
    leap[SIZE], leap[_VALUE], leap[_EXPECTED], leap[_BEFORE] = size, value, forecast, last
    own = _octave(size)
    if not votes[own] and 0 < _ABSURD * scale < size:
        return forecast
    for distance in range(_OCTAVES):
        balance = votes[max(own - distance, 0)] + votes[min(own + distance, _OCTAVES - 1)]
        if balance:
            return forecast if balance > 0 else value
    return value


@kernel
def dwarfs_leap(leap: Floats, value: float, forecast: float, least: float) -> bool:
    """Whether the next sample is a far larger leap of its own, and so cannot judge the open one."""
    size = abs(value - forecast)
    apart = min(size, abs(value - leap[_VALUE]))
    return bool(least < size < math.inf and apart > SHARP * leap[SIZE])


@kernel
def close_leap(leap: Floats, votes: Votes, value: float) -> float:
    """Judge the open leap by the next sample, and return what to believe of it for good."""
    leapt, expected = leap[_VALUE], leap[_EXPECTED]
    # The forecast shows where the signal was heading, which may lie beyond the sample before.
    apart = min(abs(value - expected), abs(value - expected - (expected - leap[_BEFORE])))
    reverted = SHARP * apart < min(abs(leapt - value), abs(leapt - leap[_BEFORE]), leap[SIZE])
    own = _octave(leap[SIZE])
    for octave in range(own - 1, own + 2):  # a size may lie at the edge of its octave
        votes[octave] = min(max(votes[octave] + (2 if reverted else -2), -_VOTES), _VOTES)
    leap[SIZE] = 0
    return float(expected if reverted else leapt)


@kernel
def _octave(size: float) -> int:
    return math.frexp(size)[1] - _LEAST_OCTAVE
