"""Count only the noise above a dark capture, which others may know or steer.

Independent Gaussian noises add in power, and a bit of entropy is a factor of 4 in power.
"""

import math
from typing import NamedTuple

import numpy as np

from ordwatch.arrays import Floats, Samples

_LOUDEST = 1e15  # times the dark deviation: its square still fits a 32-bit float
_OWN_REACH = 3  # interquartile ranges of the block itself, so that louder noise is no glitch
LEAST_CLEARANCE = 1.25
"""The dark noise itself may drift by this factor in power, about 1 dB, so less is no light."""
_STRETCH = 1024  # samples: enough to measure white noise's amplitude to 3%
_GLITCHES = _STRETCH // 32  # the largest steps of a stretch, which are left out
_SWITCHED = math.log(2) / 2  # twice the power, as the logarithm of an amplitude
_SCATTERS = 8  # usual differences between neighbouring stretches: more than chance ever gives


class Dark(NamedTuple):
    """The channel's noise with the source off: its standard deviation, and its entropy if known.

    Power alone would credit a rise in hum, so the entropies are compared as well.

    >>> dark = Dark(1.0, None)
    >>> dark.credited(6.0, clearance=2.0), dark.needed(5.5, clearance=2.0), dark.credited(6.0, 1.1)
    (5.5, 6.0, 0.0)
    """

    deviation: float
    bits: float | None
    reach: float = math.inf
    """Samples farther than this from the middle were left out of `deviation` as glitches."""

    def clearance(self, block: Samples) -> float:
        """Return a block's power over the dark noise's. Its glitches are left out likewise."""
        with np.errstate(over="ignore"):
            halves = np.sort(block).astype(np.float64) / 2  # their differences cannot overflow
            values = ((halves - halves[len(block) // 2]) / self.deviation * 2).clip(
                -_LOUDEST, _LOUDEST
            )
        quartiles = values[3 * len(block) // 4] - values[len(block) // 4]
        reach = max(self.reach / self.deviation, _OWN_REACH * quartiles)
        return float(values[np.abs(values) <= reach].var())

    def credited(self, bits: float, clearance: float) -> float:
        """Return how many of the guessed `bits` are the source's own."""
        if self.bits is not None:
            clearance = min(clearance, 4 ** (bits - self.bits))
        if clearance < LEAST_CLEARANCE:
            return 0.0
        return max(bits + math.log(1 - 1 / clearance, 4), 0.0)

    def needed(self, credited: float, clearance: float) -> float:
        """Return the guessed bits at which so many are the source's own."""
        if clearance < LEAST_CLEARANCE:
            return math.inf
        bits = credited - math.log(1 - 1 / clearance, 4)
        if self.bits is None:
            return bits
        return max(
            bits, self.bits + math.log(max(1 + 4 ** (credited - self.bits), LEAST_CLEARANCE), 4)
        )


class Darkness:
    """Tells whether the source was on for part of a dark capture, whose noise is then louder.

    It measures the steps between samples, to which hum and a drifting level add little.

    >>> noise, darkness = np.random.default_rng(0).normal(size=8192), Darkness()
    >>> darkness.add(noise)
    >>> darkness.lit_at() is None
    True
    >>> darkness.add(3 * noise[:2048])
    >>> darkness.lit_at()
    8192
    """

    def __init__(self) -> None:
        self._sizes: list[Floats] = [np.empty(0)]
        self._rest: Floats = np.empty(0)
        self._finest = math.inf

    def add(self, samples: Samples) -> None:
        values = np.concatenate([self._rest, samples / np.float64(4 * _STRETCH)])  # sums must fit
        whole, self._rest = np.split(values, [len(values) - len(values) % _STRETCH])
        with np.errstate(invalid="ignore"):
            steps = np.sort(np.abs(np.diff(whole.reshape(-1, _STRETCH))))  # gaps come last
        self._sizes.append(steps[:, :-_GLITCHES].mean(axis=1))
        self._finest = steps.min(initial=self._finest, where=steps > 0)

    def lit_at(self) -> int | None:
        """Return where the noise is first much louder than elsewhere, if it ever is."""
        # Noise of under one code shows or not as the level drifts, which is no change in it.
        sizes = np.log(np.hypot(np.concatenate(self._sizes), self._finest))
        places = np.flatnonzero(np.isfinite(sizes))
        if len(sizes := sizes[places]) < 4:
            return None
        # One stretch alone may be a burst or a dropout, so each is judged with the next.
        quieter, louder = np.sort([sizes[:-1], sizes[1:]], axis=0)
        margin = max(_SWITCHED, _SCATTERS * float(np.median(louder - quieter)))
        lit = np.flatnonzero(quieter > louder.min() + margin)
        return int(places[lit[0]]) * _STRETCH if len(lit) else None
